package disk

import (
	"cmp"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
)

// Access says who may read a file that is written.
type Access fs.FileMode

const (
	// Private is for the user alone, whatever the old file allowed.
	Private Access = 0o600
	// Shared keeps the old file's mode, and leaves that of a new one to the umask.
	Shared Access = 0o666
)

// Draft is a file that is written beside its target, and takes its place only when it is whole.
type Draft struct {
	// Target is the file behind any link. It may be changed to another name on the same disk.
	Target string
	file   *os.File
}

// Create starts a draft, which must end in Commit or Discard.
func Create(name string, access Access) (*Draft, error) {
	target := BehindLinks(name)
	temporary := filepath.Join(filepath.Dir(target), fmt.Sprintf(".%s.%08x.tmp", filepath.Base(target), rand.Uint32()))
	file, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, fs.FileMode(access))
	if err != nil {
		return nil, err
	}
	if old, err := os.Stat(target); err == nil && access == Shared {
		_ = file.Chmod(old.Mode().Perm()) // some file systems have no modes
	}
	return &Draft{target, file}, nil
}

// BehindLinks is the file that a name leads to, even if that does not exist yet.
func BehindLinks(name string) string {
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		return resolved
	}
	target, err := os.Readlink(name)
	if err != nil {
		return name
	}
	if filepath.IsAbs(target) {
		return target
	}
	return filepath.Join(BehindLinks(filepath.Dir(name)), target)
}

func (d *Draft) Write(data []byte) (int, error) { return d.file.Write(data) }

// Commit replaces the target in one step.
func (d *Draft) Commit() error {
	err := cmp.Or(d.file.Sync(), d.file.Close())
	if err == nil {
		err = os.Rename(d.file.Name(), d.Target)
	}
	return err
}

// Discard removes a draft unless it was committed, so it can be deferred.
func (d *Draft) Discard() {
	_ = d.file.Close()
	_ = os.Remove(d.file.Name())
}

// Write replaces a file with data.
func Write(name string, data []byte, access Access) error {
	draft, err := Create(name, access)
	if err == nil {
		defer draft.Discard()
		if _, err = draft.Write(data); err == nil {
			err = draft.Commit()
		}
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w; check the folder, its permissions and free space", name, Cause(err))
	}
	return nil
}
