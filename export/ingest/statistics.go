package ingest

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync/atomic"

	"topiclens/export/aspect"
	"topiclens/export/datahub"
	"topiclens/export/reconcile"
	"topiclens/kafka/recording"
	"topiclens/model/diag"
	"topiclens/model/task"
)

// profileReaders is how many stored profiles are requested at once.
const profileReaders = 8

// fallbackEffect says what follows from sending a [reconcile.FallbackProfile].
const fallbackEffect = "so as not to hide column statistics, the row count and size " +
	"show in DataHub only if it has no other profile of the topic"

// statisticsKeeper keeps a profile without column statistics from hiding those that DataHub has.
type statisticsKeeper struct {
	// server is nil if the sink has none that can be read.
	server *datahub.Client
	report *Report
	// outage is set once the server could not be reached. It is not asked again, since each request would wait.
	outage atomic.Pointer[error]
}

// apply replaces each entity's profile that has no column statistics with one that is safe to send.
func (k *statisticsKeeper) apply(ctx context.Context, entities [][]aspect.Proposal) error {
	return task.ForEach(ctx, len(entities), profileReaders, func(i int) {
		if index := slices.IndexFunc(entities[i], isProfileWithoutColumns); index >= 0 {
			profile := &entities[i][index]
			profile.Aspect = k.safeProfile(ctx, profile)
		}
	})
}

func (k *statisticsKeeper) safeProfile(ctx context.Context, profile *aspect.Proposal) aspect.Aspect {
	if k.server == nil {
		// With profile_table_level_only, the recipe asks for the profile that DataHub's own source writes.
		if _, isSampled := profile.Aspect.(*aspect.DatasetProfile); isSampled {
			return profile.Aspect
		}
		k.report.Infos.Add("the sink has no server to read; "+fallbackEffect, "")
		return reconcile.FallbackProfile(profile.Aspect)
	}

	stored, err := k.readShown(ctx, profile.URN)
	// An earlier release did not ask, so its recordings have no answer.
	if err != nil && !errors.Is(err, recording.ErrNotRecorded) {
		k.report.Warnings.Add("cannot read the stored profile; "+fallbackEffect+": "+err.Error(),
			aspect.DatasetName(profile.URN))
		return reconcile.FallbackProfile(profile.Aspect)
	}
	return reconcile.Profile(stored, profile.Aspect)
}

func (k *statisticsKeeper) readShown(ctx context.Context, urn string) (json.RawMessage, error) {
	if err := k.outage.Load(); err != nil {
		return nil, *err
	}
	stored, err := k.server.ShownProfile(ctx, urn)
	if diag.IsRetriable(err) {
		k.outage.Store(&err)
	}
	return stored, err
}

func isProfileWithoutColumns(p aspect.Proposal) bool {
	switch profile := p.Aspect.(type) {
	case *aspect.VolumeProfile:
		return true
	case *aspect.DatasetProfile:
		return len(profile.FieldProfiles) == 0
	default:
		return false
	}
}
