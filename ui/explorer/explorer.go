// Package explorer is the terminal app around the pages. It keeps their stack,
// routes keys, and draws the header and the footer.
//
// [Explorer] is the only bubbletea model. Pages are not models: they call it through [page.Host], so that what a key
// does has happened before the next key is read. Neither Update nor View ever waits. Slow work runs as a command,
// and a panic in that work is shown as an error and does not end the program.
package explorer

import (
	"context"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/bubbles/key"
	"github.com/charmbracelet/bubbles/spinner"
	tea "github.com/charmbracelet/bubbletea"
	"github.com/charmbracelet/x/ansi"

	"topiclens/model/diag"
	"topiclens/model/task"
	"topiclens/ui/config"
	"topiclens/ui/page"
	"topiclens/ui/session"
	"topiclens/ui/text"
	"topiclens/ui/widget"
)

const (
	// A window must be at least minWidth by minHeight.
	minWidth  = 60
	minHeight = 15
	// frameHeight is the header and the footer.
	frameHeight = 2
	// maxNoteLines is how many rows a message, or the error or help of a prompt, may take.
	maxNoteLines = 3
	// maxClipboardSize is about what terminals take in one escape sequence. They silently drop a longer one.
	maxClipboardSize = 72 << 10
)

// Options are what the explorer needs from its caller.
type Options struct {
	Directory page.Directory
	// Start is the cluster to show. Without one, the explorer starts
	// on the list of clusters, and opens the one named Last, if any is.
	Start *session.Session
	Last  string
	// StartFlags are the flags that named Start, without secrets.
	StartFlags []string
	// Unsaved is Start as :save would save it. It is nil if Start is a saved cluster, the demo or a recording.
	Unsaved *config.Cluster

	Theme *widget.Theme
	Now   func() time.Time
	// LocalZone is the zone that :zone switches to.
	LocalZone *time.Location
	// Config is the file that remembers the zone.
	Config config.File
	// Mouse says whether the program was started with the mouse on.
	Mouse bool
	// Terminal gets the escape sequence that copies text.
	Terminal io.Writer
	// Browse opens a URL in a browser.
	Browse func(url string) error
	// Suspend is what ctrl+z does, or nil if the program cannot be suspended. It ends in a [tea.ResumeMsg].
	Suspend tea.Cmd
}

// Explorer is the bubbletea model, and the [page.Host] of its pages.
type Explorer struct {
	options Options
	// scope owns the work that belongs to no cluster. panics gets
	// any panic in that work, and shownPanics counts those that were shown.
	scope       *task.Scope
	panics      diag.Log
	shownPanics int

	width, height int
	mouseEnabled  bool
	// zone is the one in which times are shown. zoneStore remembers it.
	zone      *time.Location
	zoneStore zoneStore

	// isStarting is set until the first page has its content. typedAhead has the keys that wait for that.
	isStarting bool
	typedAhead []tea.KeyMsg

	// cluster is nil until one has been opened.
	cluster *page.Cluster
	// pages is the stack of pages. It is never empty, and only the last one is on screen.
	pages   []page.Page
	waiters []waiter
	// The footer shows the prompt if there is one, or else the message, or else the hints.
	prompt  *prompt
	message widget.Line
	history promptHistory

	spinner spinner.Model
	// isSpinning is set while a tick of the spinner is on its way.
	isSpinning bool
	// outageTimer redraws the header each second, while that says how long an outage has lasted.
	outageTimer *page.Task
	// saveTask tests and saves the connection, for :save.
	saveTask *page.Task

	// commands are those that the current update has asked for.
	commands []tea.Cmd
}

// New returns an explorer whose work ends with the context.
func New(ctx context.Context, options Options) *Explorer {
	e := &Explorer{
		options:      options,
		mouseEnabled: options.Mouse,
		isStarting:   true,
		history:      promptHistory{},
		spinner:      spinner.New(spinner.WithSpinner(spinner.MiniDot)),
	}
	e.scope = task.NewScope(ctx, &e.panics)
	e.outageTimer = page.NewTask(e.scope, e)
	e.saveTask = page.NewTask(e.scope, e)
	e.restoreZone()

	if options.Start != nil {
		e.switchTo(options.Start)
	} else {
		e.showClusters(options.Last)
	}
	return e
}

// Close ends all work and waits for it. Call it once the program has stopped.
func (e *Explorer) Close() {
	e.popTo(0)
	if e.cluster != nil {
		e.cluster.Close()
	}
	e.scope.Close()
}

// switchTo shows the topics of a session, and closes the cluster that was open.
func (e *Explorer) switchTo(opened *session.Session) {
	e.popTo(0)
	if old := e.cluster; old != nil {
		// Closing waits for the network, so only the cancelling is done at once.
		old.Scope.Cancel()
		e.scope.Go(old.Close)
	}
	e.cluster = page.Open(e, opened)
	e.Push(page.NewTopics(e.cluster))
}

// showClusters shows the list of clusters, and starts to open the one with that name unless it is empty.
func (e *Explorer) showClusters(name string) {
	openName := ""
	if e.cluster != nil {
		openName = e.cluster.Title()
	}
	clusters := page.NewClusters(e.scope, e, e.options.Directory, openName, e.switchTo)
	e.Push(clusters)
	if name != "" {
		clusters.Open(name)
	}
}

func (e *Explorer) top() page.Page { return e.pages[len(e.pages)-1] }

// popTo closes pages until depth of them are left.
func (e *Explorer) popTo(depth int) {
	for len(e.pages) > depth {
		e.top().Close()
		e.pages = slices.Delete(e.pages, len(e.pages)-1, len(e.pages))
	}
}

// workDone is the message that ends background work. It is called on the UI's goroutine.
type workDone func()

// Init implements [tea.Model].
func (e *Explorer) Init() tea.Cmd { return e.takeCommands() }

// Update implements [tea.Model].
func (e *Explorer) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case workDone:
		msg()
	case spinner.TickMsg:
		e.turnSpinner(msg)
	case tea.WindowSizeMsg:
		e.width = msg.Width
		e.height = msg.Height
	case tea.KeyMsg:
		for _, pressed := range splitKeys(msg) {
			e.pressOrHold(pressed)
		}
	case tea.ResumeMsg:
		// bubbletea restores all else about the terminal.
		if e.mouseEnabled {
			e.queue(tea.EnableMouseCellMotion)
		}
	case tea.MouseMsg:
		e.scroll(msg.Button)
	}
	e.syncPage()
	e.finishStarting()
	e.wakeWaiters()
	e.startTimers()
	e.showPanics()
	return e, e.takeCommands()
}

func (e *Explorer) queue(command tea.Cmd) { e.commands = append(e.commands, command) }

func (e *Explorer) takeCommands() tea.Cmd {
	batch := tea.Batch(e.commands...)
	e.commands = nil
	return batch
}

// syncPage brings the top page up to date. While the window is
// too small, or its size is not known, pages get the minimum size.
func (e *Explorer) syncPage() {
	e.top().Sync(max(e.width, minWidth), max(e.height, minHeight)-frameHeight)
}

// startTimers starts what redraws the screen without new data. With nothing loading and no outage, there is no timer.
func (e *Explorer) startTimers() {
	if !e.isSpinning && page.IsLoading(e.top()) {
		e.isSpinning = true
		e.queue(e.spinner.Tick)
	}
	if e.cluster != nil && e.cluster.HasOutage() && !e.outageTimer.Busy() {
		e.outageTimer.After(time.Second, func() {})
	}
}

// turnSpinner shows the spinner's next frame and asks for another tick, unless the page has stopped loading.
func (e *Explorer) turnSpinner(tick spinner.TickMsg) {
	if !page.IsLoading(e.top()) {
		e.isSpinning = false
		return
	}
	var nextTick tea.Cmd
	e.spinner, nextTick = e.spinner.Update(tick)
	e.queue(nextTick)
}

// showPanics puts a new panic of the explorer's own work in the footer. Those of a cluster's work are in its log.
func (e *Explorer) showPanics() {
	if e.panics.Len() == e.shownPanics {
		return
	}
	entries := e.panics.List()
	e.shownPanics = len(entries)
	e.Notify(widget.Text(widget.Bad, text.Cause(entries[len(entries)-1].Err)))
}

// splitKeys takes apart keys that were read together, which as one message would match no binding.
func splitKeys(msg tea.KeyMsg) []tea.KeyMsg {
	var keys []tea.KeyMsg
	// No binding uses alt, so this is esc and then another key, typed quickly.
	if msg.Alt {
		keys = append(keys, tea.KeyMsg{Type: tea.KeyEsc})
		msg.Alt = false
	}
	// Enter arrives as ctrl+j if it was typed before the terminal was put in raw mode.
	if msg.Type == tea.KeyCtrlJ {
		msg.Type = tea.KeyEnter
	}

	if msg.Type != tea.KeyRunes || msg.Paste {
		return append(keys, msg)
	}
	for _, r := range msg.Runes {
		keys = append(keys, tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune{r}})
	}
	return keys
}

// press gives a key to the prompt, or else to the page's text fields, or else to the first action that has it.
func (e *Explorer) press(msg tea.KeyMsg) {
	e.message = nil
	if msg.Type == tea.KeyCtrlC {
		e.queue(tea.Quit)
		return
	}
	if msg.Type == tea.KeyCtrlZ {
		e.suspend()
		return
	}
	if e.prompt != nil {
		e.pressInPrompt(msg)
		return
	}
	if form, ok := e.top().(page.TextInputPage); ok && form.Type(msg) {
		return
	}
	// Pasted text must not be taken for commands.
	if msg.Paste {
		return
	}

	// The cluster is refreshed on every page, besides what the page itself does for the key.
	if e.cluster != nil && key.Matches(msg, *page.KeyRefresh) {
		e.cluster.Refresh()
	}
	for _, action := range e.actions() {
		if key.Matches(msg, *action.Key) {
			action.Run()
			return
		}
	}
	e.explainUnusedKey(msg)
}

// explainUnusedKey says why a key did nothing, if it is one that other pages use.
func (e *Explorer) explainUnusedKey(msg tea.KeyMsg) {
	// The wheel sends these, on any page.
	if key.Matches(msg, *page.KeyUp, *page.KeyDown) {
		return
	}
	for _, binding := range page.Keys {
		if key.Matches(msg, *binding) {
			help := binding.Help()
			e.Notify(widget.Textf(widget.Dim, "%s (%s) does not apply here; ? lists what does", help.Key, help.Desc))
			return
		}
	}
}

// scroll turns the mouse wheel into the keys up and down.
func (e *Explorer) scroll(button tea.MouseButton) {
	if e.prompt != nil {
		return
	}
	switch button {
	case tea.MouseButtonWheelUp:
		e.press(tea.KeyMsg{Type: tea.KeyUp})
	case tea.MouseButtonWheelDown:
		e.press(tea.KeyMsg{Type: tea.KeyDown})
	}
}

// actions returns those of the top page, and then those that work everywhere.
func (e *Explorer) actions() []page.Action {
	return append(e.top().Actions(),
		page.Action{Key: page.KeyBack, Run: e.Pop},
		page.Action{Key: page.KeyQuit, Run: e.quit},
		page.Action{Key: page.KeyHelp, Run: e.showHelp},
		page.Action{Key: page.KeyHealth, Run: e.showHealth},
		page.Action{Key: page.KeyZone, Run: e.toggleZone},
		page.Action{Key: page.KeyTrace, Run: e.askForTrace},
		page.Action{Key: page.KeyCommand, Run: e.askForCommand},
		// press refreshes the cluster. This only lists the key on the help page.
		page.Action{Key: page.KeyRefresh, Run: func() {}},
	)
}

func (e *Explorer) showHelp() { e.Push(page.NewHelp(e, e.actions(), Commands())) }

func (e *Explorer) quit() {
	if e.cluster != nil && e.cluster.Exporting() {
		page.Confirm(e, "an export is under way; quit anyway?", func() { e.queue(tea.Quit) })
		return
	}
	e.queue(tea.Quit)
}

func (e *Explorer) suspend() {
	if e.options.Suspend == nil {
		e.Notify(widget.Text(widget.Dim, "not suspended: no shell with job control is there to resume it"))
		return
	}
	e.queue(e.options.Suspend)
}

// View implements [tea.Model].
func (e *Explorer) View() string {
	theme := e.options.Theme
	if e.width == 0 {
		return ""
	}
	if e.width < minWidth || e.height < minHeight {
		return theme.Render(e.tooSmallNotice(), e.width, e.height)
	}

	frame := e.top().View()
	header := theme.RenderLine(e.header(frame), e.width)
	// A footer of several rows covers the end of the page, so that nothing moves while the user types.
	footer := e.footer()
	body := strings.Split(e.bodyTheme().Render(frame.Body, e.width, e.height-frameHeight), "\n")
	body = body[:len(body)-strings.Count(footer, "\n")]
	return strings.Join(slices.Concat([]string{header}, body, []string{footer}), "\n")
}

func (e *Explorer) tooSmallNotice() widget.Centered {
	lines := widget.Wrap(widget.Warn, "the window is too small", e.width)
	sizes := widget.Textf(widget.Dim, "%dx%d; needs %dx%d", e.width, e.height, minWidth, minHeight)
	return widget.Centered(append(lines, sizes))
}

// bodyTheme dims what a page shows of a cluster while that is offline.
func (e *Explorer) bodyTheme() *widget.Theme {
	_, isClusterList := e.top().(*page.Clusters)
	if e.cluster != nil && e.cluster.Offline() && !isClusterList {
		return e.options.Theme.Dimmed()
	}
	return e.options.Theme
}

// header returns the cluster's name, the page's title and its status. If not all fit, an alarm replaces the status.
func (e *Explorer) header(frame page.Frame) widget.Line {
	if e.cluster == nil {
		title := widget.Text(widget.Title, "topiclens").Plus(widget.Dim, " › ").Then(frame.Title)
		return widget.Spread(title, frame.Status, e.width)
	}
	title := e.cluster.HeaderPrefix(e.width).Then(frame.Title)
	alarm := e.cluster.Alarm()
	status := widget.Join(" · ", frame.Status, alarm)
	if !alarm.IsEmpty() && title.Width()+2+status.Width() > e.width {
		status = alarm
	}
	title = title.TruncateMiddle(widget.LeftRoom(title, status, e.width))
	return widget.Spread(title, status, e.width)
}

func (e *Explorer) footer() string {
	theme := e.options.Theme
	if e.prompt != nil {
		lines := e.prompt.lines(e.width)
		return theme.Render(lines, e.width, len(lines))
	}
	if e.message != nil {
		lines := e.messageLines()
		return theme.Render(lines, e.width, len(lines))
	}

	var hints []widget.HelpItem
	for _, action := range e.top().Actions() {
		if action.Hint != "" {
			hints = append(hints, widget.HelpItem{Name: action.Key.Help().Key, Meaning: action.Hint})
		}
	}
	return theme.RenderHints(hints, e.pinnedHints(), e.width)
}

// pinnedHints returns what the footer shows at its right end, however many hints the page has.
func (e *Explorer) pinnedHints() []widget.HelpItem {
	// In a form, these keys are typed like any other character.
	if _, isForm := e.top().(page.TextInputPage); isForm {
		return nil
	}
	var pinned []widget.HelpItem
	if e.canSaveConnection() && len(e.pages) == 1 {
		pinned = append(pinned, widget.HelpItem{Name: ":save", Meaning: "cluster"})
	}
	// The list of topics has no room to spare, and names the zone only if it is not the usual one.
	if len(e.pages) > 1 || e.zone != time.UTC {
		now := e.Now()
		pinned = append(pinned, widget.HelpItem{Name: page.KeyZone.Help().Key, Meaning: text.Zone(now, now)})
	}
	return append(pinned,
		widget.HelpItem{Name: page.KeyCommand.Help().Key, Meaning: "command"},
		widget.HelpItem{Name: page.KeyHelp.Help().Key, Meaning: "help"},
	)
}

// messageLines wraps a message that does not fit in one row. All of it then has the style of its start.
func (e *Explorer) messageLines() widget.Lines {
	if e.message.Width() <= e.width {
		return widget.Lines{e.message}
	}
	return widget.Wrap(e.message[0].Style, e.message.String(), e.width).First(maxNoteLines)
}

// Push implements [page.Host].
func (e *Explorer) Push(p page.Page) { e.pages = append(e.pages, p) }

// Pop implements [page.Host]. The first page stays.
func (e *Explorer) Pop() { e.popTo(max(1, len(e.pages)-1)) }

// Ask implements [page.Host].
func (e *Explorer) Ask(question page.Prompt) { e.prompt = newPrompt(question, e.history) }

// Notify implements [page.Host]. It puts a sign before an error, which tells it from a success without colours.
func (e *Explorer) Notify(message widget.Line) {
	if len(message) > 0 && message[0].Style == widget.Bad {
		message = widget.Text(widget.Bad, "✗ ").Then(message)
	}
	e.message = message
}

// Now implements [page.Host].
func (e *Explorer) Now() time.Time { return e.options.Now().In(e.zone) }

// Theme implements [page.Host].
func (e *Explorer) Theme() *widget.Theme { return e.options.Theme }

// Spinner implements [page.Host].
func (e *Explorer) Spinner() string { return e.spinner.View() }

// Go implements [page.Host]. [Explorer.Close] waits for the work.
func (e *Explorer) Go(work func() func()) {
	e.queue(func() tea.Msg {
		// This stays if the scope is closed, or if work panics.
		then := func() {}
		e.scope.Run(func() { then = work() })
		return workDone(then)
	})
}

// Copy implements [page.Host]. It asks the terminal itself, so that it works over SSH.
func (e *Explorer) Copy(what, content string) {
	if len(content) > maxClipboardSize {
		size := text.Size(int64(len(content)))
		e.Notify(widget.Textf(widget.Warn, "%s is too large to copy (%s); ctrl+s saves it", what, size))
		return
	}
	// What is copied gets pasted into terminals, so it is made safe too.
	sequence := ansi.SetSystemClipboard(strings.Join(text.SafeLines(content), "\n"))
	e.Go(func() func() {
		message := widget.Text(widget.Good, "copied "+what)
		if _, err := io.WriteString(e.options.Terminal, sequence); err != nil {
			message = widget.Textf(widget.Bad, "cannot copy: %v", err)
		}
		return func() { e.Notify(message) }
	})
}

// OpenURL implements [page.Host]. Where there is no browser, it copies the link.
func (e *Explorer) OpenURL(url string) {
	// This runs outside the scope. Some openers return only
	// when the browser exits, and quitting must not wait for that.
	e.queue(func() tea.Msg {
		err := task.Recover(func() error { return e.options.Browse(url) })
		if err != nil {
			return workDone(func() { e.Copy(url, url) })
		}
		return workDone(func() { e.Notify(widget.Text(widget.Good, "opened "+url)) })
	})
}

// pressInPrompt applies a key to the prompt. The prompt is gone before its functions run, because they may ask again.
func (e *Explorer) pressInPrompt(msg tea.KeyMsg) {
	current := e.prompt
	switch msg.Type {
	case tea.KeyEsc:
		e.prompt = nil
		current.cancel()
	case tea.KeyEnter:
		e.prompt = nil
		if current.accept() {
			e.history.add(current.Prompt, current.input.Value())
		} else {
			e.prompt = current
		}
	default:
		current.edit(msg)
	}
}
