package aspect

import (
	"cmp"
	"slices"
	"strings"

	"topiclens/model"
	"topiclens/model/recipe"
)

// FlowInfo describes a flow.
type FlowInfo struct {
	CustomProperties map[string]string `json:"customProperties"`
	DisplayName      string            `json:"name"`
	Env              string            `json:"env"`
}

// JobInfo describes a job.
type JobInfo struct {
	CustomProperties map[string]string `json:"customProperties"`
	DisplayName      string            `json:"name"`
	Description      string            `json:"description,omitempty"`
	Type             map[string]string `json:"type"`
	FlowURN          string            `json:"flowUrn"`
	Env              string            `json:"env"`
}

// JobInputOutput is a job's edges.
type JobInputOutput struct {
	Inputs      []string       `json:"inputDatasets"`
	Outputs     []string       `json:"outputDatasets"`
	FineGrained []FieldLineage `json:"fineGrainedLineages,omitempty"`
}

// FieldLineage says which fields one is made from.
type FieldLineage struct {
	UpstreamType   string   `json:"upstreamType"`
	Upstreams      []string `json:"upstreams"`
	DownstreamType string   `json:"downstreamType"`
	Downstreams    []string `json:"downstreams"`
	Transform      string   `json:"transformOperation,omitempty"`
	Confidence     float64  `json:"confidenceScore"`
}

// Name implements [Aspect].
func (*FlowInfo) Name() string { return "dataFlowInfo" }

// Name implements [Aspect].
func (*JobInfo) Name() string { return "dataJobInfo" }

// Name implements [Aspect].
func (*JobInputOutput) Name() string { return "dataJobInputOutput" }

func withInstance(instance, name string) string {
	if instance == "" {
		return name
	}
	return instance + "." + name
}

// VertexURN is the URN of a topic, an outside dataset or a job.
func VertexURN(source *recipe.Source, v model.Vertex) string {
	switch v.Kind {
	case model.VertexTopic:
		return DatasetURN(source, v.Name)
	case model.VertexJob:
		return "urn:li:dataJob:(" + flowURN(source, v) + "," + reserved.Replace(v.Name) + ")"
	default:
		return "urn:li:dataset:(urn:li:dataPlatform:" + reserved.Replace(v.Platform) + "," +
			reserved.Replace(withInstance(v.Instance, v.Name)) + "," + cmp.Or(v.Env, source.Env) + ")"
	}
}

func flowURN(source *recipe.Source, job model.Vertex) string {
	return "urn:li:dataFlow:(" + reserved.Replace(job.Platform) + "," + reserved.Replace(withInstance(job.Instance, job.Flow)) + "," + source.Env + ")"
}

// FieldPaths finds a topic's field paths by the names that other systems use.
type FieldPaths map[string]string

// PathsOf indexes the fields that a dataset is exported with. A name without @key is the value's field, if there is one.
func PathsOf(d *model.Dataset) FieldPaths {
	paths, rows := FieldPaths{}, rowsOfDataset(d)
	inKey := func(name string) string { return strings.TrimPrefix(name, string(model.KeyRoot)+".") }
	for _, spell := range []func(string) string{
		func(name string) string { return name }, inKey, strings.ToLower, func(name string) string { return strings.ToLower(inKey(name)) },
	} {
		for i := range rows {
			if name := spell(model.PlainField(rows[i].FieldPath)); paths[name] == "" {
				paths[name] = rows[i].FieldPath
			}
		}
	}
	for i := range rows {
		paths[rows[i].FieldPath] = rows[i].FieldPath
	}
	return paths
}

// Find gives "" for a field that is not there.
func (p FieldPaths) Find(name string) string {
	plain := model.PlainField(name)
	return cmp.Or(p[name], p[plain], p[strings.ToLower(plain)])
}

// Flow gives the proposals of the flow that a job is part of.
func (r *Renderer) Flow(job *model.Job) []Proposal {
	urn := flowURN(r.Source, job.Vertex)
	return []Proposal{
		{URN: urn, Change: Upsert, Aspect: &Status{}},
		{URN: urn, Change: Upsert, Aspect: &FlowInfo{CustomProperties: map[string]string{}, DisplayName: job.Flow, Env: r.Source.Env}},
	}
}

// JobName is what the catalogue shows for a job.
func JobName(job model.Vertex) string {
	if job.Platform == model.PlatformConnect {
		return job.Flow + ":" + job.Name
	}
	return job.Name
}

// Job gives a job's proposals. fields has the paths of the topics that its mappings name.
func (r *Renderer) Job(job *model.Job, fields map[string]FieldPaths) []Proposal {
	info := &JobInfo{
		CustomProperties: map[string]string{}, DisplayName: JobName(job.Vertex), Description: job.Description,
		Type: map[string]string{"string": "COMMAND"}, FlowURN: flowURN(r.Source, job.Vertex), Env: r.Source.Env,
	}
	var evidence []string
	urns := func(links []model.Link) []string {
		all := make([]string, len(links))
		for i, link := range links {
			all[i], evidence = VertexURN(r.Source, link.Vertex), append(evidence, link.Evidence...)
		}
		return sortedSet(all)
	}
	edges := &JobInputOutput{Inputs: urns(job.Inputs), Outputs: urns(job.Outputs)}
	for name, value := range map[string]string{
		"Type": job.Type, "Filter": job.Filter, "Aggregation": job.Aggregation, "Evidence": strings.Join(sortedSet(evidence), "; "),
	} {
		if value != "" {
			info.CustomProperties[name] = value
		}
	}
	for _, m := range job.Mappings {
		if m.To.Name == "" {
			continue
		}
		from, to := r.fieldURNs(fields, m.From...), r.fieldURNs(fields, m.To)
		if len(from) > 0 && len(to) > 0 {
			edges.FineGrained = append(edges.FineGrained, FieldLineage{"FIELD_SET", from, "FIELD", to, m.Transform, 1})
		}
	}
	urn := VertexURN(r.Source, job.Vertex)
	return []Proposal{{URN: urn, Change: Upsert, Aspect: &Status{}}, {URN: urn, Change: Upsert, Aspect: edges}, {URN: urn, Change: Upsert, Aspect: info}}
}

// fieldURNs leaves out a field that its topic's schema lacks. Without a schema, a name is all that there is.
func (r *Renderer) fieldURNs(fields map[string]FieldPaths, columns ...model.Column) (urns []string) {
	for _, c := range columns {
		path := c.Name
		if paths := fields[c.Of.Name]; c.Of.Kind == model.VertexTopic && len(paths) > 0 {
			path = paths.Find(c.Name)
		} else if c.Of.Platform == "snowflake" {
			path = strings.ToLower(path)
		}
		if path == "" {
			r.Warnings.Add("lineage names a field that the topic's schema lacks, so it is left out; check the job's mapping", c.Of.Name+" "+c.Name)
		} else {
			urns = append(urns, "urn:li:schemaField:("+VertexURN(r.Source, c.Of)+","+reserved.Replace(path)+")")
		}
	}
	return sortedSet(urns)
}

func sortedSet(texts []string) []string {
	slices.Sort(texts)
	return slices.Compact(texts)
}
