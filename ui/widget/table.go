package widget

// columnGap is the number of blanks between two columns.
const columnGap = 2

// Column describes one column of a table.
type Column struct {
	Title string
	// Width is what the column needs. Max, if greater, is what it takes when there is room.
	Width int
	Max   int
	// Right aligns the column's cells to the right.
	Right bool
	// IsName cuts a cell that is too long in the middle, and not at its end.
	IsName bool
	// Drop says when the column is dropped from a table that is too wide: 1 first, then 2. With 0 it always stays.
	Drop int
	// Hidden leaves the column out. Rows still have a cell for it.
	Hidden bool
}

// Table is columns fitted to a width. The layout does not depend on the rows, so new data never moves a column.
type Table struct {
	columns []Column
}

// NewTable fits columns into width cells. It drops columns until the rest
// fit, takes back any that fit after all, and then widens those that have a Max.
func NewTable(width int, columns ...Column) Table {
	spare := width + columnGap - neededWidth(columns, func(column Column) bool { return !column.Hidden })

	lastDropped := 0
	for spare < 0 && lastDropped < len(columns) {
		lastDropped++
		spare += widthOfDrop(columns, lastDropped)
	}
	// A wide column can free more room than was lacking, and so make room for a narrow one that went before it.
	for drop := lastDropped; drop > 0; drop-- {
		if needed := widthOfDrop(columns, drop); needed <= spare {
			spare -= needed
			continue
		}
		for i := range columns {
			if columns[i].Drop == drop {
				columns[i].Hidden = true
			}
		}
	}

	for i := range columns {
		column := &columns[i]
		if column.Hidden {
			column.Width = 0
			continue
		}
		growth := max(0, min(column.Max-column.Width, spare))
		column.Width += growth
		spare -= growth
	}
	return Table{columns: columns}
}

// neededWidth returns the room that some of the columns need, with a gap after each.
func neededWidth(columns []Column, counts func(Column) bool) int {
	width := 0
	for _, column := range columns {
		if counts(column) {
			width += column.Width + columnGap
		}
	}
	return width
}

// widthOfDrop returns the room that dropping the columns with that Drop frees.
func widthOfDrop(columns []Column, drop int) int {
	return neededWidth(columns, func(column Column) bool { return column.Drop == drop && !column.Hidden })
}

// Width returns the width of the column with that index, or zero if it is hidden or was dropped.
func (t Table) Width(column int) int { return t.columns[column].Width }

// Heading returns the row of titles.
func (t Table) Heading() Line { return t.Row(t.titles()...) }

// SortedHeading returns the row of titles, with an arrow after the one that the rows are sorted by.
func (t Table) SortedHeading(title string, descending bool) Line {
	arrow := "↑"
	if descending {
		arrow = "↓"
	}
	cells := t.titles()
	for i, column := range t.columns {
		if column.Title == title {
			cells[i] = Text(Accent, title+arrow)
		}
	}
	return t.Row(cells...)
}

func (t Table) titles() []Line {
	cells := make([]Line, len(t.columns))
	for i, column := range t.columns {
		cells[i] = Text(Dim, column.Title)
	}
	return cells
}

// Row lays out one cell for each column. With fewer cells, the row ends early.
func (t Table) Row(cells ...Line) Line {
	row := make(Line, 0, 4*len(cells))
	for i, column := range t.columns {
		if column.Width == 0 || i >= len(cells) {
			continue
		}
		if len(row) > 0 {
			row = append(row, Span{Text: "  "})
		}
		switch {
		case column.Right:
			row = append(row, cells[i].Right(column.Width)...)
		case column.IsName:
			row = append(row, cells[i].TruncateMiddle(column.Width).Left(column.Width)...)
		default:
			row = append(row, cells[i].Left(column.Width)...)
		}
	}
	return row
}
