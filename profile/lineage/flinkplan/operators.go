package flinkplan

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// groupingSetColumn says which grouping set a row is for.
const groupingSetColumn = "$e"

var joinKinds = []string{"Join", "IntervalJoin", "TemporalJoin", "WindowJoin"}

// apply returns what an operator with one input makes of it.
func (t *tracer) apply(op *operator, input stream) stream {
	if input.unknown != "" {
		return input
	}
	s := newScope(input)
	s.sinkNames = t.sinkNames
	attributes := op.attributes

	var output stream
	switch op.kind {
	case "Exchange", "WatermarkAssigner", "MiniBatchAssigner", "DropUpdateBefore", "ConstraintEnforcer",
		"SinkMaterializer", "StreamRecordTimestampInserter", "Sort", "TemporalSort":
		output = input
	case "ChangelogNormalize":
		output = input.withSteps(s.filter("", attributes["condition"])...)
	case "Union":
		output = renamed(input, splitList(attributes["union"], s.names))
	case "Calc", "PythonCalc", "AsyncCalc":
		output = s.project(attributes["select"]).withSteps(s.filter("", attributes["where"])...)
	case "GroupAggregate", "WindowAggregate", "GroupWindowAggregate", "LocalGroupAggregate", "LocalWindowAggregate":
		output = s.aggregate(op)
	case "GlobalGroupAggregate", "GlobalWindowAggregate", "IncrementalGroupAggregate":
		output = s.mergeAggregate(op)
	case "WindowTableFunction":
		output = s.addWindow(attributes["window"])
	case "OverAggregate":
		output = s.overAggregate(attributes)
	case "Rank", "WindowRank":
		output = s.rank(attributes)
	case "Deduplicate", "WindowDeduplicate":
		output = s.deduplicate(attributes)
	case "Limit", "SortLimit":
		output = s.limit(attributes)
	case "Expand":
		output = s.expand(attributes["projects"])
	case "Correlate":
		output = s.correlate(attributes)
	case lookupKind:
		output = s.lookupJoin(op)
	case sinkKind:
		output = sink(input, len(t.schemas.Sinks[op.table]))
	default:
		output = stream{unknown: "columns are not traced through the operator " + op.kind}
	}
	output.misfit = output.misfit || s.misfit
	return output
}

// sink returns the table's physical columns. A sink takes them by position, with any metadata after them.
func sink(input stream, physicalColumns int) stream {
	if len(input.columns) < physicalColumns {
		return misfit(sinkKind)
	}
	input.columns = input.columns[:physicalColumns]
	return input
}

func renamed(input stream, names []string) stream {
	if len(names) != len(input.columns) {
		return misfit("Union")
	}
	input.columns = slices.Clone(input.columns)
	for i, name := range names {
		input.columns[i].name = name
	}
	return input
}

// filter returns the step of a condition, or none if the condition is empty.
func (s *scope) filter(prefix, condition string) []Step {
	if condition == "" || condition == "true" {
		return nil
	}
	value := s.evaluate(unwrap(condition))
	return []Step{{Text: prefix + cmp.Or(value.Expression, unwrap(condition)), From: value.From}}
}

// selected is an item of a select list.
type selected struct{ expression, name string }

// selectList splits a list such as "a, UPPER(b) AS c". An alias is not quoted, and can hold a comma.
func (s *scope) selectList(list string) []selected {
	var items []selected
	followsAlias := false
	for _, text := range splitList(list, s.names) {
		expression, name := cutAlias(text, s.names)
		hasAlias := expression != text
		if followsAlias {
			// Only a column of the input can go without an alias.
			previous := &items[len(items)-1]
			longer := previous.name + ", " + text
			isNoItem := !hasAlias && !slices.Contains(s.names, text)
			if isNoItem || slices.Contains(s.sinkNames, longer) {
				previous.name = longer
				continue
			}
		}
		items = append(items, selected{expression: expression, name: name})
		followsAlias = hasAlias
	}
	return items
}

func (s *scope) project(list string) stream {
	output := stream{steps: s.input.steps}
	for _, item := range s.selectList(list) {
		c := s.evaluate(item.expression)
		c.name = item.name
		output.columns = append(output.columns, c)
	}
	return output
}

// expand handles grouping sets, for which each row is sent once for each set, with null for the other keys.
// Each column is taken from the first projection that does not leave it null.
func (s *scope) expand(projections string) stream {
	output := stream{steps: s.input.steps}
	for _, projection := range splitList(projections, nil) {
		columns := s.project(unwrap(projection)).columns
		if output.columns == nil {
			output.columns = columns
		}
		if len(columns) != len(output.columns) {
			return misfit("Expand")
		}
		for i, c := range columns {
			if c.name == groupingSetColumn {
				output.columns[i].Value = Value{Expression: "GROUPING_ID()"}
			} else if output.columns[i].Expression == "null" {
				output.columns[i] = c
			}
		}
	}
	return output
}

// appendColumns handles an operator whose list has its input's columns and then new ones, which valueOf explains.
func (s *scope) appendColumns(kind, list string, valueOf func(expression string) Value) stream {
	items := splitList(list, s.names)
	if len(items) < len(s.names) || !slices.Equal(items[:len(s.names)], s.names) {
		return misfit(kind)
	}
	output := s.input
	for _, item := range items[len(s.names):] {
		expression, name := cutAlias(item, s.names)
		output.columns = append(slices.Clip(output.columns), column{name: name, Value: valueOf(expression)})
	}
	return output
}

// partitionAndOrder returns the clause "PARTITION BY ... ORDER BY ..." of an operator.
func (s *scope) partitionAndOrder(attributes map[string]string) Value {
	order := s.evaluate(attributes["orderBy"]).Value
	partition := s.evaluate(attributes["partitionBy"]).Value
	text := "ORDER BY " + order.Expression
	if partition.Expression != "" {
		text = "PARTITION BY " + partition.Expression + " " + text
	}
	return combine(text, partition, order)
}

func (s *scope) overAggregate(attributes map[string]string) stream {
	clause := s.partitionAndOrder(attributes)
	over := "OVER (" + clause.Expression + " " + strings.TrimSpace(attributes["window"]) + ")"
	output := s.appendColumns("OverAggregate", attributes["select"], func(expression string) Value {
		call := s.evaluate(expression)
		return combine(call.Expression+" "+over, call.Value)
	})
	return output.withSteps(Step{Text: over, From: clause.From, IsGrouping: true})
}

func (s *scope) rank(attributes map[string]string) stream {
	clause := s.partitionAndOrder(attributes)
	rank := attributes["rankType"] + "() OVER (" + clause.Expression + ")"
	output := s.appendColumns("Rank", attributes["select"], func(string) Value { return combine(rank, clause) })
	return output.withSteps(s.inWindow(combine(rank+" within "+attributes["rankRange"], clause), attributes))
}

func (s *scope) deduplicate(attributes map[string]string) stream {
	keys := s.evaluate(cmp.Or(attributes["key"], attributes["partitionKeys"])).Value
	text := "keep the " + attributes["keep"]
	if keys.Expression != "" {
		text += " of each " + keys.Expression
	}
	return s.input.withSteps(s.inWindow(combine(text, keys), attributes))
}

// inWindow returns the step for what an operator does, within its window if it has one.
func (s *scope) inWindow(action Value, attributes map[string]string) Step {
	if attributes["window"] != "" {
		window := s.window(attributes["window"])
		action = combine(action.Expression+" in "+window.Expression, action, window)
	}
	return Step{Text: cmp.Or(action.Expression, "(not known)"), From: action.From}
}

func (s *scope) limit(attributes map[string]string) stream {
	order := s.evaluate(attributes["orderBy"]).Value
	text := "LIMIT " + attributes["fetch"]
	if order.Expression != "" {
		text = "ORDER BY " + order.Expression + " " + text
	}
	if offset := attributes["offset"]; offset != "0" {
		text += " OFFSET " + offset
	}
	return s.input.withSteps(Step{Text: text, From: order.From})
}

// builtInUnnest matches the name under which the planner calls UNNEST.
var builtInUnnest = regexp.MustCompile(`^\$UNNEST_ROWS\w*\$\d+`)

// correlate handles a join with a table function. Each of the function's columns is made from all
// of its arguments, except that UNNEST gives the members of an array's rows in their order.
func (s *scope) correlate(attributes map[string]string) stream {
	invocation := builtInUnnest.ReplaceAllString(attributes["invocation"], "UNNEST")
	call := s.evaluate(invocation)
	output := s.appendColumns("Correlate", attributes["select"], func(string) Value { return call.Value })
	if output.unknown != "" {
		return output
	}

	added := output.columns[len(s.names):]
	if argument, isUnnest := strings.CutPrefix(invocation, "UNNEST("); isUnnest {
		array := s.evaluate(correlation.ReplaceAllString(strings.TrimSuffix(argument, ")"), ""))
		members := array.item(call.Expression).members
		for i := range min(len(members), len(added)) {
			added[i].Value = members[i].Value
			added[i].members = members[i].members
		}
	}

	// The condition calls the function's columns $0, $1 and so on.
	numbered := stream{columns: slices.Clone(added)}
	for i := range numbered.columns {
		numbered.columns[i].name = "$" + strconv.Itoa(i)
	}
	return output.withSteps(newScope(numbered).filter("", attributes["condition"])...)
}

// join returns the columns of both sides, or only those of the left for a semi join or an anti join.
func join(op *operator, left, right stream) stream {
	switch {
	case left.misfit || right.misfit:
		return misfit(op.kind)
	case left.unknown != "" || right.unknown != "":
		return stream{unknown: cmp.Or(left.unknown, right.unknown)}
	}

	both := left.withSteps(right.steps...)
	both.columns = withDistinctNames(slices.Concat(left.columns, right.columns))

	s := newScope(both)
	joinType := op.attributes["joinType"]
	output := both.withSteps(s.filter(joinType+" on ", op.attributes["where"])...)
	if strings.Contains(joinType, "Semi") || strings.Contains(joinType, "Anti") {
		output.columns = left.columns
	}
	if strings.Join(output.names(), ", ") != op.attributes["select"] {
		return misfit(op.kind)
	}
	output.misfit = s.misfit
	return output
}
