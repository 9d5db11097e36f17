package protobuf

import (
	"slices"

	"topiclens/model"
)

// findRoots follows DataHub: a root is a message that no field refers to, be it
// nested or even nested in an imported type. That rule misses messages that are
// used only within a cycle, so the first of each such cycle is a root as well.
func findRoots(top, all []*Message) []*Message {
	referred := map[*Message]bool{}
	for _, m := range all {
		for i := range m.members {
			referred[m.members[i].message] = true
		}
	}
	roots := slices.DeleteFunc(slices.Clone(all), func(m *Message) bool { return referred[m] })

	reached := map[*Message]bool{}
	covered := map[*Message]bool{}
	var reach func(m, from *Message)
	reach = func(m, from *Message) {
		if m == nil {
			return
		}
		covered[m] = covered[m] || m != from
		if !reached[m] {
			reached[m] = true
			for i := range m.members {
				reach(m.members[i].message, from)
			}
		}
	}
	for _, root := range roots {
		reach(root, root)
	}
	for _, m := range top {
		if !reached[m] {
			roots = append(roots, m)
			reach(m, m)
		}
	}
	// A cycle that was taken for a root may turn out to hang below a later one.
	return slices.DeleteFunc(roots, func(m *Message) bool { return covered[m] })
}

func rootTrees(roots []*Message) []*model.Field {
	if len(roots) == 1 {
		return []*model.Field{roots[0].Root()}
	}
	return growTrees(roots)
}
