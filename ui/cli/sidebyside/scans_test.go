package sidebyside_test

import (
	"fmt"
	"strings"
	"testing"
)

// scanJob is a command that reads one large topic, and a text that it prints only if it has read what it should.
type scanJob struct {
	command string
	flags   []string
	want    string
}

// profileJob returns the job that profiles all of so many records.
func profileJob(records int) scanJob {
	return scanJob{
		command: "profile",
		flags:   []string{"--all", "--json"},
		want:    fmt.Sprintf(`"decoded": %d,`, records),
	}
}

// These jobs are for a million records. The searches match none, so that printing is not timed.
var (
	filterJob = scanJob{
		command: "records",
		flags:   []string{"--all", "--where", "string_2 = nowhere"},
		want:    "no match in 1,000,000",
	}
	textJob = scanJob{
		command: "records",
		flags:   []string{"--all", "--where", "nowhere"},
		want:    "no match in 1,000,000",
	}
	digitsJob = scanJob{
		command: "records",
		flags:   []string{"--all", "--where", "9876543210"},
		want:    "no match in 1,000,000",
	}
	groupJob = scanJob{
		command: "query",
		flags:   []string{"--by", "optional_2", "--agg", "sum(double_1)", "--json"},
		want:    `"counted": 1000000,`,
	}
	changesJob = scanJob{
		command: "changes",
		flags:   []string{"--json"},
		want:    `"partial": []`,
	}
)

// seedLargeTopic seeds a topic of four partitions, and returns its name.
func seedLargeTopic(b *testing.B, c *cluster, format string, records int) string {
	topic := fmt.Sprintf("big.%s%d", format, records)
	c.seed(b, topicSpec{format: format, partitions: 4, records: records}, topic)
	return topic
}

// compareWithKcat runs a job with topiclens, and only fetches the topic with kcat.
func compareWithKcat(b *testing.B, c *cluster, topic string, job scanJob) {
	compareScan(b, c, topic, job, "kcat", kcatCommand(c, topic, ""))
}

// duckDBScript is groupJob over the JSON lines of its standard input.
const duckDBScript = `import duckdb
rows = duckdb.sql("""select optional_2, sum(double_1), count(*) from read_json('/dev/stdin',
  format='newline_delimited', columns={optional_2: 'varchar', double_1: 'double'}) group by 1""").fetchall()
assert sum(row[2] for row in rows) == 1000000`

// compareWithDuckDB groups a topic of JSON with topiclens, and by piping kcat's output to DuckDB.
func compareWithDuckDB(b *testing.B, c *cluster, topic string) {
	pipeline := []string{"sh", "-c", `script=$1; shift; "$@" | python-duckdb -c "$script"`, "sh", duckDBScript}
	compareScan(b, c, topic, groupJob, "duckdb", append(pipeline, kcatCommand(c, topic, `%s\n`)...))
}

// kcatCommand fetches a whole topic, with the settings that make kcat fastest, and prints each record in a format.
func kcatCommand(c *cluster, topic, format string) []string {
	return []string{
		"kcat", "-b", c.bootstrap, "-C", "-t", topic, "-e", "-q", "-f", format,
		"-X", "fetch.wait.max.ms=10",
		"-X", "queued.min.messages=1000000",
		"-X", "queued.max.messages.kbytes=1000000",
	}
}

// compareScan times a job beside another program's command. They take turns, so that a busy period slows both.
func compareScan(b *testing.B, c *cluster, topic string, job scanJob, peerName string, peerCommand []string) {
	command := []string{"topiclens", "-b", c.bootstrap, "-r", c.registry.URL(), job.command, topic}
	command = append(command, job.flags...)

	var peerCosts, ourCosts []cost
	for range runs {
		peerCost, _ := measure(b, peerCommand...)
		peerCosts = append(peerCosts, peerCost)

		ourCost, output := measure(b, command...)
		ourCosts = append(ourCosts, ourCost)
		if !strings.Contains(output, job.want) {
			b.Fatalf("%v did not print %s", command, job.want)
		}
	}

	peer := summarize(peerCosts)
	ours := summarize(ourCosts)
	report(b, "topiclens", ours)
	b.ReportMetric(peer.seconds, peerName+"-s")
	b.ReportMetric(ours.seconds/peer.seconds, "times-"+peerName)
}
