package stats

import (
	"cmp"
	"math"
	"slices"

	"topiclens/model"
)

const (
	// maxFrequent is how many values a field counts once it is past ExactLimit.
	// Whenever it has that many, it drops the rarer half or more.
	maxFrequent = 1024
	// topCount is how many of the most frequent values are reported.
	topCount = 10
)

// valueCounts counts how often each distinct value occurs. It is exact until it is first pruned. From
// then on it keeps only the frequent values, as in the Misra-Gries algorithm, and its counts are lower bounds.
//
// It is a hash table with open addressing. Unlike a map, its slices hold
// no pointers for the garbage collector to trace, and can be pruned in place.
type valueCounts struct {
	entries []countEntry
	// index has a power of two of slots.
	index []indexSlot
	// text holds the bytes of all entries.
	text []byte
	// maxDropped is the most that a value which has no entry can have occurred.
	maxDropped int64
	// seen is nil until the first prune.
	seen *sightings
}

// indexSlot is zero if it is free. Otherwise its low 16 bits are a position in the entries, plus one.
// Its high 16 bits are those of the entry's hash, so that a miss need not load the entry.
type indexSlot uint32

func newIndexSlot(hash uint64, position int) indexSlot {
	return indexSlot(hash>>48)<<16 | indexSlot(position+1)
}

func (s indexSlot) mayHold(hash uint64) bool { return s>>16 == indexSlot(hash>>48) }

func (s indexSlot) position() uint16 { return uint16(s) - 1 }

// countEntry is a value without pointers, and its count.
type countEntry struct {
	hash  uint64
	count int64
	// maxMissed is how often the value can have occurred before it was added: maxDropped at that time.
	maxMissed int64
	// data is the value's Int. If hasText is set, it is the place of its bytes in the text: start<<32 | size.
	data    int64
	traits  model.Traits
	scale   int16
	kind    model.Kind
	single  bool
	hasText bool
	// isCut is set if only the start of the bytes was kept.
	isCut bool
}

// maxCount returns the most that the value can have occurred.
func (e *countEntry) maxCount() int64 { return e.count + e.maxMissed }

// storeText appends the entry's bytes to text, and returns the longer text.
func (e *countEntry) storeText(text, bytes []byte) []byte {
	e.hasText = true
	e.data = int64(len(text))<<32 | int64(len(bytes))
	return append(text, bytes...)
}

func newValueCounts() valueCounts { return valueCounts{index: make([]indexSlot, 8)} }

// find returns the entry with a hash, or nil. It runs for every value, and is just small enough to be inlined.
func (c *valueCounts) find(hash uint64) *countEntry {
	mask := uint64(len(c.index) - 1)
	for i := hash & mask; c.index[i] != 0; i = (i + 1) & mask {
		entry := &c.entries[c.index[i].position()]
		if c.index[i].mayHold(hash) && entry.hash == hash {
			return entry
		}
	}
	return nil
}

// contains reports whether a value has an entry.
func (c *valueCounts) contains(v model.Value) bool { return c.find(hashValue(&v)) != nil }

// insert adds an entry with a count of zero for a value that has none.
func (c *valueCounts) insert(hash uint64, v *model.Value, b *budget) *countEntry {
	if len(c.entries) == cap(c.entries) && len(c.entries) < maxFrequent {
		c.grow()
	}
	// The index is kept at most a third full, so that probes stay short.
	if 3*len(c.entries) >= len(c.index) {
		c.rebuildIndex(2 * len(c.index))
	}

	position := len(c.entries)
	c.entries = append(c.entries, countEntry{})
	c.addToIndex(hash, position)
	if c.seen != nil {
		c.seen.add(hash)
	}

	entry := &c.entries[position]
	entry.hash = hash
	entry.maxMissed = c.maxDropped
	entry.data = v.Int
	entry.scale = v.Scale
	entry.kind = v.Kind
	entry.single = v.Single

	if v.Kind.IsText() || v.Bytes != nil {
		kept := b.shorten(v)
		entry.isCut = len(kept) < len(v.Bytes)
		c.text = entry.storeText(c.text, kept)
		b.textBytes += len(kept)
	}
	return entry
}

// grow makes room for four times the entries, up to maxFrequent. With the
// smaller steps of append, a small topic would spend much of its time on copying.
func (c *valueCounts) grow() {
	room := 4
	for room <= len(c.entries) {
		room *= 4
	}
	c.entries = append(make([]countEntry, 0, room), c.entries...)
	c.rebuildIndex(4 * room)
}

func (c *valueCounts) addToIndex(hash uint64, position int) {
	mask := uint64(len(c.index) - 1)
	i := hash & mask
	for c.index[i] != 0 {
		i = (i + 1) & mask
	}
	c.index[i] = newIndexSlot(hash, position)
}

func (c *valueCounts) rebuildIndex(slots int) {
	if slots == len(c.index) {
		clear(c.index)
	} else {
		c.index = make([]indexSlot, slots)
	}
	for position := range c.entries {
		c.addToIndex(c.entries[position].hash, position)
	}
}

// value returns an entry's value. Its bytes are valid only until the next prune.
func (c *valueCounts) value(entry *countEntry) model.Value {
	v := model.Value{Kind: entry.kind, Scale: entry.scale, Single: entry.single, Int: entry.data}
	if entry.hasText {
		start := entry.data >> 32
		size := entry.data & math.MaxUint32
		v.Int = 0
		v.Bytes = c.text[start : start+size]
	}
	return v
}

// markIfUnseen reports whether a value has no entry and comes for the first time since the last prune, and
// remembers that it has come. Such a value need not be counted. Before the first prune, it always reports false.
func (c *valueCounts) markIfUnseen(hash uint64) bool { return c.seen != nil && c.seen.add(hash) }

// needsPruning reports whether maxFrequent values have an entry, or have been seen since the last prune.
func (c *valueCounts) needsPruning() bool {
	hasSeenMany := c.seen != nil && c.seen.count >= maxFrequent
	return len(c.entries) >= maxFrequent || hasSeenMany
}

// prune drops the rarer values, so that at most half of maxFrequent are left.
func (c *valueCounts) prune(b *budget) {
	c.raiseMaxDropped()

	entries := c.entries[:0]
	text := c.text[:0]
	if cap(entries) > 2*maxFrequent {
		// The first prune frees the memory of the exact counts.
		entries = make([]countEntry, 0, maxFrequent)
		text = nil
	}

	for i := range c.entries {
		entry := &c.entries[i]
		if entry.maxCount() <= c.maxDropped {
			continue
		}
		if entry.hasText {
			text = entry.storeText(text, c.value(entry).Bytes)
		}
		entries = append(entries, *entry)
	}

	b.textBytes -= len(c.text) - len(text)
	c.entries = entries
	c.text = text
	c.rebuildIndex(4 * maxFrequent)
	c.resetSightings()
}

// resetSightings forgets the values that have no entry. Each of them can then go uncounted once more.
func (c *valueCounts) resetSightings() {
	if c.seen == nil {
		c.seen = new(sightings)
	}
	*c.seen = sightings{}
	for i := range c.entries {
		c.seen.add(c.entries[i].hash)
	}
	c.maxDropped++
}

// raiseMaxDropped raises maxDropped until at most half of maxFrequent values are above it.
func (c *valueCounts) raiseMaxDropped() {
	const maxKept = maxFrequent / 2
	if len(c.entries) <= maxKept {
		return
	}

	var buffer [maxFrequent]int64
	above := buffer[:0]
	for i := range c.entries {
		if count := c.entries[i].maxCount(); count > c.maxDropped {
			above = append(above, count)
		}
	}
	if len(above) > maxKept {
		slices.Sort(above)
		c.maxDropped = above[len(above)-maxKept-1]
	}
}

// widenError allows for every value having occurred n more times than was counted.
func (c *valueCounts) widenError(n int64) {
	for i := range c.entries {
		c.entries[i].maxMissed += n
	}
	c.maxDropped += n
}

// top returns the most frequent values. Ties are ordered by value, so that the order of the
// records does not show. A value is left out if one that was dropped could be as frequent.
func (c *valueCounts) top() []model.Frequency {
	compare := func(a, b *countEntry) int {
		if a.count != b.count {
			return cmp.Compare(b.count, a.count)
		}
		return model.Compare(c.value(a), c.value(b))
	}

	var best []*countEntry
	for i := range c.entries {
		entry := &c.entries[i]
		if entry.count <= c.maxDropped {
			continue
		}
		if len(best) == topCount && compare(entry, best[topCount-1]) >= 0 {
			continue
		}
		position, _ := slices.BinarySearchFunc(best, entry, compare)
		best = insertBounded(best, position, entry, topCount)
	}

	top := make([]model.Frequency, len(best))
	for i, entry := range best {
		example := model.Example{Value: c.value(entry).Clone(), Cut: entry.isCut, Traits: entry.traits}
		top[i] = model.Frequency{Example: example, Count: entry.count}
	}
	return top
}

func (c *valueCounts) clone() valueCounts {
	clone := valueCounts{
		entries:    slices.Clone(c.entries),
		index:      slices.Clone(c.index),
		text:       slices.Clone(c.text),
		maxDropped: c.maxDropped,
	}
	if c.seen != nil {
		clone.seen = new(*c.seen)
	}
	return clone
}
