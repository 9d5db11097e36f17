package jsonschema

import (
	"bytes"
	"slices"

	"github.com/go-faster/jx"

	"topiclens/model"
)

// jsonType is a word of the type keyword.
type jsonType string

const (
	typeNull    jsonType = "null"
	typeBoolean jsonType = "boolean"
	typeInteger jsonType = "integer"
	typeNumber  jsonType = "number"
	typeString  jsonType = "string"
	typeObject  jsonType = "object"
	typeArray   jsonType = "array"
	// typeAny stands in where a schema names no type and implies none.
	typeAny jsonType = "any"
)

// typeWords holds the standard's words, and those that authors borrow from Avro.
var typeWords = map[string]jsonType{
	"null": typeNull, "boolean": typeBoolean, "integer": typeInteger, "number": typeNumber,
	"string": typeString, "object": typeObject, "array": typeArray,
	"bool": typeBoolean, "int": typeInteger, "long": typeInteger, "float": typeNumber, "double": typeNumber,
}

var scalarKinds = map[jsonType]model.Kind{
	typeBoolean: model.KindBool, typeInteger: model.KindInt, typeNumber: model.KindFloat, typeString: model.KindString,
}

// token is how a value of type t starts. For typeAny it is jx.Invalid.
func (t jsonType) token() jx.Type {
	switch t {
	case typeNull:
		return jx.Null
	case typeBoolean:
		return jx.Bool
	case typeInteger, typeNumber:
		return jx.Number
	case typeString:
		return jx.String
	case typeObject:
		return jx.Object
	case typeArray:
		return jx.Array
	default:
		return jx.Invalid
	}
}

// typeOf is the narrowest type of a value.
func typeOf(e *element) jsonType {
	if e.kind == jx.Number && isWhole(e.raw) {
		return typeInteger
	}
	return typeWords[e.kind.String()]
}

func isWhole(number []byte) bool { return !bytes.ContainsAny(number, ".eE") }

// intersect lists the types that both a and b allow. A nil list allows all.
func intersect(a, b []jsonType) []jsonType {
	switch {
	case a == nil:
		return b
	case b == nil:
		return a
	}
	both := []jsonType{}
	for _, t := range a {
		switch {
		case slices.Contains(b, t):
			both = appendNew(both, t)
		case t == typeNumber && slices.Contains(b, typeInteger), t == typeInteger && slices.Contains(b, typeNumber):
			both = appendNew(both, typeInteger)
		}
	}
	return both
}

func appendNew(types []jsonType, t jsonType) []jsonType {
	if slices.Contains(types, t) {
		return types
	}
	return append(types, t)
}

// symbolSet holds the values that a scalar may take, in the order written: a
// string by its content, anything else by its JSON text.
type symbolSet struct {
	list []string
	has  map[string]bool
}

func (s *symbolSet) add(symbols ...string) {
	if s.has == nil {
		s.has = map[string]bool{}
	}
	for _, symbol := range symbols {
		if !s.has[symbol] {
			s.has[symbol] = true
			s.list = append(s.list, symbol)
		}
	}
}
