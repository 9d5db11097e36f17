package reconcile

import (
	"encoding/json"
	"maps"
	"slices"

	"topiclens/export/aspect"
	"topiclens/model"
)

// This file lists the changes of what only transformers propose. It is sent as it is, with no merging.

// TransformerAspects names the further stored aspects that [Dataset] needs if one of them is proposed.
var TransformerAspects = []string{"browsePaths", "structuredProperties"}

// addTransformerChanges adds a change for each of the [TransformerAspects] that differs from the stored one.
func (m *merger) addTransformerChanges(stored map[string]json.RawMessage, proposals []aspect.Proposal) {
	for _, name := range TransformerAspects {
		if i := indexOfAspect(proposals, name); i >= 0 {
			m.mergeAspect(name, parseObject(stored[name]), objectFrom(proposals[i].Aspect))
		}
	}
}

// addPatchChanges adds the changes that a patch of one source's tags, terms or owners makes to the stored aspect.
// It must follow the merging of that aspect, which takes the source's entries for a person's.
func (m *merger) addPatchChanges(stored object, patch *aspect.JSONPatch) {
	list := listAspects[patch.Name()]
	for _, operation := range patch.Operations {
		// The path is LIST/SOURCE for all entries of the source, and LIST/SOURCE/URN for one more.
		path := operation.Segments()
		replacesAll := len(path) == 2
		entries := []any{map[string]any(objectFrom(operation.Value))}
		if replacesAll {
			entries = slices.Collect(maps.Values(objectFrom(operation.Value)))
		}
		before := list.names(entriesOfSource(stored.list(list.member), path[1]))
		after := list.names(entries)

		for _, name := range after {
			m.dropKept(list.kind, name)
			if !slices.Contains(before, name) {
				m.addChange(added, list.kind, name)
			}
		}
		for _, name := range before {
			if replacesAll && !slices.Contains(after, name) {
				m.dropKept(list.kind, name)
				m.addChange(withdrawn, list.kind, name)
			}
		}
	}
}

func entriesOfSource(entries []any, source string) []any {
	return slices.DeleteFunc(slices.Clone(entries), func(entry any) bool {
		return asObject(entry).object("attribution").text("source") != source
	})
}

// dropKept takes back the change which says that something stays because people added it.
func (m *merger) dropKept(kind, name string) {
	if i := slices.Index(m.changes, model.Change{Sign: kept, What: kind, Name: name}); i >= 0 {
		m.changes = slices.Delete(m.changes, i, i+1)
	}
}

// ProductAspect names the stored aspect that [ProductAssets] needs.
const ProductAspect = "dataProductProperties"

// ProductAssets returns the URNs of the assets that a data product has.
func ProductAssets(stored map[string]json.RawMessage) map[string]bool {
	urns := map[string]bool{}
	for _, asset := range parseObject(stored[ProductAspect]).list("assets") {
		urns[asObject(asset).text("destinationUrn")] = true
	}
	return urns
}
