package cli

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"topiclens/kafka"
	"topiclens/model"
	"topiclens/model/diag"
	"topiclens/ui/text"
)

// app is what every command shares: the process's inputs and outputs, and the global flags.
// A command's own flags and state are in a type of its own. Stdout and Stderr are safe for concurrent use.
type app struct {
	Process
	target targetFlags
	// pacer holds all connections of the process to --max-rate together.
	pacer *kafka.Pacer
	// throttleNotedAt is when the user was last told that a broker is throttling.
	throttleNotedAt atomic.Pointer[time.Time]

	// mu guards cleanups, which run in reverse order when the command ends.
	mu       sync.Mutex
	cleanups []func()
}

func newApp(process Process) *app {
	process.Stdout = synchronized(process.Stdout)
	process.Stderr = synchronized(process.Stderr)
	return &app{Process: process, pacer: kafka.NewPacer()}
}

// Now returns the time in UTC. Package text writes and reads times in the zone of the present that it is given,
// so commands use UTC. What needs the machine's own zone, such as a recipe's days of profiling, takes Process.Now.
func (a *app) Now() time.Time { return a.Process.Now().UTC() }

// onExit registers a function to call when the command ends.
func (a *app) onExit(cleanup func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.cleanups = append(a.cleanups, cleanup)
}

func (a *app) close() {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, cleanup := range slices.Backward(a.cleanups) {
		cleanup()
	}
}

// say writes a message for a person to stderr. It may hold text from a cluster, which is made safe.
func (a *app) say(format string, args ...any) {
	lines := text.SafeLines(fmt.Sprintf(format, args...))
	fmt.Fprintln(a.Stderr, strings.Join(lines, "\n"))
}

func (a *app) warn(warnings ...string) {
	for _, warning := range warnings {
		a.say("warning: %s", warning)
	}
}

// sayNotices writes one line for each entry, such as "warning: no leader (orders, payments)".
func (a *app) sayNotices(level string, entries []diag.Entry) {
	const maxNames = 3
	for _, entry := range entries {
		switch {
		case len(entry.Context) == 0:
			a.say("%s: %s", level, entry.Message)
		case len(entry.Context) <= maxNames:
			a.say("%s: %s (%s)", level, entry.Message, strings.Join(entry.Context, ", "))
		default:
			names := strings.Join(entry.Context[:maxNames], ", ")
			a.say("%s: %s (%s and %d more)", level, entry.Message, names, entry.Count-maxNames)
		}
	}
}

// finish ends a command that has printed its result. It writes the problems that came with the result,
// and returns printErr if that is not nil, or else errReported if the result is partial.
func (a *app) finish(report *diag.Report, printErr error) error {
	a.sayNotices("warning", report.Warnings.List())
	a.sayNotices("error", report.Failures.List())
	if !report.Failed() {
		return printErr
	}
	a.say("the result is partial")
	return diag.First(printErr, errReported)
}

// temporaryFile creates a file that is removed when the command ends.
func (a *app) temporaryFile() (*os.File, error) {
	file, err := os.CreateTemp("", "topiclens-*")
	if err != nil {
		return nil, diag.Errorf(diag.Other, "cannot make a temporary file: %w", err).WithHint("set TMPDIR")
	}
	a.onExit(func() { _ = os.Remove(file.Name()) })
	return file, nil
}

// storeSecret writes a secret to a temporary file, and returns the file's name.
// It is for a recipe that holds a secret inline where a setting takes a file.
func (a *app) storeSecret(content model.Secret) (string, error) {
	file, err := a.temporaryFile()
	if err != nil {
		return "", err
	}
	_, writeErr := file.WriteString(content.Reveal())
	closeErr := file.Close()
	return file.Name(), diag.First(writeErr, closeErr)
}

// synchronized makes a writer safe for concurrent use. A file already
// is, and must stay a file so that a terminal can be recognised.
func synchronized(w io.Writer) io.Writer {
	if _, isFile := w.(*os.File); isFile {
		return w
	}
	return &lockedWriter{to: w}
}

type lockedWriter struct {
	mu sync.Mutex
	to io.Writer
}

func (w *lockedWriter) Write(data []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.to.Write(data)
}
