package model

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"testing"
)

func TestASecretShowsOnlyWhenRevealed(t *testing.T) {
	secret := Secret("hunter2")
	holder := struct{ Settings map[string]Secret }{map[string]Secret{"password": secret}}
	var out strings.Builder
	for _, verb := range []string{"%s", "%q", "%v", "%+v", "%#v", "%x", "%d"} {
		fmt.Fprintf(&out, verb+verb, secret, holder)
	}
	if err := json.NewEncoder(&out).Encode(holder); err != nil {
		t.Fatal(err)
	}
	slog.New(slog.NewTextHandler(&out, nil)).Info("", "secret", secret, "holder", holder)
	slog.New(slog.NewJSONHandler(&out, nil)).Info("", "secret", secret, "holder", holder)
	if masks := strings.Count(out.String(), secret.String()); masks != 19 || secret.Reveal() != "hunter2" {
		t.Errorf("%d masks in %s", masks, &out)
	}
}
