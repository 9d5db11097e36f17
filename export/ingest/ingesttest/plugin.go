package ingesttest

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"topiclens/export/aspect"
)

// pluginArgument makes a test binary act as a plug-in.
const pluginArgument = "serve-as-plugin"

// RegistryPlugin returns the source key that makes program the recipe's schema_registry_class.
// program must be the test binary or a link to it, and its TestMain must call [Main].
//
// The plug-in has the subject Money. It has a schema for that and for the
// topic pay, and fails for a topic whose name starts with "broken".
func RegistryPlugin(t testing.TB, program string) string {
	return fmt.Sprintf("schema_registry_class: %q", pluginSpec(t, program))
}

// TagsCallback returns the top key for a transformer that asks the same program for
// tags. It gives each dataset the tag "asked", and fails for the same topics.
func TagsCallback(t testing.TB, program string) string {
	const key = "transformers: [{type: add_dataset_tags, config: {get_tags_to_add: %q}}]"
	return fmt.Sprintf(key, pluginSpec(t, program))
}

func pluginSpec(t testing.TB, program string) string {
	t.Setenv("GORACE", "atexit_sleep_ms=0") // Under the race detector, each exit would take a second.
	return "exec:" + program + " " + pluginArgument
}

// Main runs the tests, unless the binary was started as a plug-in.
func Main(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == pluginArgument {
		serveAsPlugin()
		return
	}
	m.Run()
}

type object = map[string]any

func serveAsPlugin() {
	lines := bufio.NewScanner(os.Stdin)
	for lines.Scan() {
		var request struct {
			ID     int
			Method string
			Params struct{ Name, URN string }
		}
		_ = json.Unmarshal(lines.Bytes(), &request) // The product's own requests are valid.

		response := object{"topiclens": 1, "id": request.ID, "result": nil}
		name := cmp.Or(request.Params.Name, aspect.DatasetName(request.Params.URN))
		switch {
		case request.Method == "subjects":
			response["result"] = []string{"Money"}
		case strings.HasPrefix(name, "broken"):
			response["error"] = "the vault is sealed"
		case request.Method == "values":
			response["result"] = []object{{"tag": "urn:li:tag:asked"}}
		case name == "pay", name == "Money":
			response["result"] = schemaMetadata(name)
		}
		_ = json.NewEncoder(os.Stdout).Encode(response)
	}
}

// schemaMetadata returns a schema with the field cents, the doc "Own." and the tag a.
func schemaMetadata(name string) object {
	return object{
		"schemaName": name,
		"hash":       "h",
		"platformSchema": object{"com.linkedin.schema.KafkaSchema": object{
			"documentSchemaType": "AVRO",
			"documentSchema":     `{"type":"record","name":"R","doc":"Own.","tags":["a"],"fields":[]}`,
		}},
		"fields": []object{{
			"fieldPath":      "cents",
			"nativeDataType": "long",
			"type":           object{"type": object{"com.linkedin.schema.NumberType": object{}}},
		}},
	}
}
