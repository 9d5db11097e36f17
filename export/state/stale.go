package state

import (
	"fmt"
	"slices"
	"strings"

	"topiclens/model/recipe"
)

// Stale decides which datasets of the previous run to soft-delete, and which the
// next checkpoint is to keep. current must include what exists but could not be read.
//
// After a failure, an empty run or a drop beyond the fail-safe threshold, nothing
// is removed and the previous datasets carry over; err then says why, and keep is still valid.
func Stale(previous, current []string, failed bool, config *recipe.StatefulIngestion) (remove, keep []string, err error) {
	// DataHub's checkpoints also list tags and terms, which other datasets may use.
	previous = slices.DeleteFunc(sortedSet(previous), func(urn string) bool { return !strings.HasPrefix(urn, "urn:li:dataset:") })
	current = sortedSet(current)
	gone := without(previous, current)
	held := fmt.Sprintf("%d of %d datasets are missing and none was removed", len(gone), len(previous))
	tooMany := float64(100*len(gone)) > config.FailSafeThreshold*float64(len(previous))
	switch {
	case len(gone) == 0:
		return nil, current, nil
	case !config.RemoveStaleMetadata, config.IgnoreNewState:
	case failed:
		err = fmt.Errorf("%s, since the run had failures; fix those and run again", held)
	case len(current) == 0:
		err = fmt.Errorf("%s, since the run found no topic; check topic_patterns, and that the user may describe topics", held)
	case tooMany:
		err = fmt.Errorf("%s, since that is over %v%%; if they are really gone, raise stateful_ingestion.fail_safe_threshold for one run", held, config.FailSafeThreshold)
	default:
		return gone, current, nil
	}
	// A wrong cluster's topics must not join the state, or the same drop would be a small share of it the next time.
	if err != nil && tooMany {
		return nil, previous, err
	}
	return nil, sortedSet(slices.Concat(current, gone)), err
}

// Stale is the package's [Stale] over the whole pipeline, cut down to the shard's own datasets.
// current must include those of the other shards. It is no error that only theirs are held back.
func (s *Store) Stale(previous, current []string, failed bool) (remove, keep []string, err error) {
	remove, keep, err = Stale(previous, current, failed, s.config)
	theirs := func(urn string) bool { return !s.shard.Owns(urn) }
	remove, keep = slices.DeleteFunc(remove, theirs), slices.DeleteFunc(keep, theirs)
	if len(without(keep, current)) == 0 {
		err = nil
	}
	return remove, keep, err
}

func without(urns, others []string) []string {
	others = sortedSet(others)
	return slices.DeleteFunc(slices.Clone(urns), func(urn string) bool {
		_, found := slices.BinarySearch(others, urn)
		return found
	})
}

func sortedSet(urns []string) []string { return slices.Compact(slices.Sorted(slices.Values(urns))) }
