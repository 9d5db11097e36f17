// Package auth turns the properties of librdkafka, the Java client and DataHub
// into TLS and credentials for brokers, registries and DataHub servers.
//
// It reads files at once, and uses the network only when a connection needs a token.
// A property with no effect is named in a warning, and a security setting that
// cannot be honoured is an error. Neither ever shows a secret.
package auth

import (
	"io"
	"time"

	"topiclens/kafka/transport"
	"topiclens/model/diag"
)

// Env is what the clients of all services get from the program that opens them.
// With the zero Env, requests go to the network and what plug-ins print is dropped.
type Env struct {
	// Interceptor, if set, records or replays the HTTP requests of a [Service].
	// It never sees a request for a token.
	Interceptor transport.Interceptor
	// PluginOutput gets the text that plug-ins print. It must be safe for concurrent use.
	PluginOutput io.Writer
	// ServerBackoff is the first delay while a DataHub server is away. If unset, retries end within two seconds.
	ServerBackoff time.Duration
	// ServerThrottle, if set, is shared by the clients of DataHub, so that a 429 slows reads and writes down alike.
	ServerThrottle *transport.Throttle
}

// invalidf returns an error for a mistake in the settings.
func invalidf(format string, args ...any) *diag.Error {
	return diag.Errorf(diag.Invalid, format, args...)
}

// RestartBackoff is the [Env.ServerBackoff] of a run that nobody waits for. Four
// retries then take at least the 28 seconds for which DataHub's own client waits.
const RestartBackoff = 2500 * time.Millisecond
