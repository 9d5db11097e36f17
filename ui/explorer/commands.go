package explorer

import (
	"fmt"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"topiclens/model"
	"topiclens/ui/page"
	"topiclens/ui/widget"
)

type command struct {
	page.Command
	// anywhere is set if it works with no cluster open.
	anywhere bool
	run      func(x *Explorer, argument string) error
}

func commands() []command {
	named := func(name, argument, meaning string) page.Command {
		return page.Command{Name: name, Argument: argument, Meaning: meaning}
	}
	do := func(run func(*Explorer)) func(*Explorer, string) error {
		return func(x *Explorer, _ string) error {
			run(x)
			return nil
		}
	}
	// A page of the whole cluster replaces whatever was open above the topics.
	visit := func(open func(c *page.Cluster, argument string) page.Page) func(*Explorer, string) error {
		return func(x *Explorer, argument string) error {
			x.popTo(1)
			x.Push(open(x.cluster, argument))
			return nil
		}
	}
	return []command{
		{named("topics", "", "the list of topics"), false, do(func(x *Explorer) { x.popTo(1) })},
		{named("findings", "WORD", "personal data and quality"), false, visit(func(c *page.Cluster, word string) page.Page { return page.NewFindings(c, word) })},
		{named("fields", "WORD", "fields of a name or kind"), false, visit(func(c *page.Cluster, word string) page.Page { return page.NewFields(c, word) })},
		{named("groups", "", "consumer groups and lag"), false, visit(func(c *page.Cluster, _ string) page.Page { return page.NewGroups(c, "") })},
		{named("subjects", "", "the registry's subjects"), false, visit(func(c *page.Cluster, _ string) page.Page { return page.NewSubjects(c) })},
		{named("clusters", "NAME", "switch or add a cluster"), true, (*Explorer).switchCluster},
		{named("export", "", "the latest export"), false, func(x *Explorer, _ string) error { return x.cluster.ShowExport() }},
		{named("log", "", "errors, by cause"), false, do(func(x *Explorer) { x.Push(page.NewLog(x.cluster)) })},
		{named("internal", "", "show, hide topics named _…"), false, do((*Explorer).toggleInternal)},
		{named("mouse", "", "take, release the mouse"), true, do((*Explorer).toggleMouse)},
		{named("help", "", "this list"), true, do((*Explorer).help)},
		{named("quit", "", "quit"), true, do((*Explorer).quit)},
	}
}

// Commands lists what the command line takes, for the help page and the manual.
func Commands() (listed []page.Command) {
	for _, c := range commands() {
		listed = append(listed, c.Command)
	}
	return append(listed, page.Command{Name: "TOPIC", Meaning: "that topic's records"})
}

func (x *Explorer) askCommand() {
	usable := slices.DeleteFunc(commands(), func(c command) bool { return x.cluster == nil && !c.anywhere })
	var names, topics []string
	for _, c := range usable {
		names = append(names, c.Name)
	}
	if x.cluster != nil {
		topics = x.cluster.TopicNames()
	}
	words := slices.Concat(names, topics)
	x.Ask(page.Prompt{Label: ":", Help: strings.Join(names[:min(len(names), 8)], "  "), Words: words, Accept: func(typed string) error {
		name, argument, _ := strings.Cut(strings.TrimSpace(typed), " ")
		i := slices.IndexFunc(names, func(full string) bool { return strings.HasPrefix(full, strings.ToLower(name)) })
		switch {
		case name == "":
		case slices.Contains(topics, name) && !slices.Contains(names, name):
			x.popTo(1)
			x.Push(page.NewTopic(x.cluster, name, page.RecordsTab))
		case i >= 0 && argument != "" && usable[i].Argument == "":
			return fmt.Errorf("%s takes nothing after it", names[i])
		case i >= 0:
			return usable[i].run(x, strings.TrimSpace(argument))
		case model.Nearest(name, words) != "":
			return fmt.Errorf("no command or topic %s; did you mean %s?", name, model.Nearest(name, words))
		default:
			return fmt.Errorf("no command or topic %s; tab lists them", name)
		}
		return nil
	}})
}

func (x *Explorer) switchCluster(name string) error {
	if x.popTo(1); x.cluster == nil {
		x.popTo(0)
	}
	if clusters := x.showClusters(); name != "" {
		clusters.Open(name)
	}
	return nil
}

func (x *Explorer) toggleInternal() {
	x.popTo(1)
	x.Say(widget.Text(widget.Dim, map[bool]string{true: "internal topics are shown", false: "internal topics are hidden"}[x.cluster.ToggleInternal()]))
}

func (x *Explorer) toggleMouse() {
	if x.options.Mouse = !x.options.Mouse; x.options.Mouse {
		x.commands = append(x.commands, tea.EnableMouseCellMotion)
		x.Say(widget.Text(widget.Dim, "the wheel scrolls"))
	} else {
		x.commands = append(x.commands, tea.DisableMouse)
		x.Say(widget.Text(widget.Dim, "the mouse is the terminal's, to select text"))
	}
}
