package widget

import (
	"strings"

	"github.com/charmbracelet/lipgloss"
)

// Style is what a span means. The theme decides how that looks.
type Style uint8

// Without colour all styles look alike, so glyphs must carry any meaning.
const (
	Plain Style = iota
	Strong
	Dim
	Faint
	Accent
	Title
	Warn
	Bad
	Good
	Caret
	red
	green
	yellow
	blue
	magenta
	cyan
	styleCount

	// Selected can be added to any style.
	Selected Style = 1 << 5
)

// Named is the style of a cluster's colour.
func Named(colour string) Style {
	if style, ok := map[string]Style{"red": red, "green": green, "yellow": yellow, "blue": blue, "magenta": magenta, "cyan": cyan}[colour]; ok {
		return style
	}
	return Title
}

// Theme has the escape sequences of each style for one terminal.
type Theme struct {
	open, close [2 * Selected]string
}

// shade is a colour for dark and for light backgrounds: in 24 bits, of 256, and of 16.
func shade(dark, dark256, light, light256, basic string) lipgloss.TerminalColor {
	return lipgloss.CompleteAdaptiveColor{
		Dark:  lipgloss.CompleteColor{TrueColor: dark, ANSI256: dark256, ANSI: basic},
		Light: lipgloss.CompleteColor{TrueColor: light, ANSI256: light256, ANSI: basic},
	}
}

// NewTheme suits the renderer's terminal: its background, its number of colours, and NO_COLOR.
func NewTheme(r *lipgloss.Renderer) *Theme {
	var (
		accent = shade("#56c2d6", "74", "#00718f", "24", "6")
		amber  = shade("#e8b04b", "179", "#9a5b00", "130", "3")
		bad    = shade("#f07178", "204", "#c0262d", "160", "1")
		good   = shade("#8fcf7a", "114", "#2a7a2a", "28", "2")
		// Of 16 colours no grey shows on every background, so there the text is made faint.
		grey     = shade("#8b949e", "246", "#667079", "242", "")
		rule     = shade("#454c56", "239", "#c2c8cf", "251", "")
		selected = shade("#27313d", "236", "#e3ecf4", "254", "")
		// The selected row sets both colours, so that it can be read even if the background was guessed wrong.
		ink = shade("#e6edf3", "255", "#1f2328", "234", "")
	)
	base := r.NewStyle()
	basic := base.Foreground(grey).Render("x") == "x"
	bold := base.Bold(true)
	styles := [styleCount]lipgloss.Style{
		Plain: base, Strong: bold, Dim: base.Foreground(grey).Faint(basic), Faint: base.Foreground(rule).Faint(basic),
		Accent: base.Foreground(accent), Title: bold.Foreground(accent), Warn: base.Foreground(amber), Bad: base.Foreground(bad),
		Good: base.Foreground(good), Caret: base.Reverse(true),
		red: bold.Foreground(bad), green: bold.Foreground(good), yellow: bold.Foreground(amber), cyan: bold.Foreground(accent),
		blue:    bold.Foreground(shade("#79a6ff", "111", "#1f4fd0", "26", "4")),
		magenta: bold.Foreground(shade("#d49cf5", "177", "#8a2fb5", "91", "5")),
	}
	t := &Theme{}
	for i, style := range styles {
		t.open[i], t.close[i], _ = strings.Cut(style.Render("x"), "x")
		if style = style.Background(selected).Inherit(base.Foreground(ink)); basic {
			style = style.Faint(false).Bold(true)
		}
		t.open[Style(i)|Selected], t.close[Style(i)|Selected], _ = strings.Cut(style.Render("x"), "x")
	}
	return t
}

// Styled reports whether the theme shows styles at all.
func (t *Theme) Styled() bool { return t.open[Strong] != "" }

// Render draws lines, each made safe and cut to width.
func (t *Theme) Render(lines []Line, width int) string {
	var out strings.Builder
	for i, line := range lines {
		if i > 0 {
			out.WriteByte('\n')
		}
		cut, _ := line.cut(width)
		for _, span := range cut {
			if span.Text != "" {
				out.WriteString(t.open[span.Style])
				out.WriteString(span.Text)
				out.WriteString(t.close[span.Style])
			}
		}
	}
	return out.String()
}
