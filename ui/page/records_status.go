package page

import (
	"fmt"

	"topiclens/ui/text"
	"topiclens/ui/widget"
)

// This file words what the Records page has read, and why its list is empty.

// explainEmptyList says why no record is listed, and warns if a filter may have missed some that do not decode.
func (p *Records) explainEmptyList() widget.Lines {
	dataset := p.listing.QuickProfile
	lines := notice(widget.Dim, text.WhyEmpty(&dataset.Topic, p.selection), p.width)

	sample := &dataset.Profile.Sample
	if p.selection.Where == "" || len(sample.Failures) == 0 {
		return lines
	}
	warning := fmt.Sprintf("! %s of the newest %s do not decode, so their fields were not searched: %s",
		text.Count(sample.Failed+sample.Empty), text.Count(sample.Read), sample.Failures[0].Cause)
	return append(lines, notice(widget.Warn, warning, p.width)...)
}

// statusLine says on the left what was asked for, and on the right how much was found and how the read is going.
func (p *Records) statusLine() widget.Line {
	const minLeftWidth = 20
	left := p.selectionLabel()
	if p.filterErr != nil {
		return left
	}
	if !p.isCurrent && p.listing.Err == nil {
		return widget.Spread(left, spinning(p.cluster.host, "reading…"), p.width)
	}
	state := dotted(replacedLabel(p.listing.Replaced), p.stateLabel())
	room := p.width - min(left.Width(), minLeftWidth) - columnGap
	if !state.IsEmpty() {
		room -= state.Width() + text.Width(" · ")
	}
	right := dotted(fitFacts(room, mapSlice(p.countFacts(), dim)...), state)
	left = left.Truncate(max(minLeftWidth, p.width-right.Width()-2))
	return widget.Spread(left, right, p.width)
}

// selectionLabel shows the filter and the window. If there is neither, it shows the format and the schemas.
func (p *Records) selectionLabel() widget.Line {
	label := spaced(filterLabel(p.selection.Where), dimFacts(windowFacts(p.selection, p.cluster.host.Now())...))
	dataset := p.listing.QuickProfile
	if label.IsEmpty() && dataset != nil && dataset.Value.Format != "" {
		return dimFacts(text.Format(&dataset.Value), text.Envelopes(&dataset.Value), text.Schemas(&dataset.Value))
	}
	return label
}

func (p *Records) stateLabel() widget.Line {
	listing := p.listing
	switch {
	case listing.Err != nil && listing.RetryAt.IsZero():
		return bad(text.Cause(listing.Err))
	case listing.Err != nil:
		return bad(describeOutage(listing.Health, p.cluster.host.Now()))
	case p.isStopped:
		return warn("stopped")
	case len(listing.Partial) > 0:
		return warn("partial: " + listing.Partial[0])
	case p.following && p.heldBack != nil:
		return warn("‖ held; g goes on")
	case p.following && listing.Done:
		return good("● following")
	case p.selection.Where == "" && listing.Done:
		return nil
	case p.selection.Where == "":
		return spinning(p.cluster.host, "reading…")
	case !listing.Done:
		return spinning(p.cluster.host, "scanning…")
	case listing.Scanned < listing.Offsets:
		return dim("counting stopped")
	case p.isNarrow():
		return nil
	default:
		return dimFacts(text.Transferred(listing.FetchedBytes)+" read", "done")
	}
}

// countFacts says how many records are listed, and of how many.
func (p *Records) countFacts() []string {
	switch {
	case p.listing.QuickProfile == nil:
		return nil
	case p.selection.Where != "":
		return p.matchFacts()
	case p.order != nil && !p.listing.Done:
		return []string{p.scannedFact()}
	case len(p.listing.Records) > 0:
		return []string{p.recordCount()}
	default:
		return nil
	}
}

// recordCount words the size of a list without a filter: "30 records", or "newest 5 of 30".
func (p *Records) recordCount() string {
	listing := p.listing
	shown := int64(len(listing.Records))
	// A compacted topic has more offsets than records, so only a list that is full can have left any out.
	isCutBySize := listing.Matches >= p.selection.Size && shown < listing.Offsets
	if !isCutBySize && shown >= listing.Matches {
		return text.Plural(shown, "record")
	}

	return fmt.Sprintf("%s %s of %s", p.listedEnd(), text.Count(shown), p.offsetCount())
}

// savedScope warns that a file gets only the listed records, if there are more. Otherwise it is "".
func (p *Records) savedScope() string {
	shown := int64(len(p.listing.Records))
	if shown < p.selection.Size {
		return ""
	}
	return fmt.Sprintf("the %s %s; w lists more or fewer", p.listedEnd(), text.Count(shown))
}

// listedEnd says which of all records are listed, if not all are.
func (p *Records) listedEnd() string {
	switch {
	case p.order != nil:
		return "top"
	case p.isDescending() || p.following:
		return "newest"
	default:
		return "oldest"
	}
}

// matchFacts words the result of a filter: "2,100 matches in 3,000" and "newest 1,000 shown".
func (p *Records) matchFacts() []string {
	listing := p.listing
	matches := text.Plural(listing.Matches, "match")
	var shown string
	if count := int64(len(listing.Records)); count < listing.Matches {
		shown = p.listedEnd() + " " + text.Count(count) + " shown"
	}
	if listing.Done && listing.Scanned >= listing.Offsets {
		return []string{matches + " in " + p.offsetCount(), shown}
	}
	if listing.Done || p.isStopped {
		matches = "≥" + matches
	}
	return []string{matches, shown, p.scannedFact()}
}

// offsetCount returns the number of records in the window, which is an upper bound for a compacted topic.
func (p *Records) offsetCount() string {
	count := text.Count(max(p.listing.Offsets, p.listing.Matches))
	if p.listing.QuickProfile.CountIsBound() {
		return "≤" + count
	}
	return count
}

func (p *Records) scannedFact() string {
	return "scanned " + text.Count(p.listing.Scanned) + " of " + text.Count(p.listing.Offsets)
}
