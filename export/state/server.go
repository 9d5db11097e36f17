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
	server        *datahub.Client
	job, pipeline string
}

func (s *onServer) read(ctx context.Context) (json.RawMessage, error) {
	capabilities, err := s.server.Handshake(ctx)
	if err != nil {
		return nil, err
	}
	if !capabilities.StatefulIngestionCapable {
		return nil, fmt.Errorf("DataHub at %s cannot keep state; upgrade it, or use a state_provider of type file", s.server.URL)
	}
	return s.server.Latest(ctx, s.job, checkpointAspect, "pipelineName", s.pipeline)
}

// write first soft-deletes the job, which keeps it out of search. The stamp makes
// that a change each time, or DataHub's clean-up would in the end purge the job
// and its checkpoints. A server that does not know the stamp gets none.
func (s *onServer) write(ctx context.Context, c *checkpoint) error {
	stamped := fmt.Appendf(nil, `{"removed":true,"lifecycleLastUpdated":{"time":%d,"actor":"urn:li:corpuser:__datahub_system"}}`, c.TimestampMillis)
	err := s.server.Put(ctx, upsert(s.job, &aspect.Raw{AspectName: "status", JSON: stamped}))
	if datahub.Status(err) != 0 {
		err = s.server.Put(ctx, upsert(s.job, &aspect.Status{Removed: true}))
	}
	if err == nil {
		err = s.server.Put(ctx, upsert(s.job, c))
	}
	if err != nil {
		return fmt.Errorf("cannot save the state: %w", err)
	}
	return nil
}
