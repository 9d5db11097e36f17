package transform

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"topiclens/export/aspect"
	"topiclens/model/recipe"
)

func chainOf(t *testing.T, transformers ...string) (*Chain, error) {
	t.Helper()
	r, err := recipe.Parse("r.yml", []byte("source: {type: kafka}\ntransformers:\n- "+strings.Join(transformers, "\n- ")), nil)
	if err != nil {
		t.Fatal(err)
	}
	return New(r.Transformers)
}

// orders has a tag, an owner and a tagged field, and neither terms nor a domain.
func orders() *Dataset {
	d := &Dataset{URN: "urn:li:dataset:(urn:li:dataPlatform:kafka,eu.shop.orders,PROD)", DomainURNs: map[string]string{"Sales": "urn:li:domain:s1"}}
	for _, a := range []aspect.Aspect{
		&aspect.Status{},
		aspect.WithTags(nil, "old"),
		aspect.WithOwners(nil, aspect.Owner{Owner: "urn:li:corpuser:kim", Type: "DATAOWNER"}),
		&aspect.SchemaMetadata{Fields: []aspect.SchemaField{
			{FieldPath: "[type=string].email", GlobalTags: aspect.WithTags(nil, "old")},
			{FieldPath: "[type=long].id", GlobalTags: aspect.WithTags(nil, "key")},
		}},
		&aspect.DatasetProperties{CustomProperties: map[string]string{"Partitions": "3"}, ExternalURL: "http://old/orders"},
		&aspect.BrowsePath{Path: []aspect.BrowseEntry{{ID: "eu", URN: "urn:li:dataPlatformInstance:eu"}, {ID: "prod"}}},
	} {
		d.Proposals = append(d.Proposals, aspect.Proposal{URN: d.URN, Change: aspect.Upsert, Aspect: a})
	}
	return d
}

var memberValue = regexp.MustCompile(`"(?:urn:li:)?([^"]+)"[,\]}]|(true)`)

// gist is an aspect's change type and its texts, without audit stamps.
func gist(d *Dataset, name string) string {
	i := d.index(name)
	if i < 0 {
		return "none"
	}
	text, _ := aspect.Marshal(d.Proposals[i].Aspect)
	words := []string{string(d.Proposals[i].Change)}
	for _, match := range memberValue.FindAllStringSubmatch(regexp.MustCompile(`"actor":"[^"]*"|"\w+":""`).ReplaceAllString(string(text), ""), -1) {
		words = append(words, match[1]+match[2])
	}
	return strings.Join(words, " ")
}

func TestTransformers(t *testing.T) {
	const twoRules = `rules: {'.*orders': ['urn:li:tag:a'], 'urn:': ['urn:li:tag:b'], 'shop': ['urn:li:tag:c'], '.*ORDERS': ['urn:li:tag:d']}`
	for _, c := range []struct{ name, kind, config, aspect, want string }{
		{"tags are added once", "simple_add_dataset_tags", "tag_urns: ['urn:li:tag:a', 'urn:li:tag:old']", "globalTags", "UPSERT tag:old tag:a"},
		{"tags are replaced", "simple_add_dataset_tags", "tag_urns: ['urn:li:tag:a'], replace_existing: true", "globalTags", "UPSERT tag:a"},
		{"the first rule wins", "pattern_add_dataset_tags", "tag_pattern: {" + twoRules + "}", "globalTags", "UPSERT tag:old tag:a"},
		{"all rules match the URN from its start", "pattern_add_dataset_tags", "tag_pattern: {first_match_only: false, " + twoRules + "}", "globalTags", "UPSERT tag:old tag:a tag:b"},
		{"a tag is taken from the name", "extract_dataset_tags", `extract_tags_regex: '\.(\w+)\.'`, "globalTags", "UPSERT tag:old tag:shop"},
		{"terms are brought in", "simple_add_dataset_terms", "term_urns: ['urn:li:glossaryTerm:T']", "glossaryTerms", "UPSERT glossaryTerm:T"},
		{"no match sends no empty aspect", "pattern_add_dataset_terms", "term_pattern: {rules: {other: ['urn:li:glossaryTerm:T']}}", "glossaryTerms", "none"},
		{
			"only matching fields are replaced", "pattern_add_dataset_schema_tags", "replace_existing: true, tag_pattern: {rules: {'.*email': ['urn:li:tag:pii']}}",
			"schemaMetadata", "UPSERT [type=string].email tag:pii [type=long].id tag:key",
		},
		{
			"fields get terms", "pattern_add_dataset_schema_terms", "term_pattern: {rules: {'.*id$': ['urn:li:glossaryTerm:T']}}",
			"schemaMetadata", "UPSERT [type=string].email tag:old [type=long].id tag:key glossaryTerm:T",
		},
		{
			"an owner has two roles", "simple_add_dataset_ownership", "owner_urns: ['urn:li:corpuser:kim'], ownership_type: producer",
			"ownership", "UPSERT corpuser:kim DATAOWNER corpuser:kim PRODUCER",
		},
		{
			"an owner has a custom role", "pattern_add_ownership", "replace_existing: true, ownership_type: 'urn:li:ownershipType:x', owner_pattern: {rules: {'.*': ['urn:li:corpGroup:g']}}",
			"ownership", "UPSERT corpGroup:g CUSTOM ownershipType:x",
		},
		{"other entity types leave datasets alone", "simple_add_ownership", "owner_urns: ['urn:li:corpuser:x'], entity_types: [chart]", "ownership", "UPSERT corpuser:kim DATAOWNER"},
		{"owners are cleared", "simple_remove_dataset_ownership", "", "ownership", "UPSERT"},
		{"a domain is given by name", "pattern_add_dataset_domain", "domain_pattern: {rules: {'.*': [Sales]}}", "domains", "UPSERT domain:s1"},
		{"a domain yields to the server's", "simple_add_domain", "domains: [Sales], on_conflict: do_nothing", "domains", "CREATE domain:s1"},
		{"properties are added", "simple_add_dataset_properties", "properties: {team: ops}", "datasetProperties", "UPSERT 3 ops http://old/orders"},
		{"a URL is rewritten", "replace_external_url", `input_pattern: 'old/(\w+)', replacement: 'new/t/\1'`, "datasetProperties", "UPSERT 3 http://new/t/orders"},
		{"a path goes in front", "set_browse_path", "path: [top, ' ']", "browsePathsV2", "UPSERT top eu dataPlatformInstance:eu prod"},
		{"a path reuses a level", "set_browse_path", "replace_existing: true, path: [top, '$dataPlatformInstance[0]', '$container[*]']", "browsePathsV2", "UPSERT top eu dataPlatformInstance:eu"},
		{"a dataset is marked removed", "mark_dataset_status", "removed: true", "status", "UPSERT true"},
	} {
		t.Run(c.name, func(t *testing.T) {
			chain, err := chainOf(t, "{type: "+c.kind+", config: {"+c.config+"}}")
			if err != nil {
				t.Fatal(err)
			}
			d := orders()
			if err := chain.Apply(d); err != nil || gist(d, c.aspect) != c.want {
				t.Errorf("got %q and %v, want %q", gist(d, c.aspect), err, c.want)
			}
		})
	}
}

func TestAnAspectThatMayBeIncompleteIsOnlyCreated(t *testing.T) {
	chain, _ := chainOf(t, "{type: simple_add_dataset_terms, config: {term_urns: ['urn:li:glossaryTerm:T']}}")
	d := orders()
	d.Incomplete, d.Now = []string{"glossaryTerms"}, time.Now()
	if err := chain.Apply(d); err != nil || gist(d, "glossaryTerms") != "CREATE glossaryTerm:T" {
		t.Errorf("got %q and %v", gist(d, "glossaryTerms"), err)
	}
}

func TestAChainSaysWhatItNeedsAndWhatItIgnores(t *testing.T) {
	chain, err := chainOf(t,
		"{type: simple_add_ownership, config: {owner_urns: ['urn:li:corpuser:a'], semantics: patch, default_actor: x}}",
		"{type: simple_add_domain, config: {domains: [Sales]}}")
	if err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(chain.Merged, []string{"ownership"}) || !slices.Equal(chain.Domains, []string{"Sales"}) ||
		len(chain.Warnings) != 1 || !strings.Contains(chain.Warnings[0], "default_actor") {
		t.Errorf("%+v", chain)
	}
}

func TestFaultsAreNamedWithTheirLine(t *testing.T) {
	for transformer, want := range map[string]string{
		"{type: my.module.Enrich}":                                                                     `"my.module.Enrich" is not available`,
		"{type: simple_add_dataset_tag}":                                                               "nearest that is, simple_add_dataset_tags",
		"{type: simple_add_dataset_tags}":                                                              "tag_urns: is required",
		"{type: simple_add_dataset_tags, config: {tag_urns: [gold]}}":                                  "must be like urn:li:tag:NAME",
		"{type: mark_dataset_status, config: {remove: true}}":                                          "removed",
		"{type: pattern_add_dataset_tags, config: {tag_pattern: {rules: {'(': []}}}}":                  "not a valid regular expression",
		"{type: simple_add_ownership, config: {owner_urns: ['urn:li:corpuser:a'], ownership_type: x}}": "TECHNICAL_OWNER",
	} {
		if _, err := chainOf(t, transformer); err == nil || !strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), "r.yml:3") {
			t.Errorf("%s: got %v, want %q", transformer, err, want)
		}
	}
}
