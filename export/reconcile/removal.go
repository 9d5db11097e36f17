package reconcile

import (
	"encoding/json"
	"maps"
	"slices"

	"topiclens/export/aspect"
)

// Status returns a status with the rest of the stored one added, such as a lifecycle stage.
func Status(stored map[string]json.RawMessage, derived *aspect.Status) aspect.Aspect {
	merged := parseObject(stored[statusAspect]).with(objectFrom(derived))
	if len(merged) == 1 {
		return derived
	}
	return merged.toAspect(statusAspect)
}

// Removal returns the proposal that soft-deletes an entity. It keeps the rest of the stored status.
func Removal(urn string, stored map[string]json.RawMessage) aspect.Proposal {
	return aspect.Proposal{URN: urn, Change: aspect.Upsert, Aspect: Status(stored, &aspect.Status{Removed: true})}
}

// IsPresent reports whether an entity has stored aspects and is not soft-deleted.
func IsPresent(stored map[string]json.RawMessage) bool {
	return len(stored) > 0 && parseObject(stored[statusAspect])["removed"] != true
}

// JobAdditions names the aspects that topiclens never writes and that people or other sources can give a job.
var JobAdditions = []string{
	"editableDataJobProperties", "ownership", "globalTags", "glossaryTerms", "domains", "institutionalMemory",
	"structuredProperties", "deprecation", "forms", "applications", "dataTransformLogic", "incidentsSummary",
	"documentation", "dataProducts", "container", "subTypes", "versionInfo",
}

// WhyNotOnlyOurs says why a job must not be removed. It returns "" if the job has our provenance
// and nothing that anybody else added. stored has the job's [JobAspects] and [JobAdditions].
func WhyNotOnlyOurs(stored map[string]json.RawMessage) string {
	info := parseObject(stored[jobAspect])
	m := &merger{before: parseProvenance(storedProvenance(info))}
	if !m.before.found || m.before.tooNew {
		return "it does not carry the mark of topiclens"
	}

	// Withdraw all that is ours, and see what is left.
	left := map[string]object{
		statusAspect: parseObject(stored[statusAspect]),
		edgesAspect:  m.mergeEdges(parseObject(stored[edgesAspect]), nil),
		jobAspect:    m.mergeJobInfo(info, nil),
	}
	delete(left[jobAspect].object("customProperties"), ProvenanceProperty)
	for _, member := range []string{"name", "type", "flowUrn", "env"} {
		delete(left[jobAspect], member)
	}
	for _, name := range JobAdditions {
		left[name] = parseObject(stored[name])
	}

	for _, name := range slices.Sorted(maps.Keys(left)) {
		if hasContent(left[name]) {
			return "somebody has added to its " + name
		}
	}
	return ""
}

// auditMembers say when and by whom an aspect was written. They stay after all of its content has been taken out.
var auditMembers = []string{"auditStamp", "created", "lastModified", "actor"}

// hasContent reports whether an aspect holds anything but audit stamps and empty values.
func hasContent(o object) bool {
	for name, value := range o {
		if !slices.Contains(auditMembers, name) && !isEmptyValue(value) {
			return true
		}
	}
	return false
}

func isEmptyValue(value any) bool {
	switch v := value.(type) {
	case []any:
		return len(v) == 0
	case map[string]any:
		for _, member := range v {
			if !isEmptyValue(member) {
				return false
			}
		}
		return true
	default:
		return v == nil || v == "" || v == false
	}
}
