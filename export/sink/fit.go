package sink

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"sort"
	"strings"

	"topiclens/export/aspect"
)

type encoder func(*aspect.Proposal) ([]byte, error)

// fit encodes a proposal in at most limit bytes. A schema that is larger loses
// its raw text, then its deepest fields, and cut says so. Each attempt is
// measured as encoded, since escaping can make a text several times as long.
func fit(p *aspect.Proposal, limit int, encode encoder) (body []byte, cut string, err error) {
	if body, err = encode(p); err != nil || len(body) <= limit {
		return body, "", err
	}
	tooLarge := fmt.Errorf("it is %d bytes and the sink takes %d; leave the topic out, or export less of it", len(body), limit)
	schema, ok := splitSchema(p.Aspect)
	if !ok {
		return nil, "", tooLarge
	}
	without := func(fields int) []byte {
		smaller := *p
		smaller.Aspect = schema.without(fields)
		body, _ := encode(&smaller) // it is a part of what was just encoded
		return body
	}
	total, dropped := len(schema.fields), 0
	if body = without(0); len(body) > limit {
		dropped = sort.Search(total, func(n int) bool { return len(without(n)) <= limit })
		body = without(dropped)
	}
	if len(body) > limit {
		return nil, "", tooLarge
	}
	lost := "its raw text"
	if dropped > 0 {
		lost += fmt.Sprintf(" and the deepest %d of its %d fields", dropped, total)
	}
	return body, fmt.Sprintf("the schema of %s is over the sink's %d bytes and went without %s", p.URN, limit, lost), nil
}

// schemaParts is a schemaMetadata without its raw text. It is held as JSON
// because a merged one has members that package aspect does not know.
type schemaParts struct {
	members map[string]json.RawMessage
	fields  []json.RawMessage
	// rank is each field's turn to be dropped: the deepest first, and of those the last.
	rank []int
}

func splitSchema(a aspect.Aspect) (s schemaParts, ok bool) {
	var known aspect.SchemaMetadata
	text, err := aspect.Marshal(a)
	if a.Name() != known.Name() || err != nil ||
		cmp.Or(json.Unmarshal(text, &known), json.Unmarshal(text, &s.members), json.Unmarshal(s.members["fields"], &s.fields)) != nil {
		return s, false
	}
	known.PlatformSchema.Kafka.DocumentSchema, known.PlatformSchema.Kafka.KeySchema = "", ""
	s.members["platformSchema"], err = aspect.Marshal(known.PlatformSchema)

	depths, order := make([]int, len(s.fields)), make([]int, len(s.fields))
	for i, field := range known.Fields {
		depths[i], order[i] = strings.Count(annotation.ReplaceAllString(field.FieldPath, ""), "."), i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(depths[b]-depths[a], b-a) })
	s.rank = make([]int, len(order))
	for turn, i := range order {
		s.rank[i] = turn
	}
	return s, err == nil
}

// annotation matches the parts of a field path that are not names, such as "[type=int].".
var annotation = regexp.MustCompile(`\[[^\]]*\]\.?`)

func (s schemaParts) without(dropped int) aspect.Aspect {
	kept := make([]json.RawMessage, 0, len(s.fields))
	for i, field := range s.fields {
		if s.rank[i] >= dropped {
			kept = append(kept, field)
		}
	}
	s.members["fields"], _ = aspect.Marshal(kept) // valid JSON always encodes
	text, _ := aspect.Marshal(s.members)
	return &aspect.Raw{AspectName: "schemaMetadata", JSON: text}
}
