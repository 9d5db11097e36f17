package widget

import (
	"strings"

	"github.com/charmbracelet/bubbles/cursor"
	"github.com/charmbracelet/bubbles/textinput"
	tea "github.com/charmbracelet/bubbletea"

	"topiclens/ui/text"
)

// Input is one line of text being typed.
type Input struct {
	// Secret hides the text, unless it names a variable.
	Secret bool
	editor textinput.Model
}

// NewInput starts with the cursor after value.
func NewInput(value string) *Input {
	editor := textinput.New()
	editor.CharLimit = 4096
	editor.KeyMap.Paste.SetEnabled(false) // the terminal pastes; this would run a program
	editor.Cursor.SetMode(cursor.CursorStatic)
	editor.Focus()
	in := &Input{editor: editor}
	in.Set(value)
	return in
}

// Value is the text.
func (in *Input) Value() string { return in.editor.Value() }

// Set replaces the text, and puts the cursor after it.
func (in *Input) Set(value string) {
	in.editor.SetValue(value)
	in.editor.CursorEnd()
}

// Press applies a key, and reports whether the text changed.
func (in *Input) Press(key tea.KeyMsg) bool {
	before := in.Value()
	in.editor, _ = in.editor.Update(key) // a static cursor needs no command
	return in.Value() != before
}

// Line draws the text in at most width cells. With focus it has a cursor, which is kept in view.
func (in *Input) Line(width int, focus bool) Line {
	runes, at := []rune(in.Value()), in.editor.Position()
	if in.Secret && !strings.HasPrefix(in.Value(), "${") {
		runes = []rune(strings.Repeat("•", len(runes)))
	}
	if !focus {
		return Text(Plain, string(runes))
	}
	before := runes[max(0, at-width):at]
	for len(before) > 0 && text.Width(text.Safe(string(before))) >= width {
		before = before[1:]
	}
	line := Text(Plain, string(before))
	if at == len(runes) {
		return line.Plus(Accent, "▏")
	}
	return line.Plus(Caret, string(runes[at])).Plus(Plain, string(runes[at+1:]))
}
