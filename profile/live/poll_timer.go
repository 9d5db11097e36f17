package live

import "time"

// slowPoll is how long a poll may take to read its records before the reader counts as being behind the topic.
const slowPoll = time.Second

// pollTimer tells whether the reader of a followed topic is behind. A poll reads all that arrived during
// the one before, so under load the polls grow longer, and a rate that is taken between them is out of date.
type pollTimer struct {
	// firstRecordAt is when the current poll got its first records. It is zero until then.
	firstRecordAt time.Time
	isBehind      bool
}

// noteRecords is called whenever the current poll has read some records.
func (p *pollTimer) noteRecords(now time.Time) {
	if p.firstRecordAt.IsZero() {
		p.firstRecordAt = now
	}
	p.isBehind = p.isBehind || p.isSlow(now)
}

// endPoll is called after each poll. Only a quick one shows that the reader has caught up.
func (p *pollTimer) endPoll(now time.Time) {
	p.isBehind = p.isSlow(now)
	p.firstRecordAt = time.Time{}
}

func (p *pollTimer) isSlow(now time.Time) bool {
	return !p.firstRecordAt.IsZero() && now.Sub(p.firstRecordAt) > slowPoll
}
