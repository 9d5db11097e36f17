package config

import (
	"path/filepath"
	"slices"
	"strings"
)

// Import points the cluster at a recipe, a client.properties or a kcat config.
// The file stays where it is, and its secrets with it.
func (c *Cluster) Import(name string) error {
	name, err := filepath.Abs(name)
	if slices.Contains([]string{".yml", ".yaml", ".json", ".toml"}, strings.ToLower(filepath.Ext(name))) {
		c.Recipe = name
	} else {
		c.Properties = name
	}
	return err
}
