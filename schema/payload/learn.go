package payload

import (
	"iter"
	"slices"

	"topiclens/model"
)

const (
	// maxExamples is how many scalars of one path are looked at.
	maxExamples = 64
	// fewExamples is how many a path must have to get room for all.
	fewExamples = 4
	// maxPlaces is how many paths of one sample are looked at.
	maxPlaces = 10_000
)

// Learn returns the guesses that a sample of keys, values or headers supports, or nil if there are none.
// The encodings are tried in their order. The same sample always gives the same guesses.
func Learn(root model.Path, sample iter.Seq[model.Walkable], encodings []*Encoding) model.Guesses {
	if len(encodings) == 0 {
		return nil
	}
	l := &learner{encodings: encodings}
	top := &place{}
	for source := range sample {
		// What a record shows before it fails is evidence too.
		_ = source.Walk(l.gatherInto(top))
	}

	if learned := l.learn(top, site{Location: Location{Path: root}}); learned != nil {
		learned.areOnlyTimes = !learned.hasOtherThanTimes()
		return learned
	}
	return nil
}

// learner holds the state of one call of [Learn].
type learner struct {
	encodings []*Encoding
	places    int
	// These are working memory. Most encodings reject every scalar, which then allocates nothing.
	tape     tape
	gatherer gatherer
}

// place has what the sample holds at one path.
type place struct {
	// name is set for a member, and position is its index among its siblings.
	name     string
	position int
	// examples are the first scalars, other than null and empty text. containers counts the containers among them.
	examples   []model.Value
	containers int
	// members are in the order in which they were met.
	members  []*place
	byName   map[string]*place
	elements *place
}

func (p *place) isFull() bool { return len(p.examples)+p.containers >= maxExamples }

// site is a location, and the number of all encodings on the way to it.
type site struct {
	Location
	layers int
}

// below returns the site of the items or of a member.
func (s site) below(path model.Path, name string) site {
	return site{Location: Location{Path: path, Name: name}, layers: s.layers}
}

// learn returns the plan for a place and all below it, or nil if nothing there has a guess.
func (l *learner) learn(p *place, at site) *plan {
	if p == nil {
		return nil
	}
	learned := &plan{readings: l.learnReadings(p, at)}
	learned.elements = l.learn(p.elements, at.below(at.Path.Items(), at.Name))
	for _, member := range p.members {
		memberPlan := l.learn(member, at.below(at.Path.Member(member.name), member.name))
		if memberPlan == nil {
			continue
		}
		if learned.members == nil {
			learned.members = map[string]*plan{}
		}
		learned.members[member.name] = memberPlan
	}

	if learned.readings == nil && learned.elements == nil && learned.members == nil {
		return nil
	}
	return learned
}

// learnReadings returns the encodings that fit the scalars of a place. There can
// be several, as when a producer compresses only its large values.
func (l *learner) learnReadings(p *place, at site) []reading {
	if at.layers == MaxLayers || len(p.examples) == 0 {
		return nil
	}
	var readings []reading
	remaining := p.examples
	for _, encoding := range l.encodings {
		if !encoding.isWorthTrying(at.Location, remaining) {
			continue
		}
		encoding = encoding.adapted(remaining)
		content, accepted, rejected := l.readAll(encoding, remaining)
		if len(accepted) == 0 {
			continue
		}

		evidence := &Evidence{
			Location: at.Location,
			Accepted: accepted,
			Rejected: len(rejected) + p.containers,
			Taken:    len(p.examples) - len(remaining),

			rejectedScalars: rejected,
		}
		if inner, fits := l.judge(encoding, evidence, content, at); fits {
			readings = append(readings, reading{encoding: encoding, inner: inner})
			remaining = rejected
		}
	}
	return readings
}

// judge reports whether an encoding fits a place, and returns the plan for the content that it read there.
// Searching the content takes long, so it comes first only if the verdict depends on it.
func (l *learner) judge(encoding *Encoding, evidence *Evidence, content *place, at site) (inner *plan, fits bool) {
	if !encoding.NeedsInner && !encoding.Fits(evidence) {
		return nil, false
	}

	inside := at
	inside.Outer = append(slices.Clip(at.Outer), encoding)
	inside.layers++
	inner = l.learn(content, inside)
	if !encoding.NeedsInner {
		return inner, true
	}

	if inner == nil || len(inner.readings) == 0 {
		return nil, false
	}
	evidence.innerIsCompression = inner.readings[0].encoding.inflate != nil
	return inner, encoding.Fits(evidence)
}

// readAll sorts scalars by whether an encoding reads them, and gathers what they hold. If it reads none, all is nil.
func (l *learner) readAll(
	encoding *Encoding, scalars []model.Value,
) (content *place, accepted, rejected []model.Value) {
	inflated := 0
	for i, written := range scalars {
		if inflated > MaxInflated {
			break // The values so far are evidence enough, and all of them together could fill the memory.
		}
		budget := MaxInflated
		err := encoding.read(written, &l.tape, &budget)
		inflated += MaxInflated - budget

		if err == nil && !l.tape.isFull() {
			if content == nil {
				content = &place{}
				accepted = make([]model.Value, 0, len(scalars)-i)
				rejected = slices.Clone(scalars[:i])
			}
			accepted = append(accepted, written)
			l.tape.play(l.gatherInto(content))
		} else if content != nil {
			rejected = append(rejected, written)
		}
		l.tape.truncate(0)
	}
	return content, accepted, rejected
}

// newPlace returns an empty place, or nil past maxPlaces.
func (l *learner) newPlace() *place {
	if l.places >= maxPlaces {
		return nil
	}
	l.places++
	return &place{}
}

// gatherInto returns the visitor for one value. It is valid until the next call.
func (l *learner) gatherInto(root *place) *gatherer {
	l.gatherer = gatherer{learner: l, next: root, open: l.gatherer.open[:0]}
	return &l.gatherer
}

// gatherer is the [model.Visitor] that adds one value to a tree of places.
type gatherer struct {
	learner *learner
	// next is the place of the next value, or nil if that is not looked at.
	next *place
	open []openPlace
}

type openPlace struct {
	place *place
	kind  model.Kind
	// expected is the position of the member that is likely to come next.
	expected int
}

func (g *gatherer) Scalar(v model.Value) {
	p := g.next
	if p == nil || p.isFull() {
		return
	}
	isEmptyText := v.Kind.IsText() && len(v.Bytes) == 0
	if v.Kind == model.KindNull || isEmptyText {
		return
	}
	// Most places have either very few examples or all of them.
	if len(p.examples) == fewExamples {
		p.examples = slices.Grow(p.examples, maxExamples-fewExamples)
	}
	p.examples = append(p.examples, v)
}

func (g *gatherer) Begin(kind model.Kind) {
	container := g.next
	g.open = append(g.open, openPlace{place: container, kind: kind})
	if container == nil {
		return
	}
	if !container.isFull() {
		container.containers++
	}
	if kind != model.KindRecord && container.elements == nil {
		container.elements = g.learner.newPlace()
	}
	g.next = container.elements
}

func (g *gatherer) End() {
	g.next = g.open[len(g.open)-1].place
	g.open = g.open[:len(g.open)-1]
}

func (g *gatherer) Member(name []byte) {
	parent := &g.open[len(g.open)-1]
	switch {
	case parent.place == nil:
		g.next = nil
	case parent.kind == model.KindMap:
		g.next = parent.place.elements
	default:
		g.next = g.member(parent, name)
	}
}

func (g *gatherer) Branch([]byte) {}

func (g *gatherer) Guess(string, model.Value) {}

// member returns the place of a member, and adds it if it is new. It tries
// the expected one first, because most records have their members in the same order.
func (g *gatherer) member(parent *openPlace, name []byte) *place {
	members := parent.place.members
	if parent.expected < len(members) && members[parent.expected].name == string(name) {
		parent.expected++
		return members[parent.expected-1]
	}

	member := parent.place.byName[string(name)]
	if member == nil {
		member = g.addMember(parent.place, string(name))
	}
	if member != nil {
		parent.expected = member.position + 1
	}
	return member
}

// addMember returns the place of a new member, or nil past maxPlaces.
func (g *gatherer) addMember(parent *place, name string) *place {
	member := g.learner.newPlace()
	if member == nil {
		return nil
	}
	member.name = name
	member.position = len(parent.members)
	if parent.byName == nil {
		parent.byName = map[string]*place{}
	}
	parent.byName[name] = member
	parent.members = append(parent.members, member)
	return member
}
