package document

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A file is refused beyond these limits. Aliases and variables count at their
// expanded size.
const (
	MaxBytes = 1 << 20
	MaxNodes = 50_000
	MaxDepth = 32
)

// maxNotes bounds the faults, and the warnings, that one file can produce.
const maxNotes = 50

// Fault is one thing wrong with a file.
type Fault struct {
	File    string
	Line    int    // 0 when the fault concerns the whole file
	Path    string // empty when it concerns no key
	Message string
}

func (f Fault) Error() string {
	place := f.File
	if f.Line > 0 {
		place += fmt.Sprintf(":%d", f.Line)
	}
	if f.Path != "" {
		place += ": " + f.Path
	}
	return place + ": " + f.Message
}

// Faults is all that is wrong with a file, in the order of its lines.
type Faults []Fault

func (fs Faults) Error() string {
	lines := make([]string, len(fs))
	for i, fault := range fs {
		lines[i] = fault.Error()
	}
	if len(fs) == maxNotes {
		lines = append(lines, fmt.Sprintf("stopped after %d faults", maxNotes))
	}
	return strings.Join(lines, "\n")
}

// Reader takes one file through [Reader.Read], [Reader.Expand] and
// [Reader.Decode], and collects the faults and warnings of all three.
type Reader struct {
	env      func(string) (string, bool)
	assigned map[string]string // by ${NAME:=value}
	grown    int               // bytes that variables have produced

	faults, warnings Faults
	failed           map[string]bool // by path, because absent nodes have no identity
	ignored          map[*Node]bool
	enclosing        []scope
}

// NewReader returns a reader that looks variables up in env, which may be nil.
func NewReader(env func(string) (string, bool)) *Reader {
	return &Reader{
		env:      env,
		assigned: map[string]string{},
		failed:   map[string]bool{},
		ignored:  map[*Node]bool{},
	}
}

// LookupEnv returns a variable as the file sees it.
func (r *Reader) LookupEnv(name string) (string, bool) {
	if value, ok := r.assigned[name]; ok || r.env == nil {
		return value, ok
	}
	return r.env(name)
}

// Failf records a fault at n. Only the first fault at or under a node is kept,
// so a rule need not ask whether the value that it checks could be read.
func (r *Reader) Failf(n *Node, format string, args ...any) {
	if r.Failed(n) {
		return
	}
	r.failed[n.String()] = true
	r.faults = append(r.faults, n.fault(format, args...))
}

// Failed reports whether n, or a block around it, has a fault.
func (r *Reader) Failed(n *Node) bool {
	if len(r.faults) >= maxNotes {
		return true
	}
	for ; n != nil && len(r.failed) > 0; n = n.parent {
		if r.failed[n.String()] {
			return true
		}
	}
	return false
}

// Warnf records something at n that the author should know but that stops nothing.
func (r *Reader) Warnf(n *Node, format string, args ...any) {
	if len(r.warnings) < maxNotes {
		r.warnings = append(r.warnings, n.fault(format, args...))
	}
}

// Ignored reports whether n was passed over as an unknown key. Nothing is known
// of its value, which may be a secret under a misspelt name.
func (r *Reader) Ignored(n *Node) bool { return r.ignored[n] }

// Err returns the [Faults] so far, or nil.
func (r *Reader) Err() error {
	if len(r.faults) == 0 {
		return nil
	}
	return byLine(r.faults)
}

// Warnings returns the warnings so far, each with its file and line.
func (r *Reader) Warnings() []string {
	var lines []string
	for _, warning := range byLine(r.warnings) {
		lines = append(lines, warning.Error())
	}
	return lines
}

func byLine(faults Faults) Faults {
	return slices.SortedStableFunc(slices.Values(faults), func(a, b Fault) int {
		return cmp.Compare(a.Line, b.Line)
	})
}
