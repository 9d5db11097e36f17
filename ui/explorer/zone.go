package explorer

import (
	"sync"
	"sync/atomic"
	"time"

	"topiclens/ui/config"
	"topiclens/ui/text"
	"topiclens/ui/widget"
)

// This file switches between UTC and the local zone. Pages learn of it through [Explorer.Now].

// zoneStore writes the user's choice to the config file.
type zoneStore struct {
	isLocal atomic.Bool
	writing sync.Mutex
}

// write stores the choice that stands now, because two quick ones may be written in either order.
func (s *zoneStore) write(file config.File) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	return file.SetLocalTime(s.isLocal.Load())
}

// restoreZone starts with the zone that the user chose last.
func (e *Explorer) restoreZone() {
	e.zone = time.UTC
	if e.options.Config.LocalTime() {
		e.zone = e.options.LocalZone
	}
}

func (e *Explorer) toggleZone() {
	isLocal := e.zone == time.UTC
	message := "times are in UTC"
	e.zone = time.UTC
	if isLocal {
		e.zone = e.options.LocalZone
		message = "times are in UTC" + e.Now().Format("-07:00") + ", also those that you type; fields stay in UTC"
	}
	e.Notify(widget.Text(widget.Dim, message))

	e.zoneStore.isLocal.Store(isLocal)
	e.Go(func() func() {
		if err := e.zoneStore.write(e.options.Config); err != nil {
			return func() { e.Notify(widget.Text(widget.Warn, "! the zone is not remembered: "+text.Cause(err))) }
		}
		return func() {}
	})
}
