package cli

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"topiclens/kafka/kafkatest"
)

// expectValues runs a line, and compares the values of the records that it prints.
func (s *shell) expectValues(line, want string, says ...string) {
	s.t.Helper()
	var values []string
	for printed := range strings.Lines(s.run(line, 0, says...)) {
		var record struct{ Value json.RawMessage }
		if err := json.Unmarshal([]byte(printed), &record); err != nil {
			s.t.Fatalf("%s printed %q: %v", line, printed, err)
		}
		values = append(values, string(record.Value))
	}
	if got := strings.Join(values, " "); got != want {
		s.t.Errorf("%s: got %s, want %s", line, got, want)
	}
}

func TestRecordsAreExactAndDecodedWithTheirOwnSchema(t *testing.T) {
	const want = `{"partition":0,"offset":0,"timestamp":"2026-03-02T15:00:00.000Z","key":null,"value":{"id":9007199254740993},"headers":[],"schemaId":1}
{"partition":0,"offset":1,"timestamp":"2026-03-02T15:00:01.000Z","key":null,"value":{"id":1,"total":-368934881474191032.31},"headers":[],"schemaId":2}
`
	if got := payShell(t).run("records pay", 0); got != want {
		t.Errorf("got\n%s", got)
	}
}

func TestRecordsFlagsPickTheWindow(t *testing.T) {
	s := payShell(t)
	for flags, want := range map[string]string{
		"":                                  "20 21 22 23 24 25 26 27 28 29",
		"-n 3":                              "27 28 29",
		"-n 2 -p 0":                         "26 28",
		"-o 13 -p 1":                        "27 29",
		"-o 1 -n 3":                         "2 3 4",
		"--since 2026-03-02T15:00:20Z -n 2": "20 21",
		"--until 2026-03-02T15:00:20Z -n 2": "18 19",
		"--where 'n < 5' -n 2":              "3 4",
		"--where 'n < 5' --all -p 0":        "0 2 4",
	} {
		s.expectValues("records clicks "+flags, `{"n":`+strings.ReplaceAll(want, " ", `} {"n":`)+"}")
	}
	s.expectValues("records clicks -o 99", "", "no records in this window")
	s.run("records click", 1, "did you mean clicks?")
	s.run("records clicks -p 2", 1, "no partition 2")
	for _, flags := range []string{"-n -1", "--all -n 1", "-f --until 1h", "-f -o 1 -n 1", "--since soon", "--format xml", "--id-bytes 2", "--message M", "--where 'm = 1'"} {
		s.run("records clicks "+flags, 2)
	}
}

func TestRecordsThatDoNotDecodeKeepTheirBytesAndAreCounted(t *testing.T) {
	s := payShell(t)
	s.Send("clicks", 0, `{"n":`, `{"n":`, "", nil)
	s.expectValues("records clicks -p 0 -n 4", `"0x7b226e223a" "0x7b226e223a" "0x" null`,
		"not decoded: cut-off JSON (0:15, 0:16)", "not decoded: empty value (0:17)")
}

func TestRecordsFailsWhenTheRegistryCostsIt(t *testing.T) {
	s := payShell(t)
	s.Registry.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if strings.HasPrefix(r.URL.Path, "/schemas/") {
			w.WriteHeader(http.StatusForbidden)
		}
		return strings.HasPrefix(r.URL.Path, "/schemas/")
	})
	s.expect(s.run("records pay", 1, "access is denied", "the result is partial"), `"error":"cannot read the registry`, `"schemaId":2`)
}

func TestRecordsMasksPersonalDataUnlessTold(t *testing.T) {
	s := newShell(t, kafkatest.New(t))
	s.Topic("users", 1)
	s.Produce(t.Context(), "users", &kgo.Record{
		Value: []byte(`{"email":"ann@mail.example","note":"\u001b[2J"}`), Headers: []kgo.RecordHeader{{Key: "app", Value: []byte("web")}},
	})
	s.reject(s.run("records users", 0, "--reveal")+s.run("records users --format text", 0), "ann@")
	s.expect(s.run("records users --reveal", 0), `"ann@mail.example"`, `"headers":[{"name":"app","value":"web"}]`)
}

func TestFormatAndSchemaFlagsOverrideDetection(t *testing.T) {
	s := payShell(t)
	s.expectValues("records pay -n 1 -o 0 --format BYTES --reveal", `"0x00000000018280808080808020"`)
	s.expectValues("records clicks -n 1 --format text", `"{\"n\":29}"`)
	s.run("records pay --format protobuf", 0, "not decoded: written as avro, though --format is protobuf")

	s.Topic("bare", 1)
	s.Send("bare", 0, "\x08\x05")
	s.write("two.proto", "\ufeffsyntax = \"proto3\";\r\nmessage A { int32 a = 1; }\r\nmessage B { sint32 b = 1; }\r\n")
	s.write("pair.avsc", `{"type":"record","name":"P","fields":[{"name":"x","type":"int"},{"name":"y","type":"int"}]}`)
	s.expectValues("records bare --schema ~/pair.avsc", `{"x":4,"y":-3}`)
	s.expectValues("records bare --schema ~/two.proto", `{"a":5}`, "--message picks another")
	if out, said := s.runBoth("records bare --schema ~/two.proto --message B", 0); said != "" || !strings.Contains(out, `{"b":-3}`) {
		t.Errorf("printed %s, said %s", out, said)
	}
	s.run("records bare --schema ~/two.proto --message C", 1, "C")
	s.run("records bare --schema ~/two.proto --format avro", 2, "the --schema file is protobuf")
	s.run("records bare --schema ~/absent.avsc", 1, "absent.avsc")
}

func TestFollowPrintsEachNewRecordOnceUntilInterrupted(t *testing.T) {
	s := payShell(t)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	reader, writer := io.Pipe()
	code := make(chan int, 1)
	go func() {
		code <- s.exec(ctx, "records clicks -n 1 -f", writer, io.Discard)
		_ = writer.Close()
	}()
	lines := bufio.NewScanner(reader)
	for _, want := range []string{`{"n":29}`, `{"n":30}`} {
		lines.Scan()
		if s.expect(lines.Text(), want); want == `{"n":29}` {
			s.Send("clicks", 0, `{"n":30}`)
		}
	}
	if interrupt(); lines.Scan() || <-code != 0 {
		t.Errorf("did not end cleanly: %s", lines.Text())
	}
}
