package config

import (
	"cmp"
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

// WriteFile writes a file that only the user can read. It writes beside the
// target and renames, so that a failure leaves what was there.
func WriteFile(path string, data []byte) error {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".topiclens-*.tmp")
	if err == nil {
		defer os.Remove(file.Name()) //nolint:errcheck // gone already if it was renamed
		_, err = file.Write(data)
		if err = cmp.Or(err, file.Sync(), file.Close()); err == nil {
			err = os.Rename(file.Name(), path)
		}
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w; check the folder, its permissions and free space", path, cmp.Or(errors.Unwrap(err), err))
	}
	return nil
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
