package profile_test

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"topiclens/model"
	"topiclens/profile"
	"topiclens/profile/profiletest"
)

// linesOf returns the JSON of the records that match a filter, from their keys on.
func linesOf(t *testing.T, reader *profile.TopicReader, where string) []string {
	t.Helper()
	var lines []string
	selection := model.Selection{Strategy: model.Full, Where: where}
	coverage := reader.Records(t.Context(), selection, func(view *model.View) {
		_, line, _ := strings.Cut(string(view.AppendJSON(nil)), `"key":`)
		lines = append(lines, `"key":`+line)
	})
	must(t, coverage.Err)
	return lines
}

func TestARecordKeepsWhatWasWrittenBesideTheGuess(t *testing.T) {
	cluster := profiletest.New(t, "picks")
	cluster.Fill("picks", 1, 20, func(n int) any {
		if n == 1 {
			return `{"payload":"{\"order\":"}`
		}
		return fmt.Sprintf(`{"payload":"{\"order\":{\"id\":%d}}"}`, n)
	})
	lines := linesOf(t, cluster.Open("picks"), "")

	want := `"value":{"payload":"{\"order\":{\"id\":0}}"},"headers":[],` +
		`"decoded":{"value":{"payload":{"order":{"id":0}}},"encodings":{"payload":["json"]}}}`
	if !strings.HasSuffix(lines[0], want) {
		t.Errorf("got %s, want it to end in %s", lines[0], want)
	}
	if want := `"value":{"payload":"{\"order\":"},"headers":[]}`; !strings.HasSuffix(lines[1], want) {
		t.Errorf("a string that is cut off gave %s, want it as it was written", lines[1])
	}
}

var gzipWriter = gzip.NewWriter(nil)

func gzipped(text string) []byte {
	var out bytes.Buffer
	gzipWriter.Reset(&out)
	_, _ = gzipWriter.Write([]byte(text)) // A buffer cannot fail.
	_ = gzipWriter.Close()
	return out.Bytes()
}

func wholeProfile(t *testing.T, reader *profile.TopicReader) *model.Dataset {
	t.Helper()
	dataset, err := reader.Profile(t.Context(), model.Selection{Strategy: model.Full}, nil)
	must(t, err)
	return dataset
}

func TestTheMembersOfAGuessAreFields(t *testing.T) {
	cluster := profiletest.New(t, "picks")
	cluster.Fill("picks", 1, 20, func(n int) any {
		inner := fmt.Sprintf(`{"qty":%d,"picked_at":%d}`, n, 1772442000+3600*n)
		if n == 0 {
			inner = `{}`
		}
		return fmt.Sprintf(`{"body":%q}`, base64.StdEncoding.EncodeToString(gzipped(inner)))
	})
	reader := cluster.Open("picks")
	dataset := wholeProfile(t, reader)

	body := dataset.Profile.Field("body")
	if body.Kind != model.KindString || body.Values.Count != 20 || len(body.Values.Top) == 0 {
		t.Errorf("body is %+v, want the strings as they were written", body)
	}
	got := fmt.Sprint(body.Guess.Encodings, body.Guess.Count, body.Guess.Kind)
	if got != "[base64 gzip json] 20 record" {
		t.Errorf("the guess of body is %s", got)
	}
	if qty := dataset.Profile.Field("body.qty"); qty.Absent != 1 || qty.Values.Range.Max.Int != 19 {
		t.Errorf("body.qty is %+v, want it absent once and up to 19", qty)
	}
	pickedAt := dataset.Profile.Field("body.picked_at")
	if pickedAt.Kind != model.KindInt || pickedAt.Guess.Values.Range.Min.String() != "2026-03-02T10:00:00Z" {
		t.Errorf("body.picked_at is %+v, want integers that are guessed to be times", pickedAt)
	}
	if inferred := dataset.Value.Schemas[0].Root.Children[0]; len(inferred.Guess.Children) != 2 {
		t.Errorf("the inferred body is %+v, want two members in its guess", inferred)
	}

	for where, want := range map[string]int{
		"body.qty >= 18":               2,
		"body.picked_at < 2026-03-03":  14,
		"body.picked_at <= 1772445600": 1,
	} {
		if got := len(linesOf(t, reader, where)); got != want {
			t.Errorf("%s matched %d records, want %d", where, got, want)
		}
	}
}

func TestCompressedJSONAmongPlainJSONHasTheSameFields(t *testing.T) {
	cluster := profiletest.New(t, "picks")
	cluster.Fill("picks", 1, 20, func(n int) any {
		if n == 7 {
			return gzipped(`{"qty":7}`)
		}
		return `{"qty":1}`
	})
	lines := linesOf(t, cluster.Open("picks"), "qty = 7")
	want := `"decoded":{"value":{"qty":7},"encodings":{"@value":["gzip","json"]}}}`
	if len(lines) != 1 || !strings.HasSuffix(lines[0], want) {
		t.Errorf("got %s, want one record that ends in %s", lines, want)
	}
}

func TestEncodedPersonalDataIsWithheldWithItsWrapping(t *testing.T) {
	const login = `{"password":"plum-tree-9"}`
	encode := func(data []byte) string { return base64.StdEncoding.EncodeToString(data) }
	filler := make([]byte, 0, 4000)
	for n := 0; len(filler) < 3000; n++ {
		filler = fmt.Appendf(filler, "%x,", uint32(n)*2654435761)
	}

	// A string is sent as a member, and bytes are sent as the whole value.
	cases := map[string]any{
		"json":          login,
		"json-twice":    fmt.Sprintf(`{"inner":%q}`, login),
		"escaped":       `{"pass\u0077ord":"plum-tree-9"}`,
		"xml":           `<user><password kind="x">plum-tree-9</password></user>`,
		"xml-comment":   encode(gzipped(`<user><!-- plum@example.org --><n>1</n></user>`)),
		"base64":        encode([]byte("plum@example.org")),
		"base64-gzip":   encode(gzipped(login)),
		"gzip-text":     gzipped("write to plum@example.org"),
		"gzip":          gzipped(login),
		"gzip-long":     gzipped(fmt.Sprintf(`{"password":"plum-tree-9","more":"%s"}`, filler)),
		"gzip-cut-off":  gzipped(login)[:len(gzipped(login))-4],
		"gzip-name":     gzipped(`{"customer":{"last_name":"Plumtree"}}`),
		"msgpack":       []byte("\x81\xa8password\xabplum-tree-9"),
		"cbor-in-other": encode([]byte("\xa1\x68password\x6bplum-tree-9")),
	}
	cluster := profiletest.New(t)
	for name, secret := range cases {
		value, other := secret, any([]byte{0xf0, 1, 2, 3})
		if text, isText := secret.(string); isText {
			value = fmt.Sprintf(`{"body":%q}`, text)
			other = `{"body":"nothing here"}`
		}
		cluster.Topic(name, 1)
		cluster.Send(name, 0, value, value, value)
		cluster.Topic(name+"-rare", 1)
		cluster.Send(name+"-rare", 0, other, other, other, other, other, other, other, other, value, value)
	}

	for name, secret := range cases {
		// This is how the start of the value would be printed.
		wrapping := "plum"
		switch secret := secret.(type) {
		case []byte:
			wrapping = hex.EncodeToString(secret[:16])
		case string:
			if !strings.Contains(secret, "plum") {
				wrapping = secret[:20]
			}
		}

		for _, topic := range []string{name, name + "-rare"} {
			reader := cluster.Open(topic)
			printed, err := json.Marshal(wholeProfile(t, reader).Profile)
			must(t, err)
			for _, shown := range append(linesOf(t, reader, ""), string(printed)) {
				if strings.Contains(strings.ToLower(shown), "plum") || strings.Contains(shown, wrapping) {
					t.Errorf("%s shows %.600s", topic, shown)
				}
			}
		}
	}
}

func TestARareEncodedSecretIsAFinding(t *testing.T) {
	for inner, isPersonal := range map[string]bool{"\x81\xa8password\xa4plum": true, "\x81\xa6colour\xa4plum": false} {
		cluster := profiletest.New(t, "notes")
		cluster.Fill("notes", 1, 20, func(n int) any {
			if n == 7 {
				return fmt.Sprintf(`{"note":%q}`, base64.StdEncoding.EncodeToString([]byte(inner)))
			}
			return `{"note":"late"}`
		})

		note := wholeProfile(t, cluster.Open("notes")).Profile.Field("note")
		if found := note.Personal(); (found != nil) != isPersonal || note.Withheld {
			t.Errorf("with %q, the findings are %+v and withheld is %t", inner, note.Findings, note.Withheld)
		}
	}
}

func TestAPersonalNameCoversWhatItsStringHolds(t *testing.T) {
	cluster := profiletest.New(t, "logins")
	cluster.Fill("logins", 1, 20, func(int) any { return `{"password":"[{\"text\":\"plum-tree-9\"}]"}` })
	reader := cluster.Open("logins")

	if line := linesOf(t, reader, "")[0]; strings.Contains(line, "plum") || !strings.Contains(line, `"decoded"`) {
		t.Errorf("got %s, want it decoded and masked", line)
	}
	if inner := wholeProfile(t, reader).Profile.Field("password[].text"); !inner.Withheld {
		t.Errorf("the profile has %+v", inner.Values)
	}
}

func TestEncodedFreeTextStaysOutOfExports(t *testing.T) {
	note := func(n int) string {
		inner := fmt.Sprintf(`{"note":"left at the %s door after ringing"}`, strings.Repeat("back ", n))
		return fmt.Sprintf(`{"body":%q}`, base64.StdEncoding.EncodeToString([]byte(inner)))
	}
	cluster := profiletest.New(t, "always", "once")
	cluster.Fill("always", 1, 20, func(n int) any { return note(n) })
	cluster.Send("once", 0, note(1), `{"body":"n/a"}`, `{"body":"n/a"}`, `{"body":"n/a"}`)

	for topic, wantTop := range map[string]int{"always": 0, "once": 1} {
		shown := wholeProfile(t, cluster.Open(topic)).Profile
		onScreen := shown.Field("body").Values.Top
		exported := shown.ForExport().Field("body").Values.Top
		if len(onScreen) <= wantTop || len(exported) != wantTop {
			t.Errorf("%s has %d values on screen and exports %v", topic, len(onScreen), exported)
		}
	}
}

func TestATimeInWordsIsNoFreeText(t *testing.T) {
	cluster := profiletest.New(t, "posts")
	cluster.Fill("posts", 1, 30, func(n int) any {
		sent := fmt.Sprintf("Sun Aug 31 00:29:%02d +0000 2014", n)
		seen := sent
		if n == 7 {
			seen = "when she came home"
		}
		return fmt.Sprintf(`{"sent":%q,"seen":%q}`, sent, seen)
	})

	exported := wholeProfile(t, cluster.Open("posts")).Profile.ForExport()

	if sent := exported.Field("sent"); sent.FreeText != "" || len(sent.Values.Top) == 0 {
		t.Errorf("a field of times is %q, and exports %v", sent.FreeText, sent.Values.Top)
	}
	if top := exported.Field("seen").Values.Top; len(top) > 0 {
		t.Errorf("a field that also holds other words exports %v", top)
	}
}

func TestNumbersInXMLAreNoFinding(t *testing.T) {
	cluster := profiletest.New(t, "picks")
	cluster.Fill("picks", 1, 30, func(n int) any { return fmt.Sprintf("<pick><qty>%d</qty></pick>", n%7) })
	if qty := wholeProfile(t, cluster.Open("picks")).Profile.Field("pick.qty"); len(qty.Findings) > 0 {
		t.Errorf("got %v", qty.Findings)
	}
}
