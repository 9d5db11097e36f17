package lineage

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"topiclens/model"
	"topiclens/model/recipe/document"
)

const declaredVersion = 1

type declaredJob struct {
	Name             string            `key:"name,required"`
	Platform         string            `key:"platform" default:"kafka"`
	PlatformInstance string            `key:"platform_instance"`
	Flow             string            `key:"flow"`
	Description      string            `key:"description"`
	ConsumerGroups   []string          `key:"consumer_groups"`
	Inputs           []declaredDataset `key:"inputs"`
	Outputs          []declaredDataset `key:"outputs"`
	Filter           string            `key:"filter"`
	Aggregation      string            `key:"aggregation"`
}

// declaredDataset is a block, or the bare name of a topic.
type declaredDataset struct {
	Topic            string                          `key:"topic"`
	Platform         string                          `key:"platform"`
	Name             string                          `key:"name"`
	PlatformInstance string                          `key:"platform_instance"`
	Env              string                          `key:"env" oneof:"CERT CORP DEV EI NON_PROD PRD PRE PROD QA RVW SANDBOX SBX SIT STG TEST TST UAT"`
	Fields           document.Ordered[declaredField] `key:"fields"`
}

// DecodeNode implements [document.Decoder].
func (d *declaredDataset) DecodeNode(r *document.Reader, n *document.Node) {
	if n.Kind() == document.Map {
		r.Fields(n, d)
	} else {
		r.Decode(n, &d.Topic)
	}
	d.Topic, d.Name = strings.TrimSpace(d.Topic), strings.TrimSpace(d.Name)
	if d.Topic != "" && d.Platform+d.Name == "" {
		d.Platform, d.Name = model.PlatformKafka, d.Topic
	} else if d.Topic != "" || d.Platform == "" || d.Name == "" {
		r.Failf(n, "needs either topic, or platform and name")
		return
	}
	if d.Platform = declaredPlatform(r, n, d.Platform); d.Platform == model.PlatformKafka && !topicName.MatchString(d.Name) {
		r.Failf(n, "is no topic's name; write several as a list, such as [a, b]")
	}
}

var (
	topicName    = regexp.MustCompile(`^[\w.-]+$`)
	platformName = regexp.MustCompile(`^[a-z0-9_-]+$`)
)

func declaredPlatform(r *document.Reader, block *document.Node, text string) string {
	platform := platformOf(text)
	if !platformName.MatchString(platform) {
		r.Failf(block.Get("platform"), "must be DataHub's name for a platform, such as flink or clickhouse")
	}
	return platform
}

// declaredField is a block, or only what stands under its from.
type declaredField struct {
	From      []string `key:"from,required"`
	Transform string   `key:"transform"`
}

// DecodeNode implements [document.Decoder].
func (d *declaredField) DecodeNode(r *document.Reader, n *document.Node) {
	if n.Kind() == document.Map {
		r.Fields(n, d)
	} else {
		r.Decode(n, &d.From)
	}
	if len(d.From) == 0 {
		r.Failf(n, "needs the fields that it comes from")
	}
}

// readDeclared takes the file whole or not at all, since half a job would withdraw the other half.
func (e *estate) readDeclared(f *findings) {
	name := e.source.Lineage.Declared
	f.claimable = new("")
	data, err := e.read(name)
	if err != nil {
		f.failures.AddError(err, "lineage.declared")
		return
	}
	r := document.NewReader(nil)
	var file struct {
		Version int              `key:"version" default:"1" min:"1"`
		Jobs    []*document.Node `key:"jobs"`
	}
	if root := r.ReadYAML(name, data); root != nil {
		if r.Decode(root, &file); file.Version > declaredVersion {
			r.Failf(root.Get("version"), "is newer than this topiclens reads; upgrade it")
		}
	}
	for _, n := range file.Jobs {
		var declared declaredJob
		r.Decode(n, &declared)
		job := e.declare(r, n, &declared)
		for _, group := range declared.ConsumerGroups {
			f.claim(strings.TrimSpace(group), job.Vertex)
		}
		f.jobs = append(f.jobs, job)
	}
	if f.failures.AddError(r.Err(), ""); r.Err() != nil {
		f.jobs, f.claims = nil, nil
	}
	for _, job := range f.jobs {
		for _, l := range slices.Concat(job.Inputs, job.Outputs) {
			if l.Kind == model.VertexTopic && !e.hasTopic(l.Name) {
				f.warnings.Add(name+" names a topic that the cluster does not list; check its spelling", l.Name)
			}
		}
	}
}

func (e *estate) declare(r *document.Reader, n *document.Node, d *declaredJob) *model.Job {
	name, platform := strings.TrimSpace(d.Name), declaredPlatform(r, n, d.Platform)
	job := &model.Job{
		Vertex: model.Vertex{
			Kind: model.VertexJob, Platform: platform, Flow: cmp.Or(strings.TrimSpace(d.Flow), name), Name: name,
			Instance: cmp.Or(d.PlatformInstance, e.source.Lineage.PlatformInstanceMap[platform]),
		},
		Type: platform + " job", Description: strings.TrimSpace(d.Description), Filter: strings.TrimSpace(d.Filter), Aggregation: strings.TrimSpace(d.Aggregation),
	}
	if platform == model.PlatformKafka {
		job.Type, job.Instance = "application", cmp.Or(d.PlatformInstance, e.source.PlatformInstance)
	}
	if name == "" {
		r.Failf(n.Get("name"), "is required")
	} else if len(d.Inputs)+len(d.Outputs)+len(d.ConsumerGroups) == 0 {
		r.Failf(n, "needs inputs or outputs")
	}
	for _, input := range d.Inputs {
		if job.Inputs = append(job.Inputs, link(e.declaredVertex(&input), "declared")); len(input.Fields) > 0 {
			r.Failf(input.Fields[0].Node, "is under an input; move fields to the output that has them")
		}
	}
	for _, output := range d.Outputs {
		to := e.declaredVertex(&output)
		job.Outputs = append(job.Outputs, link(to, "declared"))
		for _, field := range output.Fields {
			m := model.Mapping{To: model.Column{Of: to, Name: field.Key}, Transform: strings.TrimSpace(field.Value.Transform)}
			for _, from := range field.Value.From {
				column, found := e.declaredColumn(d.Inputs, strings.TrimSpace(from))
				if m.From = append(m.From, column); !found {
					r.Failf(field.Node, "must say which of the job's inputs each field is in, as INPUT:FIELD")
				}
			}
			job.Mappings = append(job.Mappings, m)
		}
	}
	return job
}

func (e *estate) declaredVertex(d *declaredDataset) model.Vertex {
	v := e.dataset(d.Platform, d.PlatformInstance, d.Name)
	if d.Env != "" && d.Env != e.source.Env {
		v.Kind, v.Env, v.Instance = model.VertexDataset, d.Env, cmp.Or(v.Instance, d.PlatformInstance)
	}
	return v
}

// declaredColumn reads INPUT:FIELD, or FIELD alone for a job with one input.
func (e *estate) declaredColumn(inputs []declaredDataset, text string) (column model.Column, found bool) {
	for i := range inputs {
		if field, qualified := strings.CutPrefix(text, inputs[i].Name+":"); qualified {
			return model.Column{Of: e.declaredVertex(&inputs[i]), Name: field}, field != ""
		}
	}
	if len(inputs) != 1 {
		return column, false
	}
	return model.Column{Of: e.declaredVertex(&inputs[0]), Name: text}, text != ""
}
