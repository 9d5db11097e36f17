package kafka

import (
	"sync"

	"github.com/twmb/franz-go/pkg/kgo"
)

// recordSlab is the memory for franz-go's records, while one partition of a response is decoded. They
// are dead as soon as they are copied, and allocating them anew made a quarter of a scan's garbage.
type recordSlab struct {
	records []kgo.Record
	// used is how many records have been given out, and can be more than there are.
	used int
}

var recordSlabs = sync.Pool{New: func() any { return new(recordSlab) }}

// GetRecords implements [kgo.PoolRecords].
func (s *recordSlab) GetRecords(n int) []kgo.Record {
	start := s.used
	s.used += n
	if s.used > len(s.records) {
		return make([]kgo.Record, n)
	}
	return s.records[start:s.used:s.used]
}

// PutRecords implements [kgo.PoolRecords]. It does nothing, because release takes back all records together.
func (*recordSlab) PutRecords([]kgo.Record) {}

// release gives up the slab. If it was too small, it grows for the next response.
func (s *recordSlab) release() {
	const maxRecords = 1 << 14

	if s.used > len(s.records) && len(s.records) < maxRecords {
		s.records = make([]kgo.Record, min(s.used+s.used/4, maxRecords))
	} else {
		clear(s.records[:min(s.used, len(s.records))]) // They must not keep their keys and values alive.
	}
	s.used = 0
	recordSlabs.Put(s)
}
