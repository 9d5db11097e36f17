package page

import (
	"context"
	"slices"
	"strings"

	"topiclens/model"
	"topiclens/profile/live"
	"topiclens/ui/table"
	"topiclens/ui/text"
	"topiclens/ui/widget"
)

// Subjects lists the registry's subjects. The names come first, and then the rows on screen fill in.
type Subjects struct {
	size
	cluster *Cluster

	list      *listView[model.Subject]
	listTask  *Task
	listErr   error
	nameWidth int
	// isCapped is set if the registry left subjects out of its list.
	isCapped bool

	// details has the subjects whose versions and compatibility have been read, by name.
	details     map[string]model.Subject
	detailsTask *Task

	// topicsBySubject has the topics of snapshot that were seen to use each subject.
	topicsBySubject map[string][]string
	snapshot        *live.ClusterSnapshot
}

func subjectName(subject model.Subject) string { return subject.Name }

// NewSubjects returns the page.
func NewSubjects(c *Cluster) *Subjects {
	p := &Subjects{cluster: c, listTask: c.newTask(), detailsTask: c.newTask()}
	p.list = newListView(c.host, listOptions[model.Subject]{
		id:         subjectName,
		searchText: subjectName,
		sortOrders: []sortOrder[model.Subject]{{column: "SUBJECT"}},
	})
	p.load()
	return p
}

// load lists the subjects, and keeps trying while the registry fails.
func (p *Subjects) load() {
	schemas := p.cluster.Engine.Schemas()
	p.listTask.Run(func(ctx context.Context) func() {
		subjects, isCapped, err := schemas.Subjects(ctx)
		return func() {
			p.listErr = err
			if err != nil {
				if schemas.HasRegistry() {
					p.listTask.After(retryDelay, p.load)
				}
				return
			}
			p.isCapped = isCapped
			p.details = map[string]model.Subject{}
			p.nameWidth = widest(subjects, 14, 80, subjectName)
			p.list.setRows(subjects)
		}
	})
}

// Sync implements [Page].
func (p *Subjects) Sync(width, height int) {
	// The status line and the table's heading.
	const headHeight = 2
	p.size = size{width, height}
	p.list.Resize(height - headHeight)
	p.requestDetails()
	if p.snapshot != p.cluster.snapshot {
		p.indexTopics()
	}
}

// requestDetails reads the details that the rows on screen lack.
func (p *Subjects) requestDetails() {
	if p.detailsTask.Busy() {
		return
	}
	var wanted []model.Subject
	visible, _ := p.list.Visible()
	for _, subject := range visible {
		if _, ok := p.details[subject.Name]; !ok {
			wanted = append(wanted, subject)
		}
	}
	if len(wanted) == 0 {
		return
	}

	p.detailsTask.Run(func(ctx context.Context) func() {
		p.cluster.Engine.Schemas().Describe(ctx, wanted)
		return func() {
			for _, subject := range wanted {
				p.details[subject.Name] = subject
			}
		}
	})
}

func (p *Subjects) indexTopics() {
	p.snapshot = p.cluster.snapshot
	p.topicsBySubject = map[string][]string{}
	for _, status := range p.snapshot.Topics {
		for _, schema := range slices.Concat(status.Value.Schemas, status.Key.Schemas) {
			topics := p.topicsBySubject[schema.Subject]
			isListed := len(topics) > 0 && topics[len(topics)-1] == status.Topic.Name
			if !isListed {
				p.topicsBySubject[schema.Subject] = append(topics, status.Topic.Name)
			}
		}
	}
}

// topicsOf returns the topics that were seen to use a subject. If there are none, it
// returns the topic that the subject is named after, such as orders for orders-value.
func (p *Subjects) topicsOf(subject string) []string {
	if topics := p.topicsBySubject[subject]; len(topics) > 0 {
		return topics
	}
	_, name := model.SplitSubject(subject)
	for {
		hyphen := strings.LastIndexByte(name, '-')
		if hyphen <= 0 {
			return nil
		}
		name = name[:hyphen]
		if p.snapshot.Find(name) != nil {
			return []string{name}
		}
	}
}

// Loading implements [LoadingPage].
func (p *Subjects) Loading() bool { return p.list.isEmpty() && p.listErr == nil && p.listTask.Busy() }

// Actions implements [Page].
func (p *Subjects) Actions() []Action {
	openVersions := func(subject model.Subject) { p.cluster.host.Push(newSubjectVersions(p.cluster, subject.Name)) }
	return append([]Action{
		{Key: KeyEnter, Hint: "versions", Run: p.list.onCurrent(openVersions)},
		{Key: KeyProfile, Hint: "profile its topic", Run: p.list.onCurrent(p.openProfile)},
		{Key: KeyRefresh, Run: p.load},
		saveTableAction(p.cluster.host, savedTable{
			what:       "subjects",
			suggestion: "subjects.csv",
			snapshot:   p.snapshotTable,
		}),
		p.list.copyAction("the name", subjectName),
	}, p.list.actions()...)
}

func (p *Subjects) openProfile(subject model.Subject) {
	c := p.cluster
	topics := p.topicsOf(subject.Name)
	if len(topics) == 0 {
		c.host.Notify(dim("no topic is known to use this subject"))
		return
	}
	c.host.Push(NewTopic(c, topics[0], profileTab))
}

// snapshotTable returns the listed subjects. Their versions are left out, because only those on screen were read.
func (p *Subjects) snapshotTable() *table.Table {
	rows := mapSlice(p.list.Rows(), func(subject model.Subject) table.Row {
		return table.Row{table.Text(subject.Name), table.TextOrNull(strings.Join(p.topicsOf(subject.Name), ", "))}
	})
	return table.FromRows([]table.Column{{Name: "subject"}, {Name: "topics"}}, rows)
}

// CommandLine implements [CommandPage].
func (p *Subjects) CommandLine() ([]string, error) { return []string{"subjects"}, nil }

// View implements [Page].
func (p *Subjects) View() Frame {
	frame := Frame{Title: p.list.title("subjects")}
	if p.isCapped {
		frame.Status = warn("partial: the registry caps its list")
	}
	switch {
	case !p.list.isEmpty():
		frame.Body = append(widget.Lines{p.statusLine()}, p.drawTable()...)
	case p.listErr != nil:
		frame.Body = errorNotice(p.listErr, p.width)
	case p.Loading():
		frame.Body = loadingNotice(p.cluster.host, "listing subjects…", p.width)
	default:
		frame.Body = notice(widget.Dim, "the registry has no subjects", p.width)
	}
	return frame
}

// statusLine says how much of the registry was read. Versions are read only for the rows that come on screen.
func (p *Subjects) statusLine() widget.Line {
	listed := len(p.list.all)
	if len(p.details) >= listed {
		return dim(text.Plural(listed, "subject"))
	}
	return dimFacts(text.Plural(listed, "subject"), "versions of "+text.Count(len(p.details))+" read so far")
}

func (p *Subjects) drawTable() widget.Lines {
	// fixedWidth is what the columns that are never dropped take, besides the name.
	const fixedWidth = 20
	table := widget.NewTable(p.tableWidth(),
		widget.Column{Title: "SUBJECT", IsName: true, Width: min(p.nameWidth, p.tableWidth()-fixedWidth),
			Max: p.nameWidth},
		widget.Column{Title: "FORMAT", Width: 6},
		widget.Column{Title: "VERSIONS", Width: 9},
		widget.Column{Title: "COMPATIBILITY", Width: 19, Drop: 1},
		widget.Column{Title: "TOPICS", IsName: true, Width: 14, Max: p.width, Drop: 2},
	)
	return p.list.drawTable(p.width, focused, table, func(subject model.Subject) widget.Line {
		details := p.details[subject.Name]
		name := plain(subject.Name)
		versions := plain(text.Versions(details.Versions))
		if subject.Deleted {
			name = dim(subject.Name)
			versions = warn("deleted")
		}
		format := unknownCell(details.Err)
		if details.Latest != nil {
			format = dim(text.Format(&model.Encoding{Format: details.Latest.Format}))
		}
		topics := plain(strings.Join(p.topicsOf(subject.Name), ", "))
		if details.Err != nil {
			topics = spaced(topics, warn("! "+text.Cause(details.Err)))
		}
		return table.Row(name, format, versions, dim(details.Compatibility), topics)
	})
}

// Close implements [Page].
func (p *Subjects) Close() {
	p.listTask.Stop()
	p.detailsTask.Stop()
}
