package cli

import (
	"io"
	"strings"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/lipgloss"
	"github.com/charmbracelet/x/ansi"
	"github.com/muesli/termenv"

	"topiclens/ui/cli/hideterm"
)

// bubbletea has been initialised by now, since this package imports it.
func init() { hideterm.Restore() }

// newRenderer returns a renderer that knows how many colours a terminal has, and whether its background is light.
//
// termenv throws away all input that comes before the terminal's answer about its background.
// So with keysAreWaiting the terminal is not asked, and COLORFGBG decides.
func newRenderer(terminal io.Writer, env func(string) (string, bool), keysAreWaiting bool) *lipgloss.Renderer {
	options := []termenv.OutputOption{termenv.WithEnvironment(terminalEnv(env)), termenv.WithColorCache(true)}
	if keysAreWaiting {
		// termenv only asks a writer that it can also read from.
		terminal = struct{ io.Writer }{terminal}
		options = append(options, termenv.WithTTY(true))
	}
	return lipgloss.NewRenderer(terminal, options...)
}

// terminalEnv is the environment as termenv should see it, which differs in TERM under screen and tmux.
// Given their own names, termenv uses no colours, and does not ask tmux for its background.
type terminalEnv func(string) (string, bool)

// Environ implements [termenv.Environ]. termenv never lists the variables.
func (env terminalEnv) Environ() []string { return nil }

// Getenv implements [termenv.Environ].
func (env terminalEnv) Getenv(name string) string {
	value, _ := env(name)
	if name != "TERM" {
		return value
	}
	isMultiplexer := strings.HasPrefix(value, "screen") || strings.HasPrefix(value, "tmux")
	if !isMultiplexer {
		return value
	}

	// tmux answers the queries of an xterm: "tmux-256color" becomes "xterm-256color".
	if _, inTmux := env("TMUX"); inTmux {
		value = "xterm" + strings.TrimPrefix(strings.TrimPrefix(value, "screen"), "tmux")
	}
	if !strings.Contains(value, "color") {
		value += "-color"
	}
	return value
}

// unwrapped is a model whose rows the terminal cuts at its edge, where it would otherwise wrap them.
//
// Terminals disagree on the width of some characters, such as an emoji with a skin tone. A row
// that is drawn wider than we count it would wrap, and push the header off the screen. Each row
// turns wrapping on again, so there is nothing to restore when the program ends or is suspended.
type unwrapped struct{ tea.Model }

// Update implements [tea.Model].
func (u unwrapped) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	next, command := u.Model.Update(msg)
	return unwrapped{next}, command
}

// View implements [tea.Model].
func (u unwrapped) View() string {
	rows := strings.Split(u.Model.View(), "\n")
	for i, row := range rows {
		if row != "" {
			rows[i] = ansi.ResetModeAutoWrap + row + ansi.SetModeAutoWrap
		}
	}
	return strings.Join(rows, "\n")
}
