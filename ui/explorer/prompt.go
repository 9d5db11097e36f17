package explorer

import (
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"topiclens/ui/page"
	"topiclens/ui/text"
	"topiclens/ui/widget"
)

// prompt is a question being answered in the hint row.
type prompt struct {
	page.Prompt
	input *widget.Input
	err   error
	// offers are the completions that tab goes through, and stem the text before them.
	offers []string
	stem   string
}

// Ask implements [page.Host].
func (x *Explorer) Ask(question page.Prompt) {
	x.prompt = &prompt{Prompt: question, input: widget.NewInput(question.Value)}
}

func (x *Explorer) edit(key tea.KeyMsg) {
	p := x.prompt
	before := p.input.Value()
	p.err = nil
	switch key.Type {
	case tea.KeyEsc:
		if x.prompt = nil; p.Cancel != nil {
			p.Cancel()
		}
	case tea.KeyEnter:
		if x.prompt = nil; p.Accept != nil { // which may ask the next question
			if p.err = p.Accept(before); p.err != nil {
				x.prompt = p
			}
		}
	case tea.KeyTab:
		p.complete()
	default:
		p.offers = nil
		p.input.Press(key)
	}
	if typed := p.input.Value(); typed != before && p.Change != nil {
		p.Change(typed)
	}
}

// complete replaces the last word with the first word that starts like it, and after that with the next.
func (p *prompt) complete() {
	if typed := p.input.Value(); len(p.offers) == 0 {
		p.stem = typed[:strings.LastIndexByte(typed, ' ')+1]
		p.offers = slices.DeleteFunc(slices.Clone(p.Words), func(word string) bool { return word == "" || !strings.HasPrefix(word, typed[len(p.stem):]) })
	} else {
		p.offers = append(p.offers[1:], p.offers[0])
	}
	if len(p.offers) > 0 {
		p.input.Set(p.stem + p.offers[0])
	}
}

func (p *prompt) line(width int) widget.Line {
	label := widget.Text(widget.Title, text.Fit(p.Label, width-12)+" ")
	line, aside := label.Then(p.input.Line(width-label.Width(), true)), widget.Text(widget.Dim, p.Help)
	switch {
	case p.err != nil:
		aside = widget.Text(widget.Warn, "! "+p.err.Error())
	case len(p.offers) > 1:
		aside = widget.Text(widget.Dim, strings.Join(p.offers[1:min(len(p.offers), 12)], "  "))
	}
	room := width - line.Width() - 2
	if room < 12 {
		return line
	}
	return line.Plus(widget.Plain, "  ").Then(aside.Right(room))
}
