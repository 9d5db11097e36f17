package avro_test

import (
	"slices"
	"testing"

	"topiclens/schema/avro"
)

func TestNamespaceRules(t *testing.T) {
	plan := compile(t, record("a.R",
		"inherited", record("X"),
		"own", `{"type":"record","name":"X","namespace":"b","fields":[{"name":"f","type":`+record("Y")+`}]}`,
		"dotted", `{"type":"fixed","name":"c.X","namespace":"ignored","size":1}`,
		"null", `{"type":"fixed","name":"Z","namespace":"","size":1}`,
		"short", `"X"`, "full", `"b.Y"`, "fallback", `"Z"`, "rooted", `".Z"`))
	var got []string
	for _, f := range plan.Root().Children {
		got = append(got, f.TypeName)
	}
	if want := []string{"a.X", "b.X", "c.X", "Z", "a.X", "b.Y", "Z", "Z"}; !slices.Equal(got, want) {
		t.Errorf("types are %q, want %q", got, want)
	}
	checkWarnings(t, plan)
}

func TestAReferencedEnumIsFoundByItsShortName(t *testing.T) {
	currency := reference("shop.Currency", `{"type":"enum","name":"Currency","namespace":"shop","symbols":["EUR","USD"]}`)
	plan := compile(t, record("shop.Price", "Currency", `"Currency"`, "was", `["null","shop.Currency"]`), currency)
	checkWalk(t, plan, body(1, 1, 0), `{Currency:"USD" was:"EUR"}`)
	checkWarnings(t, plan)

	if _, err := avro.Compile(source(record("other.Price", "c", `"Currency"`), currency)); err == nil {
		t.Error("a short name was found in another namespace")
	}
}

func TestReferencesResolveThreeDeep(t *testing.T) {
	d := reference("x.D", record("x.D", "n", `"int"`))
	c := reference("x.C", record("x.C", "d", `"D"`), d)
	b := reference("y.B", record("y.B", "c", `"x.C"`), c)
	plan := compile(t, record("y.A", "b", `"B"`, "d", array(`"x.D"`)), b, d)
	checkTree(t, plan, "@value record", "b record", "b.c record", "b.c.d record", "b.c.d.n integer",
		"d array", "d[] record", "d[].n integer")
	checkWarnings(t, plan)
}

func TestEachSchemaSeesTheVersionItPins(t *testing.T) {
	b1 := reference("B", record("B", "old", `"int"`))
	b2 := reference("B", record("B", "new", `"string"`))
	c := reference("C", record("C", "b", `"B"`), b2)
	plan := compile(t, record("A", "b", `"B"`, "c", `"C"`), b1, c)
	checkWalk(t, plan, body(1, "two"), `{b:{old:1} c:{b:{new:"two"}}}`)
	checkWarnings(t, plan, `type "B" differs from its definition in a reference`)
}

func TestARootUnionOfReferences(t *testing.T) {
	plan := compile(t, `["shop.Paid","refunds"]`,
		reference("shop.Paid", record("shop.Paid")), reference("refunds", record("shop.Refunded")))
	checkTree(t, plan, "@value union", "<Paid> record", "<Refunded> record")
	checkWarnings(t, plan, `the reference "refunds" holds a type named "shop.Refunded"`)
}

func TestABrokenReferenceIsNamed(t *testing.T) {
	_, err := avro.Compile(source(`"B"`, reference("B", record("B", "c", `"C"`))))
	if want := `reference "B": field "B.c": unknown type "C"`; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}
