package model

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// VertexKind is what a vertex of the lineage graph stands for.
type VertexKind string

// The kinds of vertex.
const (
	VertexTopic   VertexKind = "topic"   // of the cluster that is read
	VertexDataset VertexKind = "dataset" // a table, a file, or a topic of another cluster
	VertexJob     VertexKind = "job"
)

// PlatformKafka is DataHub's name for Kafka, and PlatformConnect for Kafka Connect.
const (
	PlatformKafka   = "kafka"
	PlatformConnect = "kafka-connect"
)

// Vertex identifies a topic, an outside dataset or a job.
type Vertex struct {
	Kind VertexKind `json:"kind"`
	// Platform is DataHub's name for the system. An empty Env is that of the recipe.
	Platform string `json:"platform"`
	Instance string `json:"instance,omitempty"`
	Env      string `json:"env,omitempty"`
	// Flow is what a job is part of, such as a connector.
	Flow string `json:"flow,omitempty"`
	Name string `json:"name"`
}

// TopicVertex is a topic of the cluster that is read.
func TopicVertex(name string) Vertex {
	return Vertex{Kind: VertexTopic, Platform: PlatformKafka, Name: name}
}

// Compare orders vertices by name first, as a reader would look for them.
func (v Vertex) Compare(o Vertex) int {
	return cmp.Or(cmp.Compare(v.Flow, o.Flow), cmp.Compare(v.Name, o.Name), cmp.Compare(v.Kind, o.Kind),
		cmp.Compare(v.Platform, o.Platform), cmp.Compare(v.Instance, o.Instance), cmp.Compare(v.Env, o.Env))
}

// Link is the edge between a job and something that it reads or writes.
type Link struct {
	Vertex
	// Evidence says how the edge is known.
	Evidence []string
}

// Column is a field of a topic or dataset, by its dotted name.
type Column struct {
	Of   Vertex
	Name string
}

// Compare orders columns by their dataset and then their name.
func (c Column) Compare(o Column) int { return cmp.Or(c.Of.Compare(o.Of), cmp.Compare(c.Name, o.Name)) }

// pathMarks are what a [Path] and DataHub's field paths have beyond the names of members.
var pathMarks = regexp.MustCompile(`\[\w+=[^\]]*\]\.?|\[\]|\{\}|<[^>]*>|"`)

// PlainField gives the dotted names of the members that lead to a field, which is how
// other systems call it. It takes a [Path], or one of DataHub's field paths.
func PlainField(path string) string {
	if strings.Contains(path, "[key=True]") {
		path = string(KeyRoot) + "." + path
	}
	return strings.Trim(pathMarks.ReplaceAllString(path, ""), ".")
}

// Mapping says what a column is made from. If To has no name, From decides which
// records reach it, as the fields of a filter or a grouping do.
type Mapping struct {
	From      []Column
	To        Column
	Transform string
}

// Job is anything that reads or writes data. Every edge of the graph has one at an end.
type Job struct {
	Vertex
	// Type words what it is, such as "consumer group".
	Type, Description   string
	Inputs, Outputs     []Link
	Mappings            []Mapping
	Filter, Aggregation string
	// Copies says that fields pass through under their own names.
	Copies bool
	// Partial says that an edge which is missing need not be gone.
	Partial bool
	// Doubtful marks a consumer group that may be part of a job from a source that failed.
	Doubtful bool
}

// Absorb adds what other knows. Of two texts, j's stands.
func (j *Job) Absorb(other *Job) {
	j.Type, j.Description = cmp.Or(j.Type, other.Type), cmp.Or(j.Description, other.Description)
	j.Filter, j.Aggregation = cmp.Or(j.Filter, other.Filter), cmp.Or(j.Aggregation, other.Aggregation)
	j.Inputs, j.Outputs = append(j.Inputs, other.Inputs...), append(j.Outputs, other.Outputs...)
	j.Mappings = append(j.Mappings, other.Mappings...)
	j.Copies, j.Partial = j.Copies || other.Copies, j.Partial || other.Partial
}

// Tidy sorts the job's links and mappings, and joins those that repeat.
func (j *Job) Tidy() {
	j.Inputs, j.Outputs = tidyLinks(j.Inputs), tidyLinks(j.Outputs)
	for i := range j.Mappings {
		m := &j.Mappings[i]
		m.From = slices.Compact(slices.SortedFunc(slices.Values(m.From), Column.Compare))
	}
	compare := func(a, b Mapping) int {
		return cmp.Or(a.To.Compare(b.To), slices.CompareFunc(a.From, b.From, Column.Compare))
	}
	slices.SortStableFunc(j.Mappings, compare)
	j.Mappings = slices.CompactFunc(j.Mappings, func(a, b Mapping) bool { return compare(a, b) == 0 })
}

func tidyLinks(links []Link) (tidy []Link) {
	for _, link := range slices.SortedFunc(slices.Values(links), func(a, b Link) int { return a.Compare(b.Vertex) }) {
		if len(tidy) == 0 || tidy[len(tidy)-1].Vertex != link.Vertex {
			tidy = append(tidy, Link{Vertex: link.Vertex})
		}
		last := &tidy[len(tidy)-1]
		last.Evidence = slices.Compact(slices.Sorted(slices.Values(append(last.Evidence, link.Evidence...))))
	}
	return tidy
}

// Producer is a transactional id, with the topics that it has written to.
type Producer struct {
	TransactionalID string
	Topics          []string
}

// WriteACL allows or denies a principal to write to a topic, or to all that start with a prefix.
type WriteACL struct {
	Principal, Host, Topic string
	Prefixed, Deny         bool
}

// Covers reports whether the rule is about a topic.
func (a WriteACL) Covers(topic string) bool {
	return a.Topic == topic || a.Prefixed && strings.HasPrefix(topic, a.Topic) || !a.Prefixed && a.Topic == "*"
}

// Label is what a reader knows the vertex by.
func (v Vertex) Label() string {
	switch {
	case v.Kind == VertexJob && v.Platform == PlatformConnect:
		return v.Flow
	case v.Kind == VertexJob && !strings.HasPrefix(v.Name, v.Flow):
		return v.Flow + "." + v.Name
	case v.Kind == VertexDataset && v.Instance != "":
		return v.Instance + "." + v.Name
	default:
		return v.Name
	}
}
