package payload

import (
	"bytes"
	"regexp"
	"strings"
	"time"

	"topiclens/model"
)

// timeTextEncoding is a date or a time in a spelling other than those of [model.ParseTime], which need no guess.
var timeTextEncoding = &Encoding{
	Name:  "time-text",
	Fits:  func(evidence *Evidence) bool { return evidence.Share() >= 0.8 },
	Adapt: adaptTimeText,

	isTime: true,
}

// timeLayouts has no spelling in which the day and the month could be swapped, such as 01/06/2001.
var timeLayouts = func() []string {
	dates := []string{
		"2006-01-02", "2006/1/2", "2 Jan 2006", "2 January 2006", "2-Jan-2006", "2/Jan/2006", "2006-Jan-02",
		"Jan 2, 2006", "Jan 2 2006", "January 2, 2006", "January 2 2006", "2006年1月2日",
		"Mon, 2 Jan 2006", "Mon Jan 2 2006", "Monday, January 2, 2006", "Monday, 2 January 2006",
	}
	clocks := []string{" 15:04:05", " 15:04", " 3:04:05 PM", " 3:04 PM", ", 3:04:05 PM", ", 3:04 PM"}

	withoutZone := []string{"2006-01-02T15:04:05", "2006-01-02T15:04", "20060102T150405", "02/Jan/2006:15:04:05"}
	for _, date := range dates {
		for _, clock := range clocks {
			withoutZone = append(withoutZone, date+clock)
		}
	}

	layouts := append(dates, "Mon Jan 2 15:04:05 2006", "Mon Jan 2 15:04:05 Z0700 2006")
	for _, layout := range withoutZone {
		for _, zone := range []string{"", "Z07:00", "Z0700", "Z07", " Z07:00", " Z0700"} {
			layouts = append(layouts, layout+zone)
		}
	}
	return layouts
}()

// zoneOffsets replaces the names of zones that mean one thing. CST, IST and BST each mean several.
var zoneOffsets = strings.NewReplacer(
	" GMT+", " +", " GMT-", " -", " UTC", " +0000", " GMT", " +0000",
	" CET", " +0100", " CEST", " +0200", " EET", " +0200", " EEST", " +0300", " JST", " +0900", " KST", " +0900",
	" EST", " -0500", " EDT", " -0400", " MDT", " -0600", " PST", " -0800", " PDT", " -0700",
)

var (
	// zoneAfterOffset matches the name that Java, JavaScript and Go write after an offset: "+01:00[Europe/Paris]".
	zoneAfterOffset = regexp.MustCompile(`([+-]\d\d:?\d\d|Z)(\[[\w/+-]+\]| \([A-Za-z ]+\)| [A-Z]{3,5})$`)
	// dateParts matches what every layout has: a year with a month in digits, a month's name, or the compact form.
	dateParts = regexp.MustCompile(`^\d{4}[-/年]\d\d?[-/月]\d|^\d{8}T\d{6}|` +
		`^([A-Za-z]+,? +)?(\d+[ /-])?(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[A-Za-z]*[ /-]+\d`)
)

// adaptTimeText returns a reader that tries the layouts of a sample first, and reads nothing if that has none.
func adaptTimeText(sample []model.Value) ReadFunc {
	// Trying every layout is slow, so a field is given up after a few values that have a year and are no time.
	const maxFailures = 16
	failures := 0
	var used []string
	for _, written := range sample {
		text, ok := timeText(written)
		if !ok {
			continue
		}
		if _, layout := parseTime(text, used); layout != "" {
			continue
		}
		if _, layout := parseAnyTime(text); layout != "" {
			used = append(used, layout)
			continue
		}
		failures++
		if failures == maxFailures {
			break
		}
	}
	return timeReader(used)
}

func timeReader(layouts []string) ReadFunc {
	return func(written model.Value, v model.Visitor) error {
		if len(layouts) == 0 {
			return ErrMismatch
		}
		if at, isISO := model.ParseTime(contentOf(written)); isISO {
			// Java leaves out the seconds when they are zero, so one field can have both sorts.
			v.Scalar(at)
			return nil
		}
		text, _ := timeText(written)
		at, layout := parseTime(text, layouts)
		if layout == "" {
			at, layout = parseAnyTime(text)
		}
		if layout == "" {
			return ErrMismatch
		}
		v.Scalar(at)
		return nil
	}
}

// timeText returns text with its zone as an offset. It reports false for what is no time or is plain ISO 8601.
func timeText(written model.Value) (string, bool) {
	const (
		minLength = len("2001/1/6")
		maxLength = 80
	)
	data := written.Bytes
	if written.Kind != model.KindString || len(data) < minLength || len(data) > maxLength {
		return "", false
	}
	if !hasYearAndDay(data) {
		return "", false
	}
	if _, isISO := model.ParseTime(data); isISO {
		return "", false
	}
	if last := data[len(data)-1]; last > '9' || last == ')' {
		data = zoneAfterOffset.ReplaceAll(data, []byte("$1"))
	}
	// Java puts a narrow space before AM and PM.
	data = bytes.ReplaceAll(data, []byte("\u202f"), []byte(" "))
	return zoneOffsets.Replace(string(data)), true
}

// hasYearAndDay reports whether text has two numbers or more, of which one has four digits or is
// a compact date at the start. It is quick, and spares most text the patterns and the layouts.
func hasYearAndDay(text []byte) bool {
	const compactDate = len("20060102")
	numbers := 0
	digits := 0
	hasYear := false
	for i, b := range text {
		if b >= '0' && b <= '9' {
			if digits == 0 {
				numbers++
			}
			digits++
			continue
		}
		endsCompactDate := b == 'T' && i == compactDate && digits == compactDate
		hasYear = hasYear || digits == 4 || endsCompactDate
		digits = 0
	}
	return numbers >= 2 && (hasYear || digits == 4)
}

// parseAnyTime is [parseTime] with every layout.
func parseAnyTime(text string) (model.Value, string) {
	if !dateParts.MatchString(text) {
		return model.Null(), ""
	}
	return parseTime(text, timeLayouts)
}

// parseTime returns a date or a timestamp, and the first layout that reads it or else "".
func parseTime(text string, layouts []string) (model.Value, string) {
	const secondsPerDay = 24 * 60 * 60
	for _, layout := range layouts {
		t, err := time.Parse(layout, text)
		switch {
		case err != nil, t.Year() < 1800, t.Year() > 2200 && t.Year() != 9999:
			// A number such as 4711/1/2 is more likely that of an article or a case.
		case strings.Contains(layout, "04"): // The layout has minutes.
			return model.Timestamp(t.Unix(), int32(t.Nanosecond())), layout
		default:
			return model.Value{Kind: model.KindDate, Int: t.Unix() / secondsPerDay}, layout
		}
	}
	return model.Null(), ""
}
