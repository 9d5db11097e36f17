package kafka

import (
	"encoding/binary"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"topiclens/model"
)

// A fetch decompresses only so much, and what is left is fetched again.
// That way memory does not grow with the compression ratio.
const (
	// partitionBudgetBytes is the limit for one partition, and fetchBudgetBytes for all partitions together.
	partitionBudgetBytes = 4 << 20
	fetchBudgetBytes     = 32 << 20
	// parallelDecompressions bounds the number of batches by which a fetch can overshoot its budget.
	parallelDecompressions = 2
)

// PartitionBudgetRecords is how many records of one partition a fetch decompresses, beside the rest of the
// last batch. Tiny records need this limit, since each takes far more memory than its bytes.
const PartitionBudgetRecords = 1 << 15

// DecompressionReserve is the [Memory] that is reserved for a compressed batch until its size is known.
const DecompressionReserve = 16 << 20

// Memory is a budget that several reads share. The caller of a fetch
// cannot reserve for compressed records, since they can inflate to any size.
type Memory interface {
	// Reserve waits until there is room for so many more bytes.
	Reserve(bytes int64) error
	// Add corrects what has been reserved, and never waits.
	Add(bytes int64)
}

// decodeBatch turns one partition of a fetch response into records, starting at the requested position.
//
// The error for a batch that it has to skip has no kind. It is thus no warning, since records were left unread.
func decodeBatch(from FetchRequest, response *kmsg.FetchResponseTopicPartition, budget *decompressionBudget) Batch {
	slab := recordSlabs.Get().(*recordSlab)
	defer slab.release()

	options := kgo.ProcessFetchPartitionOpts{
		Offset:         from.Offset,
		Partition:      from.Partition,
		IsolationLevel: kgo.ReadCommitted(),
		Pools:          []kgo.Pool{slab},
	}
	decompressor := &partitionDecompressor{budget: budget, slab: slab, memory: from.Memory}
	fetched, next := kgo.ProcessFetchPartition(options, response, decompressor, nil)

	batch := Batch{Next: next, Records: make([]model.Record, len(fetched.Records))}
	for i, r := range fetched.Records {
		record := &batch.Records[i]
		record.Partition = r.Partition
		record.Offset = r.Offset
		record.Millis = r.Timestamp.UnixMilli()
		record.Key = r.Key
		record.Value = r.Value
		if len(r.Headers) > 0 {
			record.Headers = make([]model.Header, len(r.Headers))
			for j, header := range r.Headers {
				record.Headers[j] = model.Header{Name: header.Key, Value: header.Value}
			}
		}
	}

	if tooLarge, ok := errors.AsType[*kgo.ErrDecompressTooLarge](fetched.Err); ok {
		batch.Next = tooLarge.NextOffset
		batch.Err = fmt.Errorf("skipped a batch that inflates past %d MiB", MaxBatchBytes>>20)
	} else if fetched.Err != nil && !decompressor.exhausted {
		batch.Next = offsetAfterBatch(response.RecordBatches, next)
		batch.Err = fmt.Errorf("damaged batch at offset %d: %w", next, fetched.Err)
	}
	return batch
}

// offsetAfterBatch returns the offset after the record batch that holds offset. It reads only the
// batches' headers, so it works on a damaged batch. If they do not say, it returns offset itself.
func offsetAfterBatch(batches []byte, offset int64) int64 {
	// These are positions in the header of a record batch of version 2, which starts with its base offset.
	const (
		lengthAt    = 8
		lengthEnd   = 12
		magicAt     = 16
		lastDeltaAt = 23
		headerSize  = 61
	)
	for len(batches) >= headerSize && batches[magicAt] == 2 {
		base := int64(binary.BigEndian.Uint64(batches))
		last := base + int64(int32(binary.BigEndian.Uint32(batches[lastDeltaAt:])))
		if last >= offset {
			return max(offset, last+1)
		}
		size := lengthEnd + int64(binary.BigEndian.Uint32(batches[lengthAt:]))
		batches = batches[min(size, int64(len(batches))):]
	}
	return offset
}

// decompressionBudget counts the bytes that the partitions of one fetch have decompressed.
type decompressionBudget struct {
	decompressor kgo.Decompressor
	// slots is a semaphore for [parallelDecompressions].
	slots chan struct{}
	used  atomic.Int64
}

func newDecompressionBudget(decompressor kgo.Decompressor) *decompressionBudget {
	return &decompressionBudget{decompressor: decompressor, slots: make(chan struct{}, parallelDecompressions)}
}

var errBudgetExhausted = errors.New("the fetch has decompressed enough")

// partitionDecompressor decompresses the batches of one partition, until its own budget or the fetch's is used up.
type partitionDecompressor struct {
	budget *decompressionBudget
	// slab has the records of the batches so far.
	slab *recordSlab
	// memory may be nil.
	memory    Memory
	used      int
	exhausted bool
}

// Decompress implements [kgo.Decompressor].
func (d *partitionDecompressor) Decompress(src []byte, codec kgo.CompressionCodecType) ([]byte, error) {
	d.budget.slots <- struct{}{}
	defer func() { <-d.budget.slots }()

	partitionIsFull := d.used >= partitionBudgetBytes || d.slab.used >= PartitionBudgetRecords
	if partitionIsFull || d.budget.used.Load() >= fetchBudgetBytes {
		d.exhausted = true
		return nil, errBudgetExhausted
	}
	if d.memory != nil {
		if err := d.memory.Reserve(DecompressionReserve); err != nil {
			d.exhausted = true
			return nil, err
		}
	}
	out, err := d.budget.decompressor.Decompress(src, codec)
	if d.memory != nil {
		d.memory.Add(int64(cap(out)) - DecompressionReserve)
	}
	d.used += len(out)
	d.budget.used.Add(int64(len(out)))
	return out, err
}
