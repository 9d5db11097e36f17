package live

import (
	"testing"
	"time"
)

func TestAReaderIsBehindFromASlowPollUntilAQuickOne(t *testing.T) {
	var timer pollTimer
	steps := []struct {
		what       string
		after      time.Duration
		event      func(time.Time)
		wantBehind bool
	}{
		{what: "the first records after a long silence", after: time.Hour, event: timer.noteRecords},
		{what: "the end of that quick poll", after: time.Millisecond, event: timer.endPoll},
		{what: "the start of a burst", after: 5 * time.Second, event: timer.noteRecords},
		{what: "more of the burst", after: 2 * time.Second, event: timer.noteRecords, wantBehind: true},
		{what: "the end of the slow poll", after: time.Second, event: timer.endPoll, wantBehind: true},
		{what: "the start of the next", after: time.Second, event: timer.noteRecords, wantBehind: true},
		{what: "its quick end", after: time.Millisecond, event: timer.endPoll},
		{what: "a poll without records", after: 5 * time.Second, event: timer.endPoll},
	}
	now := time.Unix(1, 0)
	for _, step := range steps {
		now = now.Add(step.after)
		step.event(now)
		if timer.isBehind != step.wantBehind {
			t.Errorf("at %s, behind is %t", step.what, timer.isBehind)
		}
	}
}
