package aspect

import (
	"testing"

	"topiclens/model"
)

func TestFieldsAreFoundByNamesWithAnyPunctuation(t *testing.T) {
	const text = `{"type":"object","title":"R","properties":{
		"":{"type":"string"}, "a":{"type":"string"}, "a[]":{"type":"string"}, "<t>":{"type":"string"}}}`
	paths := PathsOf(&model.Dataset{Value: newEncoding(t, "v.json", text)})

	for _, name := range []string{"a", "a[]", "<t>"} {
		assertEqual(t, name, paths.Find(name), "[version=2.0].[type=R].[type=string]."+name)
	}
	assertEqual(t, "a name that no field has", paths.Find("<u>"), "")
}
