// Package flinkplan works out from the plan of a Flink SQL job what each column that it writes is made from.
//
// A running job's plan and a compiled plan describe their operators with the same text, such as
// "Calc(select=[UPPER(city) AS name], where=[(total > 5)])". Both are read into one graph of
// operators, through which the columns of the source tables are followed to the sinks.
//
// Tracing does not fail. A column that cannot be worked out says why, and lists no inputs.
package flinkplan

import (
	"cmp"
	"slices"
)

// Plan is the graph of one job's operators.
type Plan struct {
	operators []*operator
}

// operator is one step of a job.
type operator struct {
	description
	// id grows in the order in which Flink built the operators: inputs first, and left before right.
	id int
	// inputs has, for each stream that comes in, the operators that it may come from.
	// A running job's plan does not always narrow them down to one.
	inputs [][]*operator
	// inputsInOrder is set if the left input of a join is known to be the first.
	inputsInOrder bool
	// mayBeShared is set if the operator may feed several others. Its id then says nothing about their inputs' order.
	mayBeShared bool
}

// Sources returns the sorted names of the tables that the job reads, as CATALOG.DATABASE.TABLE.
func (p *Plan) Sources() []string { return p.tables(scanKind) }

// Sinks returns the sorted names of the tables that the job writes.
// A running job's plan mostly gives them without their catalog and database.
func (p *Plan) Sinks() []string { return p.tables(sinkKind) }

// LookedUp returns the sorted names of the tables that lookup joins read.
func (p *Plan) LookedUp() []string { return p.tables(lookupKind) }

// SinkOf returns the table of the sink that has an id, as the names of a running job's metrics give it, or "".
func (p *Plan) SinkOf(id int) string {
	for _, op := range p.operators {
		if op.kind == sinkKind && op.id == id {
			return op.table
		}
	}
	return ""
}

func (p *Plan) tables(kind string) []string {
	var names []string
	for _, op := range p.operators {
		if op.kind == kind {
			names = append(names, op.table)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Schemas holds tables' physical columns, by the names that [Plan.Sources] and [Plan.Sinks] give.
// Computed columns and those of metadata are not among them, since no record holds them.
type Schemas struct {
	Sources map[string][]Field
	Sinks   map[string][]Field
}

// Column is a column of a source table. Name joins the names of nested fields with dots.
type Column struct {
	Table string
	Name  string
}

func (c Column) compare(other Column) int {
	return cmp.Or(cmp.Compare(c.Table, other.Table), cmp.Compare(c.Name, other.Name))
}

// Value says what a column holds.
type Value struct {
	// Expression is written in terms of the source tables' columns.
	Expression string
	// From is sorted. It is empty for a constant.
	From []Column
	// Unknown says why the value could not be worked out.
	Unknown string
}

// Written says what a job writes to a column, or to a member of a row.
type Written struct {
	// Name joins the names of nested fields with dots.
	Name string
	Value
}

// Step is something that decides which records arrive: a filter, a join or a grouping.
type Step struct {
	Text string
	// From are the columns that decide.
	From       []Column
	IsGrouping bool
}

// Output is what a job writes to one table.
type Output struct {
	Table string
	// Fields cover all of the table's columns in [Schemas].
	Fields []Written
	Steps  []Step
}

// Trace returns an output for each sink whose columns are in schemas.
func (p *Plan) Trace(schemas Schemas) []Output {
	t := &tracer{schemas: schemas, results: map[*operator]stream{}}
	for _, fields := range schemas.Sinks {
		t.sinkNames = append(t.sinkNames, fieldNames(fields)...)
	}

	// A statement set can insert into one table several times.
	inserts := map[string][]stream{}
	for _, op := range p.operators {
		if op.kind == sinkKind {
			inserts[op.table] = append(inserts[op.table], t.output(op))
		}
	}

	var outputs []Output
	for _, table := range p.Sinks() {
		fields := schemas.Sinks[table]
		if len(fields) == 0 {
			continue
		}
		inserted := union(inserts[table])
		output := Output{Table: table, Steps: inserted.steps}
		for i, field := range fields {
			c := column{Value: Value{Unknown: inserted.unknown}}
			if inserted.unknown == "" {
				c = inserted.columns[i]
			}
			output.Fields = append(output.Fields, c.written(field, field.path())...)
		}
		outputs = append(outputs, output)
	}
	return outputs
}
