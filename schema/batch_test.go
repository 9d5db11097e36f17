package schema

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"testing"

	"github.com/twmb/franz-go/pkg/sr"

	"topiclens/model/expect"
)

const (
	batchRequests  = "^/schemas$"
	singleRequests = "/versions/latest$"
)

// registerSubjects gives each of so many subjects one schema, and returns their names in order.
func (f *fixture) registerSubjects(count int) []string {
	subjects := make([]string, count)
	for i := range subjects {
		subjects[i] = fmt.Sprintf("t%04d-value", i)
		f.register(subjects[i], sr.TypeAvro, avroRecord(fmt.Sprint("T", i), `n "int"`))
	}
	return subjects
}

// assertLatestAreRight checks that each subject has the schema which the registry holds as its newest.
func (f *fixture) assertLatestAreRight(subjects []string) {
	f.t.Helper()
	for _, subject := range subjects {
		got := f.latest(subject).Schema
		want, _ := f.registry.GetSchema(subject, got.Version)
		_, hasNewer := f.registry.GetSchema(subject, got.Version+1)
		if got.Subject != subject || got.ID != want.ID || got.Text != want.Schema.Schema || hasNewer {
			f.t.Errorf("%s has version %d of %s: %s", subject, got.Version, got.Subject, got.Text)
		}
	}
}

func TestExpectedSubjectsAreFetchedInBatches(t *testing.T) {
	f := newFixture(t)
	subjects := f.registerSubjects(subjectsPerBatch + 20)
	f.register(subjects[30], sr.TypeAvro, avroRecord("Newer", `n "long"`))
	f.register(":.eu:a-value", sr.TypeAvro, `"int"`)
	expected := subjects[10:]

	f.cache.Expect(t.Context(), append([]string{"missing-value"}, expected...))

	f.assertLatestAreRight(expected)
	f.assertRequests(batchRequests, 1)
	f.assertRequests(singleRequests, 10) // The last ten are too few for a batch.
}

func TestASubjectThatItsBatchDoesNotServeGetsItsOwnRequest(t *testing.T) {
	const count = minExpectedPerBatch
	answer := func(body string) func(*fixture, []string) {
		return func(f *fixture, _ []string) {
			f.registry.Intercept(func(w http.ResponseWriter, r *http.Request) (handled bool) {
				if r.URL.Path != "/schemas" {
					return false
				}
				fmt.Fprint(w, body)
				return true
			})
		}
	}
	const oldVersion = `{"subject":"t0000-value","version":7,"id":7,"schema":"\"int\""}`

	tests := map[string]struct {
		prepare     func(f *fixture, subjects []string)
		wantSingles int
	}{
		"the list is denied": {
			prepare:     func(f *fixture, _ []string) { f.failRequests("/schemas", http.StatusForbidden) },
			wantSingles: count,
		},
		"the list has no subjects":   {prepare: answer(`[{"schema":"\"int\""}]`), wantSingles: count},
		"the list has every version": {prepare: answer("[" + oldVersion + "," + oldVersion + "]"), wantSingles: count},
		"a new subject has moved the others": {
			prepare:     func(f *fixture, _ []string) { f.register("a-value", sr.TypeAvro, `"int"`) },
			wantSingles: 1,
		},
		"the batch is too old": {
			prepare: func(f *fixture, subjects []string) {
				f.latest(subjects[0])
				f.register(subjects[1], sr.TypeAvro, `"long"`)
				f.advanceClock(keepLatest)
			},
			wantSingles: count,
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			subjects := f.registerSubjects(count)
			f.cache.Expect(t.Context(), subjects)
			test.prepare(f, subjects)

			f.assertLatestAreRight(subjects)

			f.assertRequests(batchRequests, 1)
			f.assertRequests(singleRequests, test.wantSingles)
		})
	}
}

func TestABatchThatEndsBetweenTwoVersionsIsNotTrusted(t *testing.T) {
	f := newFixture(t)
	subjects := f.registerSubjects(minExpectedPerBatch)
	last := subjects[len(subjects)-1]
	f.register(last, sr.TypeAvro, `"long"`)

	var everyVersion []sr.SubjectSchema
	for _, subject := range subjects {
		first, _ := f.registry.GetSchema(subject, 1)
		everyVersion = append(everyVersion, first)
	}
	second, _ := f.registry.GetSchema(last, 2)
	everyVersion = append(everyVersion, second)
	f.registry.Intercept(func(w http.ResponseWriter, r *http.Request) (handled bool) {
		if r.URL.Path != "/schemas" {
			return false
		}
		limit, _ := strconv.Atoi(r.URL.Query().Get("limit"))
		_ = json.NewEncoder(w).Encode(everyVersion[:min(limit, len(everyVersion))])
		return true
	})

	f.cache.Expect(t.Context(), subjects)

	expect.Equal(t, f.latest(last).Schema.Version, 2)
}

func TestARefreshForgetsTheBatches(t *testing.T) {
	f := newFixture(t)
	subjects := f.registerSubjects(minExpectedPerBatch)
	f.cache.Expect(t.Context(), subjects)
	f.latest(subjects[0])
	f.register(subjects[1], sr.TypeAvro, `"long"`)

	f.cache.Refresh()

	expect.Equal(t, f.latest(subjects[1]).Schema.Version, 2)
}
