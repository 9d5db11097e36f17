package sink

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"topiclens/export/aspect"
	"topiclens/model/recipe"
)

// File writes a JSON array of proposals. It writes beside its target and renames
// at the end, so the target is always the whole output of one good run.
type File struct {
	config recipe.FileSink
	// target is the file behind any link, and temporary is empty when that is a device or a pipe.
	target, temporary string
	file              *os.File
	out               *bufio.Writer
	indented          bytes.Buffer
	outcome           Outcome
}

// NewFile starts the file, so that a target which cannot be written fails before any work is done.
func NewFile(config recipe.FileSink) (*File, error) {
	f := &File{config: config, target: config.Filename, outcome: Outcome{Where: config.Filename}}
	info, err := os.Stat(f.target)
	switch {
	case err == nil && info.IsDir():
		return nil, fmt.Errorf("cannot write %s: it is a folder; give a file name", config.Filename)
	case err == nil && !info.Mode().IsRegular():
		f.file, err = os.OpenFile(f.target, os.O_WRONLY, 0)
	default:
		f.target = behindLinks(f.target)
		f.temporary = filepath.Join(filepath.Dir(f.target), fmt.Sprintf(".%s.%08x.tmp", filepath.Base(f.target), rand.Uint32()))
		if f.file, err = os.OpenFile(f.temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666); err == nil && info != nil {
			_ = f.file.Chmod(info.Mode().Perm()) // some file systems have no modes
		}
	}
	if err != nil {
		return nil, f.explain(err)
	}
	f.out = bufio.NewWriterSize(f.file, 256<<10)
	return f, nil
}

// behindLinks also follows a link whose target does not exist yet.
func behindLinks(name string) string {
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
	return filepath.Join(behindLinks(filepath.Dir(name)), target)
}

// Write implements [Sink].
func (f *File) Write(_ context.Context, proposals []aspect.Proposal) error {
	for i := 0; i < len(proposals) && f.outcome.Err == nil; i++ {
		p := &proposals[i]
		f.indented.Reset()
		f.indented.WriteString([...]string{"[\n", ",\n"}[min(f.outcome.Written, 1)])
		compact, err := p.Encode(f.config.LegacyNestedJSONString)
		if err == nil {
			err = json.Indent(&f.indented, compact, "", "    ")
		}
		if err != nil {
			f.outcome.fail(p, err)
			continue
		}
		f.outcome.Written++
		_, err = f.out.Write(f.indented.Bytes())
		f.outcome.Err = f.explain(err)
	}
	return f.outcome.Err
}

// Flush implements [Sink]. The target itself is replaced only by Close.
func (f *File) Flush(context.Context) Outcome {
	f.outcome.Err = cmp.Or(f.outcome.Err, f.explain(f.out.Flush()))
	return f.outcome
}

// Close implements [Sink]. The output of a run that is not complete goes to NAME.partial.EXT.
func (f *File) Close(_ context.Context, complete bool) Outcome {
	complete = complete && len(f.outcome.Failures) == 0
	_, err := f.out.WriteString([...]string{"[]", "\n]"}[min(f.outcome.Written, 1)])
	if err = cmp.Or(err, f.out.Flush()); f.temporary != "" {
		err = cmp.Or(err, f.file.Sync())
	}
	err = cmp.Or(err, f.file.Close())
	if f.temporary != "" && err == nil && (complete || f.outcome.Written > 0) {
		if !complete {
			f.target = PartialName(f.config.Filename)
			f.outcome.Where = f.target
		}
		if err = os.Rename(f.temporary, f.target); err == nil {
			return f.outcome
		}
	}
	if f.temporary != "" {
		_ = os.Remove(f.temporary) // the failure that matters is err
		f.outcome.Written = 0
	}
	f.outcome.Err = cmp.Or(f.outcome.Err, f.explain(err))
	return f.outcome
}

// PartialName is where the output of a failed run goes, beside the file that it did not replace.
func PartialName(filename string) string {
	suffix := filepath.Ext(filename)
	return strings.TrimSuffix(filename, suffix) + ".partial" + suffix
}

func (f *File) explain(err error) error {
	remedy := "check that the disk has room"
	switch {
	case err == nil:
		return nil
	case errors.Is(err, fs.ErrNotExist):
		remedy = "create the folder " + filepath.Dir(f.target) + " first"
	case errors.Is(err, fs.ErrPermission):
		remedy = "choose a folder that you may write to"
	}
	if cause := errors.Unwrap(err); cause != nil {
		err = cause // without the temporary file's name
	}
	return fmt.Errorf("cannot write %s: %w; %s", f.config.Filename, err, remedy)
}
