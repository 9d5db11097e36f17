package text

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// Count writes a number with commas: 3,000.
func Count[N int | int32 | int64](n N) string { return group(strconv.FormatInt(int64(n), 10)) }

// group puts commas into the whole part of a number's text.
func group(number string) string {
	end := strings.IndexAny(number+".", ".e")
	start := len(number) - len(strings.TrimPrefix(number, "-"))
	for i := end - 3; i > start; i -= 3 {
		number = number[:i] + "," + number[i:]
	}
	return number
}

// Within shortens a count that is wider than width to millions or billions: ≤1,234,567,890 to ≤1.2G.
func Within(count string, width int) string {
	digits := strings.TrimLeft(count, "≤≈")
	n, err := strconv.ParseFloat(strings.ReplaceAll(strings.TrimSuffix(digits, "+?"), ",", ""), 64)
	if err != nil || Width(count) <= width {
		return count
	}
	unit := 0
	for ; n >= 999.95 && unit < 6; unit++ {
		n /= 1000
	}
	return fmt.Sprintf("%s%.1f%c", count[:len(count)-len(digits)], n, " kMGTPE"[unit]) + digits[len(strings.TrimSuffix(digits, "+?")):]
}

// Plural writes a count with its noun: 1 topic, 3 topics.
func Plural[N int | int32 | int64](n N, noun string) string {
	switch {
	case n == 1:
		return "1 " + noun
	case strings.HasSuffix(noun, "ch"):
		return Count(n) + " " + noun + "es"
	default:
		return Count(n) + " " + noun + "s"
	}
}

// Size writes bytes in units of 1024: 287K, 1.5M.
func Size(bytes int64) string {
	size, unit := float64(bytes), 0
	for ; size >= 999.5 && unit < 5; unit++ {
		size /= 1024
	}
	if size < 9.95 && unit > 0 {
		return fmt.Sprintf("%.1f%c", size, "BKMGTP"[unit])
	}
	return fmt.Sprintf("%.0f%c", size, "BKMGTP"[unit])
}

// Percent writes a share with that many decimals. It never rounds to 0% or 100% what is not.
func Percent(part, whole int64, decimals int) string {
	if whole <= 0 {
		return ""
	}
	share, step := 100*float64(part)/float64(whole), math.Pow10(-decimals)
	switch {
	case part == whole:
		return "100%"
	case part > 0 && share <= step/2:
		return fmt.Sprintf("<%.*f%%", decimals, step)
	case part < whole && share >= 100-step/2:
		return fmt.Sprintf(">%.*f%%", decimals, 100-step)
	default:
		return fmt.Sprintf("%.*f%%", decimals, share)
	}
}

// Span writes a duration in its largest unit, with a second one while that matters: 7d, 1h30m, 12s.
func Span(d time.Duration) string {
	units := []struct {
		size time.Duration
		name string
	}{{24 * time.Hour, "d"}, {time.Hour, "h"}, {time.Minute, "m"}, {time.Second, "s"}}
	for i, unit := range units {
		if d < unit.size {
			continue
		}
		text := fmt.Sprint(int64(d/unit.size), unit.name)
		if i+1 < len(units) && d < 10*unit.size && d%unit.size >= units[i+1].size {
			text += fmt.Sprint(int64(d%unit.size/units[i+1].size), units[i+1].name)
		}
		return text
	}
	return "0s"
}

// Period writes two instants, with dates only if they need them. Times are in UTC.
func Period(from, to time.Time, now time.Time, clock string) string {
	from, to = from.UTC(), to.UTC()
	switch {
	case now.Sub(from) < 24*time.Hour && to.Sub(now) < time.Hour:
		return from.Format(clock) + " – " + to.Format(clock)
	case from.Format(time.DateOnly) == to.Format(time.DateOnly):
		return from.Format(time.DateOnly+" 15:04") + " – " + to.Format("15:04")
	default:
		return from.Format(time.DateOnly) + " – " + to.Format(time.DateOnly)
	}
}

// Moment writes an instant in UTC: the time if it is within a day, else the date too.
func Moment(at, now time.Time) string {
	if now.Sub(at) < 24*time.Hour && at.Sub(now) < time.Hour {
		return at.UTC().Format(time.TimeOnly)
	}
	return at.UTC().Format(time.DateTime)
}

// Spark draws counts as a row of at most width bars, joining neighbours if there are more.
// A count of zero is a blank, and any other shows.
func Spark(counts []int64, width int) string {
	heights := Regroup(counts, width)
	var tallest float64
	for _, h := range heights {
		tallest = max(tallest, h)
	}
	var out strings.Builder
	for _, h := range heights {
		out.WriteRune(Level(h / max(tallest, 1e-9) * 7 / 8)) // short of the top, so that rows stay apart
	}
	return out.String()
}

// Level is a cell filled from the bottom to a share of its height.
func Level(share float64) rune {
	if share <= 0 {
		return ' '
	}
	return '▁' + rune(min(max(math.Round(share*8), 1), 8)) - 1
}

// Regroup shares counts out over at most width bins of equal width.
func Regroup(counts []int64, width int) []float64 {
	bins := make([]float64, min(len(counts), max(0, width)))
	for i, count := range counts {
		// In units of 1/len(bins) of a count, so that the edges are whole.
		for unit := i * len(bins); unit < (i+1)*len(bins); unit++ {
			bins[unit/len(counts)] += float64(count) / float64(len(bins))
		}
	}
	return bins
}

// Bar draws a share of width cells, in eighths. Any share above zero shows.
func Bar(part, whole int64, width int) string {
	if part <= 0 || whole <= 0 {
		return ""
	}
	eighths := max(1, int(math.Round(float64(min(part, whole))/float64(whole)*float64(8*width))))
	bar := strings.Repeat("█", eighths/8)
	if eighths%8 > 0 {
		bar += string('█' + rune(8-eighths%8))
	}
	return bar
}
