package ingest

import (
	"bytes"
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"topiclens/model"
)

const (
	stateful = "stateful_ingestion: {enabled: true}"
	removed  = `{"removed":true}`
	present  = `{"removed":false}`
	tagsAB   = `{"tags":[{"tag":"urn:li:tag:a"},{"tag":"urn:li:tag:b"}]}`
)

func liveWithState(t *testing.T, topics ...string) *world {
	t.Helper()
	w := live(t, topics...)
	w.config, w.top = stateful, "pipeline_name: p"
	return w
}

func (w *world) checkpoint() string {
	return w.server.Get("urn:li:dataJob:(urn:li:dataFlow:(datahub,p,prod),ingest_from_kafka_source)", "datahubIngestionCheckpoint")
}

// refuse makes the catalogue reject the writes that hold a text.
func (w *world) refuse(text string) {
	w.server.Intercept(func(_ http.Header, r *http.Request, body []byte) int {
		if strings.Contains(r.URL.RawQuery, "ingestProposal") && bytes.Contains(body, []byte(text)) {
			return http.StatusUnprocessableEntity
		}
		return 0
	})
}

func TestATagThatAPersonAddedSurvivesAndOursIsWithdrawn(t *testing.T) {
	w := live(t, "pay")
	w.annotate("pay", `"tags":["a"]`)
	w.run()
	w.server.Set(urn("pay"), "globalTags", tagsAB)
	w.run()
	same(t, w.stored("pay", "globalTags"), tagsAB)

	w.annotate("pay", `"tags":[]`)
	w.run()
	same(t, w.stored("pay", "globalTags"), `{"tags":[{"tag":"urn:li:tag:b"}]}`)
}

func TestOverrideReplacesWithoutReadingUnlessATransformerPatches(t *testing.T) {
	w := live(t, "pay")
	w.annotate("pay", `"tags":["a"]`)
	w.server.Set(urn("pay"), "globalTags", tagsAB)
	w.config = "write_semantics: OVERRIDE"
	w.top = "transformers: [{type: simple_add_dataset_tags, config: {semantics: PATCH, tag_urns: ['urn:li:tag:c']}}]"
	w.run()
	contains(t, w.stored("pay", "globalTags"), "tag:a", "tag:b", "tag:c")

	before := len(w.server.Requests())
	w.top = ""
	w.run()
	same(t, w.stored("pay", "globalTags"), `{"tags":[{"tag":"urn:li:tag:a"}]}`)
	lacks(t, fmt.Sprint(w.server.Requests()[before:]), "batchGet", "entitiesV2")
}

func TestAPatchingTransformerPutsTheServersEntriesIntoAFile(t *testing.T) {
	w := newWorld(t, []string{"pay", "ship"})
	w.server.Set(urn("pay"), "globalTags", tagsAB)
	w.server.Set(urn("ship"), "globalTags", `{"tags":[{"tag":"urn:li:tag:b","context":"why"}]}`)
	w.top = fmt.Sprintf("datahub_api: {server: %q}, ", w.server.URL) +
		"transformers: [{type: simple_add_dataset_tags, config: {semantics: PATCH, tag_urns: ['urn:li:tag:a']}}]"
	w.run()
	same(t, w.output()["pay"]["globalTags"], tagsAB)
	same(t, w.output()["ship"]["globalTags"], `{"tags":[{"context":"why","tag":"urn:li:tag:b"},{"tag":"urn:li:tag:a"}]}`)
}

func TestDomainsAreFoundByNameAndCanYieldToTheServers(t *testing.T) {
	w := live(t, "pay", "ship")
	w.server.Set("urn:li:domain:s1", "domainProperties", `{"name":"Sales"}`)
	w.server.Set(urn("ship"), "domains", `{"domains":["urn:li:domain:ops"]}`)
	w.top = "transformers: [{type: simple_add_domain, config: {domains: [Sales], on_conflict: DO_NOTHING}}]"
	for range 2 {
		w.run()
		same(t, w.stored("pay", "domains"), `{"domains":["urn:li:domain:s1"]}`)
		same(t, w.stored("ship", "domains"), `{"domains":["urn:li:domain:ops"]}`)
	}
}

func TestACatalogueThatCannotBeReadIsNotWritten(t *testing.T) {
	w := live(t, "pay")
	w.server.Intercept(func(_ http.Header, r *http.Request, _ []byte) int {
		if r.URL.Path == "/config" || r.URL.Path == "/aspects" {
			return 0
		}
		return http.StatusForbidden
	})
	w.fail("403")
	same(t, len(w.server.Writes()), 0)
}

func TestOnlyATopicThatIsGoneOrExcludedIsRemoved(t *testing.T) {
	w := liveWithState(t, "a", "b", "c")
	w.run()
	w.delete("a")
	w.config += ", topic_patterns: {deny: [b]}"
	same(t, fmt.Sprint(w.run().Removed), fmt.Sprint([]string{urn("a"), urn("b")}))
	same(t, w.stored("a", "status")+w.stored("b", "status")+w.stored("c", "status"), removed+removed+present)

	w.config = stateful
	same(t, len(w.run().Removed), 0)
	same(t, w.stored("b", "status"), present)
}

func TestNothingIsRemovedAfterAFailureAnEmptyListingOrALargeDrop(t *testing.T) {
	for name, c := range map[string]struct {
		harm func(*world)
		says string
	}{
		"a large drop":     {func(w *world) { w.config += ", topic_patterns: {allow: [b]}" }, "fail_safe_threshold"},
		"an empty listing": {func(w *world) { w.config += ", topic_patterns: {allow: [none]}" }, "found no topic"},
		"a failure midway": {func(w *world) { w.breakRegistry("/subjects/c-value") }, "the run had failures"},
		"a refused write":  {func(w *world) { w.refuse(urn("e")) }, "the run had failures"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := liveWithState(t, "a", "b", "c", "d", "e")
			w.run()
			w.delete("a")
			c.harm(w)
			w.fail(c.says)
			same(t, w.stored("a", "status")+w.stored("c", "status"), present+present)

			w.config = stateful
			w.server.Intercept(nil)
			w.Registry.ClearInterceptors()
			same(t, fmt.Sprint(w.run().Removed), "["+urn("a")+"]")
		})
	}
}

func TestARefusedLastProposalFailsTheRunIsLoggedAndSavesNoState(t *testing.T) {
	w := liveWithState(t, "pay")
	w.annotate("pay", `"tags":["last"]`)
	w.top += fmt.Sprintf(", failure_log: {enabled: true, log_config: {filename: %q}}", w.file)
	w.refuse("tagKey")
	same(t, len(w.fail("422").Sink.Failures), 1)
	same(t, w.stored("pay", "status"), present)
	same(t, w.checkpoint(), "")
	same(t, w.output().names(), "urn:li:tag:last")
}

func TestAPreviewLeavesTheStateAlone(t *testing.T) {
	w := liveWithState(t, "a", "b", "c")
	w.run()
	before := w.checkpoint()
	w.delete("c")
	w.options.Preview, w.options.Seed = 100, 1
	w.run()
	same(t, w.checkpoint(), before)
	same(t, w.stored("c", "status"), present)
}

func TestStateInAFileWritesRemovalsToTheFileSink(t *testing.T) {
	w := newWorld(t, []string{"a", "b"})
	w.config = fmt.Sprintf("stateful_ingestion: {enabled: true, state_provider: {type: file, config: {filename: %q}}}", filepath.Join(t.TempDir(), "state.json"))
	w.top = "pipeline_name: p"
	w.run()
	w.delete("a")
	w.run()
	same(t, fmt.Sprint(w.output()["a"]), "map[status:"+removed+"]")
}

func outline(entries []Entry) string {
	var lines []string
	for _, e := range entries {
		parts := []string{string(e.Action) + " " + e.Topic}
		for _, change := range e.Changes {
			if e.Action != model.Create && change.What != "aspect" {
				parts = append(parts, change.Sign+change.What+" "+change.Name)
			}
		}
		lines = append(lines, strings.Join(parts, ", "))
	}
	return strings.Join(lines, "; ")
}

func TestAPlanSaysWhatTheRunThenDoesAndWritesNothing(t *testing.T) {
	w := liveWithState(t, "gone", "grown", "same")
	w.annotate("grown", `"tags":["a"]`)
	w.run()
	w.delete("gone")
	w.Topic("new", 1)
	w.server.Set(urn("grown"), "globalTags", tagsAB)
	w.Avro("grown-value", `{"type":"record","name":"R","fields":[{"name":"id","type":"long"},{"name":"note","type":"string"}]}`)

	writes := len(w.server.Writes())
	plan, planned := PlanRun(t.Context(), w.recipe(), w.options)
	same(t, outline(plan.Entries), "update grown, +field note, -tag a, =tag b; create new; same same; remove gone")
	same(t, len(w.server.Writes()), writes)
	same(t, fmt.Sprint(w.run().Datasets), fmt.Sprint(planned.Datasets))
}
