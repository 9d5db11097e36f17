// Package sidebyside_test times the built binary beside DataHub, kcat and datacontract-cli on a real broker.
// Run it with .ci/bench. A program that fails, or whose output is incomplete, fails the benchmark.
package sidebyside_test

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// runs is how often topiclens and kcat are timed. DataHub takes so long that it runs once.
const runs = 5

// allStatistics turns on the statistics that a recipe leaves off by default.
const allStatistics = "include_field_quantiles: true, include_field_histogram: true, " +
	"include_field_distinct_value_frequencies: true"

var (
	smallTopic = topicSpec{format: "avro", partitions: 1, records: 1000}
	emptyTopic = topicSpec{format: "avro", partitions: 1}
)

func BenchmarkSideBySide(b *testing.B) {
	c := newCluster(b)
	for _, format := range []string{"avro", "json", "protobuf"} {
		b.Run("million-"+format, func(b *testing.B) { compareWithKcat(b, c, format, 1_000_000) })
	}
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
		seedLargeTopic(b, c, "avro", 1_000_000)
		compareWithDataHub(b, c, ingestJob{
			topicPattern: `big\.avro1000000$`,
			profiling: "enabled: true, sampling_strategy: full, sample_size: 100000, batch_size: 1000, " +
				"max_sample_time_seconds: 600, " + allStatistics,
			wantAspect: "datasetProfile",
			wantCount:  1,
		})
	})
	b.Run("follow", func(b *testing.B) { timeKeysWhileFollowing(b, c) })
	b.Run("tenfold-records", func(b *testing.B) { compareWithKcat(b, c, "avro", 10_000_000) })
	b.Run("tenfold-topics", func(b *testing.B) {
		timeIngest(b, c, seedCatalogue(b, c, 10_000), "topiclens", runs)
	})
}

// topicNames returns the names of the small topics from first up to, but not including, end.
func topicNames(first, end int) []string {
	var names []string
	for n := first; n < end; n++ {
		names = append(names, fmt.Sprintf("bench.t%04d", n))
	}
	return names
}

// seedCatalogue seeds count topics, of which 200 have records. It returns the job that ingests their schemas.
func seedCatalogue(b *testing.B, c *cluster, count int) ingestJob {
	c.seed(b, smallTopic, topicNames(0, 200)...)
	c.seed(b, emptyTopic, topicNames(200, count)...)
	return ingestJob{
		topicPattern: `bench\.`,
		profiling:    "enabled: false",
		wantAspect:   "schemaMetadata",
		wantCount:    count,
	}
}

// seedLargeTopic seeds a topic of four partitions, and returns its name.
func seedLargeTopic(b *testing.B, c *cluster, format string, records int) string {
	topic := fmt.Sprintf("big.%s%d", format, records)
	c.seed(b, topicSpec{format: format, partitions: 4, records: records}, topic)
	return topic
}

// ingestJob is a recipe, and what a run of it must write.
type ingestJob struct {
	topicPattern string
	// profiling is the content of the recipe's section of that name.
	profiling  string
	wantAspect string
	wantCount  int
}

// compareWithDataHub runs the same recipe through topiclens and DataHub.
func compareWithDataHub(b *testing.B, c *cluster, job ingestJob) {
	topiclens := timeIngest(b, c, job, "topiclens", runs)
	datahub := timeIngest(b, c, job, "datahub", 1)
	b.ReportMetric(datahub.seconds/topiclens.seconds, "times-as-fast")
}

// timeIngest runs a job through a program count times, and reports and returns its cost.
func timeIngest(b *testing.B, c *cluster, job ingestJob, program string, count int) cost {
	dir := b.TempDir()
	recipeFile := filepath.Join(dir, "recipe.yml")
	outputFile := filepath.Join(dir, "out.json")
	recipe := fmt.Sprintf(`source:
  type: kafka
  config:
    connection: {bootstrap: '%s', schema_registry_url: '%s'}
    topic_patterns: {allow: ['%s']}
    profiling: {%s}
sink: {type: file, config: {filename: '%s'}}
`, c.bootstrap, c.registry.URL(), job.topicPattern, job.profiling, outputFile)
	check(b, os.WriteFile(recipeFile, []byte(recipe), 0o600))

	costs := make([]cost, count)
	for i := range costs {
		costs[i], _ = measure(b, program, "ingest", "-c", recipeFile)
		got := strings.Count(readFile(b, outputFile), `"aspectName": "`+job.wantAspect+`"`)
		if got != job.wantCount {
			b.Fatalf("%s wrote %d of %s, want %d", program, got, job.wantAspect, job.wantCount)
		}
	}
	summary := summarize(costs)
	report(b, program, summary)
	return summary
}

// compareWithKcat profiles a whole topic with topiclens, and only fetches it with kcat.
func compareWithKcat(b *testing.B, c *cluster, format string, records int) {
	topic := seedLargeTopic(b, c, format, records)
	fetch := []string{
		"kcat", "-b", c.bootstrap, "-C", "-t", topic, "-e", "-q", "-f", "",
		"-X", "fetch.wait.max.ms=10",
		"-X", "queued.min.messages=1000000",
		"-X", "queued.max.messages.kbytes=1000000",
	}
	profile := []string{"topiclens", "-b", c.bootstrap, "-r", c.registry.URL(), "profile", topic, "--all", "--json"}
	want := fmt.Sprintf(`"decoded": %d,`, records)

	// The two alternate, so that a busy period of the machine slows both.
	var fetchCosts, profileCosts []cost
	for range runs {
		fetchCost, _ := measure(b, fetch...)
		fetchCosts = append(fetchCosts, fetchCost)

		profileCost, output := measure(b, profile...)
		profileCosts = append(profileCosts, profileCost)
		if !strings.Contains(output, want) {
			b.Fatalf("the profile does not have %s", want)
		}
	}

	kcat := summarize(fetchCosts)
	topiclens := summarize(profileCosts)
	report(b, "topiclens", topiclens)
	b.ReportMetric(kcat.seconds, "kcat-s")
	b.ReportMetric(topiclens.seconds/kcat.seconds, "times-kcat")
}

// cost is the time and the peak memory of one run of a program.
type cost struct {
	seconds   float64
	mebibytes float64
}

// measure runs a program once, and returns its cost and its output.
func measure(b *testing.B, command ...string) (cost, string) {
	// GNU time measures the memory, because a direct child would count this process's memory as its own.
	dir := b.TempDir()
	memoryFile := filepath.Join(dir, "memory")
	args := append([]string{"-f", "%M", "-o", memoryFile}, command...)
	cmd := exec.CommandContext(b.Context(), "time", args...)
	cmd.Env = append(os.Environ(), "XDG_STATE_HOME="+dir)

	start := time.Now()
	output, err := cmd.CombinedOutput()
	elapsed := time.Since(start)
	if err != nil {
		tail := output[max(0, len(output)-2000):]
		b.Fatalf("%v: %v\n%s", command, err, tail)
	}

	var kibibytes float64
	_, err = fmt.Sscan(readFile(b, memoryFile), &kibibytes)
	check(b, err)
	return cost{seconds: elapsed.Seconds(), mebibytes: kibibytes / 1024}, string(output)
}

// summarize returns the median time and the greatest memory.
func summarize(costs []cost) cost {
	slices.SortFunc(costs, func(a, b cost) int { return cmp.Compare(a.seconds, b.seconds) })
	median := costs[len(costs)/2]
	largest := slices.MaxFunc(costs, func(a, b cost) int { return cmp.Compare(a.mebibytes, b.mebibytes) })
	return cost{seconds: median.seconds, mebibytes: largest.mebibytes}
}

func report(b *testing.B, program string, c cost) {
	b.ReportMetric(0, "ns/op") // hides the benchmark's own time, which includes seeding
	b.ReportMetric(c.seconds, program+"-s")
	b.ReportMetric(c.mebibytes, program+"-MiB")
}

func readFile(b *testing.B, path string) string {
	b.Helper()
	data, err := os.ReadFile(path)
	check(b, err)
	return string(data)
}

func check(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}
