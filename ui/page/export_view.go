package page

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"topiclens/export/ingest"
	"topiclens/model"
	"topiclens/model/recipe"
	"topiclens/ui/text"
	"topiclens/ui/widget"
)

func sinkName(sink recipe.Sink) string {
	switch {
	case sink.File != nil:
		return sink.File.Filename
	case sink.REST != nil:
		return "DataHub"
	case sink.Kafka != nil:
		return "DataHub's Kafka"
	default:
		return ""
	}
}

// Sync implements [Page].
func (p *Export) Sync(width, height int) {
	p.size = size{width, height}
	p.list.Resize(height - len(p.detail()))
}

// View implements [Page].
func (p *Export) View() Frame {
	frame := Frame{Title: widget.Join("  ", widget.Text(widget.Strong, when(p.stage < sending, "export plan", "export")).
		Plus(widget.Dim, " → ").Plus(widget.Plain, fmt.Sprintf("%s (%s)", sinkName(p.sink), p.cluster.Recipe.Source.Env)), p.list.filterLine())}
	switch p.stage {
	case planning, reviewing:
		frame.Status = widget.Text(widget.Dim, "nothing sent yet")
	case sending:
		frame.Status = widget.Text(widget.Accent, "sending…")
	case finished:
		frame.Status = p.outcome(false)
	}
	switch {
	case p.plan == nil && p.err != nil:
		frame.Status, frame.Body = widget.Text(widget.Bad, "nothing was sent"), failure(p.err, p.width)
	case p.plan == nil:
		frame.Body = notice(widget.Accent, "reading "+text.Plural(len(p.topics), "topic")+"…", p.width)
	default:
		name := widest(p.list.all, 10, p.width/3, p.list.ID)
		marked := func(e *ingest.Entry) bool {
			return !p.skipped[e.Topic] && (p.stage < finished || p.failure(e.Topic) != nil)
		}
		frame.Body = p.list.drawRows(p.width, true, marked, func(e *ingest.Entry) widget.Line { return p.row(e, name) })
		if rows, first := p.list.Visible(); len(rows) > 0 {
			frame.Body = slices.Insert(frame.Body, p.list.Cursor()-first+1, p.detail()...)
		}
	}
	return frame
}

// stateWidth is the room for a row's action or result, with the gap after it.
const stateWidth = 10

func (p *Export) row(e *ingest.Entry, nameWidth int) widget.Line {
	state, err := map[model.Action]widget.Line{
		model.Create: widget.Text(widget.Good, "+ create"), model.Update: widget.Text(widget.Warn, "~ update"),
		model.Keep: widget.Text(widget.Dim, "= same"), model.Write: widget.Text(widget.Good, "+ write"),
	}[e.Action], e.Err
	if p.stage == finished {
		state, err = widget.Text(widget.Good, when(p.sink.File != nil, "✓ written", "✓ sent")), p.failure(e.Topic)
	}
	if err != nil {
		state = widget.Text(widget.Bad, when(p.stage == finished, "✗ failed", "✗ unread"))
	}
	line := state.Left(stateWidth).Then(widget.Text(when(p.skipped[e.Topic], widget.Dim, widget.Plain), e.Topic).Left(nameWidth + 2))
	if err != nil {
		return line.Plus(widget.Bad, text.Cause(err))
	}
	line = line.Then(widget.Join(" · ", widget.Text(widget.Plain, contents(e)), widget.Text(widget.Warn, when(flag(e) == "", "", "! "+flag(e)))))
	room := p.width - gutter - line.Width() - 2
	withheld := "values withheld: " + strings.Join(mapped(e.Withheld, model.Path.String), " ")
	if text.Width(withheld) > room {
		withheld = text.Count(len(e.Withheld)) + " withheld"
	}
	if len(e.Withheld) == 0 || len(withheld) > room {
		return line
	}
	return line.Then(widget.Text(widget.Dim, withheld).Right(room + 2))
}

// contents sums up what an entry sends.
func contents(e *ingest.Entry) string {
	var parts []string
	fields := 0
	for _, change := range e.Changes {
		switch {
		case change.What == "field" && e.Action != model.Update:
			fields++
		case e.Action == model.Update && change.Sign != "=":
			what := when(strings.HasPrefix(change.What, "field"), "schema", change.What)
			parts = when(slices.Contains(parts, what) || len(parts) == 3, parts, append(parts, what))
		}
	}
	if fields > 0 {
		parts = append(parts, text.Plural(fields, "field"))
	}
	if e.Dataset != nil && e.Dataset.Profile != nil && e.Dataset.Profile.Sample.Read > 0 {
		parts = append(parts, "profile of "+text.Count(e.Dataset.Profile.Sample.Decoded)+when(e.Action == model.Keep, " only", ""))
	}
	return strings.Join(parts, " · ")
}

// flag says what an entry lacks, if anything.
func flag(e *ingest.Entry) string {
	if e.Dataset == nil || e.Dataset.Profile == nil {
		return when(e.Err == nil, "no profile", "")
	}
	switch d, sample := e.Dataset, &e.Dataset.Profile.Sample; {
	case sample.Failed+sample.Empty > 0:
		return text.Plural(sample.Failed+sample.Empty, "record") + " failed"
	case len(sample.Partial) > 0:
		return "partial sample"
	case d.Value.Err != nil:
		return text.Cause(d.Value.Err)
	case len(d.Value.Schemas) == 0:
		return "no fields"
	default:
		return ""
	}
}

// detail is what shows under the current row: its URN, and each change.
func (p *Export) detail() []widget.Line {
	e, ok := p.list.Current()
	if !ok {
		return nil
	}
	indent := when(p.width < 80, gutter, gutter+stateWidth)
	lines := []widget.Line{widget.Text(widget.Dim, e.URN)}
	if err := when(p.stage == finished, p.failure(e.Topic), e.Err); err != nil {
		lines = append(lines, mapped(text.Wrap(err.Error(), p.width-indent), func(s string) widget.Line { return widget.Text(widget.Plain, s) })...)
	}
	// Every new dataset gets the same aspects and properties.
	changes := slices.DeleteFunc(slices.Clone(e.Changes), func(c model.Change) bool {
		return e.Action != model.Update && c.Sign == "+" && (c.What == "aspect" || c.What == "property")
	})
	items := mapped(changes, func(c model.Change) widget.Line {
		return widget.Text(signStyle(c.Sign), c.Sign).Plus(widget.Dim, " "+c.What).Plus(widget.Plain, strings.TrimSuffix(" "+c.Name, " ")).
			Plus(widget.Dim, when(c.Sign == "=", " kept (added in DataHub)", ""))
	})
	for _, path := range e.Withheld {
		items = append(items, widget.Text(widget.Dim, model.Mask+" "+path.String()+" withheld"))
	}
	most := max(p.height/2, p.height-len(p.list.Rows())) - len(lines)
	lines = append(lines, flow(items, p.width-indent, most)...)
	return mapped(lines, func(line widget.Line) widget.Line { return widget.Text(widget.Plain, text.Spaces(indent)).Then(line) })
}

// flow sets items in at most height lines, and counts those that find no room.
func flow(items []widget.Line, width, height int) (lines []widget.Line) {
	for i, item := range items {
		switch last := len(lines) - 1; {
		case last >= 0 && lines[last].Width()+4+item.Width() <= width:
			lines[last] = lines[last].Plus(widget.Plain, "    ").Then(item)
		case len(lines) < height-1:
			lines = append(lines, item)
		default:
			return append(lines, widget.Textf(widget.Dim, "and %s more; v shows the proposals", text.Count(len(items)-i)))
		}
	}
	return lines
}

func (p *Export) showProposals(e *ingest.Entry) {
	var encoded []json.RawMessage
	for i := range e.Proposals {
		data, err := e.Proposals[i].Encode(false)
		if err != nil {
			p.cluster.host.Say(widget.Text(widget.Bad, err.Error()))
			return
		}
		encoded = append(encoded, data)
	}
	all, _ := json.Marshal(encoded) // each is valid already
	p.cluster.host.Push(newPager(p.cluster.host, e.Topic+" › proposals", e.Topic+".json", indentJSON(string(all))))
}

// indentJSON leaves anything but JSON as it is.
func indentJSON(source string) string {
	var out bytes.Buffer
	if json.Indent(&out, []byte(source), "", "  ") != nil {
		return source
	}
	return out.String()
}
