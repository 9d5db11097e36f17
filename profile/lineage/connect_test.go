package lineage_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"topiclens/kafka/demo"
)

func serve(t *testing.T, handler http.Handler) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func connector(kind, config, active string) demo.Connector {
	c := demo.Connector{Type: kind, Config: map[string]string{"password": "hunter2"}, Topics: strings.Fields(active)}
	for setting := range strings.FieldsSeq(config) {
		name, value, _ := strings.Cut(setting, "=")
		c.Config[strings.Replace(name, "CLASS", "connector.class", 1)] = value
	}
	return c
}

func TestConnectorsNameTheirOutsideDatasets(t *testing.T) {
	t.Parallel()
	const (
		postgres = "CLASS=io.debezium.connector.postgresql.PostgresConnector database.dbname=shop topic.prefix=pg "
		router   = " transforms=r transforms.r.type=org.apache.kafka.connect.transforms.RegexRouter "
		jdbc     = "CLASS=io.confluent.connect.jdbc.JdbcSinkConnector topics=a connection.url=jdbc:"
		mirror   = "CLASS=MirrorSourceConnector source.cluster.alias=east "
	)
	w := newWorld(t, "a ab b pg.public.orders")
	for _, c := range []struct{ kind, config, active, want string }{
		{"source", postgres, "pg.public.orders pg.transaction", "postgres:shop.public.orders > c > pg.public.orders; > c > pg.transaction"},
		{"source", postgres, "", "postgres:shop.public.orders > c > pg.public.orders"},
		{"source", postgres + `table.include.list=public\.orders` + router + `transforms.r.regex=.*\.(.*) transforms.r.replacement=$1`, "orders", "postgres:shop.public.orders > c > orders"},
		{"source", postgres + "transforms=o transforms.o.type=io.debezium.transforms.outbox.EventRouter", "pg.event.paid", "> c > pg.event.paid"},
		{"source", "CLASS=io.debezium.connector.mysql.MySqlConnector database.server.name=my", "my.shop.orders", "mysql:shop.orders > c > my.shop.orders"},
		{"source", "CLASS=io.debezium.connector.sqlserver.SqlServerConnector topic.prefix=ms database.names=x,y", "ms.y.dbo.t", "mssql:y.dbo.t > c > ms.y.dbo.t"},
		{"source", "CLASS=io.debezium.connector.oracle.OracleConnector topic.prefix=o database.dbname=CDB", "o.HR.STAFF", "oracle:hr.staff > c > o.HR.STAFF"},
		{"source", "CLASS=JdbcSourceConnector topic.prefix=db- table.whitelist=sales.t connection.url=jdbc:postgresql://h/shop", "db-t", "postgres:shop.sales.t > c > db-t"},
		{"source", "CLASS=JdbcSourceConnector topic.prefix=q query=SELECT connection.url=jdbc:mysql://h/shop", "q", "> c > q"},
		{"source", mirror, "east.a", "kafka:east.a > c > east.a"},
		{"source", mirror + "source.cluster.bootstrap.servers=here:9092", "east.a", "a > c > east.a"},
		{"source", mirror + "replication.policy.class=x.IdentityReplicationPolicy", "a", "kafka:east.a > c > a"},
		{"source", "CLASS=FileStreamSource file=/var/in topic=a", "", "file:var/in > c > a"},
		{"sink", jdbc + "postgresql://u:hunter2@h:5432,g/shop?password=hunter2&currentSchema=s", "", "a > c > postgres:shop.s.a"},
		{"sink", jdbc + "sqlserver://h;databaseName=shop;password=hunter2 table.name.format=k_${topic}", "", "a > c > mssql:shop.dbo.k_a"},
		{"sink", jdbc + "mysql://u:p/hunter2?@h/shop", "", "a > c >"},
		{"sink", "CLASS=JdbcSinkConnector topics=a connection.url=${file:/s:url}", "", "a > c >"},
		{"sink", "CLASS=ClickHouseSinkConnector topics=a,b topic2TableMap=b=t", "", "a > c > clickhouse:default.a; b > c > clickhouse:default.t"},
		{"sink", "CLASS=HBaseSinkConnector topics=a table.name.format=ns:${topic}", "", "a > c > hbase:ns:a"},
		{"sink", "CLASS=S3SinkConnector topics.regex=a s3.bucket.name=lake" + router + "transforms.r.regex=(.*) transforms.r.replacement=raw_$1", "", "a > c > s3:lake/topics/raw_a"},
		{"unknown", "CLASS=OtherSink topics.regex=a.*", "b", "a > c >; ab > c >"},
	} {
		url := serve(t, demo.ConnectAPI(map[string]demo.Connector{"c": connector(c.kind, c.config, c.active)}))
		g := w.read(fmt.Sprintf("connect: [{url: %q}]", url))
		if got := edges(g); got != c.want || len(g.Failures) > 0 || strings.Contains(fmt.Sprint(*g.Jobs[0]), "hunter2") {
			t.Errorf("%s:\n got %s %v\nwant %s", c.config, got, g.Failures, c.want)
		}
	}
}

func TestASinksGroupIsPartOfItsConnector(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "a left")
	w.Commit(t.Context(), "connect-c", "a", 0)
	w.Commit(t.Context(), "connect-c", "left", 0)
	api := demo.ConnectAPI(map[string]demo.Connector{"c": connector("sink", "CLASS=Other topics=a", "")})
	url := serve(t, http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user+password != "kimsesame" {
			http.Error(out, "hunter2", http.StatusUnauthorized)
			return
		}
		api.ServeHTTP(out, r)
	}))
	const block = "consumer_groups: true, connect: [{url: %q, username: kim, password: %s}]"
	g := w.read(fmt.Sprintf(block, url, "sesame"))
	same(t, edges(g), "a > c >")
	same(t, fmt.Sprint(g.Jobs[0].Inputs[0].Evidence), "[connector's config consumer group connect-c]")

	g = w.read(fmt.Sprintf(block, url, "hunter2"))
	says(t, g.Failures, "401; check username and password")
	same(t, edges(g), "a,left > connect-c >")
	same(t, g.Jobs[0].Doubtful, true)
}
