package lineage

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"topiclens/model"
)

// named is how OpenLineage identifies a job or a dataset.
type named struct{ Namespace, Name string }

// event is the part of an OpenLineage event that lineage needs.
type event struct {
	EventType, EventTime, Producer string

	Run struct {
		RunID  string
		Facets struct {
			Engine struct{ Name string } `json:"processing_engine"`
		}
	}
	Job struct {
		named
		Facets struct {
			JobType       struct{ Integration string }
			Documentation struct{ Description string }
		}
	}
	Inputs, Outputs []eventDataset
	// Dataset is all that an event about a dataset has.
	Dataset named
}

type eventDataset struct {
	named
	// Column lineage belongs in Facets, but clients let it be put in either.
	Facets, OutputFacets struct{ ColumnLineage *columnLineage }
}

type columnLineage struct {
	Fields map[string]struct {
		InputFields               []inputField
		TransformationDescription string
	}
	// Dataset has the fields that decide which records there are.
	Dataset []inputField
}

type inputField struct {
	named
	Field           string
	Transformations []struct{ Type, Subtype, Description string }
}

func (ev *event) failed() bool { return ev.EventType == "FAIL" || ev.EventType == "ABORT" }

// time reads one without a zone, as Python's clients often write it, as UTC.
func (ev *event) time() time.Time {
	at, err := time.Parse(time.RFC3339, ev.EventTime)
	if err != nil {
		at, _ = time.Parse(time.RFC3339, ev.EventTime+"Z") // without a time it is the oldest
	}
	return at
}

const unknownEngine = "openlineage"

var integration = regexp.MustCompile(`/integration/(\w+)`)

// jobVertex names a job as DataHub's own integration for its engine does.
func (e *estate) jobVertex(ev *event) model.Vertex {
	engine := cmp.Or(ev.Job.Facets.JobType.Integration, ev.Run.Facets.Engine.Name)
	if found := integration.FindStringSubmatch(ev.Producer); engine == "" && found != nil {
		engine = found[1]
	}
	v := model.Vertex{Kind: model.VertexJob, Platform: platformOf(cmp.Or(engine, unknownEngine)), Flow: ev.Job.Name, Name: ev.Job.Name}
	v.Instance = cmp.Or(e.source.Lineage.PlatformInstanceMap[ev.Job.Namespace], e.source.Lineage.PlatformInstanceMap[v.Platform])
	switch flow, task, dotted := strings.Cut(v.Name, "."); {
	case dotted && v.Platform == "spark":
		v.Flow = flow
	case dotted && v.Platform == "airflow":
		v.Flow, v.Name = flow, task
	}
	return v
}

// datasetVertex reads a namespace such as postgres://host:5432 or s3://bucket.
func (e *estate) datasetVertex(n named) model.Vertex {
	scheme, authority, _ := strings.Cut(strings.TrimPrefix(n.Namespace, "jdbc:"), ":")
	platform, name := platformOf(cmp.Or(scheme, unknownEngine)), n.Name
	authority = strings.Trim(authority, "/")
	switch platform {
	case "s3", "gcs":
		name = strings.Trim(authority[strings.LastIndexByte(authority, '@')+1:]+"/"+strings.Trim(name, "/"), "/")
	case "abs":
		container, _, _ := strings.Cut(authority, "@")
		name = strings.Trim(container+"/"+strings.Trim(name, "/"), "/")
	case "file", "hdfs":
		name = cmp.Or(strings.Trim(name, "/"), name)
	case "arn": // arn:aws:glue:REGION:ACCOUNT, table/DATABASE/TABLE
		platform, name = "glue", strings.ReplaceAll(strings.TrimPrefix(name, "table/"), "/", ".")
	}
	return e.dataset(platform, e.source.Lineage.PlatformInstanceMap[n.Namespace], name)
}

const eventEvidence = "OpenLineage event"

// reported is a job as it is gathered from one event.
type reported struct {
	*estate
	job                model.Job
	filters, groupings []string
}

func (e *estate) jobOf(ev *event) *model.Job {
	r := reported{estate: e, job: model.Job{Vertex: e.jobVertex(ev), Description: ev.Job.Facets.Documentation.Description}}
	for _, input := range ev.Inputs {
		if input.Name != "" {
			r.job.Inputs = append(r.job.Inputs, link(e.datasetVertex(input.named), eventEvidence))
		}
	}
	for _, output := range ev.Outputs {
		if output.Name == "" {
			continue
		}
		to, columns := e.datasetVertex(output.named), cmp.Or(output.Facets.ColumnLineage, output.OutputFacets.ColumnLineage, &columnLineage{})
		r.job.Outputs = append(r.job.Outputs, link(to, eventEvidence))
		for _, name := range slices.Sorted(maps.Keys(columns.Fields)) {
			r.addMapping(model.Column{Of: to, Name: name}, columns.Fields[name].TransformationDescription, columns.Fields[name].InputFields...)
		}
		for _, in := range columns.Dataset {
			r.addMapping(model.Column{Of: to}, "", in)
		}
	}
	r.job.Type, r.job.Filter, r.job.Aggregation = r.job.Platform+" job", joinDistinct(r.filters), joinDistinct(r.groupings)
	return &r.job
}

func (r *reported) addMapping(to model.Column, transform string, from ...inputField) {
	m, steps := model.Mapping{To: to}, []string{}
	for _, in := range from {
		if in.Name == "" || in.Field == "" {
			continue
		}
		dataset := r.datasetVertex(in.named)
		m.From, r.job.Inputs = append(m.From, model.Column{Of: dataset, Name: in.Field}), append(r.job.Inputs, link(dataset, eventEvidence))
		for _, t := range in.Transformations {
			steps = append(steps, cmp.Or(t.Description, t.Subtype, t.Type))
			switch t.Subtype {
			case "FILTER":
				r.filters = append(r.filters, cmp.Or(t.Description, "on "+in.Field))
			case "GROUP_BY", "WINDOW":
				r.groupings = append(r.groupings, cmp.Or(t.Description, "by "+in.Field))
			}
		}
	}
	if m.Transform = cmp.Or(transform, joinDistinct(steps)); len(m.From) > 0 {
		r.job.Mappings = append(r.job.Mappings, m)
	}
}

func joinDistinct(texts []string) string {
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(texts))), ", ")
}
