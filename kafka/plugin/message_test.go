package plugin

import (
	"encoding/json"
	"testing"
)

func FuzzMessage(f *testing.F) {
	f.Add([]byte(`{"topiclens":1,"id":2,"result":{"a":[1]}}`))
	f.Add([]byte(`{"topiclens":1,"id":"2","method":"m","params":[],"error":{"why":1}}`))
	f.Fuzz(func(t *testing.T, line []byte) {
		m, ok := parseMessage(line)
		if !ok {
			return
		}
		result, failure := m.outcome()
		line, err := json.Marshal(answerTo(m, result, failure))
		echo, ok := parseMessage(line)
		if _, again := echo.outcome(); err != nil || !ok || echo.ID != m.ID || (again == nil) != (failure == nil) {
			t.Errorf("%+v was answered with %s, %v", m, line, err)
		}
	})
}
