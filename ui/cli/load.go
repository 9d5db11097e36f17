package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"

	"topiclens/export/ingest"
	"topiclens/kafka/auth"
	"topiclens/model"
	"topiclens/model/disk"
	"topiclens/model/recipe"
	"topiclens/ui/config"
)

// load makes the recipe of a cluster from its descriptions, each overlaying those before it.
func (a *app) load(ctx context.Context, layers ...config.Cluster) (*recipe.Recipe, error) {
	name := ""
	for _, layer := range layers {
		name = cmp.Or(layer.Recipe, name)
	}
	r := recipe.Default()
	r.Source.Connection.Bootstrap = ""
	r.Source.Connection.SchemaRegistryURL, _ = a.Env(recipe.RegistryURLVariable)
	if name != "" {
		var err error
		if r, err = a.readRecipe(ctx, name); err != nil {
			return nil, err
		}
	}
	for _, layer := range layers {
		if err := overlay(&r.Source.Connection, layer); err != nil {
			return nil, err
		}
		if layer.Sink != "" {
			redirect(r, ingest.SinkFor(layer.Sink, a.Env))
		}
		if layer.SinkToken != "" && r.Sink.REST != nil {
			r.Sink.REST.Token = layer.SinkToken
		}
	}
	if r.Source.Connection.Bootstrap == "" {
		return nil, errors.New("no broker address; give -b HOST:PORT, or set bootstrap.servers")
	}
	return r, nil
}

// redirect replaces a recipe's sink. A file in place of a server leaves the state alone: the
// checkpoint would forget the datasets that are gone, and the server never hear of their removal.
func redirect(r *recipe.Recipe, to recipe.Sink) {
	if state := &r.Source.StatefulIngestion; state.Enabled && to.File != nil && (r.Sink.REST != nil || r.Sink.Kafka != nil) {
		state.Enabled = false
		r.Warnings = append(r.Warnings, "stateful_ingestion is off, since a file takes the place of the recipe's sink")
	}
	r.Sink = to
}

func overlay(c *recipe.Connection, layer config.Cluster) error {
	properties := map[string]model.Secret{}
	if layer.Properties != "" {
		data, err := disk.Read(layer.Properties)
		if err != nil {
			return err
		}
		if properties, err = auth.ReadProperties(layer.Properties, data); err != nil {
			return err
		}
	}
	for _, settings := range []map[string]model.Secret{properties, layer.Settings} {
		bootstrap, url, broker, registry := auth.Split(settings)
		c.Bootstrap, c.SchemaRegistryURL = cmp.Or(bootstrap, c.Bootstrap), cmp.Or(url, c.SchemaRegistryURL)
		c.ConsumerConfig, c.SchemaRegistryConfig = merge(c.ConsumerConfig, broker), merge(c.SchemaRegistryConfig, registry)
	}
	c.Bootstrap, c.SchemaRegistryURL = cmp.Or(layer.Bootstrap, c.Bootstrap), cmp.Or(layer.Registry, c.SchemaRegistryURL)
	return nil
}

func merge(base, top recipe.Properties) recipe.Properties {
	merged := recipe.Properties{}
	maps.Copy(merged, base)
	maps.Copy(merged, top)
	return merged
}

// storeSecret writes what a recipe wants in a file.
func (a *app) storeSecret(content model.Secret) (string, error) {
	file, err := a.temporaryFile()
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(content.Reveal())
	return file.Name(), cmp.Or(err, file.Close())
}

// temporaryFile lasts as long as the command runs.
func (a *app) temporaryFile() (*os.File, error) {
	file, err := os.CreateTemp("", "topiclens-*")
	if err != nil {
		return nil, fmt.Errorf("cannot make a temporary file: %w; set TMPDIR", err)
	}
	a.onExit(func() { _ = os.Remove(file.Name()) })
	return file, nil
}
