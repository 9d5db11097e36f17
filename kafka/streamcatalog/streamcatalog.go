// Package streamcatalog reads the tags and business metadata that Confluent
// Cloud's Stream Catalog keeps for topics.
//
// A read that fails midway returns the pages before the failure beside it.
package streamcatalog

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"topiclens/kafka/transport"
	"topiclens/model/recipe"
)

// maxPages ends the reading of a server that never gives a short page.
const maxPages = 10_000

// Topic is what the catalog says about one topic.
type Topic struct {
	Name             string      `json:"name"`
	Cluster          string      `json:"logical_cluster_id"`
	Tags             []string    `json:"tags"`
	BusinessMetadata []Attribute `json:"business_metadata"`
}

// Attribute is one item of business metadata.
type Attribute struct {
	Name  string          `json:"name"`
	Value json.RawMessage `json:"value"`
}

// Catalog is the topics of one cluster.
type Catalog struct {
	Topics map[string]Topic
	// Ambiguous names are in several clusters, so they are not among the Topics.
	Ambiguous []string
	// Elsewhere counts the topics of other clusters than cluster_id.
	Elsewhere int
}

// Offered reports whether a catalog may be at the address: in Confluent Cloud,
// or on this machine, where a tunnel or a stand-in would be.
func Offered(address string) bool {
	u, err := url.Parse(address)
	if err != nil {
		return false
	}
	host := strings.ToLower(u.Hostname())
	ip, _ := netip.ParseAddr(host)
	return strings.HasSuffix(host, ".confluent.cloud") || host == "localhost" || ip.IsLoopback()
}

// Read pages through the catalog. The client brings TLS, retries and time limits.
func Read(ctx context.Context, client *http.Client, config recipe.ConfluentCatalog) (*Catalog, error) {
	topics, err := readPages(ctx, client, config)
	if err != nil {
		err = fmt.Errorf("cannot read the Stream Catalog: %w", err)
	}
	catalog := &Catalog{Topics: map[string]Topic{}}
	count := map[string]int{}
	for _, topic := range topics {
		if config.ClusterID != "" && topic.Cluster != config.ClusterID {
			catalog.Elsewhere++
			continue
		}
		switch count[topic.Name]++; count[topic.Name] {
		case 1:
			catalog.Topics[topic.Name] = topic
		case 2:
			delete(catalog.Topics, topic.Name)
			catalog.Ambiguous = append(catalog.Ambiguous, topic.Name)
		}
	}
	return catalog, err
}

func readPages(ctx context.Context, client *http.Client, config recipe.ConfluentCatalog) (topics []Topic, err error) {
	seen := map[[2]string]bool{}
	for number := range maxPages {
		page, err := readPage(ctx, client, config, number*config.PageSize)
		if err != nil {
			return topics, err
		}
		// A topic made meanwhile shifts the pages, and one topic comes twice.
		before := len(topics)
		for _, topic := range page {
			if id := [2]string{topic.Cluster, topic.Name}; !seen[id] {
				seen[id], topics = true, append(topics, topic)
			}
		}
		if len(page) < config.PageSize {
			return topics, nil
		}
		if len(topics) == before {
			break
		}
	}
	return topics, errors.New("its pages do not end; raise confluent_catalog.page_size")
}

func readPage(ctx context.Context, client *http.Client, config recipe.ConfluentCatalog, offset int) ([]Topic, error) {
	// The numbers are inline, as DataHub sends them.
	query := fmt.Sprintf("{ kafka_topic(limit: %d, offset: %d) { name qualifiedName logical_cluster_id tags business_metadata { name value } } }", config.PageSize, offset)
	body, _ := json.Marshal(map[string]string{"query": query})
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, config.SchemaRegistryURL+"/catalog/graphql", bytes.NewReader(body))
	if err != nil {
		return nil, errors.New("its address is not a URL; check confluent_catalog.schema_registry_url")
	}
	request.Header.Set("Content-Type", "application/json")
	request.SetBasicAuth(config.APIKey.Reveal(), config.APISecret.Reveal())
	status, body, err := transport.Do(client, request)
	if err != nil {
		return nil, fmt.Errorf("%w; check confluent_catalog.schema_registry_url", err)
	}

	var answer struct {
		Data struct {
			Topics []Topic `json:"kafka_topic"`
		}
		Errors []struct{ Message string }
	}
	switch {
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return nil, fmt.Errorf("it refused the API key with status %d; give the key a role that reads the catalog, such as DataDiscovery", status)
	case status != http.StatusOK:
		return nil, fmt.Errorf("it answered with status %d; check that the environment has Stream Governance", status)
	}
	switch err := json.Unmarshal(body, &answer); {
	case len(answer.Errors) > 0:
		return nil, fmt.Errorf("it refused the query: %.200s; check that the environment has Stream Governance", answer.Errors[0].Message)
	case err != nil, answer.Data.Topics == nil:
		return nil, errors.New("its answer is not a list of topics; check confluent_catalog.schema_registry_url")
	}
	return answer.Data.Topics, nil
}
