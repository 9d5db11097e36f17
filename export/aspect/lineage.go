package aspect

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"topiclens/model"
	"topiclens/model/diag"
)

// FlowInfo describes a flow, which is DataHub's name for a group of jobs.
type FlowInfo struct {
	CustomProperties map[string]string `json:"customProperties"`
	DisplayName      string            `json:"name"`
	Env              string            `json:"env"`
}

// Name implements [Aspect].
func (*FlowInfo) Name() string { return "dataFlowInfo" }

// JobInfo describes a job.
type JobInfo struct {
	CustomProperties map[string]string `json:"customProperties"`
	DisplayName      string            `json:"name"`
	Description      string            `json:"description,omitempty"`
	Type             map[string]string `json:"type"`
	FlowURN          string            `json:"flowUrn"`
	Env              string            `json:"env"`
}

// Name implements [Aspect].
func (*JobInfo) Name() string { return "dataJobInfo" }

// JobInputOutput lists the datasets that a job reads and writes.
type JobInputOutput struct {
	Inputs      []string       `json:"inputDatasets"`
	Outputs     []string       `json:"outputDatasets"`
	FineGrained []FieldLineage `json:"fineGrainedLineages,omitempty"`
}

// Name implements [Aspect].
func (*JobInputOutput) Name() string { return "dataJobInputOutput" }

// FieldLineage says which input fields an output field is made from.
type FieldLineage struct {
	UpstreamType   string   `json:"upstreamType"`
	Upstreams      []string `json:"upstreams"`
	DownstreamType string   `json:"downstreamType"`
	Downstreams    []string `json:"downstreams"`
	Transform      string   `json:"transformOperation,omitempty"`
	Confidence     float64  `json:"confidenceScore"`
}

// FieldPaths maps the names that other systems use for a topic's fields to DataHub's field paths.
type FieldPaths map[string]string

// PathsOf indexes the fields that a dataset is exported with.
// If the key and the value both have a field, its name without @key means the value's.
func PathsOf(d *model.Dataset) FieldPaths {
	// If two fields share a name, the earlier spelling in this list wins.
	spellings := []func(name string) string{
		func(name string) string { return name },
		withoutKeyRoot,
		strings.ToLower,
		func(name string) string { return strings.ToLower(withoutKeyRoot(name)) },
	}

	rows := datasetRows(d)
	paths := FieldPaths{}
	for i := range rows {
		if !rows[i].IsPartOfKey {
			name := writtenName(rows[i].FieldPath)
			paths[name] = cmp.Or(paths[name], rows[i].FieldPath)
		}
	}
	for _, spell := range spellings {
		for i := range rows {
			name := spell(plainName(&rows[i]))
			if paths[name] == "" {
				paths[name] = rows[i].FieldPath
			}
		}
	}
	for i := range rows {
		paths[rows[i].FieldPath] = rows[i].FieldPath
	}
	return paths
}

var pathTokens = regexp.MustCompile(`\[(version|type)=[^\]]*\]\.?`)

// writtenName returns the dotted names in a field path. Unlike plainName, it keeps brackets and quotes in a name.
func writtenName(fieldPath string) string { return pathTokens.ReplaceAllString(fieldPath, "") }

// plainName returns the dotted name of a row, which starts with @key if it is in the key.
func plainName(r *row) string {
	name := model.PlainField(r.FieldPath)
	// An inferred field of the key has the path key.NAME.
	if r.IsPartOfKey && strings.HasPrefix(r.FieldPath, "key.") {
		return "@" + name
	}
	return name
}

func withoutKeyRoot(name string) string { return strings.TrimPrefix(name, string(model.KeyRoot)+".") }

// Find returns the field path for a name, or "" if the topic has no such field.
func (p FieldPaths) Find(name string) string {
	plain := model.PlainField(name)
	if plain == "" {
		return p[name] // A name such as "<t>" does not mean the field without a name.
	}
	return cmp.Or(p[name], p[plain], p[strings.ToLower(plain)])
}

// JobName returns the name that DataHub shows for a job.
func JobName(job model.Vertex) string {
	if job.Platform == model.PlatformConnect {
		return job.Flow + ":" + job.Name
	}
	return job.Name
}

// Flow returns the proposals for the flow that a job is part of.
func (r *Renderer) Flow(job *model.Job) []Proposal {
	urn := flowURN(r.Source, job.Vertex)
	info := &FlowInfo{CustomProperties: map[string]string{}, DisplayName: job.Flow, Env: r.Source.Env}
	return []Proposal{upsert(urn, &Status{}), upsert(urn, info)}
}

// Job returns the proposals for a job. fields holds, by topic, the paths of the topics that its mappings name.
func (r *Renderer) Job(job *model.Job, fields map[string]FieldPaths) []Proposal {
	urn := VertexURN(r.Source, job.Vertex)
	edges := &JobInputOutput{
		Inputs:      r.linkURNs(job.Inputs),
		Outputs:     r.linkURNs(job.Outputs),
		FineGrained: r.fieldLineage(job, fields),
	}
	info := &JobInfo{
		CustomProperties: jobProperties(job),
		DisplayName:      JobName(job.Vertex),
		Description:      job.Description,
		Type:             map[string]string{"string": "COMMAND"},
		FlowURN:          flowURN(r.Source, job.Vertex),
		Env:              r.Source.Env,
	}
	return []Proposal{upsert(urn, &Status{}), upsert(urn, edges), upsert(urn, info)}
}

// jobProperties returns the custom properties of a job. It leaves out the empty ones.
func jobProperties(job *model.Job) map[string]string {
	var evidence []string
	for _, link := range slices.Concat(job.Inputs, job.Outputs) {
		evidence = append(evidence, link.Evidence...)
	}

	properties := map[string]string{
		"Type":        job.Type,
		"Filter":      job.Filter,
		"Aggregation": job.Aggregation,
		"Evidence":    strings.Join(sortedSet(evidence), "; "),
	}
	maps.DeleteFunc(properties, func(_, value string) bool { return value == "" })
	return properties
}

// linkURNs returns the sorted URNs of the linked datasets. The list is never nil, because DataHub requires it.
func (r *Renderer) linkURNs(links []model.Link) []string {
	urns := make([]string, len(links))
	for i, link := range links {
		urns[i] = VertexURN(r.Source, link.Vertex)
	}
	return sortedSet(urns)
}

// fieldLineage returns an entry for each of the job's mappings that has a known field at both ends.
func (r *Renderer) fieldLineage(job *model.Job, fields map[string]FieldPaths) []FieldLineage {
	var lineage []FieldLineage
	for _, mapping := range job.Mappings {
		if mapping.To.Name == "" {
			continue
		}
		upstreams := r.fieldURNs(fields, mapping.From...)
		downstreams := r.fieldURNs(fields, mapping.To)
		if len(upstreams) == 0 || len(downstreams) == 0 {
			continue
		}
		lineage = append(lineage, FieldLineage{
			UpstreamType:   "FIELD_SET",
			Upstreams:      upstreams,
			DownstreamType: "FIELD",
			Downstreams:    downstreams,
			Transform:      mapping.Transform,
			Confidence:     1,
		})
	}
	return lineage
}

var errUnknownField = diag.New(diag.NotFound, "lineage names a field that the topic's schema lacks, so it is left out").
	WithHint("check the job's mapping")

// fieldURNs returns the sorted URNs of the columns. It warns of each that is not in its topic's schema, and omits it.
func (r *Renderer) fieldURNs(fields map[string]FieldPaths, columns ...model.Column) []string {
	var urns []string
	for _, column := range columns {
		path := columnPath(fields, column)
		if path == "" {
			r.Warnings.AddError(errUnknownField, column.Of.Name+" "+column.Name)
			continue
		}
		urns = append(urns, fieldURN(VertexURN(r.Source, column.Of), path))
	}
	return sortedSet(urns)
}

// columnPath returns the field path of a column, or "" if its topic's schema has no such field.
// Where no schema is known, the path is the column's name.
func columnPath(fields map[string]FieldPaths, column model.Column) string {
	paths := fields[column.Of.Name]
	switch {
	case column.Of.Kind == model.VertexTopic && len(paths) > 0:
		return paths.Find(column.Name)
	case column.Of.Platform == "snowflake":
		return strings.ToLower(column.Name)
	default:
		return column.Name
	}
}

// sortedSet sorts texts in place and removes duplicates.
func sortedSet(texts []string) []string {
	slices.Sort(texts)
	return slices.Compact(texts)
}
