package filter_test

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"unicode/utf16"

	"github.com/linkedin/goavro/v2"

	"topiclens/model"
	"topiclens/schema/avro"
	"topiclens/schema/payload"
)

var seeds = flag.Uint64("seeds", 12, "how many random topics the property test tries")

// TestFiltersAgreeWithANaiveImplementation writes random records and random filters. Each
// filter comes with a function that judges the Go values that a record was written from.
func TestFiltersAgreeWithANaiveImplementation(t *testing.T) {
	for seed := range *seeds {
		random := newRandom(seed)
		var records []writtenRecord
		for offset := range int64(60) {
			records = append(records, randomRecord(t, random, offset, format(seed%uint64(formatCount))))
		}
		learnGuesses(records)

		for range 80 {
			condition := randomCondition(random, 3)
			matcher, err := newMatcher(condition.text, nil)
			if err != nil {
				t.Fatalf("seed %d: %s: %v", seed, condition.text, err)
			}
			for _, r := range records {
				if got, want := matcher.Match(r.record), condition.judge(r) == holds; got != want {
					t.Fatalf("seed %d: %s gives %t for %q", seed, condition.text, got, r.record.Value)
				}
			}
		}
	}
}

func newRandom(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }

func oneOf[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

type format int

const (
	avroFormat format = iota
	jsonFormat
	// nestedFormat is JSON whose member "to" is JSON in base64.
	nestedFormat
	formatCount
)

// words have what could mislead a search of raw JSON: names of members, brackets, escapes and other letter cases.
var words = []string{
	"a", "note", "not found (retry)", "Köln", "KÖLN", "x{[", "}", `"a":1`, "line\nbreak", "Paid late", "", "17", ":",
}

const orderSchema = `{"type":"record","name":"Order","fields":[
	{"name":"to","type":{"type":"record","name":"To","fields":[
		{"name":"a","type":"long"},{"name":"note","type":"string"}]}},
	{"name":"a","type":["null","long"]},
	{"name":"tags","type":{"type":"array","items":"string"}},
	{"name":"state","type":{"type":"enum","name":"State","symbols":["NEW","PAID"]}},
	{"name":"sent","type":"boolean"},
	{"name":"b","type":"long"},
	{"name":"note","type":["null","string"]}]}`

var (
	orderPlan = sync.OnceValues(func() (*avro.Plan, error) {
		return avro.Compile(&model.SchemaSource{Format: model.FormatAvro, Text: orderSchema})
	})
	orderCodec = sync.OnceValues(func() (*goavro.Codec, error) { return goavro.NewCodec(orderSchema) })
)

// writtenRecord is a record with the values that it was written from.
type writtenRecord struct {
	record *model.DecodableRecord
	// values has the scalars at each path. It is nil for a tombstone, and for a record that does not decode.
	values map[string][]any
}

func randomRecord(t *testing.T, random *rand.Rand, offset int64, as format) writtenRecord {
	t.Helper()
	to := map[string]any{"a": random.IntN(20), "note": oneOf(random, words...)}
	order := map[string]any{
		"to":    to,
		"a":     oneOf[any](random, nil, random.IntN(20), random.IntN(20)),
		"tags":  []any{oneOf(random, words...), oneOf(random, words...)}[:random.IntN(3)],
		"state": oneOf(random, "NEW", "PAID"),
		"sent":  random.IntN(2) == 0,
		"b":     random.IntN(20),
		"note":  oneOf[any](random, nil, oneOf(random, words...), oneOf(random, words...)),
	}
	values := map[string][]any{"to.a": {to["a"]}, "to.note": {to["note"]}, "tags": order["tags"].([]any)}
	for _, name := range []string{"a", "state", "sent", "b", "note"} {
		values[name] = []any{order[name]}
	}

	r := jsonRecord(offset, "", "{}")
	if as == avroFormat {
		r.ValuePayload = asAvro(t, order)
	} else {
		r.ValuePayload.Body = asJSON(random, order, values, as)
	}
	r.Value = r.ValuePayload.Body

	switch fate := random.IntN(12); {
	case offset == 0:
	case fate == 0:
		return writtenRecord{record: jsonRecord(offset, "", "")}
	case fate == 1:
		r.Value = r.Value[:random.IntN(len(r.Value)-2)+1]
		values = nil
	case fate == 2:
		r.Value = append(r.Value, "!!"...)
		values = nil
	}
	r.ValuePayload.Body = r.Value
	return writtenRecord{record: r, values: values}
}

func asAvro(t *testing.T, order map[string]any) model.Payload {
	t.Helper()
	plan, planErr := orderPlan()
	codec, codecErr := orderCodec()
	for name, branch := range map[string]string{"a": "long", "note": "string"} {
		if order[name] != nil {
			order[name] = goavro.Union(branch, order[name])
		}
	}
	body, err := codec.BinaryFromNative(nil, order)
	if err := cmp.Or(planErr, codecErr, err); err != nil {
		t.Fatal(err)
	}
	return model.Payload{Schema: &model.Schema{Root: plan.Root()}, Walker: plan, Body: body}
}

// asJSON writes an order in one of the ways that producers do. It may leave out or repeat a member, and notes that.
func asJSON(random *rand.Rand, order map[string]any, values map[string][]any, as format) []byte {
	marshal := func(value any) string {
		text, _ := json.Marshal(value)
		return string(text)
	}
	if as == nestedFormat {
		inner := marshal(order["to"])
		encoded := base64.StdEncoding.EncodeToString([]byte(inner))
		order["to"] = encoded
		values["to"] = []any{encoded, inner}
	}

	var members []string
	for _, name := range []string{"to", "a", "tags", "state", "sent", "b", "note"} {
		if order[name] == nil && random.IntN(2) == 0 {
			delete(values, name)
			continue
		}
		members = append(members, strconv.Quote(name)+oneOf(random, ":", " :\n")+marshal(order[name]))
	}
	if random.IntN(8) == 0 {
		members = append(members, oneOf(random, `"b":7`, `"\u0062":7`))
		values["b"] = append(values["b"], 7)
	}
	if random.IntN(8) == 0 {
		members = append(members, `"ratio":NaN`)
	}
	random.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
	text := "{" + strings.Join(members, ",") + "}"

	switch random.IntN(10) {
	case 0:
		return []byte(strings.ReplaceAll(text, "ö", `\u00f6`))
	case 1:
		var wide []byte
		for _, unit := range utf16.Encode([]rune(text)) {
			wide = append(wide, byte(unit), byte(unit>>8))
		}
		return wide
	default:
		return []byte(text)
	}
}

func learnGuesses(records []writtenRecord) {
	var sample []model.Walkable
	for _, r := range records {
		if r.values != nil {
			sample = append(sample, &r.record.ValuePayload)
		}
	}
	guesses := payload.Learn(model.ValueRoot, slices.Values(sample), payload.Standard())
	for _, r := range records {
		r.record.ValuePayload.Guesses = guesses
	}
}

// verdict is the result of a condition in three-valued logic.
type verdict int

const (
	fails verdict = iota
	undecided
	holds
)

func verdictOf(isTrue bool) verdict {
	if isTrue {
		return holds
	}
	return fails
}

// condition is the text of a filter, with the naive way to judge a record by it.
type condition struct {
	text  string
	judge func(writtenRecord) verdict
}

func negated(text string, c condition) condition {
	return condition{text: text, judge: func(r writtenRecord) verdict { return holds - c.judge(r) }}
}

func randomCondition(random *rand.Rand, depth int) condition {
	if depth == 0 || random.IntN(3) == 0 {
		return randomTerm(random)
	}
	a := randomCondition(random, depth-1)
	b := randomCondition(random, depth-1)
	switch random.IntN(3) {
	case 0:
		return negated("not ("+a.text+")", a)
	case 1:
		// "and" binds before "or", so it needs no brackets.
		text := a.text + " and " + b.text
		return condition{text, func(r writtenRecord) verdict { return min(a.judge(r), b.judge(r)) }}
	default:
		text := "(" + a.text + " or " + b.text + ")"
		return condition{text, func(r writtenRecord) verdict { return max(a.judge(r), b.judge(r)) }}
	}
}

// onAny returns the condition that some value at a path passes a test.
func onAny(path, rest string, test func(value any) bool) condition {
	return condition{text: path + " " + rest, judge: func(r writtenRecord) verdict {
		if r.values == nil {
			return undecided
		}
		return verdictOf(slices.ContainsFunc(r.values[path], test))
	}}
}

// isInOrder reports whether two values are numbers for which one of = < <= > >= holds.
func isInOrder(a any, op string, b any) bool {
	x, isNumber := a.(int)
	y, isOtherNumber := b.(int)
	sign := []string{"<", "=", ">"}[cmp.Compare(x, y)+1]
	return isNumber && isOtherNumber && strings.Contains(op, sign)
}

func hasText(value any, text string) bool {
	return value != nil && strings.Contains(strings.ToLower(fmt.Sprint(value)), strings.ToLower(text))
}

func randomTerm(random *rand.Rand) condition {
	numberPath := oneOf(random, "a", "b", "to.a")
	textPath := oneOf(random, "note", "to.note", "tags")
	op := oneOf(random, "=", "<", "<=", ">", ">=")
	number := random.IntN(20)
	word := oneOf(random, words...)
	part := oneOf(random, "köln", "PAID", "ound (re", "x{", "e\nb", "7", "tru", "note", "ew", "missing")

	switch random.IntN(10) {
	case 0:
		return onAny(numberPath, fmt.Sprint(op, number), func(v any) bool { return isInOrder(v, op, number) })
	case 1:
		equal := onAny(textPath, "", func(v any) bool { return v == word })
		return negated(textPath+" != "+strconv.Quote(word), equal)
	case 2:
		return onAny(textPath, fmt.Sprintf("in (%q, a)", word), func(v any) bool { return v == word || v == "a" })
	case 3:
		return onAny(textPath, "~ "+strconv.Quote(part), func(v any) bool { return hasText(v, part) })
	case 4:
		pattern := regexp.MustCompile(oneOf(random, `^K.ln$`, `\(\w+\)`, `^$`, `\d`))
		return onAny(textPath, "=~ '"+pattern.String()+"'", func(v any) bool {
			return v != nil && pattern.MatchString(v.(string))
		})
	case 5:
		path := oneOf(random, "a", "note")
		isSet := onAny(path, "is not null", func(v any) bool { return v != nil })
		return oneOf(random, isSet, negated(path+" is null", isSet))
	case 6:
		return condition{"b " + op + " @value." + numberPath, func(r writtenRecord) verdict {
			return onAny("b", "", func(left any) bool {
				fits := func(right any) bool { return isInOrder(left, op, right) }
				return slices.ContainsFunc(r.values[numberPath], fits)
			}).judge(r)
		}}
	case 7:
		isBroken := func(r writtenRecord) verdict { return verdictOf(r.values == nil && r.record.Value != nil) }
		isEarly := func(r writtenRecord) verdict { return verdictOf(r.record.Offset < 30) }
		return oneOf(random, condition{"@error", isBroken}, condition{"@offset < 30", isEarly})
	default:
		return condition{strconv.Quote(part), func(r writtenRecord) verdict { return verdictOf(search(r, part)) }}
	}
}

// search looks in the values of a record. If that does not decode,
// it looks in its bytes and in what comes before the fault.
func search(r writtenRecord, text string) bool {
	found := &textFinder{text: text}
	if r.values == nil && r.record.Value != nil {
		_ = r.record.ValuePayload.WalkGuessed(found)
		found.look(string(r.record.Value))
	}
	for _, values := range r.values {
		for _, value := range values {
			found.look(value)
		}
	}
	return found.isFound
}

type textFinder struct {
	model.Discard
	text    string
	isFound bool
}

func (f *textFinder) look(value any) { f.isFound = f.isFound || hasText(value, f.text) }

func (f *textFinder) Guess(_ string, written model.Value) { f.Scalar(written) }

func (f *textFinder) Scalar(v model.Value) {
	if v.Kind != model.KindNull && v.IsFinite() {
		f.look(v.String())
	}
}
