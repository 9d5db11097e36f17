package change

import (
	"cmp"
	"iter"
	"maps"
	"math"
	"slices"
	"sort"
	"sync"
	"time"

	"topiclens/model"
)

// table holds the records that were read, in order of time, as a column of cells for each field.
type table struct {
	rows []row
	// columns are sorted by path, so a parent comes before its children.
	columns []*column
	byPath  map[model.Path]*column
	summary
}

// column is the cells of one field.
type column struct {
	path model.Path
	// parent is nil for a root.
	parent *column
	kinds  []cellKind
	bits   []uint64
	// labels has the text of some cells, by their keys.
	labels map[uint64]model.Value
	// isUnion is set if a value was the branch of a union.
	isUnion bool
	// isUnchecked is set for a root if some of its records cannot be checked for personal data.
	isUnchecked bool

	// kindCounts and commonValues are set only in a table.
	kindCounts   [kindCount]int
	commonValues func() *categories
}

// span is the rows from start up to, but not including, end.
type span struct{ start, end int }

func (s span) len() int { return s.end - s.start }

// sample yields up to limit rows, in order: one from each of so many equal parts. Its
// place in the part varies, so that the sample does not fall in step with producers that take turns.
func (s span) sample(limit int) iter.Seq[int] {
	const goldenRatio = 0x9E3779B97F4A7C15
	parts := min(limit, s.len())
	return func(yield func(int) bool) {
		for part := range parts {
			start := s.start + s.len()*part/parts
			end := s.start + s.len()*(part+1)/parts
			scattered := int(uint64(part) * goldenRatio >> 33)
			if !yield(start + scattered%(end-start)) {
				return
			}
		}
	}
}

// table sorts the merged rows by time. It takes their cells, so it can be called only once.
func (c *collector) table() *table {
	t := &table{byPath: map[model.Path]*column{}, summary: c.summary}
	places := t.sortRows(c.merged)
	for _, part := range c.merged {
		for _, source := range part.columns {
			t.copyColumn(source, places)
			source.kinds = nil
			source.bits = nil
		}
		places = places[len(part.rows):]
	}

	t.columns = slices.SortedFunc(maps.Values(t.byPath), func(a, b *column) int { return cmp.Compare(a.path, b.path) })
	for _, column := range t.columns {
		column.finish()
	}
	return t
}

// sortRows sets the table's rows. It returns where each row of the parts has gone.
func (t *table) sortRows(parts []part) (places []int32) {
	var unsorted []row
	for _, part := range parts {
		unsorted = append(unsorted, part.rows...)
	}
	order := make([]int32, len(unsorted))
	for i := range order {
		order[i] = int32(i)
	}
	slices.SortFunc(order, func(i, j int32) int {
		a := &unsorted[i]
		b := &unsorted[j]
		if a.millis != b.millis {
			return cmp.Compare(a.millis, b.millis)
		}
		return cmp.Or(cmp.Compare(a.Offset, b.Offset), cmp.Compare(a.Partition, b.Partition))
	})

	t.rows = make([]row, len(order))
	places = make([]int32, len(order))
	for place, i := range order {
		t.rows[place] = unsorted[i]
		places[i] = int32(place)
	}
	return places
}

func (t *table) copyColumn(source *column, places []int32) {
	target := t.byPath[source.path]
	if target == nil {
		target = &column{
			path:   source.path,
			kinds:  make([]cellKind, len(t.rows)),
			bits:   make([]uint64, len(t.rows)),
			labels: map[uint64]model.Value{},
		}
		if source.parent != nil {
			target.parent = t.byPath[source.parent.path]
		}
		t.byPath[source.path] = target
	}

	target.isUnion = target.isUnion || source.isUnion
	target.isUnchecked = target.isUnchecked || source.isUnchecked
	maps.Copy(target.labels, source.labels)
	for i, kind := range source.kinds {
		target.kinds[places[i]] = kind
		target.bits[places[i]] = source.bits[i]
	}
}

// finish marks the cells of a member as absent where its object is there, and counts the kinds.
func (c *column) finish() {
	isMember := c.parent != nil && c.path != c.parent.path.Items() && c.path != c.parent.path.Values()
	for i := range c.kinds {
		if isMember && c.kinds[i] == kindUnreached && c.parent.kinds[i] == kindObject {
			c.kinds[i] = kindAbsent
		}
		c.kindCounts[c.kinds[i]]++
	}
	c.commonValues = sync.OnceValue(c.findCommonValues)
}

// truncate drops the rows from end on. It must be called before anything is derived from the columns.
func (t *table) truncate(end int) {
	t.rows = t.rows[:end]
	for _, c := range t.columns {
		c.kinds = c.kinds[:end]
		c.bits = c.bits[:end]
	}
}

// timeOf returns the time of a row. The row after the last has the time of the last.
func (t *table) timeOf(row int) time.Time {
	return time.UnixMilli(t.rows[min(row, len(t.rows)-1)].millis).UTC()
}

// rowAt returns the first row that is not older than a time.
func (t *table) rowAt(at time.Time) int {
	millis := at.UnixMilli()
	return sort.Search(len(t.rows), func(i int) bool { return t.rows[i].millis >= millis })
}

// between returns the rows from one time up to, but not including, another.
func (t *table) between(from, to time.Time) span { return span{t.rowAt(from), t.rowAt(to)} }

// period returns the time that the rows span. It leaves out a few records that lie far from all others, as from a
// clock that is wrong, since they would squeeze the rest into one bar of a chart.
func (t *table) period() (from, to time.Time) {
	outliers := len(t.rows) / 200
	innerFrom := t.timeOf(outliers)
	innerTo := t.timeOf(len(t.rows) - 1 - outliers)
	margin := innerTo.Sub(innerFrom) / 4

	kept := t.between(innerFrom.Add(-margin), innerTo.Add(margin+time.Millisecond))
	return t.timeOf(kept.start), t.timeOf(kept.end - 1).Add(time.Millisecond)
}

func (c *column) cell(row int) cell { return cell{kind: c.kinds[row], bits: c.bits[row]} }

func (c *column) numberCount() int { return c.kindCounts[kindNumber] + c.kindCounts[kindNumberText] }

// value returns what a scalar cell holds. It reports false if that was not kept, or not kept exactly.
func (c *column) value(of cell) (model.Value, bool) {
	const maxExactInteger = 1 << 53
	switch of.kind {
	case kindBool:
		return model.Bool(of.bits != 0), true
	case kindNumber:
		return numberValue(of.number()), math.Abs(of.number()) < maxExactInteger
	default:
		value, isKept := c.labels[of.key()]
		return value, isKept
	}
}

// numberValue returns a number as an integer if it is one.
func numberValue(number float64) model.Value {
	if whole := int64(number); float64(whole) == number {
		return model.Int(whole)
	}
	return model.Float(number)
}

// sampleSize is how many rows give a column's quantiles and common values.
const sampleSize = 4000

// sortedSizes returns the sizes of an even sample of some rows. keep, if not nil, says which rows count.
func (c *column) sortedSizes(rows span, size sizeFunc, keep func(row int) bool) []float64 {
	var sizes []float64
	for row := range rows.sample(sampleSize) {
		isKept := keep == nil || keep(row)
		if number, ok := size(c.cell(row)); ok && isKept {
			sizes = append(sizes, number)
		}
	}
	slices.Sort(sizes)
	return sizes
}

// quantile returns the value at a rank from 0 to 1. There must be values.
func quantile(sorted []float64, rank float64) float64 {
	return sorted[min(int(rank*float64(len(sorted))), len(sorted)-1)]
}

// maxCategories is how many of a column's values are counted one by one.
const maxCategories = 48

// categories are the common values of a column, most common first.
type categories struct {
	values []cell
	// indexes has the index of each of the values, by its key.
	indexes map[uint64]int
	// distinct counts the values in a sample of sampled, and covered is how many of those are among the values.
	distinct, sampled, covered int
}

func (c *column) findCommonValues() *categories {
	const minCount = 3
	counts := map[cell]int{}
	found := &categories{indexes: map[uint64]int{}}
	rows := span{0, len(c.kinds)}
	for row := range rows.sample(sampleSize) {
		if value := c.cell(row); value.isScalar() {
			counts[value]++
			found.sampled++
		}
	}
	found.distinct = len(counts)

	for value, count := range counts {
		if count >= minCount && count >= found.sampled/500 {
			found.values = append(found.values, value)
		}
	}
	slices.SortFunc(found.values, func(a, b cell) int {
		return cmp.Or(counts[b]-counts[a], cmp.Compare(a.key(), b.key()))
	})
	found.values = found.values[:min(len(found.values), maxCategories)]
	for i, value := range found.values {
		found.indexes[value.key()] = i
		found.covered += counts[value]
	}
	return found
}

// classOf returns the index of a common value, the number of those for any other scalar, and else [notCounted].
func (c *categories) classOf(value cell) int {
	if !value.isScalar() {
		return notCounted
	}
	if index, isCommon := c.indexes[value.key()]; isCommon {
		return index
	}
	return len(c.values)
}

// isEnumeration reports whether a few values make up most of the column.
func (c *categories) isEnumeration() bool {
	const maxDistinct = 250
	return c.distinct <= maxDistinct && c.covered >= c.sampled*3/4
}
