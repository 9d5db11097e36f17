package explorer

import (
	"cmp"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"topiclens/ui/page"
	"topiclens/ui/widget"
)

// prompt is a question that is being answered in the footer.
type prompt struct {
	page.Prompt
	input *widget.Input
	// isSuggesting is set until the first key, while the input holds the suggestion.
	isSuggesting bool
	// err is why the last answer was refused. It shows until the next key.
	err error

	// candidates are the completions that tab steps through, with the
	// current one first. prefix is the text before the word that they complete.
	candidates []string
	prefix     string

	// entries are the earlier answers, oldest first, and last what is being typed. The input shows entries[entry].
	entries []string
	entry   int
}

// promptHistory has the answers that were accepted in this run, oldest first, for each kind of question.
// It is never stored, because a filter can hold personal data.
type promptHistory map[string][]string

func historyKey(question page.Prompt) string { return cmp.Or(question.HistoryKey, question.Label) }

func (h promptHistory) add(question page.Prompt, answer string) {
	if strings.TrimSpace(answer) == "" {
		return
	}
	key := historyKey(question)
	others := slices.DeleteFunc(h[key], func(earlier string) bool { return earlier == answer })
	h[key] = append(others, answer)
}

func newPrompt(question page.Prompt, history promptHistory) *prompt {
	earlier := history[historyKey(question)]
	start := cmp.Or(question.Value, question.Suggestion)
	return &prompt{
		Prompt:       question,
		input:        widget.NewInput(start),
		isSuggesting: question.Suggestion != "",
		entries:      append(slices.Clone(earlier), start),
		entry:        len(earlier),
	}
}

// recall shows an earlier answer for -1 and a later one for 1. What was typed is still there on the way back.
func (p *prompt) recall(step int) {
	p.candidates = nil
	p.entries[p.entry] = p.input.Value()
	p.entry = max(0, min(p.entry+step, len(p.entries)-1))
	p.input.Set(p.entries[p.entry])
}

func (p *prompt) cancel() {
	if p.OnCancel != nil {
		p.OnCancel()
	}
}

// accept hands the answer over, and reports whether it was taken.
func (p *prompt) accept() bool {
	if p.OnAccept != nil {
		p.err = p.OnAccept(p.input.Value())
	}
	return p.err == nil
}

// edit applies any key but enter and esc.
func (p *prompt) edit(key tea.KeyMsg) {
	p.err = nil
	before := p.input.Value()
	if p.isSuggesting && key.Type == tea.KeyRunes {
		p.input.Set("")
	}
	p.isSuggesting = false

	switch key.Type {
	case tea.KeyTab:
		p.complete()
	case tea.KeyUp:
		p.recall(-1)
	case tea.KeyDown:
		p.recall(1)
	default:
		p.candidates = nil
		p.input.Press(key)
	}

	if typed := p.input.Value(); typed != before && p.OnChange != nil {
		p.OnChange(typed)
	}
}

// complete replaces the last word with the first completion that starts like it, and after that with the next.
func (p *prompt) complete() {
	if len(p.candidates) == 0 {
		p.findCandidates()
	} else {
		p.candidates = append(p.candidates[1:], p.candidates[0])
	}
	if len(p.candidates) > 0 {
		p.input.Set(p.prefix + p.candidates[0])
	}
}

func (p *prompt) findCandidates() {
	typed := p.input.Value()
	wordStart := strings.LastIndexByte(typed, ' ') + 1
	p.prefix = typed[:wordStart]
	for _, completion := range p.Completions {
		if completion != "" && strings.HasPrefix(completion, typed[wordStart:]) {
			p.candidates = append(p.candidates, completion)
		}
	}
}

// lines returns the label and the input, followed by a note. A note that does not fit
// there comes first, on lines of its own, so that an error or the help is never cut off.
func (p *prompt) lines(width int) widget.Lines {
	const minInputWidth, gap = 12, 2
	label := widget.Text(widget.Title, p.Label).Truncate(width-minInputWidth).Plus(widget.Plain, " ")
	input := p.input.FocusedLine(width - label.Width())
	if p.isSuggesting {
		input = input.Highlighted()
	}
	line := label.Then(input)

	style, note := p.note()
	room := width - line.Width() - gap
	if beside := widget.Text(style, note); beside.Width() <= room {
		return widget.Lines{line.Then(beside.Right(room).Indent(gap))}
	}
	return append(widget.Wrap(style, note, width).First(maxNoteLines), line)
}

// note returns the error, or else the next completions, or else the help.
func (p *prompt) note() (widget.Style, string) {
	const maxCandidates = 12
	switch {
	case p.err != nil:
		return widget.Warn, "! " + p.err.Error()
	case len(p.candidates) > 1:
		next := p.candidates[1:min(len(p.candidates), maxCandidates)]
		return widget.Dim, strings.Join(next, "  ")
	default:
		return widget.Dim, p.Help
	}
}
