package aspect

import (
	"bytes"
	"encoding/json"
	"strings"
)

// ChangeType is how a proposal is applied.
type ChangeType string

// The change types that are sent.
const (
	Upsert ChangeType = "UPSERT"
	// Create writes an aspect only if the entity has none of that name.
	Create ChangeType = "CREATE"
)

// Proposal is a change to one aspect of one entity.
type Proposal struct {
	URN    string
	Change ChangeType
	Aspect Aspect
	System *SystemMetadata
}

// SystemMetadata says which run made a proposal.
type SystemMetadata struct {
	LastObserved int64  `json:"lastObserved"`
	RunID        string `json:"runId"`
	LastRunID    string `json:"lastRunId"`
	PipelineName string `json:"pipelineName,omitempty"`
}

// EntityType is the type that the URN names.
func (p *Proposal) EntityType() string {
	entityType, _, _ := strings.Cut(strings.TrimPrefix(p.URN, "urn:li:"), ":")
	return entityType
}

// Headers are what makes a server pass over, and not refuse, a Create that finds the aspect there.
func (p *Proposal) Headers() map[string]string {
	if p.Change == Create {
		return map[string]string{"If-None-Match": "*"}
	}
	return nil
}

// Encode gives the proposal as ASCII JSON. The aspect is an object, as files
// hold it, or with wire set a text, as servers take it.
func (p *Proposal) Encode(wire bool) ([]byte, error) {
	var body any = struct {
		JSON Aspect `json:"json"`
	}{p.Aspect}
	if wire {
		text, err := Marshal(p.Aspect)
		if err != nil {
			return nil, err
		}
		body = struct {
			Value       string `json:"value"`
			ContentType string `json:"contentType"`
		}{string(text), "application/json"}
	}
	return Marshal(struct {
		EntityType string            `json:"entityType"`
		URN        string            `json:"entityUrn"`
		Change     ChangeType        `json:"changeType"`
		AspectName string            `json:"aspectName"`
		Aspect     any               `json:"aspect"`
		System     *SystemMetadata   `json:"systemMetadata,omitempty"`
		Headers    map[string]string `json:"headers,omitempty"`
	}{p.EntityType(), p.URN, p.Change, p.Aspect.Name(), body, p.System, p.Headers()})
}

// Marshal gives compact ASCII JSON.
func Marshal(value any) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return ASCII(bytes.TrimSuffix(out.Bytes(), []byte("\n"))), err
}

// Raw is an aspect that is already JSON, such as one merged with what a catalogue stores.
type Raw struct {
	AspectName string
	JSON       json.RawMessage
}

// Name implements [Aspect].
func (r *Raw) Name() string { return r.AspectName }

// MarshalJSON gives the aspect without its name.
func (r *Raw) MarshalJSON() ([]byte, error) { return r.JSON, nil }
