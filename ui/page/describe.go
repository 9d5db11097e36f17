package page

import (
	"context"
	"slices"
	"strings"

	"topiclens/model"
	"topiclens/model/recipe"
	"topiclens/ui/widget"
)

// loadDescriptions reads the team's file and what was typed earlier.
func (c *Cluster) loadDescriptions() {
	descriptions := c.Exporter.Descriptions()
	c.task().Run(func(context.Context) func() {
		fileErr, storeErr := descriptions.Load()
		return func() {
			c.Log.AddError(fileErr, "")
			c.Log.AddError(storeErr, "")
			c.described++
		}
	})
}

func (c *Cluster) about(d *model.Dataset) model.About { return c.Exporter.Descriptions().About(d) }

// describe asks for a topic's description and then for its owners, and keeps both.
func (c *Cluster) describe(topic string) {
	e := c.overview.Find(topic)
	if e == nil {
		return
	}
	// The prompt holds one line, so a text that was left as it is must not be taken from it.
	told, before := c.Exporter.Descriptions().Told(topic), widget.NewInput(c.about(e.Dataset).Description).Value()
	c.host.Ask(Prompt{Label: "description", Value: before, Help: "then the owners", Accept: func(description string) error {
		description = when(description == before, told.Description, description)
		c.host.Ask(Prompt{
			Label: "owners", Value: strings.Join(told.Owners, ", "), Help: "USER or group:NAME, with commas between",
			Accept: func(owners string) error {
				if note := recipe.NewNote(description, owners); note.Description != told.Description || !slices.Equal(note.Owners, told.Owners) {
					c.keepNote(topic, note)
				} else {
					c.host.Say(widget.Text(widget.Dim, "nothing changed"))
				}
				return nil
			},
		})
		return nil
	}})
}

func (c *Cluster) keepNote(topic string, note model.Note) {
	descriptions := c.Exporter.Descriptions()
	c.host.Go(func() func() {
		err := descriptions.Set(topic, note)
		return func() {
			message := widget.Textf(widget.Good, "saved %s; it goes out with the next export", when(descriptions.File() == "", "on this machine", "in "+descriptions.File()))
			if c.Log.AddError(err, topic); err != nil {
				message = widget.Text(widget.Bad, "not saved: "+err.Error())
			}
			c.host.Say(message)
			c.described++
		}
	})
}
