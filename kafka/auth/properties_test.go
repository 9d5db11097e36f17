package auth_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"topiclens/kafka/auth"
)

func same(t *testing.T, got properties, want ...string) {
	t.Helper()
	reveal := func(p properties) map[string]string {
		texts := map[string]string{}
		for key, value := range p {
			texts[key] = value.Reveal()
		}
		return texts
	}
	if diff := cmp.Diff(reveal(parse(want...)), reveal(got)); diff != "" {
		t.Error(diff)
	}
}

const pasted = "-----BEGIN CERTIFICATE-----\nAAAA\nBB==\n-----END CERTIFICATE-----"

var savedFiles = map[string]struct {
	text string
	want []string
}{
	"comments and blanks":     {"# one \\\n! two\n\n  a.b = 1  \n", []string{"a.b=1"}},
	"Java's other separators": {"a.b: 1\nc.d 2\ne.f", []string{"a.b=1", "c.d=2", "e.f="}},
	"last duplicate wins":     {"a=1\na=2", []string{"a=2"}},
	"BOM and CRLF":            {"\ufeffa=1\r\nb=2\r\n", []string{"a=1", "b=2"}},
	"CR alone":                {"a=1\rb=2", []string{"a=1", "b=2"}},
	"UTF-16":                  {must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("a=zoë\r\n")), []string{"a=zoë"}},
	"Latin-1":                 {"a=zo\xeb", []string{"a=zoë"}},
	"Java's escapes":          {`a=b\:1\\\t\u00eb\ud83d\ude00`, []string{"a=b:1\\\të😀"}},
	"continued lines":         {"a=one \\  \n   two\\\\\nb=end\\", []string{`a=one two\`, "b=end"}},
	"kcat's backslashes":      {"sasl.password=a\\b\\\nssl.ca.location=C:\\certs\\new.pem", []string{`sasl.password=a\b\`, `ssl.ca.location=C:\certs\new.pem`}},
	"quotes and a remark":     {`a="b:1"  # checked` + "\nb=x#y", []string{"a=b:1", "b=x#y"}},
	"which a secret keeps":    {`sasl.password="a" # b=`, []string{`sasl.password="a" # b=`}},
	"pasted PEM":              {"ssl.ca.pem=" + pasted + "\n" + pasted + "\nb=2", []string{"ssl.ca.pem=" + pasted + "\n" + pasted, "b=2"}},
	"continued PEM":           {"a=" + strings.ReplaceAll(pasted, "\n", " \\\n") + "\nb=2", []string{"a=" + strings.ReplaceAll(pasted, "\n", " "), "b=2"}},
	"JAAS with no backslashes": {
		"sasl.jaas.config=M required\n  username=\"a\"\n  password=\"b\";\nc=1",
		[]string{"sasl.jaas.config=M required\nusername=\"a\"\npassword=\"b\";", "c=1"},
	},
	"JAAS with no semicolon": {"sasl.jaas.config=M required a=b\nc.d=1", []string{"sasl.jaas.config=M required a=b", "c.d=1"}},
}

func TestPropertiesAsPeopleSaveThem(t *testing.T) {
	for name, c := range savedFiles {
		t.Run(name, func(t *testing.T) { same(t, must(auth.ReadProperties("f", []byte(c.text))), c.want...) })
	}
}

func TestStrayLineIsNamedButNotShown(t *testing.T) {
	for _, line := range []string{password, "[hunter2]", "{\"a\": \"hunter2\"}", "export PASSWORD=hunter2", "a.pem=-----BEGIN KEY-----\nhunter2"} {
		_, err := auth.ReadProperties("client.properties", []byte("a=1\\\n2\n"+line))
		expect(t, err, "client.properties:3: ")
	}
}

func FuzzReadProperties(f *testing.F) {
	for _, c := range savedFiles {
		f.Add([]byte(c.text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		read, _ := auth.ReadProperties("f", data)
		for key := range read {
			if key == "" || strings.ContainsAny(key, "=: \n\x1b") {
				t.Errorf("%q is no key", key)
			}
		}
	})
}

func TestSplitSeparatesBrokerFromRegistry(t *testing.T) {
	bootstrap, url, broker, registry := auth.Split(parse("metadata.broker.list=b:1", "schema.registry.url=https://r", "ssl.ca.location=broker.pem",
		"schema.registry.ssl.ca.location=registry.pem", "basic.auth.user.info=old", "schema.registry.basic.auth.user.info=new", "bearer.auth.scope=s"))
	if bootstrap != "b:1" || url != "https://r" {
		t.Errorf("got %q and %q", bootstrap, url)
	}
	same(t, broker, "ssl.ca.location=broker.pem")
	same(t, registry, "ssl.ca.location=registry.pem", "basic.auth.user.info=new", "bearer.auth.scope=s")

	_, _, _, registry = auth.Split(parse("basic.auth.credentials.source=SASL_INHERIT", plainModule+`username="a" password="b";`))
	same(t, registry, "basic.auth.credentials.source=SASL_INHERIT", "basic.auth.user.info=a:b")
}

func TestIsSecret(t *testing.T) {
	for want, keys := range map[bool]string{
		true: `sasl.password ssl.key.password ssl.key.pem ssl.keystore.key sasl.jaas.config sasl.oauthbearer.client.secret
			sasl.oauthbearer.config basic.auth.user.info schema.registry.bearer.auth.token`,
		false: `bootstrap.servers sasl.username sasl.mechanism ssl.key.location ssl.keystore.location ssl.ca.pem sasl.oauthbearer.token.endpoint.url`,
	} {
		for key := range strings.FieldsSeq(keys) {
			if auth.IsSecret(key) != want {
				t.Errorf("IsSecret(%q) is %t", key, !want)
			}
		}
	}
}
