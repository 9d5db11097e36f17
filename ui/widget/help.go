package widget

import (
	"slices"

	"github.com/charmbracelet/bubbles/help"
	"github.com/charmbracelet/bubbles/key"
	"github.com/charmbracelet/lipgloss"

	"topiclens/ui/text"
)

const (
	hintSeparator  = "  "
	helpIndent     = 2
	helpColumnGap  = 4
	maxHelpColumns = 4
)

// HelpItem is a key, a command or a sign, with what it means.
type HelpItem struct {
	Name    string
	Meaning string
}

// binding returns the item as bubbles/help takes it, made safe.
func (item HelpItem) binding() key.Binding {
	return key.NewBinding(key.WithKeys(item.Name), key.WithHelp(text.Safe(item.Name), text.Safe(item.Meaning)))
}

func (item HelpItem) width() int { return Text(Plain, item.Name+" "+item.Meaning).Width() }

// RenderHints draws a footer: as many hints as fit on the left, and the pinned ones on the right.
func (t *Theme) RenderHints(hints, pinned []HelpItem, width int) string {
	model := help.Model{
		ShortSeparator: hintSeparator,
		Styles:         help.Styles{ShortKey: t.style(Accent), ShortDesc: t.style(Dim), ShortSeparator: t.style(Plain)},
	}
	right := model.ShortHelpView(bindingsThatFit(pinned, width))
	leftWidth := width - lipgloss.Width(right)
	left := model.ShortHelpView(bindingsThatFit(hints, leftWidth))
	return lipgloss.JoinHorizontal(lipgloss.Top, t.renderer.PlaceHorizontal(leftWidth, lipgloss.Left, left), right)
}

// bindingsThatFit returns the items for which there is room in a row. We choose them here because
// help.Model overruns its Width if its ellipsis does not fit, and stops at the first item that is too long.
func bindingsThatFit(items []HelpItem, room int) []key.Binding {
	var bindings []key.Binding
	for _, item := range items {
		needed := item.width() + len(hintSeparator)
		if needed <= room {
			bindings = append(bindings, item.binding())
			room -= needed
		}
	}
	return bindings
}

// HelpSection is a titled list on the help page.
type HelpSection struct {
	Title string
	Items []HelpItem
	// Inactive dims the items, for keys that do nothing at the moment.
	Inactive bool
}

// render draws the title, and below it the items in as many columns as fit.
func (s HelpSection) render(theme *Theme, width int) string {
	nameStyle := theme.style(Accent)
	meaningStyle := theme.style(Plain)
	if s.Inactive {
		nameStyle = theme.style(Dim)
		meaningStyle = theme.style(Dim)
	}
	model := help.Model{
		FullSeparator: text.Spaces(helpColumnGap),
		Styles: help.Styles{
			FullKey:       nameStyle.PaddingRight(1),
			FullDesc:      meaningStyle,
			FullSeparator: theme.style(Plain),
		},
	}

	bindings := make([]key.Binding, len(s.Items))
	for i, item := range s.Items {
		bindings[i] = item.binding()
	}
	var table string
	for columns := maxHelpColumns; columns > 0; columns-- {
		rows := (len(bindings) + columns - 1) / columns
		table = model.FullHelpView(slices.Collect(slices.Chunk(bindings, rows)))
		if helpIndent+lipgloss.Width(table) <= width {
			break
		}
	}

	title := theme.RenderLine(Rule(Text(Strong, s.Title), width), width)
	body := theme.style(Plain).PaddingLeft(helpIndent).MaxWidth(width).Render(table)
	return lipgloss.JoinVertical(lipgloss.Left, title, body)
}
