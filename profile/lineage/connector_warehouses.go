package lineage

import (
	"cmp"
	"regexp"
	"strings"

	"topiclens/model"
)

// This file names the tables of the Snowflake, BigQuery and Iceberg sinks, as DataHub's kafka-connect source does.

// snowflakeTable looks a topic up by its name before any router, as DataHub does, and then by its name after.
func (c *connector) snowflakeTable(original, topic string) model.Vertex {
	tables := c.config.List("snowflake.topic2table.map")
	table := cmp.Or(lookUp(tables, ":", original), lookUp(tables, ":", topic), asIdentifier(topic))
	database := c.config.Get("snowflake.database.name")
	return c.dataset("snowflake", ".", database, c.config.Get("snowflake.schema.name"), table)
}

func (c *connector) bigQueryTable(topic string) model.Vertex {
	dataset := c.config.Get("defaultDataset")
	table := topic
	if dataset == "" {
		// The first version of the connector maps patterns of topics.
		dataset = lookUpPattern(c.config.List("datasets"), topic)
		table = cmp.Or(lookUpPattern(c.config.List("topicsToTables"), topic), topic)
	} else {
		// A router can choose the dataset, by renaming a topic to DATASET:TABLE.
		if routedDataset, routedTable, isRouted := strings.Cut(topic, ":"); isRouted {
			dataset = routedDataset
			table = routedTable
		}
		table = cmp.Or(lookUp(c.config.List("topic2table.map", "topic2TableMap"), ":", topic), table)
	}

	if strings.EqualFold(c.config.Get("sanitizeTopics"), "true") {
		table = asIdentifier(table)
	}
	return c.dataset("bigquery", ".", c.config.Get("project"), dataset, table)
}

// icebergRoutes returns a route from a topic to each listed table.
// Without a list the records name their tables, and the one route has no target.
func (c *connector) icebergRoutes(topic string) []route {
	var routes []route
	for _, table := range c.config.List("iceberg.tables") {
		routes = append(routes, route{from: model.TopicVertex(topic), to: c.dataset("iceberg", ".", table)})
	}
	if len(routes) == 0 {
		return []route{{from: model.TopicVertex(topic)}}
	}
	return routes
}

var notInIdentifiers = regexp.MustCompile(`\W`)

// asIdentifier replaces what an SQL name cannot hold with underscores, and puts one before a leading digit.
func asIdentifier(name string) string {
	name = notInIdentifiers.ReplaceAllString(name, "_")
	if name != "" && name[0] >= '0' && name[0] <= '9' {
		return "_" + name
	}
	return name
}

// lookUp returns the value of a key in a list of pairs, or "" if it has none.
func lookUp(pairs []string, separator, key string) string {
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, separator)
		if strings.TrimSpace(name) == key {
			return strings.TrimSpace(value)
		}
	}
	return ""
}

// lookUpPattern returns the value of the first PATTERN=VALUE that matches a topic, or "" if none does.
func lookUpPattern(pairs []string, topic string) string {
	for _, pair := range pairs {
		equals := strings.LastIndexByte(pair, '=')
		if equals < 0 {
			continue
		}
		pattern, ok := compileJavaPattern(strings.TrimSpace(pair[:equals]))
		if !ok {
			continue
		}
		if matched, _ := pattern.MatchString(topic); matched {
			return strings.TrimSpace(pair[equals+1:])
		}
	}
	return ""
}
