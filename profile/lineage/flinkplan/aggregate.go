package flinkplan

import (
	"cmp"
	"slices"
	"strings"
)

// windowColumns are the names of the columns that describe a window, with what each one holds.
var windowColumns = map[string]string{
	"window_start": "start",
	"window_end":   "end",
	"window_time":  "time",
	"w$start":      "start",
	"w$end":        "end",
	"w$rowtime":    "time",
	"w$proctime":   "processing time",
}

// These columns carry the window from the first phase of an aggregate to the second.
const (
	sliceEndColumn  = "$slice_end"
	windowEndColumn = "$window_end"
)

// timeSettings are the settings of a window that name columns.
var timeSettings = []string{"time_col", "win_start", "win_end", "slice_end", "partition keys"}

// window returns the value of a text such as "TUMBLE(time_col=[placed_at], size=[1 min])" or
// "SessionGroupWindow('w$, paid_at, 60000)". It is made from the columns that decide a record's window.
func (s *scope) window(text string) Value {
	kind := leadingWord.FindString(text)
	var arguments []string
	var columns []Value
	for _, argument := range splitList(unwrap(text[len(kind):]), s.names) {
		key, setting, isSetting := strings.Cut(argument, "=")
		switch {
		case argument == windowAlias:
			continue
		case isSetting && !slices.Contains(timeSettings, key):
			arguments = append(arguments, key+" "+unwrap(setting))
			continue
		case isSetting:
			argument = unwrap(setting)
		}

		value := s.evaluate(argument).Value
		if key == "slice_end" || key == "win_end" {
			// An earlier operator has assigned the window, and the column's value describes it already.
			return combine(strings.TrimPrefix(value.Expression, "end of "), value)
		}
		arguments = append(arguments, value.Expression)
		columns = append(columns, value)
	}
	return combine(kind+"("+strings.Join(arguments, ", ")+")", columns...)
}

func windowColumn(name string, window Value) column {
	return column{name: name, Value: combine(windowColumns[name]+" of "+window.Expression, window)}
}

// addWindow handles a window's table function, which appends three columns.
func (s *scope) addWindow(text string) stream {
	window := s.window(text)
	output := s.input
	for _, name := range []string{"window_start", "window_end", "window_time"} {
		output.columns = append(slices.Clip(output.columns), windowColumn(name, window))
	}
	return output
}

// aggregate handles an aggregate that runs in one phase, and the first phase of one that runs in two.
func (s *scope) aggregate(op *operator) stream {
	var calls []string
	output := s.aggregateColumns(op, func(expression string) Value {
		call := s.evaluate(expression)
		// DISTINCT(x) is the state of another call, and not a result.
		isResult := !strings.HasPrefix(expression, "DISTINCT(") && call.Unknown == ""
		if isResult && !slices.Contains(calls, call.Expression) {
			calls = append(calls, call.Expression)
		}
		return call.Value
	})

	keys := s.evaluate(op.attributes["groupBy"]).Value
	var window Value
	if op.attributes["window"] != "" {
		window = s.window(op.attributes["window"])
	}

	text := strings.Join(calls, ", ")
	if keys.Expression != "" {
		text += " by " + keys.Expression
	}
	if window.Expression != "" {
		text += " in " + window.Expression
	}
	grouping := combine(strings.TrimSpace(text), keys, window)
	return output.withSteps(Step{Text: strings.TrimSpace(text), From: grouping.From, IsGrouping: true})
}

// mergeAggregate handles the second phase of an aggregate. Its calls, such as "AVG((sum$0, count$1))", only merge
// the partial results that they name. The value of each of those is already the call that the user wrote.
func (s *scope) mergeAggregate(op *operator) stream {
	return s.aggregateColumns(op, func(expression string) Value {
		for i := len(expression) - 1; i >= 0; i-- {
			if name := nameAt(expression, i, s.names); name != "" {
				return s.evaluate(name).Value
			}
		}
		return Value{Unknown: "the plan does not name the partial result of " + expression}
	})
}

// aggregateColumns returns an aggregate's keys, the results of its calls, and the columns of its window.
func (s *scope) aggregateColumns(op *operator, valueOfCall func(expression string) Value) stream {
	keyCount := len(splitList(cmp.Or(op.attributes["groupBy"], op.attributes["finalAggGrouping"]), s.names))
	window := op.attributes["window"]

	output := stream{steps: s.input.steps}
	for i, item := range s.selectList(op.attributes["select"]) {
		alias := item.name
		switch {
		case i < keyCount:
			key := s.evaluate(item.expression)
			key.name = alias
			output.columns = append(output.columns, key)
		case window != "" && windowColumns[alias] != "":
			// Only the name can be trusted. Where the planner adds a count of its own, as for a
			// hopping window, the expressions slip by one: "COUNT(count1$3) AS window_start".
			output.columns = append(output.columns, windowColumn(alias, s.window(window)))
		case window != "" && (alias == sliceEndColumn || alias == windowEndColumn):
			output.columns = append(output.columns, column{name: alias, Value: s.window(window)})
		default:
			// A first phase can give one call several columns: "AVG(amount) AS (sum$0, count$1)".
			names := []string{alias}
			if list := unwrap(alias); list != alias && strings.Contains(list, "$") {
				names = splitList(list, nil)
			}
			value := valueOfCall(item.expression)
			for _, name := range names {
				output.columns = append(output.columns, column{name: name, Value: value})
			}
		}
	}
	return output
}
