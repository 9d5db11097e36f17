package lineage_test

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"topiclens/kafka/demo"
)

// These are parts of connectors' configs, in the form that parseSettings reads.
const (
	debeziumPostgres = `connector.class=io.debezium.connector.postgresql.PostgresConnector
		database.dbname=shop topic.prefix=pg `
	regexRouter = ` transforms=r transforms.r.type=org.apache.kafka.connect.transforms.RegexRouter `
	jdbcSink    = `connector.class=io.confluent.connect.jdbc.JdbcSinkConnector topics=a `
	mirrorMaker = `connector.class=MirrorSourceConnector source.cluster.alias=east `
)

// parseSettings reads NAME=VALUE pairs that are separated by white space, and adds a password.
func parseSettings(text string) map[string]string {
	settings := map[string]string{"password": secret}
	for pair := range strings.FieldsSeq(text) {
		name, value, _ := strings.Cut(pair, "=")
		settings[name] = value
	}
	return settings
}

// serve starts a server, and returns its URL.
func serve(t testing.TB, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// connectorTest is a Connect cluster with one connector, named c, and the jobs that it should give.
type connectorTest struct {
	name string
	// connectorType replaces the type that runConnectorTests is given.
	connectorType string
	settings      string
	activeTopics  []string
	wantJobs      []string
}

func runConnectorTests(t *testing.T, connectorType string, tests []connectorTest) {
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			f := newFixture(t, "a", "ab", "b", "pg.public.orders")
			connector := demo.Connector{
				Type:   cmp.Or(tt.connectorType, connectorType),
				Config: parseSettings(tt.settings),
				Topics: tt.activeTopics,
			}
			url := serve(t, demo.ConnectAPI(map[string]demo.Connector{"c": connector}))

			graph := f.read(fmt.Sprintf("connect: [{url: %q}]", url))

			wantJobs(t, graph, tt.wantJobs...)
			wantNoEntries(t, graph.Failures)
			for _, job := range graph.Jobs {
				if text := fmt.Sprint(*job); strings.Contains(text, secret) {
					t.Errorf("the password is in %s", text)
				}
			}
		})
	}
}

func TestSourceConnectorsNameWhereTheirTopicsComeFrom(t *testing.T) {
	t.Parallel()
	runConnectorTests(t, "source", []connectorTest{
		{
			name:         "Debezium with a topic that is not a table",
			settings:     debeziumPostgres,
			activeTopics: []string{"pg.public.orders", "pg.transaction"},
			wantJobs:     []string{"postgres:shop.public.orders -> c -> pg.public.orders", "? -> c -> pg.transaction"},
		},
		{
			name:     "Debezium without active topics",
			settings: debeziumPostgres,
			wantJobs: []string{"postgres:shop.public.orders -> c -> pg.public.orders"},
		},
		{
			name: "Debezium with a choice of tables and a router",
			settings: debeziumPostgres + `table.include.list=public\.(customers|orders)` +
				regexRouter + `transforms.r.regex=pg\.public\.(.*) transforms.r.replacement=pg.$1`,
			activeTopics: []string{"pg.customers"},
			wantJobs:     []string{"postgres:shop.public.customers -> c -> pg.customers"},
		},
		{
			name: "Debezium with a whole schema and a router",
			settings: debeziumPostgres + `table.include.list=sales\..*` +
				regexRouter + `transforms.r.regex=.*\.(.*) transforms.r.replacement=cdc_$1`,
			activeTopics: []string{"cdc_orders", "cdc_transaction"},
			wantJobs:     []string{"postgres:shop.sales.orders -> c -> cdc_orders", "? -> c -> cdc_transaction"},
		},
		{
			name: "Debezium with a router that merges tables",
			settings: debeziumPostgres + `table.include.list=public\.orders_.*` +
				regexRouter + `transforms.r.regex=.*\.(orders)_.* transforms.r.replacement=$1`,
			activeTopics: []string{"orders"},
			wantJobs:     []string{"? -> c -> orders"},
		},
		{
			name:         "MongoDB's own",
			settings:     "connector.class=com.mongodb.kafka.connect.MongoSourceConnector topic.prefix=m",
			activeTopics: []string{"m.shop.carts"},
			wantJobs:     []string{"mongodb:shop.carts -> c -> m.shop.carts"},
		},
		{
			name: "Debezium with a router",
			settings: debeziumPostgres + `table.include.list=public\.orders` +
				regexRouter + `transforms.r.regex=.*\.(.*) transforms.r.replacement=$1`,
			activeTopics: []string{"orders"},
			wantJobs:     []string{"postgres:shop.public.orders -> c -> orders"},
		},
		{
			name:         "Debezium with an outbox",
			settings:     debeziumPostgres + "transforms=o transforms.o.type=io.debezium.transforms.outbox.EventRouter",
			activeTopics: []string{"pg.event.paid"},
			wantJobs:     []string{"? -> c -> pg.event.paid"},
		},
		{
			name:         "Debezium for MySQL",
			settings:     "connector.class=io.debezium.connector.mysql.MySqlConnector database.server.name=my",
			activeTopics: []string{"my.shop.orders"},
			wantJobs:     []string{"mysql:shop.orders -> c -> my.shop.orders"},
		},
		{
			name: "Debezium for SQL Server",
			settings: `connector.class=io.debezium.connector.sqlserver.SqlServerConnector
				topic.prefix=ms database.names=x,y`,
			activeTopics: []string{"ms.y.dbo.t"},
			wantJobs:     []string{"mssql:y.dbo.t -> c -> ms.y.dbo.t"},
		},
		{
			name: "Debezium for Oracle",
			settings: `connector.class=io.debezium.connector.oracle.OracleConnector
				topic.prefix=o database.dbname=CDB`,
			activeTopics: []string{"o.HR.STAFF"},
			wantJobs:     []string{"oracle:hr.staff -> c -> o.HR.STAFF"},
		},
		{
			name: "JDBC with a table",
			settings: `connector.class=JdbcSourceConnector topic.prefix=db- table.whitelist=sales.t
				connection.url=jdbc:postgresql://h/shop`,
			activeTopics: []string{"db-t"},
			wantJobs:     []string{"postgres:shop.sales.t -> c -> db-t"},
		},
		{
			name: "JDBC with a query",
			settings: `connector.class=JdbcSourceConnector topic.prefix=q query=SELECT
				connection.url=jdbc:mysql://h/shop`,
			activeTopics: []string{"q"},
			wantJobs:     []string{"? -> c -> q"},
		},
		{
			name:         "MirrorMaker",
			settings:     mirrorMaker,
			activeTopics: []string{"east.a"},
			wantJobs:     []string{"kafka:east.a -> c -> east.a"},
		},
		{
			name:         "MirrorMaker from this cluster",
			settings:     mirrorMaker + "source.cluster.bootstrap.servers=here:9092",
			activeTopics: []string{"east.a"},
			wantJobs:     []string{"a -> c -> east.a"},
		},
		{
			name:         "MirrorMaker that keeps names",
			settings:     mirrorMaker + "replication.policy.class=x.IdentityReplicationPolicy",
			activeTopics: []string{"a"},
			wantJobs:     []string{"kafka:east.a -> c -> a"},
		},
		{
			name:     "a file",
			settings: "connector.class=FileStreamSource file=/var/in topic=a",
			wantJobs: []string{"file:var/in -> c -> a"},
		},
	})
}

func TestSinkConnectorsNameWhereTheirTopicsGo(t *testing.T) {
	t.Parallel()
	runConnectorTests(t, "sink", []connectorTest{
		{
			name: "JDBC with several hosts and a schema",
			settings: jdbcSink +
				"connection.url=jdbc:postgresql://u:hunter2@h:5432,g/shop?password=hunter2&currentSchema=s",
			wantJobs: []string{"a -> c -> postgres:shop.s.a"},
		},
		{
			name: "JDBC with a format for tables",
			settings: jdbcSink + `connection.url=jdbc:sqlserver://h;databaseName=shop;password=hunter2
				table.name.format=k_${topic}`,
			wantJobs: []string{"a -> c -> mssql:shop.dbo.k_a"},
		},
		{
			name:     "JDBC with a password that looks like a database",
			settings: jdbcSink + "connection.url=jdbc:mysql://u:p/hunter2?@h/shop",
			wantJobs: []string{"a -> c -> ?"},
		},
		{
			name:     "JDBC with a config provider",
			settings: "connector.class=JdbcSinkConnector topics=a connection.url=${file:/s:url}",
			wantJobs: []string{"a -> c -> ?"},
		},
		{
			name:     "ClickHouse",
			settings: "connector.class=ClickHouseSinkConnector topics=a,b topic2TableMap=b=t",
			wantJobs: []string{"a -> c -> clickhouse:default.a", "b -> c -> clickhouse:default.t"},
		},
		{
			name: "Snowflake",
			settings: `connector.class=com.snowflake.kafka.connector.SnowflakeSinkConnector topics=a,pg.public.orders
				snowflake.database.name=DB snowflake.schema.name=RAW snowflake.topic2table.map=a:T`,
			wantJobs: []string{
				"a -> c -> snowflake:db.raw.t",
				"pg.public.orders -> c -> snowflake:db.raw.pg_public_orders",
			},
		},
		{
			name: "Snowflake behind a router",
			settings: `connector.class=SnowflakeSinkConnector topics=a,pg.public.orders
				snowflake.database.name=DB snowflake.schema.name=RAW snowflake.topic2table.map=a:T ` +
				regexRouter + `transforms.r.regex=(?:.*\.)?(.*) transforms.r.replacement=raw_$1`,
			wantJobs: []string{
				"a -> c -> snowflake:db.raw.t",
				"pg.public.orders -> c -> snowflake:db.raw.raw_orders",
			},
		},
		{
			name: "BigQuery",
			settings: `connector.class=BigQuerySinkConnector topics=a,pg.public.orders
				project=p defaultDataset=d topic2TableMap=a:t sanitizeTopics=true`,
			wantJobs: []string{"a -> c -> bigquery:p.d.t", "pg.public.orders -> c -> bigquery:p.d.pg_public_orders"},
		},
		{
			name:     "BigQuery with patterns",
			settings: "connector.class=BigQuerySinkConnector topics=ab,b project=p datasets=a.*=d topicsToTables=.*b=t",
			wantJobs: []string{"ab -> c -> bigquery:p.d.t", "b -> c -> ?"},
		},
		{
			name:     "Iceberg",
			settings: "connector.class=IcebergSinkConnector topics=a iceberg.tables=db.x,db.y",
			wantJobs: []string{"a -> c -> iceberg:db.x", "a -> c -> iceberg:db.y"},
		},
		{
			name:     "S3 without a folder",
			settings: "connector.class=S3SinkConnector topics=a s3.bucket.name=lake topics.dir=",
			wantJobs: []string{"a -> c -> s3:lake/a"},
		},
		{
			name:     "HBase",
			settings: "connector.class=HBaseSinkConnector topics=a table.name.format=ns:${topic}",
			wantJobs: []string{"a -> c -> hbase:ns:a"},
		},
		{
			name: "S3 with a router",
			settings: "connector.class=S3SinkConnector topics.regex=a s3.bucket.name=lake" +
				regexRouter + "transforms.r.regex=(.*) transforms.r.replacement=raw_$1",
			wantJobs: []string{"a -> c -> s3:lake/topics/raw_a"},
		},
		{
			name:          "a plug-in that the worker lacks",
			connectorType: "unknown",
			settings:      "connector.class=OtherSink topics.regex=a.*",
			activeTopics:  []string{"b"},
			wantJobs:      []string{"a -> c -> ?", "ab -> c -> ?"},
		},
	})
}

func TestASinksGroupIsPartOfItsConnector(t *testing.T) {
	t.Parallel()
	f := newFixture(t, "a", "left")
	f.Commit(t.Context(), "connect-c", "a", 0)
	f.Commit(t.Context(), "connect-c", "left", 0)

	sink := demo.Connector{Type: "sink", Config: parseSettings("connector.class=Other topics=a")}
	api := demo.ConnectAPI(map[string]demo.Connector{"c": sink})
	url := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		user, password, _ := r.BasicAuth()
		if user != "kim" || password != "sesame" {
			http.Error(w, secret, http.StatusUnauthorized)
			return
		}
		api.ServeHTTP(w, r)
	}))
	const lineageKeys = "consumer_groups: true, connect: [{url: %q, username: kim, password: %s}]"

	graph := f.read(fmt.Sprintf(lineageKeys, url, "sesame"))
	wantJobs(t, graph, "a -> c -> ?")
	equal(t, graph.Jobs[0].Inputs[0].Evidence, []string{"connector's config", "consumer group connect-c"})

	// If Connect cannot be read, the group shows as a job of its own, and is marked as doubtful.
	graph = f.read(fmt.Sprintf(lineageKeys, url, secret))
	wantEntry(t, graph.Failures,
		"no lineage from Kafka Connect at "+url+": it answers 401; check username and password")
	wantJobs(t, graph, "a, left -> connect-c -> ?")
	equal(t, graph.Jobs[0].Doubtful, true)
}
