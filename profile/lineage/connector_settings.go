package lineage

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"topiclens/model"
)

// settings are a connector's. They hold its secrets, so only names of datasets and its class leave them.
type settings map[string]model.Secret

// get gives the first of the settings that has a value.
func (s settings) get(names ...string) string {
	for _, name := range names {
		if value := strings.TrimSpace(s[name].Reveal()); value != "" {
			return value
		}
	}
	return ""
}

func (s settings) list(names ...string) (items []string) {
	for item := range strings.SplitSeq(s.get(names...), ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// usedSettings are those that lineage reads. Any other is dropped on arrival, and so never reaches a recording.
var usedSettings = strings.Fields(`
	connector.class topic topics topics.regex kafka.topic topic.prefix transforms consumer.override.group.id
	file query database topic2TableMap topics.dir s3.bucket.name
	table.name.format collection.name.format table.whitelist table.include.list collection.include.list
	fields.whitelist field.include.list field.exclude.list
	connection.url connection.user connection.username schema.pattern schema.name
	database.dbname database.names database.server.name mongodb.name
	source.cluster.alias source.cluster.bootstrap.servers replication.policy.class replication.policy.separator`)

var usedOfTransform = regexp.MustCompile(`^transforms\..+\.(type|regex|replacement|predicate)$`)

func (s *settings) UnmarshalJSON(data []byte) error {
	err := json.Unmarshal(data, (*map[string]model.Secret)(s))
	maps.DeleteFunc(*s, func(name string, _ model.Secret) bool {
		return !slices.Contains(usedSettings, name) && !usedOfTransform.MatchString(name)
	})
	return err
}

// siftListing leaves what a replay needs of a list of connectors. The recorder redacts that in turn.
func siftListing(body []byte) []byte {
	var listed listing
	if json.Unmarshal(body, &listed) != nil {
		return nil
	}
	kept := map[string]any{}
	for name, c := range listed {
		config := map[string]string{}
		for key, value := range c.Info.Config {
			config[key] = value.Reveal()
		}
		kept[name] = map[string]any{"info": map[string]any{"type": c.Info.Type, "config": config}}
	}
	body, _ = json.Marshal(kept) // text always encodes
	return body
}
