package page

// Panes and columns give way on a screen that is less than narrowWidth wide, and more are
// added from wideWidth on. From twoPaneWidth on, a page's second pane stands beside its first.
const (
	narrowWidth  = 100
	wideWidth    = 130
	twoPaneWidth = 200
)

// size is a page's room, between the header and the footer.
type size struct{ width, height int }

func (s size) isNarrow() bool { return s.width < narrowWidth }

func (s size) isWide() bool { return s.width >= wideWidth }

func (s size) hasRoomForTwoPanes() bool { return s.width >= twoPaneWidth }

// tableWidth returns the room of a list's table, which is right of the cursor and the mark.
func (s size) tableWidth() int { return s.width - gutter }

// barWidth returns the room for a bar in a row of a table.
func (s size) barWidth() int { return max(10, s.width/6-4) }
