package explorer_test

import (
	"errors"
	"io"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/charmbracelet/bubbles/spinner"
	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/lipgloss"
	"github.com/charmbracelet/x/ansi"

	"topiclens/model"
	"topiclens/ui/explorer"
	"topiclens/ui/widget"
)

const (
	// waitTimeout only turns a hang into a message. A test that passes never waits for it.
	waitTimeout = 20 * time.Second
	// recheckInterval is how often a condition is tested when no message comes, since not all are about the screen.
	recheckInterval = 100 * time.Millisecond
)

// screen runs an explorer as bubbletea would, and looks at what it draws.
//
// Keys take effect at once, as if they were typed ahead. The results of background work
// are applied only while a test waits, so nothing changes between two looks at the screen.
type screen struct {
	t        testing.TB
	explorer *explorer.Explorer
	// messages has the results of the commands that have finished.
	messages chan tea.Msg

	width, height int
	hasQuit       bool
	// spinnerTicks counts the ticks that the spinner has asked for.
	spinnerTicks int
}

// explore starts an explorer on the saved cluster, and waits for its list of topics.
func (m *machine) explore(width, height int) *screen {
	m.t.Helper()
	s := m.start(width, height)
	s.sees(`^\w+ › topics 1-`)
	return s
}

// start runs topiclens without flags, except for --sink.
func (m *machine) start(width, height int) *screen {
	return m.startWith(explorer.Options{Last: m.directory().LastCluster()}, width, height)
}

// startWith runs topiclens with options that say which cluster to open. It fills in the others.
func (m *machine) startWith(options explorer.Options, width, height int) *screen {
	renderer := lipgloss.NewRenderer(io.Discard)
	renderer.SetColorProfile(m.colours)
	renderer.SetHasDarkBackground(true)

	options.Directory = observedDirectory{Directory: m.directory(), machine: m}
	options.Theme = widget.NewTheme(renderer)
	options.Now = m.screenClock
	options.LocalZone = time.FixedZone("IST", int((5*time.Hour + 30*time.Minute).Seconds()))
	options.Config = m.directory().Clusters()
	options.Terminal = m
	options.Browse = func(string) error { return errors.New("no browser") }

	s := &screen{t: m.t, messages: make(chan tea.Msg)}
	s.explorer = explorer.New(m.t.Context(), options)
	m.t.Cleanup(s.explorer.Close)

	s.run(s.explorer.Init())
	s.resize(width, height)
	return s
}

func (s *screen) run(command tea.Cmd) {
	if command == nil {
		return
	}
	go func() {
		select {
		case s.messages <- command():
		case <-s.t.Context().Done():
		}
	}()
}

func (s *screen) send(message tea.Msg) {
	switch message := message.(type) {
	case tea.BatchMsg:
		for _, command := range message {
			s.run(command)
		}
		return
	case tea.QuitMsg:
		s.hasQuit = true
		return
	case spinner.TickMsg:
		s.spinnerTicks++
	}
	_, command := s.explorer.Update(message)
	s.run(command)
}

func (s *screen) resize(width, height int) {
	s.width = width
	s.height = height
	s.send(tea.WindowSizeMsg{Width: width, Height: height})
}

var namedKeys = map[string]tea.KeyMsg{
	"enter":  {Type: tea.KeyEnter},
	"esc":    {Type: tea.KeyEsc},
	"tab":    {Type: tea.KeyTab},
	"space":  {Type: tea.KeySpace, Runes: []rune{' '}},
	"up":     {Type: tea.KeyUp},
	"left":   {Type: tea.KeyLeft},
	"right":  {Type: tea.KeyRight},
	"ctrl+c": {Type: tea.KeyCtrlC},
	"ctrl+j": {Type: tea.KeyCtrlJ},
	"ctrl+r": {Type: tea.KeyCtrlR},
	"ctrl+s": {Type: tea.KeyCtrlS},
	"ctrl+u": {Type: tea.KeyCtrlU},
}

// press presses keys, each a single character or one of namedKeys.
func (s *screen) press(keys ...string) {
	s.t.Helper()
	for _, name := range keys {
		key, isNamed := namedKeys[name]
		switch {
		case isNamed:
			s.send(key)
		case utf8.RuneCountInString(name) == 1:
			s.typeText(name)
		default:
			s.t.Fatalf("no key is called %q", name)
		}
	}
}

// typeText types quickly. As in a terminal, the characters arrive in one message.
func (s *screen) typeText(text string) { s.send(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune(text)}) }

// typeLine types a text and presses enter, such as ":findings" or "/orders".
func (s *screen) typeLine(text string) {
	s.typeText(text)
	s.press("enter")
}

// replaceAnswer clears the text of a prompt, types another and presses enter.
func (s *screen) replaceAnswer(text string) {
	s.press("ctrl+u")
	s.typeLine(text)
}

func (s *screen) paste(text string) {
	s.send(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune(text), Paste: true})
}

var styleSequence = regexp.MustCompile("\x1b\\[[0-9;]*m")

// text returns the screen without its colours. It fails the test if the
// frame does not fit, or holds a control character or a mistake in a format string.
func (s *screen) text() string {
	s.t.Helper()
	text := styleSequence.ReplaceAllString(s.explorer.View(), "")
	lines := strings.Split(text, "\n")
	if len(lines) != s.height {
		s.t.Fatalf("%d lines on a screen of %d:\n%s", len(lines), s.height, text)
	}
	for _, line := range lines {
		if ansi.StringWidth(line) > s.width || strings.ContainsFunc(line, model.IsControl) {
			s.t.Fatalf("a line that a terminal of width %d cannot show: %q", s.width, line)
		}
		if strings.Contains(line, "%!") {
			s.t.Fatalf("a mistake in a format string: %q", line)
		}
	}
	return text
}

// waitUntil applies the results of background work until the condition holds.
func (s *screen) waitUntil(what string, condition func() bool) {
	s.t.Helper()
	timeout := time.After(waitTimeout)
	for !condition() {
		select {
		case message := <-s.messages:
			s.send(message)
		case <-time.After(recheckInterval):
		case <-timeout:
			s.t.Fatalf("never saw %s in:\n%s", what, s.text())
		}
	}
}

// applyOneResult applies the result of some background work, if one is ready.
func (s *screen) applyOneResult() {
	select {
	case message := <-s.messages:
		s.send(message)
	default:
	}
}

// shows reports whether every pattern matches the screen as it is. A pattern is a regular
// expression in which ^ and $ are the ends of a line, and a blank stands for any number of blanks.
func (s *screen) shows(patterns ...string) bool {
	s.t.Helper()
	text := s.text()
	for _, pattern := range patterns {
		expression := "(?m)" + strings.Join(strings.Fields(pattern), " +")
		if !regexp.MustCompile(expression).MatchString(text) {
			return false
		}
	}
	return true
}

func (s *screen) showsSpinner() bool {
	return strings.ContainsAny(s.text(), strings.Join(spinner.MiniDot.Frames, ""))
}

// sees waits until every pattern matches. See [screen.shows].
func (s *screen) sees(patterns ...string) match {
	s.t.Helper()
	s.waitUntil(strings.Join(patterns, " and "), func() bool { return s.shows(patterns...) })
	return match{screen: s, patterns: patterns}
}

// seesComeAndGo waits until a pattern matches, calls between, and then waits until it no longer does.
func (s *screen) seesComeAndGo(pattern string, between func()) {
	s.t.Helper()
	s.sees(pattern)
	between()
	s.waitUntil("the end of "+pattern, func() bool { return !s.shows(pattern) })
}

func (s *screen) seesQuit() {
	s.t.Helper()
	s.waitUntil("the program quit", func() bool { return s.hasQuit })
}

// match is a screen on which some patterns were seen.
type match struct {
	screen   *screen
	patterns []string
}

// without fails the test if any of the unwanted patterns is on the screen, now or before the page has finished loading.
// It is the only check for absence, so that none can pass on a page that is still empty.
func (m match) without(unwanted ...string) {
	s := m.screen
	s.t.Helper()
	s.waitUntil("the page finish loading with "+strings.Join(m.patterns, " and "), func() bool {
		s.t.Helper()
		for _, pattern := range unwanted {
			if s.shows(pattern) {
				s.t.Fatalf("%s is on the screen:\n%s", pattern, s.text())
			}
		}
		return s.shows(m.patterns...) && !s.showsSpinner()
	})
}
