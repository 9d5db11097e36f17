package flinkplan

import (
	"cmp"
	"slices"
)

// These bound the ways of wiring one operator that are tried.
const (
	maxWirings    = 256
	maxJoinInputs = 8
)

// tracer works out the output of each operator once.
//
// A running job's plan leaves some of the wiring open: which operator of a chain a stream comes from,
// which side of a join it enters, and which input of a union names the columns. The tracer tries
// every wiring, drops those that the operator's description does not fit, and keeps what the rest agree on.
type tracer struct {
	schemas Schemas
	// sinkNames are the names of all the sinks' columns.
	sinkNames []string
	results   map[*operator]stream
}

func (t *tracer) output(op *operator) stream {
	if result, done := t.results[op]; done {
		return result
	}
	t.results[op] = stream{unknown: "the plan has a cycle"}
	result := t.trace(op)
	t.results[op] = result
	return result
}

func (t *tracer) trace(op *operator) stream {
	if op.kind == scanKind {
		return t.scan(op)
	}

	var tried []stream
	for _, inputs := range wirings(op.inputs) {
		if slices.Contains(joinKinds, op.kind) {
			tried = append(tried, t.tryJoin(op, inputs)...)
			continue
		}
		for _, input := range t.unions(op, inputs) {
			tried = append(tried, t.apply(op, input))
		}
	}

	fitting := slices.DeleteFunc(slices.Clone(tried), func(s stream) bool { return s.misfit })
	switch {
	case len(tried) == 1:
		// There is no other way, so the columns that do fit still hold.
		tried[0].misfit = false
		return tried[0]
	case len(fitting) == 0:
		return stream{unknown: unclearInputs}
	}
	result := fitting[0]
	for _, other := range fitting[1:] {
		result = agreement(result, other)
	}
	return result
}

// wirings returns each way to pick one operator for every input, or none if there are too many.
func wirings(inputs [][]*operator) [][]*operator {
	all := [][]*operator{nil}
	for _, candidates := range inputs {
		if len(all)*len(candidates) > maxWirings {
			return nil
		}
		var longer [][]*operator
		for _, picked := range all {
			for _, candidate := range candidates {
				longer = append(longer, append(slices.Clip(picked), candidate))
			}
		}
		all = longer
	}
	return all
}

// unions returns the union of the inputs' streams, once for each input that may be the one to name its columns.
func (t *tracer) unions(op *operator, inputs []*operator) []stream {
	if !op.inputsInOrder {
		inputs = slices.SortedFunc(slices.Values(inputs), compareIDs)
	}
	streams := make([]stream, len(inputs))
	for i, input := range inputs {
		streams[i] = t.output(input)
	}

	merged := union(streams)
	unions := []stream{merged}
	if op.inputsInOrder || idsGiveOrder(inputs) || merged.unknown != "" {
		return unions
	}
	for _, other := range streams[1:] {
		if names := other.names(); !slices.Equal(names, merged.names()) {
			unions = append(unions, renamed(merged, names))
		}
	}
	return unions
}

// tryJoin returns the output of a join for each way to share its inputs between its two sides.
func (t *tracer) tryJoin(op *operator, inputs []*operator) []stream {
	if op.inputsInOrder && len(inputs) == 2 {
		return []stream{join(op, t.output(inputs[0]), t.output(inputs[1]))}
	}
	if len(inputs) > maxJoinInputs {
		return nil
	}

	var tried []stream
	for leftBits := 1; leftBits < 1<<len(inputs)-1; leftBits++ {
		var left, right []*operator
		for i, input := range inputs {
			if leftBits&(1<<i) != 0 {
				left = append(left, input)
			} else {
				right = append(right, input)
			}
		}
		leftIsBuiltFirst := slices.MaxFunc(left, compareIDs).id < slices.MinFunc(right, compareIDs).id
		if idsGiveOrder(inputs) && !leftIsBuiltFirst {
			continue
		}
		for _, leftStream := range t.unions(op, left) {
			for _, rightStream := range t.unions(op, right) {
				tried = append(tried, join(op, leftStream, rightStream))
			}
		}
	}
	return tried
}

// idsGiveOrder reports whether all the inputs were built for the operator that they feed, and so in its order.
func idsGiveOrder(inputs []*operator) bool {
	return !slices.ContainsFunc(inputs, func(op *operator) bool { return op.mayBeShared })
}

func compareIDs(a, b *operator) int { return cmp.Compare(a.id, b.id) }
