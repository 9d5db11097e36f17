package lineage

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"topiclens/kafka"
	"topiclens/model"
)

const mirrorClass = "MirrorSource"

// naming is how a source connector names topics after tables.
type naming struct {
	prefix string
	// listed are the tables that the config names, and topicOf gives the part of one that follows the prefix.
	listed  []string
	topicOf func(table string) string
	dataset func(table string) model.Vertex
}

// sourceRoutes has a route for each topic that a source writes, whether or not its origin is known.
func (c *connector) sourceRoutes() (routes []route) {
	switch class := c.class(); {
	case class == mirrorClass:
		routes = c.mirrorRoutes()
	case class == "JdbcSource" && c.get("query") == "":
		routes = c.tableRoutes(naming{
			prefix: c.get("topic.prefix"), listed: c.list("table.whitelist", "table.include.list"), dataset: c.jdbcTable,
			topicOf: func(table string) string { return table[strings.LastIndexByte(table, '.')+1:] },
		})
	case strings.HasPrefix(c.get("connector.class"), "io.debezium.connector."):
		routes = c.tableRoutes(c.debezium())
	}
	topics := c.active
	if len(topics) == 0 {
		for _, topic := range c.list("topic", "kafka.topic") {
			if routed, known := c.routed(topic); known {
				topics = append(topics, routed)
			}
		}
	}
	for _, topic := range topics {
		r := route{to: model.TopicVertex(topic)}
		if c.class() == "FileStreamSource" {
			r.from = c.file()
		}
		if !slices.ContainsFunc(routes, func(known route) bool { return known.to == r.to }) {
			routes = append(routes, r)
		}
	}
	return routes
}

// candidates are the topics that the source may have written: its active ones, or without those any.
func (c *connector) candidates() []string {
	if len(c.active) > 0 {
		return c.active
	}
	return c.names
}

// plainName is an entry of an include list that is no pattern.
var plainName = regexp.MustCompile(`^[\pL\pN_.-]+$`)

// tableRoutes finds tables in two ways: from the config to the topic, which follows a
// router, and from a topic's name back, which needs no list.
func (c *connector) tableRoutes(n naming) (routes []route) {
	add := func(table, topic string) {
		r := route{from: n.dataset(table), to: model.TopicVertex(topic)}
		if _, found := slices.BinarySearch(c.candidates(), topic); found && r.from.Name != "" && !slices.Contains(routes, r) {
			routes = append(routes, r)
		}
	}
	for _, table := range n.listed {
		table = strings.NewReplacer(`\.`, ".", `"`, "").Replace(strings.Trim(table, "^$"))
		if topic, known := c.routed(n.prefix + n.topicOf(table)); known && plainName.MatchString(table) {
			add(table, topic)
		}
	}
	// Without active topics, only a prefix tells the connector's topics from the rest.
	if len(c.active) == 0 && (n.prefix == "" || len(routes) > 0) {
		return routes
	}
	listed := slices.Clone(routes)
	for _, topic := range c.candidates() {
		table, prefixed := strings.CutPrefix(topic, n.prefix)
		routed, _ := c.routed(topic)
		if prefixed && routed == topic && !slices.ContainsFunc(listed, func(r route) bool { return r.to.Name == topic }) {
			add(table, topic)
		}
	}
	return routes
}

// debezium names topics PREFIX.SCHEMA.TABLE, with a database in place of the
// schema where there are none, and before it for SQL Server.
func (c *connector) debezium() naming {
	system, _, _ := strings.Cut(strings.TrimPrefix(c.get("connector.class"), "io.debezium.connector."), ".")
	platform, database := platformOf(system), c.get("database.dbname")
	n := naming{
		prefix: c.get("topic.prefix", "database.server.name", "mongodb.name") + ".",
		listed: c.list("table.include.list", "table.whitelist", "collection.include.list"), topicOf: func(table string) string { return table },
	}
	levels := 2
	if databases := c.list("database.names"); len(databases) > 0 {
		tables := n.listed
		levels, n.listed = 3, nil
		for _, database := range databases {
			for _, table := range tables {
				n.listed = append(n.listed, database+"."+table)
			}
		}
	}
	n.dataset = func(table string) model.Vertex {
		switch {
		case strings.Count(table, ".") != levels-1: // such as the topic of transactions
			return model.Vertex{}
		case levels == 2 && slices.Contains([]string{"postgres", "mssql", "db2"}, platform):
			return c.outside(platform, ".", database, table)
		default:
			return c.outside(platform, ".", table)
		}
	}
	return n
}

// mirrorRoutes lead from another cluster's topics. Its alias stands for its platform instance, unless that is mapped.
func (c *connector) mirrorRoutes() (routes []route) {
	alias := cmp.Or(c.get("source.cluster.alias"), "source")
	prefix, topics := alias+cmp.Or(c.get("replication.policy.separator"), "."), c.candidates()
	if strings.HasSuffix(c.get("replication.policy.class"), "IdentityReplicationPolicy") {
		prefix, topics = "", c.active
	}
	instance, ours := cmp.Or(c.source.Lineage.PlatformInstanceMap[alias], alias), kafka.Seeds(c.source.Connection.Bootstrap)
	if slices.ContainsFunc(kafka.Seeds(c.get("source.cluster.bootstrap.servers")), func(seed string) bool { return slices.Contains(ours, seed) }) {
		instance = ""
	}
	for _, topic := range topics {
		if original, mirrored := strings.CutPrefix(topic, prefix); mirrored {
			routes = append(routes, route{c.dataset(model.PlatformKafka, instance, original), model.TopicVertex(topic), true})
		}
	}
	return routes
}

var (
	jdbcDriver = regexp.MustCompile(`^jdbc:(\w+):`)
	// jdbcPath allows only hosts and ports before the database, so that no part of a password is taken for it.
	jdbcPath     = regexp.MustCompile(`^[\w:]+://(?:[^/?;]*@)?(?:(?:[\w.-]+|\[[\w:]+\])(?::\d+)?,?)*/([\pL\pN_$-]+)(?:[?;]|$)`)
	jdbcDatabase = regexp.MustCompile(`(?i)[?&;](?:databaseName|database|db)=([\pL\pN_$-]+)`)
	jdbcSchema   = regexp.MustCompile(`(?i)[?&;](?:currentSchema|schema)=([\pL\pN_$-]+)`)
)

// jdbcTable completes a table's name, which may have a schema and a database, from the connection.
func (c *connector) jdbcTable(table string) model.Vertex {
	find := func(pattern *regexp.Regexp) string {
		if found := pattern.FindStringSubmatch(c.get("connection.url")); found != nil {
			return found[1]
		}
		return ""
	}
	platform := platformOf(find(jdbcDriver))
	database, schema := cmp.Or(find(jdbcPath), find(jdbcDatabase)), cmp.Or(c.get("schema.pattern", "schema.name"), find(jdbcSchema))
	var containers []string
	switch platform {
	case "postgres", "redshift", "snowflake":
		containers = []string{database, cmp.Or(schema, "public")}
	case "mssql":
		containers = []string{database, cmp.Or(schema, "dbo")}
	case "oracle":
		containers = []string{cmp.Or(schema, c.get("connection.user", "connection.username"))}
	default:
		containers = []string{database}
	}
	missing := max(0, len(containers)-strings.Count(table, "."))
	return c.outside(platform, ".", append(containers[:missing], table)...)
}
