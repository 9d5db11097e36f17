package page

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"topiclens/export/aspect"
	"topiclens/export/ingest"
	"topiclens/model"
	"topiclens/model/diag"
	"topiclens/model/recipe"
	"topiclens/ui/table"
	"topiclens/ui/text"
	"topiclens/ui/widget"
)

// exportStage is how far an export has come.
type exportStage int

const (
	planning exportStage = iota
	reviewing
	sending
	finished
)

// stateWidth is the room for a row's action or result, with the gap after it.
const stateWidth = 10

// Export is one export: its plan, and then what became of each topic. It opens
// as a page for a review or after a failure, and otherwise works behind the current page.
type Export struct {
	size
	cluster *Cluster
	sink    recipe.Sink
	topics  []string
	task    *Task
	stage   exportStage
	// isOpen is set while the export is on the stack of pages.
	isOpen bool

	// list has an entry for each topic. It is empty until the plan is made.
	list *listView[*ingest.Entry]
	// skipped are the topics that were unmarked in the review.
	skipped  map[string]bool
	delivery ingest.Delivery
	// err is a failure of the whole export.
	err error
}

func entryTopic(entry *ingest.Entry) string { return entry.Topic }

// newExport starts an export to the cluster's sink. A file needs no review, because it changes no catalogue.
func newExport(c *Cluster, request exportRequest) *Export {
	p := &Export{
		cluster: c,
		sink:    c.exports.sink,
		topics:  request.topics,
		task:    c.newTask(),
		skipped: map[string]bool{},
	}
	p.list = newListView(c.host, listOptions[*ingest.Entry]{
		id:         entryTopic,
		searchText: entryTopic,
		isMarked:   p.isMarked,
	})

	review := request.review && p.sink.File == nil
	if review {
		p.show()
	} else {
		c.host.Notify(accent("exporting " + text.Plural(len(p.topics), "topic") + "…"))
	}
	p.makePlan(request.onScreen, review)
	return p
}

func (p *Export) show() {
	if !p.isOpen {
		p.isOpen = true
		p.cluster.host.Push(p)
	}
}

// makePlan reads the topics and finds out what would change. Without a review it then sends the plan.
func (p *Export) makePlan(onScreen *model.Dataset, review bool) {
	picks := make([]ingest.Pick, len(p.topics))
	for i, topic := range p.topics {
		picks[i].Topic = topic
		if onScreen != nil && onScreen.Topic.Name == topic {
			picks[i].Dataset = onScreen
		}
	}
	p.task.Run(func(ctx context.Context) func() {
		plan, err := p.cluster.Exporter.Plan(ctx, p.sink, picks)
		if err != nil {
			return func() { p.finish(err) }
		}
		return func() {
			p.stage = reviewing
			p.list.setRows(pointersTo(plan.Entries))
			p.cluster.Log.Merge(plan.Notices)
			if !review {
				p.send()
			}
		}
	})
}

// chosen returns the entries that were not unmarked in the review.
func (p *Export) chosen() []*ingest.Entry {
	isSkipped := func(entry *ingest.Entry) bool { return p.skipped[entry.Topic] }
	return slices.DeleteFunc(slices.Clone(p.list.all), isSkipped)
}

// isMarked reports whether an entry is still to be sent, which after the export means that it failed.
func (p *Export) isMarked(entry *ingest.Entry) bool {
	if p.stage == finished {
		return p.deliveryErr(entry) != nil
	}
	return !p.skipped[entry.Topic]
}

// toggleSkipped takes an entry out of the plan or puts it back. Its mark in the list of topics
// follows, unless the plan is of one topic, which may have been exported without a mark.
func (p *Export) toggleSkipped(entry *ingest.Entry) {
	skip := !p.skipped[entry.Topic]
	p.skipped[entry.Topic] = skip
	if len(p.topics) > 1 {
		p.cluster.marks.set(entry.Topic, !skip)
	}
}

func (p *Export) send() {
	chosen := p.chosen()
	if len(chosen) == 0 {
		p.cluster.host.Notify(dim("no topic is marked; space marks one"))
		return
	}
	plan := &ingest.Plan{Sink: p.sink}
	for _, entry := range chosen {
		plan.Entries = append(plan.Entries, *entry)
	}
	p.stage = sending
	p.list.setRows(chosen)

	p.task.Run(func(ctx context.Context) func() {
		delivery, err := p.cluster.Exporter.Apply(ctx, plan)
		return func() {
			p.delivery = delivery
			p.finish(err)
		}
	})
}

// deliveryErr returns why an entry was not delivered, or nil.
func (p *Export) deliveryErr(entry *ingest.Entry) error {
	return diag.First(p.delivery.Failed[entry.Topic], p.err)
}

// entryErr returns why an entry's topic could not be read or, once the export has finished, delivered.
func (p *Export) entryErr(entry *ingest.Entry) error {
	if p.stage == finished {
		return p.deliveryErr(entry)
	}
	return entry.Err
}

// finish ends the export and tells the user. Only the topics that failed stay marked, ready for another try.
func (p *Export) finish(err error) {
	c := p.cluster
	p.stage = finished
	p.err = err
	c.versions.exports++

	c.Log.AddError(err, "export")
	for _, warning := range p.delivery.Warnings {
		c.Log.Add(warning, "export")
	}
	for _, entry := range p.list.all {
		c.marks.set(entry.Topic, p.deliveryErr(entry) != nil)
	}

	// If a file name that the user typed does not work, the next export asks for another.
	fileWasTyped := p.sink.File != nil && c.Recipe.Sink.File == nil
	if err != nil && fileWasTyped {
		c.exports.sink = c.Recipe.Sink
	}

	switch {
	case err != nil || len(p.delivery.Failed) > 0:
		p.show()
		c.host.Notify(nil)
	case !p.isOpen:
		c.host.Notify(p.outcome(" to "+p.delivery.Where, ", see :export"))
	}
}

// outcome counts the topics that were delivered, that failed and that are incomplete.
// The suffixes follow the first and the last of those counts.
func (p *Export) outcome(deliveredSuffix, incompleteSuffix string) widget.Line {
	var delivered, failed, incomplete int
	for _, entry := range p.list.all {
		if p.deliveryErr(entry) != nil {
			failed++
			continue
		}
		delivered++
		if whyIncomplete(entry) != "" {
			incomplete++
		}
	}

	var parts []widget.Line
	if delivered > 0 {
		summary := text.Count(delivered) + " sent"
		if p.sink.File != nil {
			summary = text.Plural(delivered, "topic") + " written"
		}
		parts = append(parts, good(summary+deliveredSuffix))
	}
	if failed > 0 {
		parts = append(parts, bad(text.Count(failed)+" failed"))
	}
	if incomplete > 0 {
		parts = append(parts, warn("! "+text.Count(incomplete)+" incomplete"+incompleteSuffix))
	}
	if p.delivery.Earlier > 0 {
		parts = append(parts, dim("with "+text.Count(p.delivery.Earlier)+" from before"))
	}
	return dotted(parts...)
}

// Sync implements [Page].
func (p *Export) Sync(width, height int) {
	p.size = size{width, height}
	p.list.Resize(height - len(p.drawDetail()))
}

// Loading implements [LoadingPage].
func (p *Export) Loading() bool { return p.task.Busy() }

// Actions implements [Page].
func (p *Export) Actions() []Action {
	c := p.cluster
	back := Action{Key: KeyBack, Hint: "back", Run: c.host.Pop}
	if p.stage < sending {
		back.Hint = "cancel"
	}
	if p.list.isEmpty() {
		return []Action{back}
	}

	var actions []Action
	if p.stage == reviewing {
		markHint := "unmark"
		if current, ok := p.list.Current(); ok && p.skipped[current.Topic] {
			markHint = "mark"
		}
		actions = []Action{
			{Key: KeyEnter, Hint: "send " + text.Count(len(p.chosen())), Run: p.send},
			{Key: KeyMark, Hint: markHint, Run: p.list.onCurrent(p.toggleSkipped)},
		}
	}
	actions = append(actions,
		Action{Key: KeyRaw, Hint: "proposals", Run: p.list.onCurrent(p.showProposals)},
		p.saveAction().withHint("save recipe"),
		p.list.copyAction("the URN", func(entry *ingest.Entry) string { return entry.URN }),
		Action{Key: KeyOpen, Run: p.list.onCurrent(func(entry *ingest.Entry) { c.openInDataHub(entry.Topic) })},
	)
	actions = append(actions, withoutHints(p.list.actions())...)
	return append(actions, back)
}

// saveAction returns the key that saves a recipe which exports the same topics, or else the rows as a table.
func (p *Export) saveAction() Action {
	c := p.cluster
	return saveTableAction(c.host, savedTable{
		what:       "export",
		suggestion: "recipe.yml",
		snapshot:   p.snapshotTable,
		document: document{
			what:       "recipe",
			extensions: []string{".yml", ".yaml", ".json"},
			content:    c.recipeFor(func() []string { return mapSlice(p.chosen(), entryTopic) }),
		},
	})
}

func (p *Export) snapshotTable() *table.Table {
	columns := []table.Column{{Name: "topic"}, {Name: "urn"}, {Name: "state"}, {Name: "sends"}, {Name: "problem"}}
	return table.FromRows(columns, mapSlice(p.list.Rows(), func(entry *ingest.Entry) table.Row {
		// The cell starts with a sign.
		_, state, _ := strings.Cut(p.stateCell(entry).String(), " ")
		if p.skipped[entry.Topic] {
			state = "skipped"
		}
		return table.Row{
			table.Text(entry.Topic),
			table.TextOrNull(entry.URN),
			table.TextOrNull(state),
			table.TextOrNull(summarizeEntry(entry)),
			table.TextOrNull(cmp.Or(text.Cause(p.entryErr(entry)), whyIncomplete(entry))),
		}
	}))
}

// CommandLine implements [CommandPage].
func (p *Export) CommandLine() ([]string, error) {
	return nil, errors.New("ctrl+s saves a recipe, for topiclens plan -c and ingest -c")
}

func (p *Export) showProposals(entry *ingest.Entry) {
	host := p.cluster.host
	content, err := encodeProposals(entry)
	if err != nil {
		host.Notify(bad(err.Error()))
		return
	}
	host.Push(newPager(host, entry.Topic+" › proposals", entry.Topic+".json", string(content)))
}

func encodeProposals(entry *ingest.Entry) ([]byte, error) {
	var proposals []json.RawMessage
	all := slices.Clone(entry.Proposals)
	for _, related := range entry.Lineage {
		all = append(all, related.Proposals...)
	}
	for i := range all {
		encoded, err := all[i].Encode(aspect.FileForm)
		if err != nil {
			return nil, err
		}
		proposals = append(proposals, encoded)
	}
	return json.MarshalIndent(proposals, "", "  ")
}

// View implements [Page].
func (p *Export) View() Frame {
	name := "export"
	if p.stage < sending {
		name = "export plan"
	}
	destination := fmt.Sprintf("%s (%s)", sinkName(p.sink), p.cluster.Recipe.Source.Env)
	title := strong(name).Plus(widget.Dim, " → ").Plus(widget.Plain, destination)
	return Frame{Title: spaced(title, p.list.filterLabel()), Status: p.status(), Body: p.body()}
}

func (p *Export) status() widget.Line {
	switch {
	case p.stage < sending:
		return dim("nothing sent yet")
	case p.stage == sending:
		return spinning(p.cluster.host, "sending…")
	case p.list.isEmpty():
		return bad("nothing was sent")
	default:
		return p.outcome("", "")
	}
}

func (p *Export) body() widget.Lines {
	switch {
	case p.list.isEmpty() && p.err != nil:
		return errorNotice(p.err, p.width)
	case p.list.isEmpty():
		return loadingNotice(p.cluster.host, "reading "+text.Plural(len(p.topics), "topic")+"…", p.width)
	}
	nameWidth := widest(p.list.all, 10, p.width/3, entryTopic)
	lines := p.list.drawRows(p.width, focused, func(entry *ingest.Entry) widget.Line {
		return p.drawRow(entry, nameWidth)
	})
	visible, first := p.list.Visible()
	if len(visible) == 0 {
		return lines
	}
	belowCursor := p.list.Cursor() - first + 1
	return slices.Insert(lines, belowCursor, p.drawDetail()...)
}

func (p *Export) drawRow(entry *ingest.Entry, nameWidth int) widget.Line {
	name := plain(entry.Topic)
	if p.skipped[entry.Topic] {
		name = dim(entry.Topic)
	}
	line := p.stateCell(entry).Left(stateWidth).Then(name.TruncateMiddle(nameWidth).Left(nameWidth + 2))
	if err := p.entryErr(entry); err != nil {
		return line.Then(bad(text.Cause(err)))
	}

	summary := plain(summarizeEntry(entry))
	if reason := whyIncomplete(entry); reason != "" {
		summary = dotted(summary, warn("! "+reason))
	}
	line = line.Then(summary)

	room := p.tableWidth() - line.Width()
	if note := withheldNote(entry.Withheld, room-2); note != "" {
		return line.Then(dim(note).Right(room))
	}
	return line
}

// stateCell says what will be done with an entry, or what became of it.
func (p *Export) stateCell(entry *ingest.Entry) widget.Line {
	if p.stage == finished {
		switch {
		case p.deliveryErr(entry) != nil:
			return bad("✗ failed")
		case p.sink.File != nil:
			return good("✓ written")
		default:
			return good("✓ sent")
		}
	}
	if entry.Err != nil {
		return bad("✗ unread")
	}
	switch entry.Action {
	case model.Create:
		return good("+ create")
	case model.Update:
		return accent("~ update")
	case model.Keep:
		return dim("= same")
	case model.Write:
		return good("+ write")
	default:
		return nil
	}
}

// withheldNote names the fields whose values are not exported. If that does
// not fit it counts them, and if that does not fit either it returns "".
func withheldNote(fields []model.Path, room int) string {
	if len(fields) == 0 {
		return ""
	}
	named := "values withheld: " + strings.Join(mapSlice(fields, model.Path.String), " ")
	counted := text.Count(len(fields)) + " withheld"
	switch {
	case text.Width(named) <= room:
		return named
	case text.Width(counted) <= room:
		return counted
	default:
		return ""
	}
}

// summarizeEntry says what an entry sends: "7 fields · profile of 500".
func summarizeEntry(entry *ingest.Entry) string {
	var parts []string
	if entry.Action == model.Update {
		parts = changedParts(entry.Changes)
	} else if fields := countFields(entry.Changes); fields > 0 {
		parts = append(parts, text.Plural(fields, "field"))
	}

	if sample := sampleOf(entry); sample != nil && sample.Read > 0 {
		profile := "profile of " + text.Count(sample.Decoded)
		if entry.Action == model.Keep {
			profile += " only"
		}
		parts = append(parts, profile)
	}
	return strings.Join(parts, " · ")
}

// changedParts names the first few things that an update changes. Any change to a field counts as "schema".
func changedParts(changes []model.Change) []string {
	const maxParts = 3
	var parts []string
	for _, change := range changes {
		part := change.What
		if strings.HasPrefix(part, "field") {
			part = "schema"
		}
		if change.Sign != "=" && !slices.Contains(parts, part) {
			parts = append(parts, part)
		}
	}
	return firstN(parts, maxParts)
}

func countFields(changes []model.Change) int {
	count := 0
	for _, change := range changes {
		if change.What == "field" {
			count++
		}
	}
	return count
}

// sampleOf returns the sample of an entry's profile, or nil if it has none.
func sampleOf(entry *ingest.Entry) *model.Sample {
	if entry.Dataset == nil || entry.Dataset.Profile == nil {
		return nil
	}
	return &entry.Dataset.Profile.Sample
}

// whyIncomplete says what an entry lacks. It returns "" if it lacks nothing, or if its topic could not be read at all.
func whyIncomplete(entry *ingest.Entry) string {
	sample := sampleOf(entry)
	switch {
	case sample == nil && entry.Err != nil:
		return ""
	case sample == nil:
		return "no profile"
	case sample.Failed+sample.Empty > 0:
		return text.Plural(sample.Failed+sample.Empty, "record") + " failed"
	case len(sample.Partial) > 0:
		return "partial sample"
	case entry.Dataset.Value.Err != nil:
		return text.Cause(entry.Dataset.Value.Err)
	case len(entry.Dataset.Value.Schemas) == 0:
		return "no fields"
	default:
		return ""
	}
}

// drawDetail draws what shows under the current row: its URN, its error, and each change.
func (p *Export) drawDetail() widget.Lines {
	entry, ok := p.list.Current()
	if !ok {
		return nil
	}
	indent := gutter
	if p.width >= 80 {
		indent += stateWidth
	}
	width := p.width - indent

	lines := widget.Lines{dim(entry.URN).TruncateMiddle(width)}
	if err := p.entryErr(entry); err != nil {
		lines = append(lines, widget.Wrap(widget.Plain, err.Error(), width)...)
	}
	height := max(p.height/2, p.height-p.list.Len()) - len(lines)
	lines = append(lines, flowChanges(changeItems(entry), width, height)...)
	return lines.Indent(indent)
}

// changeItems returns a short line for each change of an entry, and for each field whose values are withheld.
func changeItems(entry *ingest.Entry) []widget.Line {
	var items []widget.Line
	for _, change := range entry.Changes {
		// Every new dataset gets the same aspects and properties, so they say nothing.
		isBoilerplate := change.What == "aspect" || change.What == "property"
		if isBoilerplate && change.Sign == "+" && entry.Action != model.Update {
			continue
		}
		item := widget.Join(" ", widget.Text(signStyle(change.Sign), change.Sign), dim(change.What), plain(change.Name))
		if change.Sign == "=" {
			item = item.Plus(widget.Dim, " kept (added in DataHub)")
		}
		items = append(items, item)
	}
	for _, path := range entry.Withheld {
		items = append(items, dim(model.Mask+" "+path.String()+" withheld"))
	}
	return items
}

// flowChanges sets items one after the other in at most height lines, and counts those that find no room.
func flowChanges(items []widget.Line, width, height int) widget.Lines {
	const gap = 4
	var lines widget.Lines
	for i, item := range items {
		last := len(lines) - 1
		switch {
		case last >= 0 && lines[last].Width()+gap+item.Width() <= width:
			lines[last] = lines[last].Then(item.Indent(gap))
		case len(lines) < height-1:
			lines = append(lines, item)
		default:
			return append(lines, dim("and "+text.Count(len(items)-i)+" more; v shows the proposals"))
		}
	}
	return lines
}

// Close implements [Page]. It cancels a plan. An export that is being sent goes on, and says when it is done.
func (p *Export) Close() {
	p.isOpen = false
	if p.stage < sending {
		p.task.Stop()
		p.cluster.exports.latest = nil
	}
}
