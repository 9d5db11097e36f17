package registry

import (
	"context"
	"fmt"
	"maps"
	"slices"
)

const (
	pageSize = 10_000
	maxPages = 1000
)

// Listing is the subjects of all contexts, sorted.
type Listing struct {
	Subjects []string
	// Capped is set when the registry seems to have cut the list short.
	Capped bool
}

// Ping asks for as little as a reader of subjects is sure to be allowed.
func (c *Client) Ping(ctx context.Context) error {
	return c.get(ctx, "/subjects?limit=1&subjectPrefix=topiclens-ping", new([]string))
}

// Subjects lists the live subjects, or the soft-deleted ones as well. It pages
// until nothing new comes, since a registry may shorten pages or ignore paging.
func (c *Client) Subjects(ctx context.Context, deleted bool) (Listing, error) {
	seen := map[string]bool{}
	var listing Listing
	for offset, pages := 0, 0; ; pages++ {
		var page []string
		path := fmt.Sprintf("/subjects?deleted=%t&offset=%d&limit=%d", deleted, offset, pageSize)
		if err := c.get(ctx, path, &page); err != nil {
			return Listing{}, err
		}
		before := len(seen)
		for _, subject := range page {
			seen[subject] = true
		}
		if len(seen) == before || pages == maxPages {
			// A page that repeats means no paging; then a round length is likely a cap.
			listing.Capped = len(page) > 0 && len(page)%50 == 0
			break
		}
		offset += len(page)
	}
	listing.Subjects = slices.Sorted(maps.Keys(seen))
	return listing, nil
}
