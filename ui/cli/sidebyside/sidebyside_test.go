// Package sidebyside_test times the built binary beside DataHub and kcat on a real broker. Run it with .ci/bench.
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

// cost is what one run of a program took.
type cost struct{ seconds, mebibytes float64 }

// measure runs a program once, and returns what it printed too.
func measure(b *testing.B, command ...string) (cost, string) {
	file := filepath.Join(b.TempDir(), "memory")
	// A child of this process would count this one's memory as its own.
	run := exec.CommandContext(b.Context(), "time", append([]string{"-f", "%M", "-o", file}, command...)...)
	run.Env = append(os.Environ(), "XDG_STATE_HOME="+filepath.Dir(file))
	start := time.Now()
	printed, err := run.CombinedOutput()
	took := time.Since(start)
	if err != nil {
		b.Fatalf("%v: %v\n%s", command, err, printed[max(0, len(printed)-2000):])
	}
	var kibibytes float64
	if _, err := fmt.Sscan(read(b, file), &kibibytes); err != nil {
		b.Fatal(err)
	}
	return cost{took.Seconds(), kibibytes / 1024}, string(printed)
}

// typical is the median time and the greatest memory.
func typical(costs []cost) cost {
	slices.SortFunc(costs, func(a, b cost) int { return cmp.Compare(a.seconds, b.seconds) })
	largest := slices.MaxFunc(costs, func(a, b cost) int { return cmp.Compare(a.mebibytes, b.mebibytes) })
	return cost{costs[len(costs)/2].seconds, largest.mebibytes}
}

func read(b *testing.B, file string) string {
	data, err := os.ReadFile(file)
	if err != nil {
		b.Fatal(err)
	}
	return string(data)
}

func report(b *testing.B, who string, c cost) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(c.seconds, who+"-s")
	b.ReportMetric(c.mebibytes, who+"-MiB")
}

const (
	runs = 5
	all  = "include_field_quantiles: true, include_field_histogram: true, include_field_distinct_value_frequencies: true"
)

// ingest runs one recipe through topiclens and, if asked, DataHub. Each must write want aspects of that name.
func (e *estate) ingest(b *testing.B, pattern, profiling, aspect string, want int, compare bool) {
	recipe, out := filepath.Join(b.TempDir(), "recipe.yml"), filepath.Join(b.TempDir(), "out.json")
	err := os.WriteFile(recipe, fmt.Appendf(nil, `source:
  type: kafka
  config:
    connection: {bootstrap: '%s', schema_registry_url: '%s'}
    topic_patterns: {allow: ['%s']}
    profiling: {%s}
sink: {type: file, config: {filename: '%s'}}
`, e.bootstrap, e.registry.URL(), pattern, cmp.Or(profiling, "enabled: false"), out), 0o600)
	if err != nil {
		b.Fatal(err)
	}
	run := func(who string, runs int) cost {
		costs := make([]cost, runs)
		for i := range costs {
			costs[i], _ = measure(b, who, "ingest", "-c", recipe)
			if got := strings.Count(read(b, out), `"aspectName": "`+aspect+`"`); got != want {
				b.Fatalf("%s wrote %d of %s, want %d", who, got, aspect, want)
			}
		}
		report(b, who, typical(costs))
		return typical(costs)
	}
	if ours := run("topiclens", runs); compare {
		b.ReportMetric(run("datahub", 1).seconds/ours.seconds, "times-as-fast")
	}
}

// profile reads a whole topic with topiclens, and fetches it with kcat.
func (e *estate) profile(b *testing.B, format string, records int) {
	topic := fmt.Sprintf("big.%s%d", format, records)
	e.seed(b, format, 4, records, topic)
	// They take turns, so that a busy spell of the machine slows both.
	fetches, profiles := make([]cost, runs), make([]cost, runs)
	for i := range runs {
		fetches[i], _ = measure(b, "kcat", "-b", e.bootstrap, "-C", "-t", topic, "-e", "-q", "-f", "",
			"-X", "fetch.wait.max.ms=10", "-X", "queued.min.messages=1000000", "-X", "queued.max.messages.kbytes=1000000")
		var output string
		profiles[i], output = measure(b, "topiclens", "-b", e.bootstrap, "-r", e.registry.URL(), "profile", topic, "--all", "--json")
		if want := fmt.Sprintf(`"decoded": %d,`, records); !strings.Contains(output, want) {
			b.Fatalf("the profile lacks %s", want)
		}
	}
	floor, ours := typical(fetches), typical(profiles)
	report(b, "topiclens", ours)
	b.ReportMetric(floor.seconds, "kcat-s")
	b.ReportMetric(ours.seconds/floor.seconds, "times-kcat")
}

func BenchmarkSideBySide(b *testing.B) {
	e := newEstate(b)
	topics := func(from, to int) (names []string) {
		for n := from; n < to; n++ {
			names = append(names, fmt.Sprintf("bench.t%04d", n))
		}
		return names
	}
	catalogue := func(count int, delay time.Duration, compare bool) func(*testing.B) {
		return func(b *testing.B) {
			e.seed(b, "avro", 1, 1000, topics(0, 200)...)
			e.seed(b, "avro", 1, 0, topics(200, count)...)
			e.delay.Store(int64(delay))
			defer e.delay.Store(0)
			e.ingest(b, `bench\.`, "", "schemaMetadata", count, compare)
		}
	}
	for _, format := range []string{"avro", "json", "protobuf"} {
		b.Run("million-"+format, func(b *testing.B) { e.profile(b, format, 1_000_000) })
	}
	b.Run("catalogue-1000", catalogue(1000, 0, true))
	b.Run("catalogue-1000-slow-registry", catalogue(1000, 20*time.Millisecond, true))
	b.Run("profile-200", func(b *testing.B) {
		e.seed(b, "avro", 1, 1000, topics(0, 200)...)
		e.ingest(b, `bench\.t0[01]`, "enabled: true, sample_size: 1000, "+all, "datasetProfile", 200, true)
	})
	b.Run("profile-100000-records", func(b *testing.B) {
		e.seed(b, "avro", 4, 1_000_000, "big.avro1000000")
		e.ingest(b, `big\.avro1000000$`, "enabled: true, sampling_strategy: full, sample_size: 100000, batch_size: 1000, max_sample_time_seconds: 600, "+all, "datasetProfile", 1, true)
	})
	b.Run("tenfold-records", func(b *testing.B) { e.profile(b, "avro", 10_000_000) })
	b.Run("tenfold-topics", catalogue(10_000, 0, false))
}
