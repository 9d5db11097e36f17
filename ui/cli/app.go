package cli

import (
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/debug"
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

// Now returns the time in UTC, which is thereby the zone of every time that a command prints or reads.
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

// setGCPercent sets the garbage collector's target until the command ends, unless the user has set GOGC.
func (a *app) setGCPercent(percent int) {
	if _, chosen := a.Env("GOGC"); chosen {
		return
	}
	before := debug.SetGCPercent(percent)
	a.onExit(func() { debug.SetGCPercent(before) })
}

// addGCHeadroom lets so many more bytes of garbage gather between collections until the command ends, unless
// the user has set GOGC. The collector counts a block that is never touched, and the system gives it no memory.
// A higher percentage would do the same for a small heap, but would also multiply a large one.
func (a *app) addGCHeadroom(bytes int) {
	if _, chosen := a.Env("GOGC"); chosen {
		return
	}
	block := make([]byte, bytes)
	a.onExit(func() { runtime.KeepAlive(block) })
}

// setMemoryLimit makes the garbage collector keep the process near a size
// until the command ends, unless the user has set GOMEMLIMIT.
func (a *app) setMemoryLimit(bytes int64) {
	if _, chosen := a.Env("GOMEMLIMIT"); chosen {
		return
	}
	before := debug.SetMemoryLimit(bytes)
	a.onExit(func() { debug.SetMemoryLimit(before) })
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
