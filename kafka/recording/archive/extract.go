package archive

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"topiclens/model/disk"
)

// Extract writes the members under dir as plain files that only their owner can
// read. It writes none if a name points outside, and follows no link that does.
// A member that is not what the manifest says is still written, and is among the mismatches.
func (r *Reader) Extract(ctx context.Context, dir string) (mismatches []error, err error) {
	names := r.Names()
	for _, name := range names {
		if !filepath.IsLocal(strings.ReplaceAll(name, `\`, "/")) {
			return nil, fmt.Errorf("the member %s points outside the folder, so nothing was extracted; do not trust this archive", name)
		}
	}
	var root *os.Root
	if err = os.MkdirAll(dir, 0o700); err == nil {
		root, err = os.OpenRoot(dir)
	}
	if err != nil {
		return nil, cannotExtract(dir, err)
	}
	defer root.Close() //nolint:errcheck // each file is closed by itself
	for _, name := range names {
		switch err := cmp.Or(ctx.Err(), r.extract(root, name)); {
		case errors.Is(err, ErrChecksum):
			mismatches = append(mismatches, err)
		case errors.As(err, new(*os.PathError)):
			return mismatches, cannotExtract(filepath.Join(dir, name), err)
		case err != nil:
			return mismatches, err
		}
	}
	for _, name := range r.Manifest.Info().Files {
		if r.members[name] == nil {
			mismatches = append(mismatches, missing(name))
		}
	}
	return mismatches, nil
}

func (r *Reader) extract(root *os.Root, name string) error {
	if err := root.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	if err = cmp.Or(r.copy(file, name), file.Close()); err != nil && !errors.Is(err, ErrChecksum) {
		_ = root.Remove(name) // a part must not pass for the whole
	}
	return err
}

func cannotExtract(path string, err error) error {
	return fmt.Errorf("cannot write %s: %w; choose an empty folder that you may write to", path, disk.Cause(err))
}
