package page

import (
	"slices"

	"github.com/charmbracelet/bubbles/key"

	"topiclens/ui/widget"
)

// Command is something that the command line takes.
type Command struct {
	// Argument names what may follow the name.
	Name, Argument, Meaning string
}

// Help lists the keys, the commands and the signs.
type Help struct {
	sheet
	commands []Command
	// active are the keys that work on the page below.
	active []*key.Binding
}

// NewHelp makes the page. The keys of the given actions stand out.
func NewHelp(host Host, actions []Action, commands []Command) *Help {
	return &Help{newSheet(host), commands, mapped(actions, func(a Action) *key.Binding { return a.Key })}
}

type helpItem struct {
	name, meaning string
	// idle is set for a key that does nothing on the page below.
	idle bool
}

var legend = []helpItem{
	{name: "≈", meaning: "an estimate"}, {name: "≤", meaning: "an upper bound"}, {name: "…", meaning: "still to come"},
	{name: "●", meaning: "marked"}, {name: "!", meaning: "a finding"},
	{name: "••••", meaning: "masked personal data"}, {name: "json?", meaning: "fields are inferred"},
}

var filterExamples = []helpItem{
	{name: "late", meaning: "a value holds it"}, {name: "total > 300", meaning: "also = != < <= >="}, {name: "city ~ osl", meaning: "the field holds it"},
	{name: "a = 1 or b = 2", meaning: "also and"}, {name: "note = null", meaning: `also absent and ""`}, {name: "@key = 7", meaning: "@header.NAME, @error"},
}

// Sync implements [Page].
func (p *Help) Sync(width, height int) {
	if !p.resize(width, height) {
		return
	}
	keys := mapped(Keys, func(b *key.Binding) helpItem {
		return helpItem{b.Help().Key, b.Help().Desc, !slices.Contains(p.active, b)}
	})
	commands := mapped(p.commands, func(c Command) helpItem { return helpItem{name: ":" + c.Name + " " + c.Argument, meaning: c.Meaning} })
	p.setLines(slices.Concat(helpSection("keys", keys, width), helpSection("commands", commands, width),
		helpSection("filters for records", filterExamples, width), helpSection("signs", legend, width)))
}

// helpSection sets items in as many columns as fit.
func helpSection(title string, items []helpItem, width int) []widget.Line {
	name := widest(items, 1, width, func(i helpItem) string { return i.name }) + 4
	cell := name + widest(items, 1, width, func(i helpItem) string { return i.meaning })
	columns := max(1, min(width/cell, 3))
	lines := make([]widget.Line, (len(items)-1)/columns+1)
	for i, item := range items {
		line := widget.Text(when(item.idle, widget.Dim, widget.Accent), "  "+item.name).Left(name).Plus(when(item.idle, widget.Dim, widget.Plain), item.meaning)
		lines[i%len(lines)] = lines[i%len(lines)].Then(line.Left(width / columns))
	}
	return append([]widget.Line{widget.Rule(widget.Text(widget.Strong, title), width)}, lines...)
}

// Actions implements [Page].
func (p *Help) Actions() []Action {
	return append(p.sheet.Actions(), Action{KeyHelp, "", p.list.host.Pop}, Action{KeyBack, "back", p.list.host.Pop})
}

// View implements [Page].
func (p *Help) View() Frame { return Frame{Title: p.list.title("help"), Body: p.body()} }
