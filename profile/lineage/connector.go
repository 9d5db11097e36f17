package lineage

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/dlclark/regexp2"

	"topiclens/model"
)

// connector is one of a Connect cluster.
type connector struct {
	*estate
	settings
	name string
	sink bool
	// active are the topics that a source has written to, sorted.
	active []string
}

// route is one way that a connector moves data. An end that is not known has no name.
type route struct {
	from, to model.Vertex
	copies   bool
}

// class is without its package and the suffix Connector, both of which a config may leave out.
func (c *connector) class() string {
	class := c.get("connector.class")
	return strings.TrimSuffix(class[strings.LastIndexByte(class, '.')+1:], "Connector")
}

// routes returns what is known beside an error.
func (c *connector) routes() ([]route, error) {
	if !c.sink {
		return c.sourceRoutes(), nil
	}
	topics, err := c.subscribed()
	routes := make([]route, len(topics))
	for i, topic := range topics {
		routes[i].from = model.TopicVertex(topic)
		if routed, known := c.routed(topic); known {
			routes[i].to, routes[i].copies = c.target(routed)
		}
	}
	return routes, err
}

// subscribed goes by the config, since a sink's active topics include those that it has left.
func (c *connector) subscribed() ([]string, error) {
	if c.get("topics.regex") == "" {
		return slices.Compact(slices.Sorted(slices.Values(c.list("topics")))), nil
	}
	pattern := javaPattern(c.get("topics.regex"))
	if pattern == nil {
		return nil, errors.New("a connector's topics.regex is not understood; declare its topics in lineage.declared")
	}
	return slices.DeleteFunc(slices.Clone(c.names), func(topic string) bool { return !matches(pattern, topic) }), nil
}

// javaPattern must match a name whole. It is nil if the text does not compile.
func javaPattern(text string) *regexp2.Regexp {
	pattern, err := regexp2.Compile(`\A(?:`+text+`)\z`, regexp2.None)
	if err != nil {
		return nil
	}
	pattern.MatchTimeout = time.Second
	return pattern
}

func matches(pattern *regexp2.Regexp, name string) bool {
	matched, _ := pattern.MatchString(name) // one that takes too long does not match
	return matched
}

// renamer matches the transforms that choose a topic by more than its name.
var renamer = regexp.MustCompile(`Router|Topic`)

// routed is a topic's name after the connector's transforms, unless that depends on the records.
func (c *connector) routed(topic string) (name string, known bool) {
	for _, alias := range c.list("transforms") {
		get := func(name string) string { return c.get("transforms." + alias + "." + name) }
		if !renamer.MatchString(get("type")) {
			continue
		}
		text := cmp.Or(get("regex"), get("topic.regex"))
		pattern := javaPattern(text)
		if text == "" || pattern == nil || get("predicate") != "" {
			return "", false
		}
		var err error
		if topic, err = pattern.Replace(topic, cmp.Or(get("replacement"), get("topic.replacement")), 0, 1); err != nil {
			return "", false
		}
	}
	return topic, true
}

// outside names a dataset from its parts. It has no name if a part is missing, or is left to a config provider.
func (c *connector) outside(platform, separator string, parts ...string) model.Vertex {
	name := strings.Join(parts, separator)
	if platform == "" || slices.Contains(parts, "") || strings.Contains(name, "${") {
		return model.Vertex{}
	}
	return c.dataset(platform, "", name)
}

func (c *connector) file() model.Vertex {
	return c.outside("file", "", strings.Trim(c.get("file"), "/"))
}

// target is where a sink puts a topic, and whether the fields keep their names there.
func (c *connector) target(topic string) (to model.Vertex, copies bool) {
	table := strings.ReplaceAll(cmp.Or(c.get("table.name.format", "collection.name.format"), "${topic}"), "${topic}", topic)
	switch c.class() {
	case "ClickHouseSink":
		table = topic
		for _, pair := range c.list("topic2TableMap") {
			if from, to, _ := strings.Cut(pair, "="); strings.TrimSpace(from) == topic {
				table = strings.TrimSpace(to)
			}
		}
		return c.outside("clickhouse", ".", cmp.Or(c.get("database"), "default"), table), true
	case "JdbcSink":
		if strings.HasPrefix(c.get("connector.class"), "io.debezium.") { // which reads no schema out of a topic's name
			table = strings.ReplaceAll(cmp.Or(c.get("collection.name.format", "table.name.format"), "${topic}"), "${topic}", strings.ReplaceAll(topic, ".", "_"))
		}
		return c.jdbcTable(table), c.get("fields.whitelist", "field.include.list", "field.exclude.list") == ""
	case "HBaseSink":
		return c.outside("hbase", "", table), false
	case "S3Sink":
		folder := strings.Trim(cmp.Or(c.get("topics.dir"), "topics"), "/ ")
		return c.outside("s3", "/", c.get("s3.bucket.name"), strings.TrimPrefix(folder+"/"+topic, "/")), true
	case "FileStreamSink":
		return c.file(), false
	default:
		return model.Vertex{}, false
	}
}
