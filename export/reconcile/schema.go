package reconcile

import (
	"reflect"
	"slices"
)

// fieldLists are the lists that a field has, and fieldFacts the members that only the schema decides.
var (
	fieldLists = []string{"globalTags", "glossaryTerms"}
	fieldFacts = []string{"type", "nativeDataType", "nullable", "recursive", "isPartOfKey", "jsonProps"}
)

// schema merges schemaMetadata. The fields are the derived ones; each keeps what people put on it.
func (m *merger) schema(stored, derived object) object {
	m.storedDoc, m.namesakes = schemaDoc(stored), namesakesOf(stored, derived)
	if derived != nil && m.hold && losesText(stored, derived) {
		m.note("=", "aspect", schemaAspect)
		derived = nil
	}
	if derived == nil {
		m.carry(func(quiet *merger) {
			for _, field := range stored.list("fields") {
				quiet.field(asObject(field).text("fieldPath"), asObject(field), nil)
			}
		})
		return nil
	}
	if stored == nil {
		m.note("+", "aspect", schemaAspect)
	} else if stored.text("hash") != derived.text("hash") {
		m.note("~", "aspect", schemaAspect)
	}
	left := map[string]object{}
	for _, field := range stored.list("fields") {
		left[asObject(field).text("fieldPath")] = asObject(field)
	}
	fields := []any{}
	for _, entry := range derived.list("fields") {
		field := asObject(entry)
		path := field.text("fieldPath")
		if left[path] == nil {
			m.note("+", "field", m.fieldName(path))
		} else if !sameFacts(left[path], field) {
			m.note("~", "field", m.fieldName(path))
		}
		fields = append(fields, map[string]any(m.field(path, left[path], field)))
		delete(left, path)
	}
	// While the texts are the same, a field that is missing may only have been missed by the sample.
	unsure := !m.replace && stored.text("hash") == derived.text("hash")
	for _, entry := range stored.list("fields") {
		switch path := asObject(entry).text("fieldPath"); {
		case left[path] == nil:
		case unsure && (m.hold || slices.ContainsFunc(left[path].object("globalTags").list("tags"), isConfirmed)):
			m.note("=", "field", m.fieldName(path))
			m.carry(func(quiet *merger) { quiet.field(path, left[path], nil) })
			fields = append(fields, entry)
		default:
			m.note("-", "field", m.fieldName(path))
		}
	}
	if m.replace {
		return derived
	}
	return stored.overlaid(derived).overlaid(object{"fields": fields})
}

// sameFacts takes an absent flag for false, since a server may leave defaults out.
func sameFacts(a, b object) bool {
	return !slices.ContainsFunc(fieldFacts, func(name string) bool {
		return !reflect.DeepEqual(a[name], b[name]) && (a[name] != nil || b[name] != false)
	})
}

func (m *merger) field(path string, stored, derived object) object {
	merged := stored.overlaid(derived)
	merged.set("jsonProps", derived.text("jsonProps"))

	description := slot{
		what: "description", field: path, stored: stored.text("description"), derived: derived.text("description"), yields: !m.before.whole(),
	}
	if stored == nil && description.derived != "" {
		m.after.add(description.item(description.derived)) // part of a new field, and no change of its own
	} else if description.stored != "" || description.derived != "" {
		merged.set("description", m.text(description))
	}
	for _, name := range fieldLists {
		l, edits := lists[name], m.edits
		entries := m.entries(l, path, stored.object(name), derived.object(name))
		switch {
		case len(entries) == 0:
			merged.set(name, derived.object(name))
		case m.edits == edits:
			merged.set(name, stored.object(name))
		default:
			merged.set(name, merged.object(name).overlaid(object{l.member: entries}))
		}
	}
	return merged
}

// schemaDoc is the doc of a stored Avro schema, which DataHub's source made the dataset's description.
func schemaDoc(schema object) string {
	return parse([]byte(texts(schema).text("documentSchema"))).text("doc")
}

// losesText reports whether a registered schema would give way to inferred fields, or to none.
func losesText(stored, derived object) bool {
	return slices.ContainsFunc([]string{"documentSchema", "keySchema"}, func(side string) bool {
		return texts(stored).text(side) != "" && texts(derived).text(side) == ""
	})
}

func texts(schema object) object {
	return schema.object("platformSchema").object("com.linkedin.schema.KafkaSchema")
}
