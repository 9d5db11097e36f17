package state

import (
	"fmt"
	"slices"
	"testing"

	"topiclens/model/recipe"
)

func TestAWrongClusterNeverGetsPastTheFailSafe(t *testing.T) {
	estate := func(name string, topics int) (urns []string) {
		for n := range topics {
			urns = append(urns, fmt.Sprintf("urn:li:dataset:(urn:li:dataPlatform:kafka,%s%03d,PROD)", name, n))
		}
		return urns
	}
	config, saved := &recipe.StatefulIngestion{RemoveStaleMetadata: true, FailSafeThreshold: 75}, estate("right", 10)
	for run, failed := range []bool{true, false, false} {
		remove, keep, err := Stale(saved, estate("wrong", 500), failed, config)
		if saved = keep; len(remove) > 0 || err == nil || !slices.Equal(keep, estate("right", 10)) {
			t.Fatalf("run %d removed %d datasets and kept %d, with error %v", run, len(remove), len(keep), err)
		}
	}
}
