package explorer_test

import (
	"context"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/muesli/termenv"

	"topiclens/kafka/kafkatest"
	"topiclens/model/recipe"
	"topiclens/ui/config"
	"topiclens/ui/session"
)

// clusterName is the name under which a test's cluster is saved.
const clusterName = "lab"

func now() time.Time { return kafkatest.Now }

// machine is a user's computer: a config file, a local store and a terminal.
// Its clusters are opened by [session.Directory], as they are in the program.
type machine struct {
	t   testing.TB
	dir string

	// Set these before starting an explorer.
	colours     termenv.Profile
	registryURL string
	// sinkFlag is the value of --sink.
	sinkFlag string
	// editRecipe, if set, changes the recipe of the saved cluster, which starts out as the defaults.
	editRecipe func(*recipe.Recipe)
	// clock is that of the engine, and screenClock that of the pages.
	clock       func() time.Time
	screenClock func() time.Time
	// hasNoStore runs the explorer without a local store, as a replay does.
	hasNoStore bool
	// label, if set, is shown in place of the cluster's name.
	label string

	mu sync.Mutex
	// terminalOutput has what the explorer wrote to the terminal besides its frames.
	terminalOutput strings.Builder
	// closed has the names of the clusters whose sessions were closed.
	closed []string
	// clusterID is that of the cluster that was opened last.
	clusterID string
}

// newEmptyMachine returns a machine on which topiclens has never run.
func newEmptyMachine(t testing.TB) *machine {
	return &machine{t: t, dir: t.TempDir(), colours: termenv.Ascii, clock: now, screenClock: now}
}

// newMachine returns a machine that has the cluster saved under clusterName.
func newMachine(t testing.TB, cluster *kafkatest.Cluster) *machine {
	t.Helper()
	m := newEmptyMachine(t)
	must(t, m.directory().SaveUnchecked(config.Cluster{
		Name:      clusterName,
		Recipe:    m.path("recipe.yml"),
		Bootstrap: cluster.Bootstrap(),
	}))
	m.registryURL = cluster.Registry.URL()
	return m
}

// explore starts an explorer on the list of a cluster's topics, on a machine with no other settings.
func explore(t testing.TB, cluster *kafkatest.Cluster, width, height int) *screen {
	t.Helper()
	return newMachine(t, cluster).explore(width, height)
}

// path returns the name of a file in the machine's temporary folder.
func (m *machine) path(name string) string { return filepath.Join(m.dir, name) }

// exportToFile makes a new file the sink, and returns its name.
func (m *machine) exportToFile() string {
	m.sinkFlag = m.path("out.json")
	return m.sinkFlag
}

func (m *machine) env(name string) (string, bool) {
	switch name {
	case "XDG_CONFIG_HOME", "XDG_STATE_HOME":
		return m.dir, true
	default:
		return "", false
	}
}

func (m *machine) readRecipe(context.Context, string) (*recipe.Recipe, error) {
	r := recipe.Default()
	r.Source.Connection.SchemaRegistryURL = m.registryURL
	if m.editRecipe != nil {
		m.editRecipe(r)
	}
	return r, nil
}

func (m *machine) directory() session.Directory {
	loader := session.Loader{Env: m.env, Now: now, ReadRecipe: m.readRecipe}
	options := session.Options{Now: m.clock}
	if !m.hasNoStore {
		options.Store = loader.Store()
	}
	return session.Directory{Loader: loader, Options: options, Sink: m.sinkFlag}
}

// observedDirectory is a machine's directory, and tells the machine about the sessions that it opens.
type observedDirectory struct {
	session.Directory
	machine *machine
}

func (d observedDirectory) Open(ctx context.Context, name string) (*session.Session, error) {
	opened, err := d.Directory.Open(ctx, name)
	if err != nil {
		return nil, err
	}
	m := d.machine
	opened.Label = m.label

	closeTarget := opened.OnClose
	opened.OnClose = func() {
		if closeTarget != nil {
			closeTarget()
		}
		m.mu.Lock()
		defer m.mu.Unlock()
		m.closed = append(m.closed, name)
	}

	m.mu.Lock()
	defer m.mu.Unlock()
	m.clusterID = opened.Connection.ID
	return opened, nil
}

func (m *machine) closedClusters() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.closed)
}

// Write makes the machine the explorer's terminal.
func (m *machine) Write(sequence []byte) (int, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.terminalOutput.Write(sequence)
}

// clipboard returns the text of the last copy. A terminal gets that as "ESC ] 52 ; c ; BASE64 BEL".
func (m *machine) clipboard() string {
	m.t.Helper()
	m.mu.Lock()
	defer m.mu.Unlock()
	output := m.terminalOutput.String()
	encoded := strings.TrimSuffix(output[strings.LastIndexByte(output, ';')+1:], "\a")
	copied, err := base64.StdEncoding.DecodeString(encoded)
	must(m.t, err)
	return string(copied)
}

// peopleAndThings returns a cluster of two JSON topics. people has 20 records, each with an
// e-mail address. things has 30 in two partitions, of which 20 are red and 10 are blue.
func peopleAndThings(t testing.TB) *kafkatest.Cluster {
	cluster := kafkatest.New(t)
	cluster.Topic("people", 1)
	cluster.Fill("people", 1, 20, func(n int) any {
		return fmt.Sprintf(`{"mail":"p%c@example.com","age":%d}`, 'a'+n, 30+n%10)
	})
	colours := []string{"red", "red", "blue"}
	cluster.Topic("things", 2)
	cluster.Fill("things", 2, 30, func(n int) any { return fmt.Sprintf(`{"colour":%q}`, colours[n%3]) })
	return cluster
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readFile(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile(name)
	must(t, err)
	return string(data)
}

func writeFile(t testing.TB, name, content string) {
	t.Helper()
	must(t, os.WriteFile(name, []byte(content), 0o644))
}
