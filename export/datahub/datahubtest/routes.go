package datahubtest

import (
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"
)

type object = map[string]any

type proposal struct {
	EntityURN, AspectName, ChangeType string
	Aspect                            struct{ Value string }
}

// action is the body of any Rest.li action.
type action struct {
	Proposal    *proposal
	Proposals   []proposal
	URN, Aspect string
	Filter      struct {
		Or []struct{ And []struct{ Values []string } }
	}
}

// entities is the body of any OpenAPI request.
type entities []map[string]json.RawMessage

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /config", route(s, func(*http.Request, struct{}) any {
		return object{"noCode": "true", "statefulIngestionCapable": true}
	}))
	mux.Handle("GET /entitiesV2/{urn}", route(s, func(r *http.Request, _ struct{}) any {
		names := strings.TrimSuffix(strings.TrimPrefix(r.FormValue("aspects"), "List("), ")")
		return object{"aspects": s.envelopes(r.PathValue("urn"), strings.Split(names, ","))}
	}))
	mux.Handle("POST /aspects", route(s, s.aspectsAction))
	mux.Handle("POST /entities", route(s, s.searchDomains))
	mux.Handle("POST /openapi/v3/entity/{type}", route(s, s.upsert))
	mux.Handle("POST /openapi/v3/entity/{type}/batchGet", route(s, s.batchGet))
	return mux
}

func route[Body any](s *Server, answer func(*http.Request, Body) any) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var body Body
		if r.Method == http.MethodPost && json.NewDecoder(r.Body).Decode(&body) != nil {
			refuse(w, http.StatusBadRequest, "malformed body")
			return
		}
		s.mu.Lock()
		result := answer(r, body)
		s.mu.Unlock()
		_ = json.NewEncoder(w).Encode(result) // the client may have left
	}
}

func refuse(w http.ResponseWriter, status int, message string) {
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(object{"message": message}) // the client may have left
}

func (s *Server) aspectsAction(r *http.Request, body action) any {
	if r.URL.Query().Get("action") == "getTimeseriesAspectValues" {
		values := []object{}
		if value := s.aspects[body.URN][body.Aspect]; value != nil {
			values = append(values, object{"aspect": object{"value": string(value)}})
		}
		return object{"value": object{"values": values}}
	}
	if body.Proposal != nil {
		body.Proposals = []proposal{*body.Proposal}
	}
	for _, p := range body.Proposals {
		s.write(Write{p.EntityURN, p.AspectName, p.ChangeType, json.RawMessage(p.Aspect.Value)})
	}
	return object{"value": "success"}
}

func (s *Server) write(w Write) {
	s.writes = append(s.writes, w)
	if w.Change != "CREATE" || s.aspects[w.URN][w.Aspect] == nil {
		s.store(w.URN, w.Aspect, w.Value)
	}
}

func (s *Server) searchDomains(_ *http.Request, body action) any {
	found := []object{}
	for _, urn := range slices.Sorted(maps.Keys(s.aspects)) {
		var domain struct{ Name string }
		if json.Unmarshal(s.aspects[urn]["domainProperties"], &domain) == nil && slices.Contains(body.Filter.Or[0].And[0].Values, domain.Name) {
			found = append(found, object{"entity": urn})
		}
	}
	return object{"value": object{"entities": found}}
}

func (s *Server) upsert(_ *http.Request, body entities) any {
	for _, entity := range body {
		for name, member := range entity {
			var envelope struct{ Value json.RawMessage }
			if json.Unmarshal(member, &envelope) == nil {
				s.write(Write{urnOf(entity), name, "UPSERT", envelope.Value})
			}
		}
	}
	return []object{}
}

func (s *Server) batchGet(_ *http.Request, body entities) any {
	found := []object{}
	for _, entity := range body {
		if aspects := s.envelopes(urnOf(entity), slices.Collect(maps.Keys(entity))); len(aspects) > 0 {
			aspects["urn"] = entity["urn"]
			found = append(found, aspects)
		}
	}
	return found
}

func (s *Server) envelopes(urn string, names []string) object {
	aspects := object{}
	for _, name := range names {
		if value := s.aspects[urn][name]; value != nil {
			aspects[name] = object{"value": value}
		}
	}
	return aspects
}

func urnOf(entity map[string]json.RawMessage) (urn string) {
	_ = json.Unmarshal(entity["urn"], &urn) // without one, the test fails on the empty URN
	return urn
}
