package change

import (
	"cmp"
	"context"
	"slices"
	"time"

	"topiclens/model"
	"topiclens/model/diag"
	"topiclens/model/fieldpath"
	"topiclens/profile"
	"topiclens/profile/finding"
	"topiclens/profile/scan"
)

const (
	// DefaultMaxBytes is what a search may fetch unless it is told otherwise.
	DefaultMaxBytes = 256_000_000

	// A table has at most maxRows, and fewer if they would have more than maxCells.
	maxRows  = 250_000
	maxCells = 4_000_000
	// maxColumns is how many fields are searched.
	maxColumns = 2000
	// maxNamedKeys is how many different keys a map may have for each to get a column.
	maxNamedKeys = 32
)

// Options say what to search.
type Options struct {
	// Selection may narrow the records by time, partition and filter. Its Size and Strategy are not used.
	Selection model.Selection
	// Field, if set, is the path of the only field to search, together with those below it.
	Field string
	// MaxBytes caps what is fetched. The default is [DefaultMaxBytes].
	MaxBytes int64
	// Progress, if set, is told how many records have been read.
	Progress func(records int64)
	// Interim, if set, gets a result for the records so far, now and then during a long read.
	Interim func(*Result)
}

// Result is what a search found.
type Result struct {
	Topic model.Topic
	// Changes are in order of time.
	Changes []Change
	// Selection is what was read, and Sample says what that covered. Reads around the changes are not counted.
	Selection model.Selection
	Sample    model.Sample
	// Searched counts the records that were compared. If a read stopped early, it leaves out the newest.
	Searched int64
	// Untimed counts the records that were left out because they have no timestamp.
	Untimed int64
	// IsCapped is set if the records have more fields than were searched.
	IsCapped bool
	// Timeline holds the records that were read, which can take tens of megabytes. It is nil if there are none.
	Timeline *Timeline
}

// Find searches a topic for changes. It reads all of the selection if that fits its limits.
// Otherwise it reads an even sample, and then the records around each change. The result is never nil.
func Find(ctx context.Context, reader *profile.TopicReader, options Options) (*Result, error) {
	f, err := newFinder(ctx, reader, options)
	if err != nil {
		return &Result{Topic: *reader.Topic(), Selection: options.Selection}, err
	}
	t, coverage := f.read(ctx, f.request, f.reportProgress())
	result, err := f.searchTable(ctx, t, &coverage)
	return result, diag.First(coverage.Err, err)
}

// reportProgress returns what a read calls to give the options their progress and their interim results.
func (f *finder) reportProgress() progressFunc {
	// Each interim result costs a whole search, so they come ever more seldom.
	start := time.Now()
	due := time.Second
	return func(records int64, rowsSoFar func() *table) {
		if f.options.Progress != nil {
			f.options.Progress(records)
		}
		if f.options.Interim == nil || time.Since(start) < due {
			return
		}
		unfinished := scan.Coverage{Selection: f.request.Selection, Ranges: f.request.Topic.Ranges.Value}
		unfinished.Partial = []string{"still reading"}
		// A field that is not there may yet come.
		if result, err := f.searchTable(context.Background(), rowsSoFar(), &unfinished); err == nil {
			f.options.Interim(result)
		}
		due = 2 * time.Since(start)
	}
}

// searchTable returns the changes in the table of a read.
func (f *finder) searchTable(ctx context.Context, t *table, coverage *scan.Coverage) (*Result, error) {
	result := &Result{Topic: f.request.Topic}
	result.describe(t, coverage)
	if len(t.rows) == 0 {
		return result, nil
	}
	if !coverage.IsComplete() {
		t.truncate(commonEnd(t, coverage))
	}
	result.Searched = int64(len(t.rows))

	columns := t.columns
	isAsked := f.options.Field != ""
	if isAsked {
		var err error
		columns, err = t.columnsAt(f.field)
		if err != nil {
			return result, err
		}
	}
	s := &search{
		table:       t,
		privacy:     newPrivacy(f.masker, f.quick, t),
		isSampled:   !coverage.Exhausted,
		isFiltered:  coverage.Selection.Where != "",
		isCompacted: result.Topic.Compacted(),
		trimmedAt:   trimmedAt(t, &result.Topic, coverage.Selection),
	}
	found, err := s.run(columns, isAsked)
	if s.isSampled && coverage.IsComplete() {
		f.readClosely(ctx, s, found)
	}

	for _, change := range found {
		result.Changes = append(result.Changes, change.Change)
	}
	result.Timeline = newTimeline(s, found)
	result.Sample.FetchedBytes = f.request.Budget.Spent()
	return result, err
}

func (r *Result) describe(t *table, coverage *scan.Coverage) {
	r.Selection = coverage.Selection
	r.Untimed = t.untimed
	r.IsCapped = t.isCapped
	coverage.Describe(&r.Sample)
	r.Sample.Read = int64(len(t.rows)) + t.untimed
	if len(t.rows) > 0 {
		r.Sample.From = t.timeOf(0)
		r.Sample.To = t.timeOf(len(t.rows))
	}
	r.Sample.OpenTransactions = r.Topic.OpenTransactions(r.Selection.Partitions...)
	r.Sample.PartitionsRead = len(t.firstRows())
}

// firstRows returns the oldest row of each partition.
func (t *table) firstRows() map[int32]int {
	first := map[int32]int{}
	for i, r := range slices.Backward(t.rows) {
		first[r.Partition] = i
	}
	return first
}

// trimmedAt returns the time of the first row of each partition whose older records retention has removed.
func trimmedAt(t *table, topic *model.Topic, selection model.Selection) []time.Time {
	var times []time.Time
	for partition, first := range t.firstRows() {
		offsets, _ := topic.Range(partition)
		// The first record of a window or of a filter's matches may lie anywhere.
		const maxMarkers = 10
		isOldest := t.rows[first].Offset <= offsets.Start+maxMarkers || !selection.IsWindow()
		if offsets.Start > 0 && isOldest {
			times = append(times, t.timeOf(first))
		}
	}
	return times
}

// commonEnd returns the row up to which a read that stopped early has the records of all its partitions.
// After it, whatever is typical of the partitions that were behind would seem to have ended.
func commonEnd(t *table, coverage *scan.Coverage) int {
	// A sample takes the newest record of each partition first, so the one before that says how far it got.
	last := map[int32]int{}
	beforeLast := map[int32]int{}
	for i, r := range t.rows {
		if previous, isKnown := last[r.Partition]; isKnown {
			beforeLast[r.Partition] = previous
		}
		last[r.Partition] = i
	}

	end := len(t.rows)
	for _, offsets := range coverage.Ranges {
		row, wasRead := beforeLast[offsets.Partition]
		if wasRead && offsets.End-t.rows[row].Offset > max(2, (offsets.End-offsets.Start)/50) {
			end = min(end, row+1)
		}
	}
	return end
}

// columnsAt returns the columns at and below a path that a user typed.
func (t *table) columnsAt(field fieldpath.Path) ([]*column, error) {
	top := t.columnAt(field)
	if top != nil {
		return slices.DeleteFunc(slices.Clone(t.columns), func(c *column) bool { return !c.isWithin(top) }), nil
	}

	var names []string
	for _, c := range t.columns {
		names = append(names, PathText(c.path))
	}
	err := diag.Errorf(diag.Usage, "no field %s in the records that were read", field)
	if nearest := model.Nearest(field.String(), names); nearest != "" {
		return nil, err.WithHintf("did you mean %s?", nearest)
	}
	return nil, err.WithHint("topiclens profile lists the fields of a topic")
}

// columnAt returns the column that a path names, or nil. As in a filter, it may leave out Connect's "payload".
func (t *table) columnAt(field fieldpath.Path) *column {
	if field.Root == VolumePath {
		return t.byPath[PartitionPath]
	}
	field = field.Without(model.RoleBranch)
	if exact := t.byPath[field.Text()]; exact != nil {
		return exact
	}
	if i := slices.IndexFunc(t.columns, func(c *column) bool { return PathText(c.path) == field.String() }); i >= 0 {
		return t.columns[i]
	}

	payload := fieldpath.Step{Role: model.RoleMember, Name: model.PayloadMember}
	enveloped := fieldpath.Path{Root: field.Root, Steps: slices.Concat([]fieldpath.Step{payload}, field.Steps)}
	for _, wanted := range []fieldpath.Path{field, enveloped} {
		for _, c := range t.columns {
			if path := fieldpath.Of(c.path); path.Root == wanted.Root && wanted.Matches(path.Steps) {
				return c
			}
		}
	}
	return nil
}

// finder is one search of a topic, whose reads share a byte budget.
type finder struct {
	options Options
	field   fieldpath.Path
	scanner *scan.Scanner
	// request is that of the first read.
	request scan.Request
	layout  layout
	quick   *model.Profile
	masker  *finding.Masker
}

func newFinder(ctx context.Context, reader *profile.TopicReader, options Options) (*finder, error) {
	var field fieldpath.Path
	if options.Field != "" {
		var err error
		field, err = fieldpath.Parse(options.Field)
		if err != nil {
			return nil, err
		}
	}
	quick, err := reader.QuickProfile(ctx)
	if err != nil {
		return nil, err
	}
	masker, err := reader.Masker(ctx)
	if err != nil {
		return nil, err
	}
	request, err := reader.Request(ctx, options.Selection)
	if err != nil {
		return nil, err
	}

	f := &finder{
		options: options,
		field:   field,
		scanner: reader.Scanner(),
		request: request,
		layout:  layoutFor(quick.Profile),
		quick:   quick.Profile,
		masker:  masker,
	}
	maxBytes := cmp.Or(options.MaxBytes, DefaultMaxBytes)
	f.request.Budget = scan.NewByteBudget(maxBytes)
	f.request.Selection.Strategy = model.Stratified
	f.request.Selection.Size = sampleRows(ctx, reader, len(quick.Profile.Fields), maxBytes)
	return f, nil
}

// layoutFor leaves room for as many fields again as the newest records have.
func layoutFor(quick *model.Profile) layout {
	const spareColumns = 100
	l := layout{maxColumns: min(maxColumns, 2*len(quick.Fields)+spareColumns), isMap: map[model.Path]bool{}}
	for i := range quick.Fields {
		keys := &quick.Fields[i]
		if keys.Role != model.RoleKeys || keys.Parent < 0 {
			continue
		}
		hasFewKeys := keys.Values != nil && keys.Values.Distinct <= maxNamedKeys
		if !hasFewKeys || keys.Withheld || keys.Personal() != nil {
			l.isMap[columnPath(quick.Fields[keys.Parent].Path)] = true
		}
	}
	return l
}

// sampleRows returns how many records fit in a table and in the byte budget.
func sampleRows(ctx context.Context, reader *profile.TopicReader, fields int, maxBytes int64) int64 {
	const (
		metadataColumns = 6
		// A sample fetches whole batches for its short runs, and must leave something for the close reads.
		sampleOverhead = 4
		// Even a small sample may fetch smallSampleBytes, to make its runs short.
		smallSampleBytes = 2 << 20
		minRows          = 375
		usualBytes       = 1000
	)
	rows := int64(min(maxRows, maxCells/(min(fields, maxColumns)+metadataColumns)))
	recordBytes, isKnown := reader.RecordSize(ctx)
	if !isKnown {
		recordBytes = usualBytes
	}
	if recordBytes*float64(reader.Topic().Offsets()) <= 0.9*float64(maxBytes) {
		return rows
	}
	return min(rows, max(minRows, int64(float64(maxBytes-smallSampleBytes)/sampleOverhead/recordBytes)))
}

// progressFunc is told how many records a read has got. It may ask for their table, which takes a while.
type progressFunc func(records int64, rowsSoFar func() *table)

// read returns the table of a request. progress may be nil.
func (f *finder) read(ctx context.Context, request scan.Request, progress progressFunc) (*table, scan.Coverage) {
	// The scan has ended before the table is made, so that its cells can be freed as they are copied.
	all, coverage := f.collect(ctx, request, progress)
	return all.table(), coverage
}

// collect returns the unsorted rows of a request.
func (f *finder) collect(ctx context.Context, request scan.Request, progress progressFunc) (*collector, scan.Coverage) {
	var rows *scan.Scan[*collector]
	merge := func() *collector {
		all := newCollector(f.layout)
		rows.MergeInto(all)
		return all
	}
	config := scan.Config[*collector]{NewConsumer: func() *collector { return newCollector(f.layout) }}
	if progress != nil {
		rowsSoFar := func() *table { return merge().table() }
		config.Progress = func(records int64) { progress(records, rowsSoFar) }
	}

	rows = scan.New(f.scanner, config)
	defer rows.Close()
	coverage := rows.Read(ctx, request)
	return merge(), coverage
}

// readClosely replaces the first record of each change, which is only the first in the sample, with the first of
// all. Where the budget or a failure prevents that, the change keeps its time, and is marked as approximate.
func (f *finder) readClosely(ctx context.Context, s *search, found []located) {
	// Each read that is itself a sample narrows the next.
	const maxReads = 3
	for i := range found {
		change := &found[i]
		change.IsApproximate = true
		sample := s.table
		reach := 2 * s.edges[1]
		for range maxReads {
			row := sample.rowAt(change.At)
			around := span{max(0, row-reach), min(len(sample.rows), row+reach)}
			closer, coverage := f.read(ctx, f.narrowed(sample, around), nil)
			rows := closer.between(sample.timeOf(around.start), sample.timeOf(around.end).Add(time.Millisecond))
			first, ok := change.locate(closer, rows)
			hidesRate := change.Kind == Volume && !coverage.Exhausted
			if !ok || hidesRate || !coverage.IsComplete() {
				break
			}
			change.setFirst(closer, first)
			if coverage.Exhausted {
				change.IsApproximate = false
				break
			}
			sample = closer
			reach = max(1, len(closer.rows)/32)
		}
	}
	sortByTime(found)
}

// narrowed returns a request for the offsets between the rows of a sample that lie on either side of some.
// A window of time would cost more, since the offsets after it must be checked for late timestamps.
func (f *finder) narrowed(sample *table, rows span) scan.Request {
	request := f.request
	ranges := slices.Clone(request.Topic.Ranges.Value)
	byPartition := map[int32]*model.OffsetRange{}
	for i := range ranges {
		byPartition[ranges[i].Partition] = &ranges[i]
	}

	for _, before := range sample.rows[:rows.start] {
		byPartition[before.Partition].Start = before.Offset
	}
	for _, after := range slices.Backward(sample.rows[rows.end:]) {
		offsets := byPartition[after.Partition]
		offsets.End = max(offsets.Start, after.Offset)
	}
	request.Topic.Ranges = model.Known(ranges)
	return request
}
