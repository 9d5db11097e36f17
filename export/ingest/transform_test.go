package ingest_test

import (
	"os"
	"sync/atomic"
	"testing"
	"time"

	"topiclens/export/ingest"
	"topiclens/export/ingest/ingesttest"
)

func outlinePlan(t *testing.T, f *fixture) string {
	t.Helper()
	plan, report := ingest.PlanRun(t.Context(), f.Recipe(), f.Options)
	equal(t, messages(&report.Failures), "")
	return outline(plan.Entries)
}

func TestATagIsMadeToExistEvenIfALaterTransformerTakesItOff(t *testing.T) {
	t.Parallel()
	f := ingesttest.WithFileSink(t, "a")
	f.TopKeys = `transformers: [
		{type: simple_add_dataset_tags, config: {tag_urns: ["urn:li:tag:listed"]}},
		{type: extract_dataset_tags, config: {extract_tags_regex: "(a)", replace_existing: true}}]`

	f.Run()

	equal(t, f.Output().Names(), "a urn:li:tag:a urn:li:tag:listed")
}

func TestThePlanListsPatches(t *testing.T) {
	t.Parallel()
	f := ingesttest.WithRESTSink(t, "a")
	f.Run()
	f.TopKeys = `transformers: [
		{type: simple_add_dataset_tags, config: {tag_urns: ["urn:li:tag:new", "urn:li:tag:same"]}},
		{type: set_attribution, config: {attribution_source: "urn:li:x:a/b"}},
		{type: pattern_add_dataset_dataproduct, config: {
			dataset_to_data_product_urns_pattern: {rules: {".*": "urn:li:dataProduct:shop"}}}}]`
	const ours = `"attribution":{"source":"urn:li:x:a/b"}`
	f.DataHub.Set(urn("a"), "globalTags",
		`{"tags":[{"tag":"urn:li:tag:theirs"},{"tag":"urn:li:tag:old",`+ours+`},{"tag":"urn:li:tag:same",`+ours+`}]}`)
	equal(t, outlinePlan(t, f), "update a, =tag theirs, +tag new, -tag old, +data product shop")

	f.DataHub.Set(urn("a"), "globalTags",
		`{"tags":[{"tag":"urn:li:tag:new",`+ours+`},{"tag":"urn:li:tag:same",`+ours+`}]}`)
	f.DataHub.Set("urn:li:dataProduct:shop", "dataProductProperties", `{"assets":[{"destinationUrn":"`+urn("a")+`"}]}`)
	equal(t, outlinePlan(t, f), "same a")
}

func TestThePlanListsAspectsThatOnlyTransformersWrite(t *testing.T) {
	t.Parallel()
	f := ingesttest.WithRESTSink(t, "a")
	f.Run()
	f.TopKeys = "transformers: [{type: set_dataset_browse_path, config: {path_templates: [/ENV]}}]"
	equal(t, outlinePlan(t, f), "update a")

	f.Run()
	equal(t, outlinePlan(t, f), "same a")
}

func TestCleanedOwnersReplaceTheStoredOnesAndStayThoseOfPeople(t *testing.T) {
	t.Parallel()
	f := ingesttest.WithRESTSink(t, "a")
	f.DataHub.Set(urn("a"), "ownership", `{"owners":[{"owner":"urn:li:corpuser:ABC_ann","type":"DATAOWNER"}]}`)
	f.TopKeys = "transformers: [{type: pattern_cleanup_ownership, config: {pattern_for_cleanup: [ABC_]}}]"
	f.Run()
	f.TopKeys = ""
	f.Run()

	contains(t, f.Stored("a", "ownership"), "corpuser:ann")
	lacks(t, f.Stored("a", "ownership"), "ABC_")
}

func TestACallbackThatKeepsFailingIsGivenUp(t *testing.T) {
	f := ingesttest.WithFileSink(t, "broken-1", "broken-2", "broken-3", "broken-4")
	f.TopKeys = ingesttest.TagsCallback(t, os.Args[0])
	// On this clock, each call takes a minute or more.
	var minutes atomic.Int64
	f.Options.Now = func() time.Time { return time.Unix(60*minutes.Add(1), 0) }

	f.RunFailing("get_tags_to_add: not asked any more, since it keeps failing", "the vault is sealed")
}
