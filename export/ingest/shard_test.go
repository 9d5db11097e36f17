package ingest

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"topiclens/export/aspect"
	"topiclens/export/state"
	"topiclens/model/recipe"
)

var dozen = strings.Fields("a b c d e f g h i j k l")

// shards runs all shards of a count at once.
func (w *world) shards(count int) []*Report {
	w.t.Helper()
	reports := make([]*Report, count)
	var running sync.WaitGroup
	w.options.Seed++
	for index := range count {
		r, options := w.recipe(), w.options
		AsShard(state.Shard{Index: index, Count: count}, r, &options)
		running.Go(func() { reports[index] = Run(w.t.Context(), r, options) })
	}
	running.Wait()
	for _, report := range reports {
		if report.Failed() {
			w.t.Fatalf("shard %s failed: %v", report.Shard, report.Failures.List())
		}
	}
	return reports
}

func removedBy(reports []*Report) string {
	var names []string
	for _, report := range reports {
		for _, urn := range report.Removed {
			names = append(names, aspect.DatasetName(urn))
		}
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}

func TestTheShardsUnionIsTheUnshardedOutput(t *testing.T) {
	t.Parallel()
	w := newWorld(t, append([]string{"out", "Out", "denied"}, dozen...))
	for _, topic := range dozen {
		w.annotate(topic, `"tags":["shared"]`)
		w.Commit(t.Context(), "reader-"+topic, topic, 0)
	}
	w.declare(copying("a"))
	w.config = "platform_instance: EU, convert_urns_to_lowercase: true, topic_patterns: {deny: [denied]}, " +
		"ingest_schemas_as_entities: true, lineage: {declared: " + w.declared() + ", consumer_groups: true}"
	w.run()
	whole, union := w.output(), output{}
	contains(t, whole.names(), "eu.a-value", copyJob, "reader-l", "urn:li:tag:shared")
	for _, report := range w.shards(3) {
		share := readOutput(t, report.Shard.File(w.file))
		for name, aspects := range share {
			shared := strings.HasPrefix(name, "urn:li:tag:") || strings.HasPrefix(name, "urn:li:dataFlow:")
			if union[name] != nil && !shared {
				t.Errorf("%s is in two shards", name)
			}
			same(t, fmt.Sprint(aspects), fmt.Sprint(whole[name]))
		}
		maps.Copy(union, share)
	}
	same(t, union.names(), whole.names())
}

func TestChangingTheNumberOfShardsRemovesOnlyDeletedTopics(t *testing.T) {
	for _, provider := range []string{"{type: datahub}", "{type: file, config: {filename: 'FILE'}}"} {
		t.Run(provider[7:11], func(t *testing.T) {
			t.Parallel()
			w := liveWithState(t, dozen...)
			w.config = "stateful_ingestion: {enabled: true, state_provider: " + strings.Replace(provider, "FILE", w.file, 1) + "}"
			w.run()
			for _, step := range []struct {
				count            int
				deleted, created string
			}{{3, "a", "m"}, {5, "b m", "n"}, {2, "c n", "a"}, {2, "", ""}, {1, "a d", ""}, {3, "", ""}} {
				w.delete(strings.Fields(step.deleted)...)
				for topic := range strings.FieldsSeq(step.created) {
					w.Topic(topic, 1)
				}
				same(t, removedBy(w.shards(step.count)), step.deleted)
			}
			for _, topic := range dozen {
				same(t, w.stored(topic, "status"), map[bool]string{true: removed, false: present}[topic < "e"])
			}
		})
	}
}

func TestAnEmptyShardSucceedsAndEachShardHasItsOwnSummary(t *testing.T) {
	t.Parallel()
	w := liveWithState(t, "a")
	w.top += ", run_id: nightly"
	w.options.ReportTo = ReportToDataHub
	for _, report := range w.shards(3) {
		same(t, said(&report.Warnings), "[]")
		contains(t, w.server.Get("urn:li:dataHubExecutionRequest:nightly"+report.Shard.Suffix(), "dataHubExecutionRequestResult"), "SUCCESS")
	}
	same(t, w.stored("a", "status"), present)
}

func TestAFailedShardHoldsBackOnlyItsOwnRemovals(t *testing.T) {
	t.Parallel()
	w := liveWithState(t, dozen...)
	w.shards(2)
	w.delete("a", "c") // of shards 0 and 1
	w.breakRegistry("/subjects/f-value")
	var reports []*Report
	for index := range 2 {
		r, options := w.recipe(), w.options
		AsShard(state.Shard{Index: index, Count: 2}, r, &options)
		reports = append(reports, Run(t.Context(), r, options))
	}
	same(t, removedBy(reports), "c")
	w.Registry.ClearInterceptors()
	same(t, removedBy(w.shards(3)), "a")
}

func TestAShardReplaysAsThatShard(t *testing.T) {
	t.Parallel()
	w := newWorld(t, dozen)
	w.config = fmt.Sprintf("lineage: {consumer_groups: true}, stateful_ingestion: {enabled: true, state_provider: {type: file, config: {filename: %q}}}", w.file+".state")
	w.top = "pipeline_name: p"
	for _, topic := range dozen[3:] {
		w.Commit(t.Context(), "reader-"+topic, topic, 0)
	}
	w.run()
	w.delete("a", "c")
	w.options.shard = state.Shard{Index: 1, Count: 2}
	recorded := tape(t.Context(), t, w)
	replayed := recorded.toFile(nil)
	same(t, said(&replayed.Failures), "[]")
	same(t, removedBy([]*Report{replayed}), "c")
	same(t, readFile(t, recorded.file), readFile(t, w.file))
}

func TestShardsWriteNoFileInCommon(t *testing.T) {
	r, err := recipe.Parse("r.yml", []byte(`{source: {type: kafka}, sink: {type: file, config: {filename: out.json}}, failure_log: {enabled: true},
  reporting: [{type: file, config: {filename: report}}], recording: {output_path: "s3://b/run.zip"}}`), nil)
	if err != nil {
		t.Fatal(err)
	}
	shard, options := state.Shard{Index: 1, Count: 3}, newWorld(t, nil).options
	options.ReportTo = "r.json"
	AsShard(shard, r, &options)
	same(t, fmt.Sprint([]string{r.Sink.File.Filename, r.FailureLog.File.Filename, r.Reporting[0].Filename, r.Recording.OutputPath, options.ReportTo}),
		"[out.shard-1-of-3.json failed_events.shard-1-of-3.json report.shard-1-of-3 s3://b/run.shard-1-of-3.zip r.shard-1-of-3.json]")
	for _, name := range []string{"", os.DevNull, t.TempDir(), "new" + string(filepath.Separator), "s3://b/folder"} {
		same(t, ShardFile(shard, name), name)
	}
}
