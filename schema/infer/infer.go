// Package infer gives a field tree to records that have no schema. It works
// from their profile, so the tree and the statistics always agree.
package infer

import "topiclens/model"

// Tree makes the tree of the profile's field at root, or nil if no record had one.
// No value of a record goes into it.
func Tree(profile *model.Profile, root model.Path) *model.Field {
	t := tree{profile: profile, children: make([][]int, len(profile.Fields))}
	start := -1
	for i, f := range profile.Fields {
		if f.Parent >= 0 {
			t.children[f.Parent] = append(t.children[f.Parent], i)
		} else if f.Path == root && len(f.Kinds) > 0 {
			start = i
		}
	}
	if start < 0 {
		return nil
	}
	return t.field(start)
}

type tree struct {
	profile  *model.Profile
	children [][]int
}

func (t tree) field(at int) *model.Field {
	f := &t.profile.Fields[at]
	kind, _ := f.Observed()
	field := t.shape(at, kind)
	if kind == model.KindUnion {
		for _, shape := range f.Shapes() {
			branch := t.shape(at, shape)
			branch.Name = branch.Type
			field.Children = append(field.Children, branch)
		}
	}
	field.Name, field.Nullable, field.Optional = f.Name, f.Null > 0, f.Absent > 0
	return field
}

// typeWords are those of Avro, which DataHub also uses for what it infers.
var typeWords = map[model.Kind]string{
	model.KindInt: "long", model.KindFloat: "double", model.KindDecimal: "double",
	model.KindDate: "string", model.KindTimestamp: "string",
}

func (t tree) shape(at int, kind model.Kind) *model.Field {
	field := &model.Field{Kind: kind, Type: kind.String()}
	if word, ok := typeWords[kind]; ok {
		field.Type = word
	}
	if kind.IsTemporal() {
		field.Logical = kind.String()
	}
	wanted := map[model.Kind]model.Role{
		model.KindRecord: model.RoleMember, model.KindArray: model.RoleItems, model.KindMap: model.RoleValues,
	}[kind]
	for _, child := range t.children[at] {
		if t.profile.Fields[child].Role == wanted {
			field.Children = append(field.Children, t.field(child))
		}
	}
	if len(field.Children) == 0 && (kind == model.KindArray || kind == model.KindMap) {
		field.Children = []*model.Field{{Kind: model.KindAny, Type: "any"}}
	}
	return field
}
