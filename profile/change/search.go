package change

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"topiclens/model"
	"topiclens/model/task"
)

const (
	// MinRecords is how many records a search needs.
	MinRecords = 40

	// A search cuts the rows into at most maxBuckets, each of at least minBucketRows.
	maxBuckets    = 240
	minBucketRows = 5
	// conditionsPerMeasure is how many of a measure's conditions are searched for steps, most promising first.
	conditionsPerMeasure = 8

	// falseAlarmRate is the chance that the noise in all of a topic's fields together passes for a change.
	falseAlarmRate = 0.002
	// testsPerColumn is about how many independent conditions and moments a column offers to that noise.
	testsPerColumn = 400
)

// search finds the changes in a table.
type search struct {
	*table
	privacy *privacy
	// isSampled is set if the table lacks some of the records of its time, and isFiltered if a filter picked them.
	isSampled  bool
	isFiltered bool
	// isCompacted is set if the broker removes old records and tombstones, so that they seem to have been fewer.
	isCompacted bool
	// trimmedAt has the time of the first record of each partition from which retention has removed older ones.
	trimmedAt []time.Time

	// edges are the first row of each bucket, and then the end of the last.
	edges []int
	// threshold is the least G statistic of a change.
	threshold float64
}

// located is a change, with the way to find its first record in another table of the same topic.
type located struct {
	Change
	locate func(t *table, rows span) (first int, ok bool)
	// condition is nil for a change in volume.
	condition *condition
}

// prepare sets the buckets and the threshold. It reports false if there are too few rows.
func (s *search) prepare() bool {
	// This is Bonferroni's correction, with the tail of the chi-squared distribution taken as exp(-x/2).
	s.threshold = 2 * math.Log(testsPerColumn*float64(len(s.columns))/falseAlarmRate)
	if len(s.rows) < MinRecords {
		return false
	}

	buckets := min(maxBuckets, len(s.rows)/minBucketRows)
	if s.isSampled && !s.isFiltered {
		// A bucket with a run of just one partition would not stand for its time.
		const minBuckets = 48
		buckets = min(buckets, max(minBuckets, s.runsPerPartition()))
	}
	s.edges = make([]int, buckets+1)
	for i := range s.edges {
		s.edges[i] = len(s.rows) * i / buckets
	}
	return true
}

// runsPerPartition returns into how many runs of nearby offsets the rows of an average partition fall.
func (t *table) runsPerPartition() int {
	const maxGap = 8 // The markers of transactions leave small gaps.
	runs := 0
	last := map[int32]int64{}
	for _, r := range t.rows {
		if previous, isKnown := last[r.Partition]; !isKnown || r.Offset > previous+maxGap {
			runs++
		}
		last[r.Partition] = max(last[r.Partition], r.Offset)
	}
	return runs / len(last)
}

// run returns the changes in some columns, oldest first. With
// isAsked, it also reports what is routine, such as a new version in a header.
func (s *search) run(columns []*column, isAsked bool) ([]located, error) {
	if !s.prepare() {
		return nil, nil
	}
	byColumn := make([][]located, len(columns))
	// What was read before a cancellation is still searched, which takes only a moment.
	err := task.ForEach(context.Background(), len(columns), task.Cores, func(i int) {
		if columns[i].path == PartitionPath {
			byColumn[i] = s.volumeChanges()
		} else {
			byColumn[i] = s.columnChanges(columns[i], isAsked)
		}
	})

	found := slices.Concat(byColumn...)
	found = slices.DeleteFunc(found, func(f located) bool { return s.isAtRetention(f.At) })
	if !isAsked {
		found = slices.DeleteFunc(found, func(f located) bool { return s.isCompacted && f.couldBeCompaction() })
		found = withoutCauses(found, s.bucketTime())
	}
	sortByTime(found)
	return found, err
}

// couldBeCompaction reports whether the change is in the volume or in the share of tombstones.
func (c *Change) couldBeCompaction() bool {
	isOfTombstones := c.Kind == Null && c.Path == model.ValueRoot
	return isOfTombstones || c.Kind == Volume
}

func sortByTime(found []located) {
	slices.SortStableFunc(found, func(a, b located) int { return a.At.Compare(b.At) })
}

// bucketTime returns how long an average bucket lasts.
func (s *search) bucketTime() time.Duration {
	from, to := s.period()
	return to.Sub(from) / time.Duration(len(s.edges)-1)
}

// isAtRetention reports whether a partition's oldest record is of about that
// time. Whatever is typical of that partition would seem to have started then.
func (s *search) isAtRetention(at time.Time) bool {
	tolerance := s.bucketTime()
	return slices.ContainsFunc(s.trimmedAt, func(start time.Time) bool { return at.Sub(start).Abs() <= tolerance })
}

// withoutCauses drops the changes in headers that explain another change of the same time, since that one names them.
func withoutCauses(found []located, tolerance time.Duration) []located {
	all := slices.Clone(found)
	return slices.DeleteFunc(found, func(header located) bool {
		if !header.Path.Within(model.HeaderRoot) {
			return false
		}
		return slices.ContainsFunc(all, func(other located) bool {
			isExplained := slices.ContainsFunc(other.Causes, func(c Cause) bool { return c.Path == header.Path })
			return isExplained && !other.Path.Within(model.HeaderRoot) && other.At.Sub(header.At).Abs() <= 2*tolerance
		})
	})
}

// columnChanges returns the changes in one column. Many of its conditions see each, and the clearest speaks for them.
func (s *search) columnChanges(c *column, isAsked bool) []located {
	var candidates []*candidate
	for _, m := range s.faultMeasures(c) {
		candidates = append(candidates, s.candidates(c, m, nil)...)
	}
	candidates = append(candidates, s.valueCandidates(c, isAsked)...)
	slices.SortStableFunc(candidates, func(a, b *candidate) int { return cmp.Compare(b.clarity(), a.clarity()) })

	var kept []*candidate
	for _, next := range candidates {
		if !slices.ContainsFunc(kept, next.isExplainedBy) {
			kept = append(kept, next)
		}
	}
	found := make([]located, len(kept))
	for i, k := range kept {
		k.joinNewValues(candidates)
		found[i] = k.finish()
	}
	return found
}

// faultMeasures returns the measures of whether a column has values, and of which type.
func (s *search) faultMeasures(c *column) []*measure {
	switch c.path {
	case SchemaPath:
		return nil
	case ErrorPath:
		return []*measure{failureMeasure()}
	default:
		return []*measure{presenceMeasure(c), typeMeasure(c)}
	}
}

// valueCandidates returns the steps in what a column's values are.
func (s *search) valueCandidates(c *column, isAsked bool) []*candidate {
	var found []*candidate
	if c.kindCounts[kindList] > 0 {
		found = s.candidates(c, sizeMeasure(c, Distribution, listSize), nil)
	}
	common := c.commonValues()
	isRoutine := c.path == SchemaPath || c.namesRelease()
	isSkipped := isRoutine && !isAsked
	if isSkipped || common.sampled == 0 || c.path == ErrorPath {
		return found
	}

	// A field of a few dozen ids has hot keys, and one of a handful is an enumeration.
	const maxEnumeratedIDs = 12
	hasManyIDs := c.isID() && common.distinct > maxEnumeratedIDs
	isEnumeration := common.isEnumeration() && !hasManyIDs
	values := valueMeasure(c, func(value cell) (model.Value, bool) {
		if !isEnumeration && !c.isPlaceholder(value) {
			return model.Value{}, false
		}
		return s.privacy.show(c, value)
	})
	var counts histogram
	if isEnumeration && common.distinct > 1 {
		counts = values.histogram(c, s.edges)
		if counts.keepsGettingValues() && !isRoutine {
			return found
		}
	}
	found = append(found, s.candidates(c, values, counts)...)
	if c.path.Within(model.HeaderRoot) && isEnumeration && !isAsked {
		return withoutReplacements(found)
	}

	for _, m := range s.shapeMeasures(c, isEnumeration) {
		found = append(found, s.candidates(c, m, nil)...)
	}
	return found
}

// shapeMeasures returns the measures of how large a column's values are, and of how they are written.
func (s *search) shapeMeasures(c *column, isEnumeration bool) []*measure {
	var measures []*measure
	if c.numberCount() > 0 && !c.isID() && s.privacy.showsNumbers(c) {
		measures = append(measures, sizeMeasure(c, Distribution, numberSize), fractionMeasure())
	}
	if c.kindCounts[kindText] > 0 {
		measures = append(measures, characterMeasure())
	}
	if c.kindCounts[kindText] > 0 && !isEnumeration {
		measures = append(measures, sizeMeasure(c, Format, textSize))
	}
	return measures
}

// withoutReplacements drops the changes in a header that gets new values, as one with the
// names of producers does whenever they restart. If a name only goes, its producer has stopped.
func withoutReplacements(found []*candidate) []*candidate {
	if slices.ContainsFunc(found, func(c *candidate) bool { return c.valueKind() == Appeared && !c.isRecovery }) {
		return nil
	}
	return found
}

// candidates returns the steps in the conditions of a measure that a healthy
// topic would not have. counts is the measure's histogram, or nil if that is yet to be made.
func (s *search) candidates(c *column, m *measure, counts histogram) []*candidate {
	if len(m.conditions) == 0 {
		return nil
	}
	if counts == nil {
		counts = m.histogram(c, s.edges)
	}

	var found []*candidate
	promising := s.promising(m, counts)
	for _, condition := range promising {
		mayEmerge := condition.kind.isFault() || m.values != nil
		isKept := false
		series := counts.series(condition.met)
		jumps := findJumps(series, s.threshold, mayEmerge)
		if s.isSampled {
			jumps = s.withoutSamplingJumps(c, condition, series, jumps)
		}
		for _, j := range jumps {
			if j.isRecovery && !isKept {
				continue // What it ends was no change.
			}
			next := s.newCandidate(c, condition, j)
			isKept = next.isUnusual(counts) && next.strength() >= s.threshold*3/4
			if isKept {
				found = append(found, next)
			}
		}
	}
	if len(found) > 0 || len(promising) == 0 {
		return found
	}

	// A change in a part of the traffic may be too faint in the whole to be told from chance or from a rhythm.
	faint := s.newCandidate(c, promising[0], likeliestJump(counts.series(promising[0].met)))
	faint.isPartial = true
	if faint.isUnusual(counts) && faint.strength() >= s.threshold/3 && faint.isClearInGroup() {
		return []*candidate{faint}
	}
	return nil
}

// promising returns the conditions of a measure whose shares vary most over time, if that is more than by chance.
func (s *search) promising(m *measure, counts histogram) []*condition {
	contrasts := map[*condition]float64{}
	var passed []*condition
	for _, condition := range m.conditions {
		contrasts[condition] = strongestContrast(counts.series(condition.met))
		if contrasts[condition] >= s.threshold/2 {
			passed = append(passed, condition)
		}
	}
	slices.SortStableFunc(passed, func(a, b *condition) int { return cmp.Compare(contrasts[b], contrasts[a]) })
	return passed[:min(len(passed), conditionsPerMeasure)]
}
