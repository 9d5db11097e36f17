package cli

import (
	"io"
	"testing"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/muesli/termenv"
)

func TestScreenAndTmuxHaveColours(t *testing.T) {
	cases := []struct {
		env  map[string]string
		want termenv.Profile
	}{
		{env: map[string]string{"TERM": "screen"}, want: termenv.ANSI},
		{env: map[string]string{"TERM": "screen", "TMUX": "1"}, want: termenv.ANSI},
		{env: map[string]string{"TERM": "tmux-256color", "TMUX": "1"}, want: termenv.ANSI256},
		{env: map[string]string{"TERM": "screen", "NO_COLOR": "1"}, want: termenv.Ascii},
		{env: map[string]string{"TERM": "dumb"}, want: termenv.Ascii},
	}
	for _, c := range cases {
		env := terminalEnv(lookupIn(c.env))
		output := termenv.NewOutput(io.Discard, termenv.WithEnvironment(env), termenv.WithTTY(true))
		if got := output.EnvColorProfile(); got != c.want {
			t.Errorf("%v has the colours %s, want %s", c.env, got.Name(), c.want.Name())
		}
	}
}

// fixedView is a model that always shows the same text.
type fixedView string

func (v fixedView) Init() tea.Cmd                       { return nil }
func (v fixedView) Update(tea.Msg) (tea.Model, tea.Cmd) { return v, nil }
func (v fixedView) View() string                        { return string(v) }

func TestEachRowIsDrawnWithWrappingOffAndLeavesItOn(t *testing.T) {
	updated, _ := unwrapped{fixedView("header\n\n✍🏽")}.Update(nil)
	const want = "\x1b[?7lheader\x1b[?7h\n\n\x1b[?7l✍🏽\x1b[?7h"
	if got := updated.View(); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
