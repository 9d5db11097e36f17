package recipe

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"topiclens/model"
	"topiclens/model/recipe/document"
)

// Descriptions says where a team keeps what its topics are for and who owns them.
type Descriptions struct {
	File     string `key:"file"`
	Required bool   `key:"required"` // a topic without a description or an owner fails the run
}

const descriptionsVersion = 1

// ParseDescriptions reads a team's file into notes by topic. Its texts are prose, so variables are not expanded.
func ParseDescriptions(name string, data []byte) (map[string]model.Note, error) {
	r := document.NewReader(nil)
	root := r.ReadYAML(name, data)
	if root == nil {
		return nil, r.Err()
	}
	var file struct {
		Version int `key:"version" default:"1" min:"1"`
		Topics  document.Ordered[struct {
			Description string   `key:"description"`
			Owners      []string `key:"owners"`
		}] `key:"topics"`
	}
	if r.Decode(root, &file); file.Version > descriptionsVersion {
		return nil, root.Get("version").Errorf("is that of a newer topiclens; upgrade this one")
	}
	notes := make(map[string]model.Note, len(file.Topics))
	for _, topic := range file.Topics {
		notes[strings.TrimSpace(topic.Key)] = NewNote(topic.Value.Description, topic.Value.Owners...)
	}
	return notes, r.Err()
}

// NewNote tidies what a person wrote. Each of owners may name several, with commas between.
func NewNote(description string, owners ...string) model.Note {
	note := model.Note{Description: strings.TrimSpace(description)}
	for owner := range strings.SplitSeq(strings.Join(owners, ","), ",") {
		owner = strings.TrimSpace(owner)
		if kind, name, ok := strings.Cut(owner, ":"); ok && strings.EqualFold(kind, "group") {
			owner = "group:" + strings.TrimSpace(name)
		}
		if owner != "" && owner != "group:" && !slices.Contains(note.Owners, owner) {
			note.Owners = append(note.Owners, owner)
		}
	}
	return note
}

// EditDescriptions gives a team's file with one topic's note replaced. The file
// is kept in git, so every other line stays as it is. Empty data is a new file.
func EditDescriptions(name string, data []byte, topic string, note model.Note) ([]byte, error) {
	if len(bytes.TrimSpace(data)) == 0 {
		data = fmt.Appendf(nil, "version: %d\ntopics:\n", descriptionsVersion)
	}
	want, err := ParseDescriptions(name, data)
	if err != nil {
		return nil, err
	}
	want[topic] = note
	edited, err := spliceNote(data, topic, note)
	got, parseErr := ParseDescriptions(name, edited)
	if cmp.Or(err, parseErr) != nil || !maps.EqualFunc(got, want, func(a, b model.Note) bool { return reflect.DeepEqual(a, b) }) {
		return nil, fmt.Errorf("cannot change one topic in %s as it is laid out; edit the file by hand", name)
	}
	return edited, nil
}

func spliceNote(data []byte, topic string, note model.Note) ([]byte, error) {
	var root yaml.Node
	if err := yaml.Unmarshal(data, &root); err != nil || len(root.Content) == 0 {
		return nil, err
	}
	newline := "\n"
	if bytes.Contains(data, []byte("\r\n")) {
		newline = "\r\n"
	}
	lines := strings.Split(strings.TrimSuffix(string(data), newline), newline)
	topics, _, end := member(root.Content[0], "topics", len(lines))
	if topics == nil {
		lines = append(lines, "topics:")
		topics, end = &yaml.Node{}, len(lines)
	}
	indent := 2
	if len(topics.Content) > 0 {
		indent = topics.Content[0].Column - 1
	}
	old, start, end := member(topics, topic, end)
	// Comments and blank lines after an entry lead the next one.
	for end > 1 && (strings.TrimSpace(lines[end-1]) == "" || strings.HasPrefix(strings.TrimSpace(lines[end-1]), "#")) {
		end--
	}
	if old == nil {
		start = end
	}
	var text strings.Builder
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(max(2, indent))
	err := encoder.Encode(map[string]struct {
		Description string   `yaml:"description,omitempty"`
		Owners      []string `yaml:"owners,omitempty,flow"`
	}{topic: {note.Description, note.Owners}})
	var entry []string
	for line := range strings.Lines(text.String()) {
		entry = append(entry, strings.Repeat(" ", indent)+strings.TrimSuffix(line, "\n"))
	}
	return []byte(strings.Join(slices.Concat(lines[:min(start, end)], entry, lines[end:]), newline) + newline), err
}

// member finds a key's value in a block that ends at a line, and the lines from the key up to the next.
func member(block *yaml.Node, key string, blockEnd int) (value *yaml.Node, start, end int) {
	for i := 0; i+1 < len(block.Content); i += 2 {
		if block.Content[i].Value != key {
			continue
		}
		if i+2 < len(block.Content) {
			blockEnd = min(blockEnd, block.Content[i+2].Line-1)
		}
		return block.Content[i+1], block.Content[i].Line - 1, blockEnd
	}
	return nil, 0, blockEnd
}
