package datahub

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"topiclens/export/aspect"
	"topiclens/kafka/transport"
	"topiclens/model/diag"
	"topiclens/model/task"
)

const (
	// readBatchSize is small because each entity may come with megabytes of schema.
	readBatchSize    = 25
	maxParallelReads = 8
)

// envelopes holds an entity's aspects by name, each wrapped as {"value": aspect}.
// In a response of OpenAPI it also has the member "urn".
type envelopes map[string]json.RawMessage

// unwrap returns those of the named aspects that the entity has.
func (e envelopes) unwrap(names []string) map[string]json.RawMessage {
	aspects := map[string]json.RawMessage{}
	for _, name := range names {
		var envelope struct{ Value json.RawMessage }
		if err := json.Unmarshal(e[name], &envelope); err == nil && envelope.Value != nil {
			aspects[name] = envelope.Value
		}
	}
	return aspects
}

// Aspects returns stored aspects, by URN and then by name. An entity that has none of them is left out.
func (c *Client) Aspects(
	ctx context.Context, urns []string, names ...string,
) (map[string]map[string]json.RawMessage, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)

	var mu sync.Mutex
	stored := map[string]map[string]json.RawMessage{}
	var readers task.Group
	readers.SetLimit(maxParallelReads)
	for _, batch := range batchesByType(urns) {
		readers.Go(func() error {
			entities, err := c.readBatch(ctx, batch, names)
			if err != nil {
				cancel(err)
				return err
			}
			for urn, entity := range entities {
				if aspects := entity.unwrap(names); len(aspects) > 0 {
					mu.Lock()
					stored[urn] = aspects
					mu.Unlock()
				}
			}
			return nil
		})
	}
	if err := readers.Wait(); err != nil {
		return nil, err
	}
	return stored, nil
}

// batchesByType splits URNs into batches that each hold one type of entity.
func batchesByType(urns []string) [][]string {
	byType := map[string][]string{}
	for _, urn := range urns {
		entityType := entityTypeOf(urn)
		byType[entityType] = append(byType[entityType], urn)
	}

	var batches [][]string
	for _, sameType := range byType {
		batches = slices.AppendSeq(batches, slices.Chunk(sameType, readBatchSize))
	}
	return batches
}

func entityTypeOf(urn string) string {
	return (&aspect.Proposal{URN: urn}).EntityType()
}

// readBatch reads entities of one type: in one request if the server can do that, and otherwise one by one.
func (c *Client) readBatch(ctx context.Context, urns, names []string) (map[string]envelopes, error) {
	if !c.noBatchGet.Load() {
		entities, err := c.batchGet(ctx, urns, names)
		if !shouldReadOneByOne(err) {
			return entities, err
		}
		c.noBatchGet.Store(true)
	}
	return c.getOneByOne(ctx, urns, names)
}

// shouldReadOneByOne reports whether a failed batch is worth reading again through Rest.li.
// Any error status but 401 counts, because servers and proxies that lack the newer route say so in many ways.
func shouldReadOneByOne(err error) bool {
	status := Status(err)
	if status == 0 {
		return errors.Is(err, transport.ErrTooLarge)
	}
	return status != http.StatusUnauthorized
}

// batchGet reads entities of one type in one OpenAPI request.
func (c *Client) batchGet(ctx context.Context, urns, names []string) (map[string]envelopes, error) {
	request := make([]map[string]any, len(urns))
	for i, urn := range urns {
		request[i] = map[string]any{"urn": urn}
		for _, name := range names {
			request[i][name] = struct{}{}
		}
	}

	var response []envelopes
	path := "/openapi/v3/entity/" + entityTypeOf(urns[0]) + "/batchGet"
	if err := c.post(ctx, path, request, &response); err != nil {
		return nil, err
	}

	entities := map[string]envelopes{}
	for _, entity := range response {
		var urn string
		if err := json.Unmarshal(entity["urn"], &urn); err != nil {
			return nil, c.wrongServerError()
		}
		entities[urn] = entity
	}
	return entities, nil
}

// getOneByOne reads each entity in a Rest.li request of its own. A 404 is an error, because it means
// that the route is missing: for an unknown entity, the server responds with just the key aspect.
func (c *Client) getOneByOne(ctx context.Context, urns, names []string) (map[string]envelopes, error) {
	entities := map[string]envelopes{}
	for _, urn := range urns {
		var response struct{ Aspects envelopes }
		path := "/entitiesV2/" + escapeURN(urn) + "?aspects=List(" + strings.Join(names, ",") + ")"
		if err := c.call(ctx, http.MethodGet, path, nil, &response); err != nil {
			return nil, err
		}
		entities[urn] = response.Aspects
	}
	return entities, nil
}

// escapeURN encodes a URN for a path, including the colons, commas and parentheses that Rest.li reads as syntax.
func escapeURN(urn string) string {
	return strings.ReplaceAll(url.QueryEscape(urn), "+", "%20")
}

// FindDomain returns the URN of the domain with this ID or, if there is none, with this name.
func (c *Client) FindDomain(ctx context.Context, idOrName string) (urn string, err error) {
	// An ID has none of these characters, and the server would refuse a URN that has them.
	if !strings.ContainsAny(idOrName, ",()") {
		urn = "urn:li:domain:" + strings.TrimPrefix(idOrName, "urn:li:domain:")
		stored, err := c.Aspects(ctx, []string{urn}, "domainProperties")
		if err != nil {
			return "", err
		}
		if stored[urn] != nil {
			return urn, nil
		}
	}

	request := map[string]any{
		"input":  "*",
		"entity": "domain",
		"start":  0,
		"count":  10,
		"filter": searchFilter("name", "EQUAL", idOrName),
	}
	var response struct {
		Value struct {
			Entities []struct{ Entity string }
		}
	}
	if err := c.post(ctx, "/entities?action=search", request, &response); err != nil {
		return "", err
	}
	if len(response.Value.Entities) == 0 {
		return "", diag.Errorf(diag.Invalid, "DataHub at %s has no domain %q", c.URL, idOrName).
			WithHint("create it, or give its URN")
	}
	return response.Value.Entities[0].Entity, nil
}

// Latest returns the newest entry of a time-series aspect in which field equals value, or nil if there is none.
func (c *Client) Latest(ctx context.Context, urn, name, field, value string) (json.RawMessage, error) {
	return c.latest(ctx, urn, name, searchFilter(field, "EQUAL", value))
}

// shownPartitions start the labels of the profiles among which DataHub's pages look for the newest.
var shownPartitions = []string{"FULL_TABLE_SNAPSHOT", "SAMPLE"}

// ShownProfile returns the newest full profile or sample of a dataset, or nil if there is none.
func (c *Client) ShownProfile(ctx context.Context, urn string) (json.RawMessage, error) {
	const name = "datasetProfile"
	// Nearly always the newest is the one, and this request works on servers that filter in other ways.
	newest, err := c.latest(ctx, urn, name, nil)
	if newest == nil || isShown(newest) {
		return newest, err
	}
	return c.latest(ctx, urn, name, searchFilter("partitionSpec.partition", "START_WITH", shownPartitions...))
}

func isShown(profile json.RawMessage) bool {
	var decoded struct{ PartitionSpec *aspect.PartitionSpec }
	if json.Unmarshal(profile, &decoded) != nil || decoded.PartitionSpec == nil {
		return true // A profile without a label is a full one.
	}
	return slices.ContainsFunc(shownPartitions, func(prefix string) bool {
		return strings.HasPrefix(decoded.PartitionSpec.Partition, prefix)
	})
}

// latest returns the newest entry of a time-series aspect that passes the filter, which may be nil.
func (c *Client) latest(ctx context.Context, urn, name string, filter any) (json.RawMessage, error) {
	request := map[string]any{
		"urn":    urn,
		"entity": entityTypeOf(urn),
		"aspect": name,
		"limit":  1,
	}
	if filter != nil {
		request["filter"] = filter
	}
	var response struct {
		Value *struct {
			Values []struct {
				Aspect struct{ Value string }
			}
		}
	}
	if err := c.post(ctx, "/aspects?action=getTimeseriesAspectValues", request, &response); err != nil {
		return nil, err
	}

	if response.Value == nil {
		return nil, c.wrongServerError()
	}
	if len(response.Value.Values) == 0 {
		return nil, nil
	}
	return json.RawMessage(response.Value.Values[0].Aspect.Value), nil
}

// searchFilter returns the filter for a field that meets a condition, such as EQUAL, with any of the values.
func searchFilter(field, condition string, values ...string) any {
	criterion := map[string]any{"field": field, "values": values, "condition": condition}
	conjunction := map[string]any{"and": []any{criterion}}
	return map[string]any{"or": []any{conjunction}}
}
