package config

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"topiclens/model/recipe/document"
)

// localZone is the value of the key zone with which the explorer shows local times. With any other they are in UTC.
const localZone = "local"

// LocalTime reports whether the user wants to see times in the local zone.
// It is false if the file cannot be read, which [File.List] reports.
func (f File) LocalTime() bool {
	data, err := f.read()
	if err != nil || isBlank(data) {
		return false
	}
	root := document.NewReader(f.Env).ReadYAML(f.Path, data)
	return root != nil && strings.EqualFold(root.Get("zone").Text(), localZone)
}

// SetLocalTime stores whether the user wants to see times in the local zone.
// For UTC it removes the key, because earlier releases refuse a file that has it.
func (f File) SetLocalTime(isLocal bool) error {
	if f.LocalTime() == isLocal {
		return nil
	}
	return f.edit(func(root *yaml.Node) error {
		i := indexOfKey(root, "zone")
		switch {
		case !isLocal && i >= 0:
			root.Content = slices.Delete(root.Content, i, i+2)
		case i >= 0:
			root.Content[i+1].SetString(localZone)
		case isLocal:
			appendMember(root, "zone", stringNode(localZone))
		}
		return nil
	})
}
