package ingest

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"topiclens/export/state"
)

const (
	copyJob  = "urn:li:dataJob:(urn:li:dataFlow:(flink,copy,PROD),copy)"
	idPath   = ",[version=2.0].[type=R].[type=long].id)"
	edgesKey = "dataJobInputOutput"
)

// declared is the path of the file that declare writes.
func (w *world) declared() string { return w.file + ".jobs.yml" }

func (w *world) declare(jobs string) {
	w.t.Helper()
	same(w.t, os.WriteFile(w.declared(), []byte("jobs: ["+jobs+"]"), 0o600), nil)
}

func copying(from string) string {
	return "{name: copy, platform: flink, inputs: " + from + ", outputs: [{topic: out, fields: {ID: id}}]}"
}

func TestLineageIsExportedOnlyWhenAskedFor(t *testing.T) {
	t.Parallel()
	w := newWorld(t, []string{"a", "out"})
	w.Commit(t.Context(), "reader", "a", 0)
	w.run()
	same(t, w.output().names(), "a out")

	w.config = "lineage: {declared: " + w.declared() + ", consumer_groups: true}"
	w.declare(copying("a") + ", {name: load, inputs: a, outputs: [{platform: ClickHouse, name: 'db.t(1)', fields: {x: id, y: nope}}]}")
	contains(t, said(&w.run().Warnings), "the topic's schema lacks", "a nope")
	out, first := w.output(), readFile(t, w.file)
	same(t, out[copyJob][edgesKey], `{"inputDatasets":["`+urn("a")+`"],"outputDatasets":["`+urn("out")+`"],"fineGrainedLineages":[{"upstreamType":"FIELD_SET",`+
		`"upstreams":["urn:li:schemaField:(`+urn("a")+idPath+`"],"downstreamType":"FIELD","downstreams":["urn:li:schemaField:(`+urn("out")+idPath+`"],"confidenceScore":1}]}`)
	contains(t, first, "urn:li:schemaField:(urn:li:dataset:(urn:li:dataPlatform:clickhouse,db.t%281%29,PROD),x)", "urn:li:dataFlow:(kafka,reader,PROD)")
	w.run()
	same(t, readFile(t, w.file), first)

	// Of this many shards, one has no job but that one.
	shard := state.Shard{Count: state.MaxShards}
	for !shard.Owns(copyJob) {
		shard.Index++
	}
	w.options.shard = shard
	w.run()
	same(t, w.output().names(), "urn:li:dataFlow:(flink,copy,PROD) "+copyJob)
}

func TestLineageLeavesDeniedTopicsOut(t *testing.T) {
	t.Parallel()
	w := newWorld(t, []string{"secret", "out"})
	w.Commit(t.Context(), "spy", "secret", 0)
	w.config = "topic_patterns: {deny: [secret]}, lineage: {declared: " + w.declared() + ", consumer_groups: true}"
	w.declare(copying("secret"))
	w.run()
	lacks(t, readFile(t, w.file), "secret", "spy")
	contains(t, w.output()[copyJob][edgesKey], urn("out"))
}

func TestLineageWithdrawsOnlyItsOwnEdgesAndOnlyWhenSure(t *testing.T) {
	t.Parallel()
	w := live(t, "a", "b", "out")
	w.config = "lineage: {declared: " + w.declared() + "}"
	w.declare(copying("a"))
	w.run()
	var edges map[string][]any
	if err := json.Unmarshal([]byte(w.server.Get(copyJob, edgesKey)), &edges); err != nil {
		t.Fatal(err)
	}
	edges["inputDatasets"] = append(edges["inputDatasets"], urn("typed"))
	edges["outputDatasetEdges"] = []any{map[string]any{"destinationUrn": urn("drawn")}}
	edges["fineGrainedLineages"] = append(edges["fineGrainedLineages"], map[string]any{"upstreams": []string{"theirs"}})
	edited, _ := json.Marshal(edges)
	w.server.Set(copyJob, edgesKey, string(edited))

	w.declare(copying("b"))
	w.config = "lineage: {declared: " + w.declared() + ", openlineage: [{path: gone.json}]}"
	w.fail("cannot read gone.json")
	contains(t, w.server.Get(copyJob, edgesKey), urn("a")+`"`, urn("a")+idPath, urn("b")+idPath)

	w.config = "lineage: {declared: " + w.declared() + "}"
	w.run()
	contains(t, w.server.Get(copyJob, edgesKey), urn("b")+idPath, "typed", "drawn", "theirs")
	lacks(t, w.server.Get(copyJob, edgesKey), urn("a"))
	plan, _ := PlanRun(t.Context(), w.recipe(), w.options)
	same(t, string(plan.Entries[slices.IndexFunc(plan.Entries, func(e Entry) bool { return e.URN == copyJob })].Action), "same")

	before := w.server.Get(copyJob, edgesKey)
	w.declare("")
	w.run()
	same(t, w.server.Get(copyJob, edgesKey), before)
}

func TestAfterAFailureLineageReplacesNothingEvenWhenOverriding(t *testing.T) {
	t.Parallel()
	w := live(t, "a", "b", "out")
	w.config = "write_semantics: OVERRIDE, lineage: {declared: " + w.declared() + "}"
	w.declare(copying("a"))
	w.run()
	w.declare(copying("b"))
	w.config = strings.Replace(w.config, "declared:", "openlineage: [{path: gone.json}], declared:", 1)
	w.fail("gone.json")
	contains(t, w.server.Get(copyJob, edgesKey), urn("a"))
}
