package lineage

import (
	"maps"
	"slices"
	"strings"

	"topiclens/model"
	"topiclens/model/diag"
)

// Graph is the lineage around a cluster. It does not change once it is read.
type Graph struct {
	// Jobs are sorted, as are their links and mappings.
	Jobs []*model.Job
	// Failures say which sources are missing, in whole or in part.
	Failures []diag.Entry
	// Warnings say what was skipped in the sources that were read.
	Warnings []diag.Entry

	// topicNames are the sorted names of the topics that the cluster lists.
	topicNames   []string
	jobsByVertex map[model.Vertex]*model.Job
	// readers and writers hold, for each topic or dataset, its links to jobs.
	readers map[model.Vertex][]model.Link
	writers map[model.Vertex][]model.Link
	// rowLayouts and plannedJobs are for [Graph.MapColumns].
	rowLayouts  map[model.Vertex]rowLayout
	plannedJobs []model.Vertex
}

func newGraph(topicNames []string, jobs map[model.Vertex]*model.Job) *Graph {
	g := &Graph{
		topicNames:   topicNames,
		jobsByVertex: jobs,
		rowLayouts:   map[model.Vertex]rowLayout{},
		readers:      map[model.Vertex][]model.Link{},
		writers:      map[model.Vertex][]model.Link{},
	}
	for _, vertex := range slices.SortedFunc(maps.Keys(jobs), model.Vertex.Compare) {
		job := jobs[vertex]
		g.Jobs = append(g.Jobs, job)
		for _, input := range job.Inputs {
			toJob := model.Link{Vertex: vertex, Evidence: input.Evidence}
			g.readers[input.Vertex] = append(g.readers[input.Vertex], toJob)
		}
		for _, output := range job.Outputs {
			toJob := model.Link{Vertex: vertex, Evidence: output.Evidence}
			g.writers[output.Vertex] = append(g.writers[output.Vertex], toJob)
		}
	}
	return g
}

// HasTopic reports whether the cluster lists a topic. A source of lineage can name one that it does not.
func (g *Graph) HasTopic(name string) bool { return containsSorted(g.topicNames, name) }

// Branch is a node of a lineage tree: a vertex, as it is reached from the root.
type Branch struct {
	// Link has the evidence for the edge that leads here.
	model.Link
	// Job is nil for a topic or a dataset.
	Job *model.Job

	// Field is the name that a traced field has here, and Transform says how it was made.
	Field     string
	Transform string
	// Unsure is set if a traced field may or may not get here, because a job on the way does not list its fields.
	Unsure bool
	// Unknown says why, if the job's source gives a reason.
	Unknown string

	// Repeated is set if the vertex's branches are shown elsewhere in the tree.
	Repeated bool
	// Cut is set if the vertex has branches beyond the depth that was asked for.
	Cut bool
	// Folded counts the internal topics that [Graph.FoldInternalTopics] took out of Branches.
	Folded   int
	Branches []*Branch
}

// Upstream returns the tree of all that leads to a vertex. depth is the most jobs on a path, or 0 for any number.
func (g *Graph) Upstream(root model.Vertex, depth int) *Branch {
	tree := &Branch{Link: model.Link{Vertex: root}}
	g.expand(tree, depth, func(b *Branch) []*Branch {
		if b.Job != nil {
			return newBranches(b.Job.Inputs)
		}
		return newBranches(g.writers[b.Vertex])
	})
	return tree
}

// Downstream returns the tree of all that a vertex leads to. If field is not empty,
// the tree has only what that field reaches. depth is as for [Graph.Upstream].
func (g *Graph) Downstream(root model.Vertex, field string, depth int) *Branch {
	tree := &Branch{Link: model.Link{Vertex: root}, Field: field}
	if field != "" {
		g.expand(tree, depth, g.followField)
		return tree
	}

	g.expand(tree, depth, func(b *Branch) []*Branch {
		if b.Job != nil {
			return newBranches(b.Job.Outputs)
		}
		return newBranches(g.readers[b.Vertex])
	})
	return tree
}

// Destination is a place that a field's values reach.
type Destination struct {
	// Column has no name if the values may be in any of the dataset's fields.
	model.Column
	// Unsure is set if a job on the way does not list its fields.
	Unsure bool
}

// Destinations returns the sorted columns that are made from a column, through any number of jobs.
// A dataset whose records the column only selects is not among them.
func (g *Graph) Destinations(column model.Column) []Destination {
	isSure := map[model.Column]bool{}
	pending := slices.Clone(g.Downstream(column.Of, column.Name, 0).Branches)
	for len(pending) > 0 {
		b := pending[0]
		pending = append(pending[1:], b.Branches...)
		if b.Job == nil && (b.Field != "" || b.Unsure) {
			reached := model.Column{Of: b.Vertex, Name: b.Field}
			isSure[reached] = isSure[reached] || !b.Unsure
		}
	}

	var destinations []Destination
	for _, reached := range slices.SortedFunc(maps.Keys(isSure), model.Column.Compare) {
		destinations = append(destinations, Destination{Column: reached, Unsure: !isSure[reached]})
	}
	return destinations
}

func newBranches(links []model.Link) []*Branch {
	branches := make([]*Branch, len(links))
	for i, link := range links {
		branches[i] = &Branch{Link: link}
	}
	return branches
}

// expand builds the tree below root, with childrenOf giving the branches of each node.
// It goes breadth first, so that each vertex is expanded once, where it is nearest to the root.
func (g *Graph) expand(root *Branch, depth int, childrenOf func(*Branch) []*Branch) {
	type node struct {
		vertex model.Vertex
		field  string
		unsure bool
	}
	expanded := map[node]bool{}

	level := []*Branch{root}
	for edges := 0; len(level) > 0; edges++ {
		// Each job on a path takes two edges: one into it, and one out of it.
		atDepth := depth > 0 && edges >= 2*depth

		var nextLevel []*Branch
		for _, b := range level {
			b.Job = g.jobsByVertex[b.Vertex]
			children := childrenOf(b)
			if len(children) == 0 {
				continue
			}

			// A job that followField has given branches is no repeat: they depend on the field that came in.
			hasOwnBranches := b.Job != nil && b.Branches != nil
			key := node{vertex: b.Vertex, field: b.Field, unsure: b.Unsure}
			switch {
			case expanded[key] && !hasOwnBranches:
				b.Repeated = true
			case atDepth:
				b.Cut = true
			default:
				expanded[key] = true
				b.Branches = children
				nextLevel = append(nextLevel, children...)
			}
		}
		level = nextLevel
	}
}

// followField returns the branches that a traced field takes from b. What a job makes
// of a field depends on the field, so each job is returned with its own branches already set.
func (g *Graph) followField(b *Branch) []*Branch {
	if b.Job != nil {
		return b.Branches
	}
	if b.Field == "" && !b.Unsure {
		return nil // The field only decided which records get here, as in a filter.
	}

	var readers []*Branch
	for _, reader := range newBranches(g.readers[b.Vertex]) {
		job := g.jobsByVertex[reader.Vertex]
		for _, output := range job.Outputs {
			reader.Branches = append(reader.Branches, fieldInOutput(job, b, output)...)
		}
		hasUnsureOutput := slices.ContainsFunc(reader.Branches, func(output *Branch) bool { return output.Unsure })
		reader.Unsure = hasUnsureOutput || len(job.Outputs) == 0

		if len(reader.Branches) > 0 || reader.Unsure {
			readers = append(readers, reader)
		}
	}
	return readers
}

// fieldInOutput returns a branch for each thing that a job makes of the traced field of input, in one of its outputs.
func fieldInOutput(job *model.Job, input *Branch, output model.Link) []*Branch {
	if input.Unsure {
		return []*Branch{{Link: output, Unsure: true}}
	}
	isTraced := func(column model.Column) bool {
		return column.Of == input.Vertex && fieldsOverlap(column.Name, input.Field)
	}

	var branches []*Branch
	listsFields := false
	for _, mapping := range job.Mappings {
		if mapping.To.Of != output.Vertex {
			continue
		}
		if mapping.To.Name != "" || mapping.Unknown != "" {
			listsFields = true
		}
		switch {
		case mapping.Unknown != "":
			unsure := &Branch{Link: output, Field: mapping.To.Name, Unsure: true, Unknown: mapping.Unknown}
			branches = append(branches, unsure)
		case slices.ContainsFunc(mapping.From, isTraced):
			branches = append(branches, &Branch{Link: output, Field: mapping.To.Name, Transform: mapping.Transform})
		}
	}

	switch {
	case listsFields: // A job that lists any field of an output is taken to list them all.
		return branches
	case job.Copies:
		return append(branches, &Branch{Link: output, Field: input.Field, Transform: "copied"})
	default:
		return append(branches, &Branch{Link: output, Unsure: true})
	}
}

// fieldsOverlap reports whether two names are of one field, or of a field and a part of it.
// For example, "address" overlaps "Address.city" but not "addressee".
func fieldsOverlap(a, b string) bool {
	a = strings.ToLower(model.PlainField(a)) + "."
	b = strings.ToLower(model.PlainField(b)) + "."
	return strings.HasPrefix(a, b) || strings.HasPrefix(b, a)
}
