package ingest

import (
	"context"
	"errors"
	"fmt"

	"topiclens/export/aspect"
	"topiclens/kafka/plugin"
	"topiclens/model"
	"topiclens/model/recipe"
	"topiclens/schema"
)

// byPlugin is how a schema that a schema_registry_class gave was found.
const byPlugin model.Method = "schema_registry_class"

// openPlugin gives nil for a recipe without a schema_registry_class.
func openPlugin(r *recipe.Recipe) (*plugin.Registry, error) {
	if r.Source.SchemaRegistryClass == "" {
		return nil, nil
	}
	config, err := r.SourceConfig()
	if err != nil {
		return nil, errors.New("source.config cannot be given to schema_registry_class; remove its .nan and .inf values")
	}
	return plugin.NewRegistry(r.Source.SchemaRegistryClass, config)
}

// askPlugin lets the plug-in decide a dataset's schema. It reports whether there is still something to export.
func (p *pipeline) askPlugin(ctx context.Context, d *aspect.Dataset) bool {
	raw, err := p.plugin.SchemaMetadata(ctx, d.Topic.Name, aspect.PlatformURN, d.IsSubject)
	if err == nil && raw != nil {
		d.Schema, err = aspect.ParseSchema(raw)
	}
	found, bare := *d.Dataset, model.Dataset{Topic: d.Topic, Value: model.Encoding{Method: model.Unresolved}}
	switch {
	case ctx.Err() != nil:
		return false
	case err != nil:
		found = bare
		found.Value.Err = fmt.Errorf("schema_registry_class: %w", err)
	case d.Schema == nil && found.Value.Method == model.ByInference && found.Value.Err == nil:
	case d.Schema == nil:
		found = bare
	case found.Value.Registered() && found.Value.Schemas[0].Text == d.Schema.PlatformSchema.Kafka.DocumentSchema:
		// The registry agrees, so the profile's fields are the plug-in's.
		found.Value.Method, found.Value.Err, found.Key.Err = byPlugin, nil, nil
	default:
		found = bare
		found.Value = model.Encoding{Method: byPlugin, Schemas: compileText(&d.Schema.PlatformSchema.Kafka)}
	}
	if d.Dataset = &found; d.IsSubject && d.Schema == nil {
		p.report.Failures.AddError(found.Value.Err, d.Topic.Name)
		return false
	}
	return true
}

var schemaFiles = map[string]string{"AVRO": "value.avsc", "PROTOBUF": "value.proto", "JSON": "value.json"}

// compileText reads a plug-in's schema for its description and annotations. One that needs references gives none.
func compileText(texts *aspect.KafkaSchema) []*model.Schema {
	w, err := schema.CompileFiles([]schema.File{{Name: schemaFiles[texts.DocumentSchemaType], Text: []byte(texts.DocumentSchema)}})
	if err != nil {
		return nil
	}
	w.Schema.Subject = ""
	return []*model.Schema{w.Schema}
}
