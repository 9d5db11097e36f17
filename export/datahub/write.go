package datahub

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"topiclens/export/aspect"
)

// Route is the way by which a proposal is written. Proposals of equal routes can share a request.
type Route struct {
	// entityType is set for OpenAPI, whose path names it.
	entityType string
	async      bool
	// Batched says that a request may hold more than one proposal.
	Batched bool
}

// RouteOf chooses the route for a REST sink's endpoint and mode. A Create always
// goes through Rest.li: OpenAPI has no change types, and would replace the aspect.
func RouteOf(p *aspect.Proposal, endpoint, mode string) Route {
	route := Route{async: mode != "SYNC", Batched: mode == "ASYNC_BATCH"}
	if endpoint == "OPENAPI" && p.Change != aspect.Create {
		route.entityType = p.EntityType()
	}
	return route
}

// Encode gives a proposal as a request on this route holds it.
func (r Route) Encode(p *aspect.Proposal) ([]byte, error) {
	if r.entityType == "" {
		return p.Encode(true)
	}
	return aspect.Marshal(map[string]any{"urn": p.URN, p.Aspect.Name(): struct {
		Value   aspect.Aspect          `json:"value"`
		System  *aspect.SystemMetadata `json:"systemMetadata,omitempty"`
		Headers struct{}               `json:"headers"`
	}{Value: p.Aspect, System: p.System}})
}

// Send writes encoded proposals in one request. The server takes or refuses them together.
func (c *Client) Send(ctx context.Context, route Route, proposals ...[]byte) error {
	list := bytes.Join(proposals, []byte(","))
	var path string
	var body []byte
	switch {
	case route.entityType != "":
		path, body = fmt.Sprintf("/openapi/v3/entity/%s?async=%t", route.entityType, route.async), fmt.Appendf(nil, "[%s]", list)
	case route.Batched:
		path, body = "/aspects?action=ingestProposalBatch", fmt.Appendf(nil, `{"proposals":[%s],"async":"%t"}`, list, route.async)
	default:
		path, body = "/aspects?action=ingestProposal", fmt.Appendf(nil, `{"proposal":%s,"async":"%t"}`, list, route.async)
	}
	return c.do(ctx, http.MethodPost, path, body, nil)
}

// Put writes one proposal and returns once it is stored.
func (c *Client) Put(ctx context.Context, p *aspect.Proposal) error {
	var direct Route
	body, err := direct.Encode(p)
	if err != nil {
		return err
	}
	return c.Send(ctx, direct, body)
}

// AlreadyExists reports whether err is how a server that ignores If-None-Match
// answers a Create that finds the aspect there.
func AlreadyExists(err error) bool {
	refusal, ok := errors.AsType[*StatusError](err)
	return ok && (refusal.Status == http.StatusPreconditionFailed || strings.Contains(refusal.Message, "already exists"))
}
