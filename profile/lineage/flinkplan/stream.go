package flinkplan

import (
	"slices"
	"strconv"
	"strings"
)

// stream describes the rows that an operator puts out.
type stream struct {
	columns []column
	// steps are those that the rows have passed, in order.
	steps []Step
	// unknown says why not even the columns are known.
	unknown string
	// misfit is set if the operator's description does not fit the input that it was tried with.
	misfit bool
}

type column struct {
	name string
	Value
	// members are those of a row, or of the rows in an array. There are none if they are not known.
	members []column
}

func misfit(kind string) stream {
	return stream{unknown: "the plan's " + kind + " does not fit its input", misfit: true}
}

func (s stream) names() []string { return columnNames(s.columns) }

func columnNames(columns []column) []string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.name
	}
	return names
}

// withDistinctNames gives a name that is taken the lowest number that frees it, as a join does: id, id0, id1.
func withDistinctNames(columns []column) []column {
	var distinct []column
	taken := map[string]bool{}
	for _, c := range columns {
		name := c.name
		for number := 0; taken[c.name]; number++ {
			c.name = name + strconv.Itoa(number)
		}
		taken[c.name] = true
		distinct = append(distinct, c)
	}
	return distinct
}

// withSteps returns the stream with those of the steps that it does not have yet.
func (s stream) withSteps(steps ...Step) stream {
	for _, step := range steps {
		if !slices.ContainsFunc(s.steps, step.equal) {
			s.steps = append(slices.Clip(s.steps), step)
		}
	}
	return s
}

func (s Step) equal(other Step) bool { return s.Text == other.Text && slices.Equal(s.From, other.From) }

// union returns the stream that has the rows of all the streams, under the names of the first.
func union(streams []stream) stream {
	if len(streams) == 0 {
		return stream{unknown: "an operator of the plan has no input"}
	}
	result := stream{}
	for _, s := range streams {
		if s.unknown != "" {
			return stream{unknown: s.unknown}
		}
		if len(s.columns) != len(streams[0].columns) {
			return misfit("Union")
		}
		result = result.withSteps(s.steps...)
	}

	for i := range streams[0].columns {
		branches := make([]column, len(streams))
		for branch, s := range streams {
			branches[branch] = s.columns[i]
		}
		result.columns = append(result.columns, unionColumn(branches))
	}
	return result
}

// unionColumn returns the column that has the values of all the branches, under the name of the first.
func unionColumn(branches []column) column {
	var values []Value
	var expressions []string
	for _, c := range branches {
		values = append(values, c.Value)
		if !slices.Contains(expressions, c.Expression) {
			expressions = append(expressions, c.Expression)
		}
	}
	expression := expressions[0]
	if len(expressions) > 1 {
		expression = "UNION(" + strings.Join(expressions, ", ") + ")"
	}
	merged := column{name: branches[0].name, Value: combine(expression, values...)}

	memberCount := len(branches[0].members)
	if slices.ContainsFunc(branches, func(c column) bool { return len(c.members) != memberCount }) {
		return merged
	}
	for i := range memberCount {
		members := make([]column, len(branches))
		for branch, c := range branches {
			members[branch] = c.members[i]
		}
		merged.members = append(merged.members, unionColumn(members))
	}
	return merged
}

const unclearInputs = "the running job's plan does not say which operator feeds which; give its compiled plan"

// agreement returns what holds for both of two streams, either of which may be the true one.
func agreement(a, b stream) stream {
	switch {
	case a.unknown != "":
		return a
	case b.unknown != "":
		return b
	case len(a.columns) != len(b.columns):
		return stream{unknown: unclearInputs}
	}

	var agreed stream
	for i, c := range a.columns {
		other := b.columns[i]
		if c.Expression != other.Expression || !slices.Equal(c.From, other.From) {
			c = column{name: c.name, Value: Value{Unknown: unclearInputs}}
		}
		if c.name != other.name {
			c.name = "" // No expression can refer to it.
		}
		agreed.columns = append(agreed.columns, c)
	}
	for _, step := range a.steps {
		if slices.ContainsFunc(b.steps, step.equal) {
			agreed.steps = append(agreed.steps, step)
		}
	}
	return agreed
}
