package query

import (
	"cmp"
	"fmt"
	"slices"

	"topiclens/model"
	"topiclens/profile/scan"
)

// Coverage says which records a result is made of.
type Coverage struct {
	// Coverage is that of the scan. While the run still reads, it has only the topic, the selection and the records.
	scan.Coverage
	// Counted of the scan's Records are in some group. The others are Tombstones, which
	// are left out if the query names a field of the value, or are among the Failures.
	Counted    int64
	Tombstones int64
	Failures   []Failure
	// Ignored lists the values that a column had no use for.
	Ignored []Ignored
	// Missing lists the paths that no record had.
	Missing []string
	// OpenTransactions are those at which the selected partitions end. What they hold back is in no group.
	OpenTransactions []model.OpenTransaction
}

// Ignored counts the values that did not suit a column, such as the words in a sum.
type Ignored struct {
	Column string
	Count  int64
	// Reason says what they are not, as in "not numbers".
	Reason string
}

// NotDecoded counts the records of all failures.
func (c *Coverage) NotDecoded() int64 {
	var count int64
	for _, failure := range c.Failures {
		count += failure.Count
	}
	return count
}

// coverageOf returns what is known of the coverage without the scan's.
func (r *Run) coverageOf(t *tally) Coverage {
	c := Coverage{
		Coverage:   scan.Coverage{Topic: r.request.Topic.Name, Selection: r.request.Selection, Records: t.records},
		Counted:    t.counted(),
		Tombstones: t.tombstones,
		Failures:   t.failures,
	}
	c.OpenTransactions = r.request.Topic.OpenTransactions(r.request.Selection.Partitions...)
	slices.SortFunc(c.Failures, func(a, b Failure) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Err.Error(), b.Err.Error()))
	})
	for field, isSeen := range t.seen {
		if !isSeen && c.Counted > 0 {
			c.Missing = append(c.Missing, r.plan.fields[field].text)
		}
	}
	if t.notTimes > 0 {
		c.Ignored = append(c.Ignored, Ignored{Column: r.plan.labels[0].name, Count: t.notTimes, Reason: "not times"})
	}

	r.table.mu.Lock()
	defer r.table.mu.Unlock()
	for _, in := range r.table.inputs {
		if in.ignored > 0 {
			reason := fmt.Sprint("not ", in.aggregate.function.needs())
			c.Ignored = append(c.Ignored, Ignored{Column: in.aggregate.name, Count: in.ignored, Reason: reason})
		}
	}
	return c
}
