package stats

import (
	"cmp"
	"math"
	"slices"
	"unicode/utf8"

	"topiclens/model"
	"topiclens/profile/finding"
)

// topCount is how many of the most frequent values are reported.
const topCount = 10

// values gathers the scalars of one field. While they are few enough to tally,
// every statistic is worked out from the tally when asked for.
type values struct {
	count, empty      int64
	shortest, longest int
	traits            model.TraitCounts
	tally             tally
	// sketch takes over when the tally overflows.
	sketch  *sketch
	samples samples
	// areKeys is set for the keys of a map, which can say what its values are.
	areKeys bool
}

// sketch holds what a pruned tally cannot answer.
type sketch struct {
	distinct *distinct
	// waiting keys go into distinct together, which is cheaper than one at a time among other work.
	waiting []uint64
	ordered
}

func (s *sketch) see(key uint64) {
	if s.waiting = append(s.waiting, key); len(s.waiting) == 128 {
		s.flush()
	}
}

func (s *sketch) flush() {
	for _, key := range s.waiting {
		s.distinct.see(key)
	}
	s.waiting = s.waiting[:0]
}

// add counts a value n times.
func (s *values) add(v *model.Value, n int64, b *budget) model.Traits {
	key := identify(v)
	e := s.tally.find(key)
	if e == nil {
		e = s.admit(key, v, b)
		if e.traits = finding.Classify(v); s.areKeys {
			e.traits |= finding.ClassifyKey(v.Bytes)
		}
		if v.Kind.IsText() {
			length := len(v.Bytes)
			if v.Kind != model.KindBytes && (length > s.longest || length < 4*min(s.shortest, math.MaxInt32)) {
				length = utf8.RuneCount(v.Bytes)
			}
			s.shortest, s.longest = min(s.shortest, length), max(s.longest, length)
		}
	}
	e.count += n
	s.count += n
	s.traits.Add(e.traits, n)
	if v.Kind.IsText() && len(v.Bytes) == 0 {
		s.empty += n
	}
	if s.sketch != nil && (!v.Kind.IsText() || e.traits&model.TraitTime != 0) {
		s.sketch.add(v, e.traits, n)
	}
	return e.traits
}

func (s *values) admit(key uint64, v *model.Value, b *budget) *entry {
	if s.sketch == nil && len(s.tally.entries) == ExactLimit {
		s.startSketch()
	}
	if s.sketch != nil {
		s.sketch.see(key)
		if len(s.tally.entries) >= frequentLimit {
			s.tally.prune(b)
		}
	}
	return s.tally.admit(key, v, b)
}

func (s *values) startSketch() {
	s.sketch = &sketch{distinct: new(distinct), ordered: ordered{sampled: true}}
	s.sketch.addTally(&s.tally)
	for i := range s.tally.entries {
		s.sketch.see(s.tally.entries[i].key)
	}
}

// merge adds what another collector gathered, leaving that unchanged.
func (s *values) merge(other *values, b *budget) {
	fresh := s.count == 0
	s.count, s.empty = s.count+other.count, s.empty+other.empty
	s.shortest, s.longest = min(s.shortest, other.shortest), max(s.longest, other.longest)
	for i, n := range other.traits {
		s.traits[i] += n
	}
	s.samples.merge(&other.samples, b.samples)

	if other.sketch != nil {
		if s.sketch == nil {
			s.startSketch()
		}
		s.sketch.distinct.merge(other.sketch.distinct)
		for _, key := range other.sketch.waiting {
			s.sketch.see(key)
		}
		s.sketch.merge(&other.sketch.ordered)
	}
	if fresh {
		s.tally = other.tally.clone()
		b.text += len(s.tally.text)
		return
	}
	for i := range s.tally.entries {
		s.tally.entries[i].credit += other.tally.floor
	}
	s.tally.floor += other.tally.floor
	for i := range other.tally.entries {
		theirs := &other.tally.entries[i]
		v := other.tally.value(theirs)
		e := s.tally.find(theirs.key)
		if e == nil {
			e = s.admit(theirs.key, &v, b)
			e.traits, e.cut = theirs.traits, e.cut || theirs.cut
		}
		e.count += theirs.count
		if s.sketch != nil && other.sketch == nil {
			s.sketch.add(&v, theirs.traits, theirs.count)
		}
	}
}

func (s *values) summary() *model.Values {
	out := &model.Values{
		Count: s.count, Distinct: int64(len(s.tally.entries)), Traits: s.traits, Top: s.top(), Samples: s.samples.inOrder(),
	}
	if s.shortest <= s.longest {
		out.Length = &model.Bounds{Min: s.shortest, Max: s.longest}
	}
	order := &ordered{}
	if s.sketch != nil {
		order = &s.sketch.ordered
		s.sketch.flush()
		out.Estimated = true
		out.Distinct = min(max(s.sketch.distinct.estimate(), ExactLimit+1), s.count)
	} else {
		order.addTally(&s.tally)
	}
	out.NaN, out.Infinite = order.nan, order.infinite
	// A few dates among other text are no range.
	if order.numbers.count > 0 {
		out.Range = order.numbers.distribution()
	} else if 2*order.times.count > s.count-s.empty {
		out.Range = order.times.distribution()
	}
	return out
}

// lacks returns the symbols that certainly never occurred. JSON's enums can hold numbers too.
func (s *values) lacks(symbols []string) (unused []string) {
	for _, symbol := range symbols {
		text := model.String([]byte(symbol))
		number, isNumber := model.ParseNumber(text.Bytes)
		if s.sketch == nil && s.tally.find(identify(&text)) == nil && (!isNumber || s.tally.find(identify(&number)) == nil) {
			unused = append(unused, symbol)
		}
	}
	return unused
}

// top lists the most frequent values. Ties go by value, so that the order of
// arrival does not show. A count that pruning could explain is left out.
func (s *values) top() []model.Frequency {
	t := &s.tally
	before := func(a, b *entry) int {
		if a.count != b.count {
			return cmp.Compare(b.count, a.count)
		}
		return model.Compare(t.value(a), t.value(b))
	}
	var best []*entry
	for i := range t.entries {
		e := &t.entries[i]
		if e.count <= t.floor || len(best) == topCount && before(e, best[topCount-1]) >= 0 {
			continue
		}
		at, _ := slices.BinarySearchFunc(best, e, before)
		best = slices.Insert(best[:min(len(best), topCount-1)], at, e)
	}
	top := make([]model.Frequency, len(best))
	for i, e := range best {
		top[i] = model.Frequency{Example: model.Example{Value: t.value(e).Clone(), Cut: e.cut, Traits: e.traits}, Count: e.count}
	}
	return top
}
