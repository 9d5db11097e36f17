package sidebyside_test

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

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

// summarize returns the best time, since other work on the machine can only add to it, and the greatest memory.
func summarize(costs []cost) cost {
	fastest := slices.MinFunc(costs, func(a, b cost) int { return cmp.Compare(a.seconds, b.seconds) })
	largest := slices.MaxFunc(costs, func(a, b cost) int { return cmp.Compare(a.mebibytes, b.mebibytes) })
	return cost{seconds: fastest.seconds, mebibytes: largest.mebibytes}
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
