package page

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"topiclens/model"
	"topiclens/profile/query"
	"topiclens/ui/text"
)

// This file reads and writes the answer to "group by".

// grouping is a whole question in one line, such as "customer_id, sum(amount), since 1h".
type grouping struct {
	paths      []string
	aggregates []string
	// every, if set, also groups by periods of that length: of the record's time, or of timePath.
	every    time.Duration
	timePath string
	// since and until are zero unless they were typed.
	since, until time.Time
	lastOfKey    bool
}

// parseGrouping reads a list with commas. An item is a field, an aggregate, "every 1h", "every 1d of FIELD",
// "since TIME", "until TIME" or "latest". A field named latest is written @value.latest.
func parseGrouping(typed string, now time.Time) (grouping, error) {
	now = now.Truncate(time.Second)
	var g grouping
	for _, item := range query.SplitList(typed) {
		word, rest, _ := strings.Cut(item, " ")
		rest = strings.TrimSpace(rest)

		var err error
		switch {
		case word == "every" && rest != "":
			err = g.readPeriod(rest)
		case word == "since" && rest != "":
			g.since, err = text.ParseTime(rest, now)
		case word == "until" && rest != "":
			g.until, err = text.ParseTime(rest, now)
		case lacksComma(word, rest):
			err = fmt.Errorf("put a comma between %s and %s", word, rest)
		case item == "latest":
			g.lastOfKey = true
		case query.NamesAggregate(item):
			g.aggregates = append(g.aggregates, item)
		default:
			g.paths = append(g.paths, item)
		}
		if err != nil {
			return grouping{}, err
		}
	}
	return g, nil
}

// lacksComma reports whether the first word of an item and its rest
// are two items. A blank is part of one item only within quotes or brackets.
func lacksComma(word, rest string) bool {
	isInQuotes := strings.Count(word, `"`)%2 == 1
	isInBrackets := strings.Count(word, "(") > strings.Count(word, ")")
	return rest != "" && !isInQuotes && !isInBrackets && !strings.HasPrefix(rest, "(")
}

// readPeriod reads what follows "every".
func (g *grouping) readPeriod(period string) error {
	if g.every > 0 {
		return errors.New("only one period can be given")
	}
	length, path, _ := strings.Cut(period, " of ")
	every, ok := model.ParseDuration(strings.TrimSpace(length))
	if !ok || every == 0 {
		return fmt.Errorf("%s is not a length of time such as 15m or 1d", length)
	}
	g.every = every
	g.timePath = strings.TrimSpace(path)
	return nil
}

// applyToSpec replaces what a spec groups by, and adds the aggregates to those that it has.
func (g *grouping) applyToSpec(spec query.Spec) query.Spec {
	spec.By = strings.Join(g.paths, ",")
	spec.Every = g.every
	spec.Time = g.timePath
	if spec.Every > 0 {
		spec.Sort = newestFirst(spec)
	}
	if len(g.aggregates) == 0 {
		return spec
	}
	return withAggregates(spec, g.aggregates)
}

// applyToSelection changes only what was typed, so a filter or a window that is in force stays.
func (g *grouping) applyToSelection(selection model.Selection) model.Selection {
	selection.Since = cmp.Or(g.since, selection.Since)
	selection.Until = cmp.Or(g.until, selection.Until)
	selection.LastOfKey = selection.LastOfKey || g.lastOfKey
	return selection
}

// withAggregates adds the aggregates that a spec lacks, and sorts by the first of them unless the rows are periods.
func withAggregates(spec query.Spec, added []string) query.Spec {
	aggregates := query.SplitList(cmp.Or(spec.Aggregates, "count"))
	for _, aggregate := range added {
		if !slices.Contains(aggregates, aggregate) {
			aggregates = append(aggregates, aggregate)
		}
	}
	spec.Aggregates = strings.Join(aggregates, ",")
	if spec.Every == 0 {
		spec.Sort = added[0]
	}
	return spec
}

// newestFirst returns the order of a spec with periods that puts the present at the top of the screen.
func newestFirst(spec query.Spec) string { return cmp.Or(spec.Time, "@time") + " desc" }

// groupingOf writes what a spec groups by: "status, every 1h of placed_at".
func groupingOf(spec query.Spec) string {
	items := query.SplitList(spec.By)
	if spec.Every > 0 {
		items = append(items, text.Join(" of ", "every "+text.ExactDuration(spec.Every), spec.Time))
	}
	return strings.Join(items, ", ")
}
