package model

// Action is what an export does to a dataset in the catalogue.
type Action string

// Against a file, nothing is known of the catalogue, and the action is Write.
const (
	Write  Action = "write"
	Create Action = "create"
	Update Action = "update"
	Keep   Action = "same"
	Remove Action = "remove"
)

// Change is one difference from the catalogue.
type Change struct {
	// Sign is "+" for something added, "-" withdrawn, "~" changed, and "=" for what people added and stays.
	Sign string `json:"sign"`
	// What is the sort of thing, such as "field" or "tag", and Name which one.
	What string `json:"what"`
	Name string `json:"name"`
}
