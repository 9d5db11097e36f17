package actions_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"topiclens/export/actions"
	"topiclens/kafka/kafkatest"
	"topiclens/model/recipe"
)

// asPipeline makes the test binary run the file that it holds, so that a test can kill it.
const asPipeline = "TOPICLENS_TEST_PIPELINE"

func TestMain(m *testing.M) {
	file := os.Getenv(asPipeline)
	if file == "" {
		m.Run()
		return
	}
	options := actions.Options{Stdout: os.Stdout, Log: slog.New(slog.NewTextHandler(os.Stdout, nil)), Now: time.Now}
	config, err := recipe.ParsePipeline("p.yml", []byte(file), nil, nil)
	if err != nil {
		panic(err)
	}
	p, err := actions.New(context.Background(), config, options)
	if err == nil {
		err = p.Run(context.Background())
	}
	panic(err)
}

func onBothKafkas(t *testing.T, test func(*testing.T, *world)) {
	t.Parallel()
	t.Run("kfake", func(t *testing.T) { t.Parallel(); test(t, newWorld(t, "")) })
	t.Run("Apache Kafka", func(t *testing.T) { t.Parallel(); test(t, newWorld(t, kafkatest.RealBootstrap(t))) })
}

// runAndKill runs a pipeline in a process of its own, and kills it at the first line for which enough is true.
func (w *world) runAndKill(enough func(line string) bool) {
	self, err := os.Executable()
	check(w.t, err)
	ctx, cancel := context.WithTimeout(w.t.Context(), time.Minute)
	defer cancel()
	command := exec.CommandContext(ctx, self)
	command.Env, command.Stderr = []string{asPipeline + "=" + w.file(hello)}, os.Stderr
	out, err := command.StdoutPipe()
	check(w.t, err)
	check(w.t, command.Start())
	killed := false
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if enough(lines.Text()) && !killed {
			killed = command.Process.Kill() == nil
		}
	}
	if err := command.Wait(); !killed {
		w.t.Fatalf("the pipeline ended, or never delivered the rest: %v", err)
	}
}

func TestKillsLoseNoEvent(t *testing.T) {
	onBothKafkas(t, func(t *testing.T, w *world) {
		// With an instance id, the next process need not wait for the dead one's session to end.
		w.consumer = "group.instance.id: only"
		// The first one dies before it has seen any event, let alone committed one.
		w.runAndKill(func(line string) bool { return strings.Contains(line, "msg=reading") })
		const total = 2000
		var values []any
		for n := range total {
			values = append(values, w.change(fmt.Sprint("urn:", n)))
		}
		w.send("mcl", 0, values[:total/2]...)
		w.send("mcl", 1, values[total/2:]...)

		urn, seen := regexp.MustCompile(`urn:\d+`), map[string]bool{}
		for round := 0; len(seen) < total; round++ {
			w.source = []string{"async_commit_interval: 100", "async_commit_enabled: false"}[round%2]
			goal := min(len(seen)+700, total)
			w.runAndKill(func(line string) bool {
				if found := urn.FindString(line); found != "" {
					seen[found] = true
				}
				return len(seen) >= goal
			})
		}
		same(t, w.failed(), "")
	})
}

func TestProcessesShareTheWorkWhileOneIsStuckInItsAction(t *testing.T) {
	onBothKafkas(t, func(t *testing.T, w *world) {
		var posted stream
		release := make(chan struct{})
		server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(&posted, r.Body)
			select {
			case <-release:
			case <-t.Context().Done():
			}
		}))
		t.Cleanup(server.Close)
		slow := w.start("action: {type: webhook, config: {url: '" + server.URL + "'}}")
		w.send("mcl", 0, w.change("stuck"))
		posted.await(t, "stuck")

		quick := w.start(hello)
		eventually(t, "two members with two partitions each", func() bool {
			groups, err := kadm.NewClient(w.client).DescribeGroups(t.Context(), w.name)
			var shares []int
			for _, member := range groups[w.name].Members {
				if assigned, ok := member.Assigned.AsConsumer(); ok {
					count := 0
					for _, topic := range assigned.Topics {
						count += len(topic.Partitions)
					}
					shares = append(shares, count)
				}
			}
			return err == nil && slices.Equal(shares, []int{2, 2})
		})
		for id := range int32(2) {
			w.send("mcl", id, w.change("each"))
			w.send("pe", id, w.event("entityChangeEvent", `{"entityUrn": "each"}`))
		}
		eventually(t, "the quick one's share", func() bool { return strings.Count(w.out.String(), "each") == 2 })
		close(release)
		eventually(t, "the slow one's share", func() bool { return strings.Count(posted.String(), "each") == 2 })
		check(t, slow.stop())
		check(t, quick.stop())
		same(t, w.committed(), 2)
	})
}
