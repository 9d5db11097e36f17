package widget

import (
	"io"
	"strings"
	"testing"

	"github.com/charmbracelet/lipgloss"
	"github.com/charmbracelet/x/ansi"
	"github.com/muesli/termenv"
)

func newTestTheme(colours termenv.Profile) *Theme {
	renderer := lipgloss.NewRenderer(io.Discard)
	renderer.SetColorProfile(colours)
	renderer.SetHasDarkBackground(true)
	return NewTheme(renderer)
}

func TestEveryPaneMakesItsTextSafeAndKeepsItsSize(t *testing.T) {
	const width, height = 30, 4
	hostile := "\x1b[2J\r\n\t" + strings.Repeat("東京 ", 20)
	theme := newTestTheme(termenv.Ascii)
	lines := Lines{Text(Warn, hostile)}

	var text, help Viewport
	text.Resize(width, height)
	text.SetText([]string{hostile})
	help.Resize(width, height)
	help.SetHelp(theme, []HelpSection{{Title: hostile, Items: []HelpItem{{Name: hostile, Meaning: hostile}}}})

	panes := map[string]Pane{
		"lines":    lines,
		"split":    Split{Left: lines, LeftWidth: 12, Right: lines},
		"centered": Centered(lines),
		"text":     &text,
		"help":     &help,
	}
	for name, pane := range panes {
		got := theme.Render(pane, width, height)
		if strings.ContainsAny(got, "\x1b\r\t") || !strings.Contains(got, "␛[2J") {
			t.Errorf("%s is not made safe: %q", name, got)
		}
		if lipgloss.Width(got) > width || lipgloss.Height(got) != height {
			t.Errorf("%s is %dx%d:\n%s", name, lipgloss.Width(got), lipgloss.Height(got), got)
		}
	}
}

func TestASplitHasABorderOnEveryRow(t *testing.T) {
	split := Split{
		Left:      Lines{Text(Plain, "a"), Text(Accent, "too long")},
		LeftWidth: 4,
		Right:     Lines{Text(Dim, "b")},
	}
	want := "" +
		"a    │ b\n" +
		"too… │  \n" +
		"     │  "
	if got := ansi.Strip(newTestTheme(termenv.TrueColor).Render(split, 20, 3)); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestTheFooterLeavesOutTheHintsThatDoNotFit(t *testing.T) {
	hints := []HelpItem{
		{Name: "enter", Meaning: "open"},
		{Name: "p", Meaning: "a hint that is too long"},
		{Name: "e", Meaning: "export"},
	}
	pinned := []HelpItem{{Name: "?", Meaning: "help"}}
	const want = "enter open  e export    ? help"
	if got := newTestTheme(termenv.Ascii).RenderHints(hints, pinned, len(want)); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestADimmedThemeHasNoColour(t *testing.T) {
	theme := newTestTheme(termenv.TrueColor)
	got := theme.Dimmed().RenderLine(Text(Bad, "lag"), 10)
	if want := theme.RenderLine(Text(Dim, "lag"), 10); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestATableTakesBackAColumnThatFitsAfterAll(t *testing.T) {
	table := NewTable(20,
		Column{Title: "NAME", Width: 10},
		Column{Title: "TYPE", Width: 4, Drop: 1},
		Column{Title: "NOTE", Width: 30, Drop: 2},
	)
	if got := table.Heading().String(); got != "NAME        TYPE" {
		t.Errorf("got %q", got)
	}
}
