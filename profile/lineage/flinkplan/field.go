package flinkplan

import (
	"cmp"
	"regexp"
	"strings"
)

// Field is a physical column of a table, or a member of a row.
type Field struct {
	Name string
	// Path is where a record has the column, if that is not under its name.
	Path string
	// Members are those of a row, or of the rows in an array.
	Members []Field
}

func (f Field) path() string { return cmp.Or(f.Path, f.Name) }

func fieldNames(fields []Field) []string {
	names := make([]string, len(fields))
	for i, field := range fields {
		names[i] = field.Name
	}
	return names
}

// typeToken matches a quoted name, a comment or an angle bracket in a data type.
var typeToken = regexp.MustCompile("`(?:[^`]|``)*`|'[^']*'|[<>]")

// maxRowDepth is how many rows within rows are told apart by their members.
const maxRowDepth = 32

// NewField returns the field of a column with a data type such as "ROW<`city` STRING, `zip` INT>".
func NewField(name, dataType string) Field {
	return Field{Name: name, Members: membersOfType(dataType, maxRowDepth)}
}

func membersOfType(dataType string, levels int) []Field {
	list, isRow := strings.CutPrefix(strings.TrimPrefix(strings.TrimSpace(dataType), "ARRAY<"), "ROW<")
	if !isRow || levels == 0 {
		return nil
	}

	var members []Field
	depth := 0
	for _, bounds := range typeToken.FindAllStringIndex(list, -1) {
		token := list[bounds[0]:bounds[1]]
		switch {
		case token == "<":
			depth++
		case token == ">" && depth == 0:
			return members
		case token == ">":
			depth--
		case token[0] == '`' && depth == 0:
			name := strings.ReplaceAll(token[1:len(token)-1], "``", "`")
			members = append(members, Field{Name: name, Members: membersOfType(list[bounds[1]:], levels-1)})
		}
	}
	return nil
}
