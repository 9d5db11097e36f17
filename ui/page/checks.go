package page

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"topiclens/model"
	"topiclens/model/disk"
	"topiclens/profile"
	"topiclens/profile/contract"
	"topiclens/profile/filter"
	"topiclens/ui/table"
	"topiclens/ui/text"
	"topiclens/ui/widget"
)

const (
	// contractFolder is where contracts are looked for, beside those that the recipe names.
	contractFolder = "contracts"
	// draftSample is how many records a draft is learned from, unless the user types a size.
	draftSample = 100_000
	// minDraftRecords is how many records the day before must have to be learned from.
	minDraftRecords = 100
)

// Checks shows the rules of a topic's contract with their results. If the topic
// has no contract, it drafts one from the day before the last, and checks the last day by that.
type Checks struct {
	*topicContext
	size
	task *Task
	// read counts the records of the scan that is running. step says what that scan is for.
	read *atomic.Int64
	step string

	// objects are those of the contracts or, if draft is set, that of the draft with all its rules.
	objects []*contract.Object
	draft   *contract.Draft
	// unreadable are the files that might have held the topic's contract.
	unreadable []contract.Unreadable
	window     model.Selection
	// report is nil until the window has been checked.
	report *contract.Report
	err    error

	list *listView[*contract.Result]
}

func newChecks(topic *topicContext) *Checks {
	p := &Checks{topicContext: topic, task: topic.cluster.newTask()}
	p.list = newListView(topic.cluster.host, listOptions[*contract.Result]{
		id: func(result *contract.Result) string { return fmt.Sprintf("%p", result.Rule) },
		searchText: func(result *contract.Result) string {
			return string(result.Status) + " " + result.Rule.Name() + " " + result.Rule.Sentence()
		},
		isMarked: p.isKept,
	})
	p.load()
	return p
}

// begin starts a step, and returns the function that takes its progress.
func (p *Checks) begin(step string) (progress func(records int64)) {
	p.step = step
	p.read = new(atomic.Int64)
	p.report = nil
	p.err = nil
	return p.read.Store
}

func (p *Checks) draftName() string { return safeFileName(p.topic) + ".odcs.yaml" }

// load looks for the topic's contract, and then checks it or drafts one.
func (p *Checks) load() {
	p.begin("looking for the contract")
	now := p.cluster.Engine.Now().Truncate(time.Second)
	p.window = model.Selection{Since: now.Add(-contract.DefaultWindow)}
	named := slices.Concat(p.cluster.Recipe.Source.Contracts.Paths, p.cluster.savedContracts)
	usual := []string{contractFolder, p.draftName()}

	p.task.Run(func(context.Context) func() {
		present := slices.DeleteFunc(usual, func(name string) bool {
			_, err := os.Stat(name)
			return err != nil
		})
		contracts, unreadable := contract.Load(contract.Find(append(named, present...)), disk.Read)
		return func() {
			p.unreadable = unreadable
			p.draft = nil
			p.setObjects(contract.ByTopic(contracts)[p.topic])
			if len(p.objects) > 0 {
				p.check()
			} else {
				dayBefore := model.Selection{Since: p.window.Since.Add(-contract.DefaultWindow), Until: p.window.Since}
				p.suggest(dayBefore, true)
			}
		}
	})
}

// setObjects lists the rules, as yet without results.
func (p *Checks) setObjects(objects []*contract.Object) {
	p.objects = objects
	var rows []*contract.Result
	for _, object := range objects {
		for _, rule := range object.Rules {
			rows = append(rows, &contract.Result{Object: object, Rule: rule})
		}
	}
	p.list.setRows(rows)
}

// suggest drafts a contract from a window. If mayWiden is set, it takes the whole topic for a window that is too thin.
func (p *Checks) suggest(window model.Selection, mayWiden bool) {
	progress := p.begin("learning")
	p.draft = nil
	p.setObjects(nil)
	engine := p.cluster.Engine
	if mayWiden {
		window.Size = draftSample
	}
	p.task.Run(func(ctx context.Context) func() {
		reader, err := engine.OpenByName(ctx, p.topic, profile.ReadOptions{})
		if err != nil {
			return func() { p.err = err }
		}
		draft, err := contract.Suggest(ctx, engine, reader, contract.SuggestRequest{Window: window, Progress: progress})
		if err != nil {
			return func() { p.err = err }
		}
		if mayWiden && window.HasTimeWindow() && draft.Records < minDraftRecords {
			return func() { p.suggest(model.Selection{}, true) }
		}
		parsed, err := draft.Contract(p.draftName())
		if err != nil {
			return func() { p.err = err }
		}
		return func() {
			p.draft = draft
			p.setObjects(parsed.Objects)
			p.check()
		}
	})
}

func (p *Checks) check() {
	request := contract.Request{Objects: p.objects, Window: p.window, Progress: p.begin("checking")}
	p.setObjects(p.objects)
	engine := p.cluster.Engine
	p.task.Run(func(ctx context.Context) func() {
		report := contract.CheckByName(ctx, engine, profile.ReadOptions{}, request)
		return func() {
			p.report = report
			rows := pointersTo(report.Results)
			slices.SortStableFunc(rows, func(a, b *contract.Result) int {
				return slices.Index(contract.Statuses, a.Status) - slices.Index(contract.Statuses, b.Status)
			})
			wasAtTop := p.list.Cursor() == 0
			p.list.setRows(rows)
			if wasAtTop {
				p.list.MoveTo(0)
			}
		}
	})
}

// suggestionOf returns the suggestion behind a row, or nil if the rules are not those of a draft.
func (p *Checks) suggestionOf(result *contract.Result) *contract.Suggestion {
	if p.draft == nil {
		return nil
	}
	return p.draft.Suggested(result.Rule)
}

func (p *Checks) isKept(result *contract.Result) bool {
	suggestion := p.suggestionOf(result)
	return suggestion != nil && !suggestion.Dropped
}

func (p *Checks) toggleKept(result *contract.Result) {
	if suggestion := p.suggestionOf(result); suggestion != nil {
		if err := p.draft.Toggle(suggestion); err != nil {
			p.cluster.host.Notify(dim(err.Error()))
		}
	}
}

// Sync implements [Page].
func (p *Checks) Sync(width, height int) {
	// The line of the coverage, the table's heading, the rule of the detail and its lines.
	const frameHeight = 3 + checkDetailHeight
	p.size = size{width, height}
	p.list.Resize(min(p.list.Len(), height-frameHeight-len(p.sourceLines())))
}

// Loading implements [LoadingPage].
func (p *Checks) Loading() bool { return p.task.Busy() }

// Actions implements [Page].
func (p *Checks) Actions() []Action {
	var actions []Action
	if p.task.Busy() {
		actions = append(actions, Action{Key: KeyBack, Hint: "stop", Run: p.task.Stop})
	}
	actions = append(actions, Action{Key: KeyEnter, Hint: "records", Run: p.list.onCurrent(p.openOffenders)})

	host := p.cluster.host
	isDrafting := p.draft != nil || len(p.objects) == 0
	if isDrafting {
		learn := func(window model.Selection) { p.suggest(window, false) }
		actions = append(actions,
			Action{Key: KeyMark, Hint: "keep, drop", Run: p.list.onCurrent(p.toggleKept)},
			Action{Key: KeySave, Hint: "save", Run: p.saveDraft},
			namedWindowAction(host, "learn from", model.Selection{Size: draftSample}, learn),
		)
	} else {
		recheck := func(window model.Selection) {
			p.window = window
			p.check()
		}
		actions = append(actions, windowAction(host, model.Selection{}, recheck), p.saveResultsAction())
	}
	copyRule := p.list.copyAction("the result", func(result *contract.Result) string {
		return fmt.Sprintf("%s %s: %s; %s", p.topic, result.Status, result.Rule.Sentence(), result.Finding())
	})
	return slices.Concat(actions, []Action{copyRule, {Key: KeyRefresh, Run: p.load}}, p.list.actions())
}

func (p *Checks) openOffenders(result *contract.Result) {
	if result.Where == "" {
		p.cluster.host.Notify(dim("no single record is known to break this rule"))
		return
	}
	selection := p.window
	selection.Strategy = ""
	selection.Where = filter.And(selection.Where, result.Where)
	if result.IsBeforeWindow {
		selection.Since = time.Time{}
	}
	p.openSelection(RecordsTab, selection)
}

// saveDraft writes the rules that are kept. From then on, that file is the topic's contract.
func (p *Checks) saveDraft() {
	host := p.cluster.host
	if p.draft == nil {
		host.Notify(dim("there is no draft yet"))
		return
	}
	data, err := p.draft.YAML()
	if err != nil {
		host.Notify(bad(err.Error()))
		return
	}
	askForFile(host, "save the contract as", p.draftName(), func(name string) {
		p.task.Run(func(context.Context) func() {
			if err := disk.Write(name, data, disk.Shared); err != nil {
				return func() { host.Notify(bad(err.Error())) }
			}
			return func() {
				host.Notify(good("contract saved as " + name))
				p.cluster.savedContracts = append(p.cluster.savedContracts, name)
				p.load()
			}
		})
	})
}

func (p *Checks) saveResultsAction() Action {
	return saveTableAction(p.cluster.host, savedTable{
		what:       "results",
		suggestion: p.topic + "-checks.csv",
		snapshot:   func() *table.Table { return table.Checks(p.list.Rows()) },
		waitFor:    p,
		failure:    p.whyUnchecked,
	}).withHint("save")
}

// whyUnchecked returns an error if the rules have no results. In a file they would read as having no violations.
func (p *Checks) whyUnchecked() error {
	if p.report != nil {
		return nil
	}
	return errors.New("the check did not finish; ctrl+r runs it again")
}

// CommandLine implements [CommandPage].
func (p *Checks) CommandLine() ([]string, error) {
	if p.draft != nil {
		learned := model.Selection{Since: p.draft.Sample.Since, Until: p.draft.Sample.Until}
		return append([]string{"contract", "suggest", p.topic}, selectionFlags(learned)...), nil
	}
	if len(p.objects) == 0 {
		return nil, errors.New("the topic has no contract and no draft yet")
	}
	args := slices.Concat([]string{"contract", "check"}, p.files(), selectionFlags(p.window))
	if !p.window.HasTimeWindow() {
		args = append(args, "--all")
	}
	return args, nil
}

func (p *Checks) files() []string {
	return slices.Compact(mapSlice(p.objects, func(object *contract.Object) string { return object.Contract.File }))
}

// View implements [Page].
func (p *Checks) View() Frame {
	if p.err != nil {
		return Frame{Body: errorNotice(p.err, p.width)}
	}
	body := append(widget.Lines{p.coverageLine()}, p.sourceLines()...)
	if p.list.isEmpty() {
		return Frame{Body: body}
	}
	body = append(body, p.drawTable()...)
	if result, ok := p.list.Current(); ok {
		body = append(body, p.drawDetail(result)...)
	}
	return Frame{Status: p.list.filterLabel(), Body: body}
}

// coverageLine says how much was read, and how the rules fared.
func (p *Checks) coverageLine() widget.Line {
	host := p.cluster.host
	switch {
	case p.task.Busy():
		return dotted(spinning(host, p.step), dim(text.Plural(p.read.Load(), "record")+" read"))
	case p.report == nil:
		return warn("stopped; ctrl+r starts again")
	}
	counts := good(text.RuleCounts(p.report))
	if p.report.FailsCheck() {
		counts = bad(text.RuleCounts(p.report))
	} else if p.report.Count(contract.Warning) > 0 {
		counts = warn(text.RuleCounts(p.report))
	}
	facts := mapSlice(text.CheckFacts(p.report, host.Now()), dim)
	facts[0] = dotted(counts, facts[0])
	return fitFacts(p.width, facts...)
}

// sourceLines say where the rules come from.
func (p *Checks) sourceLines() widget.Lines {
	var lines widget.Lines
	if p.draft != nil {
		sample := &p.draft.Sample
		facts := []string{
			"learned from " + text.Plural(p.draft.Records, "record"),
			text.Window(sample.Since, sample.Until, p.cluster.host.Now()),
		}
		if len(p.draft.Sample.Partial) > 0 {
			facts = slices.Insert(facts, 1, "partial")
		}
		learned := dotted(accent("draft"), dimFacts(facts...))
		lines = append(lines, fitFacts(p.width, learned, dim("w changes it")))
	} else if len(p.objects) > 0 {
		lines = append(lines, dotted(accent("contract"), dimFacts(mapSlice(p.files(), filepath.Base)...)))
	}
	if len(p.unreadable) > 0 {
		lines = append(lines, warn("! "+text.Cause(p.unreadable[0].Err)))
	}
	return lines
}

// statusCell has a glyph, so that it says the same without colour.
func statusCell(status contract.Status) widget.Line {
	switch status {
	case contract.Passed:
		return good("✓ passed")
	case contract.Failed:
		return bad("✗ failed")
	case contract.Warning:
		return warn("! warning")
	case contract.Error:
		return warn("? error")
	case contract.Skipped:
		return dim("- skipped")
	default:
		return dim(pending)
	}
}

func (p *Checks) drawTable() widget.Lines {
	const minRuleWidth = 20
	fieldWidth := widest(p.list.all, len("FIELD"), p.width/4, func(r *contract.Result) string { return r.Rule.Field() })
	ruleWidth := widest(p.list.all, minRuleWidth, p.width, func(r *contract.Result) string { return r.Rule.Expects })
	firstWidth := widest(p.list.all, len("FIRST"), p.width, func(r *contract.Result) string {
		if r.First == nil {
			return ""
		}
		return r.First.String()
	})
	columns := widget.NewTable(p.tableWidth(),
		widget.Column{Title: "RESULT", Width: 9},
		widget.Column{Title: "FIELD", IsName: true, Width: fieldWidth},
		widget.Column{Title: "RULE", Width: minRuleWidth, Max: ruleWidth + len("dropped: ")},
		widget.Column{Title: "VIOLATIONS", Width: 10, Right: true},
		widget.Column{Title: "FIRST", Width: firstWidth, Drop: 1},
	)
	return p.list.drawTable(p.width, focused, columns, func(result *contract.Result) widget.Line {
		var violations, first widget.Line
		if result.First != nil {
			violations = plain(text.Count(result.Violations))
			if result.Status == contract.Passed {
				violations = dim(text.Count(result.Violations)) // The rule allows that many.
			}
			first = dim(result.First.String())
		} else if result.Status == contract.Passed {
			violations = dim("0")
		}
		rule := plain(result.Rule.Expects)
		if p.draft != nil && !p.isKept(result) {
			rule = dim("dropped: " + result.Rule.Expects)
		}
		return columns.Row(statusCell(result.Status), plain(result.Rule.Field()), rule, violations, first)
	})
}

// checkDetailHeight is how many lines are about the current rule.
const checkDetailHeight = 4

func (p *Checks) drawDetail(result *contract.Result) widget.Lines {
	const linesEach = 2
	lines := widget.Wrap(widget.Plain, result.Rule.Sentence(), p.tableWidth()).First(linesEach)
	if finding := result.Finding(); finding != "" {
		lines = append(lines, widget.Wrap(widget.Plain, "found: "+finding, p.tableWidth()).First(linesEach)...)
	}
	if suggestion := p.suggestionOf(result); suggestion != nil {
		lines = append(lines, dim("learned: "+suggestion.Evidence))
	}
	heading := widget.Rule(strong(result.Rule.Name()), p.width)
	return append(widget.Lines{heading}, lines.First(checkDetailHeight).Indent(gutter)...)
}

// Close implements [Page].
func (p *Checks) Close() { p.task.Stop() }
