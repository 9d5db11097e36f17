package state

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"topiclens/export/aspect"
)

// MaxShards bounds how many checkpoints a run reads for one count of shards.
const MaxShards = 256

// Shard is one of the runs that share a pipeline's work. The zero value is a run that has all of it.
type Shard struct{ Index, Count int }

// ParseShard reads K/N. 0/1 gives the zero value.
func ParseShard(text string) (Shard, error) {
	k, n, _ := strings.Cut(text, "/")
	index, badIndex := strconv.Atoi(strings.TrimSpace(k))
	count, badCount := strconv.Atoi(strings.TrimSpace(n))
	switch {
	case badIndex != nil || badCount != nil:
		return Shard{}, fmt.Errorf("%q is not a shard; write K/N, like 0/3", text)
	case count < 1 || count > MaxShards:
		return Shard{}, fmt.Errorf("there cannot be %d shards; give 1 to %d", count, MaxShards)
	case index < 0 || index >= count:
		return Shard{}, fmt.Errorf("shards count from 0; give 0/%d to %d/%[1]d", count, count-1)
	case count == 1:
		return Shard{}, nil
	}
	return Shard{index, count}, nil
}

// String is what [ParseShard] reads.
func (s Shard) String() string { return fmt.Sprintf("%d/%d", s.Index, max(s.Count, 1)) }

// Whole reports whether there is no other shard.
func (s Shard) Whole() bool { return s.Count <= 1 }

// Owns reports whether an entity is this shard's. A dataset goes by the name in its URN,
// which is all that a checkpoint has of it. Stored checkpoints rely on this hash never changing.
func (s Shard) Owns(urn string) bool {
	if s.Whole() {
		return true
	}
	sum := sha256.Sum256([]byte(aspect.DatasetName(urn)))
	return binary.BigEndian.Uint32(sum[:])%uint32(s.Count) == uint32(s.Index)
}

// Suffix sets a name apart from the other shards'.
func (s Shard) Suffix() string {
	if s.Whole() {
		return ""
	}
	return fmt.Sprintf(".shard-%d-of-%d", s.Index, s.Count)
}

// File puts the suffix before a file's extension.
func (s Shard) File(name string) string { return beforeExtension(name, s.Suffix()) }

func beforeExtension(name, suffix string) string {
	extension := filepath.Ext(name)
	return strings.TrimSuffix(name, extension) + suffix + extension
}
