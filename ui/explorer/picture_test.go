package explorer_test

import (
	"fmt"
	"html"
	"regexp"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

const cellWidth, cellHeight, margin = 8.4, 19.0, 14.0

var (
	styledRun = regexp.MustCompile("(?:\x1b\\[([0-9;]*)m)?([^\x1b]*)")
	rgb       = regexp.MustCompile(`([34])8;2;(\d+);(\d+);(\d+)`)
)

// picture draws a frame as SVG. Every word has its own place and blocks are rectangles, so that no font can shift them.
func picture(frame string, columns int) string {
	lines := strings.Split(frame, "\n")
	var back, front strings.Builder
	for row, line := range lines {
		x, y := margin, margin+float64(row)*cellHeight
		for _, run := range styledRun.FindAllStringSubmatch(line, -1) {
			ink, weight := "#d5dbe3", ""
			if strings.HasPrefix(run[1]+";", "1;") {
				weight = ` font-weight="bold"`
			}
			for _, c := range rgb.FindAllStringSubmatch(run[1], -1) {
				if colour := fmt.Sprintf("rgb(%s,%s,%s)", c[2], c[3], c[4]); c[1] == "3" {
					ink = colour
				} else {
					rectangle(&back, x, y, float64(ansi.StringWidth(run[2]))*cellWidth+0.5, cellHeight, colour)
				}
			}
			x = drawRun(&front, run[2], x, y, ink, weight)
		}
		front.WriteByte('\n')
	}
	return fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg" width="%.0f" height="%.0f" font-family="Menlo,Consolas,'DejaVu Sans Mono',monospace" font-size="14">`+
		"\n"+`<rect width="100%%" height="100%%" rx="8" fill="#14191f"/>%s`+"\n%s</svg>\n",
		float64(columns)*cellWidth+2*margin, float64(len(lines))*cellHeight+2*margin, &back, &front)
}

func rectangle(out *strings.Builder, x, y, width, height float64, colour string) {
	fmt.Fprintf(out, `<rect x="%.1f" y="%.1f" width="%.1f" height="%.1f" fill="%s"/>`, x, y, width, height, colour)
}

// drawRun draws text of one style, and returns where it ends.
func drawRun(out *strings.Builder, run string, x, y float64, ink, weight string) float64 {
	word, wordX := "", x
	for _, r := range run + "\x00" {
		if r <= ' ' || r >= '─' && r <= '▏' {
			if word != "" {
				fmt.Fprintf(out, `<text x="%.1f" y="%.0f" fill="%s"%s>%s</text>`, wordX, y+14, ink, weight, html.EscapeString(word))
			}
			word, wordX = "", x+cellWidth
		}
		switch {
		case r >= '▁' && r <= '█':
			height := float64(r-'▁'+1) / 8 * (cellHeight - 1)
			rectangle(out, x, y+cellHeight-height, cellWidth+0.3, height, ink)
		case r >= '▉' && r <= '▏':
			rectangle(out, x, y+1, float64('▏'-r+1)/8*cellWidth, cellHeight-1, ink)
		case r == '─':
			rectangle(out, x, y+cellHeight/2, cellWidth+0.3, 1, ink)
		case r == '│':
			rectangle(out, x+cellWidth/2, y, 1, cellHeight, ink)
		case r > ' ':
			word += string(r)
		}
		x += float64(ansi.StringWidth(string(r))) * cellWidth
	}
	return x
}
