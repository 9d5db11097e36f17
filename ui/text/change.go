package text

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"topiclens/model"
	"topiclens/profile/change"
)

// ChangedField names what changed: a path, or "volume" for the topic as a whole.
func ChangedField(c *change.Change) string {
	if c.Path == change.VolumePath {
		return "volume"
	}
	return change.PathText(c.Path)
}

// ChangeFigures says how something changed: "null 0% → 23%" or "median 36.6 → 3,660".
func ChangeFigures(c *change.Change) string {
	return fmt.Sprintf("%s %s → %s", c.Subject, ChangeFigure(c.Unit, c.Before), ChangeFigure(c.Unit, c.After))
}

// ChangeFactor says how many times larger or smaller a median became: "×102" or "÷60". That
// is what gives a change of unit away. It is "" for any other figure, and for a small factor.
func ChangeFactor(c *change.Change) string {
	const minFactor = 2
	hasSameSign := c.Before*c.After > 0
	switch {
	case c.Unit != change.Median || !hasSameSign:
		return ""
	case c.After/c.Before >= minFactor:
		return "×" + threeDigits(c.After/c.Before)
	case c.Before/c.After >= minFactor:
		return "÷" + threeDigits(c.Before/c.After)
	default:
		return ""
	}
}

// ChangeFigure writes a share, a median or a rate.
func ChangeFigure(unit change.Unit, figure float64) string {
	switch unit {
	case change.Share:
		return Share(figure)
	case change.RecordsPerHour:
		return threeDigits(figure) + "/h"
	default:
		return threeDigits(figure)
	}
}

// Share writes a share from 0 to 1 as [Percent] does, with a decimal if it is small.
func Share(share float64) string {
	const whole = 1_000_000
	decimals := 0
	if share > 0 && share < 0.03 {
		decimals = 1
	}
	return Percent(int64(math.Round(share*whole)), whole, decimals)
}

// threeDigits rounds a number to three digits, or to a whole number if that keeps more.
func threeDigits(number float64) string {
	if math.Abs(number) >= 100 {
		return Number(model.Float(math.Round(number)))
	}
	return strconv.FormatFloat(number, 'g', 3, 64)
}

// ChangeTime writes when a change began, with ≈ if its first record is only the first in a sample.
func ChangeTime(c *change.Change, now time.Time) string {
	if c.IsApproximate {
		return "≈" + Time(c.At, now)
	}
	return Time(c.At, now)
}

// ChangeSentence words a change without its field: "null went from 0% to 23% at 06:33:52, first at 1:12284".
func ChangeSentence(c *change.Change, now time.Time) string {
	verb := "went"
	if c.IsRecovery {
		verb = "went back"
	}
	return fmt.Sprintf("%s %s from %s to %s at %s, first at %s",
		c.Subject, verb, ChangeFigure(c.Unit, c.Before), ChangeFigure(c.Unit, c.After), ChangeTime(c, now), c.First)
}

// CauseValues writes the values of a cause: "2.4.0", or "1, 4" for several.
func CauseValues(cause *change.Cause) string {
	values := make([]string, len(cause.Values))
	for i, value := range cause.Values {
		values[i] = value.String()
	}
	return strings.Join(values, ", ")
}

// ChangeCoverage says what a search read, and what it had to leave out. The most important fact comes first.
func ChangeCoverage(result *change.Result, now time.Time) []string {
	dataset := &model.Dataset{Topic: result.Topic, Profile: &model.Profile{Sample: result.Sample}}
	if result.Sample.Read == 0 && len(result.Sample.Partial) == 0 {
		return []string{WhyEmpty(&result.Topic, result.Selection)}
	}
	facts := SampleFacts(dataset, result.Selection, now)
	if result.Untimed > 0 {
		facts = append(facts, Count(result.Untimed)+" without a timestamp left out")
	}
	if result.IsCapped {
		facts = append(facts, "some fields left out")
	}
	return facts
}

// NoChanges words a search that found nothing.
func NoChanges(result *change.Result) string {
	if result.Searched < change.MinRecords {
		return fmt.Sprintf("not searched: it takes %d records with timestamps to tell a change", change.MinRecords)
	}
	return "no changes found"
}

// NoCauses stands in place of the causes of a change that has none.
const NoCauses = "no header, partition, schema or other field sets those records apart"
