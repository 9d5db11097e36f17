package reconcile

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"topiclens/export/aspect"
	"topiclens/model"
)

// catalogue is the stored aspects of one dataset.
type catalogue map[string]json.RawMessage

// derived is what a run proposes: aspects as JSON. A name that ends in "?" is a Create.
type derived map[string]string

const bare = `{"name":"orders","customProperties":{"Partitions":"3"},"tags":[]}`

// run reconciles and applies. Unless d has its own, the properties are bare.
func (c catalogue) run(d derived, options Options) Result {
	var proposals []aspect.Proposal
	if d["datasetProperties"]+d["datasetProperties?"] == "" {
		d = with(d, "datasetProperties", bare)
	}
	for _, key := range slices.Sorted(maps.Keys(d)) {
		name, create := strings.CutSuffix(key, "?")
		p := aspect.Proposal{URN: "urn:li:dataset:x", Change: aspect.Upsert, Aspect: &aspect.Raw{AspectName: name, JSON: []byte(d[key])}}
		if create {
			p.Change = aspect.Create
		}
		proposals = append(proposals, p)
	}
	result := Dataset(c, proposals, options)
	for _, p := range result.Proposals {
		if p.Change == aspect.Upsert || c[p.Aspect.Name()] == nil {
			c[p.Aspect.Name()], _ = aspect.Marshal(p.Aspect)
		}
	}
	return result
}

func with(d derived, name, value string) derived {
	more := derived{name: value}
	maps.Copy(more, d)
	return more
}

// edit changes an aspect as a person would.
func (c catalogue) edit(t *testing.T, name, old, replacement string) {
	t.Helper()
	c.wantIn(t, name, old)
	c[name] = []byte(strings.Replace(string(c[name]), old, replacement, 1))
}

func (c catalogue) want(t *testing.T, name, want string) {
	t.Helper()
	if !reflect.DeepEqual(parse(c[name]), parse([]byte(want))) {
		t.Errorf("%s is %s, want %s", name, c[name], want)
	}
}

func (c catalogue) wantIn(t *testing.T, name string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(string(c[name]), part) {
			t.Errorf("%s lacks %s: %s", name, part, c[name])
		}
	}
}

func wantChanges(t *testing.T, result Result, action model.Action, want ...string) {
	t.Helper()
	var got []string
	for _, change := range result.Changes {
		got = append(got, strings.TrimSpace(change.Sign+" "+change.What+" "+change.Name))
	}
	if result.Action != action || !slices.Equal(got, want) {
		t.Errorf("got %s %q, want %s %q", result.Action, got, action, want)
	}
}

func tags(names ...string) string {
	entries := make([]string, len(names))
	for i, name := range names {
		entries[i] = `{"tag":"urn:li:tag:` + name + `"}`
	}
	return `{"tags":[` + strings.Join(entries, ",") + `]}`
}

func schema(fields ...string) string {
	return `{"hash":"h","fields":[` + strings.Join(fields, ",") + `]}`
}

func field(name, more string) string {
	return `{"fieldPath":"[version=2.0].[type=R].[type=int].` + name + `"` + more + `}`
}

func TestWhatPeopleAddedSurvivesAndWhatWeAddedIsWithdrawn(t *testing.T) {
	for name, test := range map[string]struct{ form, ours, theirs, label string }{
		"globalTags":    {`{"tags":[%s]}`, `{"tag":"urn:li:tag:a"}`, `{"tag":"urn:li:tag:b","context":"why","attribution":{"time":1700000000000}}`, "tag %s"},
		"glossaryTerms": {`{"terms":[%s],"auditStamp":{}}`, `{"urn":"urn:li:glossaryTerm:a"}`, `{"urn":"urn:li:glossaryTerm:b","actor":"x"}`, "term %s"},
		"ownership":     {`{"owners":[%s]}`, `{"owner":"urn:li:corpuser:a","type":"X"}`, `{"owner":"urn:li:corpuser:b","type":"X"}`, "owner %s (X)"},
		"domains":       {`{"domains":[%s]}`, `"urn:li:domain:a"`, `"urn:li:domain:b"`, "domain %s"},
	} {
		t.Run(name, func(t *testing.T) {
			c, d := catalogue{}, derived{name: fmt.Sprintf(test.form, test.ours)}
			a, b := fmt.Sprintf(test.label, "a"), fmt.Sprintf(test.label, "b")
			wantChanges(t, c.run(d, Options{}), model.Create, "+ "+a, "+ property Partitions")
			c.edit(t, name, "]", ","+test.theirs+"]")
			wantChanges(t, c.run(d, Options{}), model.Keep, "= "+b)
			wantChanges(t, c.run(nil, Options{}), model.Update, "- "+a, "= "+b)
			c.want(t, name, fmt.Sprintf(test.form, test.theirs))

			c.edit(t, name, "]", ","+test.ours+"]")
			wantChanges(t, c.run(nil, Options{}), model.Keep, "= "+b, "= "+a)
		})
	}
}

func TestATagThatAPersonAddedFirstStaysTheirs(t *testing.T) {
	c := catalogue{}
	c.run(nil, Options{})
	c["globalTags"] = []byte(tags("a"))
	c.run(derived{"globalTags": tags("a")}, Options{})
	wantChanges(t, c.run(nil, Options{}), model.Keep, "= tag a")
}

func TestTheSameTagUnderAnotherAttributionStays(t *testing.T) {
	const propagated = `{"tag":"urn:li:tag:a","attribution":{"source":"urn:li:dataHubAction:x"}}`
	c := catalogue{}
	c.run(derived{"globalTags": tags("a")}, Options{})
	c.edit(t, "globalTags", "]", ","+propagated+"]")
	c.run(nil, Options{})
	c.want(t, "globalTags", `{"tags":[`+propagated+`]}`)
}

func TestTheFirstRunAfterDataHubWithdrawsNothingAndAdoptsWhatItDerives(t *testing.T) {
	c := catalogue{"globalTags": []byte(tags("a", "b")), "datasetProperties": []byte(bare)}
	c.run(nil, Options{Incomplete: true})
	c.want(t, "datasetProperties", bare)
	wantChanges(t, c.run(derived{"globalTags": tags("a")}, Options{}), model.Keep, "= tag b")
	wantChanges(t, c.run(nil, Options{}), model.Update, "- tag a", "= tag b")
}

func TestAnIncompleteRunAddsButWithdrawsNothing(t *testing.T) {
	for _, override := range []bool{false, true} {
		c := catalogue{}
		c.run(derived{"globalTags": tags("a")}, Options{})
		c.run(derived{"globalTags": tags("b")}, Options{Incomplete: true, Override: override})
		c.want(t, "globalTags", tags("a", "b"))
		wantChanges(t, c.run(nil, Options{}), model.Update, "- tag a", "- tag b")
	}
}

func TestMergingOnlyThePropertiesForgetsNothingOfTheOtherAspects(t *testing.T) {
	c := catalogue{}
	c.run(derived{"globalTags": tags("a")}, Options{})
	part := catalogue{"datasetProperties": c["datasetProperties"]}
	part.run(nil, Options{Incomplete: true})
	part.want(t, "datasetProperties", string(c["datasetProperties"]))
}

func TestAnOutageBlanksNothingAndForgetsNothing(t *testing.T) {
	c := catalogue{}
	c.run(derived{
		"datasetProperties": `{"name":"orders","description":"doc","customProperties":{"Partitions":"3","Schema Name":"s"}}`,
		"schemaMetadata":    schema(field("id", `,"description":"d","globalTags":`+tags("f"))),
		"globalTags":        tags("a"),
	}, Options{})
	before := maps.Clone(c)
	for _, options := range []Options{{}, {Override: true}} {
		wantChanges(t, c.run(derived{"datasetProperties?": bare, "schemaMetadata?": schema()}, options), model.Keep)
		if !reflect.DeepEqual(c, before) {
			t.Fatalf("the catalogue became %s", c)
		}
	}
	wantChanges(t, c.run(derived{"schemaMetadata": schema(field("id", ""))}, Options{}), model.Update,
		"- description id", "- tag f on id", "- tag a", "- description", "- property Schema Name")
	c.want(t, "schemaMetadata", schema(field("id", "")))
}

func TestSettingsThatMayNotBeReadStay(t *testing.T) {
	for _, options := range []Options{{}, {Override: true}} {
		c := catalogue{}
		c.run(derived{"datasetProperties": `{"name":"orders","customProperties":{"Partitions":"1","retention.ms":"5"}}`}, options)
		wantChanges(t, c.run(nil, options), model.Update, "~ property Partitions")
		c.wantIn(t, "datasetProperties", `"retention.ms":"5"`, `"Partitions":"3"`)
	}
}

func TestPeoplesDescriptionsAndPropertiesSurvive(t *testing.T) {
	described := func(text string) derived {
		return derived{"datasetProperties": `{"name":"orders","description":"` + text + `","customProperties":{"team":"x"}}`}
	}
	c := catalogue{}
	c.run(described("one"), Options{})
	wantChanges(t, c.run(described("two"), Options{}), model.Update, "~ description")
	c.edit(t, "datasetProperties", `"two"`, `"theirs","qualifiedName":"q"`)
	c.edit(t, "datasetProperties", `"team":"x"`, `"team":"x","sla":"gold"`)
	wantChanges(t, c.run(described("three"), Options{}), model.Keep, "= description", "= property sla")
	wantChanges(t, c.run(nil, Options{}), model.Update, "= description", "+ property Partitions", "= property sla", "- property team")
	c.wantIn(t, "datasetProperties", `"theirs"`, `"qualifiedName":"q"`, `"sla":"gold"`)
}

func TestADescriptionThatDataHubTookFromTheSchemaFollowsIt(t *testing.T) {
	for stored, want := range map[string]string{"old doc": "new doc", "typed in": "typed in"} {
		c := catalogue{
			"datasetProperties": []byte(`{"description":"` + stored + `"}`),
			"schemaMetadata":    []byte(`{"platformSchema":{"com.linkedin.schema.KafkaSchema":{"documentSchema":"{\"doc\":\"old doc\"}"}}}`),
		}
		c.run(derived{"datasetProperties": `{"description":"new doc"}`}, Options{})
		c.wantIn(t, "datasetProperties", want)
	}
}

func TestFieldsFollowTheSchemaAndKeepWhatPeoplePutOnThem(t *testing.T) {
	c := catalogue{}
	c.run(derived{"schemaMetadata": schema(field("id", `,"globalTags":`+tags("a")), field("old", ""))}, Options{})
	c.edit(t, "schemaMetadata", tags("a"), tags("a", "b")+`,"description":"theirs","label":"L"`)
	next := derived{"schemaMetadata": schema(field("id", `,"nullable":true,"description":"ours"`), field("new", `,"description":"d"`))}
	wantChanges(t, c.run(next, Options{}), model.Update,
		"~ field id", "= description id", "- tag a on id", "= tag b on id", "+ field new", "- field old")
	c.want(t, "schemaMetadata", schema(
		field("id", `,"nullable":true,"description":"theirs","label":"L","globalTags":`+tags("b")), field("new", `,"description":"d"`)))
}

func TestFieldsOfOneNameAreToldApartByTheirTypes(t *testing.T) {
	c, refund := catalogue{}, func(field string) string { return strings.Replace(field, "type=R]", "type=Refund]", 1) }
	c.run(derived{"schemaMetadata": schema(field("id", ""), field("n", ""))}, Options{})
	next := schema(field("id", `,"globalTags":`+tags("a")), refund(field("id", "")), refund(field("why", "")), strings.Replace(field("n", ""), "int", "long", 1))
	wantChanges(t, c.run(derived{"schemaMetadata": next}, Options{}), model.Update,
		"+ tag a on id (R)", "+ field id (Refund)", "+ field why", "+ field n (long)", "- field n (int)")
}

func TestOverrideReplacesListsTheLossesAndLeavesNoMark(t *testing.T) {
	c := catalogue{}
	c.run(derived{"globalTags": tags("a")}, Options{})
	c["globalTags"], c["domains"] = []byte(tags("a", "b")), []byte(`{"domains":["urn:li:domain:d"]}`)
	c.edit(t, "datasetProperties", `"Partitions"`, `"sla":"gold","Partitions"`)
	wantChanges(t, c.run(derived{"globalTags": tags("a")}, Options{Override: true}), model.Update, "- tag b", "- property sla")
	c.want(t, "globalTags", tags("a"))
	c.want(t, "datasetProperties", bare)
	c.wantIn(t, "domains", "urn:li:domain:d")
}

func TestAnEmptyAspectIsWrittenOnlyToWithdraw(t *testing.T) {
	c := catalogue{}
	if c.run(derived{"globalTags": tags()}, Options{}); c["globalTags"] != nil {
		t.Errorf("wrote %s", c["globalTags"])
	}
	c.run(derived{"globalTags": tags("a")}, Options{})
	c.run(nil, Options{})
	c.want(t, "globalTags", tags())
}

func TestASoftDeletedDatasetComesBack(t *testing.T) {
	c := catalogue{"status": []byte(`{"removed":true}`), "datasetProperties": []byte(bare)}
	wantChanges(t, c.run(derived{"status": `{"removed":false}`, "datasetProfile": `{}`}, Options{}), model.Update, "~ aspect status")
	c.want(t, "datasetProfile", `{}`)
}

func TestAMarkThatCannotBeReadWithdrawsNothing(t *testing.T) {
	for _, prefix := range []string{`"2:`, `"1:x`, `"edited `} {
		c := catalogue{}
		c.run(derived{"globalTags": tags("a")}, Options{})
		c.edit(t, "datasetProperties", `"1:`, prefix)
		wantChanges(t, c.run(nil, Options{}), model.Keep, "= tag a")
		if kept := strings.Contains(string(c["datasetProperties"]), prefix); kept != (prefix == `"2:`) {
			t.Errorf("only a newer mark is to be left alone: %s", c["datasetProperties"])
		}
	}
}

func TestTheMarkOfAHugeSchemaIsBoundedAndKeepsTheDatasetsOwnTags(t *testing.T) {
	huge := func(description string) derived {
		fields := make([]string, maxDigests+100)
		for i := range fields {
			fields[i] = field(fmt.Sprint("f", i), `,"description":"`+description+`"`)
		}
		return derived{"schemaMetadata": schema(fields...)}
	}
	c := catalogue{}
	c.run(with(huge("stale"), "globalTags", tags("a")), Options{})
	c.run(huge("fresh"), Options{})
	c.want(t, "globalTags", tags())
	if size := len(c["datasetProperties"]); size > 17_000 || strings.Contains(string(c["schemaMetadata"]), "stale") {
		t.Errorf("the properties are %d bytes, or a description is stale", size)
	}
}

// The fixture is what catalogues hold. If this fails, the format needs a new version.
func TestVersionOneOfTheMark(t *testing.T) {
	var fixture catalogue
	data, _ := os.ReadFile("testdata/marked-v1.json")
	if err := json.Unmarshal(data, &fixture); err != nil {
		t.Fatal(err)
	}
	unmarked, written := derived{}, catalogue{}
	for name, value := range fixture {
		o := parse(value)
		delete(o.object("customProperties"), MarkProperty)
		text, _ := json.Marshal(o)
		unmarked[name] = string(text)
	}
	written.run(unmarked, Options{})
	for name, value := range fixture {
		written.want(t, name, string(value))
	}
	wantChanges(t, fixture.run(derived{"schemaMetadata": schema(field("id", ""))}, Options{}), model.Update,
		"- description id", "- tag key on id", "- term Id on id", "- owner shop (DATAOWNER)", "- term Order", "- tag gold",
		"- domain sales", "- description", "- link", "- property Schema Name")
}
