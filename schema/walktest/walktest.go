// Package walktest holds the visitors with which tests observe a walk. Only
// tests import it.
package walktest

import (
	"errors"
	"fmt"
	"strings"

	"topiclens/model"
)

// Branch is a union's value, with the label of the branch that holds it.
type Branch struct {
	Name  string
	Value any
}

// Build walks data into plain values that a test can compare: a map[string]any
// for a record or map, []any, [Branch] and [model.Value]. It panics if the
// walker breaks the grammar of [model.Visitor].
func Build(w model.Walker, data []byte) (any, error) {
	var events recorder
	if err := w.Walk(data, &events); err != nil {
		return nil, err
	}
	value := events.value()
	if len(events) > 0 {
		panic(errors.New("the walk went on after its value"))
	}
	return value, nil
}

// Text walks data into one line, such as {id:1 tags:["a"] paid:<Card>{n:null}},
// with members in the order reported.
func Text(w model.Walker, data []byte) (string, error) {
	var events recorder
	if err := w.Walk(data, &events); err != nil {
		return "", err
	}
	return events.text(), nil
}

// Discard ignores a walk, for benchmarks.
type Discard struct{}

// Scalar implements [model.Visitor].
func (Discard) Scalar(model.Value) {}

// Begin implements [model.Visitor].
func (Discard) Begin(model.Kind) {}

// Member implements [model.Visitor].
func (Discard) Member([]byte) {}

// Branch implements [model.Visitor].
func (Discard) Branch([]byte) {}

// End implements [model.Visitor].
func (Discard) End() {}

type (
	member []byte
	branch []byte
	end    struct{}
)

// recorder keeps slices without copying them, so a walker that reuses memory shows.
type recorder []any

func (r *recorder) Scalar(v model.Value)  { *r = append(*r, v) }
func (r *recorder) Begin(kind model.Kind) { *r = append(*r, kind) }
func (r *recorder) Member(name []byte)    { *r = append(*r, member(name)) }
func (r *recorder) Branch(name []byte)    { *r = append(*r, branch(name)) }
func (r *recorder) End()                  { *r = append(*r, end{}) }

func next[T any](r *recorder) (T, bool) {
	event, ok := (*r)[0].(T)
	if ok {
		*r = (*r)[1:]
	}
	return event, ok
}

func must[T any](r *recorder) T {
	event, ok := next[T](r)
	if !ok {
		panic(fmt.Errorf("the walk reported %T where %T belongs", (*r)[0], event))
	}
	return event
}

func (r *recorder) closed() bool {
	_, ok := next[end](r)
	return ok
}

func (r *recorder) value() any {
	if v, ok := next[model.Value](r); ok {
		return v
	}
	if name, ok := next[branch](r); ok {
		return Branch{string(name), r.value()}
	}
	if must[model.Kind](r) == model.KindArray {
		items := []any{}
		for !r.closed() {
			items = append(items, r.value())
		}
		return items
	}
	members := map[string]any{}
	for !r.closed() {
		name := must[member](r)
		members[string(name)] = r.value()
	}
	return members
}

func (r *recorder) text() string {
	if v, ok := next[model.Value](r); ok {
		return string(v.AppendJSON(nil))
	}
	if name, ok := next[branch](r); ok {
		return "<" + string(name) + ">" + r.text()
	}
	array := must[model.Kind](r) == model.KindArray
	var items []string
	for !r.closed() {
		label := ""
		if !array {
			label = string(must[member](r)) + ":"
		}
		items = append(items, label+r.text())
	}
	text := strings.Join(items, " ")
	if array {
		return "[" + text + "]"
	}
	return "{" + text + "}"
}
