package ingest

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"topiclens/export/aspect"
	"topiclens/kafka/plugin"
	"topiclens/kafka/recording"
	"topiclens/model"
	"topiclens/model/diag"
	"topiclens/model/recipe"
	"topiclens/profile/source"
	"topiclens/schema"
)

// byPlugin is the method of a schema that a schema_registry_class gave.
const byPlugin model.Method = "schema_registry_class"

// registryPlugin is a schema_registry_class. It is given up once it has
// failed for too long, and a recording keeps its responses. It is safe for concurrent use.
type registryPlugin struct {
	// registry is nil if the responses come from a recording.
	registry  *plugin.Registry
	recording recording.Session
	breaker   circuitBreaker
}

// openPlugin returns a recipe's schema_registry_class, or nil if it has none.
func openPlugin(from source.Source, r *recipe.Recipe, now func() time.Time) (*registryPlugin, error) {
	if r.Source.SchemaRegistryClass == "" {
		return nil, nil
	}
	p := &registryPlugin{recording: from.Recording, breaker: circuitBreaker{now: now}}
	// The program that an archive names must not even be looked for.
	if from.IsReplay() {
		return p, nil
	}

	config, err := r.SourceConfig()
	if err != nil {
		return nil, diag.New(diag.Invalid, "source.config cannot be given to schema_registry_class").
			WithHint("remove its .nan and .inf values")
	}
	p.registry, err = plugin.NewRegistry(r.Source.SchemaRegistryClass, config, from.PluginOutput)
	if err != nil {
		return nil, err
	}
	return p, nil
}

func (p *registryPlugin) close() {
	if p.registry != nil {
		p.registry.Close()
	}
}

func (p *registryPlugin) subjects(ctx context.Context) ([]string, error) {
	return recording.RecordOrReplay(ctx, p.recording, recording.PlugIn, "subjects", func() ([]string, error) {
		return p.registry.Subjects(ctx)
	})
}

// resolve returns a dataset with the plug-in's schema in place of the one that the engine found.
// The engine's result, with its profile, is kept only where it does not contradict the plug-in.
func (p *registryPlugin) resolve(ctx context.Context, dataset aspect.Dataset) aspect.Dataset {
	metadata, err := p.schema(ctx, dataset.Topic.Name, dataset.IsSubject)
	found := dataset.Value
	wasInferred := found.Method == model.ByInference && found.Err == nil && found.Unread == nil

	resolved := model.Dataset{Topic: dataset.Topic, Value: model.Encoding{Method: model.Unresolved}}
	switch {
	case err != nil:
		resolved.Value.Err = fmt.Errorf("schema_registry_class: %w", err)
	case metadata == nil && wasInferred:
		resolved = *dataset.Dataset
	case metadata == nil:
	case found.Registered() && found.Schemas[0].Text == metadata.PlatformSchema.Kafka.DocumentSchema:
		// The registry agrees, so the profile's fields are the plug-in's.
		resolved = *dataset.Dataset
		resolved.Value = withoutErrors(resolved.Value)
		resolved.Key = withoutErrors(resolved.Key)
		resolved.Value.Method = byPlugin
	default:
		resolved.Value = model.Encoding{Method: byPlugin, Schemas: compileText(&metadata.PlatformSchema.Kafka)}
	}
	return aspect.Dataset{Dataset: &resolved, IsSubject: dataset.IsSubject, Schema: metadata}
}

// withoutErrors returns an encoding without what the engine failed to find out, which the plug-in's schema replaces.
func withoutErrors(encoding model.Encoding) model.Encoding {
	encoding.Err = nil
	encoding.Unread = nil
	return encoding
}

// schema returns the plug-in's schema of a topic or a subject, or nil if it has none.
func (p *registryPlugin) schema(ctx context.Context, name string, isSubject bool) (*aspect.SchemaMetadata, error) {
	key := "topic " + name
	if isSubject {
		key = "subject " + name
	}
	text, err := recording.RecordOrReplay(ctx, p.recording, recording.PlugIn, key, func() (string, error) {
		return p.breaker.call(func() (json.RawMessage, error) {
			return p.registry.SchemaMetadata(ctx, name, aspect.PlatformURN, isSubject)
		})
	})
	if err != nil || text == "" {
		return nil, err
	}
	return aspect.ParseSchema(json.RawMessage(text))
}

// schemaFiles has a file name for each type of schema. The compiler tells the format by it.
var schemaFiles = map[string]string{"AVRO": "value.avsc", "PROTOBUF": "value.proto", "JSON": "value.json"}

// compileText compiles a plug-in's schema for its description and annotations.
// It returns nil for one that does not compile on its own, such as one with references.
func compileText(texts *aspect.KafkaSchema) []*model.Schema {
	file := schema.File{Name: schemaFiles[texts.DocumentSchemaType], Text: []byte(texts.DocumentSchema)}
	compiled, err := schema.CompileFiles([]schema.File{file})
	if err != nil {
		return nil
	}
	compiled.Schema.Subject = "" // It would be the made-up file name.
	return []*model.Schema{compiled.Schema}
}
