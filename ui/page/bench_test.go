package page

import (
	"fmt"
	"io"
	"slices"
	"testing"
	"time"

	"github.com/charmbracelet/lipgloss"
	"github.com/muesli/termenv"

	"topiclens/kafka/kafkatest"
	"topiclens/model"
	"topiclens/model/recipe"
	"topiclens/profile"
	"topiclens/profile/audit"
	"topiclens/profile/live"
	"topiclens/ui/session"
	"topiclens/ui/widget"
)

// idleHost runs no background work, so that only drawing is measured.
type idleHost struct{ Host }

func (idleHost) Go(func() func()) {}
func (idleHost) Now() time.Time   { return kafkatest.Now }
func (idleHost) Spinner() string  { return "⠋" }

// largeCluster returns a cluster with that many topics and as many groups. Each topic is like the demo's trips.
func largeCluster(b *testing.B, topics int) *Cluster {
	settings := recipe.Default()
	settings.Source.Connection = kafkatest.Demo(b).Connection()
	s, err := session.Open(b.Context(), &session.Target{Recipe: settings}, session.Options{Now: time.Now})
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(s.Close)

	reader, err := s.Engine.OpenByName(b.Context(), "rides.trips", profile.ReadOptions{})
	if err != nil {
		b.Fatal(err)
	}
	trips, err := reader.QuickProfile(b.Context())
	if err != nil {
		b.Fatal(err)
	}

	snapshot := &live.ClusterSnapshot{Listed: true, Groups: model.Known(make([]model.Group, topics))}
	for i := range topics {
		dataset := *trips
		dataset.Profile = new(*trips.Profile)
		dataset.Topic.Name = fmt.Sprintf("team.topic-%06d", i)
		snapshot.Topics = append(snapshot.Topics, &live.TopicStatus{Dataset: &dataset, Depth: audit.DefaultSize})
		snapshot.Groups.Value[i] = model.Group{
			Name:    fmt.Sprint("group-", i),
			Offsets: []model.GroupOffset{{Topic: dataset.Topic.Name, Lag: int64(i)}},
		}
	}
	c := Open(idleHost{}, s)
	c.snapshot = snapshot
	return c
}

// benchmarkFrames measures a frame of each page of a cluster. It calls change before every frame.
func benchmarkFrames(b *testing.B, topics int, change func(*Cluster)) {
	const width, height = 140, 38
	renderer := lipgloss.NewRenderer(io.Discard)
	renderer.SetColorProfile(termenv.TrueColor)
	theme := widget.NewTheme(renderer)

	c := largeCluster(b, topics)
	pages := map[string]Page{
		"topics":   NewTopics(c),
		"groups":   NewGroups(c, ""),
		"findings": NewFindings(c, "pii"),
		"fields":   NewFields(c, "fare"),
	}
	for name, p := range pages {
		b.Run(fmt.Sprintf("%s/%d", name, topics), func(b *testing.B) {
			p.Sync(width, height)
			for b.Loop() {
				change(c)
				p.Sync(width, height)
				theme.Render(p.View().Body, width, height)
			}
		})
	}
}

// BenchmarkView draws a frame after a key. Its cost must not depend on the number of rows.
func BenchmarkView(b *testing.B) {
	for _, topics := range []int{100, 100_000} {
		benchmarkFrames(b, topics, func(*Cluster) {})
	}
}

// BenchmarkSnapshot draws a frame after a new snapshot, which comes at most ten times a second.
func BenchmarkSnapshot(b *testing.B) {
	benchmarkFrames(b, 10_000, func(c *Cluster) {
		c.snapshot = new(*c.snapshot)
		c.snapshot.Topics[0].Profile = new(*c.snapshot.Topics[0].Profile)
		c.snapshot.Groups.Value = slices.Clone(c.snapshot.Groups.Value)
	})
}
