package page

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"topiclens/model"
	"topiclens/model/diag"
	"topiclens/profile"
	"topiclens/profile/live"
	"topiclens/profile/usage"
	"topiclens/schema"
	"topiclens/ui/table"
	"topiclens/ui/text"
	"topiclens/ui/widget"
)

// Versions lists the versions of a subject, or of a topic's subjects.
// Below them it shows the fields of the current version, and how they differ from those of the one before.
type Versions struct {
	size
	cluster *Cluster
	// The page is either the Schema tab of topic, or the page of subject.
	topic   *topicContext
	subject string

	task *Task
	err  error
	// These are only for a topic. usage says which versions its records were written
	// with, and is nil until that is known. readErr is why the records could not be read.
	dataset *model.Dataset
	usage   *usage.Topic
	readErr error

	versions *listView[*model.Schema]

	// compared is the version that fields and summary are about.
	compared        *model.Schema
	fields          *listView[fieldChange]
	summary         widget.Line
	fieldsHaveFocus bool
}

// fieldChange is a field of a version, or one that the version removed.
type fieldChange struct {
	schema.Difference
	doc string
}

func (c fieldChange) id() string { return c.Sign + c.Path.String() }

func (c fieldChange) isUnchanged() bool { return c.Sign == "=" }

func newTopicVersions(topic *topicContext) *Versions {
	return (&Versions{cluster: topic.cluster, topic: topic}).start()
}

func newSubjectVersions(c *Cluster, subject string) *Versions {
	return (&Versions{cluster: c, subject: subject}).start()
}

func (p *Versions) start() *Versions {
	host := p.cluster.host
	p.task = p.cluster.newTask()
	p.versions = newListView(host, listOptions[*model.Schema]{
		id: func(version *model.Schema) string {
			return fmt.Sprint(version.Subject, " ", version.Version, " ", version.Name())
		},
	})
	p.fields = newListView(host, listOptions[fieldChange]{
		id:         fieldChange.id,
		searchText: func(change fieldChange) string { return change.id() + " " + change.New + " " + change.doc },
	})
	p.load()
	return p
}

func (p *Versions) load() {
	if p.topic != nil {
		p.loadTopic()
		return
	}
	p.task.Run(func(ctx context.Context) func() {
		versions, err := p.cluster.Engine.Schemas().Versions(ctx, p.subject)
		return func() { p.receive(versions, err) }
	})
}

func (p *Versions) loadTopic() {
	engine := p.cluster.Engine
	name := p.topic.topic
	p.task.Run(func(ctx context.Context) func() {
		reader, err := engine.OpenByName(ctx, name, profile.ReadOptions{})
		if err != nil {
			return func() { p.receive(nil, err) }
		}
		dataset, readErr := reader.QuickProfile(ctx)
		versions, err := readVersions(ctx, engine, dataset)
		err = diag.First(err, dataset.Value.Err)
		// The subjects are worth showing even to a user who may not read the records.
		if len(versions) == 0 {
			err = diag.First(err, readErr)
		}

		return func() {
			p.dataset = dataset
			p.readErr = readErr
			p.receive(versions, err)
			if err == nil && readErr == nil && dataset.Value.Registered() {
				p.loadUsage(reader)
			}
		}
	})
}

// readVersions returns the schemas of a topic's value that have no
// subject, then every version of the value's subjects, and then of the key's.
func readVersions(ctx context.Context, engine *profile.Engine, dataset *model.Dataset) ([]*model.Schema, error) {
	var unregistered []*model.Schema
	for _, used := range dataset.Value.Schemas {
		if used.Subject == "" {
			unregistered = append(unregistered, used)
		}
	}
	var subjects []string
	for _, used := range slices.Concat(dataset.Value.Schemas, dataset.Key.Schemas) {
		if used.Subject != "" && !slices.Contains(subjects, used.Subject) {
			subjects = append(subjects, used.Subject)
		}
	}
	registered, err := engine.Schemas().Versions(ctx, subjects...)
	return append(unregistered, registered...), err
}

// receive shows the versions. The first time, it puts the cursor on the latest version of the first subject.
func (p *Versions) receive(versions []*model.Schema, err error) {
	p.err = err
	if err != nil && p.cluster.HasOutage() {
		p.task.After(retryDelay, p.load)
	}
	if len(versions) == 0 {
		return
	}
	isFirstResult := p.versions.isEmpty()
	p.versions.setRows(versions)
	if !isFirstResult {
		return
	}

	latest := 0
	for latest+1 < len(versions) && versions[latest+1].Subject == versions[0].Subject {
		latest++
	}
	p.versions.MoveTo(latest)
	p.fieldsHaveFocus = len(versions) == 1
}

func (p *Versions) loadUsage(reader *profile.TopicReader) {
	p.task.Run(func(ctx context.Context) func() {
		used, err := usage.Read(ctx, p.cluster.Engine, reader, live.StandardSize)
		return func() {
			p.usage = used
			p.err = err
		}
	})
}

// Sync implements [Page].
func (p *Versions) Sync(width, height int) {
	// The status line, and the rule above the fields.
	const frameHeight = 2
	p.size = size{width, height}
	p.versions.Resize(min(p.versions.Len(), max(2, height/4)))
	p.fields.Resize(height - p.versions.Height() - frameHeight)
	if current, ok := p.versions.Current(); ok && current != p.compared {
		p.compare(current)
	}
}

// previousVersion returns the version before the current one in the same subject, or nil.
func (p *Versions) previousVersion(current *model.Schema) *model.Schema {
	index := p.versions.Cursor()
	if index == 0 || current.Subject == "" {
		return nil
	}
	previous := p.versions.Rows()[index-1]
	if previous.Subject != current.Subject {
		return nil
	}
	return previous
}

// compare lists the fields of the current version. One that has no version before it is compared with itself.
func (p *Versions) compare(current *model.Schema) {
	previous := p.previousVersion(current)
	differences := schema.Diff(cmp.Or(previous, current), current)

	docs := map[model.Path]string{}
	if current.Root != nil {
		current.Root.Visit(model.ValueRoot, func(path model.Path, field *model.Field) {
			docs[path] = field.Description()
		})
	}
	rows := mapSlice(differences, func(difference schema.Difference) fieldChange {
		return fieldChange{Difference: difference, doc: docs[difference.Path]}
	})
	// What changed must not be hidden below the edge of the screen.
	if len(rows) > p.fields.Height() {
		rows = changesFirst(rows)
	}
	p.fields.setRows(rows)
	p.fields.MoveTo(0)

	p.compared = current
	p.summary = strong(text.Plural(len(rows), "field"))
	if previous != nil {
		versions := widget.Textf(widget.Strong, "v%d → v%d", previous.Version, current.Version)
		p.summary = spaced(versions, summarizeDifferences(differences))
	}
}

func changesFirst(rows []fieldChange) []fieldChange {
	var changed, unchanged []fieldChange
	for _, row := range rows {
		if row.isUnchanged() {
			unchanged = append(unchanged, row)
		} else {
			changed = append(changed, row)
		}
	}
	return append(changed, unchanged...)
}

func summarizeDifferences(differences []schema.Difference) widget.Line {
	summary := schema.Summarize(differences)
	if slices.ContainsFunc(differences, isUnsafe) {
		return warn(summary)
	}
	return good(summary)
}

func isUnsafe(difference schema.Difference) bool {
	return difference.Breaks() != "" || difference.Warning != ""
}

// Loading implements [LoadingPage].
func (p *Versions) Loading() bool { return p.compared == nil && p.err == nil && p.dataset == nil }

// Actions implements [Page].
func (p *Versions) Actions() []Action {
	paneHint := "fields"
	if p.fieldsHaveFocus {
		paneHint = "versions"
	}
	actions := []Action{
		{Key: KeyOlder, Hint: "older", Run: func() { p.versions.Move(-1) }},
		{Key: KeyNewer, Hint: "newer", Run: func() { p.versions.Move(1) }},
		{Key: KeyRaw, Hint: "schema text", Run: p.versions.onCurrent(p.showText)},
		{Key: KeyPane, Hint: paneHint, Run: func() { p.fieldsHaveFocus = !p.fieldsHaveFocus }},
		{Key: KeyRefresh, Hint: "check again", Run: p.load},
		p.versions.copyAction("the schema", func(version *model.Schema) string { return version.Text }),
	}
	if current, ok := p.versions.Current(); ok {
		actions = slices.Insert(actions, 0, p.recordsAction(current), p.saveAction(current))
	}
	// Both lists bind the keys that move, so the one with the focus comes first. The filter is always the fields'.
	if !p.fieldsHaveFocus {
		actions = append(actions, p.versions.actions()...)
	}
	return append(actions, withoutHints(p.fields.actions())...)
}

// recordsAction returns the key that lists the records which were written with a version.
func (p *Versions) recordsAction(version *model.Schema) Action {
	var selection model.Selection
	switch {
	case p.topic == nil:
		explain := func() { p.cluster.host.Notify(dim("a subject has no records; tab 3 of its topic lists them")) }
		return Action{Key: KeyEnter, Run: explain}
	case version.ID != 0 && p.isOfValue(version):
		selection.Where = fmt.Sprint("@schema = ", version.ID)
	}
	selection.Strategy = model.Latest
	hint := "records"
	if selection.Where != "" {
		hint = "these records"
	}
	return Action{Key: KeyEnter, Hint: hint, Run: func() { p.topic.openSelection(RecordsTab, selection) }}
}

// isOfValue reports whether a version is one of the topic's value, and not of its key.
func (p *Versions) isOfValue(version *model.Schema) bool {
	return hasSubject(p.dataset.Value.Schemas, version.Subject)
}

// saveAction returns the key that saves a version's fields as a table, or else its text.
func (p *Versions) saveAction(version *model.Schema) Action {
	saved := savedTable{what: "fields", snapshot: p.snapshotTable}
	if version.Inferred() {
		saved.suggestion = "fields.csv"
		return saveTableAction(p.cluster.host, saved)
	}
	saved.what = "schema"
	saved.suggestion = schemaFileName(version)
	saved.document = document{
		what:       "schema",
		extensions: []string{filepath.Ext(saved.suggestion), ".json", ".txt"},
		content:    func() ([]byte, error) { return []byte(version.Text), nil },
	}
	return saveTableAction(p.cluster.host, saved)
}

func (p *Versions) snapshotTable() *table.Table {
	columns := []table.Column{
		{Name: "field"}, {Name: "change"}, {Name: "old"}, {Name: "new"}, {Name: "effect"}, {Name: "description"},
	}
	changeNames := map[string]string{"+": "added", "-": "removed", "~": "changed"}
	return table.Of(columns, p.fields.Rows(), func(change fieldChange) table.Row {
		_, effect := text.Difference(&change.Difference)
		return table.Row{
			table.Text(change.Path.String()),
			table.TextOrNull(changeNames[change.Sign]),
			table.TextOrNull(change.Old),
			table.TextOrNull(change.New),
			table.TextOrNull(effect),
			table.TextOrNull(change.doc),
		}
	})
}

// CommandLine implements [CommandPage].
func (p *Versions) CommandLine() ([]string, error) {
	version := p.compared
	switch {
	case version == nil && p.topic == nil:
		return []string{"subjects", p.subject}, nil
	case version == nil || version.Subject == "":
		return nil, errors.New("no subject holds these fields; tab 2 has a command that lists them")
	}
	older := cmp.Or(p.previousVersion(version), version)
	from := strconv.Itoa(older.Version)
	to := strconv.Itoa(version.Version)
	return []string{"subjects", version.Subject, "--from", from, "--to", to}, nil
}

func (p *Versions) showText(version *model.Schema) {
	host := p.cluster.host
	if version.Inferred() {
		host.Notify(dim("these fields are inferred, so there is no schema text"))
		return
	}
	host.Push(newPager(host, text.SchemaName(version), schemaFileName(version), indentJSON(version.Text)))
}

func schemaFileName(version *model.Schema) string {
	extension := "json"
	switch version.Format {
	case model.FormatAvro:
		extension = "avsc"
	case model.FormatProtobuf:
		extension = "proto"
	}
	return fmt.Sprintf("%s-v%d.%s", version.Subject, version.Version, extension)
}

// View implements [Page].
func (p *Versions) View() Frame {
	return Frame{Title: breadcrumb("subjects", strong(p.subject)), Body: p.body()}
}

func (p *Versions) body() widget.Lines {
	switch {
	case p.compared != nil:
		rule := widget.Rule(spaced(p.summary, p.fields.filterLabel()), p.width)
		return slices.Concat(widget.Lines{p.statusLine()}, p.drawVersions(), widget.Lines{rule}, p.drawFields())
	case p.err != nil:
		return errorNotice(p.err, p.width)
	case p.Loading():
		return loadingNotice(p.cluster.host, "reading schemas…", p.width)
	default:
		return p.explainNoSchema()
	}
}

func (p *Versions) explainNoSchema() widget.Lines {
	dataset := p.dataset
	if dataset.Value.Format == "" {
		return notice(widget.Dim, "no schema, and "+text.WhyEmpty(&dataset.Topic, model.Selection{}), p.width)
	}
	if sample := &dataset.Profile.Sample; sample.Decoded == 0 && len(sample.Failures) > 0 {
		return errorNotice(errors.New("the records' schema is not known: "+sample.Failures[0].Cause), p.width)
	}
	return notice(widget.Dim, "no schema: the records are "+text.Format(&dataset.Value), p.width)
}

// statusLine describes the current version's subject. It ends with a problem, or else with what the usage is based on.
func (p *Versions) statusLine() widget.Line {
	version := p.compared
	facts := []string{string(version.Format), text.Resolution(p.methodOf(version))}
	if version.Deleted {
		facts = append(facts, "deleted")
	}
	left := spaced(strong(version.Subject), dimFacts(facts...))

	problem := cmp.Or(text.Cause(diag.First(p.err, p.readErr)), strings.Join(version.Warnings, "; "))
	if problem != "" {
		return spaced(left, warn("! "+problem))
	}
	right := dim(p.coverage())
	return widget.Spread(left.TruncateMiddle(widget.LeftRoom(left, right, p.width)), right, p.width)
}

// coverage says which records the usage is based on. Without any, it counts the versions.
func (p *Versions) coverage() string {
	switch {
	case p.hasUsage() && p.usage.Complete:
		return "all " + text.Plural(p.usage.Records, "record")
	case p.hasUsage():
		return "newest " + text.Plural(p.usage.Records, "record")
	case p.compared.Inferred():
		return "from " + text.Plural(p.dataset.Profile.Sample.Read, "record")
	default:
		return text.Plural(len(p.versions.all), "version")
	}
}

// methodOf returns how a version's subject was found for the topic, or "" on the page of a subject.
func (p *Versions) methodOf(version *model.Schema) model.Method {
	switch {
	case p.dataset == nil:
		return ""
	case version.Subject != "" && hasSubject(p.dataset.Key.Schemas, version.Subject):
		return p.dataset.Key.Method
	default:
		return p.dataset.Value.Method
	}
}

func hasSubject(schemas []*model.Schema, subject string) bool {
	return slices.ContainsFunc(schemas, func(used *model.Schema) bool { return used.Subject == subject })
}

func (p *Versions) hasUsage() bool { return p.usage != nil && p.usage.Records > 0 }

func (p *Versions) drawVersions() widget.Lines {
	rows := p.versions.Rows()
	table := widget.NewTable(p.tableWidth(),
		widget.Column{IsName: true, Width: widest(rows, 2, p.width/4, p.versionLabel)},
		widget.Column{Width: widest(rows, 4, 14, schemaIDLabel), Drop: 2},
		// The timeline, the count, the share and a note, from usageCells.
		widget.Column{Width: 10, Hidden: p.isNarrow()},
		widget.Column{Width: 6, Right: true, Drop: 1},
		widget.Column{Width: 4, Right: true},
		widget.Column{Width: 20, Max: p.width},
	)
	return p.versions.drawRows(p.width, !p.fieldsHaveFocus, func(version *model.Schema) widget.Line {
		cells := []widget.Line{plain(p.versionLabel(version)), dim(schemaIDLabel(version))}
		return table.Row(append(cells, p.usageCells(version)...)...)
	})
}

// versionLabel returns "v2". If a topic has several subjects, it adds what tells them apart: "key v2".
func (p *Versions) versionLabel(version *model.Schema) string {
	if version.Inferred() {
		return "inferred"
	}
	label := ""
	rows := p.versions.Rows()
	if p.topic != nil && rows[0].Subject != rows[len(rows)-1].Subject {
		label = strings.TrimPrefix(version.Subject, p.topic.topic+"-")
	}
	if version.Version > 0 {
		label += fmt.Sprint(" v", version.Version)
	}
	return strings.TrimSpace(label)
}

func schemaIDLabel(version *model.Schema) string {
	if version.ID == 0 {
		return ""
	}
	return fmt.Sprint("id ", version.ID)
}

// usageCells says when and how often a version of the topic's value was written.
func (p *Versions) usageCells(version *model.Schema) []widget.Line {
	if !p.hasUsage() || !p.isOfValue(version) {
		return nil
	}
	use := p.usage.ByID[version.ID]
	if use == nil {
		return []widget.Line{nil, nil, nil, dim("in none of these records")}
	}

	var timeline widget.Line
	for _, wasWritten := range use.Timeline {
		if wasWritten {
			timeline = timeline.Plus(widget.Accent, "█")
		} else {
			timeline = timeline.Plus(widget.Faint, "·")
		}
	}
	return []widget.Line{
		timeline,
		plain(text.Count(use.Count)),
		plain(text.Percent(use.Count, p.usage.Records, 0)),
		spaced(dim(p.whenWritten(version)), p.unreadWarnings(version)),
	}
}

// whenWritten says since when a version in use is written, or when it was last written.
func (p *Versions) whenWritten(version *model.Schema) string {
	use := p.usage.ByID[version.ID]
	now := p.cluster.host.Now()
	switch {
	case use.Newest && p.isNarrow():
		return "since " + text.Time(use.First, now)
	case use.Newest:
		return "written since " + text.Time(use.First, now)
	case p.isNarrow():
		return "until " + text.Time(use.Last, now)
	default:
		return "last written " + text.Time(use.Last, now)
	}
}

// unreadWarnings names the groups that have yet to read records of a version in use, unless it is the latest.
func (p *Versions) unreadWarnings(version *model.Schema) widget.Line {
	const maxGroups = 3
	isThisVersion := func(latest *model.Schema) bool { return latest.ID == version.ID }
	if slices.ContainsFunc(p.dataset.Value.Schemas, isThisVersion) {
		return nil
	}
	atLeast := "≥"
	if p.usage.Complete {
		atLeast = ""
	}

	topic := p.topic.topic
	var warnings []widget.Line
	for _, lag := range firstN(p.cluster.snapshot.Lags[topic], maxGroups) {
		unread := p.usage.ByID[version.ID].Unread(lag.Group.On(topic))
		if unread > 0 {
			warnings = append(warnings, warn("! "+lag.Group.Name+" has "+atLeast+text.Count(unread)+" to read"))
		}
	}
	return spaced(warnings...)
}

func (p *Versions) drawFields() widget.Lines {
	pathOf := func(change fieldChange) string { return change.Path.String() }
	declarationOf := func(change fieldChange) string {
		declaration, _ := text.Difference(&change.Difference)
		return declaration
	}
	noteOf := func(change fieldChange) string {
		_, effect := text.Difference(&change.Difference)
		return cmp.Or(effect, change.doc)
	}
	const signWidth = len("+ ")
	pathWidth := widest(p.fields.all, 8, p.width, pathOf)
	declarationWidth := widest(p.fields.all, 8, p.width, declarationOf)
	noteWidth := widest(p.fields.all, 0, p.width/4, noteOf)
	table := widget.NewTable(p.tableWidth(),
		widget.Column{IsName: true, Width: signWidth + min(pathWidth, p.width/3), Max: signWidth + pathWidth},
		widget.Column{Width: min(declarationWidth, p.width/3), Max: declarationWidth},
		widget.Column{Width: noteWidth, Max: p.width},
	)
	return p.fields.drawRows(p.width, p.fieldsHaveFocus, func(change fieldChange) widget.Line {
		declaration, effect := text.Difference(&change.Difference)
		if change.isUnchanged() {
			return table.Row(plain("  "+pathOf(change)), dim(declaration), dim(oneLine(change.doc)))
		}
		style := signStyle(change.Sign)
		effectCell := good(effect)
		if isUnsafe(change.Difference) {
			style = widget.Warn
			effectCell = warn(effect)
		}
		name := widget.Text(style, change.Sign+" "+pathOf(change))
		return table.Row(name, widget.Text(style, declaration), effectCell)
	})
}

// Close implements [Page].
func (p *Versions) Close() { p.task.Stop() }
