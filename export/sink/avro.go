package sink

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/binary"
	"errors"
	"fmt"
	"net/http"

	"github.com/linkedin/goavro/v2"
	"github.com/riferrei/srclient"

	"topiclens/export/aspect"
	"topiclens/kafka/auth"
	"topiclens/kafka/transport"
	"topiclens/schema/registry"
)

// proposalSchema has every field of DataHub's, in the same order, even those that
// are never set: a reader that assumes its own schema then reads ours too.
//
//go:embed proposal.avsc
var proposalSchema string

const avroNamespace = "com.linkedin.pegasus2avro.mxe."

// avroWriter frames proposals as Confluent's serializer does.
type avroWriter struct {
	id    int
	codec *goavro.Codec
}

// newAvroWriter writes with the schema that the subject already has, and
// registers its own only under an empty one. A further version could be refused
// as incompatible, or stand in the way of DataHub's next upgrade.
func newAvroWriter(ctx context.Context, service *auth.Service, subject string) (*avroWriter, error) {
	client := transport.NewClient(service.Transport)
	entry, err := registry.New(service.URL, client).Latest(ctx, subject)
	if errors.Is(err, registry.ErrNotFound) {
		entry, err = register(ctx, service.URL, client, subject)
	}
	if err != nil {
		return nil, err
	}
	w := &avroWriter{id: entry.ID}
	if w.codec, err = goavro.NewCodec(entry.Text); err != nil || !w.holdsProposals() {
		return nil, fmt.Errorf("subject %s at %s is not DataHub's MetadataChangeProposal; check topic_routes", subject, service.URL)
	}
	return w, nil
}

func register(ctx context.Context, url string, client *http.Client, subject string) (*registry.Entry, error) {
	bound := *client
	bound.Transport = withContext(func(r *http.Request) (*http.Response, error) { return client.Transport.RoundTrip(r.WithContext(ctx)) })
	schema, err := srclient.NewSchemaRegistryClient(url, srclient.WithClient(&bound)).CreateSchema(subject, proposalSchema, srclient.Avro)
	if err != nil {
		return nil, fmt.Errorf("cannot register subject %s at %s: %.200s; check schema_registry_url, and that the user may write there", subject, url, err.Error())
	}
	return &registry.Entry{ID: schema.ID(), Text: schema.Schema()}, nil
}

// withContext gives srclient's requests the context that it cannot take.
type withContext func(*http.Request) (*http.Response, error)

func (f withContext) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// holdsProposals looks for the aspect in a trial record, since goavro skips what a schema has no field for.
func (w *avroWriter) holdsProposals() bool {
	body, err := w.encode(&aspect.Proposal{Change: aspect.Upsert, Aspect: &aspect.Status{}, System: &aspect.SystemMetadata{}})
	return err == nil && bytes.Contains(body, []byte(`"removed"`))
}

func (w *avroWriter) encode(p *aspect.Proposal) ([]byte, error) {
	text, err := aspect.Marshal(p.Aspect)
	if err != nil {
		return nil, err
	}
	record := map[string]any{
		"entityType": p.EntityType(),
		"entityUrn":  goavro.Union("string", p.URN),
		"changeType": string(p.Change),
		"aspectName": goavro.Union("string", p.Aspect.Name()),
		"aspect":     goavro.Union(avroNamespace+"GenericAspect", map[string]any{"value": text, "contentType": "application/json"}),
	}
	if headers := p.Headers(); headers != nil {
		record["headers"] = goavro.Union("map", headers)
	}
	if p.System != nil {
		system := map[string]any{
			"lastObserved": goavro.Union("long", p.System.LastObserved),
			"runId":        goavro.Union("string", p.System.RunID),
			"lastRunId":    goavro.Union("string", p.System.LastRunID),
		}
		if p.System.PipelineName != "" {
			system["pipelineName"] = goavro.Union("string", p.System.PipelineName)
		}
		record["systemMetadata"] = goavro.Union(avroNamespace+"SystemMetadata", system)
	}
	body, err := w.codec.BinaryFromNative(binary.BigEndian.AppendUint32([]byte{0}, uint32(w.id)), record)
	if err != nil {
		return nil, fmt.Errorf("the registered schema cannot hold it: %w; use the datahub-rest sink", err)
	}
	return body, nil
}
