package explorer

import (
	"fmt"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"topiclens/model"
	"topiclens/profile/trace"
	"topiclens/ui/page"
	"topiclens/ui/widget"
)

// This file is the command line that the colon key opens.

type command struct {
	page.Command
	worksWithoutCluster bool
	run                 func(e *Explorer, argument string) error
}

// allCommands returns the commands. The order matters: an abbreviation stands for the first one that it fits.
func allCommands() []command {
	return []command{
		{
			Command: page.Command{Name: "topics", Meaning: "the list of topics"},
			run:     withoutArgument((*Explorer).backToTopics),
		},
		{
			Command: page.Command{Name: "findings", Argument: "WORD", Meaning: "personal data and quality"},
			run:     opens(func(c *page.Cluster, word string) page.Page { return page.NewFindings(c, word) }),
		},
		{
			Command: page.Command{Name: "fields", Argument: "WORD", Meaning: "fields of a name or kind"},
			run:     opens(func(c *page.Cluster, word string) page.Page { return page.NewFields(c, word) }),
		},
		{
			Command: page.Command{Name: "groups", Meaning: "consumer groups and lag"},
			run:     opens(func(c *page.Cluster, _ string) page.Page { return page.NewGroups(c, "") }),
		},
		{
			Command: page.Command{Name: "subjects", Meaning: "the registry's subjects"},
			run:     opens(func(c *page.Cluster, _ string) page.Page { return page.NewSubjects(c) }),
		},
		{
			Command:             page.Command{Name: "clusters", Argument: "NAME", Meaning: "switch or add a cluster"},
			worksWithoutCluster: true,
			run:                 (*Explorer).switchCluster,
		},
		{
			Command: page.Command{Name: "trace", Argument: "VALUE", Meaning: "a value in all topics"},
			run:     (*Explorer).trace,
		},
		{
			Command: page.Command{Name: "export", Meaning: "the latest export"},
			run:     func(e *Explorer, _ string) error { return e.cluster.ShowExport() },
		},
		{
			Command:             page.Command{Name: "command", Meaning: "this page as a command"},
			worksWithoutCluster: true,
			run:                 (*Explorer).showCommand,
		},
		{
			Command: page.Command{Name: "log", Meaning: "errors, by cause"},
			run:     withoutArgument(func(e *Explorer) { e.Push(page.NewLog(e.cluster)) }),
		},
		{
			Command: page.Command{Name: "internal", Meaning: "show, hide topics named _…"},
			run:     withoutArgument((*Explorer).toggleInternal),
		},
		{
			Command:             page.Command{Name: "mouse", Meaning: "take, release the mouse"},
			worksWithoutCluster: true,
			run:                 withoutArgument((*Explorer).toggleMouse),
		},
		{
			Command:             page.Command{Name: "help", Meaning: "this list"},
			worksWithoutCluster: true,
			run:                 withoutArgument((*Explorer).showHelp),
		},
		{
			Command: page.Command{Name: "health", Meaning: "what is wrong, worst first"},
			run:     withoutArgument((*Explorer).showHealth),
		},
		{
			Command: page.Command{Name: "save", Argument: "NAME", Meaning: "keep the flags' cluster"},
			run:     (*Explorer).saveConnection,
		},
		{
			Command:             page.Command{Name: "zone", Meaning: "times: local, UTC"},
			worksWithoutCluster: true,
			run:                 withoutArgument((*Explorer).toggleZone),
		},
		{
			Command:             page.Command{Name: "quit", Meaning: "quit"},
			worksWithoutCluster: true,
			run:                 withoutArgument((*Explorer).quit),
		},
	}
}

// withoutArgument returns the run function of a command that takes nothing and cannot fail.
func withoutArgument(run func(*Explorer)) func(*Explorer, string) error {
	return func(e *Explorer, _ string) error {
		run(e)
		return nil
	}
}

// opens returns the run function of a command whose page replaces whatever was open above the list of topics.
func opens(newPage func(c *page.Cluster, argument string) page.Page) func(*Explorer, string) error {
	return func(e *Explorer, argument string) error {
		e.backToTopics()
		e.Push(newPage(e.cluster, argument))
		return nil
	}
}

// Commands returns what the command line takes, for the help page and the manual.
func Commands() []page.Command {
	var listed []page.Command
	for _, c := range allCommands() {
		listed = append(listed, c.Command)
	}
	return append(listed, page.Command{Name: "TOPIC", Argument: "FILTER", Meaning: "that topic's records"})
}

// commandLine is what can be typed after the colon at the moment.
type commandLine struct {
	explorer *Explorer
	commands []command
	// names are those of the commands.
	names  []string
	topics []string
}

func (e *Explorer) askForCommand() {
	line := commandLine{explorer: e}
	for _, c := range allCommands() {
		if e.cluster != nil || c.worksWithoutCluster {
			line.commands = append(line.commands, c)
			line.names = append(line.names, c.Name)
		}
	}
	help := strings.Join(line.names, "  ")
	if e.cluster != nil {
		line.topics = e.cluster.TopicNames()
		help = "TOPIC [FILTER]  trace VALUE  findings [pii]  groups  clusters  help"
	}

	e.Ask(page.Prompt{
		Label:       ":",
		Help:        help,
		Completions: slices.Concat(line.names, line.topics),
		OnAccept:    line.run,
	})
}

// run runs what was typed. A command's whole name wins over a topic's name, and that wins over an abbreviation.
func (l commandLine) run(typed string) error {
	e := l.explorer
	name, argument, _ := strings.Cut(strings.TrimSpace(typed), " ")
	if name == "" {
		return nil
	}
	if slices.Contains(l.topics, name) && !slices.Contains(l.names, name) {
		records, err := page.NewFilteredTopic(e.cluster, name, strings.TrimSpace(argument))
		if err != nil {
			return err
		}
		e.backToTopics()
		e.Push(records)
		return nil
	}

	for _, c := range l.commands {
		if !strings.HasPrefix(c.Name, strings.ToLower(name)) {
			continue
		}
		if argument != "" && c.Argument == "" {
			return fmt.Errorf("%s takes nothing after it", c.Name)
		}
		return c.run(e, strings.TrimSpace(argument))
	}

	if nearest := model.Nearest(name, slices.Concat(l.names, l.topics)); nearest != "" {
		return fmt.Errorf("no command or topic %s; did you mean %s?", name, nearest)
	}
	return fmt.Errorf("no command or topic %s; tab lists them", name)
}

// backToTopics closes all pages but the first, which is the list of topics while a cluster is open.
func (e *Explorer) backToTopics() { e.popTo(1) }

// showHealth replaces whatever was open above the list of topics with the cluster's health.
func (e *Explorer) showHealth() {
	if e.cluster == nil {
		e.Notify(widget.Text(widget.Dim, "open a cluster first"))
		return
	}
	e.backToTopics()
	e.Push(page.NewHealth(e.cluster))
}

func (e *Explorer) switchCluster(name string) error {
	if e.cluster == nil {
		// The first page is a list of clusters already, and the new one replaces it.
		e.popTo(0)
	} else {
		e.backToTopics()
	}
	e.showClusters(name)
	return nil
}

func (e *Explorer) showCommand(string) error { return page.ShowCommand(e, e.top(), e.clusterFlags()) }

// clusterFlags returns the flags with which a command reaches the open cluster.
func (e *Explorer) clusterFlags() []string {
	if _, isClusterList := e.top().(*page.Clusters); isClusterList || e.cluster == nil {
		return nil
	}
	switch opened := e.cluster.Session; {
	case opened == e.options.Start:
		return e.options.StartFlags
	case opened.IsDemo():
		return []string{"--demo"}
	default:
		return []string{"--cluster", opened.Name}
	}
}

// askForTrace is what the key that traces does on a page with no value under its cursor.
func (e *Explorer) askForTrace() {
	if e.cluster == nil {
		e.Notify(widget.Text(widget.Dim, "open a cluster first"))
		return
	}
	e.Ask(page.Prompt{Label: "trace", Help: "a whole value, such as an id, to find in all topics", OnAccept: e.trace})
}

func (e *Explorer) trace(typed string) error {
	value, err := trace.ParseValue(typed)
	if err != nil {
		return err
	}
	e.Push(page.NewTrace(e.cluster, value))
	return nil
}

func (e *Explorer) toggleInternal() {
	e.backToTopics()
	shown := e.cluster.ToggleInternal()
	if shown {
		e.Notify(widget.Text(widget.Dim, "internal topics are shown"))
	} else {
		e.Notify(widget.Text(widget.Dim, "internal topics are hidden"))
	}
}

func (e *Explorer) toggleMouse() {
	e.mouseEnabled = !e.mouseEnabled
	if e.mouseEnabled {
		e.queue(tea.EnableMouseCellMotion)
		e.Notify(widget.Text(widget.Dim, "the wheel scrolls"))
	} else {
		e.queue(tea.DisableMouse)
		e.Notify(widget.Text(widget.Dim, "the mouse is the terminal's, to select text"))
	}
}
