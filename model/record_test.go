package model

import (
	"errors"
	"testing"
)

func TestARecordsSizeTimeAndSides(t *testing.T) {
	r := &Record{Position: Position{2, 7}, Millis: 1500, Key: []byte("k"), Value: []byte("value"), Headers: []Header{{"to", []byte("x")}, {"nil", nil}}}
	got := [...]any{r.Size(), r.String(), r.Time().Format("05.000 MST"), string(KeySide.Of(r)), string(ValueSide.Of(r)), KeySide.Root(), KeySide.String()}
	if want := [...]any{12, "2:7", "01.500 UTC", "k", "value", KeyRoot, "key"}; got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAPayloadThatFailedIsNotNull(t *testing.T) {
	cause := errors.New("unknown schema id")
	var tombstone, failed = Payload{}, Payload{Err: cause}
	if !tombstone.IsNull() || failed.IsNull() || !errors.Is(failed.Walk(nil), cause) {
		t.Error("a failure and a tombstone must differ")
	}
}
