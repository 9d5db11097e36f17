package profile

import (
	"context"
	"errors"
	"runtime"

	"topiclens/kafka/recording"
	"topiclens/model/recipe"
	"topiclens/schema/registry"
)

// dialed is what a recording keeps of a connection.
type dialed struct {
	ID       string   `json:"id"`
	Security string   `json:"security"`
	Warnings []string `json:"warnings"`
	// Workers decides which records a large sample's sketches keep, so a replay has as many as its run.
	Workers int `json:"workers"`
}

type taped struct {
	recording.Cluster
	id string
}

func (t taped) ID() string { return t.id }

// maxReplayWorkers bounds what an archive can ask for.
const maxReplayWorkers = 1024

// dialTape is [Dial] for a context that has a tape. A replay reads no credentials and makes no Kafka client.
func dialTape(ctx context.Context, tape recording.Tape, settings recipe.Connection) (*Connection, error) {
	c := new(Connection)
	facts, err := recording.Keep(ctx, recording.Connection, "", func() (_ dialed, err error) {
		if c, err = dial(ctx, settings); err != nil {
			return dialed{}, err
		}
		_ = c.Catalog.Ping(ctx) // for an explorer that opens the recording, and asks this first
		return dialed{ID: c.Client.ID(), Security: c.Security, Warnings: c.Warnings, Workers: runtime.GOMAXPROCS(0)}, nil
	})
	if err == nil && recording.Replaying(ctx) {
		err = c.openCatalog(recipe.Connection{SchemaRegistryURL: settings.SchemaRegistryURL})
	}
	if err != nil {
		return nil, err
	}
	c.Client, c.Security, c.Warnings = taped{tape.Cluster(c.Client), facts.ID}, facts.Security, facts.Warnings
	c.workers = min(max(facts.Workers, 1), maxReplayWorkers)
	return c, nil
}

// isOutage reports whether the registry failed in a way that may pass. What a recording lacks never comes.
func isOutage(err error) bool {
	return errors.Is(err, registry.ErrUnavailable) && !errors.Is(err, recording.ErrLacking)
}
