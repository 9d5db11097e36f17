package explorer_test

import (
	"regexp"
	"testing"
	"time"
)

// localOffset is that of the local zone of these tests, which is called IST.
const localOffset = 5*time.Hour + 30*time.Minute

// timeOfOpenRecord returns the time of the record on screen, which must be shown in UTC.
func (s *screen) timeOfOpenRecord() time.Time {
	s.t.Helper()
	s.sees(`\.\d{3} UTC`)
	at, err := time.Parse(time.DateTime, regexp.MustCompile(`\d{4}-\d\d-\d\d \d\d:\d\d:\d\d`).FindString(s.text()))
	must(s.t, err)
	return at
}

func TestEveryTabCanShowLocalTimes(t *testing.T) {
	s := explore(t, peopleAndThings(t), 120, 35)
	s.typeLine(":things")
	s.sees(`30 records`, `z UTC : command`)
	s.press("enter")
	newest := s.timeOfOpenRecord().Add(localOffset)

	s.press("z")
	s.sees(newest.Format(time.DateTime)+`\.\d{3} IST`, `times are in UTC\+05:30`)
	s.press("esc")
	s.sees(`^> .*`+newest.Format(time.TimeOnly), `z IST : command`)
	s.press("2")
	s.sees(`–` + newest.Format("15:04") + ` IST`).without(`UTC`)
	s.press("7")
	s.sees(`OBSERVED \(IST\)`, now().Add(localOffset).Format("Mon 2006-01-02 15:04")).without(`UTC`)
	s.press("5")
	s.sees(`last write .*` + newest.Format(time.TimeOnly) + ` IST`).without(`UTC`)

	s.typeLine(":zone")
	s.sees(`last write .*` + newest.Add(-localOffset).Format(time.TimeOnly) + ` UTC`).without(`IST`)
}

func TestTypedTimesAreInTheZoneOnScreen(t *testing.T) {
	s := explore(t, peopleAndThings(t), 120, 35)
	s.typeLine(":people")
	s.sees(`20 records`)
	s.press("G", "enter")
	oldest := s.timeOfOpenRecord()
	typed := oldest.Add(localOffset).Format("2006-01-02T15:04:05")

	s.press("esc", "z")
	s.typeLine("/@time >= " + typed)
	s.sees(`/ @time >= `+typed+`\+05:30`, `20 matches in 20`)
	s.press("esc", "w")
	s.typeLine("since " + typed)
	s.sees(`since .*` + oldest.Add(localOffset).Format(time.TimeOnly))
	s.typeLine(":command")
	s.sees(`--since ` + oldest.Format(time.RFC3339))
}

func TestTheZoneIsRemembered(t *testing.T) {
	m := newMachine(t, peopleAndThings(t))
	s := m.explore(80, 24)
	s.press("z")
	s.waitUntil("the zone in the config file", m.directory().Clusters().LocalTime)

	s = m.explore(80, 24)
	s.sees(`z IST`)
	s.press("z")
	s.waitUntil("no zone in the config file", func() bool { return !m.directory().Clusters().LocalTime() })
}
