package ingest

import (
	"bytes"
	"context"
	"os"
	"slices"
	"time"

	"topiclens/export/aspect"
	"topiclens/export/sink"
	"topiclens/model/recipe"
)

// keepRemovals is how long a file goes on holding a removal, for a reader that does not load each version of it.
const keepRemovals = 24 * time.Hour

// fileContents is what a watch last wrote to its file.
type fileContents struct {
	lines []fileLine
	// written is unset until a scan has succeeded.
	written bool
}

// fileLine is a proposal whose aspect is already JSON, which is the smallest form to keep.
type fileLine struct {
	aspect.Proposal
	digest digest
	// removed is when the dataset was found gone, if that is what the proposal says.
	removed time.Time
}

// wholeFile is a watch's file sink. It writes only if something has changed, and then the whole current output.
type wholeFile struct {
	config   recipe.FileSink
	last     *fileContents
	isUpdate bool
	now      time.Time
	lines    []fileLine
}

func (f *wholeFile) Write(_ context.Context, proposals []aspect.Proposal) error {
	for _, p := range proposals {
		line := fileLine{Proposal: p}
		if status, ok := p.Aspect.(*aspect.Status); ok && status.Removed {
			line.removed = f.now
		}
		if content, err := aspect.Marshal(p.Aspect); err == nil { // else the file fails it
			line.Aspect, line.digest = &aspect.Raw{AspectName: p.Aspect.Name(), JSON: bytes.Clone(content)}, digestOf(&p, content)
		}
		f.lines = append(f.lines, line)
	}
	return nil
}

func (f *wholeFile) Flush(context.Context) sink.Outcome {
	return sink.Outcome{Where: f.config.Filename}
}

// Close writes a failed scan's output beside the file, as a single run does. An update alone is never the whole output.
func (f *wholeFile) Close(ctx context.Context, complete bool) sink.Outcome {
	if !complete && ctx.Err() != nil || f.isUpdate && (!complete || !f.last.written) {
		return f.Flush(ctx)
	}
	lines := f.lines
	if complete {
		lines = f.merged()
		if _, err := os.Stat(f.config.Filename); err == nil && f.last.written && slices.Equal(digests(lines), digests(f.last.lines)) {
			return f.Flush(ctx)
		}
	}
	file, err := sink.NewFile(f.config)
	if err != nil {
		return sink.Outcome{Where: f.config.Filename, Err: err}
	}
	for i := range lines {
		_ = file.Write(ctx, []aspect.Proposal{lines[i].Proposal}) // the outcome has it
	}
	outcome := file.Close(ctx, complete)
	if complete && outcome.Err == nil && len(outcome.Failures) == 0 {
		*f.last = fileContents{lines, true}
	}
	return outcome
}

// merged adds to a scan's output the recent removals, and to an update's all the other entities, in their places.
func (f *wholeFile) merged() (lines []fileLine) {
	fresh := map[string][]fileLine{}
	for _, line := range f.lines {
		fresh[line.URN] = append(fresh[line.URN], line)
	}
	if !f.isUpdate {
		lines = f.lines
	}
	for _, old := range f.last.lines {
		switch replacement, replaced := fresh[old.URN]; {
		case replaced && f.isUpdate:
			lines, fresh[old.URN] = append(lines, replacement...), nil
		case !replaced && (f.isUpdate || !old.removed.IsZero() && f.now.Sub(old.removed) < keepRemovals):
			lines = append(lines, old)
		}
	}
	for _, line := range f.lines {
		if f.isUpdate && fresh[line.URN] != nil {
			lines = append(lines, line)
		}
	}
	return lines
}

// digests are sorted, since another order is no change.
func digests(lines []fileLine) []digest {
	sums := make([]digest, len(lines))
	for i := range lines {
		sums[i] = lines[i].digest
	}
	slices.SortFunc(sums, func(a, b digest) int { return bytes.Compare(a[:], b[:]) })
	return sums
}
