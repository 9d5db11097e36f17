package reconcile

import (
	"encoding/json"
	"slices"
	"strings"

	"topiclens/export/aspect"
)

const (
	contractPropertiesAspect = "dataContractProperties"
	contractStatusAspect     = "dataContractStatus"
)

// ContractAspects names the stored aspects that [Contract] needs.
var ContractAspects = []string{contractPropertiesAspect, contractStatusAspect}

// ContractOptions say which parts of a stored contract are ours.
type ContractOptions struct {
	// Prefixes start the URNs of the assertions of the contracts that were checked.
	Prefixes []string
	// IsOurText reports whether a stored text is a version of one of those contracts.
	IsOurText func(text string) bool
}

// Contract merges the proposals of a dataset's contract with what DataHub stores. A dataset has one contract for
// all tools, so their assertions, their text and its state stay. Our assertions whose rules are gone are removed.
func Contract(
	stored map[string]json.RawMessage, proposals []aspect.Proposal, options ContractOptions,
) []aspect.Proposal {
	var toSend, removals []aspect.Proposal
	for _, proposal := range proposals {
		name := proposal.Aspect.Name()
		switch {
		case stored[name] == nil:
		case name == contractStatusAspect:
			continue
		case name == contractPropertiesAspect:
			merged, withdrawn := mergeContract(parseObject(stored[name]), objectFrom(proposal.Aspect), options)
			proposal.Aspect = merged.toAspect(name)
			for _, urn := range withdrawn {
				removals = append(removals, Removal(urn, nil))
			}
		}
		toSend = append(toSend, proposal)
	}
	return append(toSend, removals...)
}

// mergeContract returns the merged properties, and the URNs of the assertions that were withdrawn from them.
func mergeContract(stored, derived object, options ContractOptions) (merged object, withdrawn []string) {
	merged = stored.with(derived)
	if text := stored.text("rawContract"); text != "" && !options.IsOurText(text) {
		merged.setText("rawContract", text)
	}

	for _, category := range aspect.CheckCategories {
		name := string(category)
		var items []any
		for _, item := range stored.list(name) {
			urn := asObject(item).text("assertion")
			startsURN := func(prefix string) bool { return strings.HasPrefix(urn, prefix) }
			isSame := func(other any) bool { return asObject(other).text("assertion") == urn }
			switch {
			case !slices.ContainsFunc(options.Prefixes, startsURN):
				items = append(items, item)
			case !slices.ContainsFunc(derived.list(name), isSame):
				withdrawn = append(withdrawn, urn)
			}
		}
		delete(merged, name)
		items = append(items, derived.list(name)...)
		if len(items) > 0 {
			merged[name] = items
		}
	}
	return merged, withdrawn
}
