package aspect

import (
	"regexp"
	"strings"
	"testing"
)

var attachedURN = regexp.MustCompile(`"(?:tag|urn|owner|typeUrn)":"urn:li:([^"]*)"|"type":"([A-Z_]*(?:OWNER|CUSTOM|PRODUCER))"`)

// attached lists the tags, terms, owners and roles in aspects.
func attached(aspects ...string) string {
	var words []string
	for _, match := range attachedURN.FindAllStringSubmatch(strings.Join(aspects, ""), -1) {
		words = append(words, match[1]+match[2])
	}
	return strings.Join(words, " ")
}

func TestMappingsOfDatasetsAndFields(t *testing.T) {
	const tag = `operation: add_tag, config: {tag: '{{ $match }}'}`
	for _, c := range []struct{ name, config, rules, props, want, owners string }{
		{name: "schema tags are prefixed and encoded", config: "tag_prefix: 'k.',", props: `"tags":["b","a(1)"]`, want: "tag:k.b tag:k.a%281%29"},
		{name: "a text is one tag", config: "schema_tags_field: labels,", props: `"labels":"gold"`, want: "tag:gold"},
		{name: "mapped tags follow, sorted", rules: "x: {match: '.*', " + tag + "}, y: {match: '.*', " + tag + "}", props: `"x":"c","y":"a","tags":["b"]`, want: "tag:b tag:a tag:c"},
		{name: "a match starts at the start", rules: "x: {match: old, " + tag + "}", props: `"x":"gold"`},
		{name: "a match minds the case", rules: "x: {match: gold, " + tag + "}", props: `"x":"Gold"`},
		{name: "the first group", rules: "x: {match: 'tier-(.)', " + tag + "}", props: `"x":"tier-1"`, want: "tag:1"},
		{name: "the named group", rules: "x: {match: '(.)-(?P<tag>.)', " + tag + "}", props: `"x":"a-b"`, want: "tag:b"},
		{name: "an empty match is no tag", rules: "x: {match: '.*', " + tag + "}", props: `"x":""`},
		{name: "a boolean", rules: "x: {match: true, " + tag + "}", props: `"x":true`, want: "tag:True"},
		{name: "a number", rules: "x: {match: 2.5, " + tag + "}", props: `"x":2.50`, want: "tag:2.5"},
		{name: "the type must agree", rules: "x: {match: '.*', " + tag + "}", props: `"x":true`},
		{name: "dots descend", rules: "x.y: {match: '.*', " + tag + "}, z.y: {match: '.*', " + tag + "}", props: `"x":{"y":"deep"},"z":3`, want: "tag:deep"},
		{name: "a term", rules: "x: {match: '.*', operation: add_term, config: {term: 'C.{{$match}}'}}", props: `"x":"a,b"`, want: "glossaryTerm:C.a,b"},
		{name: "terms are split", rules: "x: {match: '.*', operation: add_terms, config: {separator: ';'}}", props: `"x":"b; a;"`, want: "glossaryTerm:a glossaryTerm:b"},
		{name: "the matching items of a list", rules: "x: {match: p, operation: add_terms, config: {separator: ','}}", props: `"x":["pa",1,"q","pb"]`, want: "glossaryTerm:pa glossaryTerm:pb"},
		{
			name: "owners are split and stripped", config: "strip_user_ids_from_email: true,", props: `"x":"lee@a.org, kim@a.org"`,
			rules: "x: {match: '.*', operation: add_owner, config: {owner_category: producer}}", owners: "corpuser:kim PRODUCER corpuser:lee PRODUCER",
		},
		{
			name: "a group in a custom role", props: `"x":"ops@a.org"`, owners: "corpGroup:ops CUSTOM ownershipType:pager",
			rules: "x: {match: '(.*)@', operation: add_owner, config: {owner_type: group, owner_category: 'urn:li:ownershipType:pager'}}",
		},
		{
			name: "the datahub property needs no rule and takes no prefix", config: "tag_prefix: 'k.',",
			props: `"datahub":{"tags":["a"],"terms":["T"],"owners":["urn:li:corpGroup:ops",{"owner":"kim","owner_type":"business_owner"}]}`,
			want:  "tag:a glossaryTerm:T", owners: "corpGroup:ops DATAOWNER corpuser:kim BUSINESS_OWNER",
		},
		{name: "mapping can be turned off", config: "enable_meta_mapping: false,", props: everything + `,"tags":["own"]`, want: "tag:own"},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := render(t, c.config+"meta_mapping: {"+c.rules+"}, field_meta_mapping: {"+c.rules+"}", annotated(t, c.props))
			same(t, attached(r.json("globalTags"), r.json("glossaryTerms")), c.want)
			same(t, attached(r.json("schemaMetadata")), c.want)
			same(t, attached(r.json("ownership")), c.owners)
		})
	}
}

func TestAMalformedDataHubPropertyIsNamedAndIgnored(t *testing.T) {
	for _, property := range []string{`"text"`, `{"tags":"a"}`, `{"tags":["a"],"owners":[{"owner":"kim","owner_type":"boss"}]}`} {
		r := render(t, "", annotated(t, `"datahub":`+property))
		if warnings := r.warnings.List(); len(warnings) != 1 || r.json("globalTags") != "" {
			t.Errorf("%s gives %v and %s", property, warnings, r.json("globalTags"))
		}
	}
}
