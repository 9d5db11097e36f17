// Package disk reads and replaces the files that a user names.
//
// A file past its limit is refused and not read to its end. A write that fails
// leaves what was there. Errors name the user's file, and never a temporary one.
package disk

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
)

// MaxBytes is the most that [Read] takes of a file.
const MaxBytes = 16 << 20

// Read refuses a huge or endless file.
func Read(name string) ([]byte, error) { return ReadUpTo(name, MaxBytes) }

// ReadUpTo is [Read] with another limit, which messages give in MiB.
func ReadUpTo(name string, limit int) ([]byte, error) {
	file, err := os.Open(name)
	var data []byte
	if err == nil {
		defer file.Close() //nolint:errcheck // only read
		data, err = io.ReadAll(io.LimitReader(file, int64(limit)+1))
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("cannot read %s: %w; check the path", name, Cause(err))
	case len(data) > limit:
		return nil, fmt.Errorf("cannot read %s: %w; check the path", name, fmt.Errorf("it is larger than %d MiB", limit>>20))
	}
	return data, nil
}

// Cause is a failure of package os without its operation and paths.
func Cause(err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return failure.Err
	}
	if failure, ok := errors.AsType[*os.LinkError](err); ok {
		return failure.Err
	}
	return err
}
