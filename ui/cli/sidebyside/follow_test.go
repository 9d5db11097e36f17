package sidebyside_test

import (
	"context"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"sync"
	"testing"
	"time"

	"topiclens/kafka/demo"
	"topiclens/model/task"

	"github.com/charmbracelet/x/ansi"
	"github.com/creack/pty"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	followedTopic      = "followed.avro"
	followedPartitions = 4
	// followedRate is how many records are written to it in a second.
	followedRate = 100_000
	// keysPerTab is how many keys are timed on each tab.
	keysPerTab = 200
	// screenTimeout turns a screen that never comes into a failure.
	screenTimeout = 30 * time.Second
)

// timeKeysWhileFollowing runs the explorer in a pseudo-terminal on a busy topic. It measures the time
// from writing a key to the terminal until the frame that shows its effect has been read from there.
func timeKeysWhileFollowing(b *testing.B, c *cluster) {
	c.seed(b, topicSpec{format: "avro", partitions: followedPartitions, records: 10_000}, followedTopic)
	defer c.deleteTopic(b, followedTopic)

	explorer := startInTerminal(b, "topiclens", "-b", c.bootstrap, "-r", c.registry.URL())
	defer explorer.quit()
	explorer.press(":"+followedTopic+"\r", `newest 1,000`)

	ctx, stopProducing := context.WithCancel(b.Context())
	defer stopProducing()
	rate := make(chan float64, 1)
	go func() { rate <- c.produceSteadily(ctx) }()

	b.ReportMetric(0, "ns/op")
	explorer.press("f", `newest 1,000 of \d{3},\d{3} .*following`)
	reportDelays(b, "records", explorer.timeKeys())

	// The Records tab goes on following behind the profile, as it does for a user.
	explorer.press("2", `sample \d{3},\d{3} of`)
	reportDelays(b, "profile", explorer.timeKeys())

	stopProducing()
	b.ReportMetric(<-rate, "records/s")
}

func reportDelays(b *testing.B, tab string, delays []time.Duration) {
	slices.Sort(delays)
	b.ReportMetric(1000*delays[len(delays)/2].Seconds(), tab+"-median-ms")
	b.ReportMetric(1000*slices.Max(delays).Seconds(), tab+"-worst-ms")
}

// produceSteadily writes to the followed topic until the context ends. It returns the rate that it reached.
func (c *cluster) produceSteadily(ctx context.Context) float64 {
	values := make([][]byte, len(c.records))
	for i, r := range c.records {
		values[i] = demo.Frame(c.schemaIDs[followedTopic], r.avro)
	}

	ticker := time.NewTicker(10 * time.Millisecond)
	defer ticker.Stop()
	start := time.Now()
	produced := 0
	for ctx.Err() == nil {
		due := int(followedRate * (<-ticker.C).Sub(start).Seconds())
		for ; produced < due; produced++ {
			// Produce waits while its buffer is full, so a broker that falls behind lowers the rate.
			c.client.Produce(ctx, &kgo.Record{
				Topic:     followedTopic,
				Partition: int32(produced / partitionRun % followedPartitions),
				Value:     values[produced%len(values)],
			}, nil)
		}
	}
	return float64(produced) / time.Since(start).Seconds()
}

func (c *cluster) deleteTopic(b *testing.B, topic string) {
	_, err := kadm.NewClient(c.client).DeleteTopic(b.Context(), topic)
	check(b, err)
}

// terminal is a pseudo-terminal with a program in it.
type terminal struct {
	b       *testing.B
	program *exec.Cmd
	file    *os.File
	// printed has a value when there is new output.
	printed chan struct{}

	mu sync.Mutex
	// output is what the program has printed since the last key.
	output []byte
}

func startInTerminal(b *testing.B, command ...string) *terminal {
	dir := b.TempDir()
	program := exec.CommandContext(b.Context(), command[0], command[1:]...)
	program.Env = append(os.Environ(), "TERM=xterm-256color", "XDG_STATE_HOME="+dir, "XDG_CONFIG_HOME="+dir)
	file, err := pty.StartWithSize(program, &pty.Winsize{Cols: 160, Rows: 45})
	check(b, err)

	t := &terminal{b: b, program: program, file: file, printed: make(chan struct{}, 1)}
	go t.readOutput()
	return t
}

// readOutput collects the program's output until that ends.
func (t *terminal) readOutput() {
	buffer := make([]byte, 64<<10)
	for {
		count, err := t.file.Read(buffer)
		if err != nil {
			return
		}
		t.mu.Lock()
		t.output = append(t.output, buffer[:count]...)
		t.mu.Unlock()
		select {
		case t.printed <- struct{}{}:
		default:
		}
	}
}

// text returns what was printed since the last key, without escape sequences.
func (t *terminal) text() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return ansi.Strip(string(t.output))
}

// press types keys, and returns how long it took until the program printed something that matches the pattern.
func (t *terminal) press(keys, pattern string) time.Duration {
	expected := regexp.MustCompile(pattern)
	t.mu.Lock()
	t.output = nil
	t.mu.Unlock()

	start := time.Now()
	_, err := t.file.WriteString(keys)
	check(t.b, err)
	timeout := time.After(screenTimeout)
	for !expected.MatchString(t.text()) {
		select {
		case <-t.printed:
		case <-timeout:
			t.b.Fatalf("%q never showed %s:\n%s", keys, pattern, t.text())
		}
	}
	return time.Since(start)
}

// timeKeys marks and unmarks the topic, which shows in the header. Any key makes the explorer draw its whole
// frame, so this one stands for all. The pauses are random, so that keys come at every point of a poll.
func (t *terminal) timeKeys() []time.Duration {
	headers := []string{followedTopic + ` ●`, followedTopic + ` +\[?1 Records`}
	random := rand.New(rand.NewPCG(1, 1))
	delays := make([]time.Duration, keysPerTab)
	for i := range delays {
		pause := time.Duration(random.IntN(100)) * time.Millisecond
		check(t.b, task.Sleep(t.b.Context(), pause))
		delays[i] = t.press(" ", headers[i%len(headers)])
	}
	return delays
}

func (t *terminal) quit() {
	_, err := t.file.WriteString("\x03")
	check(t.b, err)
	check(t.b, t.program.Wait())
	check(t.b, t.file.Close())
}
