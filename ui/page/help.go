package page

import (
	"slices"
	"strings"

	"github.com/charmbracelet/bubbles/key"

	"topiclens/ui/widget"
)

// Command is something that the command line takes.
type Command struct {
	Name string
	// Argument names what may follow the name, such as WORD. It is empty if nothing may.
	Argument string
	Meaning  string
}

// Usage returns the command as it is typed: ":fields WORD".
func (c Command) Usage() string { return strings.TrimSpace(":" + c.Name + " " + c.Argument) }

var filterExamples = []widget.HelpItem{
	{Name: "late", Meaning: "a value holds it"},
	{Name: "total > 300", Meaning: "also = != < <= >="},
	{Name: "city ~ osl", Meaning: "the field holds it"},
	{Name: "a = 1 or b = 2", Meaning: "also and"},
	{Name: "note = null", Meaning: `also absent and ""`},
	{Name: "@key = 7", Meaning: "@header.NAME, @error"},
}

var signs = []widget.HelpItem{
	{Name: "≈", Meaning: "an estimate"},
	{Name: "≤", Meaning: "an upper bound"},
	{Name: pending, Meaning: "still to come"},
	{Name: "●", Meaning: "marked"},
	{Name: "✗", Meaning: "broken now (red)"},
	{Name: "!", Meaning: "deserves a look (amber)"},
	{Name: personalFlag, Meaning: "personal data (violet)"},
	{Name: "••••", Meaning: "masked personal data"},
	{Name: "json?", Meaning: "fields are inferred"},
}

// Help lists the keys, the commands and the signs.
type Help struct {
	scrollPage
	sections []widget.HelpSection
}

// NewHelp returns the page. The keys of the given actions, those of the page below, come first.
func NewHelp(host Host, actions []Action, commands []Command) *Help {
	mainKeys, listed := mainKeysOf(actions)
	var activeKeys, otherKeys []widget.HelpItem
	for _, binding := range Keys {
		item := widget.HelpItem{Name: binding.Help().Key, Meaning: binding.Help().Desc}
		switch {
		case listed[binding]:
		case slices.ContainsFunc(actions, func(action Action) bool { return action.Key == binding }):
			activeKeys = append(activeKeys, item)
		default:
			otherKeys = append(otherKeys, item)
		}
	}
	commandItems := mapSlice(commands, func(c Command) widget.HelpItem {
		return widget.HelpItem{Name: c.Usage(), Meaning: c.Meaning}
	})

	p := &Help{sections: []widget.HelpSection{
		{Title: "keys of this page", Items: mainKeys},
		{Title: "more keys that work here", Items: activeKeys},
		{Title: "keys of other pages", Items: otherKeys, Inactive: true},
		{Title: "commands", Items: commandItems},
		{Title: "filters for records", Items: filterExamples},
		{Title: "signs", Items: signs},
	}}
	p.scrollPage = scrollPage{host: host, title: "help", fill: p.fillViewport}
	return p
}

// mainKeysOf returns the keys that a page's footer shows if it has the room, and the set of their bindings.
func mainKeysOf(actions []Action) ([]widget.HelpItem, map[*key.Binding]bool) {
	var items []widget.HelpItem
	listed := map[*key.Binding]bool{}
	for _, action := range actions {
		if action.Hint == "" || listed[action.Key] {
			continue
		}
		listed[action.Key] = true
		help := action.Key.Help()
		item := widget.HelpItem{Name: help.Key, Meaning: help.Desc}
		// The hint says what these two do on this page.
		if action.Key == KeyEnter || action.Key == KeyPane {
			item.Meaning = action.Hint
		}
		items = append(items, item)
	}
	return items, listed
}

func (p *Help) fillViewport() bool {
	searchText := func(item widget.HelpItem) string { return item.Name + " " + item.Meaning }
	var matching []widget.HelpSection
	for _, section := range p.sections {
		section.Items = filterRows(section.Items, p.filter, searchText)
		if len(section.Items) > 0 {
			matching = append(matching, section)
		}
	}
	p.viewport.SetHelp(p.host.Theme(), matching)
	return len(matching) > 0
}

// Actions implements [Page].
func (p *Help) Actions() []Action {
	return append(p.actions(),
		Action{Key: KeyHelp, Run: p.host.Pop},
		Action{Key: KeyBack, Hint: "back", Run: p.host.Pop},
	)
}
