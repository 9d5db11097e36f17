package page

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"topiclens/model"
	"topiclens/ui/text"
)

// This file reads and words a window, which is what the user calls a [model.Selection] without its filter.

// windowAction returns the key that asks for another window.
// The filter stays, and so does the size unless one is typed.
func windowAction(host Host, current model.Selection, use func(model.Selection)) Action {
	return namedWindowAction(host, "window", current, use)
}

// namedWindowAction is windowAction with other words for the hint and the prompt.
func namedWindowAction(host Host, name string, current model.Selection, use func(model.Selection)) Action {
	prompt := Prompt{
		Label: name,
		Help:  "500, all, since 2h, until 2026-03-02, offset 40, 1:40, random",
		Completions: []string{
			"all", "since", "until", "offset", "partition", "latest", "oldest", "random", "stratified",
			"today", "yesterday",
		},
		OnAccept: func(typed string) error {
			selection, err := parseWindow(typed, current, host.Now())
			if err != nil {
				return err
			}
			use(selection)
			return nil
		},
	}
	return Action{Key: KeyWindow, Hint: name, Run: func() { host.Ask(prompt) }}
}

// parseWindow reads a window such as "500, since 2h". It takes the filter and the default size from current.
// The strategy stays empty unless one is typed, since a list and a profile have different defaults.
func parseWindow(typed string, current model.Selection, now time.Time) (model.Selection, error) {
	kept := model.Selection{Where: current.Where, LastOfKey: current.LastOfKey, Size: current.Size}
	parser := windowParser{selection: kept, now: now.Truncate(time.Second)}
	// A comma at the end of a word only separates. One inside a word belongs to a number or a list.
	words := strings.Fields(strings.ReplaceAll(typed+" ", ", ", " "))
	for len(words) > 0 {
		used, err := parser.readTerm(words)
		if err != nil {
			return model.Selection{}, err
		}
		words = words[used:]
	}

	return parser.selection, nil
}

// forList returns a selection with the strategy that a list of records has unless the user
// chose one. A list starts at the start of a time window, and otherwise has the newest records.
func forList(selection model.Selection) model.Selection {
	if selection.Strategy == "" {
		selection.Strategy = model.Latest
		if !selection.Since.IsZero() {
			selection.Strategy = model.Full
		}
	}
	return selection
}

type windowParser struct {
	selection model.Selection
	now       time.Time
}

// readTerm reads the first word, and its value if it takes one. It returns how many words that was.
func (p *windowParser) readTerm(words []string) (used int, err error) {
	word := strings.ToLower(words[0])
	var readValue func(string) error
	switch word {
	case "since":
		readValue = p.readSince
	case "until":
		readValue = p.readUntil
	case "offset":
		readValue = p.readOffset
	case "partition":
		readValue = p.readPartitions
	default:
		return 1, p.readWord(word)
	}
	if len(words) == 1 {
		return 0, fmt.Errorf("%s needs a value after it", word)
	}
	return 2, readValue(words[1])
}

// readWord reads a term of one word: a strategy, a time to start from, PARTITION:OFFSET, or a size.
func (p *windowParser) readWord(word string) (err error) {
	strategies := []model.Strategy{model.Latest, model.Full, model.Random, model.Stratified}
	partition, offset, isPosition := strings.Cut(word, ":")
	since, timeErr := text.ParseTime(word, p.now)
	// "0" parses as a duration too, but is a size.
	isTime := timeErr == nil && word != "0"

	switch {
	case word == "all":
		p.selection.Size = 0
	case word == "oldest":
		p.selection.Strategy = model.Full
	case slices.Contains(strategies, model.Strategy(word)):
		p.selection.Strategy = model.Strategy(word)
	case word == "yesterday":
		p.selection.Since = since
		p.selection.Until = since.In(p.now.Location()).AddDate(0, 0, 1).UTC()
	case isTime:
		p.selection.Since = since
	case isPosition:
		if err := p.readPartition(partition); err != nil {
			return err
		}
		return p.readOffset(offset)
	default:
		p.selection.Size, err = parseWholeNumber(word, 64)
	}
	return err
}

func (p *windowParser) readSince(value string) (err error) {
	p.selection.Since, err = text.ParseTime(value, p.now)
	return err
}

func (p *windowParser) readUntil(value string) (err error) {
	p.selection.Until, err = text.ParseTime(value, p.now)
	return err
}

func (p *windowParser) readOffset(value string) (err error) {
	p.selection.Strategy = model.Full
	p.selection.Offset, err = parseWholeNumber(value, 64)
	return err
}

func (p *windowParser) readPartitions(list string) error {
	for value := range strings.SplitSeq(list, ",") {
		if err := p.readPartition(value); err != nil {
			return err
		}
	}
	return nil
}

func (p *windowParser) readPartition(value string) error {
	partition, err := parseWholeNumber(value, 32)
	if err != nil {
		return err
	}
	p.selection.Partitions = append(p.selection.Partitions, int32(partition))
	return nil
}

// wholeNumber allows commas between thousands only, so that a list such as 1,5 is not read as one number.
var wholeNumber = regexp.MustCompile(`^\d+(,\d{3})*$`)

// parseWholeNumber reads a number that is not negative, and fits a signed integer of that many bits.
func parseWholeNumber(word string, bits int) (int64, error) {
	number, err := strconv.ParseInt(strings.ReplaceAll(word, ",", ""), 10, bits)
	if err != nil || !wholeNumber.MatchString(word) {
		return 0, fmt.Errorf("%q is no size, time, offset or strategy", word)
	}
	return number, nil
}

// windowFacts says how a selection differs from the newest records of the whole topic, its filter aside.
func windowFacts(selection model.Selection, now time.Time) []string {
	facts := text.RangeFacts(selection, now)
	switch selection.Strategy {
	case model.Random, model.Stratified:
		return append(facts, string(selection.Strategy))
	case model.Full:
		if len(facts) == 0 {
			return []string{"oldest"}
		}
	}
	return facts
}

// joinIDs lists the IDs of partitions or brokers: "0 1 2".
func joinIDs(ids []int32) string {
	return strings.Join(mapSlice(ids, func(id int32) string { return strconv.Itoa(int(id)) }), " ")
}
