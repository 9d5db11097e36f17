package actions

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"topiclens/model"
	"topiclens/model/recipe"
	"topiclens/model/recipe/document"
)

// filter passes the events of the types that it has, if they match any of that type's patterns.
type filter map[string][]pattern

// pattern holds what an event's members must be. The empty one matches every event.
type pattern = map[string]any

// newTypeFilter reads an entry of `filters`.
func newTypeFilter(h *host, step recipe.Step) (transformer, error) {
	var config struct {
		Types document.Ordered[struct {
			Event *document.Node `key:"event"`
		}] `key:"filter,required"`
	}
	if err := step.Decode(&config); err != nil {
		return nil, err
	}
	f := filter{}
	for _, entry := range config.Types {
		nodes := []*document.Node{entry.Value.Event}
		if entry.Value.Event.Kind() == document.List {
			nodes = entry.Value.Event.Children()
		}
		if err := f.add(h, entry.Key, nodes...); err != nil {
			return nil, err
		}
	}
	return f, nil
}

// newSingleFilter reads the older form, which has one pattern for all its types.
func newSingleFilter(h *host, step recipe.Step) (transformer, error) {
	var config struct {
		Types []string       `key:"event_type,required"`
		Event *document.Node `key:"event"`
	}
	if err := step.Decode(&config); err != nil {
		return nil, err
	}
	f := filter{}
	for _, eventType := range config.Types {
		if err := f.add(h, eventType, config.Event); err != nil {
			return nil, err
		}
	}
	return f, nil
}

func (f filter) add(h *host, eventType string, patterns ...*document.Node) error {
	// A transformer may make a type up, so only a near miss deserves a word.
	if near := model.Nearest(eventType, []string{changeLog, entityChange, relationshipChange}); near != "" && near != eventType {
		h.log.Warn("DataHub publishes no event of type " + eventType + "; did you mean " + near + "?")
	}
	for _, n := range patterns {
		members, ok := n.Value().(pattern)
		if !ok && n.Kind() != document.Null {
			return n.Errorf("must be a block of the event's members and their values")
		}
		f[eventType] = append(f[eventType], members)
	}
	return nil
}

func (f filter) transform(_ context.Context, e *Envelope) (*Envelope, error) {
	var event any
	for _, p := range f[e.Type] {
		if event == nil && len(p) > 0 {
			if err := json.Unmarshal(e.Event, &event); err != nil {
				return nil, err
			}
		}
		if len(p) == 0 || matches(p, event) {
			return e, nil
		}
	}
	return nil, nil
}

// matches follows DataHub's rules: a block looks inside an object or a JSON text,
// a list is a choice, and anything else must be equal. Beyond them, a number or a
// boolean may be in a list, or be given as text, which is all that a variable can give.
func matches(want, got any) bool {
	text, isText := got.(string)
	switch want := want.(type) {
	case pattern:
		if isText && json.Unmarshal([]byte(text), &got) != nil {
			return false
		}
		members, ok := got.(map[string]any)
		for name, value := range want {
			ok = ok && matches(value, members[name])
		}
		return ok
	case []any:
		return slices.ContainsFunc(want, func(choice any) bool { return equals(choice, got) })
	default:
		return equals(want, got)
	}
}

func equals(want, got any) bool {
	switch want := want.(type) {
	case pattern, []any:
		return false
	case string:
		number, err := strconv.ParseFloat(want, 64)
		truth, isBool := got.(bool)
		return got == want || err == nil && got == number || isBool && strings.EqualFold(want, strconv.FormatBool(truth))
	case int64:
		return got == float64(want)
	default:
		return got == want
	}
}
