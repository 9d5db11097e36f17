package page

import (
	"context"
	"slices"
	"strings"

	"topiclens/model"
	"topiclens/model/recipe"
	"topiclens/ui/text"
	"topiclens/ui/widget"
)

// This file loads and edits the descriptions, owners and tags of a [Cluster]'s topics.

// describeHint names both questions of [Cluster.editNotes], so that no owner is typed as the description.
const describeHint = "describe, owners"

// loadDescriptions reads the team's file, and what was typed in the explorer earlier.
func (c *Cluster) loadDescriptions() {
	descriptions := c.Exporter.Descriptions()
	c.newTask().Run(func(context.Context) func() {
		fileErr, storeErr := descriptions.Load()
		return func() {
			c.Log.AddError(fileErr, "")
			c.Log.AddError(storeErr, "")
			c.versions.descriptions++
		}
	})
}

// about returns a topic's description and owners.
func (c *Cluster) about(dataset *model.Dataset) model.About {
	return c.Exporter.Descriptions().About(dataset)
}

// editNotes asks for the description of some topics and then for their owners and tags, and saves them. The prompts
// start with what the topics have in common. Only what is changed there is applied, so each keeps what is its own.
func (c *Cluster) editNotes(topics []string) {
	saved := map[string]model.Note{}
	var descriptions []string
	var common []string
	for _, topic := range topics {
		status := c.snapshot.Find(topic)
		if status == nil {
			continue
		}
		saved[topic] = c.Exporter.Descriptions().OwnNote(topic)
		descriptions = append(descriptions, c.about(status.Dataset).Description)
		labels := recipe.Labels(saved[topic])
		if len(saved) == 1 {
			common = labels
		}
		common = slices.DeleteFunc(common, func(label string) bool { return !slices.Contains(labels, label) })
	}
	if len(saved) == 0 {
		return
	}

	shown := ""
	help := "enter goes on to the owners and tags"
	if len(slices.Compact(descriptions)) == 1 {
		shown = widget.NewInput(descriptions[0]).Value()
	} else {
		help = "enter keeps each one's own, and goes on to the owners and tags"
	}
	subject := ""
	if len(saved) > 1 {
		subject = " of " + text.Plural(len(saved), "topic")
	}

	askForLabels := func(description string) error {
		c.host.Ask(Prompt{
			Label: "owners, tags" + subject,
			Value: strings.Join(common, ", "),
			Help:  "USER, group:NAME or tag:NAME, with commas",
			OnAccept: func(labels string) error {
				edit := noteEdit{oldLabels: common, newLabels: labels}
				// The prompt loses line breaks, and may show the schema's text. Neither is saved unless it was edited.
				if description != shown {
					edit.description = &description
				}
				c.saveNotes(edit.apply(saved))
				return nil
			},
		})
		return nil
	}
	c.host.Ask(Prompt{Label: "description" + subject, Value: shown, Help: help, OnAccept: askForLabels})
}

// noteEdit is what the user did in the prompts of [Cluster.editNotes].
type noteEdit struct {
	// description is nil if it was left as it was.
	description *string
	// newLabels are the owners and tags that were typed in place of oldLabels.
	oldLabels []string
	newLabels string
}

// apply returns those of the notes that the edit changes, by topic.
func (e noteEdit) apply(notes map[string]model.Note) map[string]model.Note {
	changed := map[string]model.Note{}
	for topic, note := range notes {
		description := note.Description
		if e.description != nil {
			description = *e.description
		}
		labels := recipe.Labels(note)
		if e.newLabels != strings.Join(e.oldLabels, ", ") {
			labels = slices.DeleteFunc(labels, func(label string) bool { return slices.Contains(e.oldLabels, label) })
			labels = append(labels, e.newLabels)
		}
		if edited := recipe.NewNote(description, labels...); !edited.Equal(note) {
			changed[topic] = edited
		}
	}
	return changed
}

func (c *Cluster) saveNotes(notes map[string]model.Note) {
	if len(notes) == 0 {
		c.host.Notify(dim("nothing changed"))
		return
	}
	descriptions := c.Exporter.Descriptions()
	c.newTask().Run(func(context.Context) func() {
		err := descriptions.Set(notes)
		return func() {
			c.versions.descriptions++
			if err != nil {
				c.Log.AddError(err, "")
				c.host.Notify(bad("not saved: " + err.Error()))
				return
			}
			message := "saved on this machine"
			if descriptions.File() != "" {
				message = "saved in " + descriptions.File()
			}
			if len(notes) > 1 {
				message = text.Plural(len(notes), "topic") + " " + message
			}
			c.host.Notify(good(message + "; it goes out with the next export"))
		}
	})
}
