package text_test

import (
	"testing"
	"time"

	"topiclens/model"
	"topiclens/ui/text"
)

func TestFiguresAreWordedHonestly(t *testing.T) {
	for _, c := range [][2]string{
		{text.Count(-1234567), "-1,234,567"},
		{text.Within("≤1,234,567,890", 9), "≤1.2G"},
		{text.Plural(2, "match"), "2 matches"},
		{text.Size(1023), "1.0K"},
		{text.Size(293_888), "287K"},
		{text.Percent(1, 1000, 0), "<1%"},
		{text.Percent(999, 1000, 0), ">99%"},
		{text.Percent(2257, 3000, 1), "75.2%"},
		{text.Span(90 * time.Minute), "1h30m"},
		{text.Spark([]int64{1000, 0, 1}, 8), "▇ ▁"},
		{text.Bar(1, 1000, 4), "▏"},
		{text.Versions([]int{1, 2, 3, 5}), "1-3, 5"},
		{text.Setting(model.Config{Name: "retention.ms", Value: "3600000"}), "1h"},
		{text.Setting(model.Config{Name: "retention.bytes", Value: "-1"}), "no limit"},
		{text.Setting(model.Config{Name: "local.retention.ms", Value: "-2"}), ""},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
