package cli

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"topiclens/model"
	"topiclens/profile/query"
	"topiclens/ui/api"
	"topiclens/ui/text"
)

// maxPaddedWidth is the most that a column is padded to, so that one long label does not widen every row.
const maxPaddedWidth = 80

// queryHeading says what a result covers.
func queryHeading(result *query.Result, topic *model.Topic, now time.Time) string {
	coverage := &result.Coverage
	if coverage.Records == 0 && coverage.IsComplete() {
		return text.Join(" · ", topic.Name, text.WhyEmpty(topic, coverage.Selection))
	}
	facts := slices.Concat([]string{topic.Name}, text.QueryFacts(result), text.RangeFacts(coverage.Selection, now))
	if result.Columns[0].IsLabel {
		facts = append(facts, text.GroupCount(result))
	}
	return text.Join(" · ", facts...)
}

// printQuery prints a result as aligned columns. It goes over the rows twice, where a [table] would hold them all.
func printQuery(w io.Writer, heading string, result *query.Result) error {
	out := bufio.NewWriterSize(w, 64<<10)
	fmt.Fprintln(out, text.Safe(heading))
	if result.Len() == 0 {
		return out.Flush()
	}

	titles := make([]string, len(result.Columns))
	for i, column := range result.Columns {
		titles[i] = text.Safe(column.Name)
	}
	lines := func(yield func([]string) bool) {
		if !yield(titles) {
			return
		}
		cells := make([]string, len(titles))
		for row := range result.Rows() {
			for i, cell := range row {
				cells[i] = text.Safe(text.QueryCell(cell, result.Columns[i], time.UTC))
			}
			if !yield(cells) {
				return
			}
		}
	}

	widths := make([]int, len(titles))
	for cells := range lines {
		for i, cell := range cells {
			widths[i] = max(widths[i], min(text.Width(cell), maxPaddedWidth))
		}
	}
	fmt.Fprintln(out)
	for cells := range lines {
		if _, err := fmt.Fprintln(out, alignCells(cells, widths, result.Columns)); err != nil {
			return err
		}
	}
	if result.Len() < result.Groups {
		fmt.Fprintf(out, "… and %s more; --limit 0 gives all\n", text.Count(result.Groups-result.Len()))
	}
	return out.Flush()
}

// alignCells puts labels on the left of their columns, and aggregates on the right.
func alignCells(cells []string, widths []int, columns []query.Column) string {
	padded := make([]string, len(cells))
	for i, cell := range cells {
		padding := text.Spaces(widths[i] - text.Width(cell))
		if columns[i].IsLabel {
			padded[i] = cell + padding
		} else {
			padded[i] = padding + cell
		}
	}
	return strings.Join(padded, "  ")
}

// printQueryJSON prints one JSON object, with a line for each row.
func printQueryJSON(w io.Writer, result *query.Result, topic *model.Topic) error {
	var head bytes.Buffer
	if err := printJSON(&head, api.NewQuery(result, topic, text.QueryWarnings(&result.Coverage))); err != nil {
		return err
	}
	out := bufio.NewWriterSize(w, 64<<10)
	fmt.Fprintf(out, "%s,\n  \"rows\": [", bytes.TrimSuffix(head.Bytes(), []byte("\n}\n")))

	var line []byte
	separator := "\n    "
	for row := range result.Rows() {
		line = api.AppendQueryRow(append(line[:0], separator...), result.Columns, row)
		if _, err := out.Write(model.ASCIIJSON(line)); err != nil {
			return err
		}
		separator = ",\n    "
	}
	fmt.Fprint(out, "\n  ]\n}\n")
	return out.Flush()
}
