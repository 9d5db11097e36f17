package text

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"topiclens/model"
)

// This file words what a profile covers, and how exact it is.

// heldBackFact stands in the heading of figures that lack the records behind an open transaction.
const heldBackFact = "stops at an open transaction"

// strategyWords say which records a sample has.
var strategyWords = map[model.Strategy]string{
	model.Latest:     "newest",
	model.Full:       "oldest",
	model.Random:     "random",
	model.Stratified: "stratified",
}

// SampleFacts says what the figures of a dataset's profile are true of. The most
// important fact comes first, so that a narrow screen can drop the last ones.
func SampleFacts(dataset *model.Dataset, selection model.Selection, now time.Time) []string {
	sample := &dataset.Profile.Sample
	facts := []string{SampleSize(dataset)}
	if len(sample.Partial) > 0 {
		facts = append(facts, "partial")
	}
	facts = append(facts, RangeFacts(selection, now)...)
	if sample.Failed+sample.Empty > 0 {
		withValue := sample.Read - sample.Tombstones
		facts = append(facts, fmt.Sprintf("%s of %s decode", Count(sample.Decoded), Count(withValue)))
	}
	if sample.Tombstones > 0 {
		facts = append(facts, Plural(sample.Tombstones, "tombstone"))
	}

	partitions := fmt.Sprintf("%d/%d partitions", sample.PartitionsRead, sample.Partitions)
	if sample.Scope == model.ScopeSample && selection.Size > 0 {
		// A sample is true of its period only, so that matters more than its partitions.
		facts = append(facts, Join(", ", strategyWords[sample.Strategy], samplePeriod(sample, now)), partitions)
	} else {
		facts = append(facts, partitions, samplePeriod(sample, now))
	}
	if sample.Period != nil {
		facts = append(facts, Plural(sample.Period.Outside, "quiet partition")+" from outside that time")
	}
	return slices.DeleteFunc(facts, func(fact string) bool { return fact == "" })
}

// samplePeriod writes the time that a sample stands for, or "" if its records have no timestamps.
func samplePeriod(sample *model.Sample, now time.Time) string {
	from := sample.From
	to := sample.To
	if from.IsZero() {
		return ""
	}
	if sample.Period != nil {
		from = cmp.Or(sample.Period.From, from)
		to = cmp.Or(sample.Period.To, to)
	}
	start, end := periodEnds(from, to, now, "15:04")
	return start + "–" + end + " " + Zone(to, now)
}

// SampleSize says how much a profile covers: "whole topic, 30 records",
// "whole window, 25 matches in 3,000", "sample 100 of 3,000" or "sample of 100 matches".
func SampleSize(dataset *model.Dataset) string {
	sample := &dataset.Profile.Sample
	total := Count(max(sample.Offsets, sample.Read))
	// The offsets of a time window can hold records from other times.
	hasTimeWindow := !sample.Since.IsZero() || !sample.Until.IsZero()
	isBound := dataset.CountIsBound() || hasTimeWindow
	if isBound && sample.Offsets > sample.Read {
		total = "≤" + total
	}

	if dataset.Topic.HasUnread() && len(sample.Partial) > 0 {
		total += "+?"
	}

	isWhole := sample.Scope == model.ScopeTopic || sample.Scope == model.ScopeWindow
	switch {
	case isWhole && sample.Where != "":
		return fmt.Sprintf("whole %s, %s in %s", sample.Scope, Plural(sample.Read, "match"), total)
	case isWhole:
		return fmt.Sprintf("whole %s, %s", sample.Scope, Plural(sample.Read, "record"))
	case sample.Where != "":
		return "sample of " + Plural(sample.Read, "match")
	default:
		return fmt.Sprintf("sample %s of %s", Count(sample.Read), total)
	}
}

// Exactness is "all exact" for a profile that is. Otherwise it names the
// marks that [SampleFacts] does not, and is empty if there are none.
func Exactness(profile *model.Profile) string {
	if profile.IsExact() {
		return "all exact"
	}
	var words []string
	marks := profile.Marks()
	if slices.Contains(marks, model.MarkHeldBack) {
		words = append(words, heldBackFact)
	}
	if slices.Contains(marks, model.MarkCapped) {
		words = append(words, "capped")
	}
	if slices.Contains(marks, model.MarkEstimated) {
		words = append(words, estimates(profile))
	}
	return strings.Join(words, " · ")
}

// estimates says which figures of a profile are estimates. It must have some.
func estimates(profile *model.Profile) string {
	for i := range profile.Fields {
		field := &profile.Fields[i]
		hasEstimatedRange := field.Values != nil && field.Values.Range != nil && field.Values.Range.Estimated
		hasEstimatedSizes := field.Sizes != nil && field.Sizes.Estimated
		if hasEstimatedRange || hasEstimatedSizes {
			return "≈ distinct, quantiles, shapes"
		}
	}
	return "≈ distinct counts"
}

// RangeFacts words the partitions, offsets, times and records of a key that a selection is limited to.
func RangeFacts(selection model.Selection, now time.Time) []string {
	var facts []string
	if len(selection.Partitions) > 0 {
		words := []string{"partition"}
		for _, id := range selection.Partitions {
			words = append(words, strconv.Itoa(int(id)))
		}
		facts = append(facts, strings.Join(words, " "))
	}
	if selection.Offset > 0 {
		facts = append(facts, fmt.Sprint("from offset ", selection.Offset))
	}
	if !selection.Since.IsZero() {
		facts = append(facts, "since "+Time(selection.Since, now))
	}
	if !selection.Until.IsZero() {
		facts = append(facts, "until "+Time(selection.Until, now))
	}
	if selection.LastOfKey {
		facts = append(facts, "last of each key")
	}
	return facts
}

// Unchecked says that some offsets after a time window were not all read, although they could hold records of it.
func Unchecked(offsets int64) string {
	return Plural(offsets, "later offset") + " only spot-checked for earlier timestamps"
}
