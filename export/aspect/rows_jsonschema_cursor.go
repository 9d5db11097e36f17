package aspect

import (
	"slices"

	"topiclens/model"
	"topiclens/schema/jsonschema"
)

// jsonCursor is the field of the tree that a row stands for. It is lost when
// there is no one such field, and stays lost below that.
type jsonCursor struct {
	index *jsonTreeIndex
	// field is nil once the cursor is lost.
	field *model.Field
	path  model.Path
	// candidates are the branches of a union that the row can still stand for.
	candidates []*model.Field
	// owner is the path of the map whose values the cursor is at.
	owner *model.Path
	// hidden keeps this row out of a profile, but not the rows below it.
	hidden bool
}

// jsonTreeIndex finds the children of wide records and unions without a search.
type jsonTreeIndex struct {
	members  map[*model.Field]map[string]*model.Field
	branches map[*model.Field]map[jsonschema.ID][]*model.Field
}

func newJSONCursor(root *model.Field, path model.Path) jsonCursor {
	index := &jsonTreeIndex{
		members:  map[*model.Field]map[string]*model.Field{},
		branches: map[*model.Field]map[jsonschema.ID][]*model.Field{},
	}
	return jsonCursor{index: index, field: root, path: path, candidates: root.Children}
}

func (c jsonCursor) at(kind model.Kind) bool { return c.field != nil && c.field.Kind == kind }

func (c jsonCursor) branches() bool { return c.at(model.KindUnion) }

// move goes to a child of the field. A nil child loses the cursor.
func (c jsonCursor) move(child *model.Field) jsonCursor {
	if child == nil {
		return jsonCursor{}
	}
	return jsonCursor{index: c.index, field: child, path: c.field.ChildPath(c.path, child), candidates: child.Children}
}

func (c jsonCursor) member(name string) jsonCursor {
	if !c.at(model.KindRecord) {
		return jsonCursor{}
	}
	members := c.index.members[c.field]
	if members == nil {
		members = map[string]*model.Field{}
		for _, child := range c.field.Children {
			members[child.Name] = child
		}
		c.index.members[c.field] = members
	}
	return c.move(members[name])
}

func (c jsonCursor) items() jsonCursor { return c.element(model.KindArray) }

func (c jsonCursor) values() jsonCursor {
	values := c.element(model.KindMap)
	if values.owner = c.owner; c.owner == nil {
		values.owner = &c.path
	}
	return values
}

func (c jsonCursor) element(kind model.Kind) jsonCursor {
	if !c.at(kind) || len(c.field.Children) == 0 {
		return jsonCursor{}
	}
	return c.move(c.field.Children[0])
}

// alternative keeps the branches that a member of oneOf or anyOf leads to. Any
// other declaration, such as a part of allOf, holds for all of them.
func (c jsonCursor) alternative(id jsonschema.ID) jsonCursor {
	if !c.branches() {
		return c
	}
	branches := c.index.branches[c.field]
	if branches == nil {
		branches = map[jsonschema.ID][]*model.Field{}
		for _, child := range c.field.Children {
			for _, id := range slices.Compact(slices.Sorted(slices.Values(jsonschema.Alternatives(child)))) {
				branches[id] = append(branches[id], child)
			}
		}
		c.index.branches[c.field] = branches
	}
	switch reached := branches[id]; len(reached) {
	case 0:
	case 1:
		return c.move(reached[0])
	default:
		// The union's own path would count the other branches too.
		c.candidates, c.hidden = reached, len(reached) < len(c.field.Children)
	}
	return c
}

// ofType settles on the one remaining branch that has the given type, or any
// type if that is empty.
func (c jsonCursor) ofType(word string) jsonCursor {
	switch {
	case word == "null" && !c.at(model.KindNull):
		return jsonCursor{}
	case !c.branches():
		return c
	}
	var only *model.Field
	for _, branch := range c.candidates {
		if word == "" || branch.Type == word {
			if only != nil {
				return jsonCursor{}
			}
			only = branch
		}
	}
	return c.move(only)
}

// places gives a row's place, values and unprofiled.
func (c jsonCursor) places() (place, values model.Path, unprofiled bool) {
	switch {
	case c.field == nil || c.hidden:
		return "", "", true
	case c.owner != nil:
		return *c.owner, c.path, false
	default:
		return c.path, c.path, false
	}
}
