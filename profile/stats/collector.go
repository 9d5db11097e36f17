// Package stats computes the statistics of the fields of records, whatever their format.
//
// A field's statistics are exact up to [ExactLimit] distinct values. Past that they
// come from sketches of a fixed size, and the profile marks them as estimates.
// Collectors can be merged, so several workers can share a topic.
//
// Nothing here returns an error. A record that does not decode is counted under its
// cause and changes no field. When a limit keeps something out of a field, the field says so.
package stats

import (
	"bytes"
	"cmp"
	"slices"

	"topiclens/model"
)

// Options must be the same for all collectors that are merged.
type Options struct {
	// Samples is how many sample values each field keeps.
	Samples int
	// Seed decides which values become samples.
	Seed uint64
	// Depth replaces DefaultDepth if it is greater.
	Depth int
	// Schemas holds the topic's own schemas, indexed by [model.Side].
	// Their fields come first in the profile, and appear even if no record has them.
	Schemas [2][]*model.Schema
}

// Collector gathers the statistics of one topic. It is not safe for concurrent use.
type Collector struct {
	options Options
	budget  budget
	buffer  recordBuffer
	records recordCounts

	// slots has an element for each schema met on each side.
	slots []*schemaSlot
	// lastSlot caches, by side, the slot of the last record.
	lastSlot [2]*schemaSlot
	// roots holds, by side, one column for each record type.
	roots    [2]namedColumns
	headers  *column
	nullKeys int64
	// unchecked holds, by side, why some record could not be checked for personal data.
	unchecked [2]error

	// memoryBytes is the last result of MemoryBytes, and valuesSinceSized counts the values added since.
	memoryBytes      int
	valuesSinceSized int
}

// schemaSlot is one schema in which keys or values are written.
type schemaSlot struct {
	// index is the position in Collector.slots, and in the bySchema of every column.
	index int
	side  model.Side
	// schema is nil for the records that have none.
	schema *model.Schema
	// root is shared by all versions of a record type.
	root    *column
	records period
}

// New returns an empty collector.
func New(options Options) *Collector {
	c := &Collector{
		options: options,
		budget:  budget{samplesPerField: options.Samples},
		headers: &column{role: model.RoleRoot},
	}
	c.buffer = recordBuffer{budget: &c.budget, maxDepth: max(options.Depth, DefaultDepth)}

	for side, schemas := range options.Schemas {
		for _, schema := range schemas {
			if schema.Root != nil && !schema.Inferred() {
				c.slotFor(model.Side(side), schema)
			}
		}
	}
	return c
}

// slotFor returns the slot of a schema, and adds one if the schema is new.
func (c *Collector) slotFor(side model.Side, schema *model.Schema) *schemaSlot {
	if last := c.lastSlot[side]; last != nil && last.schema == schema {
		return last
	}

	i := slices.IndexFunc(c.slots, func(slot *schemaSlot) bool { return slot.side == side && slot.schema == schema })
	if i < 0 {
		i = c.addSlot(side, schema)
	}
	c.lastSlot[side] = c.slots[i]
	return c.slots[i]
}

func (c *Collector) addSlot(side model.Side, schema *model.Schema) (index int) {
	recordType := ""
	if schema != nil {
		recordType = schema.Name()
	}
	root := c.roots[side].byName[recordType]
	if root == nil {
		root = &column{name: recordType, role: model.RoleRoot}
		c.roots[side].add(root)
	}

	index = len(c.slots)
	if schema != nil {
		root.inSchema(index).field = schema.Root
	}
	c.slots = append(c.slots, &schemaSlot{index: index, side: side, schema: schema, root: root})
	return index
}

// Add profiles one record. If only its key fails to decode, its value still counts.
func (c *Collector) Add(r *model.DecodableRecord) {
	c.records.addRead(r.Record)
	if r.ValuePayload.IsNull() {
		c.records.tombstones++
		return
	}

	// The samples depend only on the seed and on where each record is in the topic.
	seed := mix(c.options.Seed + uint64(r.Offset)*goldenRatio + uint64(r.Partition)<<48)

	if err := c.addPayload(model.ValueSide, &r.ValuePayload, r.Record, seed); err != nil {
		c.records.addValueFailure(err, r.Position)
		return
	}
	c.records.decoded++
	if misfit := r.ValuePayload.Misfit; misfit != nil {
		c.records.addFailure(misfit.Error(), 1, r.Position)
	}

	if r.KeyPayload.IsNull() {
		c.nullKeys++
	} else if err := c.addPayload(model.KeySide, &r.KeyPayload, r.Record, mix(seed)); err != nil {
		c.records.addFailure("key: "+err.Error(), 1, r.Position)
	}

	if len(r.Headers) > 0 {
		c.buffer.reset(c.headers, 0)
		r.WalkGuessedHeaders(&c.buffer)
		c.commit(r.Record, mix(seed+1))
	}
}

// addPayload profiles a key or a value. If it does not decode, no statistic changes.
func (c *Collector) addPayload(side model.Side, payload *model.Payload, r *model.Record, seed uint64) error {
	if payload.Err != nil {
		return payload.Err
	}

	slot := c.slotFor(side, payload.Schema)
	c.buffer.reset(slot.root, slot.index)
	c.buffer.byFieldNumber = payload.ByFieldNumber
	if err := payload.WalkGuessed(&c.buffer); err != nil {
		c.buffer.removeNewMembers()
		return err
	}

	if payload.Unchecked != nil {
		c.unchecked[side] = payload.Unchecked
	}
	slot.records.add(r.Millis)
	c.commit(r, seed)
	return nil
}

// commit adds the values in the buffer to their columns. Its loop runs for every value
// of every record, so the common case, a scalar that is not sampled, stays inline.
func (c *Collector) commit(r *model.Record, seed uint64) {
	slot := c.buffer.slot
	c.valuesSinceSized += len(c.buffer.values)

	for i := range c.buffer.values {
		buffered := &c.buffer.values[i]
		col := buffered.column
		v := &buffered.value

		col.inSchema(slot).seen++
		col.kinds[v.Kind]++
		if !v.Kind.IsScalar() {
			c.commitContainer(buffered)
			continue
		}
		if v.Kind == model.KindNull {
			continue
		}
		if col.values == nil && !col.ensureValues(&c.budget) {
			col.addUnmeasured(v)
			continue
		}

		traits := col.values.add(v, 1, &c.budget)
		priority := mix(seed + uint64(i)*goldenRatio)
		if col.values.samples.wants(priority, c.budget.samplesPerField) {
			c.addSample(buffered, traits, priority, location{millis: r.Millis, position: r.Position, ordinal: i})
		}
	}

	c.buffer.commitGuesses()
	c.foldGrownColumns()
}

func (c *Collector) commitContainer(buffered *bufferedValue) {
	col := buffered.column
	kind := buffered.value.Kind
	size := model.Int(buffered.value.Int)

	col.caps |= buffered.caps
	if kind == model.KindRecord {
		cmp.Or(col.host, col).inSchema(c.buffer.slot).objects++
	}
	if kind == model.KindUnion || size.Int == unknownSize {
		return
	}
	if size.Int == 0 {
		col.empty++
	}
	if kind != model.KindRecord && col.ensureSizes(&c.budget) {
		col.sizes.add(&size, 1, &c.budget)
	}
}

// addSample keeps a copy of a scalar as a sample of its column, unless it is empty text.
func (c *Collector) addSample(buffered *bufferedValue, traits model.Traits, priority uint64, at location) {
	v := &buffered.value
	if v.Kind.IsText() && len(v.Bytes) == 0 {
		return
	}

	example := model.Example{Value: *v, Traits: traits}
	example.Value.Bytes = bytes.Clone(c.budget.shorten(v))
	example.Cut = len(example.Value.Bytes) < len(v.Bytes)

	added := sample{Example: example, priority: priority, location: at}
	buffered.column.values.samples.add(added, c.budget.samplesPerField)
}

// foldGrownColumns turns objects into maps if their new members show that their keys are data.
// The check reads every member, so it runs only once for each checkInterval new ones.
func (c *Collector) foldGrownColumns() {
	const checkInterval = 32
	for _, col := range c.buffer.grown {
		if len(col.members.list) < col.membersAtLastCheck+checkInterval {
			continue
		}
		col.membersAtLastCheck = len(col.members.list)
		if col.keysAreData(minKeysToFoldEarly) {
			col.foldIntoMap(&c.budget)
		}
	}
}

// Merge adds what another collector has gathered, and leaves that one unchanged.
func (c *Collector) Merge(other *Collector) { c.merge(other, false) }

// Absorb is [Collector.Merge] for a collector that is not used again. It saves copying that one's values.
func (c *Collector) Absorb(other *Collector) { c.merge(other, true) }

func (c *Collector) merge(other *Collector, absorb bool) {
	c.records.merge(&other.records)
	c.nullKeys += other.nullKeys

	ourSlots := make([]int, len(other.slots))
	for i, theirs := range other.slots {
		ours := c.slotFor(theirs.side, theirs.schema)
		ours.records.merge(theirs.records)
		ourSlots[i] = ours.index
	}

	for side := range c.roots {
		c.unchecked[side] = cmp.Or(c.unchecked[side], other.unchecked[side])
		for _, theirs := range other.roots[side].list {
			c.roots[side].byName[theirs.name].merge(theirs, mergeOptions{ourSlots: ourSlots, absorb: absorb}, &c.budget)
		}
	}
	c.headers.merge(other.headers, mergeOptions{absorb: absorb}, &c.budget)
}

// Profile computes the statistics. It may turn objects into maps, which cannot be undone.
// To profile a collector that will get more records, merge it into a new one first.
func (c *Collector) Profile() *model.Profile {
	builder := profileBuilder{collector: c, fields: []model.FieldProfile{}}
	builder.addSide(model.ValueSide)
	builder.addSide(model.KeySide)
	builder.addHeaders()

	profile := &model.Profile{Sample: c.records.summary(), Fields: builder.fields}
	profile.Sample.Schemas = builder.schemaUses()
	for side, reason := range c.unchecked {
		// Bytes that a guess reads are checked through what it finds in them.
		if root := profile.Field(model.Side(side).Root()); root == nil || root.Guess == nil {
			profile.Unchecked[side] = reason
		}
	}
	return profile
}

// Schemas returns the schemas in which the keys or the values of the records were written.
func (c *Collector) Schemas(side model.Side) []*model.Schema {
	var schemas []*model.Schema
	for _, slot := range c.slots {
		if slot.isUsedOn(side) {
			schemas = append(schemas, slot.schema)
		}
	}
	return schemas
}

// MemoryBytes returns about how many bytes the collector holds for the values of its fields. It is cheap
// to call often, because it measures again only after many values. The same records give the same result.
func (c *Collector) MemoryBytes() int {
	const valuesBetweenSizings = 1 << 15
	if c.valuesSinceSized < valuesBetweenSizings {
		return c.memoryBytes
	}

	c.valuesSinceSized = 0
	c.memoryBytes = c.headers.memoryBytes()
	for _, roots := range c.roots {
		for _, root := range roots.list {
			c.memoryBytes += root.memoryBytes()
		}
	}
	return c.memoryBytes
}

// isUsedOn reports whether the slot has a schema in which one side of some record was written.
func (s *schemaSlot) isUsedOn(side model.Side) bool {
	return s.side == side && s.schema != nil && s.records.count > 0
}
