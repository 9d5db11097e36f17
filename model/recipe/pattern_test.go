package recipe

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestTopicPatterns(t *testing.T) {
	for _, tt := range []struct{ name, keys, want string }{
		{"internal topics are denied by default", "", "shop.orders Shop.dlq workshop"},
		{"giving the key drops that deny", "topic_patterns: {}", "shop.orders Shop.dlq workshop _schemas"},
		{"anchored at the start only, in any case", "topic_patterns: {allow: [shop]}", "shop.orders Shop.dlq"},
		{"every alternative is anchored", "topic_patterns: {allow: ['x|shop']}", "shop.orders Shop.dlq"},
		{"case can matter", "topic_patterns: {allow: [shop], ignoreCase: false}", "shop.orders"},
		{"deny wins", "topic_patterns: {allow: [shop], deny: ['.*dlq$']}", "shop.orders"},
		{"look-ahead", "topic_patterns: {allow: ['(?!shop)']}", "workshop _schemas"},
		{"an empty list allows nothing", "topic_patterns: {allow: []}", ""},
	} {
		t.Run(tt.name, func(t *testing.T) {
			pattern := mustParse(t, withConfig(tt.keys)).Source.TopicPatterns
			var got []string
			for _, topic := range []string{"shop.orders", "Shop.dlq", "workshop", "_schemas"} {
				if pattern.Match(topic) {
					got = append(got, topic)
				}
			}
			equal(t, got, strings.Fields(tt.want))
		})
	}
}

func TestADenyThatTimesOutLetsNothingThrough(t *testing.T) {
	pattern := patternOf(t, []string{".*"}, []string{`(a+)+$`})
	pattern.Deny[0].anchored.MatchTimeout = time.Millisecond
	name := strings.Repeat("a", 64) + "!"
	if selected, err := pattern.Check(name); selected || !errors.Is(err, ErrMatchTimeout) {
		t.Errorf("Check = %v, %v", selected, err)
	}
	equal(t, pattern.Match(name), false)
}

// The groups expected here are those of Python 3.11's re.match.
func TestRegexpSpeaksPython(t *testing.T) {
	for _, tt := range []struct {
		expr, text string
		groups     []string
	}{
		{`(?P<first>a)(b)`, "abc", []string{"ab", "a", "b"}},
		{`(?P<q>.)x(?P=q)1`, "axa1", []string{"axa1", "a"}},
		{`(?P<q><)?a(?(q)>|$)`, "<a>", []string{"<a>", "<"}},
		{`(a)|(b)`, "b", []string{"b", "", "b"}},
		{`a\Z`, "a\n", nil},
		{`a$`, "a\n", []string{"a"}},
		{`a{,2}`, "aaa", []string{"aa"}},
		{`a{x}`, "a{x}", []string{"a{x}"}},
		{`(a|b)*+b`, "ab", nil},
		{`\_\<\U00000061`, "_<a", []string{"_<a"}},
		{`[a-c-[b]]`, "[]", []string{"[]"}},
		{`[](]+(x)`, "](x", []string{"](x", "x"}},
		{`\w+`, "café!", []string{"café"}},
		{`(?iu)SHOP`, "shop", []string{"shop"}},
		{"(?x) a # (not a group\n (b)", "ab", []string{"ab", "b"}},
		{`.*(?<!\.dlq)$`, "a.dlq", nil},
	} {
		t.Run(tt.expr, func(t *testing.T) {
			re, err := CompileRegexp(tt.expr, false)
			if err != nil {
				t.Fatal(err)
			}
			var groups []string
			if match, _ := re.Match(tt.text); match != nil {
				groups = match.Groups
			}
			equal(t, groups, tt.groups)
		})
	}
}

func TestBrokenRegexpsAreRefused(t *testing.T) {
	for _, expr := range []string{"a)(b", "[a", "(?#a", `a\`, "(?P=n)", "(?P<n>a)(?P<n>b)", strings.Repeat("a", maxPatternBytes+1)} {
		if _, err := CompileRegexp(expr, false); err == nil {
			t.Errorf("%.20q compiled", expr)
		}
	}
}

func TestRegexpSearchesAndReplaces(t *testing.T) {
	re, err := CompileRegexp(`(?P<team>[a-z]+)-(\d)`, false)
	if err != nil {
		t.Fatal(err)
	}
	match, _ := re.Search("1 ops-2")
	team, _ := match.Named("team")
	equal(t, team, "ops")

	replaced, _ := re.Replace("ops-1 dev-2", `\2\\\g<team>$1`)
	equal(t, replaced, `1\ops$1 2\dev$1`)
}

func BenchmarkPatternOn10000Names(b *testing.B) {
	pattern := patternOf(b, []string{`cdc\.`, `shop\..*`}, []string{`^_.*`, `.*\.dlq$`})
	names := make([]string, 10_000)
	for i := range names {
		names[i] = fmt.Sprintf("shop.orders.region-%05d", i)
	}
	for b.Loop() {
		for _, name := range names {
			pattern.Match(name)
		}
	}
}

func patternOf(t testing.TB, allow, deny []string) Pattern {
	compile := func(expressions []string) (compiled []*Regexp) {
		for _, expression := range expressions {
			re, err := CompileRegexp(expression, true)
			if err != nil {
				t.Fatal(err)
			}
			compiled = append(compiled, re)
		}
		return compiled
	}
	return Pattern{Allow: compile(allow), Deny: compile(deny), IgnoreCase: true}
}
