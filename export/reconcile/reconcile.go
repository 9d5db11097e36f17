// Package reconcile works out what to send for a dataset or a job, given what DataHub stores.
// What people added stays. What an earlier run added, and this one no longer derives, is withdrawn.
// The package is specific to DataHub's aspects. It does no I/O, and does not fail: if it is
// not clear who added something, that thing stays.
//
// Throughout, "stored" is what DataHub has, "derived" is what this run made from the
// cluster, and "ours" is what the stored provenance (see [ProvenanceProperty]) lists as added by topiclens.
package reconcile

import (
	"encoding/json"
	"slices"

	"topiclens/export/aspect"
	"topiclens/model"
)

const (
	statusAspect     = "status"
	propertiesAspect = "datasetProperties"
	schemaAspect     = "schemaMetadata"
	browsePathAspect = "browsePathsV2"
)

// Aspects names the stored aspects that [Dataset] needs, in the order in which it merges them.
var Aspects = []string{
	statusAspect, schemaAspect, "ownership", "glossaryTerms", "dataPlatformInstance",
	"subTypes", "globalTags", "domains", browsePathAspect,
	propertiesAspect, // last, since it holds the provenance of all the others
}

// Options say what a run may replace or withdraw.
type Options struct {
	// Override replaces each proposed aspect whole, as DataHub's source does, and stores no provenance.
	Override bool
	// Incomplete is true if something could not be derived. Nothing is then withdrawn, even with Override.
	Incomplete bool
	// Dismissed are the tags of findings that a person has dismissed. Those
	// that were once confirmed are withdrawn, even if the run is Incomplete.
	Dismissed []aspect.FieldTag
	// Annotation is the description and the owners that people gave the dataset. Those that come from the
	// explorer are marked in the provenance, and later runs leave them alone. They change only
	// when someone edits them in the explorer again, or when the descriptions file gives a description.
	Annotation model.Annotation
	// RewritesOwners replaces the stored owners with the proposed ones, unless the run is Incomplete.
	RewritesOwners bool
	// Patches are sent after the proposals, for the tags, terms and owners of one source. They only add changes.
	Patches []aspect.Proposal
}

// Result is what a run does to one dataset.
type Result struct {
	// Proposals are to be sent. An aspect that was merged is an [*aspect.Raw].
	// Tags, terms, owners and domains that do not change are left out, so that
	// they cannot undo an edit made since they were read.
	Proposals []aspect.Proposal
	// UnchangedLists are the proposals that would write the lists which were left out as they are stored.
	UnchangedLists []aspect.Proposal
	Action         model.Action
	Changes        []model.Change
}

// Dataset reconciles the proposals of one dataset with its stored aspects. It modifies neither argument.
func Dataset(stored map[string]json.RawMessage, proposals []aspect.Proposal, options Options) Result {
	if len(proposals) == 0 {
		return Result{Action: model.Keep}
	}

	m := newDatasetMerger(stored, proposals, options)
	toSend := slices.Clone(proposals)
	for _, name := range Aspects {
		// An aspect that was not proposed is merged too, since it may have something to withdraw.
		proposal := aspect.Proposal{URN: proposals[0].URN, Change: aspect.Upsert, System: proposals[0].System}
		i := indexOfAspect(toSend, name)
		proposed := i >= 0
		if proposed {
			proposal = toSend[i]
		}

		merged, send := m.mergeProposal(name, parseObject(stored[name]), proposal)
		switch {
		case send && proposed:
			toSend[i] = merged
		case send:
			toSend = append(toSend, merged)
		case proposed:
			toSend = slices.Delete(toSend, i, i+1)
		}
	}
	m.addTransformerChanges(stored, proposals)
	for _, proposal := range options.Patches {
		if patch, ok := proposal.Aspect.(*aspect.JSONPatch); ok {
			m.addPatchChanges(parseObject(stored[patch.Name()]), patch)
		}
	}

	result := m.result(toSend, isNewDataset(stored))
	result.UnchangedLists = unchangedLists(proposals[0].URN, stored, toSend)
	return result
}

// emptyLists holds each list aspect without any entry.
var emptyLists = map[string]string{
	"ownership":     `{"owners":[]}`,
	"glossaryTerms": `{"terms":[],"auditStamp":{"time":0,"actor":"urn:li:corpuser:unknown"}}`,
	"globalTags":    `{"tags":[]}`,
	"domains":       `{"domains":[]}`,
}

// unchangedLists returns a proposal of the stored value, or of an empty one, for each list that is not to be sent.
func unchangedLists(urn string, stored map[string]json.RawMessage, toSend []aspect.Proposal) []aspect.Proposal {
	var proposals []aspect.Proposal
	for _, name := range Aspects {
		empty, isList := emptyLists[name]
		if !isList || indexOfAspect(toSend, name) >= 0 {
			continue
		}
		list := &aspect.Raw{AspectName: name, JSON: stored[name]}
		if list.JSON == nil {
			list.JSON = json.RawMessage(empty)
		}
		proposals = append(proposals, aspect.Proposal{URN: urn, Change: aspect.Upsert, Aspect: list})
	}
	return proposals
}

func newDatasetMerger(stored map[string]json.RawMessage, proposals []aspect.Proposal, options Options) *merger {
	// A Create is a placeholder for an aspect that could not be derived.
	isPlaceholder := func(name string) bool {
		i := indexOfAspect(proposals, name)
		return i >= 0 && proposals[i].Change == aspect.Create
	}
	hasProperties := indexOfAspect(proposals, propertiesAspect) >= 0
	incomplete := options.Incomplete || !hasProperties || isPlaceholder(propertiesAspect) || isPlaceholder(schemaAspect)

	m := &merger{
		before:         parseProvenance(storedProvenance(parseObject(stored[propertiesAspect]))),
		override:       options.Override,
		replaceAll:     options.Override && !incomplete,
		keepAll:        incomplete,
		rewritesOwners: options.RewritesOwners && !incomplete,
		dismissed:      options.Dismissed,
		annotation:     options.Annotation,
	}
	if m.before.tooNew && !m.replaceAll {
		m.keepAll = true
	}
	// A new dataset counts as having an empty provenance, so that even an incomplete run stores one.
	// That is safe, because it has no items from DataHub's source that a later run would have to adopt.
	if isNewDataset(stored) && !options.Override {
		m.before.found = true
	}
	return m
}

func isNewDataset(stored map[string]json.RawMessage) bool {
	return !slices.ContainsFunc(Aspects, func(name string) bool { return stored[name] != nil })
}

func indexOfAspect(proposals []aspect.Proposal, name string) int {
	return slices.IndexFunc(proposals, func(p aspect.Proposal) bool { return p.Aspect.Name() == name })
}
