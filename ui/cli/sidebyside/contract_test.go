package sidebyside_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// contractTemplate has rules on four fields, which the records keep. It takes the brokers and the topic.
const contractTemplate = `apiVersion: v3.1.0
kind: DataContract
id: bench
version: 1.0.0
status: draft
servers: [{server: bench, type: kafka, host: %q, format: avro}]
schema:
  - name: bench
    physicalName: %s
    quality: [{metric: rowCount, mustBe: 1000000}]
    properties:
      - name: long_0
        logicalType: integer
        required: true
        quality: [{metric: duplicateValues, mustBeLessOrEqualTo: 100000}]
      - {name: double_0, logicalType: number, logicalTypeOptions: {minimum: 0}}
      - {name: string_0, logicalType: string, logicalTypeOptions: {pattern: "^[a-z]+-[0-9]+$"}}
      - name: optional_0
        logicalType: string
        quality: [{metric: nullValues, unit: percent, mustBeLessThan: 35}]
`

// compareWithDataContract checks a million records against one contract, with topiclens and with datacontract-cli.
// Both exit with an error unless every rule holds, which includes the number of records.
func compareWithDataContract(b *testing.B, c *cluster) {
	topic := seedLargeTopic(b, c, "avro", million)
	file := filepath.Join(b.TempDir(), "contract.yaml")
	check(b, os.WriteFile(file, fmt.Appendf(nil, contractTemplate, c.bootstrap, topic), 0o600))

	costs := make([]cost, runs)
	for i := range costs {
		var output string
		costs[i], output = measure(b, "topiclens", "-b", c.bootstrap, "-r", c.registry.URL(),
			"contract", "check", file, "--all")
		if strings.Contains(output, "skipped") {
			b.Fatalf("a rule was skipped:\n%s", output)
		}
	}
	topiclens := summarize(costs)
	report(b, "topiclens", topiclens)

	b.Setenv("DATACONTRACT_KAFKA_SCHEMA_REGISTRY_URL", c.registry.URL())
	peer, _ := measure(b, "datacontract", "test", file)
	report(b, "datacontract", peer)
	b.ReportMetric(peer.seconds/topiclens.seconds, "times-as-fast")
}
