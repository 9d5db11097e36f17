package receiver

import (
	"bytes"
	"encoding/json"

	"topiclens/profile/finding"
)

// withMaskedSQL returns an event on one line, with the personal and secret literals of its SQL masked.
func withMaskedSQL(data []byte) ([]byte, error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var event any
	if err := decoder.Decode(&event); err != nil {
		return nil, err
	}

	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(maskSQL(event, "", ""))
	return line.Bytes(), err
}

// maskSQL masks a JSON value in place. key is that of its member, and parent that of the object which has the member.
func maskSQL(value any, parent, key string) any {
	switch value := value.(type) {
	case map[string]any:
		for name, member := range value {
			value[name] = maskSQL(member, key, name)
		}
	case []any:
		for i, item := range value {
			value[i] = maskSQL(item, parent, key)
		}
	case string:
		isExpression := key == "transformationDescription" || (parent == "transformations" && key == "description")
		if isExpression || key == "query" {
			return finding.MaskSQL(value, "")
		}
		if parent == "job" {
			return finding.MaskJobName(value)
		}
	}
	return value
}
