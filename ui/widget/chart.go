package widget

import (
	"slices"
	"strings"

	"topiclens/ui/text"
)

// Histogram draws counts as bars, height rows tall and at most width cells wide.
func Histogram(counts []int64, width, height int) []Line {
	bins := text.Regroup(counts, width)
	if len(bins) == 0 || height <= 0 {
		return nil
	}
	thickness, tallest := min(width/len(bins), 8), max(slices.Max(bins), 1e-9)
	lines := make([]Line, height)
	for row := range lines {
		var bars strings.Builder
		for _, bin := range bins {
			level := string(text.Level(bin/tallest*float64(height) - float64(height-1-row)))
			if thickness > 3 { // wide bars stand apart
				bars.WriteString(strings.Repeat(level, thickness-1) + " ")
			} else {
				bars.WriteString(strings.Repeat(level, thickness))
			}
		}
		lines[row] = Text(Accent, bars.String())
	}
	return lines
}
