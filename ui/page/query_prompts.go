package page

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"topiclens/model"
	"topiclens/model/fieldpath"
	"topiclens/profile/query"
	"topiclens/ui/text"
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

// groupingOf writes what a spec groups by: "status, every 1h of placed_at".
func groupingOf(spec query.Spec) string {
	items := query.SplitList(spec.By)
	if spec.Every > 0 {
		items = append(items, text.Join(" of ", "every "+text.ExactDuration(spec.Every), spec.Time))
	}
	return strings.Join(items, ", ")
}

// withGrouping returns a spec that groups as a text in the form of [groupingOf] says.
func withGrouping(spec query.Spec, typed string) (query.Spec, error) {
	spec.Every = 0
	spec.Time = ""
	var paths []string
	for _, item := range query.SplitList(typed) {
		period, isPeriod := strings.CutPrefix(item, "every ")
		if !isPeriod {
			paths = append(paths, item)
			continue
		}
		if spec.Every > 0 {
			return spec, errors.New("only one period can be given")
		}
		length, path, _ := strings.Cut(period, " of ")
		every, ok := model.ParseDuration(strings.TrimSpace(length))
		if !ok || every == 0 {
			return spec, fmt.Errorf("%s is not a length of time such as 15m or 1d", length)
		}
		spec.Every = every
		spec.Time = strings.TrimSpace(path)
	}
	spec.By = strings.Join(paths, ",")
	return spec, nil
}

func (p *Query) askForGrouping() {
	p.cluster.host.Ask(Prompt{
		Label:       "group by",
		Value:       groupingOf(p.spec),
		Help:        "fields, @key, every 1h, every 1d of FIELD",
		Completions: append(slices.Clone(p.fields), "every", "@key", "@partition"),
		OnAccept: func(typed string) error {
			spec, err := withGrouping(p.spec, typed)
			if err != nil {
				return err
			}
			spec.Sort = p.sortAfterRegrouping(spec)
			return p.start(spec, p.selection)
		},
	})
}

// sortAfterRegrouping keeps an order by an aggregate. An order by a label goes, and periods start with the newest.
func (p *Query) sortAfterRegrouping(spec query.Spec) string {
	sortedBy := p.plan.Columns()[p.plan.Order()[0].Column]
	switch {
	case spec.Every > 0:
		return newestFirst(spec)
	case sortedBy.IsLabel:
		return ""
	default:
		return p.spec.Sort
	}
}

// newestFirst returns the order of a spec with periods that puts the present at the top of the screen.
func newestFirst(spec query.Spec) string { return cmp.Or(spec.Time, "@time") + " desc" }

// askForAggregate adds aggregates, and sorts by the first of them unless the rows are periods.
func (p *Query) askForAggregate() {
	var completions []string
	for _, function := range []string{"sum", "avg", "min", "max", "distinct", "p50", "p95", "p99", "count"} {
		for _, field := range p.fields {
			completions = append(completions, function+"("+field+")")
		}
	}
	p.cluster.host.Ask(Prompt{
		Label:       "add aggregate",
		Help:        "sum(FIELD), or avg, min, max, distinct, p95",
		Completions: completions,
		OnAccept: func(typed string) error {
			added := query.SplitList(typed)
			if len(added) == 0 {
				return nil
			}
			spec := p.spec
			spec.Aggregates = strings.Join(slices.Concat(p.aggregates(), added), ",")
			if spec.Every == 0 {
				spec.Sort = added[0]
			}
			return p.start(spec, p.selection)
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
				selection.Where = withOffsets(typed, zoneOf(p.cluster.host))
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
