package cli

import (
	"testing"

	"topiclens/model/expect"
)

func TestOnlyASmallBusyHeapIsCollectedLessOften(t *testing.T) {
	const mebibyte = 1 << 20
	expect.Equal(t, gcPercentFor(mebibyte, 32*mebibyte), idleGCPercent)
	expect.Equal(t, gcPercentFor(100*mebibyte, 32*mebibyte), 200)
	expect.Equal(t, gcPercentFor(100*mebibyte, mebibyte), maxGCPercent)
	expect.Equal(t, gcPercentFor(100*mebibyte, 500*mebibyte), idleGCPercent)
}

func TestTheBallastGivesWayToTheUsersSettings(t *testing.T) {
	for variable, wantBallasts := range map[string]int{"HOME": 1, "GOGC": 0, "GOMEMLIMIT": 0} {
		a := newApp(Process{Env: func(name string) (string, bool) { return "1", name == variable }})
		a.addBallast(1)
		expect.Equal(t, len(a.cleanups), wantBallasts)
	}
}
