package flinkplan

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// Table is the definition of a table in a compiled plan.
type Table struct {
	// Columns are the physical ones.
	Columns    []Field
	PrimaryKey []string
	// Options are those of its WITH clause. They can hold secrets.
	Options map[string]string
}

// Compiled is a plan that COMPILE PLAN wrote. Unlike that of a running job, it defines its tables.
type Compiled struct {
	Plan
	// SourceTables and SinkTables are keyed by the names that [Plan.Sources] and [Plan.Sinks] give.
	// Hints can give one table other options in each place where it is used, so a name can have several.
	SourceTables map[string][]Table
	SinkTables   map[string][]Table
}

type compiledFile struct {
	FlinkVersion string
	Nodes        []struct {
		ID               int
		Description      string
		ScanTableSource  *compiledTable
		DynamicTableSink *compiledTable
	}
	// Edges list the inputs of each node in order.
	Edges []struct{ Source, Target int }
}

type compiledTable struct {
	Table struct {
		ResolvedTable struct {
			Schema struct {
				Columns []struct {
					Name, Kind string
					// DataType is a string, or an object for a type that SQL cannot spell.
					DataType any
				}
				PrimaryKey struct{ Columns []string }
			}
			Options map[string]string
		}
	}
}

func (c *compiledTable) definition() Table {
	resolved := &c.Table.ResolvedTable
	table := Table{Options: resolved.Options, PrimaryKey: resolved.Schema.PrimaryKey.Columns}
	for _, column := range resolved.Schema.Columns {
		if strings.EqualFold(cmp.Or(column.Kind, "physical"), "physical") {
			dataType, _ := column.DataType.(string)
			table.Columns = append(table.Columns, NewField(column.Name, dataType))
		}
	}
	return table
}

// ParseCompiled reads the JSON of a compiled plan. Its errors never quote it.
func ParseCompiled(data []byte) (*Compiled, error) {
	var file compiledFile
	err := json.Unmarshal(data, &file)
	if syntaxErr, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fmt.Errorf("its JSON is broken at byte %d", syntaxErr.Offset)
	}
	if err != nil || file.FlinkVersion == "" || len(file.Nodes) == 0 {
		return nil, errors.New("it is not a compiled plan")
	}

	plan := &Compiled{SourceTables: map[string][]Table{}, SinkTables: map[string][]Table{}}
	byID := map[int]*operator{}
	for _, node := range file.Nodes {
		op := &operator{id: node.ID, description: parseDescription(node.Description), inputsInOrder: true}
		byID[node.ID] = op
		plan.operators = append(plan.operators, op)

		if source := node.ScanTableSource; source != nil {
			plan.SourceTables[op.table] = append(plan.SourceTables[op.table], source.definition())
		}
		if sink := node.DynamicTableSink; sink != nil {
			plan.SinkTables[op.table] = append(plan.SinkTables[op.table], sink.definition())
		}
	}
	for _, edge := range file.Edges {
		source := byID[edge.Source]
		target := byID[edge.Target]
		if source == nil || target == nil {
			return nil, fmt.Errorf("it lacks a node of the edge from %d to %d", edge.Source, edge.Target)
		}
		target.inputs = append(target.inputs, []*operator{source})
	}
	return plan, nil
}
