package page

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"slices"

	"topiclens/model"
	"topiclens/model/fieldpath"
	"topiclens/profile"
	"topiclens/ui/text"
	"topiclens/ui/widget"
)

const (
	// maxRecordRows is how many rows one record can have.
	maxRecordRows = 20_000
	// maxShownBytes is how much of a hex dump or of a long text is shown.
	maxShownBytes = 64 << 10
)

// Record shows one record as a tree or in hex. It steps through the list that it was opened from.
type Record struct {
	size
	// records is the page below.
	records *Records
	record  *profile.Record
	showHex bool
	// folded has the IDs of the folded rows. It lasts from one record to the next.
	folded map[string]bool

	list *listView[*nodeRow]
	// The rows are rebuilt when what they should be made from differs from this.
	source recordSource
}

type recordSource struct {
	view    *model.View
	showHex bool
	width   int
}

// nodeRow is a value in the tree, or a line of plain text if node is nil.
type nodeRow struct {
	// id is the names from the root down to the node, such as "value.lines.[0].sku".
	id string
	// path is the node's path in a filter.
	path  fieldpath.Path
	node  *model.Node
	depth int
	name  string
	value widget.Line
}

// newRecord returns the page for the current record of a list.
func newRecord(records *Records) *Record {
	records.hasOpenRecord = true
	p := &Record{records: records, folded: map[string]bool{}}
	p.record, _ = records.list.Current()
	p.list = newListView(records.cluster.host, listOptions[*nodeRow]{
		id:         func(row *nodeRow) string { return row.id },
		searchText: func(row *nodeRow) string { return row.id + " " + row.value.String() },
	})
	return p
}

// Sync implements [Page].
func (p *Record) Sync(width, height int) {
	p.size = size{width, height}
	source := recordSource{view: p.records.view(p.record), showHex: p.showHex, width: width}
	if source != p.source {
		p.source = source
		p.rebuild()
	}
	p.list.Resize(height - 1)
}

func (p *Record) rebuild() {
	view := p.source.view
	builder := &recordRowBuilder{folded: p.folded, width: p.width, showHex: p.showHex, masked: view.Masked}
	builder.addOrigin(view)
	if view.Misfit != nil {
		builder.addText(warn("! " + text.Cause(view.Misfit)))
	}
	// A side that does not decode says so itself.
	if view.Withheld != nil && view.Err == nil && view.KeyErr == nil {
		builder.addText(paragraph(widget.Warn, "! withheld, because "+view.Withheld.Error(), p.width-gutter)...)
	}
	if comparison := p.compare(); comparison != nil {
		builder.addText(comparison.draw(p.tableWidth())...)
		builder.changes = comparison.byNode()
	}
	builder.addSide(recordSide{
		name: "value",
		node: view.Value,
		raw:  view.Record.Value,
		size: p.record.SideSize(model.ValueSide),
		err:  view.Err,
	})
	builder.addSide(recordSide{
		name: "key",
		root: model.KeyRoot,
		node: view.Key,
		raw:  view.Record.Key,
		size: p.record.SideSize(model.KeySide),
		err:  view.KeyErr,
	})
	if len(view.Headers.Children) > 0 {
		builder.addRoot(view.Headers, "headers", model.HeaderRoot)
	}
	if builder.isFull() {
		builder.addText(dim("and more; fold something, or save the record with ctrl+s"))
	}
	p.list.setRows(builder.rows)
}

// Actions implements [Page].
func (p *Record) Actions() []Action {
	host := p.records.cluster.host
	rawHint := "hex"
	if p.showHex {
		rawHint = "tree"
	}
	fileName := fmt.Sprintf("%s-%d-%d.json", p.records.topic, p.record.Partition, p.record.Offset)

	return append([]Action{
		p.enterAction(),
		{Key: KeyOlder, Hint: "older", Run: func() { p.step(-1) }},
		{Key: KeyNewer, Hint: "newer", Run: func() { p.step(1) }},
		{Key: KeyRaw, Hint: rawHint, Run: func() { p.showHex = !p.showHex }},
		{Key: KeyOnlyThis, Hint: "only this", Run: func() { p.narrowList("=") }},
		{Key: KeyNotThis, Run: func() { p.narrowList("!=") }},
		p.records.revealAction(),
		p.records.traceAction(p.currentCell),
		{Key: KeyCopy, Hint: "copy", Run: func() { host.Copy("the record", string(p.encode())) }},
		{Key: KeyFold, Run: p.list.onCurrent(func(row *nodeRow) { p.setFolded(row, true) })},
		{Key: KeyUnfold, Run: p.list.onCurrent(func(row *nodeRow) { p.setFolded(row, false) })},
		saveAction(host, "record", fileName, func() ([]byte, error) { return append(p.encode(), '\n'), nil }),
	}, p.list.actions()...)
}

// CommandLine implements [CommandPage].
func (p *Record) CommandLine() ([]string, error) {
	partition := fmt.Sprint(p.record.Partition)
	offset := fmt.Sprint(p.record.Offset)
	return p.records.topicCommand("records", "-p", partition, "--offset", offset, "-n", "1"), nil
}

func (p *Record) encode() []byte { return p.source.view.AppendJSON(nil) }

func (p *Record) setFolded(row *nodeRow, folded bool) {
	p.folded[row.id] = folded
	p.rebuild()
}

// narrowList goes back to the list, with a comparison with the current value added to its filter.
func (p *Record) narrowList(operator string) {
	if p.records.narrowTo(p.currentCell(), operator) {
		p.records.cluster.host.Pop()
	}
}

// step shows the next newer record of the list for 1, and the next older for -1.
// In a list that is sorted by a field, it goes up for 1 and down for -1, unless the records are versions of one key.
func (p *Record) step(direction int) {
	list := p.records.list
	versions, index := p.versions()
	switch {
	case versions != nil:
		next := versions[max(0, min(index+direction, len(versions)-1))]
		list.MoveTo(slices.Index(list.Rows(), next))
	case p.records.order != nil || p.records.isDescending():
		list.Move(-direction)
	default:
		list.Move(direction)
	}
	if record, ok := list.Current(); ok {
		p.record = record
	}
}

// versions returns the listed records, oldest first, if a filter has left only
// those of one key. It also returns the index of the open record among them.
func (p *Record) versions() ([]*profile.Record, int) {
	listed := p.records.list.Rows()
	hasOtherKey := func(record *profile.Record) bool { return !record.HasSameKey(p.record) }
	isFiltered := p.records.selection.Where != ""
	if !isFiltered || slices.ContainsFunc(listed, hasOtherKey) || !slices.Contains(listed, p.record) {
		return nil, 0
	}

	// Within a partition the offsets say which version is later, whatever the producers' clocks say.
	compare := func(a, b *profile.Record) int { return cmp.Compare(a.Offset, b.Offset) }
	isElsewhere := func(record *profile.Record) bool { return record.Partition != p.record.Partition }
	if slices.ContainsFunc(listed, isElsewhere) {
		compare = func(a, b *profile.Record) int { return a.Time().Compare(b.Time()) }
	}
	versions := slices.SortedStableFunc(slices.Values(listed), compare)
	return versions, slices.Index(versions, p.record)
}

// compare returns a change event's row before and after, or else what changed since the key's last version, or nil.
func (p *Record) compare() *fieldComparison {
	if p.showHex {
		return nil
	}
	current, ok := p.comparable(p.record)
	if !ok {
		return nil
	}
	before := current.changeEventRow("before")
	after := current.changeEventRow("after")
	if before.shown != nil && after.shown != nil {
		return newComparison("BEFORE", before, "AFTER", after, true)
	}

	versions, index := p.versions()
	if index == 0 {
		return nil
	}
	older := versions[index-1]
	previous, ok := p.comparable(older)
	if !ok {
		return nil
	}
	// Of two change events only the rows are compared, because their positions in the database's log always differ.
	if previousRow := previous.changeEventRow("after"); previousRow.shown != nil && after.shown != nil {
		previous = previousRow
		current = after
	}
	return newComparison("AT "+positionOf(older), previous, "AT "+positionOf(p.record), current, false)
}

// comparable returns a record's value. It reports false if that does not decode, or is too large to decode twice.
func (p *Record) comparable(record *profile.Record) (comparedNode, bool) {
	if record.Size() > maxListedRecordSize {
		return comparedNode{}, false
	}
	view := p.records.view(record)
	return comparedNode{shown: view.Value, raw: record.Revealed().Value}, view.Err == nil
}

// View implements [Page].
func (p *Record) View() Frame {
	title := breadcrumb(p.records.topic, strong(positionOf(p.record)))
	return Frame{
		Title:  spaced(title, p.list.filterLabel()),
		Status: p.records.revealedLabel(),
		Body:   append(widget.Lines{p.factsLine()}, p.list.drawRows(p.width, focused, p.drawRow)...),
	}
}

func (p *Record) factsLine() widget.Line {
	view := p.source.view
	facts := []string{view.Time().In(zoneOf(p.records.cluster.host)).Format("2006-01-02 15:04:05.000 MST")}
	if versions, index := p.versions(); len(versions) > 1 {
		facts = append(facts, fmt.Sprintf("version %d of %d listed", index+1, len(versions)))
	}
	if envelope := text.RecordEnvelope(view); envelope != "" {
		facts = append(facts, envelope)
	}
	if view.Schema != nil {
		facts = append(facts, text.SchemaName(view.Schema))
	}
	facts = append(facts, text.Size(int64(p.record.Size())))
	if p.record.IsTombstone() {
		facts = append(facts, "tombstone")
	}
	return dimFacts(facts...)
}

func (p *Record) drawRow(row *nodeRow) widget.Line {
	if row.node == nil {
		return row.value
	}
	name := p.drawName(row)
	nameWidth := max(nodeNameWidth(p.width), min(name.Width(), p.width/2))
	return name.Left(nameWidth).Then(row.value.Indent(1))
}

func (p *Record) drawName(row *nodeRow) widget.Line {
	// A filter takes rows away from their parents, so they then show their whole path.
	if p.list.filter != "" {
		return plain("  " + row.id)
	}
	style := widget.Plain
	if row.depth == 0 {
		style = widget.Strong
	}
	arrow := foldArrow(len(row.node.Children) > 0, p.folded[row.id])
	return dim(arrow).Plus(style, row.name).Indent(2 * row.depth)
}

// nodeNameWidth returns the usual width of the names in a record's tree.
func nodeNameWidth(pageWidth int) int { return min(30, pageWidth/3) }

// Close implements [Page].
func (p *Record) Close() { p.records.hasOpenRecord = false }

// recordSide is the key or the value of a record.
type recordSide struct {
	name string
	root model.Path
	node *model.Node
	// raw is nil if the record is masked, so size says how long it would be.
	raw  []byte
	size int
	// err is why the side does not decode.
	err error
}

// recordRowBuilder makes the rows of one record.
type recordRowBuilder struct {
	rows    []*nodeRow
	folded  map[string]bool
	width   int
	showHex bool
	// masked is set if the view hides anything, in which case it has no raw bytes.
	masked bool
	// changes has what a node replaced, if the record is compared with an earlier state.
	changes map[*model.Node]comparedField
}

func (b *recordRowBuilder) isFull() bool { return len(b.rows) >= maxRecordRows }

func (b *recordRowBuilder) addText(lines ...widget.Line) {
	for _, line := range lines {
		b.rows = append(b.rows, &nodeRow{id: fmt.Sprint("#", len(b.rows)), value: line})
	}
}

// addSide adds a key or a value as a tree. It adds a hex dump
// instead if that is asked for, or if the side does not decode.
func (b *recordRowBuilder) addSide(side recordSide) {
	if side.err != nil {
		problem := fmt.Sprintf("! the %s does not decode: %v", side.name, side.err)
		b.addText(paragraph(widget.Warn, problem, b.width-gutter)...)
	}
	wantsHex := b.showHex || side.err != nil
	if wantsHex && side.size > 0 {
		b.addHexDump(side)
	} else {
		b.addRoot(side.node, side.name, side.root)
	}
}

func (b *recordRowBuilder) addHexDump(side recordSide) {
	const indent = 4
	b.addText(spaced(strong(side.name), dim(text.Plural(side.size, "byte"))).Indent(2))
	if b.masked {
		b.addText(dim(model.Mask + " the bytes may hold personal data; r reveals them").Indent(indent))
		return
	}

	bytesPerLine := 16
	if b.width < 80 {
		bytesPerLine = 8
	}
	shown := firstN(side.raw, maxShownBytes)
	for start := 0; start < len(shown); start += bytesPerLine {
		chunk := firstN(shown[start:], bytesPerLine)
		address := widget.Textf(widget.Dim, "%05x  ", start)
		digits := widget.Textf(widget.Plain, "% x", chunk).Left(3*bytesPerLine + 1)
		b.addText(address.Then(digits, accent(printable(chunk))).Indent(indent))
	}
	b.addCutNote(len(side.raw), indent)
}

// printable replaces each byte that is not a printable ASCII character with a dot.
func printable(data []byte) string {
	return string(mapSlice(data, func(c byte) byte {
		if c < ' ' || c > '~' {
			return '.'
		}
		return c
	}))
}

// addCutNote says how much is not shown of a value of that length, if anything.
func (b *recordRowBuilder) addCutNote(length, indent int) {
	if length > maxShownBytes {
		rest := text.Size(int64(length - maxShownBytes))
		b.addText(dim("and " + rest + " more; ctrl+s saves the whole record").Indent(indent))
	}
}

func (b *recordRowBuilder) addRoot(node *model.Node, name string, root model.Path) {
	b.addNode(&nodeRow{id: name, name: name, node: node, path: fieldpath.Path{Root: root}})
}

// addNode draws the value of a node's row. It adds the row, and those of its descendants unless it is folded.
func (b *recordRowBuilder) addNode(row *nodeRow) {
	if b.isFull() {
		return
	}
	node := row.node
	row.value = drawNodeValue(node)
	b.rows = append(b.rows, row)

	valueRoom := b.width - gutter - nodeNameWidth(b.width) - 1
	if node.Value.Kind.IsText() && row.value.Width() > valueRoom {
		row.value = dim(text.Plural(len(node.Value.Bytes), "byte"))
		if node.Guess != nil {
			row.value = row.value.Plus(widget.Dim, "  "+text.Guess(node.Guess.Encodings))
		}
		b.addLongText(node.Value, 2*row.depth+4)
	}
	if change, isChanged := b.changes[node]; isChanged {
		row.value = spaced(row.value, change.remark())
	}

	if b.folded[row.id] {
		return
	}
	for i, child := range node.Children {
		name := child.Name
		step := fieldpath.Step{Role: model.RoleMember, Name: child.Name}
		if node.Value.Kind == model.KindArray {
			name = fmt.Sprintf("[%d]", i)
			step = fieldpath.Step{Role: model.RoleItems}
		}
		path := fieldpath.Path{Root: row.path.Root, Steps: append(slices.Clip(row.path.Steps), step)}
		b.addNode(&nodeRow{id: row.id + "." + name, path: path, node: child, depth: row.depth + 1, name: name})
	}
}

// addLongText wraps a text that does not fit beside its name, because nothing scrolls sideways.
func (b *recordRowBuilder) addLongText(value model.Value, indent int) {
	const minWidth = 20
	length := len(value.Bytes)
	value.Bytes = firstN(value.Bytes, maxShownBytes)
	width := max(minWidth, b.width-gutter-indent-1)
	b.addText(widget.Wrap(widget.Plain, value.String(), width).Indent(indent)...)
	b.addCutNote(length, indent)
}

// drawNodeValue draws a scalar or the size of a container, followed by the branches of unions that it took.
func drawNodeValue(node *model.Node) widget.Line {
	const maxHexBytes = 1000
	value := node.Value
	var line widget.Line
	switch {
	case node.Masked:
		line = spaced(dim(model.Mask), personal(personalFlag))
	case value.Kind == model.KindNull:
		line = dim("null")
	case value.Kind == model.KindArray:
		line = dim(text.Plural(len(node.Children), "item"))
	case value.Kind == model.KindMap:
		line = dim(text.Plural(len(node.Children), "key"))
	case !value.Kind.IsScalar():
		line = dim(text.Plural(len(node.Children), "field"))
	case value.Kind == model.KindBytes && len(value.Bytes) > maxHexBytes:
		line = plain(hex.EncodeToString(value.Bytes[:maxHexBytes]))
	case value.Kind.IsText():
		line = plain(text.Literal(model.Example{Value: value}))
	default:
		line = accent(text.Literal(model.Example{Value: value}))
	}
	if node.Guess != nil {
		line = line.Plus(widget.Dim, "  "+text.Guess(node.Guess.Encodings))
	}
	for _, branch := range node.Branches {
		line = line.Plus(widget.Dim, "  <"+branch+">")
	}
	return line
}
