package cli

import (
	"os"
	"testing"

	"topiclens/kafka/kafkatest"
)

// unconnected is a shell beside a cluster with the topic pay, which its commands do not name.
func unconnected(t *testing.T) *shell {
	t.Parallel()
	s := newShell(t, kafkatest.New(t))
	s.flags = nil
	s.Topic("pay", 1)
	return s
}

func TestAClusterIsSavedUsedAndRemoved(t *testing.T) {
	s := unconnected(t)
	s.run("clusters", 0, "no cluster is saved")
	s.run("clusters add dev --colour green -b "+s.Bootstrap()+" -r "+s.Registry.URL(), 0, "saved dev in")
	s.expect(s.run("clusters", 0), "dev "+s.Bootstrap(), " ok\n")
	s.expect(s.run("topics --cluster dev", 0), "pay")
	s.expect(s.run("topics", 0, "using cluster dev"), "pay")
	s.run("clusters add dev -b "+s.Bootstrap(), 1, "exists")
	s.run("clusters remove dev", 0)
	s.run("clusters remove dev", 1, "no cluster dev")
	s.run("topics --cluster dev", 1, "none is saved")
}

func TestAClusterThatDoesNotAnswerIsSavedOnlyOnRequest(t *testing.T) {
	s := unconnected(t)
	s.Outage()
	s.run("clusters add down -b "+s.Bootstrap(), 1, "cannot reach Kafka", "--no-test")
	s.run("clusters", 0, "no cluster is saved")
	s.run("clusters add down --no-test -b "+s.Bootstrap(), 0)
	s.run("clusters add unset --no-test -b ${BROKERS}", 0)
	s.run("clusters add up -b "+kafkatest.New(t).Bootstrap(), 0)
	s.expect(s.run("clusters", 0), "cannot reach Kafka", "BROKERS is not set", " ok\n")
}

func TestAnImportedFileAndAVariableKeepTheirSecrets(t *testing.T) {
	s := unconnected(t)
	s.env["KEY_PASSWORD"] = "hunter2"
	s.write("client.properties", "bootstrap.servers="+s.Bootstrap()+"\r\nsasl.password=hunter2\r\n")
	s.write("Recipe.YML", "source: {type: kafka, config: {connection: {bootstrap: '"+s.Bootstrap()+"'}}}\n")
	s.run("clusters add java ~/client.properties -X ssl.key.password=${KEY_PASSWORD}", 0)
	s.run("clusters add hub ~/Recipe.YML", 0)
	s.expect(s.run("topics --cluster java", 0), "pay")
	s.expect(s.run("topics --cluster hub", 0), "pay")
	saved, err := os.ReadFile(s.dir + "/.config/topiclens/config.yml")
	if err != nil {
		t.Fatal(err)
	}
	s.expect(string(saved), "${KEY_PASSWORD}")
	s.reject(string(saved), "hunter2")
}

func TestClustersRefusesWrongUsage(t *testing.T) {
	s := newShell(t, nil)
	s.run("clusters add x", 2, "-b HOST:PORT or a FILE")
	s.run("clusters add x --demo", 2)
	s.run("clusters add x --no-test -b a --colour pink", 2, "magenta")
	s.run("clusters add x --no-test -b a -X hunter2", 2, "KEY=VALUE")
	s.run("clusters remove", 2)
	s.run("clusters delete x", 2)
	s.run("clusters add x ~/absent.properties", 1, "cannot read")
}
