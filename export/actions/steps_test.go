package actions_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"topiclens/export/actions"
	"topiclens/export/datahub/datahubtest"
)

const (
	hello        = "\naction: {type: hello_world}"
	entityChange = "EntityChangeEvent_v1"
)

func TestFiltersFollowDataHubsRulesInBothForms(t *testing.T) {
	const event = `{"category": "TAG", "version": 1, "aspect": {"value": "{\"removed\": false, \"tags\": [\"a\"]}"}}`
	for pattern, passes := range map[string]bool{
		`{}`:                                    true,
		`{category: TAG, version: 1}`:           true,
		`{category: TAG, version: 2}`:           false,
		`{category: tag}`:                       false,
		`{category: [OWNER, {a: b}, TAG]}`:      true,
		`{version: 1.0}`:                        true,
		`{version: "1"}`:                        true,
		`{version: "2"}`:                        false,
		`{aspect: {value: {removed: "False"}}}`: true,
		`{aspect: {value: {removed: "true"}}}`:  false,
		`{version: [0, 1]}`:                     true,
		`{modifier: null}`:                      true,
		`{aspect: null}`:                        false,
		`{aspect: {value: {removed: false}}}`:   true,
		`{aspect: {value: {tags: [a]}}}`:        false,
		`{category: {}}`:                        false,
	} {
		for _, form := range []string{
			"filter: {event_type: [Other, %s], event: %s}",
			"transform: [{type: __filter, config: {event_type: %s, event: %s}}]",
			"filters: [{type: event_type, config: {filter: {Other: , %s: {event: [{category: NONE}, %s]}}}}]",
		} {
			steps := fmt.Sprintf(form, entityChange, pattern)
			p := offline(t).pipeline(steps + hello)
			if got, err := try(t, p, entityChange, event); err != nil || strings.HasSuffix(got, "done") != passes {
				t.Errorf("%s: %s, %v", steps, got, err)
			}
			if got, _ := try(t, p, "Unnamed", event); !strings.HasSuffix(got, "dropped") {
				t.Errorf("%s on another type: %s", steps, got)
			}
		}
	}
}

func TestAMisspeltEventTypeIsPointedOut(t *testing.T) {
	w := offline(t)
	w.pipeline("filter: {event_type: [EntityChangeEvent, Alert_v1]}" + hello)
	holds(t, &w.log, "EntityChangeEvent; did you mean EntityChangeEvent_v1?")
	same(t, strings.Count(w.log.String(), "\n"), 1)
}

func TestAStepThatCannotBeCreatedNamesItsLineAndTheCause(t *testing.T) {
	usePython(t)
	for steps, want := range map[string]string{
		"action: {type: hello_word}":                                 "did you mean hello_world?",
		"action: {type: hello_world, config: {to_uper: true}}":       "did you mean to_upper?",
		"action: {type: webhook, config: {url: 'ftp://h/hunter2'}}":  "action.config.url: must be a URL",
		"action: {type: exec}":                                       "needs config.command",
		"action: {type: 'exec:./absent hunter2'}":                    "plug-in exec:./absent: cannot run it",
		"action: {type: 'exec:false'}":                               "exit status 1",
		"action: {type: 'absent:Class'}":                             "No module named 'absent'",
		"transform: [{type: 'steps:Forgetful'}]" + hello:             "steps:Forgetful: cannot start: TypeError: create() returned None",
		"filter: {event_type: A, event: [b]}" + hello:                "filter.event: must be a block",
		"filters: [{type: event_type, config: {filtr: {}}}]" + hello: "did you mean filter?",
	} {
		_, err := offline(t).create(steps)
		holds(t, err, "p.yml:10: ", want)
	}
}

func TestHelloWorldPrintsAsPythonDoes(t *testing.T) {
	w := offline(t)
	_, err := try(t, w.pipeline("action: {type: hello_world, config: {to_upper: yes}}"), "T", `{"z": "zoë<\u001b", "a": []}`)
	check(t, err)
	same(t, w.out.String(), `Hello world! Received event:
{
    "EVENT_TYPE": "T",
    "EVENT": {
        "Z": "ZO\U00EB<\U001B",
        "A": []
    },
    "META": {}
}
`)
}

func TestAWebhookCountsOnlyADeliveryAndKeepsItsAddressSecret(t *testing.T) {
	var got stream
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintln(&got, r.Method, r.Header.Get("X-Team"), string(body))
		switch {
		case strings.Contains(string(body), "busy"):
			w.WriteHeader(http.StatusServiceUnavailable)
		case strings.Contains(string(body), "moved"):
			http.Redirect(w, r, "/login", http.StatusFound)
		}
	}))
	defer server.Close()
	p := offline(t).pipeline("action: {type: webhook, config: {url: '" + server.URL + "/hunter2', headers: {X-Team: data}}}")
	_, err := try(t, p, "fine", `{"a": 1}`)
	check(t, err)
	same(t, got.String(), `POST data {"event_type":"fine","event":{"a":1},"meta":{}}`+"\n")
	_, err = try(t, p, "busy", "{}")
	holds(t, err, "answered 503")
	_, err = try(t, p, "moved", "{}")
	holds(t, err, "answered 302")
	same(t, strings.Count(got.String(), "\n"), 3)
	server.Close()
	_, err = try(t, p, "fine", "{}")
	holds(t, err, "cannot reach 127.0.0.1")
}

func TestAProgramRewritesOrDropsAndIsRestartedAfterACrash(t *testing.T) {
	w := offline(t)
	p := w.pipeline("transform: [{" + w.script(`
		*'"start"'*) start=$params; say null ;;
		*keep*) say "$params" ;;
		*rewrite*) say "{\"event_type\": \"New\", \"event\": $start}" ;;
		*sloppy*) say '{"event": 5}' ;;
		*crash*) exit 3 ;;`) + "}]\ndatahub: {server: 'http://" + w.bootstrap + "', token: hunter2}" + hello)
	for _, c := range [][2]string{
		{"keep", "exec:sh passed; HelloWorldAction done<nil>"},
		{"drop", "exec:sh dropped<nil>"},
		{"sloppy", "its answer is not an envelope"},
		{"crash", "transformer exec:sh: plug-in exec:sh: it ended without an answer (exit status 3)"},
		{"rewrite", `"kind":"transformer","pipeline_name":"` + w.name + `"},"meta":{}}; HelloWorldAction done`},
	} {
		got, err := try(t, p, c[0], "{}")
		holds(t, got+fmt.Sprint(err), c[1])
	}
}

func TestAProgramThatHangsIsAFailedAttempt(t *testing.T) {
	w := offline(t)
	// The limit covers the start too, which a busy machine may miss: that is the same failure.
	p, err := w.create("action: {timeout_sec: 0.3, " + w.script(`*'"act"'*) read -r never ;;`) + "}")
	if err == nil {
		_, err = try(t, p, "T", "{}")
	}
	holds(t, err, "no answer to ", " within 300ms")
}

func TestAProgramReadsAndWritesDataHubThroughThePipeline(t *testing.T) {
	w, server := offline(t), datahubtest.New(t)
	step := "transform: [{" + w.script(`*'"transform"'*) method=${params#*:\"}; event=${params#*\"event\":}
		ask "${method%%\"*}" "${event%,\"meta\"*}"; say "{\"event_type\": \"A\", \"event\": $answer}" ;;`) + "}]" + hello
	p := w.pipeline(step + "\ndatahub: {server: '" + server.URL + "', token: hunter2}")
	const status = `{"urn": "urn:li:tag:a", "aspect": "status"`
	for _, c := range [][3]string{
		{"get_aspect", status + "}", `"result":null`},
		{"put_aspect", status + `, "value": {"removed": true}}`, `"result":null`},
		{"get_aspect", status + "}", `"result":{"removed":true}`},
		{"put_aspect", status + "}", "needs the aspect"},
		{"request", `{"path": "/config"}`, `"noCode":"true"`},
		{"request", `{"path": "/absent"}`, "404"},
		{"request", `{"path": "config"}`, "must start with /"},
		{"delete", "{}", "unknown method"},
	} {
		got, err := try(t, p, c[0], c[1])
		check(t, err)
		holds(t, got, c[2])
	}
	got, _ := try(t, w.pipeline(step), "get_aspect", status+"}")
	holds(t, got, "add a datahub block")
}

func TestPythonClassesRunAsFiltersTransformersAndActions(t *testing.T) {
	usePython(t)
	w := offline(t)
	p := w.pipeline(`
datahub: {server: "http://` + w.bootstrap + `"}
filters: [{type: "steps:OnlyTags"}]
transform: [{type: rename, config: {to: Alert}}, {type: steps.Shout}]
action: {type: "steps:Batch"}`)
	got, err := try(t, p, entityChange, `{"category": "TAG"}`)
	check(t, err)
	holds(t, got, "OnlyTags passed; rename changed; ",
		`Shout changed; {"event_type":"Alert","event":{"category":"TAG!"},"meta":{"pipeline":"`+w.name+`","server":"http://`+w.bootstrap+`"}}; Batch held`)
	got, _ = try(t, p, entityChange, `{"category": "OWNER"}`)
	same(t, got, "OnlyTags dropped")
	_, err = try(t, p, entityChange, `{}`)
	holds(t, err, "filter OnlyTags: ", "AttributeError", "(steps.py:")
	holds(t, p.Close(), "cannot flush")
}

func TestSavedEventsAreReadInEveryFormAndABadOneCostsOnlyItself(t *testing.T) {
	const a, b = `{"event_type": "a", "event": {}}`, "{\r\n  \"event_type\": \"b\",\r\n  \"event\": {}, \"meta\": null\r\n}"
	for text, want := range map[string]string{
		"\ufeff" + a + "\r\n\r\n" + b: "a b",
		"[" + a + ", " + b + "]\n":    "a b",
		"Hello world! Received event:\n" + b + "\nHello world! Received event:\n" + a: "b a",
		a + "\n{\"event_type\": \"cut\n" + b + "\n[5]":                                "a line 2 b line 7",
		"\n\n": "",
	} {
		var got []string
		for e, err := range actions.Saved([]byte(text)) {
			if err != nil {
				place, _, _ := strings.Cut(err.Error(), ":")
				e = &actions.Envelope{Type: place}
			}
			got = append(got, e.Type)
		}
		same(t, strings.Join(got, " "), want)
	}
}
