package page

import (
	"errors"
	"slices"
	"strings"

	"topiclens/model"
	"topiclens/model/fieldpath"
	"topiclens/profile/query"
)

// This file has the questions with which the user changes a [Query].

// completionsOf returns the paths of a profile's fields, as people write them.
func completionsOf(profile *model.Profile) []string {
	var paths []string
	for i := range profile.Fields {
		path := string(fieldpath.Of(profile.Fields[i].Path).Without(model.RoleBranch).Text())
		if path != "" && !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	return paths
}

// groupingPrompt returns the question of what to group by, without its answer. See [parseGrouping].
func groupingPrompt(fields []string) Prompt {
	words := []string{"every", "since", "until", "latest", "@key", "@partition"}
	return Prompt{
		Label:       "group by",
		Help:        "FIELD, sum(FIELD), since 1h, every 1d, latest; tab lists fields",
		Completions: slices.Concat(fields, words, aggregatesOf(fields)),
	}
}

// askToGroup asks what to group a selection by, and opens the groups.
func (t *topicContext) askToGroup(selection model.Selection, suggestion string) {
	c := t.cluster
	var fields []string
	if status := c.snapshot.Find(t.topic); status != nil && status.Profile != nil {
		fields = completionsOf(status.Profile)
	}
	prompt := groupingPrompt(fields)
	prompt.Suggestion = suggestion
	prompt.OnAccept = func(typed string) error {
		asked, err := parseGrouping(typed, c.host.Now())
		if err != nil {
			return err
		}
		return t.openQuery(asked.applyToSpec(query.Spec{}), asked.applyToSelection(selection))
	}
	c.host.Ask(prompt)
}

func (p *Query) askForGrouping() {
	host := p.cluster.host
	prompt := groupingPrompt(p.fields)
	prompt.Value = groupingOf(p.spec)
	prompt.OnAccept = func(typed string) error {
		asked, err := parseGrouping(typed, host.Now())
		if err != nil {
			return err
		}
		spec := p.spec
		// An order by an aggregate stays. One by a label goes, since that label may be gone.
		if sortedBy := p.plan.Columns()[p.plan.Order()[0].Column]; sortedBy.IsLabel {
			spec.Sort = ""
		}
		return p.start(asked.applyToSpec(spec), asked.applyToSelection(p.selection))
	}
	host.Ask(prompt)
}

// aggregatesOf returns the usual aggregates of some fields, for tab to complete to.
func aggregatesOf(fields []string) []string {
	var aggregates []string
	for _, function := range []string{"sum", "avg", "min", "max", "distinct", "p50", "p95", "p99", "count"} {
		for _, field := range fields {
			aggregates = append(aggregates, function+"("+field+")")
		}
	}
	return aggregates
}

func (p *Query) askForAggregate() {
	p.cluster.host.Ask(Prompt{
		Label:       "add aggregate",
		Help:        "sum(FIELD), or avg, min, max, distinct, p95",
		Completions: aggregatesOf(p.fields),
		OnAccept: func(typed string) error {
			added := query.SplitList(typed)
			if len(added) == 0 {
				return nil
			}
			return p.start(withAggregates(p.spec, added), p.selection)
		},
	})
}

// askForFilter takes a filter on the groups if that compares an aggregate, and otherwise one on the records.
func (p *Query) askForFilter() {
	p.cluster.host.Ask(Prompt{
		Label:       "/",
		Help:        "records: status = PAID, or groups: count > 1",
		Completions: slices.Concat(p.aggregates(), p.fields),
		HistoryKey:  "filter of records",
		OnAccept: func(typed string) error {
			typed = strings.TrimSpace(typed)
			spec := p.spec
			selection := p.selection
			if query.NamesAggregate(typed) {
				spec.Having = typed
			} else {
				selection.Where = inUserZone(p.cluster.host, typed)
			}
			return p.start(spec, selection)
		},
	})
}

func (p *Query) askForWindow() {
	p.cluster.host.Ask(Prompt{
		Label:       "window",
		Help:        "all, since 2h, until 2026-03-02, partition 1, latest",
		Completions: []string{"all", "since", "until", "offset", "partition", "latest"},
		OnAccept: func(typed string) error {
			selection, err := parseWindow(typed, p.selection, p.cluster.host.Now())
			if err != nil {
				return err
			}
			if selection.Size > 0 || selection.Strategy.IsSpread() {
				return errors.New("groups count every record, so give times or partitions")
			}
			selection.LastOfKey = selection.LastOfKey || selection.Strategy == model.Latest
			selection.Strategy = ""
			return p.start(p.spec, selection)
		},
	})
}
