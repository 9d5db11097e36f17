package recording

import (
	"strings"
	"testing"
)

func TestSecretsGoAndAllElseStays(t *testing.T) {
	r := new(Redactor)
	r.Setting("key:a-long-known-secret", true)
	r.Setting("kafka", true)
	// In each body, what stands between « and » is to be replaced.
	for _, marked := range []string{
		`{"connection.password": "«p\"w»",  "tasks.max": 1.0, "token_type": "bearer", "db": {"API-Key": ["«a»", "«b»"]}}`,
		`{"sasl.jaas.config": "«PlainLoginModule required password=\"x\";»", "basic.auth.user.info": "«a:b»"}`,
		`{"url": "jdbc:postgresql://«u:p/w»@db:5432/shop?ssl=true"}`,
		`{"url": "jdbc:sqlserver://db:1433;user=a@b;password=«p»;databaseName=shop"}`,
		`{"url": "jdbc:sqlserver://db;password=«{p; w}}x}»;databaseName=shop"}`,
		`{"urls": "http://«u:p»@a:81,http://b:82,https://«u:p»@c", "next": "http://a:81/?to=http://«u:p»@b"}`,
		`{"url": "jdbc:oracle:thin:scott/«tiger»@db:1521/shop"}`,
		`{"a": "https://«tok»@host/x", "b": "abfss://container@account/x", "c": "http://host:81/u/a@b"}`,
		`{"value": "{\"secret\": \"«s»\", \"name\": \"n\"}"}`,
		`{"schema": "message M { string password = 1; }", "urn": "urn:li:dataPlatform:kafka"}`,
		`{"trace": "sent «a-long-known-secret» as Bearer «abcdefghijklmnopqrstuvwxyz»"}`,
		`{"secret": "«one»"}` + "\n" + `{"secret": "«two»"}` + "\n" + `{"cut": "off`,
		"name=n\r\nssl.key.password = «a \\\n b»\r\nnext=1",
		"grant_type=x&client_secret=«s»",
		"«-----BEGIN RSA PRIVATE KEY-----\nabc\n-----END RSA PRIVATE KEY-----»",
	} {
		body, want := strings.NewReplacer("«", "", "»", "").Replace(marked), marked
		for before, rest, more := strings.Cut(want, "«"); more; before, rest, more = strings.Cut(want, "«") {
			_, after, _ := strings.Cut(rest, "»")
			want = before + Dummy + after
		}
		if got := r.body(body); got != want {
			t.Errorf("\n got %s\nwant %s", got, want)
		}
		if again := r.body(want); again != want {
			t.Errorf("a replay would key %s as %s", want, again)
		}
		if got := (*Redactor)(nil).body(body); got != body {
			t.Errorf("changed with redaction off: %s", got)
		}
	}
	if got := r.message("no user with password kafka"); got != "no user with password "+Dummy {
		t.Error(got)
	}
	if prose := "users:\n  password: The hash of it, with token=none"; r.file(prose) != prose {
		t.Error(r.file(prose))
	}
}
