package widget

import "slices"

// List is a cursor and a scroll position over rows. The cursor follows its row
// when the rows are replaced, so an update never moves it.
type List[T any] struct {
	// ID tells rows apart.
	ID func(T) string

	rows                   []T
	cursor, offset, height int
}

// Set replaces the rows.
func (l *List[T]) Set(rows []T) {
	if current, ok := l.Current(); ok {
		id := l.ID(current)
		if l.cursor >= len(rows) || l.ID(rows[l.cursor]) != id {
			if i := slices.IndexFunc(rows, func(row T) bool { return l.ID(row) == id }); i >= 0 {
				l.cursor, l.offset = i, l.offset+i-l.cursor
			}
		}
	}
	l.rows = rows
	l.MoveTo(l.cursor)
}

// Rows returns all rows.
func (l *List[T]) Rows() []T { return l.rows }

// Current returns the row under the cursor.
func (l *List[T]) Current() (row T, ok bool) {
	if l.cursor < len(l.rows) {
		return l.rows[l.cursor], true
	}
	return row, false
}

// Cursor is the index of the current row.
func (l *List[T]) Cursor() int { return l.cursor }

// Height is how many rows show at once.
func (l *List[T]) Height() int { return l.height }

// Move moves the cursor, stopping at either end.
func (l *List[T]) Move(by int) { l.MoveTo(l.cursor + by) }

// MoveTo puts the cursor on a row, and scrolls as little as shows it.
func (l *List[T]) MoveTo(index int) {
	l.cursor = max(0, min(index, len(l.rows)-1))
	l.offset = max(0, min(max(l.offset, l.cursor-max(1, l.height)+1), l.cursor, len(l.rows)-l.height))
}

// Scroll moves the view itself, with the cursor at its top.
func (l *List[T]) Scroll(by int) {
	l.offset = max(0, min(l.offset+by, len(l.rows)-l.height))
	l.cursor = l.offset
}

// Resize sets how many rows show at once.
func (l *List[T]) Resize(height int) {
	l.height = max(0, height)
	l.MoveTo(l.cursor)
}

// Visible returns the rows that show, and the index of the first.
func (l *List[T]) Visible() (rows []T, first int) {
	return l.rows[l.offset:min(len(l.rows), l.offset+l.height)], l.offset
}
