package sidebyside_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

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
