package scan

import (
	"context"
	"math"
	"strconv"

	"topiclens/kafka"
	"topiclens/kafka/memory"
	"topiclens/kafka/sample"
	"topiclens/model"
)

const (
	// defaultBatchBytes is the largest batch that a topic takes, unless its settings say otherwise.
	defaultBatchBytes = 1 << 20
	// oversizedBatches is how many of a fetch's batches are expected to be larger than was asked for.
	// Each broker sends its first batch whole, whatever its size.
	oversizedBatches = 3
)

// fetcher makes the fetches of one read. It serves them from the scanner's
// cache where it can, and keeps the others within the memory and byte budgets.
type fetcher struct {
	topic *model.Topic
	// cache may be nil. The read adds its own batches to it only if isPeek is set.
	cache  *batchCache
	isPeek bool
	// trial is the first batch of a peek, which may be too large for the cache.
	trial cachedBatch

	// budget may be nil. stop ends the read when it is spent, and wasStopped is then set.
	budget     *ByteBudget
	stop       context.CancelFunc
	wasStopped bool

	// memory holds the records of the latest fetch, which take heldBytes. Those of the fetch before
	// are no longer counted, although a read that fetches ahead is still handing them on.
	memory    readMemory
	heldBytes int64
	// largestBatch is the most bytes that one partition has sent at once, or zero before the first.
	largestBatch int64
	fetchedBytes int64
}

// readMemory is a read's part of the memory budget. It waits under the read's own context and not
// under that of a fetch, so that a batch which has arrived is not lost to the selection's time limit.
type readMemory struct {
	ctx   context.Context
	lease *memory.Lease
}

// Reserve implements [kafka.Memory].
func (m readMemory) Reserve(bytes int64) error { return m.lease.Reserve(m.ctx, bytes) }

// Add implements [kafka.Memory].
func (m readMemory) Add(bytes int64) { m.lease.Add(bytes) }

// fetch is [kafka.Cluster.Fetch] on a cluster, which can be one that counts the fetches of a recorded read.
func (f *fetcher) fetch(ctx context.Context, cluster kafka.Cluster, requests []kafka.FetchRequest) []kafka.Batch {
	affordable := int64(math.MaxInt64)
	if f.budget != nil {
		affordable = f.budget.remaining()
	}

	batches := make([]kafka.Batch, len(requests))
	var missing []kafka.FetchRequest
	var missingAt []int
	anyCached := false
	for i, request := range requests {
		if cached, isCached := f.cached(request.Position); isCached {
			batches[i] = cached
			batches[i].Bytes = 0 // It costs nothing this time.
			anyCached = true
			continue
		}
		if affordable <= 0 {
			batches[i] = kafka.Batch{Next: request.Offset, Starved: true}
			continue
		}
		request.MaxBytes = int32(min(int64(request.MaxBytes), affordable))
		affordable -= int64(request.MaxBytes)
		missing = append(missing, request)
		missingAt = append(missingAt, i)
	}

	switch {
	case len(missing) > 0:
		for n, batch := range f.fetchFromBrokers(ctx, cluster, missing) {
			batches[missingAt[n]] = batch
		}
	case !anyCached:
		f.wasStopped = true
		f.stop()
	}
	return batches
}

// cached returns the records from a position on, if a peek has fetched them.
func (f *fetcher) cached(from model.Position) (kafka.Batch, bool) {
	if f.cache == nil {
		return kafka.Batch{}, false
	}
	partition := f.versionOf(from.Partition)
	if f.trial.has(partition, from.Offset) {
		return f.trial.startingAt(from.Offset), true
	}
	return f.cache.get(partition, from.Offset)
}

func (f *fetcher) versionOf(partition int32) partitionVersion {
	offsets, _ := f.topic.Range(partition)
	return partitionVersion{topic: f.topic.Name, topicID: f.topic.ID, partition: partition, end: offsets.End}
}

func (f *fetcher) fetchFromBrokers(
	ctx context.Context, cluster kafka.Cluster, requests []kafka.FetchRequest,
) []kafka.Batch {
	var askedBytes int64
	for i := range requests {
		requests[i].Memory = f.memory
		askedBytes += int64(requests[i].MaxBytes)
	}
	if err := f.reserve(len(requests), askedBytes); err != nil {
		return sample.FailedBatches(requests, err)
	}

	batches := cluster.Fetch(ctx, f.topic.Name, requests)

	f.heldBytes = batchMemory(&f.trial.batch) + walkMemory(batches)
	for i, batch := range batches {
		f.heldBytes += batchMemory(&batch)
		f.largestBatch = max(f.largestBatch, batch.Bytes)
		f.fetchedBytes += batch.Bytes
		cost := batch.Bytes
		if f.isPeek {
			cost = max(cost, recordsMemory(batch.Records)/maxInflation)
			f.cache.put(f.versionOf(requests[i].Partition), requests[i].Offset, batch)
		}
		if f.budget != nil {
			f.budget.spent.Add(cost)
		}
	}
	f.memory.lease.Set(f.heldBytes)
	return batches
}

// reserve waits until there is memory for the responses to a fetch from so many partitions.
// A read keeps what it has between fetches, so that those which have begun finish before others start.
func (f *fetcher) reserve(partitions int, askedBytes int64) error {
	if f.largestBatch == 0 && f.heldBytes > 0 {
		return nil // The read was admitted for its first fetch.
	}
	more := max(0, f.expectedBytes(partitions, askedBytes)-f.heldBytes)

	// Without room to spare, the responses of all reads could end up waiting to be decompressed.
	if err := f.memory.Reserve(more + kafka.DecompressionReserve); err != nil {
		return err
	}
	f.memory.Add(-kafka.DecompressionReserve)
	f.heldBytes += more
	return nil
}

// expectedBytes estimates the size of the responses to a fetch. Batches of the usual size are not counted
// beyond what was asked for, so that many ordinary topics can be fetched from at once.
func (f *fetcher) expectedBytes(partitions int, askedBytes int64) int64 {
	batchBytes := f.largestBatch
	if batchBytes == 0 {
		batchBytes = largestAllowedBatch(f.topic)
	}
	batches := min(partitions, f.topic.Leaders(), oversizedBatches)
	expected := askedBytes + max(0, batchBytes-defaultBatchBytes)*int64(batches)
	if f.topic.Size.Known && !f.topic.Tiered() {
		return min(expected, f.topic.Size.Value)
	}
	return expected
}

// admit waits until there is memory for the first fetch. That wait must not count against the time limit.
func (f *fetcher) admit() error {
	if f.topic.Offsets() == 0 {
		return nil
	}
	return f.reserve(len(f.topic.Partitions), defaultBatchBytes)
}

// release gives back the memory of the latest fetch.
func (f *fetcher) release() {
	f.heldBytes = 0
	f.memory.lease.Release()
}

// largestAllowedBatch returns how large a batch of the topic can be, as it is stored.
func largestAllowedBatch(topic *model.Topic) int64 {
	setting, _ := topic.Config("max.message.bytes")
	limit, err := strconv.ParseInt(setting, 10, 64)
	if err != nil || limit <= 0 {
		return defaultBatchBytes
	}
	return min(limit, kafka.MaxBatchBytes)
}

// batchMemory estimates the memory that a batch keeps alive. Its records point into what was sent or inflated.
func batchMemory(batch *kafka.Batch) int64 {
	return max(batch.Bytes, recordsMemory(batch.Records))
}

// walkMemory estimates what it takes to decode and measure the largest record. It matters only if that is huge.
func walkMemory(batches []kafka.Batch) int64 {
	const bytesPerByte = 2
	largest := 0
	for _, batch := range batches {
		for i := range batch.Records {
			largest = max(largest, batch.Records[i].Size())
		}
	}
	return bytesPerByte * int64(largest)
}

func recordsMemory(records []model.Record) int64 {
	var size int64
	for i := range records {
		size += records[i].MemoryBytes()
	}
	return size
}
