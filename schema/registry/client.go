// Package registry reads a Confluent-compatible Schema Registry, Apicurio's own API, and AWS Glue's registry.
//
// Only a response that says "not found" gives [ErrNotFound]. Every other failure
// is [ErrUnavailable], so that a caller never takes an outage for "no schema".
//
// A registry can hold several contexts, each with its own subjects and ids. A scope is the
// prefix that names a context in a subject, such as ":.eu:". It is empty for the default context.
package registry

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/riferrei/srclient"

	"topiclens/model"
)

const (
	// subjectsPerPage is how many subjects one request asks for.
	subjectsPerPage = 10_000
	// maxPages ends the listing of a registry that never runs out of pages.
	maxPages = 1000
	// rangeTimeout is how long [Client.LatestOfRange] waits. It is only a shortcut, so it must not hold up a run.
	rangeTimeout = 5 * time.Second
)

// Client reads one registry. It caches nothing and is safe for concurrent use.
type Client struct {
	// BasicRequestsOnly leaves out the requests for aliases, for the history of a subject whose records
	// name no version, and to Apicurio's own API. It is for the replay of a recording that has none of them.
	BasicRequestsOnly bool
	// NoSchemaLists leaves out [Client.LatestOfRange]. It is for a
	// recording, which should hold only the schemas that its run needs.
	NoSchemaLists bool

	url    string
	http   *http.Client
	outage outage
	// apicurio is the client of Apicurio's own API, or nil. isApicurioAPI is set on that client.
	apicurio      *Client
	isApicurioAPI bool
}

// New returns a client. The HTTP client brings credentials, retries and limits.
func New(baseURL string, client *http.Client) *Client {
	c := &Client{url: baseURL, http: client}
	c.apicurio = apicurioClient(c)
	return c
}

// Entry is a schema as the registry serves it.
type Entry struct {
	ID         int                  `json:"id"`
	Subject    string               `json:"subject"`
	Version    int                  `json:"version"`
	Text       string               `json:"schema"`
	Type       string               `json:"schemaType"`
	References []srclient.Reference `json:"references"`
	Metadata   Metadata             `json:"metadata"`
	RuleSet    RuleSet              `json:"ruleSet"`
	// Scope is set by [Client.ByGUID], to that of the context in which ID counts.
	Scope string `json:"-"`
}

// Metadata is what the registry keeps about a schema beside its text.
type Metadata struct {
	// Tags holds the tags of fields, by a pattern for their full names such as "**.ssn".
	Tags map[string][]string `json:"tags"`
	// Properties are free for users to set. One of them can be a [Config.Group].
	Properties map[string]json.RawMessage `json:"properties"`
}

// RuleSet holds the rules that Confluent's serializers apply to the records of a schema.
type RuleSet struct {
	DomainRules []Rule `json:"domainRules"`
}

// Rule is one rule of a [RuleSet].
type Rule struct {
	// Type is "ENCRYPT" for a rule that encrypts fields.
	Type string `json:"type"`
	// Tags select the fields that the rule applies to. With none, it applies to all.
	Tags []string `json:"tags"`
}

// Format returns the entry's format. The registry leaves the type out for Avro.
func (e *Entry) Format() model.Format {
	switch srclient.SchemaType(e.Type) {
	case srclient.Protobuf:
		return model.FormatProtobuf
	case srclient.Json:
		return model.FormatJSONSchema
	case srclient.Avro, "":
		return model.FormatAvro
	default:
		return model.Format(e.Type)
	}
}

// SubjectVersion is a version of a subject.
type SubjectVersion struct {
	Subject string `json:"subject"`
	Version int    `json:"version"`
	Deleted bool   `json:"-"`
}

// Listing holds the subjects of all contexts, sorted.
type Listing struct {
	Subjects []string
	// Capped is set when the registry seems to have cut the list short.
	Capped bool
}

// Ping checks that the registry responds. It makes the smallest request that anyone who may read subjects is allowed.
func (c *Client) Ping(ctx context.Context) error {
	return c.get(ctx, "/subjects?limit=1&subjectPrefix=topiclens-ping", new([]string))
}

// Subjects lists the live subjects, and with deleted set, the soft-deleted ones too. It asks for
// pages until one has nothing new, because a registry may shorten pages or ignore paging.
func (c *Client) Subjects(ctx context.Context, deleted bool) (Listing, error) {
	seen := map[string]bool{}
	offset := 0
	for pages := 0; ; pages++ {
		var page []string
		path := fmt.Sprintf("/subjects?deleted=%t&offset=%d&limit=%d", deleted, offset, subjectsPerPage)
		if err := c.get(ctx, path, &page); err != nil {
			return Listing{}, err
		}
		offset += len(page)

		before := len(seen)
		for _, subject := range page {
			seen[subject] = true
		}
		if len(seen) == before || pages == maxPages {
			// A registry that repeats a page ignores paging. A round length is then likely to be its cap.
			capped := len(page) > 0 && len(page)%50 == 0
			return Listing{Subjects: slices.Sorted(maps.Keys(seen)), Capped: capped}, nil
		}
	}
}

// Latest fetches a subject's newest version. It does not use srclient, whose result has no metadata or rules.
func (c *Client) Latest(ctx context.Context, subject string) (*Entry, error) {
	entry, err := c.getEntry(ctx, "/subjects/"+url.PathEscape(subject)+"/versions/latest")
	if err != nil {
		return nil, err
	}
	entry.Subject = subject
	return entry, nil
}

// MayListSchemas reports whether [Client.LatestOfRange] is worth a request. Apicurio lists schemas without subjects.
func (c *Client) MayListSchemas() bool { return c.apicurio == nil && !c.NoSchemaLists }

// LatestOfRange fetches, in one request, the newest versions of so many subjects from an offset in the sorted
// subjects of the default context. The registry may return fewer or others, so the result is by subject.
func (c *Client) LatestOfRange(ctx context.Context, offset, count int) (map[string]*Entry, error) {
	ctx, cancel := context.WithTimeout(ctx, rangeTimeout)
	defer cancel()

	// A registry that ignores latestOnly gives a subject once for each version. Asking for one
	// more than is wanted shows that even for the last subject, whose newer versions would be cut off.
	var page []Entry
	path := fmt.Sprintf("/schemas?latestOnly=true&offset=%d&limit=%d", offset, count+1)
	if err := c.get(ctx, path, &page); err != nil {
		return nil, err
	}
	entries := make(map[string]*Entry, len(page))
	for i := range page {
		entry := &page[i]
		isComplete := entry.Subject != "" && entry.Version > 0 && entry.ID > 0 && entry.Text != ""
		if !isComplete || entries[entry.Subject] != nil {
			return nil, c.unavailable("it does not list the newest schemas", notARegistryHint)
		}
		entries[entry.Subject] = entry
	}
	if len(page) > count {
		delete(entries, page[len(page)-1].Subject)
	}
	return entries, nil
}

// MayHaveAliases reports whether a subject that is not listed is worth a request. Apicurio has no aliases.
func (c *Client) MayHaveAliases() bool { return c.apicurio == nil && !c.BasicRequestsOnly }

// Version fetches one version of a subject, even if it was soft-deleted.
func (c *Client) Version(ctx context.Context, subject string, version int) (*Entry, error) {
	return c.getEntry(ctx, fmt.Sprintf("/subjects/%s/versions/%d?deleted=true", url.PathEscape(subject), version))
}

// ByID fetches the schema that has an id in a context.
func (c *Client) ByID(ctx context.Context, scope string, id int64) (*Entry, error) {
	entry, err := c.getEntry(ctx, fmt.Sprintf("/schemas/ids/%d%s", id, scopeParameter("?", scope)))
	if err != nil {
		return nil, err
	}
	entry.ID = int(id)
	return entry, nil
}

// ByGUID fetches the schema that has a GUID. It has an id in each context that holds it.
// The entry gets the id in the context with this scope, or else the first that the registry lists.
func (c *Client) ByGUID(ctx context.Context, scope, guid string) (*Entry, error) {
	entry, err := c.getEntry(ctx, "/schemas/guids/"+guid)
	if err != nil {
		return nil, err
	}
	entry.Scope = scope

	// The id only serves to find the schema's subject, so a failure to get it is ignored.
	var ids []struct {
		Context string
		ID      int
	}
	_ = c.get(ctx, "/schemas/guids/"+guid+"/ids", &ids)
	for i, id := range ids {
		if idScope := scopeOfContext(id.Context); i == 0 || idScope == scope {
			entry.ID = id.ID
			entry.Scope = idScope
		}
	}
	return entry, nil
}

// scopeOfContext returns ":.eu:" for the context ".eu", and "" for the default context ".".
func scopeOfContext(name string) string {
	if name == "" || name == "." {
		return ""
	}
	return ":" + name + ":"
}

// SubjectVersions lists where a schema is registered: the live versions if there
// are any, or else the soft-deleted ones.
func (c *Client) SubjectVersions(ctx context.Context, scope string, id int) ([]SubjectVersion, error) {
	var versions []SubjectVersion
	path := fmt.Sprintf("/schemas/ids/%d/versions", id)
	err := c.get(ctx, path+scopeParameter("?", scope), &versions)
	if len(versions) > 0 || errors.Is(err, ErrUnavailable) {
		return versions, err
	}

	err = c.get(ctx, path+"?deleted=true"+scopeParameter("&", scope), &versions)
	for i := range versions {
		versions[i].Deleted = true
	}
	return versions, err
}

// Versions lists a subject's live versions in rising order, and with deleted set, the soft-deleted ones too.
func (c *Client) Versions(ctx context.Context, subject string, deleted bool) (versions []int, err error) {
	if deleted {
		err = c.get(ctx, "/subjects/"+url.PathEscape(subject)+"/versions?deleted=true", &versions)
	} else {
		versions, err = c.library(ctx).GetSchemaVersions(subject)
		err = c.explain(err)
	}
	slices.Sort(versions)
	return versions, err
}

// Compatibility returns the level that applies to a subject: its own, or else the registry's.
func (c *Client) Compatibility(ctx context.Context, subject string) (string, error) {
	config, err := c.Config(ctx, subject)
	return config.Level, err
}

func (c *Client) getEntry(ctx context.Context, path string) (*Entry, error) {
	entry := new(Entry)
	if err := c.get(ctx, path, entry); err != nil {
		return nil, err
	}
	return entry, c.checkEntry(entry)
}

// checkEntry refuses an entry without a schema, which is what any other JSON object decodes to.
func (c *Client) checkEntry(entry *Entry) error {
	if entry.Text == "" {
		return c.unavailable("its answer holds no schema", notARegistryHint)
	}
	return nil
}

// scopeParameter returns the query parameter that selects a context, after the separator.
// It returns "" for the default context.
func scopeParameter(separator, scope string) string {
	if scope == "" {
		return ""
	}
	return separator + "subject=" + url.QueryEscape(scope)
}
