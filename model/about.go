package model

import "strings"

// Note is what people say of a topic. An owner is a user's name, "group:" and a group's, or a URN.
type Note struct {
	Description string   `json:"description"`
	Owners      []string `json:"owners"`
}

// Origin is where a description or an owner comes from.
type Origin string

// Of several descriptions, that of the first origin here counts.
const (
	FromFile     Origin = "file"
	FromExplorer Origin = "explorer"
	FromSchema   Origin = "schema"
)

// Told is a note that is not the schema's. Its Origin is empty if there is none.
type Told struct {
	Note
	Origin Origin
}

// About is what a topic is for and who owns it, from all origins.
type About struct {
	Note
	DescriptionFrom Origin `json:"descriptionFrom,omitempty"`
}

// Lacks words what is missing, or is empty.
func (n Note) Lacks() string {
	switch described := strings.TrimSpace(n.Description) != ""; {
	case !described && len(n.Owners) == 0:
		return "no owner or description"
	case !described:
		return "no description"
	case len(n.Owners) == 0:
		return "no owner"
	default:
		return ""
	}
}
