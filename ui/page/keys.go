package page

import "github.com/charmbracelet/bubbles/key"

// Keys lists every binding, in the order of the help page and the manual. A key has one meaning.
var Keys []*key.Binding

// bind returns a binding and adds it to Keys. It is only for the declarations below.
func bind(shown, meaning string, keys ...string) *key.Binding {
	binding := key.NewBinding(key.WithKeys(keys...), key.WithHelp(shown, meaning))
	Keys = append(Keys, &binding)
	return &binding
}

// The bindings. KeyTabs has one for each [Tab].
var (
	KeyUp       = bind("↑ k", "move up", "up", "k")
	KeyDown     = bind("↓ j", "move down", "down", "j")
	KeyPageUp   = bind("pgup", "page up", "pgup")
	KeyPageDown = bind("pgdn", "page down", "pgdown")
	KeyTop      = bind("g", "go to the top", "g", "home")
	KeyBottom   = bind("G", "go to the bottom", "G", "end")
	KeyFold     = bind("← h", "fold; column to the left", "left", "h")
	KeyUnfold   = bind("→ l", "unfold; column to the right", "right", "l")
	KeyEnter    = bind("enter", "open", "enter")
	KeyBack     = bind("esc", "clear the filter, else back", "esc")
	KeyPane     = bind("tab", "next pane; complete", "tab")
	KeyFilter   = bind("/", "new filter, as you type", "/")
	KeyCommand  = bind(":", "command line", ":")
	KeyHelp     = bind("?", "help", "?")
	KeyQuit     = bind("q", "quit; so does ctrl+c", "q")
	KeySort     = bind("s", "sort by this or next column", "s")
	KeyReverse  = bind("S", "reverse the order", "S")
	KeyMark     = bind("space", "mark", " ")
	KeyMarkAll  = bind("a", "mark all shown", "a")
	KeyProfile  = bind("p", "profile", "p")
	KeyTabs     = [...]*key.Binding{
		bind("1", "a topic's records", "1"),
		bind("2", "its profile", "2"),
		bind("3", "its schema", "3"),
		bind("4", "its groups", "4"),
		bind("5", "its owners, rates, config", "5"),
		bind("6", "its lineage", "6"),
		bind("7", "its history", "7"),
		bind("8", "its contract's checks", "8"),
	}
	KeyOlder     = bind("[", "older version or record", "[")
	KeyNewer     = bind("]", "newer version or record", "]")
	KeyOnlyThis  = bind("=", "records with this value", "=")
	KeyNotThis   = bind("!", "records without this value", "!")
	KeyTimeline  = bind("t", "timeline: what changed when", "t")
	KeyTrace     = bind("*", "trace this value", "*")
	KeyColumns   = bind("C", "choose columns", "C")
	KeyGroup     = bind("b", "group by a field; regroup", "b")
	KeyLatest    = bind("L", "last record of each key", "L")
	KeyMore      = bind("+", "add an aggregate; zoom in", "+")
	KeyLess      = bind("-", "remove one; zoom out", "-")
	KeyWindow    = bind("w", "window: size, time, offset", "w")
	KeyFollow    = bind("f", "follow, pause", "f")
	KeyRaw       = bind("v", "raw text or hex; measure", "v")
	KeyReveal    = bind("r", "reveal, mask personal data", "r")
	KeyConfirm   = bind("c", "confirm a finding", "c")
	KeyDismiss   = bind("x", "dismiss a finding", "x")
	KeyDescribe  = bind("d", "describe; set owners, tags", "d")
	KeyCompare   = bind("D", "compare two marked topics", "D")
	KeyHealth    = bind("H", "health of the cluster", "H")
	KeyExport    = bind("e", "export", "e")
	KeyExportNow = bind("E", "export without review", "E")
	KeyCopy      = bind("y", "copy", "y")
	KeySave      = bind("ctrl+s", "save to a file", "ctrl+s")
	KeyOpen      = bind("o", "open in DataHub", "o")
	KeyZone      = bind("z", "times: UTC or local zone", "z")
	KeyRefresh   = bind("ctrl+r", "refresh", "ctrl+r")
)
