package plugin

import (
	"encoding/json"
	"errors"
)

// version is that of the protocol. Methods, kinds and members can be added
// without changing it, since both sides ignore members that they do not know.
const version = 1

// message is a request if it has a method, and otherwise an answer. Each side
// numbers its own requests.
type message struct {
	// Version also tells a message from other JSON that a program prints.
	Version int             `json:"topiclens"`
	ID      int64           `json:"id"`
	Method  string          `json:"method,omitempty"`
	Params  json.RawMessage `json:"params,omitempty"`
	Result  json.RawMessage `json:"result,omitempty"`
	Error   json.RawMessage `json:"error,omitempty"`
}

func parseMessage(line []byte) (m message, ok bool) {
	// A member of the wrong type is left zero, and the message then fails as a
	// mismatch instead of being waited for.
	_ = json.Unmarshal(line, &m)
	return m, m.Version != 0
}

// outcome accepts an error of any form, so that a sloppy one is not lost.
func (m message) outcome() (json.RawMessage, error) {
	if len(m.Error) > 0 && string(m.Error) != "null" {
		text := string(m.Error)
		_ = json.Unmarshal(m.Error, &text)
		return nil, errors.New(text)
	}
	if len(m.Result) == 0 {
		return json.RawMessage("null"), nil
	}
	return m.Result, nil
}

func answerTo(request message, result any, err error) message {
	answer := message{Version: version, ID: request.ID}
	if err == nil {
		answer.Result, err = json.Marshal(result)
	}
	if err != nil {
		answer.Error, _ = json.Marshal(err.Error()) // a string always encodes
	}
	return answer
}
