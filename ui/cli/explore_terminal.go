package cli

import (
	"io"
	"strings"

	"github.com/charmbracelet/lipgloss"
	"github.com/muesli/termenv"
)

// newRenderer finds out how many colours a terminal has, and whether its background is light.
func newRenderer(terminal io.Writer, env func(string) (string, bool)) *lipgloss.Renderer {
	return lipgloss.NewRenderer(terminal, termenv.WithEnvironment(multiplexed(env)), termenv.WithColorCache(true))
}

// multiplexed is an environment as termenv must see it. By their own names it gives
// screen and tmux no colours, and does not ask tmux for its background.
type multiplexed func(string) (string, bool)

func (env multiplexed) Environ() []string { return nil }

func (env multiplexed) Getenv(name string) string {
	value, _ := env(name)
	if name != "TERM" || !strings.HasPrefix(value, "screen") && !strings.HasPrefix(value, "tmux") {
		return value
	}
	if _, inTmux := env("TMUX"); inTmux {
		value = "xterm" + strings.TrimPrefix(strings.TrimPrefix(value, "screen"), "tmux")
	}
	if !strings.Contains(value, "color") {
		value += "-color"
	}
	return value
}
