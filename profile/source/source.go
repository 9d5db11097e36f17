// Package source is the way to everything outside the program: a cluster, its registry,
// other HTTP services and the files that a recipe names.
//
// A [Source] is live, records what it reads, or replays a recording. The code that reads through
// it does not need to know which. In a replay, a request that was not recorded fails and is never sent.
package source

import (
	"io"
	"time"

	"topiclens/kafka"
	"topiclens/kafka/auth"
	"topiclens/kafka/recording"
	"topiclens/kafka/transport"
	"topiclens/model/disk"
)

// Source says where reads go. The zero Source is live.
type Source struct {
	// Recording, if set, records every read or replays it.
	Recording recording.Session
	// PluginOutput gets the text that plug-ins print. It must be safe for concurrent use.
	PluginOutput io.Writer
	// ServerBackoff is [auth.Env.ServerBackoff].
	ServerBackoff time.Duration
	// ServerThrottle is [auth.Env.ServerThrottle].
	ServerThrottle *transport.Throttle
	// Pacer, if set, makes the connections of this source share one maximum rate, and not have it each.
	Pacer *kafka.Pacer
	// OnThrottle, if set, is called whenever a broker asks for a pause. It must be quick, and safe for concurrent use.
	OnThrottle func(kafka.Throttle)
}

// IsReplay reports whether the responses come from a recording.
func (s Source) IsReplay() bool { return recording.IsReplay(s.Recording) }

// AuthEnv returns what the client of an HTTP service or of a broker is opened with.
func (s Source) AuthEnv() auth.Env {
	return auth.Env{
		Interceptor:    s.Recording,
		PluginOutput:   s.PluginOutput,
		ServerBackoff:  s.ServerBackoff,
		ServerThrottle: s.ServerThrottle,
	}
}

// ReadFile reads a file that a recipe names. A recording keeps the content, so keys must not be read with it.
func (s Source) ReadFile(name string) ([]byte, error) {
	return recording.Files(s.Recording, disk.Read)(name)
}
