package text

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"topiclens/model"
)

// Setting writes a duration or a size as people think of it, or nothing if the setting is neither.
func Setting(c model.Config) string {
	n, err := strconv.ParseInt(c.Value, 10, 64)
	isTime, isSize := strings.HasSuffix(c.Name, ".ms"), strings.HasSuffix(c.Name, ".bytes")
	switch {
	case err != nil || !isTime && !isSize:
		return ""
	case n < 0 && strings.HasPrefix(c.Name, "retention.") || n > math.MaxInt64/int64(time.Millisecond):
		return "no limit"
	case isTime && n >= 1000:
		return Span(time.Duration(n) * time.Millisecond)
	case isSize && n >= 1024:
		return Size(n)
	default:
		return ""
	}
}

// OverridesFirst sorts settings by name, with those that the topic itself gives first.
func OverridesFirst(configs []model.Config) []model.Config {
	rank := map[bool]int{false: 1}
	return slices.SortedFunc(slices.Values(configs), func(a, b model.Config) int {
		return cmp.Or(rank[a.Override]-rank[b.Override], cmp.Compare(a.Name, b.Name))
	})
}
