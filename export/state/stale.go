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
	gone := slices.DeleteFunc(slices.Clone(previous), func(urn string) bool {
		_, found := slices.BinarySearch(current, urn)
		return found
	})
	held := fmt.Sprintf("%d of %d datasets are missing and none was removed", len(gone), len(previous))
	switch {
	case len(gone) == 0:
		return nil, current, nil
	case !config.RemoveStaleMetadata, config.IgnoreNewState:
	case failed:
		err = fmt.Errorf("%s, since the run had failures; fix those and run again", held)
	case len(current) == 0:
		err = fmt.Errorf("%s, since the run found no topic; check topic_patterns, and that the user may describe topics", held)
	case float64(100*len(gone)) > config.FailSafeThreshold*float64(len(previous)):
		err = fmt.Errorf("%s, since that is over %v%%; if they are really gone, raise stateful_ingestion.fail_safe_threshold for one run", held, config.FailSafeThreshold)
	default:
		return gone, current, nil
	}
	return nil, sortedSet(slices.Concat(current, gone)), err
}

func sortedSet(urns []string) []string { return slices.Compact(slices.Sorted(slices.Values(urns))) }
