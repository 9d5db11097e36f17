package state

import (
	"context"
	"encoding/json"
	"fmt"

	"topiclens/export/aspect"
	"topiclens/export/datahub"
)

// onServer keeps checkpoints as a time series of a hidden job.
type onServer struct {
	server   *datahub.Client
	pipeline string
}

func (s *onServer) job(suffix string) string { return jobURN("datahub", s.pipeline+suffix) }

func (s *onServer) where(suffix string) string {
	return s.server.URL + " for " + s.pipeline + suffix
}

func (s *onServer) read(ctx context.Context, suffix string) (json.RawMessage, error) {
	capabilities, err := s.server.Handshake(ctx)
	if err != nil {
		return nil, err
	}
	if !capabilities.StatefulIngestionCapable {
		return nil, fmt.Errorf("DataHub at %s cannot keep state; upgrade it, or use a state_provider of type file", s.server.URL)
	}
	return s.server.Latest(ctx, s.job(suffix), checkpointAspect, "pipelineName", s.pipeline+suffix)
}

// write first soft-deletes the job, which keeps it out of search. The stamp makes
// that a change each time, or DataHub's clean-up would in the end purge the job
// and its checkpoints. A server that does not know the stamp gets none.
func (s *onServer) write(ctx context.Context, suffix string, c *checkpoint) error {
	job := s.job(suffix)
	stamped := fmt.Appendf(nil, `{"removed":true,"lifecycleLastUpdated":{"time":%d,"actor":"urn:li:corpuser:__datahub_system"}}`, c.TimestampMillis)
	err := s.server.Put(ctx, upsert(job, &aspect.Raw{AspectName: "status", JSON: stamped}))
	if datahub.Status(err) != 0 {
		err = s.server.Put(ctx, upsert(job, &aspect.Status{Removed: true}))
	}
	if err == nil {
		err = s.server.Put(ctx, upsert(job, c))
	}
	if err != nil {
		return fmt.Errorf("cannot save the state: %w", err)
	}
	return nil
}
