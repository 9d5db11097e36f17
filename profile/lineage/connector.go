package lineage

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/dlclark/regexp2"

	"topiclens/kafka"
	"topiclens/kafka/connect"
	"topiclens/model"
	"topiclens/model/diag"
)

const (
	mirrorSourceClass = "MirrorSource"
	// unknownSource starts the name of a job whose origin is not known.
	unknownSource = "unknown_source"
	// debeziumPackage starts the full name of each of Debezium's classes.
	debeziumPackage = "io.debezium.connector."
)

// connector works out from a connector's config what it reads and writes.
// The config may hold secrets, so only the class and the names of datasets are taken from it.
type connector struct {
	in     *inputs
	name   string
	config connect.Config
	// class has neither its package nor the suffix Connector, both of which a config may leave out.
	class  string
	isSink bool
	// activeTopics are the sorted topics that a source has written to. A worker may not track them.
	activeTopics []string
}

// route is one way on which a connector moves data. An end that is not known is the zero vertex.
// A dataset is spelt as in the connector's config.
type route struct {
	from model.Vertex
	to   model.Vertex
	// copiesFields is set if the fields keep their names, unless a transform changes them.
	copiesFields bool
}

func newConnector(in *inputs, listed connect.Connector) *connector {
	c := &connector{
		in:     in,
		name:   listed.Name,
		config: listed.Config,
		class:  strings.TrimSuffix(afterLastDot(listed.Config.Get("connector.class")), "Connector"),
	}
	switch listed.Type {
	case connect.Sink:
		c.isSink = true
	case connect.Source:
		c.isSink = false
	default:
		// The worker lacks the plug-in. Only a sink subscribes to topics, apart from MirrorMaker.
		c.isSink = c.config.Get("topics", "topics.regex") != "" && c.class != mirrorSourceClass
	}
	return c
}

// addJobs adds a job for each of the connector's routes. instance is that of its Connect cluster.
func (c *connector) addJobs(instance string, found *findings) {
	routes, err := c.routes()
	if err != nil {
		found.Warnings.AddError(err, c.name)
		return
	}
	if len(routes) == 0 {
		found.Warnings.Add("a connector has no topic yet, so it is left out", c.name)
		return
	}

	routesFrom := map[model.Vertex]int{}
	for _, r := range routes {
		routesFrom[r.from]++
	}
	for _, r := range routes {
		job := &model.Job{
			Vertex: model.Vertex{
				Kind:     model.VertexJob,
				Platform: model.PlatformConnect,
				Instance: instance,
				Flow:     c.name,
				Name:     c.jobName(r, routesFrom[r.from] > 1),
			},
			Type:    cmp.Or(c.class, "connector"),
			Inputs:  c.linksOf(r.from),
			Outputs: c.linksOf(r.to),
			Copies:  r.copiesFields && c.config.Get("transforms") == "",
			// DataHub's kafka-connect source may know the target, and writes it to the same job.
			Partial: r.to.Name == "",
		}
		found.jobs = append(found.jobs, job)
		found.rowLayouts[job.Vertex] = c.rowLayout()

		if c.isSink {
			group := cmp.Or(c.config.Get("consumer.override.group.id"), sinkGroupPrefix+c.name)
			found.addGroupOwner(group, job.Vertex)
		}
	}
}

// jobName returns the id that DataHub's kafka-connect source gives the job of a route.
func (c *connector) jobName(r route, sharesOrigin bool) string {
	name := r.from.Name
	if database := c.config.Get("database.dbname"); r.from.Platform == "oracle" && c.isDebezium() && database != "" {
		name = database + "." + name
	}
	if name == "" || sharesOrigin {
		name = cmp.Or(name, unknownSource) + "." + r.to.Name
	}
	return name
}

func (c *connector) isDebezium() bool {
	return strings.HasPrefix(c.config.Get("connector.class"), debeziumPackage)
}

// linksOf returns the link to one end of a route, or none if that end is not known.
func (c *connector) linksOf(end model.Vertex) []model.Link {
	if end.Kind == model.VertexDataset {
		end = c.in.datasetVertex(end.Platform, end.Instance, end.Name)
	}
	switch {
	case end.Kind == model.VertexTopic && containsSorted(c.activeTopics, end.Name):
		return []model.Link{newLink(end, "connector's active topics")}
	case end.Name != "":
		return []model.Link{newLink(end, "connector's config")}
	default:
		return nil
	}
}

func (c *connector) routes() ([]route, error) {
	if c.isSink {
		return c.sinkRoutes()
	}
	return c.sourceRoutes(), nil
}

// sinkRoutes returns a route for each topic that a sink reads, whether or not its target is known.
func (c *connector) sinkRoutes() ([]route, error) {
	topics, err := c.subscribedTopics()
	if err != nil {
		return nil, err
	}

	var routes []route
	for _, topic := range topics {
		if c.class == "IcebergSink" {
			routes = append(routes, c.icebergRoutes(topic)...)
			continue
		}
		r := route{from: model.TopicVertex(topic)}
		if renamed, known := c.topicAfterTransforms(topic); known {
			r.to, r.copiesFields = c.sinkTarget(topic, renamed)
		}
		routes = append(routes, r)
	}
	return routes, nil
}

// subscribedTopics returns the topics that a sink reads, sorted. It goes by the
// config, because a sink's active topics include those that it no longer reads.
func (c *connector) subscribedTopics() ([]string, error) {
	expression := c.config.Get("topics.regex")
	if expression == "" {
		return sortedDistinct(c.config.List("topics")), nil
	}
	pattern, ok := compileJavaPattern(expression)
	if !ok {
		return nil, diag.New(diag.Unsupported, "a connector's topics.regex is not understood").
			WithHint("declare its topics in lineage.declared")
	}

	var topics []string
	for _, topic := range c.in.topicNames {
		// The only error is a timeout, which counts as no match.
		if matched, _ := pattern.MatchString(topic); matched {
			topics = append(topics, topic)
		}
	}
	return topics, nil
}

// sinkTarget returns where a sink puts a topic, and whether the fields keep their names there.
// original is the topic's name before the connector's transforms.
func (c *connector) sinkTarget(original, topic string) (target model.Vertex, copiesFields bool) {
	switch c.class {
	case "ClickHouseSink":
		database := cmp.Or(c.config.Get("database"), "default")
		return c.dataset("clickhouse", ".", database, c.clickHouseTable(topic)), true
	case "JdbcSink":
		selectsFields := c.config.Get("fields.whitelist", "field.include.list", "field.exclude.list") != ""
		return c.jdbcDataset(c.jdbcSinkTable(topic)), !selectsFields
	case "HBaseSink":
		table := formatTable(c.config.Get("table.name.format", "collection.name.format"), topic)
		return c.dataset("hbase", "", table), false
	case "S3Sink":
		folder := "topics"
		if _, isSet := c.config["topics.dir"]; isSet {
			folder = strings.Trim(c.config.Get("topics.dir"), "/ ")
		}
		path := strings.TrimPrefix(folder+"/"+topic, "/")
		return c.dataset("s3", "/", c.config.Get("s3.bucket.name"), path), true
	case "SnowflakeSink", "SnowflakeStreamingSink":
		return c.snowflakeTable(original, topic), false
	case "BigQuerySink":
		return c.bigQueryTable(topic), false
	case "FileStreamSink":
		return c.fileDataset(), false
	default:
		return model.Vertex{}, false
	}
}

// clickHouseTable looks a topic up in topic2TableMap. The default is the topic's name.
func (c *connector) clickHouseTable(topic string) string {
	return cmp.Or(lookUp(c.config.List("topic2TableMap"), "=", topic), topic)
}

// jdbcSinkTable returns the table that a JDBC sink writes a topic to.
// Confluent's sink takes a dot in the topic's name for the end of a schema. Debezium's replaces it.
func (c *connector) jdbcSinkTable(topic string) string {
	if strings.HasPrefix(c.config.Get("connector.class"), "io.debezium.") {
		format := c.config.Get("collection.name.format", "table.name.format")
		return formatTable(format, strings.ReplaceAll(topic, ".", "_"))
	}
	return formatTable(c.config.Get("table.name.format", "collection.name.format"), topic)
}

// sourceRoutes returns a route for each topic that a source writes, whether or not its origin is known.
func (c *connector) sourceRoutes() []route {
	var routes []route
	switch {
	case c.class == mirrorSourceClass:
		routes = c.mirrorRoutes()
	case c.class == "JdbcSource" && c.config.Get("query") == "":
		routes = c.tableRoutes(c.jdbcNaming())
	case c.class == "MongoSource":
		routes = c.tableRoutes(c.mongoNaming())
	case c.isDebezium():
		routes = c.tableRoutes(c.debeziumNaming())
	}

	var origin model.Vertex
	if c.class == "FileStreamSource" {
		origin = c.fileDataset()
	}
	for _, topic := range c.writtenTopics() {
		if !hasRouteTo(routes, topic) {
			routes = append(routes, route{from: origin, to: model.TopicVertex(topic)})
		}
	}
	return routes
}

// writtenTopics returns the topics that a source is known to write: the active ones, or else those of its config.
func (c *connector) writtenTopics() []string {
	if len(c.activeTopics) > 0 {
		return c.activeTopics
	}
	var topics []string
	for _, topic := range c.config.List("topic", "kafka.topic") {
		if renamed, known := c.topicAfterTransforms(topic); known {
			topics = append(topics, renamed)
		}
	}
	return topics
}

// candidateTopics returns the sorted topics that a source may write: the active ones, or else all.
func (c *connector) candidateTopics() []string {
	if len(c.activeTopics) > 0 {
		return c.activeTopics
	}
	return c.in.topicNames
}

// mirrorRoutes returns the routes of MirrorMaker, which lead from the topics of another cluster.
func (c *connector) mirrorRoutes() []route {
	alias := cmp.Or(c.config.Get("source.cluster.alias"), "source")
	prefix := alias + cmp.Or(c.config.Get("replication.policy.separator"), ".")
	topics := c.candidateTopics()
	if strings.HasSuffix(c.config.Get("replication.policy.class"), "IdentityReplicationPolicy") {
		// The copies have no prefix, so only the active topics tell which they are.
		prefix = ""
		topics = c.activeTopics
	}

	instance := cmp.Or(c.in.mappedInstance(alias), alias)
	if c.mirrorsOurCluster() {
		instance = ""
	}

	var routes []route
	for _, topic := range topics {
		if name, isCopy := strings.CutPrefix(topic, prefix); isCopy {
			original := model.Vertex{
				Kind:     model.VertexDataset,
				Platform: model.PlatformKafka,
				Instance: instance,
				Name:     name,
			}
			routes = append(routes, route{
				from:         original,
				to:           model.TopicVertex(topic),
				copiesFields: true,
			})
		}
	}
	return routes
}

// mirrorsOurCluster reports whether MirrorMaker reads from one of the brokers that the recipe names.
func (c *connector) mirrorsOurCluster() bool {
	ours := kafka.Seeds(c.in.source.Connection.Bootstrap)
	theirs := kafka.Seeds(c.config.Get("source.cluster.bootstrap.servers"))
	return slices.ContainsFunc(theirs, func(broker string) bool { return slices.Contains(ours, broker) })
}

// tableNaming says how a source connector names its topics after tables.
type tableNaming struct {
	// prefix starts the name of each topic.
	prefix string
	// listedTables are the entries of the connector's include list. Each is a name or a pattern.
	listedTables []string
	// topicSuffix returns the part of a table's topic that follows the prefix.
	topicSuffix func(table string) string
	// dataset returns the vertex of a table, or the zero vertex if the name cannot be that of a table.
	dataset func(table string) model.Vertex
}

func (c *connector) jdbcNaming() tableNaming {
	return tableNaming{
		prefix:       c.config.Get("topic.prefix"),
		listedTables: c.config.List("table.whitelist", "table.include.list"),
		topicSuffix:  afterLastDot,
		dataset:      c.jdbcDataset,
	}
}

// mongoNaming describes the topics of MongoDB's own connector, which are named [PREFIX.]DATABASE.COLLECTION.
func (c *connector) mongoNaming() tableNaming {
	prefix := c.config.Get("topic.prefix")
	if prefix != "" {
		prefix += "."
	}
	return tableNaming{
		prefix: prefix,
		dataset: func(collection string) model.Vertex {
			if !strings.Contains(collection, ".") {
				return model.Vertex{}
			}
			return c.dataset("mongodb", ".", collection)
		},
	}
}

// debeziumNaming describes Debezium's topics, which are named PREFIX.SCHEMA.TABLE. A system without
// schemas has PREFIX.DATABASE.TABLE, and SQL Server with database.names has PREFIX.DATABASE.SCHEMA.TABLE.
func (c *connector) debeziumNaming() tableNaming {
	system, _, _ := strings.Cut(strings.TrimPrefix(c.config.Get("connector.class"), debeziumPackage), ".")
	platform := platformOf(system)
	tables := c.config.List("table.include.list", "table.whitelist", "collection.include.list")

	dotsInTable := 1
	needsDatabase := slices.Contains([]string{"postgres", "mssql", "db2"}, platform)
	if databases := c.config.List("database.names"); len(databases) > 0 {
		tables = inEachDatabase(databases, tables)
		dotsInTable = 2
		needsDatabase = false
	}

	return tableNaming{
		prefix:       c.config.Get("topic.prefix", "database.server.name", "mongodb.name") + ".",
		listedTables: tables,
		topicSuffix:  func(table string) string { return table },
		dataset: func(table string) model.Vertex {
			if strings.Count(table, ".") != dotsInTable {
				return model.Vertex{} // It is another topic of the connector, such as PREFIX.transaction.
			}
			if needsDatabase {
				return c.dataset(platform, ".", c.config.Get("database.dbname"), table)
			}
			return c.dataset(platform, ".", table)
		},
	}
}

// tableRoutes returns the routes from tables to topics. It finds them in two ways: from the include
// list to the topics, which can follow a router, and from the names of topics back, which needs no list.
func (c *connector) tableRoutes(naming tableNaming) []route {
	routes := c.routesOfListedTables(naming)
	if c.isDebezium() {
		routes = append(routes, c.routesThroughRouter(naming, routes)...)
	}

	// Without active topics, only the prefix tells the connector's topics from all others.
	// That is a guess, so it is made only if the include list gave nothing.
	mayGuess := naming.prefix != "" && len(routes) == 0
	if len(c.activeTopics) == 0 && !mayGuess {
		return routes
	}

	for _, topic := range c.candidateTopics() {
		table, hasPrefix := strings.CutPrefix(topic, naming.prefix)
		if !hasPrefix || hasRouteTo(routes, topic) {
			continue
		}
		// If a transform would rename this topic, its name need not be that of a table.
		if renamed, _ := c.topicAfterTransforms(topic); renamed != topic {
			continue
		}
		if from := naming.dataset(table); from.Name != "" {
			routes = append(routes, route{from: from, to: model.TopicVertex(topic)})
		}
	}
	return routes
}

// routesOfListedTables returns a route for each table of the include list whose topic exists.
func (c *connector) routesOfListedTables(naming tableNaming) []route {
	var tables []string
	for _, entry := range naming.listedTables {
		if table, isName := literalTableName(entry); isName {
			tables = append(tables, table)
		} else {
			tables = append(tables, expandPattern(entry).names...)
		}
	}

	var routes []route
	for _, table := range tables {
		topic, known := c.topicAfterTransforms(naming.prefix + naming.topicSuffix(table))
		if !known || !containsSorted(c.candidateTopics(), topic) {
			continue
		}
		r := route{from: naming.dataset(table), to: model.TopicVertex(topic)}
		if r.from.Name != "" && !slices.Contains(routes, r) {
			routes = append(routes, r)
		}
	}
	return routes
}

// renamingTransform matches the classes of transforms that may change a record's topic.
var renamingTransform = regexp.MustCompile(`Router|Topic`)

// topicAfterTransforms returns a topic's name after the connector's transforms.
// It returns "" and false if the name depends on the records, as it does with a predicate or an outbox router.
func (c *connector) topicAfterTransforms(topic string) (renamed string, known bool) {
	for _, alias := range c.config.List("transforms") {
		prefix := "transforms." + alias + "."
		if !renamingTransform.MatchString(c.config.Get(prefix + "type")) {
			continue
		}
		expression := c.config.Get(prefix+"regex", prefix+"topic.regex")
		if expression == "" || c.config.Get(prefix+"predicate") != "" {
			return "", false
		}
		pattern, ok := compileJavaPattern(expression)
		if !ok {
			return "", false
		}

		replacement := c.config.Get(prefix+"replacement", prefix+"topic.replacement")
		replaced, err := pattern.Replace(topic, replacement, 0, 1)
		if err != nil {
			return "", false
		}
		topic = replaced
	}
	return topic, true
}

// dataset returns the dataset whose name is the parts, joined with separator. It returns the
// zero vertex if a part is missing, or is left to a config provider, as in ${file:/secrets:db}.
func (c *connector) dataset(platform, separator string, parts ...string) model.Vertex {
	name := strings.Join(parts, separator)
	if platform == "" || slices.Contains(parts, "") || strings.Contains(name, "${") {
		return model.Vertex{}
	}
	return model.Vertex{Kind: model.VertexDataset, Platform: platform, Name: name}
}

func (c *connector) fileDataset() model.Vertex {
	return c.dataset("file", "", strings.Trim(c.config.Get("file"), "/"))
}

// These match the parts of a JDBC URL.
var (
	jdbcDriver = regexp.MustCompile(`^jdbc:(\w+):`)
	// jdbcPath allows only hosts and ports before the database, so that no part of a password is taken for it.
	jdbcPath = regexp.MustCompile(
		`^[\w:]+://(?:[^/?;]*@)?(?:(?:[\w.-]+|\[[\w:]+\])(?::\d+)?,?)*/([\pL\pN_$-]+)(?:[?;]|$)`)
	jdbcDatabase = regexp.MustCompile(`(?i)[?&;](?:databaseName|database|db)=([\pL\pN_$-]+)`)
	jdbcSchema   = regexp.MustCompile(`(?i)[?&;](?:currentSchema|schema)=([\pL\pN_$-]+)`)
)

// jdbcDataset returns the dataset of a table. If the table's name lacks
// a schema or a database that DataHub's name has, they come from the connection.
func (c *connector) jdbcDataset(table string) model.Vertex {
	url := c.config.Get("connection.url")
	platform := platformOf(firstGroup(jdbcDriver, url))
	database := cmp.Or(firstGroup(jdbcPath, url), firstGroup(jdbcDatabase, url))
	schema := cmp.Or(c.config.Get("schema.pattern", "schema.name"), firstGroup(jdbcSchema, url))

	var qualifiers []string
	switch platform {
	case "postgres", "redshift", "snowflake":
		qualifiers = []string{database, cmp.Or(schema, "public")}
	case "mssql":
		qualifiers = []string{database, cmp.Or(schema, "dbo")}
	case "oracle":
		qualifiers = []string{cmp.Or(schema, c.config.Get("connection.user", "connection.username"))}
	default:
		qualifiers = []string{database}
	}

	missing := max(0, len(qualifiers)-strings.Count(table, "."))
	return c.dataset(platform, ".", append(qualifiers[:missing], table)...)
}

func hasRouteTo(routes []route, topic string) bool {
	return slices.ContainsFunc(routes, func(r route) bool { return r.to == model.TopicVertex(topic) })
}

// formatTable fills a topic into a format such as "kafka_${topic}". An empty format gives the topic.
func formatTable(format, topic string) string {
	if format == "" {
		return topic
	}
	return strings.ReplaceAll(format, "${topic}", topic)
}

// inEachDatabase returns DATABASE.TABLE for each database and each table.
func inEachDatabase(databases, tables []string) []string {
	var qualified []string
	for _, database := range databases {
		for _, table := range tables {
			qualified = append(qualified, database+"."+table)
		}
	}
	return qualified
}

var plainTableName = regexp.MustCompile(`^[\pL\pN_.-]+$`)

// literalTableName returns the one table that an entry of an include list stands for,
// such as public.orders for ^public\.orders$. It reports false for a pattern that may match several.
func literalTableName(entry string) (table string, ok bool) {
	table = strings.NewReplacer(`\.`, ".", `"`, "").Replace(strings.Trim(entry, "^$"))
	return table, plainTableName.MatchString(table)
}

// compileJavaPattern compiles a regular expression that must match a whole name, as in Java's Matcher.matches.
func compileJavaPattern(expression string) (pattern *regexp2.Regexp, ok bool) {
	pattern, err := regexp2.Compile(`\A(?:`+expression+`)\z`, regexp2.None)
	if err != nil {
		return nil, false
	}
	pattern.MatchTimeout = time.Second
	return pattern, true
}

// firstGroup returns the first group of the first match in text, or "" if there is no match.
func firstGroup(pattern *regexp.Regexp, text string) string {
	match := pattern.FindStringSubmatch(text)
	if match == nil {
		return ""
	}
	return match[1]
}

func afterLastDot(name string) string { return name[strings.LastIndexByte(name, '.')+1:] }

func sortedDistinct(texts []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(texts)))
}
