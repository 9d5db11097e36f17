package flinkplan

import (
	"regexp"
	"slices"
	"strings"
)

// scan returns the columns that a job reads from a table.
func (t *tracer) scan(op *operator) stream {
	fields := t.schemas.Sources[op.table]
	physical := fieldNames(fields)
	for _, name := range physical {
		if isAmbiguous(name, physical) {
			return stream{unknown: "a plan does not quote names, so it cannot be read with a column named " + name}
		}
	}

	var output stream
	for _, name := range splitList(op.attributes["fields"], physical) {
		c := column{name: name, Value: Value{Expression: name}}
		index := slices.Index(physical, name)
		// A source that reads only some members of a row names them ROW_MEMBER.
		mayBeMember := slices.ContainsFunc(physical, func(row string) bool { return strings.HasPrefix(name, row+"_") })
		mayBeMember = mayBeMember && op.pushedDown("project") != ""
		switch {
		case len(physical) == 0:
			c.Value = Value{Unknown: "the columns of the table " + op.table + " are not known"}
		case bareLiteral.MatchString(name):
			c.Value = Value{Unknown: "a plan does not tell the column " + name + " from a literal"}
		case index >= 0:
			c = sourceColumn(op.table, fields[index], t.qualified(op.table, name), fields[index].path())
		case op.pushedDown("metadata") == "" || mayBeMember:
			c.Value = Value{Unknown: "the table " + op.table + " has no column " + name}
		default: // It is metadata, such as the record's timestamp, and so comes from no field.
		}
		output.columns = append(output.columns, c)
	}
	return output.withSteps(newScope(output).filter("", op.pushedDown("filter"))...)
}

var bareLiteral = regexp.MustCompile(`^(-?[\d.]+|true|false|null)$`)

// isAmbiguous reports whether a column's name makes the text around it unreadable.
// It does with a quote or a lone bracket, and if it reads as a list of other columns.
func isAmbiguous(name string, all []string) bool {
	const end = ")."
	breaksBrackets := groupLength("("+name+end) != len(name)+len(end)

	parts := strings.Split(name, ", ")
	isNoColumn := func(part string) bool { return !slices.Contains(all, part) }
	isList := len(parts) > 1 && !slices.ContainsFunc(parts, isNoColumn)
	return breaksBrackets || isList || strings.Contains(name, "'")
}

// qualified puts a table's name before that of its column if another source has such a column too.
func (t *tracer) qualified(table, name string) string {
	hasName := func(field Field) bool { return field.Name == name }
	for other, fields := range t.schemas.Sources {
		if other != table && slices.ContainsFunc(fields, hasName) {
			return ShortName(table) + "." + name
		}
	}
	return name
}

// ShortName returns the name of a table without its catalog and database.
func ShortName(table string) string {
	parts := strings.SplitN(table, ".", 3)
	return parts[len(parts)-1]
}

// lookupJoin handles a join that looks each row up in a table. That table is not
// among the job's sources, so its columns are named in expressions but have no origin.
func (s *scope) lookupJoin(op *operator) stream {
	table := ShortName(op.table)
	output := s.appendColumns(op.kind, op.attributes["select"], func(expression string) Value {
		if name, isRenamed := strings.CutSuffix(expression, "0"); isRenamed && slices.Contains(s.names, name) {
			expression = name
		}
		return Value{Expression: table + "." + expression}
	})
	if output.unknown != "" {
		return output
	}
	output.columns = withDistinctNames(output.columns)

	var conditions []string
	var values []Value
	for _, pair := range splitList(op.attributes["lookup"], s.names) {
		key, expression, _ := strings.Cut(pair, "=")
		value := s.evaluate(expression).Value
		conditions = append(conditions, table+"."+key+" = "+value.Expression)
		values = append(values, value)
	}
	if remaining := op.attributes["joinCondition"]; remaining != "" {
		value := newScope(output).evaluate(remaining).Value
		conditions = append(conditions, value.Expression)
		values = append(values, value)
	}

	text := op.attributes["joinType"] + " on " + strings.Join(conditions, " AND ")
	if filter := op.attributes["where"]; filter != "" {
		text += " where " + table + " has " + filter
	}
	return output.withSteps(Step{Text: text, From: combine(text, values...).From})
}
