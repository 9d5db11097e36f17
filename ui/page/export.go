package page

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"topiclens/export/ingest"
	"topiclens/model"
	"topiclens/model/recipe"
	"topiclens/ui/text"
	"topiclens/ui/widget"
)

// stage is how far an export has come.
type stage int

const (
	planning stage = iota
	reviewing
	sending
	finished
)

// Export is one export: its plan, and then what became of each topic. It shows
// itself for a review or a failure, and otherwise works behind the current page.
type Export struct {
	size
	cluster *Cluster
	sink    recipe.Sink
	topics  []string
	task    *Task
	stage   stage
	showing bool

	plan     *ingest.Plan
	delivery ingest.Delivery
	// err is a failure of the whole export.
	err  error
	list *browser[*ingest.Entry]
	// skipped are the topics that were unmarked in the review.
	skipped map[string]bool
}

func (c *Cluster) startExport(topics []string, onScreen *model.Dataset, review bool) {
	switch {
	case len(topics) == 0:
		c.host.Say(widget.Text(widget.Dim, "no topic to export"))
		return
	case c.Exporting():
		c.host.Say(widget.Text(widget.Warn, "an export is under way; :export shows it"))
		return
	case c.sink.Type == "" || c.sink.Type == recipe.SinkConsole:
		askFile(c.host, "export to file", "topiclens.json", func(name string) {
			c.sink = recipe.NewFileSink(name)
			c.startExport(topics, onScreen, review)
		})
		return
	case c.SharedFile:
		beforeReplacing(c.host, c.sink.File.Filename, func(string) {
			c.SharedFile = false
			c.startExport(topics, onScreen, review)
		})
		return
	}
	name := func(e *ingest.Entry) string { return e.Topic }
	p := &Export{cluster: c, sink: c.sink, topics: topics, task: c.task(), list: newBrowser(c.host, name, name), skipped: map[string]bool{}}
	c.export, review = p, review && c.sink.File == nil
	if review {
		p.show()
	} else {
		c.host.Say(widget.Text(widget.Accent, "exporting "+text.Plural(len(topics), "topic")+"…"))
	}
	picks := mapped(topics, func(topic string) ingest.Pick {
		return ingest.Pick{Topic: topic, Dataset: when(onScreen != nil && onScreen.Topic.Name == topic, onScreen, nil)}
	})
	p.task.Run(func(ctx context.Context) func() {
		plan, err := c.Exporter.Plan(ctx, p.sink, picks)
		return func() {
			if err != nil {
				p.finish(err)
			} else if p.setPlan(plan); !review {
				p.send()
			}
		}
	})
}

// Exporting reports whether an export is being planned or sent.
func (c *Cluster) Exporting() bool { return c.export != nil && c.export.task.Busy() }

// ShowExport opens the latest export.
func (c *Cluster) ShowExport() error {
	if c.export == nil {
		return errors.New("nothing was exported yet; e exports the marked topics")
	}
	c.export.show()
	return nil
}

func (c *Cluster) recipeFor(topics []string) ([]byte, error) {
	return ingest.RecipeFor(c.Recipe, c.sink, topics)
}

func (p *Export) show() {
	if !p.showing {
		p.showing = true
		p.cluster.host.Push(p)
	}
}

func (p *Export) setPlan(plan *ingest.Plan) {
	p.plan, p.stage = plan, reviewing
	rows := make([]*ingest.Entry, len(plan.Entries))
	for i := range plan.Entries {
		rows[i] = &plan.Entries[i]
	}
	p.list.set(rows)
	for _, notice := range plan.Notices {
		for _, about := range when(len(notice.Context) > 0, notice.Context, []string{""}) {
			p.cluster.Log.Add(notice.Message, about)
		}
	}
}

// chosen are the entries that were not unmarked.
func (p *Export) chosen() []ingest.Entry {
	return slices.DeleteFunc(slices.Clone(p.plan.Entries), func(e ingest.Entry) bool { return p.skipped[e.Topic] })
}

func (p *Export) send() {
	plan := &ingest.Plan{Sink: p.sink, Entries: p.chosen()}
	if len(plan.Entries) == 0 {
		p.cluster.host.Say(widget.Text(widget.Dim, "no topic is marked; space marks one"))
		return
	}
	p.setPlan(plan)
	p.stage = sending
	p.task.Run(func(ctx context.Context) func() {
		delivery, err := p.cluster.Exporter.Apply(ctx, plan)
		return func() {
			p.delivery = delivery
			p.finish(err)
		}
	})
}

// failure is why a topic was not delivered, or nil.
func (p *Export) failure(topic string) error { return cmp.Or(p.delivery.Failed[topic], p.err) }

func (p *Export) finish(err error) {
	c := p.cluster
	p.stage, p.err = finished, err
	c.exported++
	c.Log.AddError(err, "export")
	for _, warning := range p.delivery.Warnings {
		c.Log.Add(warning, "export")
	}
	for _, e := range p.list.all {
		if p.failure(e.Topic) == nil {
			delete(c.marked, e.Topic)
		} else {
			c.marked[e.Topic] = true
		}
	}
	if err != nil && p.sink.File != nil && c.Recipe.Sink.File == nil {
		c.sink = c.Recipe.Sink // the name that was typed does not work, so the next export asks again
	}
	if err != nil || len(p.delivery.Failed) > 0 {
		p.show()
		c.host.Say(nil)
	} else if !p.showing {
		c.host.Say(p.outcome(true))
	}
}

// outcome counts what was delivered, and with where set says where to.
func (p *Export) outcome(where bool) widget.Line {
	var sent, failed, flagged int
	for _, e := range p.list.all {
		if p.failure(e.Topic) != nil {
			failed++
		} else if sent++; flag(e) != "" {
			flagged++
		}
	}
	good := text.Count(sent) + " sent"
	if p.sink.File != nil {
		good = text.Plural(sent, "topic") + " written"
	}
	if where {
		good += " to " + p.delivery.Where
	}
	count := func(n int, line widget.Line) widget.Line { return when(n > 0, line, nil) }
	return widget.Join(" · ",
		count(sent, widget.Text(widget.Good, good)),
		count(failed, widget.Textf(widget.Bad, "%s failed", text.Count(failed))),
		count(flagged, widget.Textf(widget.Warn, "! %s incomplete%s", text.Count(flagged), when(where, ", see :export", ""))),
		count(p.delivery.Earlier, widget.Textf(widget.Dim, "with %s from before", text.Count(p.delivery.Earlier))))
}

// Actions implements [Page].
func (p *Export) Actions() []Action {
	if p.plan == nil {
		return []Action{{KeyBack, when(p.stage == planning, "cancel", "back"), p.cluster.host.Pop}}
	}
	c := p.cluster
	actions := []Action{
		{KeyRaw, "proposals", p.list.on(p.showProposals)},
		hinted("save recipe", saveAction(c.host, "recipe", "recipe.yml", func() ([]byte, error) {
			return c.recipeFor(mapped(p.chosen(), func(e ingest.Entry) string { return e.Topic }))
		})),
		{KeyCopy, "", p.list.on(func(e *ingest.Entry) { c.host.Copy("the URN", e.URN) })},
		{KeyOpen, "", p.list.on(func(e *ingest.Entry) { c.openInDataHub(e.Topic) })},
	}
	if current, _ := p.list.Current(); p.stage == reviewing {
		actions = slices.Insert(actions, 0,
			Action{KeyEnter, "send " + text.Count(len(p.chosen())), p.send},
			Action{KeyMark, when(current != nil && p.skipped[current.Topic], "mark", "unmark"), p.list.on(func(e *ingest.Entry) {
				if p.skipped[e.Topic] = !p.skipped[e.Topic]; c.marked[e.Topic] == p.skipped[e.Topic] && len(p.topics) > 1 {
					c.toggleMark(e.Topic)
				}
			})})
	}
	return slices.Concat(actions, unhinted(p.list.actions()), []Action{{KeyBack, when(p.stage == reviewing, "cancel", "back"), c.host.Pop}})
}

// Close implements [Page]. An export that is being sent goes on, and says when it is done.
func (p *Export) Close() {
	if p.showing = false; p.stage < sending {
		p.task.Stop()
		p.cluster.export = nil
	}
}
