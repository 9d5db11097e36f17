// Package state remembers which datasets a pipeline wrote, in checkpoints that
// DataHub's own source reads and writes too.
//
// A checkpoint that cannot be read is an error, never an empty state, and is not then replaced.
package state

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"topiclens/export/aspect"
	"topiclens/export/datahub"
	"topiclens/model/recipe"
)

// provider keeps the checkpoint of one pipeline.
type provider interface {
	// read gives nil if there is none yet.
	read(ctx context.Context) (json.RawMessage, error)
	write(ctx context.Context, c *checkpoint) error
}

// Store is the state of one pipeline. One goroutine uses it at a time.
type Store struct {
	// Warnings name the settings of the provider's own server that have no effect.
	Warnings []string

	config   *recipe.StatefulIngestion
	pipeline string
	provider provider
	where    string
	// own is the provider's own client, if it has one.
	own *datahub.Client
	// unread is why the last Load failed.
	unread error
}

// Open chooses the provider. server is the run's own and may be nil; it is not closed with the store.
func Open(config *recipe.StatefulIngestion, pipelineName string, server *datahub.Client) (*Store, error) {
	if pipelineName == "" {
		return nil, errors.New("stateful_ingestion has no name to keep its state under; set pipeline_name")
	}
	s := &Store{config: config, pipeline: pipelineName}
	settings := &config.StateProvider
	if settings.Type == "file" {
		s.where = settings.Filename
		s.provider = &inFile{name: settings.Filename, job: jobURN("file", pipelineName), mayDiscard: config.IgnoreOldState}
		return s, nil
	}
	if settings.DataHubAPI != nil {
		var err error
		if s.own, err = datahub.New(settings.DataHubAPI); err != nil {
			return nil, err
		}
		server, s.Warnings = s.own, s.own.Warnings
	}
	if server == nil {
		return nil, errors.New("stateful_ingestion has no server to keep its state on; add datahub_api, or a state_provider of type file")
	}
	s.where, s.provider = server.URL, &onServer{server: server, job: jobURN("datahub", pipelineName), pipeline: pipelineName}
	return s, nil
}

func jobURN(orchestrator, pipeline string) string {
	return aspect.JobURN(orchestrator, pipeline, "prod", "ingest_from_kafka_source")
}

// Close releases the provider's own client, if it has one.
func (s *Store) Close() {
	if s.own != nil {
		s.own.Close()
	}
}

// Load gives the datasets of the last checkpoint. With ignore_old_state there is none.
func (s *Store) Load(ctx context.Context) (urns []string, found bool, err error) {
	if s.config.IgnoreOldState {
		return nil, false, nil
	}
	defer func() { s.unread = err }()
	text, err := s.provider.read(ctx)
	if err != nil || text == nil {
		return nil, false, err
	}
	if urns, err = readURNs(text); err != nil {
		return nil, false, damaged(s.where, err)
	}
	return urns, true, nil
}

func damaged(where string, cause error) error {
	return fmt.Errorf("cannot read the state in %s: %w; restore it, or set stateful_ingestion.ignore_old_state for one run to start afresh", where, cause)
}

// Save writes the next checkpoint. With ignore_new_state it does nothing.
func (s *Store) Save(ctx context.Context, urns []string, runID string, now time.Time) error {
	if s.config.IgnoreNewState {
		return nil
	}
	if s.unread != nil {
		return fmt.Errorf("the state was left as it is: %w", s.unread)
	}
	c := &checkpoint{TimestampMillis: now.UnixMilli(), PipelineName: s.pipeline, RunID: runID}
	if err := c.setURNs(urns); err != nil {
		return err
	}
	if size, limit := len(c.State.Payload), s.config.MaxCheckpointStateSize; size > limit {
		return fmt.Errorf("the state is %d bytes and may be %d; raise stateful_ingestion.max_checkpoint_state_size", size, limit)
	}
	return s.provider.write(ctx, c)
}

func upsert(urn string, a aspect.Aspect) *aspect.Proposal {
	return &aspect.Proposal{URN: urn, Change: aspect.Upsert, Aspect: a}
}
