package cli

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/sr"
)

func TestSubjectsNeedsOnlyTheRegistry(t *testing.T) {
	s := payShell(t)
	s.Register("old", sr.TypeJSON, `{}`)
	client, _ := sr.NewClient(sr.URLs(s.Registry.URL()))
	if _, err := client.DeleteSubject(t.Context(), "old", sr.SoftDelete); err != nil {
		t.Fatal(err)
	}
	s.flags = []string{"-r", strings.Replace(s.Registry.URL(), "//", "//user:hunter2@", 1) + "/"}
	s.expect(s.run("subjects", 0), "pay-value avro 1-2 2 BACKWARD\n", "json-schema 1 3 BACKWARD deleted\n")
	var subjects []map[string]any
	s.runJSON("subjects --json", &subjects)
	s.expect(fmt.Sprint(subjects), "map[compatibility:BACKWARD deleted:false format:avro latestId:2 name:pay-value versions:[1 2]]")

	s.Registry.Close()
	s.run("subjects", 1, "cannot read the registry")
	s.flags = []string{"-b", s.Bootstrap()}
	s.run("subjects", 1, "no registry was given")
}

func TestSubjectsComparesTwoVersions(t *testing.T) {
	s := payShell(t)
	s.Register("pay-value", sr.TypeAvro, strings.Replace(paidV2, "long", "double", 1))
	s.expect(s.run("subjects pay-value", 0), "v2 → v3: 1 changed · backward compatible only", "~ id long → double ! breaks old readers of new records")
	s.expect(s.run("subjects pay-value --to 2", 0), "v1 → v2: 1 added · forward compatible only", "+ total decimal(30,2) ! breaks new readers of old records: no default")
	s.expect(s.run("subjects pay-value --from 1", 0), "v1 → v3: 1 added, 1 changed · incompatible")
	s.reject(s.run("subjects pay-value --to 1", 0), "→", "total")

	var subject struct{ Diff map[string]any }
	s.runJSON("subjects pay-value --to 2 --json", &subject)
	s.expect(fmt.Sprint(subject.Diff), "map[breaksBackward:true breaksForward:false new:decimal(30,2) note:no default path:total sign:+]] from:1 to:2]")

	s.run("subjects pay-value --to 9", 1, "no version 9; it has 1-3")
	s.run("subjects pay-valu", 1, "did you mean pay-value?")
	s.run("subjects pay-value --to -1", 2)
	s.run("subjects --from 1", 2)
}

func TestSubjectsListsTheRestWhenOneFails(t *testing.T) {
	s := payShell(t)
	listed := `"pay-value","vanished"`
	s.Registry.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		switch r.URL.Path {
		case "/subjects":
			fmt.Fprint(w, "[", listed, "]")
		case "/subjects/denied/versions":
			w.WriteHeader(http.StatusForbidden)
		default:
			return false
		}
		return true
	})
	s.expect(s.run("subjects", 0, "warning: vanished while the list was being read (vanished)"), "pay-value avro", "\nvanished\n")
	listed = `"denied"` + strings.Repeat(`,"pay-value"`, 99)
	s.expect(s.run("subjects", 1, "seems to cap its list", "access is denied", "the result is partial"), "pay-value avro")
}
