package sink

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"topiclens/export/aspect"
	"topiclens/model/disk"
	"topiclens/model/recipe"
)

// File writes a JSON array of proposals. It writes beside its target and renames
// at the end, so the target is always the whole output of one good run.
type File struct {
	config recipe.FileSink
	// Either draft is set, or stream, for a device or a pipe.
	draft    *disk.Draft
	stream   *os.File
	out      *bufio.Writer
	indented bytes.Buffer
	outcome  Outcome
}

// NewFile starts the file, so that a target which cannot be written fails before any work is done.
func NewFile(config recipe.FileSink) (*File, error) {
	f := &File{config: config, outcome: Outcome{Where: config.Filename}}
	var to io.Writer
	info, err := os.Stat(config.Filename)
	switch {
	case err == nil && info.IsDir():
		return nil, fmt.Errorf("cannot write %s: it is a folder; give a file name", config.Filename)
	case err == nil && !info.Mode().IsRegular():
		f.stream, err = os.OpenFile(config.Filename, os.O_WRONLY, 0)
		to = f.stream
	default:
		f.draft, err = disk.Create(config.Filename, disk.Shared)
		to = f.draft
	}
	if err != nil {
		return nil, f.explain(err)
	}
	f.out = bufio.NewWriterSize(to, 256<<10)
	return f, nil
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
	if err = cmp.Or(err, f.out.Flush()); f.stream != nil {
		err = cmp.Or(err, f.stream.Close())
	} else {
		defer f.draft.Discard()
		if err == nil && (complete || f.outcome.Written > 0) {
			err = f.commit(complete)
		}
		if err != nil {
			f.outcome.Written = 0
		}
	}
	f.outcome.Err = cmp.Or(f.outcome.Err, f.explain(err))
	return f.outcome
}

func (f *File) commit(complete bool) error {
	if !complete {
		f.draft.Target = PartialName(f.config.Filename)
		f.outcome.Where = f.draft.Target
	}
	return f.draft.Commit()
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
		remedy = "create the folder " + filepath.Dir(disk.BehindLinks(f.config.Filename)) + " first"
	case errors.Is(err, fs.ErrPermission):
		remedy = "choose a folder that you may write to"
	}
	return fmt.Errorf("cannot write %s: %w; %s", f.config.Filename, disk.Cause(err), remedy)
}
