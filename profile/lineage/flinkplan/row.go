package flinkplan

import (
	"regexp"
	"slices"
	"strings"
)

// This file follows the members of rows, so that a row's city is not taken to be made from its neighbours too.

// sourceColumn returns the column for a field of a source table, which a record has at path.
func sourceColumn(table string, field Field, expression, path string) column {
	c := column{name: field.Name, Value: Value{Expression: expression, From: []Column{{Table: table, Name: path}}}}
	for _, member := range field.Members {
		suffix := "." + member.Name
		c.members = append(c.members, sourceColumn(table, member, expression+suffix, path+suffix))
	}
	return c
}

// written returns what a column puts into a sink's field at path. A row gives its members, which go by position.
func (c column) written(field Field, path string) []Written {
	if len(field.Members) == 0 || len(field.Members) != len(c.members) {
		return []Written{{Name: path, Value: c.Value}}
	}
	var all []Written
	for i, member := range field.Members {
		all = append(all, c.members[i].written(member, path+"."+member.Name)...)
	}
	return all
}

// readPath reads a path such as ".address.city" at the start of text.
// It returns that member of the column, and the length of the path.
func (c column) readPath(text string) (column, int) {
	length := 0
	for strings.HasPrefix(text[length:], ".") {
		names := columnNames(c.members)
		if name := nameAt(text, length+1, names); name != "" {
			c = c.members[slices.Index(names, name)]
			length += 1 + len(name)
			continue
		}

		// The members are not known, so all that is known is what the whole is made from.
		name := word.FindString(text[length+1:])
		if name == "" {
			break
		}
		c = column{Value: combine(c.Expression+"."+name, c.Value)}
		length += 1 + len(name)
	}
	return c, length
}

// item returns an item of an array, which an expression picks by the given values.
func (c column) item(expression string, pickedBy ...Value) column {
	item := column{name: c.name, Value: combine(expression, append([]Value{c.Value}, pickedBy...)...)}
	for _, member := range c.members {
		item.members = append(item.members, member.item(expression+"."+member.name, pickedBy...))
	}
	return item
}

var rowCall = regexp.MustCompile(`^(ROW|ITEM|CAST|Reinterpret)\(`)

// readRowCall reads a call that builds a row or passes one on. It returns a length of 0 if text starts with none.
func (s *scope) readRowCall(text string) (column, int) {
	match := rowCall.FindStringSubmatch(text)
	if match == nil {
		return column{}, 0
	}
	function := match[1]
	length := len(function) + groupLength(text[len(function):])
	arguments := splitList(unwrap(text[len(function):length]), s.names)

	switch {
	case function == "ROW":
		return s.row(arguments), length
	case function == "ITEM" && len(arguments) == 2 && !strings.HasPrefix(arguments[1], "'"):
		array := s.evaluate(arguments[0])
		index := s.evaluate(arguments[1])
		return array.item("ITEM("+array.Expression+", "+index.Expression+")", index.Value), length
	case function == "Reinterpret" && len(arguments) == 1 && slices.Contains(s.names, arguments[0]):
		return s.evaluate(arguments[0]), length // It only marks the column as a table's time.
	case function == "CAST" && len(arguments) == 1:
		if expression, dataType := cutAlias(arguments[0], s.names); strings.HasPrefix(dataType, recordType) {
			row := s.evaluate(expression)
			row.Value = combine("CAST("+row.Expression+" AS ROW)", row.Value)
			return row.withMemberNames(dataType), length
		}
	}
	return column{}, 0
}

// row returns the column of ROW(arguments). Its members have no names until it is cast.
func (s *scope) row(arguments []string) column {
	var row column
	var values []Value
	var expressions []string
	for _, argument := range arguments {
		member := s.evaluate(argument)
		member.name = ""
		row.members = append(row.members, member)
		values = append(values, member.Value)
		expressions = append(expressions, member.Expression)
	}
	row.Value = combine("ROW("+strings.Join(expressions, ", ")+")", values...)
	return row
}

// recordType starts the planner's name for the type of a row, as in RecordType:peek_no_expand(DOUBLE x, DOUBLE y).
const recordType = "RecordType"

// withMemberNames returns the column with its members named as in a record type.
func (c column) withMemberNames(dataType string) column {
	var declarations []string
	if open := strings.IndexByte(dataType, '('); open >= 0 && strings.HasPrefix(dataType, recordType) {
		list := dataType[open:]
		declarations = splitList(unwrap(list[:groupLength(list)]), nil)
	}
	if len(declarations) != len(c.members) {
		c.members = nil
		return c
	}

	c.members = slices.Clone(c.members)
	for i, declaration := range declarations {
		c.members[i] = c.members[i].withMemberNames(declaration)
		c.members[i].name = declaration[strings.LastIndexByte(declaration, ' ')+1:]
	}
	return c
}
