package page

import (
	"cmp"
	"context"
	"slices"

	"topiclens/model/diag"
	"topiclens/model/task"
	"topiclens/ui/config"
	"topiclens/ui/session"
	"topiclens/ui/table"
	"topiclens/ui/text"
	"topiclens/ui/widget"
)

// Directory is the clusters that the explorer can open. Any of its methods may wait.
type Directory interface {
	List() ([]config.Cluster, error)
	// Check tests the connection to a cluster.
	Check(context.Context, config.Cluster) (config.Status, error)
	// Save tests the connection, and saves the cluster if it works.
	Save(context.Context, config.Cluster) error
	// Open takes the name of a saved cluster, or [config.Demo].
	Open(ctx context.Context, name string) (*session.Session, error)
}

// Clusters lists the saved clusters with their health, then the demo, and then a row that adds a cluster.
type Clusters struct {
	size
	scope     *task.Scope
	host      Host
	directory Directory
	// openName is the name of the cluster that is open, if one is.
	openName string
	// switchTo replaces the open cluster.
	switchTo func(*session.Session)

	list     *listView[*clusterRow]
	listTask *Task
	listErr  error

	openTask *Task
	// opening is the name of the cluster that openTask is connecting to.
	opening string
	openErr error
}

// clusterRow is a cluster. The row that adds one has no name.
type clusterRow struct {
	config.Cluster
	status config.Status
	// checked is set once status and Err say how the test of the connection went.
	checked bool
}

func (r *clusterRow) name() string { return r.Name }

func (r *clusterRow) isAddRow() bool { return r.Name == "" }

func (r *clusterRow) isSaved() bool { return !r.isAddRow() && r.Name != config.Demo }

// NewClusters returns the page. openName is that of the open cluster, or "". switchTo gets the one that the user opens.
func NewClusters(
	scope *task.Scope, host Host, directory Directory, openName string, switchTo func(*session.Session),
) *Clusters {
	p := &Clusters{
		scope:     scope,
		host:      host,
		directory: directory,
		openName:  openName,
		switchTo:  switchTo,
		listTask:  NewTask(scope, host),
		openTask:  NewTask(scope, host),
	}
	p.list = newListView(host, listOptions[*clusterRow]{
		id:         (*clusterRow).name,
		searchText: (*clusterRow).name,
		isMarked:   p.isOpen,
	})
	p.load()
	return p
}

func (p *Clusters) isOpen(row *clusterRow) bool { return !row.isAddRow() && row.Name == p.openName }

// load lists the saved clusters, and then tests the connection to each.
func (p *Clusters) load() {
	p.listTask.Run(func(ctx context.Context) func() {
		saved, err := p.directory.List()
		return func() {
			p.listErr = err
			var rows []*clusterRow
			for _, cluster := range saved {
				row := &clusterRow{Cluster: cluster}
				p.check(ctx, row)
				rows = append(rows, row)
			}
			demoRow := &clusterRow{Cluster: config.Cluster{Name: config.Demo}}
			addRow := &clusterRow{}
			p.list.setRows(append(rows, demoRow, addRow))
			p.list.MoveTo(slices.IndexFunc(p.list.Rows(), p.isOpen))
		}
	})
}

func (p *Clusters) check(ctx context.Context, row *clusterRow) {
	cluster := row.Cluster
	p.host.Go(func() func() {
		status, err := p.directory.Check(ctx, cluster)
		return func() {
			row.status = status
			row.Err = err
			row.checked = true
		}
	})
}

// Open connects to a cluster and, if that works, switches to it.
func (p *Clusters) Open(name string) {
	p.opening = name
	p.openErr = nil
	p.openTask.Run(func(ctx context.Context) func() {
		opened, err := p.directory.Open(ctx, name)
		if err != nil {
			return func() { p.openErr = err }
		}
		// If the user has left the page, the result is dropped, and the session must not stay open.
		cancelClose := context.AfterFunc(ctx, func() { closeAbandoned(opened) })
		return func() {
			if cancelClose() {
				p.switchTo(opened)
			}
		}
	})
}

// closeAbandoned closes a session that no page has seen. It runs outside any scope, because that may be closing too.
func closeAbandoned(abandoned *session.Session) {
	// There is no log that the user could read, so a panic is only kept from ending the program.
	_ = task.Recover(func() error {
		abandoned.Close()
		return nil
	})
}

// Sync implements [Page].
func (p *Clusters) Sync(width, height int) {
	const headingAndNotice = 6
	p.size = size{width, height}
	p.list.Resize(min(p.list.Len(), height-headingAndNotice))
}

// Loading implements [LoadingPage].
func (p *Clusters) Loading() bool { return p.openTask.Busy() }

// Actions implements [Page].
func (p *Clusters) Actions() []Action {
	open := func(row *clusterRow) {
		if row.isAddRow() {
			p.host.Push(newConnect(p))
		} else {
			p.Open(row.Name)
		}
	}
	checkAgain := func() {
		p.openErr = nil
		p.load()
	}
	return append([]Action{
		{Key: KeyEnter, Hint: "open", Run: p.list.onCurrent(open)},
		{Key: KeyRefresh, Hint: "check again", Run: checkAgain},
		saveTableAction(p.host, savedTable{what: "clusters", suggestion: "clusters.csv", snapshot: p.snapshotTable}),
	}, p.list.actions()...)
}

// snapshotTable returns the saved clusters, without their settings, which may hold passwords.
func (p *Clusters) snapshotTable() *table.Table {
	var rows []table.Row
	for _, row := range p.list.Rows() {
		if !row.isSaved() {
			continue
		}
		health := ""
		if row.checked {
			health = cmp.Or(text.Cause(row.Err), "ok")
		}
		rows = append(rows, table.Row{
			table.Text(row.Name),
			table.TextOrNull(row.status.Bootstrap),
			table.TextOrNull(row.status.Security),
			table.TextOrNull(health),
		})
	}
	columns := []table.Column{{Name: "cluster"}, {Name: "brokers"}, {Name: "security"}, {Name: "health"}}
	return table.FromRows(columns, rows)
}

// CommandLine implements [CommandPage].
func (p *Clusters) CommandLine() ([]string, error) { return []string{"clusters"}, nil }

// View implements [Page].
func (p *Clusters) View() Frame {
	return Frame{
		Title: spaced(strong("clusters"), p.list.filterLabel()),
		Body:  slices.Concat(p.drawTable(), p.drawNotice()),
	}
}

func (p *Clusters) drawTable() widget.Lines {
	securityOf := func(row *clusterRow) string { return row.status.Security }
	nameWidth := widest(p.list.all, 14, p.width/4, (*clusterRow).name)
	table := widget.NewTable(p.tableWidth(),
		widget.Column{Title: "CLUSTER", IsName: true, Width: nameWidth},
		widget.Column{Title: "BROKERS", Width: 20, Max: p.width / 4},
		widget.Column{Title: "SECURITY", Width: 22, Max: widest(p.list.all, 22, p.width/3, securityOf), Drop: 1},
		widget.Column{Title: "HEALTH", Width: 14, Max: p.width},
	)
	lines := p.list.drawTable(p.width, focused, table, func(row *clusterRow) widget.Line {
		name := widget.Text(widget.ClusterStyle(row.Colour), row.Name)
		switch {
		case row.isAddRow():
			return spaced(plain("+ connect").Left(nameWidth), dim("test and save a cluster of your own"))
		case row.Name == config.Demo:
			return spaced(name.Left(nameWidth), dim("a built-in cluster with sample data"))
		default:
			return table.Row(name, plain(row.status.Bootstrap), dim(row.status.Security), healthCell(row))
		}
	})
	// Only saved clusters fill the columns, so without one the heading is left blank.
	if !slices.ContainsFunc(p.list.all, (*clusterRow).isSaved) {
		lines[0] = nil
	}
	return lines
}

func healthCell(row *clusterRow) widget.Line {
	switch {
	case !row.checked:
		return dim(pending)
	case row.Err != nil:
		return bad("✗ " + text.Cause(row.Err))
	default:
		return good("ok")
	}
}

// drawNotice says which cluster is being opened, or else what went wrong.
func (p *Clusters) drawNotice() widget.Lines {
	if p.Loading() {
		return loadingNotice(p.host, "opening "+p.opening+"…", p.width)
	}
	err := diag.First(p.openErr, p.listErr)
	if row, ok := p.list.Current(); ok {
		err = diag.First(err, row.Err)
	}
	if err == nil {
		return nil
	}
	return errorNotice(err, p.width)
}

// Close implements [Page].
func (p *Clusters) Close() {
	p.listTask.Stop()
	p.openTask.Stop()
}
