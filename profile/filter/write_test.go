package filter_test

import (
	"testing"
	"time"
	_ "time/tzdata"

	"topiclens/model/expect"
	"topiclens/profile/filter"
)

func TestWithOffsetsChangesOnlyTimesThatLackAZone(t *testing.T) {
	oslo, err := time.LoadLocation("Europe/Oslo")
	expect.NoError(t, err)

	for typed, want := range map[string]string{
		`@time > 2026-01-05T10:00`:              `@time > 2026-01-05T10:00:00+01:00`,
		`@time > 2026-01-05 12:30 and n = 1`:    `@time > 2026-01-05T12:30:00+01:00 and n = 1`,
		`(@time<="2026-07-05 10") and n = 1`:    `(@time<=2026-07-05T10:00:00+02:00) and n = 1`,
		`@time >= 2026-01-05`:                   `@time >= 2026-01-05T00:00:00+01:00`,
		`@time = 2026-01-05T10:00:00.25`:        `@time = 2026-01-05T10:00:00.25+01:00`,
		`@time in (2026-01, 2026-01-06T10:00Z)`: `@time in (2026-01-01T00:00:00+01:00, 2026-01-06T10:00Z)`,
		`@time>2026-01 or @time<2025-07`:        `@time>2026-01-01T00:00:00+01:00 or @time<2025-07-01T00:00:00+02:00`,
	} {
		expect.Equal(t, filter.WithOffsets(typed, oslo), want)
	}

	for _, unchanged := range []string{
		``,
		`@time > 2026-01-05 10:00-05:00`,
		`@time > 1000`,
		`@time ~ 2026-01-05`,
		`@time > now-1h or day = 2026-01-05`,
		`note = "@time > 2026-01-05 "`,
		`(@time > 2026-01-05`,
	} {
		expect.Equal(t, filter.WithOffsets(unchanged, oslo), unchanged)
	}
}
