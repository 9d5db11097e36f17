package plugin

import (
	"io"
	"os"
	"sync"
)

var output = sharedWriter{to: os.Stderr}

// SetOutput says where the text that plug-ins print goes: standard error unless
// set. It also applies to those that are running. Writes never overlap.
func SetOutput(w io.Writer) {
	output.mu.Lock()
	defer output.mu.Unlock()
	output.to = w
}

type sharedWriter struct {
	mu sync.Mutex
	to io.Writer
}

// Write never fails, or a full log would break the child's pipe.
func (w *sharedWriter) Write(text []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	_, _ = w.to.Write(text)
	return len(text), nil
}
