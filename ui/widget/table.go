package widget

// Column describes one column of a table.
type Column struct {
	Title string
	// Width is what the column needs. Max, if greater, is what it takes when there is room.
	Width, Max int
	Right      bool
	// Drop orders the columns that go when the table is too narrow: 1 first. 0 never goes.
	Drop int
}

const gap = 2

// Table is columns fitted to a width. That depends on nothing else, so updates never move a column.
type Table struct {
	columns []Column
}

// NewTable fits columns into width cells.
func NewTable(width int, columns ...Column) Table {
	spare := width + gap
	for _, c := range columns {
		spare -= c.Width + gap
	}
	for rank := 1; spare < 0 && rank <= len(columns); rank++ {
		for i := range columns {
			if c := &columns[i]; c.Drop == rank {
				spare, c.Width, c.Max = spare+c.Width+gap, 0, 0
			}
		}
	}
	for i := range columns {
		if c := &columns[i]; c.Max > c.Width {
			grown := min(c.Max-c.Width, max(spare, 0))
			spare, c.Width = spare-grown, c.Width+grown
		}
	}
	return Table{columns}
}

// Width is that of a column, or zero if it was dropped.
func (t Table) Width(column int) int { return t.columns[column].Width }

// Heading is the row of titles. The column titled sorted gets an arrow.
func (t Table) Heading(sorted string, descending bool) Line {
	cells := make([]Line, len(t.columns))
	for i, c := range t.columns {
		if cells[i] = Text(Dim, c.Title); c.Title == sorted && sorted != "" {
			cells[i] = Text(Accent, c.Title+map[bool]string{true: "↓", false: "↑"}[descending])
		}
	}
	return t.Row(cells...)
}

// Row lays out one cell for each column.
func (t Table) Row(cells ...Line) Line {
	row := make(Line, 0, 4*len(cells))
	for i, c := range t.columns {
		if c.Width == 0 || i >= len(cells) {
			continue
		}
		if len(row) > 0 {
			row = append(row, Span{Text: "  "})
		}
		if c.Right {
			row = append(row, cells[i].Right(c.Width)...)
		} else {
			row = append(row, cells[i].Left(c.Width)...)
		}
	}
	return row
}
