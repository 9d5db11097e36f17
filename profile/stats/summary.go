package stats

import (
	"cmp"
	"fmt"
	"slices"

	"topiclens/model"
)

// unseenFields is how far a profile is filled up with declared fields that no record entered.
const unseenFields = 1000

var capTexts = []string{
	fmt.Sprintf("only the first %d items of a list", MaxItems),
	fmt.Sprintf("only the first %d keys of an object", MaxKeys),
	"nested too deeply to be entered",
	fmt.Sprintf("no fields beyond the topic's first %d", MaxFields),
	fmt.Sprintf("values not measured, beyond the topic's first %d fields", MaxMeasured),
	fmt.Sprintf("only the first %d values of a record", MaxRecordValues),
}

// Profile works out the statistics. It may turn objects into maps for good, so
// a collector that is still being added to should be merged into a new one first.
func (c *Collector) Profile() *model.Profile {
	s := summarizer{Collector: c, profile: &model.Profile{Sample: c.census.summary(), Fields: []model.FieldProfile{}}}
	for _, side := range []model.Side{model.ValueSide, model.KeySide} {
		s.addRoots(side)
	}
	if c.headers.seen() > 0 {
		// A record without headers lacks each of them.
		*c.headers.in(0) = presence{seen: c.census.decoded, objects: c.census.decoded}
		c.headers.kinds[model.KindRecord] = c.census.decoded
		s.add(c.headers, model.HeaderRoot, nil, -1)
	}
	s.addSchemaUse()
	return s.profile
}

type summarizer struct {
	*Collector
	profile *model.Profile
}

func (s *summarizer) addRoots(side model.Side) {
	// A type counts if a record had it, or if it is the topic's own.
	roots := slices.DeleteFunc(slices.Clone(s.roots[side].list), func(root *column) bool {
		return root.seen() == 0 && !slices.ContainsFunc(s.options.Schemas[side], func(own *model.Schema) bool {
			return root.name != "" && own.Name() == root.name
		})
	})
	slices.SortFunc(roots, func(a, b *column) int { return cmp.Compare(cmp.Or(a.name, "\xff"), cmp.Or(b.name, "\xff")) })
	named := len(roots)
	if named > 0 && roots[named-1].name == "" {
		named--
	}
	for _, root := range roots {
		path := side.Root()
		if root.name == "" && named > 0 || named > 1 {
			path = path.Branch(cmp.Or(root.name, model.Schemaless))
		}
		at := len(s.profile.Fields)
		s.add(root, path, nil, -1)
		if side == model.KeySide && len(roots) == 1 {
			s.profile.Fields[at].Null += s.nullKeys
			s.profile.Fields[at].Count += s.nullKeys
		}
	}
}

func (s *summarizer) add(c *column, path model.Path, parent *column, parentAt int) {
	if c.keysAreData(keysToFoldAtEnd) {
		c.fold(&s.budget)
	}
	f := model.FieldProfile{
		Path: path, Role: c.role, Name: c.name, Parent: parentAt, Declared: c.declared(),
		Count: c.seen(), Null: c.kinds[model.KindNull], Empty: c.empty,
	}
	if c.role == model.RoleMember {
		s.countAbsences(&f, c, parent)
	}
	s.describe(&f, c)
	at := len(s.profile.Fields)
	s.profile.Fields = append(s.profile.Fields, f)

	if at < unseenFields {
		c.expandAll(&s.budget)
	}
	for _, child := range c.children() {
		if child.seen() > 0 || child.declared() != nil {
			s.add(child, childPath(path, child), c, at)
		}
	}
}

func childPath(path model.Path, child *column) model.Path {
	switch child.role {
	case model.RoleItems:
		return path.Items()
	case model.RoleKeys:
		return path.Keys()
	case model.RoleValues:
		return path.Values()
	case model.RoleBranch:
		return path.Branch(child.name)
	default:
		return path.Member(child.name)
	}
}

// countAbsences sets a member against its parents. Those of a schema that
// neither declares the member nor ever held it are not its to be absent from.
func (s *summarizer) countAbsences(f *model.FieldProfile, c, parent *column) {
	for slot, theirs := range parent.bySchema {
		ours := c.in(slot)
		if ours.field == nil && theirs.field != nil && theirs.field.Kind == model.KindRecord && len(theirs.field.Children) > 0 {
			f.Undeclared += ours.seen
		}
		switch {
		case ours.field != nil || ours.seen > 0 || theirs.field == nil:
			f.Absent += theirs.objects - ours.seen
		case theirs.objects > 0:
			f.NotInSchema += theirs.objects
			f.Lacking = append(f.Lacking, schemaLabel(s.slots[slot].schema))
		}
	}
	slices.Sort(f.Lacking)
	f.Count += f.Absent
}

func schemaLabel(schema *model.Schema) string {
	if schema.Version > 0 {
		return fmt.Sprintf("v%d", schema.Version)
	}
	return fmt.Sprintf("id %d", schema.ID)
}

func (s *summarizer) describe(f *model.FieldProfile, c *column) {
	for kind, n := range c.kinds {
		kind := model.Kind(kind)
		if kind == model.KindRecord && c.entries != nil && c.entries.seen() > 0 && len(c.members.list) == 0 {
			kind = model.KindMap
		}
		if n > 0 && kind != model.KindNull {
			if f.Kinds == nil {
				f.Kinds = map[model.Kind]int64{}
			}
			f.Kinds[kind] += n
		}
	}
	// A field that only some collectors measured would have figures for part of its values.
	if c.values != nil && c.caps&capMeasured == 0 {
		f.Values = c.values.summary()
		f.Empty += c.values.empty
		if f.Declared != nil {
			f.UnusedSymbols = c.values.lacks(f.Declared.Symbols)
		}
		if slices.ContainsFunc(f.Values.Samples, func(e model.Example) bool { return e.Cut }) ||
			slices.ContainsFunc(f.Values.Top, func(t model.Frequency) bool { return t.Cut }) {
			f.Caps = append(f.Caps, "long values are shown cut short")
		}
	}
	if c.sizes != nil && c.caps&capMeasured == 0 {
		f.Sizes = c.sizes.summary().Range
	}
	for i, text := range capTexts {
		if c.caps&(1<<i) != 0 {
			f.Caps = append(f.Caps, text)
		}
	}
	if f.Declared != nil && f.Declared.Kind != model.KindAny {
		f.Kind, f.Type = f.Declared.Kind, f.Declared.Label()
	} else {
		f.Kind, f.Type = f.Observed()
	}
}

func (s *summarizer) addSchemaUse() {
	var uses []model.SchemaUse
	for _, slot := range s.slots {
		if slot.side == model.ValueSide && slot.schema != nil && slot.used.count > 0 {
			use := model.SchemaUse{
				ID: slot.schema.ID, Subject: slot.schema.Subject, Version: slot.schema.Version, Type: slot.schema.Name(), Count: slot.used.count,
			}
			use.From, use.To = slot.used.times()
			uses = append(uses, use)
		}
	}
	slices.SortFunc(uses, func(a, b model.SchemaUse) int {
		return cmp.Or(cmp.Compare(a.Type, b.Type), a.Version-b.Version, a.ID-b.ID)
	})
	s.profile.Sample.Schemas = uses
}
