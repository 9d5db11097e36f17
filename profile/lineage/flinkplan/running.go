package flinkplan

import (
	"html"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"topiclens/kafka/flink"
)

var (
	// treePrefix matches the drawing before an operator. Each level takes three characters.
	treePrefix = regexp.MustCompile(`^([: ]  )*[+:]- `)
	// numberedLine matches "[12]:Calc(...)", and writerLine the "totals[14]: Writer" of a sink.
	numberedLine = regexp.MustCompile(`(?s)^\[(\d+)\]:(.*)$`)
	writerLine   = regexp.MustCompile(`^(.+)\[(\d+)\]: Writer$`)
)

// chain is the operators of one vertex.
type chain struct {
	head *operator
	// producers are those that can feed another vertex, and leaves are those of them that feed nothing in this one.
	producers []*operator
	leaves    []*operator
	// consumers has the head of another vertex for each stream that leaves this one.
	consumers []*operator
}

// cascade matches the arrow between two operators that pipeline.vertex-description-mode CASCADING draws.
var cascade = regexp.MustCompile(` -&gt; \(?\S*\[\d+\]:`)

// IsCascading reports whether the vertices describe their operators in one line, which [FromVertices] cannot read.
func IsCascading(vertices []flink.Vertex) bool {
	return slices.ContainsFunc(vertices, func(vertex flink.Vertex) bool {
		return !strings.Contains(vertex.Description, "<br/>") && cascade.MatchString(vertex.Description)
	})
}

// FromVertices returns the plan of a running job.
func FromVertices(vertices []flink.Vertex) *Plan {
	plan := &Plan{}
	chains := map[string]*chain{}
	for _, vertex := range vertices {
		chains[vertex.ID] = plan.addChain(vertex.Description)
	}
	for _, vertex := range vertices {
		head := chains[vertex.ID].head
		for _, input := range vertex.Inputs {
			if upstream := chains[input.ID]; upstream != nil {
				upstream.consumers = append(upstream.consumers, head)
			} else {
				head.inputs = append(head.inputs, nil)
			}
		}
	}

	inputCounts := map[*operator]int{}
	for _, vertex := range vertices {
		inputCounts[chains[vertex.ID].head] = len(vertex.Inputs)
	}
	for _, vertex := range vertices {
		chains[vertex.ID].connect(inputCounts)
	}
	return plan
}

// addChain adds the operators of a vertex's description, which draws them as a tree:
//
//	[1]:TableSourceScan(...)
//	:- [2]:Calc(...)
//	:  +- totals[3]: Writer
//	+- [4]:Calc(...)
func (p *Plan) addChain(description string) *chain {
	c := &chain{}
	// path holds the operators from the head to the last one that was read.
	var path []*operator
	for _, line := range operatorLines(description) {
		prefix := treePrefix.FindString(line)
		op := parseOperator(line[len(prefix):])
		depth := len(prefix) / 3

		switch {
		case c.head == nil:
			c.head = op
		case depth == 0 || depth > len(path):
			continue // It has no place in the tree.
		default:
			parent := path[depth-1]
			op.inputs = [][]*operator{{parent}}
			c.leaves = slices.DeleteFunc(c.leaves, func(leaf *operator) bool { return leaf == parent })
			path = path[:depth]
		}
		path = append(path, op)
		p.operators = append(p.operators, op)

		if !slices.ContainsFunc(path, func(op *operator) bool { return op.kind == sinkKind }) {
			c.producers = append(c.producers, op)
			c.leaves = append(c.leaves, op)
		}
	}
	return c
}

// operatorLines returns the text of each operator in a description. A literal can hold a line break.
func operatorLines(description string) []string {
	var lines []string
	for line := range strings.SplitSeq(strings.TrimSuffix(description, "<br/>"), "<br/>") {
		line = html.UnescapeString(line)
		if len(lines) == 0 || treePrefix.MatchString(line) {
			lines = append(lines, line)
		} else {
			lines[len(lines)-1] += "\n" + line
		}
	}
	return lines
}

func parseOperator(line string) *operator {
	if match := numberedLine.FindStringSubmatch(line); match != nil {
		id, _ := strconv.Atoi(match[1]) // A number that is too long gives the highest id.
		return &operator{id: id, description: parseDescription(match[2])}
	}
	if match := writerLine.FindStringSubmatch(line); match != nil {
		id, _ := strconv.Atoi(match[2])
		return &operator{id: id, description: description{kind: sinkKind, table: match[1]}}
	}
	// Code has added it, and it could do anything under any name.
	return &operator{description: description{kind: strconv.Quote(leadingWord.FindString(line))}, mayBeShared: true}
}

// connect gives each consumer of the chain an input, with the operators that it can come from.
//
// The plan says only which vertex feeds which. But every leaf feeds something,
// and Flink numbers an operator right after the operators that feed it.
func (c *chain) connect(inputCounts map[*operator]int) {
	slices.SortStableFunc(c.consumers, compareIDs)
	slices.SortStableFunc(c.leaves, compareIDs)
	eachLeafFeedsOne := len(c.consumers) == len(c.leaves)
	for _, producer := range c.producers {
		producer.mayBeShared = producer.mayBeShared || !eachLeafFeedsOne
	}

	unused := slices.Clone(c.leaves)
	for i, consumer := range c.consumers {
		isBuiltLater := func(op *operator) bool { return op.id > consumer.id }
		candidates := slices.DeleteFunc(slices.Clone(c.producers), isBuiltLater)

		if earlier := slices.DeleteFunc(slices.Clone(unused), isBuiltLater); len(earlier) > 0 {
			nearest := earlier[len(earlier)-1]
			// At most an exchange lies between the two. The leaf could still be the left input of a later join.
			isAdjacent := consumer.id-nearest.id <= 2
			mayFeedLaterJoin := slices.ContainsFunc(c.consumers[i+1:], func(later *operator) bool {
				return later != consumer && inputCounts[later] > 1
			})
			isBuiltForIt := isAdjacent && !mayFeedLaterJoin
			if eachLeafFeedsOne || isBuiltForIt {
				candidates = []*operator{nearest}
				unused = slices.DeleteFunc(unused, func(leaf *operator) bool { return leaf == nearest })
			}
		}
		consumer.inputs = append(consumer.inputs, candidates)
	}
}
