package ingest

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"topiclens/export/datahub"
	"topiclens/export/transform"
	"topiclens/kafka/plugin"
	"topiclens/kafka/recording"
	"topiclens/model/diag"
	"topiclens/profile/source"
)

// transformers runs a chain, and does the I/O that it asks for: reading the server and calling the user's code.
type transformers struct {
	chain     *transform.Chain
	recording recording.Session
	// server is nil if the recipe has none.
	server      *datahub.Client
	keepsStored bool
	// callbacks is empty if their results come from a recording.
	callbacks map[transform.Callback]*callbackProcess
	now       func() time.Time
}

// callbackProcess is the plug-in that runs one callback.
type callbackProcess struct {
	plugin.DatasetCallback
	breaker circuitBreaker
}

// open starts the chain's callbacks, so that one which cannot be loaded fails before the cluster is read.
func (t *transformers) open(ctx context.Context, from source.Source, catalog *catalog) error {
	t.recording = from.Recording
	t.server = cmp.Or(catalog.sinkAPI, catalog.recipeAPI)
	t.keepsStored = catalog.reconciles() && !catalog.overrides()
	if t.server == nil && t.chain.ServerNeededBy != "" {
		return diag.Errorf(diag.Invalid, "the transformer %s has no server to read from", t.chain.ServerNeededBy).
			WithHint("add datahub_api")
	}
	// The program that an archive names must not even be looked for.
	if from.IsReplay() {
		return nil
	}

	t.callbacks = map[transform.Callback]*callbackProcess{}
	for _, callback := range t.chain.Callbacks {
		if _, isOpen := t.callbacks[callback]; isOpen {
			continue
		}
		process, err := plugin.NewDatasetCallback(callback.Spec, callback.Key, from.PluginOutput)
		if err == nil {
			t.callbacks[callback] = &callbackProcess{DatasetCallback: process, breaker: circuitBreaker{now: t.now}}
			err = process.Start(ctx)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", callback.Key, err)
		}
	}
	return nil
}

func (t *transformers) close() {
	for _, process := range t.callbacks {
		process.Close()
	}
}

// apply runs the chain on a dataset. It is safe for concurrent use.
func (t *transformers) apply(ctx context.Context, d *transform.Dataset) error {
	d.KeepsStored = t.keepsStored
	d.Call = func(callback transform.Callback) (json.RawMessage, error) { return t.call(ctx, callback, d.URN) }
	if t.server != nil {
		d.Stored = func(name string) (json.RawMessage, error) {
			stored, err := t.server.Aspects(ctx, []string{d.URN}, name)
			return stored[d.URN][name], err
		}
	}
	return t.chain.Apply(d)
}

func (t *transformers) call(ctx context.Context, callback transform.Callback, urn string) (json.RawMessage, error) {
	// The key has the callback's position and not its command, which may hold a secret.
	key := fmt.Sprintf("callback %d %s", slices.Index(t.chain.Callbacks, callback), urn)
	text, err := recording.RecordOrReplay(ctx, t.recording, recording.PlugIn, key, func() (string, error) {
		process := t.callbacks[callback]
		return process.breaker.call(func() (json.RawMessage, error) { return process.Values(ctx, urn) })
	})
	return json.RawMessage(text), err
}
