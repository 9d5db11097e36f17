// Package sidebyside_test times the built binary beside DataHub, kcat, DuckDB and datacontract-cli on a real broker.
// Run it with .ci/bench. A program that fails, or whose output is incomplete, fails the benchmark.
package sidebyside_test

import (
	"testing"
	"time"
)

// runs is how often topiclens and kcat are timed. DataHub takes so long that it runs once.
const runs = 5

const million = 1_000_000

// allStatistics turns on the statistics that a recipe leaves off by default.
const allStatistics = "include_field_quantiles: true, include_field_histogram: true, " +
	"include_field_distinct_value_frequencies: true"

var (
	smallTopic = topicSpec{format: "avro", partitions: 1, records: 1000}
	emptyTopic = topicSpec{format: "avro", partitions: 1}
)

func BenchmarkSideBySide(b *testing.B) {
	c := newCluster(b)
	scans := []struct {
		name    string
		job     scanJob
		formats []string
	}{
		{"profile", profileJob(million), []string{"avro", "json", "protobuf"}},
		{"filter", filterJob, []string{"avro", "json"}},
		{"text", textJob, []string{"avro", "json"}},
		{"digits", digitsJob, []string{"avro", "json"}},
		{"group", groupJob, []string{"avro", "json"}},
		{"changes", changesJob, []string{"avro", "json"}},
	}
	for _, scan := range scans {
		for _, format := range scan.formats {
			b.Run("million-"+scan.name+"-"+format, func(b *testing.B) {
				compareWithKcat(b, c, seedLargeTopic(b, c, format, million), scan.job)
			})
		}
	}
	b.Run("million-group-duckdb", func(b *testing.B) { compareWithDuckDB(b, c, seedLargeTopic(b, c, "json", million)) })
	b.Run("million-contract", func(b *testing.B) { compareWithDataContract(b, c) })
	b.Run("catalogue-1000", func(b *testing.B) {
		compareWithDataHub(b, c, seedCatalogue(b, c, 1000))
	})
	b.Run("catalogue-1000-slow-registry", func(b *testing.B) {
		job := seedCatalogue(b, c, 1000)
		c.registryDelay.Store(int64(20 * time.Millisecond))
		defer c.registryDelay.Store(0)
		compareWithDataHub(b, c, job)
	})
	b.Run("profile-200", func(b *testing.B) {
		c.seed(b, smallTopic, topicNames(0, 200)...)
		compareWithDataHub(b, c, ingestJob{
			topicPattern: `bench\.t0[01]`,
			profiling:    "enabled: true, sample_size: 1000, " + allStatistics,
			wantAspect:   "datasetProfile",
			wantCount:    200,
		})
	})
	b.Run("profile-100000-records", func(b *testing.B) {
		seedLargeTopic(b, c, "avro", million)
		compareWithDataHub(b, c, ingestJob{
			topicPattern: `big\.avro1000000$`,
			profiling: "enabled: true, sampling_strategy: full, sample_size: 100000, batch_size: 1000, " +
				"max_sample_time_seconds: 600, " + allStatistics,
			wantAspect: "datasetProfile",
			wantCount:  1,
		})
	})
	b.Run("follow", func(b *testing.B) { timeKeysWhileFollowing(b, c) })
	b.Run("tenfold-records", func(b *testing.B) {
		compareWithKcat(b, c, seedLargeTopic(b, c, "avro", 10*million), profileJob(10*million))
	})
	b.Run("tenfold-topics", func(b *testing.B) {
		timeIngest(b, c, seedCatalogue(b, c, 10_000), "topiclens", runs)
	})
}
