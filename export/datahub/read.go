package datahub

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"topiclens/export/aspect"
	"topiclens/kafka/transport"
)

const (
	// readBatch is small because each entity may come with megabytes of schema.
	readBatch = 25
	readers   = 8
)

// envelopes holds an entity's aspects by name, each as {"value": aspect}.
type envelopes map[string]json.RawMessage

// Aspects reads stored aspects, by URN and name. An entity that has none of them is left out.
func (c *Client) Aspects(ctx context.Context, urns []string, names ...string) (map[string]map[string]json.RawMessage, error) {
	byType := map[string][]string{}
	for _, urn := range urns {
		entityType := (&aspect.Proposal{URN: urn}).EntityType()
		byType[entityType] = append(byType[entityType], urn)
	}
	var mu sync.Mutex
	stored := map[string]map[string]json.RawMessage{}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(readers)
	for entityType, urns := range byType {
		for batch := range slices.Chunk(urns, readBatch) {
			group.Go(func() error {
				entities, err := c.entities(ctx, entityType, batch, names)
				for urn, entity := range entities {
					if aspects := entity.open(names); len(aspects) > 0 {
						mu.Lock()
						stored[urn] = aspects
						mu.Unlock()
					}
				}
				return err
			})
		}
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return stored, nil
}

func (e envelopes) open(names []string) map[string]json.RawMessage {
	aspects := map[string]json.RawMessage{}
	for _, name := range names {
		var envelope struct{ Value json.RawMessage }
		if json.Unmarshal(e[name], &envelope) == nil && envelope.Value != nil {
			aspects[name] = envelope.Value
		}
	}
	return aspects
}

// entities falls back to Rest.li after any refusal but a 401: servers and proxies
// that lack the newer route say so in many ways.
func (c *Client) entities(ctx context.Context, entityType string, urns, names []string) (map[string]envelopes, error) {
	if !c.noBatchGet.Load() {
		entities, err := c.batchGet(ctx, entityType, urns, names)
		if err == nil || Status(err) == http.StatusUnauthorized || Status(err) == 0 && !errors.Is(err, transport.ErrTooLarge) {
			return entities, err
		}
		c.noBatchGet.Store(true)
	}
	entities := map[string]envelopes{}
	for _, urn := range urns {
		var entity struct{ Aspects envelopes }
		// An unknown entity is answered with its key, so a 404 here is a missing route.
		path := "/entitiesV2/" + escape(urn) + "?aspects=List(" + strings.Join(names, ",") + ")"
		if err := c.do(ctx, http.MethodGet, path, nil, &entity); err != nil {
			return nil, err
		}
		entities[urn] = entity.Aspects
	}
	return entities, nil
}

func (c *Client) batchGet(ctx context.Context, entityType string, urns, names []string) (map[string]envelopes, error) {
	question := make([]map[string]any, len(urns))
	for i, urn := range urns {
		question[i] = map[string]any{"urn": urn}
		for _, name := range names {
			question[i][name] = struct{}{}
		}
	}
	var answer []envelopes
	if err := c.post(ctx, "/openapi/v3/entity/"+entityType+"/batchGet", question, &answer); err != nil {
		return nil, err
	}
	entities := map[string]envelopes{}
	for _, entity := range answer {
		var urn string
		if json.Unmarshal(entity["urn"], &urn) != nil {
			return nil, c.notAServer()
		}
		entities[urn] = entity
	}
	return entities, nil
}

// escape also encodes the colons, commas and parentheses that Rest.li reads as syntax.
func escape(urn string) string { return strings.ReplaceAll(url.QueryEscape(urn), "+", "%20") }

// FindDomain gives the URN of the domain with this id, or else this name.
func (c *Client) FindDomain(ctx context.Context, idOrName string) (urn string, err error) {
	urn = "urn:li:domain:" + strings.TrimPrefix(idOrName, "urn:li:domain:")
	if !strings.ContainsAny(idOrName, ",()") { // with these it is no id, and the URN would be refused
		stored, err := c.Aspects(ctx, []string{urn}, "domainProperties")
		if err != nil {
			return "", err
		}
		if stored[urn] != nil {
			return urn, nil
		}
	}
	var answer struct {
		Value struct{ Entities []struct{ Entity string } }
	}
	question := map[string]any{"input": "*", "entity": "domain", "start": 0, "count": 10, "filter": equals("name", idOrName)}
	if err := c.post(ctx, "/entities?action=search", question, &answer); err != nil {
		return "", err
	}
	if len(answer.Value.Entities) == 0 {
		return "", fmt.Errorf("DataHub at %s has no domain %q; create it, or give its URN", c.URL, idOrName)
	}
	return answer.Value.Entities[0].Entity, nil
}

// Latest reads the newest value of a time series whose field equals value. It is nil if there is none.
func (c *Client) Latest(ctx context.Context, urn, name, field, value string) (json.RawMessage, error) {
	var answer struct {
		Value *struct {
			Values []struct{ Aspect struct{ Value string } }
		}
	}
	entityType := (&aspect.Proposal{URN: urn}).EntityType()
	question := map[string]any{"urn": urn, "entity": entityType, "aspect": name, "limit": 1, "filter": equals(field, value)}
	switch err := c.post(ctx, "/aspects?action=getTimeseriesAspectValues", question, &answer); {
	case err != nil:
		return nil, err
	case answer.Value == nil:
		return nil, c.notAServer()
	case len(answer.Value.Values) == 0:
		return nil, nil
	}
	return json.RawMessage(answer.Value.Values[0].Aspect.Value), nil
}

func equals(field, value string) any {
	criterion := map[string]any{"field": field, "values": []string{value}, "condition": "EQUAL"}
	return map[string]any{"or": []any{map[string]any{"and": []any{criterion}}}}
}
