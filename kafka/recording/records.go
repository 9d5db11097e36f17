package recording

import (
	"encoding/binary"

	"topiclens/model"
)

// encodeRecords writes each record as its offset, timestamp, key, value, number of
// headers, and each header's name and value. A number is a signed varint. Bytes
// follow their length, which is -1 for null.
func encodeRecords(records []model.Record) []byte {
	size := 0
	for i := range records {
		size += records[i].Size() + 2*binary.MaxVarintLen64
	}
	data := make([]byte, 0, size)
	for i := range records {
		r := &records[i]
		data = binary.AppendVarint(binary.AppendVarint(data, r.Offset), r.Millis)
		data = binary.AppendVarint(appendBytes(appendBytes(data, r.Key), r.Value), int64(len(r.Headers)))
		for _, header := range r.Headers {
			data = appendBytes(appendBytes(data, []byte(header.Name)), header.Value)
		}
	}
	return data
}

func appendBytes(data, piece []byte) []byte {
	if piece == nil {
		return binary.AppendVarint(data, -1)
	}
	return append(binary.AppendVarint(data, int64(len(piece))), piece...)
}

// decodeRecords returns records that point into data.
func decodeRecords(data []byte, partition int32) (records []model.Record, ok bool) {
	d := decoder{rest: data}
	for len(d.rest) > 0 {
		r := model.Record{Position: model.Position{Partition: partition, Offset: d.number()}, Millis: d.number(), Key: d.bytes(), Value: d.bytes()}
		for n := d.number(); n > 0 && !d.broken; n-- {
			r.Headers = append(r.Headers, model.Header{Name: string(d.bytes()), Value: d.bytes()})
		}
		records = append(records, r)
	}
	return records, !d.broken
}

type decoder struct {
	rest   []byte
	broken bool
}

func (d *decoder) number() int64 {
	n, size := binary.Varint(d.rest)
	if size <= 0 {
		*d = decoder{broken: true}
		return 0
	}
	d.rest = d.rest[size:]
	return n
}

func (d *decoder) bytes() (piece []byte) {
	if n := d.number(); n > int64(len(d.rest)) {
		*d = decoder{broken: true}
	} else if n >= 0 {
		piece, d.rest = d.rest[:n:n], d.rest[n:]
	}
	return piece
}
