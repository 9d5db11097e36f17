package lineage

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"topiclens/model"
	"topiclens/profile/finding"
)

const (
	// unknownPlatform is the platform of a job or a dataset whose event does not name one.
	unknownPlatform = "openlineage"
	eventEvidence   = "OpenLineage event"
)

// qualifiedName is how OpenLineage identifies a job or a dataset.
type qualifiedName struct {
	Namespace string
	Name      string
}

func (q qualifiedName) compare(other qualifiedName) int {
	return cmp.Or(cmp.Compare(q.Namespace, other.Namespace), cmp.Compare(q.Name, other.Name))
}

// event is the part of an OpenLineage event that lineage needs.
type event struct {
	EventType string
	EventTime string
	// Producer is the URL of the code that sent the event.
	Producer string

	Run struct {
		RunID  string
		Facets struct {
			Engine struct{ Name string }  `json:"processing_engine"`
			Flink  struct{ JobID string } `json:"flink_job"`
		}
	}
	Job struct {
		qualifiedName
		Facets struct {
			JobType       struct{ Integration, ProcessingType string }
			Documentation struct{ Description string }
		}
	}
	Inputs  []eventDataset
	Outputs []eventDataset

	// Dataset is set, in place of all of the above, in an event about a dataset.
	Dataset qualifiedName
}

type eventDataset struct {
	qualifiedName
	// Column lineage belongs in Facets, but OpenLineage's clients let it be put in either.
	Facets       datasetFacets
	OutputFacets datasetFacets
}

type datasetFacets struct {
	ColumnLineage *columnLineage
	Schema        struct{ Fields []struct{ Name, Type string } }
	// Symlinks has other names of the dataset, such as that of its table in Flink.
	Symlinks struct{ Identifiers []symlink }
}

type symlink struct {
	qualifiedName
	Type string
}

type columnLineage struct {
	// Fields is keyed by the names of the output's fields.
	Fields map[string]struct {
		InputFields               []inputField
		TransformationDescription string
	}
	// Dataset has the fields that decide which records the output has, such as those of a filter.
	Dataset []inputField
}

type inputField struct {
	// qualifiedName is that of the dataset which has the field.
	qualifiedName
	Field           string
	Transformations []transformation
}

type transformation struct {
	Type        string
	Subtype     string
	Description string
}

// parseEvent reports false for anything that is not an event about a job or a dataset.
func parseEvent(data []byte) (*event, bool) {
	var e event
	if err := json.Unmarshal(data, &e); err != nil {
		return nil, false
	}
	e.followSymlinks()
	e.Job.Name = finding.MaskJobName(e.Job.Name)
	return &e, e.Job.Name != "" || e.Dataset.Name != ""
}

func (e *event) isFailure() bool { return e.EventType == "FAIL" || e.EventType == "ABORT" }

func (e *event) isEnd() bool { return e.EventType == "COMPLETE" || e.isFailure() }

// time returns when the event happened, or the zero time if that cannot be read.
// A time without a zone, as Python's clients often write it, is read as UTC.
func (e *event) time() time.Time {
	parsed, err := time.Parse(time.RFC3339, e.EventTime)
	if err != nil {
		parsed, _ = time.Parse(time.RFC3339, e.EventTime+"Z")
	}
	return parsed
}

// producerIntegration finds the engine in a producer such as https://github.com/…/integration/flink.
var producerIntegration = regexp.MustCompile(`/integration/(\w+)`)

// platform returns DataHub's name for the engine that runs the event's job.
func (e *event) platform() string {
	return platformOf(cmp.Or(
		e.Job.Facets.JobType.Integration,
		e.Run.Facets.Engine.Name,
		firstGroup(producerIntegration, e.Producer),
		unknownPlatform,
	))
}

// eventJobVertex names an event's job as DataHub's own integration for its engine does.
func eventJobVertex(in *inputs, e *event) model.Vertex {
	platform := e.platform()
	vertex := model.Vertex{
		Kind:     model.VertexJob,
		Platform: platform,
		Instance: cmp.Or(in.mappedInstance(e.Job.Namespace), in.mappedInstance(platform)),
		Env:      e.Job.Namespace,
		Flow:     e.Job.Name,
		Name:     e.Job.Name,
	}

	// Spark names a job APPLICATION.STEP, and Airflow names it DAG.TASK. DataHub splits the names of all engines so.
	flow, task, hasDot := strings.Cut(e.Job.Name, ".")
	if flow != "" {
		vertex.Flow = flow
	}
	if platform == "airflow" {
		if hasDot {
			vertex.Name = task
		}
		// These are the defaults of OpenLineage's provider for Airflow and of DataHub's plug-in.
		if vertex.Env == "default" {
			vertex.Env = "prod"
		}
	}
	return vertex
}

// eventDatasetVertex names a dataset whose namespace is a URL, such as postgres://host:5432 or s3://bucket.
func eventDatasetVertex(in *inputs, dataset qualifiedName) model.Vertex {
	scheme, authority, _ := strings.Cut(strings.TrimPrefix(dataset.Namespace, "jdbc:"), ":")
	authority = strings.Trim(authority, "/")
	platform := platformOf(cmp.Or(scheme, unknownPlatform))

	name := dataset.Name
	switch platform {
	case "s3", "gcs":
		// The authority is BUCKET, or CREDENTIALS@BUCKET.
		bucket := authority[strings.LastIndexByte(authority, '@')+1:]
		name = objectPath(bucket, name)
	case "abs":
		// The authority is CONTAINER@ACCOUNT.
		container, _, _ := strings.Cut(authority, "@")
		name = objectPath(container, name)
	case "file", "hdfs":
		name = cmp.Or(strings.Trim(name, "/"), name)
	case "oracle", "athena":
		// The name starts with a service or a catalog, which DataHub's sources leave out.
		if strings.Count(name, ".") == 2 {
			_, name, _ = strings.Cut(name, ".")
		}
	case "arn":
		// The namespace is arn:aws:glue:REGION:ACCOUNT, and the name is table/DATABASE/TABLE.
		platform = "glue"
		name = strings.ReplaceAll(strings.TrimPrefix(name, "table/"), "/", ".")
	}
	return in.datasetVertex(platform, in.mappedInstance(dataset.Namespace), name)
}

// objectPath returns BUCKET/KEY with no slash at either end.
func objectPath(bucket, key string) string {
	return strings.Trim(bucket+"/"+strings.Trim(key, "/"), "/")
}

// jobOfEvent returns what one event says about its job.
func jobOfEvent(in *inputs, e *event) *model.Job {
	vertex := eventJobVertex(in, e)
	job := &model.Job{
		Vertex:      vertex,
		Type:        vertex.Platform + " job",
		Description: e.Job.Facets.Documentation.Description,
	}

	builder := jobBuilder{in: in, job: job}
	for _, input := range e.Inputs {
		if input.Name != "" {
			builder.addInput(input.qualifiedName)
		}
	}
	for _, output := range e.Outputs {
		if output.Name != "" {
			builder.addOutput(output)
		}
	}
	job.Filter = joinDistinct(builder.filters)
	job.Aggregation = joinDistinct(builder.groupings)
	return job
}

// jobBuilder adds the datasets of an event to a job.
type jobBuilder struct {
	in  *inputs
	job *model.Job
	// filters and groupings describe the transformations of those two sorts, with repeats.
	filters   []string
	groupings []string
}

// addInput links the job to a dataset that it reads, and returns the dataset's vertex.
func (b *jobBuilder) addInput(dataset qualifiedName) model.Vertex {
	vertex := eventDatasetVertex(b.in, dataset)
	b.job.Inputs = append(b.job.Inputs, newLink(vertex, eventEvidence))
	return vertex
}

func (b *jobBuilder) addOutput(output eventDataset) {
	vertex := eventDatasetVertex(b.in, output.qualifiedName)
	b.job.Outputs = append(b.job.Outputs, newLink(vertex, eventEvidence))

	columns := cmp.Or(output.Facets.ColumnLineage, output.OutputFacets.ColumnLineage)
	if columns == nil {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(columns.Fields)) {
		field := columns.Fields[name]
		b.addMapping(model.Column{Of: vertex, Name: name}, field.TransformationDescription, field.InputFields...)
	}
	for _, field := range columns.Dataset {
		b.addMapping(model.Column{Of: vertex}, "", field)
	}
}

// addMapping adds a mapping from the fields to a column, and adds their datasets as inputs.
// If description is empty, the transformations of the fields describe the mapping.
func (b *jobBuilder) addMapping(to model.Column, description string, fields ...inputField) {
	var from []model.Column
	var steps []string
	for _, field := range fields {
		if field.Name == "" || field.Field == "" {
			continue
		}
		dataset := b.addInput(field.qualifiedName)
		from = append(from, model.Column{Of: dataset, Name: field.Field})

		for _, t := range field.Transformations {
			steps = append(steps, cmp.Or(t.Description, t.Subtype, t.Type))
			switch t.Subtype {
			case "FILTER":
				b.filters = append(b.filters, cmp.Or(t.Description, "on "+field.Field))
			case "GROUP_BY", "WINDOW":
				b.groupings = append(b.groupings, cmp.Or(t.Description, "by "+field.Field))
			}
		}
	}

	if len(from) > 0 {
		mapping := model.Mapping{From: from, To: to, Transform: cmp.Or(description, joinDistinct(steps))}
		b.job.Mappings = append(b.job.Mappings, mapping)
	}
}

func joinDistinct(texts []string) string { return strings.Join(sortedDistinct(texts), ", ") }
