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

var legend = [][2]string{
	{"≈", "an estimate"}, {"≤", "an upper bound"}, {"…", "still to come"}, {"●", "marked"}, {"!", "a finding"},
	{"••••", "masked personal data"}, {"json?", "fields are inferred"},
}

var filterExamples = [][2]string{
	{"late", "any value holds this text"}, {"total > 300", "also = != < <= >= and ~, holds"}, {"a = 1 or b = 2", "and binds first"},
	{"note = null", `or absent, or ""`}, {"@key = 7", "also @header.NAME, @error"},
}

// Sync implements [Page].
func (p *Help) Sync(width, height int) {
	if !p.resize(width, height) {
		return
	}
	const cell = 48
	var lines []widget.Line
	section := func(title string, items []widget.Line) {
		lines = append(lines, widget.Rule(widget.Text(widget.Strong, title), width))
		rows := (len(items)-1)/max(1, width/cell) + 1
		for row := range rows {
			var line widget.Line
			for i := row; i < len(items); i += rows {
				line = line.Then(items[i].Left(width / max(1, width/cell)))
			}
			lines = append(lines, line)
		}
		lines = append(lines, nil)
	}
	item := func(name, meaning string, active bool) widget.Line {
		return widget.Text(when(active, widget.Accent, widget.Dim), "  "+name).Left(17).Plus(when(active, widget.Plain, widget.Dim), meaning)
	}
	pair := func(p [2]string) widget.Line { return item(p[0], p[1], true) }
	section("keys", mapped(Keys, func(b *key.Binding) widget.Line {
		return item(b.Help().Key, b.Help().Desc, slices.Contains(p.active, b))
	}))
	section("commands", mapped(p.commands, func(c Command) widget.Line { return item(":"+c.Name+" "+c.Argument, c.Meaning, true) }))
	section("filters for records", mapped(filterExamples, pair))
	section("signs", mapped(legend, pair))
	p.setLines(lines[:len(lines)-1])
}

// Actions implements [Page].
func (p *Help) Actions() []Action {
	return append(p.sheet.Actions(), Action{KeyHelp, "", p.list.host.Pop}, Action{KeyBack, "back", p.list.host.Pop})
}

// View implements [Page].
func (p *Help) View() Frame { return Frame{Title: p.list.title("help"), Body: p.body()} }
