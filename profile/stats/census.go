package stats

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"topiclens/model"
)

const (
	maxCauses    = 20
	maxPositions = 10
)

// census counts records by what became of them.
type census struct {
	all                                period
	decoded, tombstones, empty, failed int64
	// partitions has an element for each partition up to the last one seen.
	partitions []bool
	failures   map[string]*model.Failure
}

// period counts records and spans their timestamps.
type period struct{ count, from, to int64 }

func (p *period) add(from, to, count int64) {
	p.count += count
	if from > 0 && (p.from <= 0 || from < p.from) {
		p.from = from
	}
	p.to = max(p.to, to)
}

func (p *period) times() (from, to time.Time) {
	if p.from <= 0 {
		return from, to
	}
	const lastMillisOfYear9999 = 253402300799999 // later times have no form in JSON
	return time.UnixMilli(min(p.from, lastMillisOfYear9999)).UTC(), time.UnixMilli(min(p.to, lastMillisOfYear9999)).UTC()
}

func (c *census) read(r *model.Record) {
	c.all.add(r.Millis, r.Millis, 1)
	c.see(int(r.Partition))
}

func (c *census) see(partition int) {
	for partition >= len(c.partitions) {
		c.partitions = append(c.partitions, false)
	}
	c.partitions[partition] = true
}

func (c *census) failValue(err error, at model.Position) {
	if errors.Is(err, model.ErrEmpty) {
		c.empty++
	} else {
		c.failed++
	}
	c.fail(err.Error(), 1, at)
}

func (c *census) fail(cause string, count int64, positions ...model.Position) {
	if c.failures == nil {
		c.failures = map[string]*model.Failure{}
	}
	named := len(c.failures)
	if c.failures[model.OtherCauses] != nil {
		named--
	}
	if c.failures[cause] == nil && named >= maxCauses {
		cause = model.OtherCauses
	}
	if c.failures[cause] == nil {
		c.failures[cause] = &model.Failure{Cause: cause}
	}
	failure := c.failures[cause]
	failure.Count += count
	for _, at := range positions {
		if i, _ := slices.BinarySearchFunc(failure.First, at, comparePositions); i < maxPositions {
			failure.First = slices.Insert(failure.First[:min(len(failure.First), maxPositions-1)], i, at)
		}
	}
}

func (c *census) merge(other *census) {
	c.all.add(other.all.from, other.all.to, other.all.count)
	c.decoded += other.decoded
	c.tombstones += other.tombstones
	c.empty += other.empty
	c.failed += other.failed
	for partition, seen := range other.partitions {
		if seen {
			c.see(partition)
		}
	}
	for _, failure := range other.sortedFailures() {
		c.fail(failure.Cause, failure.Count, failure.First...)
	}
}

func (c *census) sortedFailures() []model.Failure {
	var failures []model.Failure
	for _, failure := range c.failures {
		failures = append(failures, model.Failure{Cause: failure.Cause, Count: failure.Count, First: slices.Clone(failure.First)})
	}
	slices.SortFunc(failures, func(a, b model.Failure) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), comparePositions(a.First[0], b.First[0]), cmp.Compare(a.Cause, b.Cause))
	})
	return failures
}

func (c *census) summary() model.Sample {
	sample := model.Sample{
		Read: c.all.count, Decoded: c.decoded, Tombstones: c.tombstones, Empty: c.empty, Failed: c.failed, Failures: c.sortedFailures(),
	}
	sample.From, sample.To = c.all.times()
	for _, seen := range c.partitions {
		if seen {
			sample.PartitionsRead++
		}
	}
	return sample
}
