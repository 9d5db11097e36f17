package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v3"

	"topiclens/model/disk"
)

var namePattern = regexp.MustCompile(`^[\pL\pN][\pL\pN._-]{0,39}$`)

// CheckName reports why a new cluster cannot have a name.
func (f File) CheckName(name string) error {
	clusters, err := f.List()
	switch {
	case err != nil:
		return err
	case name == Demo:
		return errors.New("demo is the built-in cluster; choose another name")
	case !namePattern.MatchString(name):
		return errors.New("a cluster's name is up to 40 letters, digits, dots, dashes and underscores")
	case slices.ContainsFunc(clusters, func(c Cluster) bool { return c.Name == name }):
		return fmt.Errorf("cluster %s exists; choose another name, or remove it first", name)
	default:
		return nil
	}
}

// Add saves a new cluster. Its values are written as given, so a ${VARIABLE} stays one.
func (f File) Add(c Cluster) error {
	if err := f.CheckName(c.Name); err != nil {
		return err
	}
	return f.edit(func(clusters *yaml.Node) error {
		clusters.Content = append(clusters.Content, scalar(c.Name), c.node())
		return nil
	})
}

// Remove deletes a cluster from the file.
func (f File) Remove(name string) error {
	return f.edit(func(clusters *yaml.Node) error {
		if indexOf(clusters, name) < 0 {
			return fmt.Errorf("no cluster %s in %s; `topiclens clusters` lists them", name, f.Path)
		}
		// A name can be given twice, and the other entry would then take over.
		for i := indexOf(clusters, name); i >= 0; i = indexOf(clusters, name) {
			clusters.Content = slices.Delete(clusters.Content, i, i+2)
		}
		return nil
	})
}

// Expand returns the cluster as it would be read back after Add.
func (f File) Expand(c Cluster) (Cluster, error) {
	data, err := yaml.Marshal(map[string]map[string]*yaml.Node{"clusters": {c.Name: c.node()}})
	if err != nil {
		return Cluster{}, err
	}
	clusters, err := f.parse(data)
	if err != nil {
		return Cluster{}, err
	}
	return clusters[0], clusters[0].Err
}

func (c *Cluster) node() *yaml.Node {
	entry := &yaml.Node{Kind: yaml.MappingNode}
	for _, field := range [][2]string{
		{"recipe", c.Recipe}, {"properties_file", c.Properties}, {"bootstrap", c.Bootstrap}, {"registry", c.Registry},
		{"sink", c.Sink}, {"sink_token", c.SinkToken.Reveal()}, {"colour", c.Colour},
	} {
		if field[1] != "" {
			entry.Content = append(entry.Content, scalar(field[0]), scalar(field[1]))
		}
	}
	if len(c.Settings) > 0 {
		settings := &yaml.Node{Kind: yaml.MappingNode}
		for _, key := range slices.Sorted(maps.Keys(c.Settings)) {
			value := scalar(c.Settings[key].Reveal())
			value.Style = yaml.SingleQuotedStyle // a password such as "no" must stay text
			settings.Content = append(settings.Content, scalar(key), value)
		}
		entry.Content = append(entry.Content, scalar("properties"), settings)
	}
	return entry
}

func scalar(text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
}

// indexOf finds a key in a mapping, whose content is keys and values in turn.
func indexOf(mapping *yaml.Node, key string) int {
	for i := 0; i+1 < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			return i
		}
	}
	return -1
}

func (f File) edit(change func(clusters *yaml.Node) error) error {
	if _, err := f.List(); err != nil {
		return err
	}
	data, err := f.read()
	if err != nil {
		return err
	}
	// The YAML library misplaces comments that end in CRLF, and drops those of a file with no key.
	windows := bytes.Contains(data, []byte("\r\n"))
	if data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")); blank(data) {
		data = fmt.Appendf(data, "\nversion: %d\n", Version)
	}
	var file yaml.Node
	if err := yaml.Unmarshal(data, &file); err != nil {
		return fmt.Errorf("cannot change %s: %w; edit it by hand", f.Path, err)
	}
	if err := change(clustersIn(file.Content[0])); err != nil {
		return err
	}
	untagMerges(&file)
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := cmp.Or(encoder.Encode(&file), encoder.Close(), os.MkdirAll(filepath.Dir(f.Path), 0o700)); err != nil {
		return fmt.Errorf("cannot write %s: %w", f.Path, err)
	}
	data = out.Bytes()
	if _, err := f.parse(data); err != nil {
		return fmt.Errorf("cannot change %s, since another entry depends on this one; edit it by hand", f.Path)
	}
	if windows {
		data = bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n"))
	}
	return disk.Write(f.Path, data, disk.Private)
}

// clustersIn returns the mapping of clusters, adding it and the version if they are missing.
func clustersIn(root *yaml.Node) *yaml.Node {
	if indexOf(root, "version") < 0 {
		root.Content = slices.Insert(root.Content, 0, scalar("version"), &yaml.Node{Kind: yaml.ScalarNode, Value: strconv.Itoa(Version)})
	}
	if indexOf(root, "clusters") < 0 {
		root.Content = append(root.Content, scalar("clusters"), &yaml.Node{})
	}
	i := indexOf(root, "clusters")
	key, clusters := root.Content[i], root.Content[i+1]
	if len(clusters.Content) == 0 {
		key.LineComment = cmp.Or(key.LineComment, clusters.LineComment)
		*clusters = yaml.Node{Kind: yaml.MappingNode}
	}
	return clusters
}

// untagMerges keeps the YAML library from writing "<<" back as "!!merge <<".
func untagMerges(node *yaml.Node) {
	if node.Tag == "!!merge" {
		node.Tag = ""
	}
	for _, child := range node.Content {
		untagMerges(child)
	}
}
