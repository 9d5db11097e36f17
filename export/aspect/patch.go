package aspect

import (
	"encoding/json"
	"strings"
)

// Patch changes a part of an aspect. The aspect of such a proposal is a [*JSONPatch].
const Patch ChangeType = "PATCH"

// JSONPatch is a list of changes to an aspect.
type JSONPatch struct {
	AspectName string
	Operations []PatchOperation
	// ArrayKeys says, for each array, which members identify an item. Without it, the server uses its own.
	ArrayKeys map[string][]string
}

// Name implements [Aspect].
func (p *JSONPatch) Name() string { return p.AspectName }

// MarshalJSON returns the patch in the form that DataHub's client sends.
func (p *JSONPatch) MarshalJSON() ([]byte, error) {
	if p.ArrayKeys == nil {
		return json.Marshal(p.Operations)
	}
	return json.Marshal(map[string]any{
		"arrayPrimaryKeys":  p.ArrayKeys,
		"patch":             p.Operations,
		"forceGenericPatch": true,
	})
}

// PatchOperation is one change of a [JSONPatch].
type PatchOperation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value"`
}

var (
	pointerEscapes   = strings.NewReplacer("~", "~0", "/", "~1")
	pointerUnescapes = strings.NewReplacer("~0", "~", "~1", "/")
)

// Segments returns the operation's path as it was given to [AddAt].
func (o PatchOperation) Segments() []string {
	segments := strings.Split(o.Path, "/")[1:]
	for i, segment := range segments {
		segments[i] = pointerUnescapes.Replace(segment)
	}
	return segments
}

// AddAt returns the operation that puts a value at a path.
func AddAt(value any, path ...string) PatchOperation {
	var pointer strings.Builder
	for _, part := range path {
		pointer.WriteString("/" + pointerEscapes.Replace(part))
	}
	return PatchOperation{Op: "add", Path: pointer.String(), Value: value}
}

// ContentType returns the media type of the proposal's aspect.
func (p *Proposal) ContentType() string {
	if p.Change == Patch {
		return "application/json-patch+json"
	}
	return "application/json"
}
