package serde

import (
	"encoding/binary"
	"strings"

	"topiclens/model"
	"topiclens/model/diag"
	"topiclens/schema/payload"
)

// Window is a way in which Kafka Streams appends a window to a key.
type Window struct {
	// Name is that of the guess, and of the format that declares it.
	Name string
	// size is the number of bytes after the key.
	size int
}

var (
	// TimeWindow is the start of the window, in the topics that an application writes.
	TimeWindow = &Window{Name: "time-window", size: 8}
	// StoreWindow is the start and a sequence number, in the changelog of a window store or of a join.
	StoreWindow = &Window{Name: "store-window", size: 8 + 4}
	// SessionWindow is the end and then the start, in an application's topics and in changelogs alike.
	SessionWindow = &Window{Name: "session-window", size: 8 + 8}

	// Windows are in the order in which they are guessed. A session comes first, since it ends as a time window does.
	Windows = []*Window{SessionWindow, StoreWindow, TimeWindow}
)

// A guessed window lies between 2010 and 2100. The bounds are in milliseconds.
const (
	earliestWindow = 1_262_304_000_000
	latestWindow   = 4_102_444_800_000
)

var (
	keyMember      = []byte("key")
	startMember    = []byte("window_start")
	endMember      = []byte("window_end")
	sequenceMember = []byte("window_sequence")
)

// ErrNoWindow is the error of a key that is too short for its window.
var ErrNoWindow error = diag.New(diag.Malformed, "too short for a windowed key")

// WindowNamed returns the window with a name, or nil.
func WindowNamed(name string) *Window {
	for _, window := range Windows {
		if window.Name == name {
			return window
		}
	}
	return nil
}

// Split returns the key and the bytes of its window. ok is false if data is too short.
func (w *Window) Split(data []byte) (key, window []byte, ok bool) {
	if len(data) < w.size {
		return nil, nil, false
	}
	end := len(data) - w.size
	return data[:end:end], data[end:], true
}

// isPlausible reports whether data is a key that is not empty, followed by times that a window could have.
func (w *Window) isPlausible(data []byte) bool {
	key, window, _ := w.Split(data)
	if len(key) == 0 {
		return false
	}
	first := readLong(window)
	if first < earliestWindow || first > latestWindow {
		return false
	}
	switch w {
	case SessionWindow:
		start := readLong(window[8:])
		return start >= earliestWindow && start <= first
	case StoreWindow:
		return int32(binary.BigEndian.Uint32(window[8:])) >= 0
	default:
		return true
	}
}

// Fits reports whether all the keys of a topic's sample end in this window.
//
// An application's own key can also be an id and a time. So a time window must start on a whole second,
// as tumbling and hopping windows do. The times in a join's changelog are free, and its name shows it.
func (w *Window) Fits(topic string, keys [][]byte) bool {
	mayBeJoin := w == StoreWindow && strings.HasSuffix(topic, "-changelog")
	mustBeAligned := w != SessionWindow && !mayBeJoin
	for _, key := range keys {
		if !w.isPlausible(key) {
			return false
		}
		if mustBeAligned && readLong(key[len(key)-w.size:])%1000 != 0 {
			return false
		}
	}
	return len(keys) > 0
}

func (w *Window) encoding(topic string) *payload.Encoding {
	return &payload.Encoding{
		Name:    w.Name,
		Applies: func(at payload.Location) bool { return at.Path == model.KeyRoot && len(at.Outer) == 0 },
		Read: func(written model.Value, v model.Visitor) error {
			if !w.isPlausible(binaryContent(written)) {
				return payload.ErrMismatch
			}
			key, window, _ := w.Split(written.Bytes)
			v.Begin(model.KindRecord)
			v.Member(keyMember)
			v.Scalar(model.TextOrBytes(key))
			w.walkMembers(window, v)
			v.End()
			return nil
		},
		Fits: func(evidence *payload.Evidence) bool {
			return isUniform(evidence) && w.Fits(topic, evidence.DistinctContents())
		},
	}
}

// walkMembers reports a window as members of the record that is open.
func (w *Window) walkMembers(window []byte, v model.Visitor) {
	v.Member(startMember)
	switch w {
	case SessionWindow:
		v.Scalar(millis(readLong(window[8:])))
		v.Member(endMember)
		v.Scalar(millis(readLong(window)))
	case StoreWindow:
		v.Scalar(millis(readLong(window)))
		v.Member(sequenceMember)
		v.Scalar(model.Int(int64(int32(binary.BigEndian.Uint32(window[8:])))))
	default:
		v.Scalar(millis(readLong(window)))
	}
}

func millis(n int64) model.Value { return model.Value{Kind: model.KindTimestamp, Scale: 3, Int: n} }

// Around returns the payload of a key together with its window, which are the two results of [Window.Split].
// A key with the schema of a record gets the window as further members, so that its fields keep the
// paths and the tags that the schema gives them. Any other key becomes the member "key".
func (w *Window) Around(key model.Payload, window []byte) model.Payload {
	if key.Err != nil {
		return key
	}
	isRecord := key.Schema != nil && key.Schema.Root != nil && key.Schema.Root.Kind == model.KindRecord
	key.Walker = windowedKey{layout: w, window: window, key: key.Walker, isRecord: isRecord}
	return key
}

// windowedKey walks one key, and adds its window.
type windowedKey struct {
	layout   *Window
	window   []byte
	key      model.Walker
	isRecord bool
}

func (k windowedKey) Walk(data []byte, v model.Visitor) error {
	if k.isRecord {
		return k.key.Walk(data, &windowAdder{Visitor: v, key: k})
	}
	v.Begin(model.KindRecord)
	v.Member(keyMember)
	if err := k.key.Walk(data, v); err != nil {
		return err
	}
	k.layout.walkMembers(k.window, v)
	v.End()
	return nil
}

// windowAdder passes a record on, and adds the window before the record ends.
type windowAdder struct {
	model.Visitor
	key windowedKey
	// open holds the kinds of the open containers.
	open []model.Kind
}

func (a *windowAdder) Begin(kind model.Kind) {
	a.open = append(a.open, kind)
	a.Visitor.Begin(kind)
}

func (a *windowAdder) End() {
	// JSON need not be the record that its schema declares.
	if len(a.open) == 1 && a.open[0] == model.KindRecord {
		a.key.layout.walkMembers(a.key.window, a.Visitor)
	}
	a.open = a.open[:len(a.open)-1]
	a.Visitor.End()
}
