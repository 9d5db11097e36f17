package config

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// MaxFileBytes is the most that is read of any file that the user names.
const MaxFileBytes = 16 << 20

// ReadFile reads a file that the user named, and refuses a huge or endless one.
func ReadFile(name string) ([]byte, error) {
	file, err := os.Open(name)
	var data []byte
	if err == nil {
		defer file.Close() //nolint:errcheck // only read
		data, err = io.ReadAll(io.LimitReader(file, MaxFileBytes+1))
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("cannot read %s: %w; check the path", name, cause.Err)
	}
	if len(data) > MaxFileBytes {
		return nil, fmt.Errorf("cannot read %s: it is larger than %d MiB; check the path", name, MaxFileBytes>>20)
	}
	return data, err
}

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
