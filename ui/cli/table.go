package cli

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"topiclens/export/aspect"
	"topiclens/ui/text"
)

// printTable writes aligned columns. A heading that starts with ">" is aligned to the right.
func printTable(w io.Writer, headings []string, rows [][]string) error {
	titles, widths := make([]string, len(headings)), make([]int, len(headings))
	for i, heading := range headings {
		titles[i] = strings.TrimPrefix(heading, ">")
	}
	rows = append([][]string{titles}, rows...)
	for _, row := range rows {
		for i := range row {
			row[i] = text.Safe(row[i])
			widths[i] = max(widths[i], text.Width(row[i]))
		}
	}
	out := bufio.NewWriter(w)
	for _, row := range rows {
		var line strings.Builder
		for i, cell := range row {
			if gap := text.Spaces(widths[i] - text.Width(cell)); headings[i] != titles[i] {
				line.WriteString(gap + cell + "  ")
			} else {
				line.WriteString(cell + gap + "  ")
			}
		}
		fmt.Fprintln(out, strings.TrimRight(line.String(), " "))
	}
	return out.Flush()
}

// printJSON writes indented ASCII JSON, in which no character can act on a terminal.
func printJSON(w io.Writer, value any) error {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return err
	}
	_, err := w.Write(aspect.ASCII([]byte(out.String())))
	return err
}
