package lineage

import (
	"slices"
	"strings"

	"topiclens/model"
)

// Branch is a vertex as it is reached from the root of a tree.
type Branch struct {
	// Link has the evidence for the edge that leads here.
	model.Link
	// Job is nil for a topic or a dataset.
	Job *model.Job
	// Field and Transform say what has become of a field that is traced.
	// Unsure marks what it may reach, since a job on the way does not say.
	Field, Transform string
	Unsure           bool
	// Repeated marks a vertex whose branches are elsewhere in the tree, and Cut one that has more beyond the depth.
	Repeated, Cut bool
	Branches      []*Branch
}

// Upstream is all that leads to a vertex, within depth jobs, or any number for 0.
func (g *Graph) Upstream(root model.Vertex, depth int) *Branch {
	return g.grow(&Branch{Link: model.Link{Vertex: root}}, depth, func(b *Branch) []*Branch {
		if b.Job != nil {
			return branches(b.Job.Inputs)
		}
		return branches(g.writers[b.Vertex])
	})
}

// Downstream is all that a vertex leads to. With a field, it is what that field reaches.
func (g *Graph) Downstream(root model.Vertex, field string, depth int) *Branch {
	if field != "" {
		return g.trace(model.Column{Of: root, Name: field}, depth)
	}
	return g.grow(&Branch{Link: model.Link{Vertex: root}}, depth, func(b *Branch) []*Branch {
		if b.Job != nil {
			return branches(b.Job.Outputs)
		}
		return branches(g.readers[b.Vertex])
	})
}

func branches(links []model.Link) []*Branch {
	all := make([]*Branch, len(links))
	for i := range links {
		all[i] = &Branch{Link: links[i]}
	}
	return all
}

// grow goes breadth first, so that each vertex unfolds once, where it is nearest to the root.
func (g *Graph) grow(root *Branch, depth int, next func(*Branch) []*Branch) *Branch {
	type visit struct {
		model.Column
		unsure bool
	}
	seen := map[visit]bool{}
	for level, steps := []*Branch{root}, 0; len(level) > 0; steps++ {
		var below []*Branch
		for _, b := range level {
			b.Job = g.jobs[b.Vertex]
			switch at, onward := (visit{model.Column{Of: b.Vertex, Name: b.Field}, b.Unsure}), next(b); {
			case len(onward) == 0:
			case seen[at] && (b.Job == nil || b.Branches == nil):
				b.Repeated = true
			case depth > 0 && steps >= 2*depth:
				b.Cut = true
			default:
				seen[at], b.Branches, below = true, onward, append(below, onward...)
			}
		}
		level = below
	}
	return root
}

// trace follows a field. What a job makes of it depends on the way in, so a job's branches are settled with the job.
func (g *Graph) trace(from model.Column, depth int) *Branch {
	return g.grow(&Branch{Link: model.Link{Vertex: from.Of}, Field: from.Name}, depth, func(b *Branch) (onward []*Branch) {
		if b.Job != nil {
			return b.Branches
		}
		if b.Field == "" && !b.Unsure { // the field only chose its records
			return nil
		}
		for _, reader := range branches(g.readers[b.Vertex]) {
			if reader.Branches, reader.Unsure = through(g.jobs[reader.Vertex], b); len(reader.Branches) > 0 || reader.Unsure {
				onward = append(onward, reader)
			}
		}
		return onward
	})
}

// through gives what a job makes of a field of one of its inputs. A job that maps any field into an output is taken to list all.
func through(job *model.Job, in *Branch) (outputs []*Branch, unsure bool) {
	for _, output := range job.Outputs {
		mapped := false
		for _, m := range job.Mappings {
			mapped = mapped || m.To.Of == output.Vertex && m.To.Name != ""
			if !in.Unsure && m.To.Of == output.Vertex && slices.ContainsFunc(m.From, func(c model.Column) bool { return c.Of == in.Vertex && overlap(c.Name, in.Field) }) {
				outputs = append(outputs, &Branch{Link: output, Field: m.To.Name, Transform: m.Transform})
			}
		}
		switch {
		case in.Unsure, !mapped && !job.Copies:
			outputs, unsure = append(outputs, &Branch{Link: output, Unsure: true}), true
		case !mapped:
			outputs = append(outputs, &Branch{Link: output, Field: in.Field, Transform: "copied"})
		}
	}
	return outputs, unsure || len(job.Outputs) == 0
}

// overlap reports whether two names are of one field, or one lies within the other.
func overlap(a, b string) bool {
	a, b = strings.ToLower(model.PlainField(a))+".", strings.ToLower(model.PlainField(b))+"."
	return strings.HasPrefix(a, b) || strings.HasPrefix(b, a)
}
