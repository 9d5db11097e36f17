package state

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"topiclens/export/aspect"
	"topiclens/export/sink"
	"topiclens/model/disk"
	"topiclens/model/recipe"
)

// inFile keeps checkpoints as a file sink would, in a file for each suffix. Those of other pipelines in a file stay.
type inFile struct {
	name, job string
	// mayDiscard lets a damaged file be replaced.
	mayDiscard bool
}

// stored is a checkpoint as the file has it.
type stored struct {
	URN    string `json:"entityUrn"`
	Name   string `json:"aspectName"`
	Aspect struct {
		JSON json.RawMessage
		// Value is the older form, with the aspect as text.
		Value string
	}
}

func (s *stored) text() json.RawMessage {
	if s.Aspect.JSON != nil {
		return s.Aspect.JSON
	}
	return json.RawMessage(s.Aspect.Value)
}

func (f *inFile) where(suffix string) string { return beforeExtension(f.name, suffix) }

func readStored(name string, mayDiscard bool) (entries []stored, err error) {
	data, err := disk.ReadUpTo(name, maxInflated)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the state in %s: %w; check the state_provider's filename", name, errors.Unwrap(err))
	}
	foreign := func(s stored) bool { return s.Name != checkpointAspect || !json.Valid(s.text()) }
	if json.Unmarshal(data, &entries) == nil && !slices.ContainsFunc(entries, foreign) {
		return entries, nil
	}
	if mayDiscard {
		return nil, nil
	}
	return nil, damaged(name, errors.New("it is not a JSON list of checkpoints"))
}

func (f *inFile) read(_ context.Context, suffix string) (json.RawMessage, error) {
	entries, err := readStored(f.where(suffix), false)
	if i := slices.IndexFunc(entries, func(s stored) bool { return s.URN == f.job }); i >= 0 {
		return entries[i].text(), nil
	}
	return nil, err
}

func (f *inFile) write(ctx context.Context, suffix string, c *checkpoint) error {
	entries, err := readStored(f.where(suffix), f.mayDiscard)
	if err != nil {
		return err
	}
	proposals := []aspect.Proposal{*upsert(f.job, c)}
	for _, other := range entries {
		if other.URN != f.job {
			proposals = append(proposals, *upsert(other.URN, &aspect.Raw{AspectName: other.Name, JSON: other.text()}))
		}
	}
	file, err := sink.NewFile(recipe.FileSink{Filename: f.where(suffix)})
	if err != nil {
		return err
	}
	err = file.Write(ctx, proposals)
	return file.Close(ctx, err == nil).Err
}
