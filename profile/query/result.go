package query

import (
	"iter"
	"slices"

	"topiclens/model"
)

// Cell is a label or an aggregate of one group.
type Cell struct {
	// Value is [model.Mask] if the cell is Masked. For an array, a map or a record, its Bytes are JSON.
	model.Value
	Masked    bool
	Estimated bool
}

// Row has a cell for each column.
type Row []Cell

// Result is the groups of a run, in order. It is safe for concurrent use.
type Result struct {
	Columns []Column
	Order   []SortKey
	// Groups counts those that passed Having. The result has Len of them.
	Groups int
	// Repeated counts those of them that have more than one record. It is zero unless count is the only aggregate.
	Repeated int
	// Estimated lists the columns in which some group, shown or not, has an estimate.
	Estimated []string
	Coverage  Coverage

	table  *table
	groups []rankedGroup
	// copied has the rows if the run was still reading, since its table then goes on changing.
	copied []Row
}

// Result returns the first rows in an order, or all of them if limit is zero. While the
// run still reads, it copies the rows and holds up the workers, so the limit should be small.
func (r *Run) Result(order []SortKey, limit int) *Result {
	t := r.table
	result := &Result{Columns: r.plan.Columns(), Order: order, table: t}
	ended := r.ended.Load()
	if ended != nil {
		result.Coverage = *ended
	} else {
		result.Coverage = r.coverageOf(new(r.tally()))
	}

	t.mu.Lock()
	defer t.mu.Unlock()
	for _, in := range t.inputs {
		in.prepare()
	}
	for i, a := range r.plan.aggregates {
		if t.inputs[t.inputOf[i]].hasEstimates() {
			result.Estimated = append(result.Estimated, a.name)
		}
	}

	passesHaving := t.havingTest()
	ranked := newRanking(t, order, limit)
	onlyCounts := len(r.plan.aggregates) == 1 && r.plan.aggregates[0].field == noField
	for group := range t.groups.Len() {
		if !passesHaving(group) {
			continue
		}
		result.Groups++
		if onlyCounts && t.cell(group, len(r.plan.labels)).Int > 1 {
			result.Repeated++
		}
		ranked.add(group)
	}
	ranked.sort()
	result.groups = ranked.groups

	if ended == nil {
		var copied []Row
		for i := range result.groups {
			copied = append(copied, result.Row(i))
		}
		result.copied = copied
	}
	return result
}

// Len returns the number of rows.
func (r *Result) Len() int { return len(r.groups) }

// Row returns the row with that index.
func (r *Result) Row(index int) Row { return r.appendRow(nil, index) }

// Rows yields the rows in order. Each is only valid until the next.
func (r *Result) Rows() iter.Seq[Row] {
	return func(yield func(Row) bool) {
		var row Row
		for i := range r.groups {
			row = r.appendRow(row[:0], i)
			if !yield(row) {
				return
			}
		}
	}
}

// GroupOf returns a number that stays with the group of a row, in every result of its run.
func (r *Result) GroupOf(index int) int { return int(r.groups[index].group) }

func (r *Result) appendRow(row Row, index int) Row {
	if r.copied != nil {
		return append(row, r.copied[index]...)
	}
	row = slices.Grow(row, len(r.Columns))
	for column := range r.Columns {
		cell := r.table.cell(r.GroupOf(index), column)
		if cell.Masked {
			cell.Value = model.String([]byte(model.Mask))
		}
		row = append(row, cell)
	}
	return row
}

// HasMasked reports whether any cell is masked.
func (r *Result) HasMasked() bool {
	for row := range r.Rows() {
		if slices.ContainsFunc(row, func(cell Cell) bool { return cell.Masked }) {
			return true
		}
	}
	return false
}

// IsExact reports whether every record that was asked for was read and decoded, and no figure is an estimate.
func (r *Result) IsExact() bool {
	isWhole := r.Coverage.Scope() != model.ScopeSample && len(r.Coverage.OpenTransactions) == 0
	return isWhole && len(r.Coverage.Failures) == 0 && len(r.Estimated) == 0
}
