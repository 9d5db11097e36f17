package reconcile

import (
	"encoding/json"
	"strings"
	"time"

	"topiclens/export/aspect"
)

// sampledAt, followed by a time, ends the label of a sample that is older than the profile that holds it.
const sampledAt = " taken "

// Profile returns a profile that has no column statistics with those of the one that DataHub shows added.
// DataHub shows only the newest profile, so one without statistics would hide them.
func Profile(stored json.RawMessage, derived aspect.Aspect) aspect.Aspect {
	earlier := parseObject(stored)
	if len(earlier.list("fieldProfiles")) == 0 {
		return derived
	}

	merged := objectFrom(derived)
	for _, member := range []string{"fieldProfiles", "columnCount", "eventGranularity"} {
		if value := earlier[member]; value != nil {
			merged[member] = value
		}
	}

	spec := earlier.object("partitionSpec")
	if label := spec.text("partition"); strings.HasPrefix(label, "SAMPLE") {
		var profile struct{ TimestampMillis int64 }
		err := json.Unmarshal(stored, &profile)
		if err == nil && !strings.Contains(label, sampledAt) {
			spec["partition"] = label + sampledAt + time.UnixMilli(profile.TimestampMillis).UTC().Format(time.RFC3339)
		}
		merged.setObject("partitionSpec", spec)
	}
	return merged.toAspect(derived.Name())
}

// fallbackPartition is a label that DataHub does not take for that of a full profile or a sample.
const fallbackPartition = "WHOLE TOPIC"

// FallbackProfile relabels a profile, so that DataHub shows it only for a dataset
// that has neither a full profile nor a sample. It thus hides nothing, whatever is stored.
func FallbackProfile(derived aspect.Aspect) aspect.Aspect {
	profile := objectFrom(derived)
	profile.object("partitionSpec")["partition"] = fallbackPartition
	return profile.toAspect(derived.Name())
}
