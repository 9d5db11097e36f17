package payload

import (
	"bytes"
	"regexp"
	"slices"

	"topiclens/model"
	"topiclens/schema/cbor"
	"topiclens/schema/connectdata"
	"topiclens/schema/jsondoc"
	"topiclens/schema/msgpack"
	"topiclens/schema/xmldoc"
)

// These encodings hold an object or an array. A bare number or word is never taken for one of them.
var (
	jsonEncoding    = &Encoding{Name: "json", Read: readJSON, Fits: isCommon, Adapt: adaptJSON}
	xmlEncoding     = &Encoding{Name: model.EncodingXML, Read: readXML, Fits: fitsXML, Adapt: adaptXML}
	msgpackEncoding = binaryDocument("msgpack", msgpack.Walker{}, startsMsgpackContainer)
	cborEncoding    = binaryDocument("cbor", cbor.Walker{}, startsCBORContainer)
)

func readJSON(written model.Value, v model.Visitor) error {
	data := trimStart(contentOf(written))
	if !startsLikeJSON(data) {
		return ErrMismatch
	}
	return jsondoc.Walker{}.Walk(data, v)
}

// adaptJSON returns a reader that also opens Connect's envelope, and keeps the schemas of one path compiled.
func adaptJSON([]model.Value) ReadFunc {
	envelopes := new(connectdata.Envelopes)
	return func(written model.Value, v model.Visitor) error {
		if inner, ok := envelopes.Open(contentOf(written)); ok {
			return inner.Walk(v)
		}
		return readJSON(written, v)
	}
}

func startsLikeJSON(data []byte) bool { return len(data) > 0 && (data[0] == '{' || data[0] == '[') }

// isCommon accepts an encoding that half of the values have. A field of
// free text does not become a record because someone once pasted JSON into it.
func isCommon(evidence *Evidence) bool { return evidence.Share() >= 0.5 }

var readXML = xmlReader(xmldoc.Walker{})

func xmlReader(walker xmldoc.Walker) ReadFunc {
	return func(written model.Value, v model.Visitor) error {
		data := trimStart(contentOf(written))
		if !startsLikeXML(data) {
			return ErrMismatch
		}
		return walker.Walk(data, v)
	}
}

func startsLikeXML(data []byte) bool { return len(data) > 0 && data[0] == '<' }

// adaptXML returns a reader that knows which elements repeat.
func adaptXML(sample []model.Value) ReadFunc {
	var documents [][]byte
	for _, written := range sample {
		if data := trimStart(contentOf(written)); startsLikeXML(data) {
			documents = append(documents, data)
		}
	}
	return xmlReader(xmldoc.WalkerFor(documents))
}

var htmlStart = regexp.MustCompile(`^(?i)<(!doctype html|a href|img |(html|div|span|p|ul|ol|h[1-6]|em|strong)[ >])`)

// fitsXML turns down HTML. It can be well-formed, but it is text with markup and has no fields.
func fitsXML(evidence *Evidence) bool {
	isHTML := func(v model.Value) bool { return htmlStart.Match(trimStart(v.Bytes)) }
	return isCommon(evidence) && !slices.ContainsFunc(evidence.Accepted, isHTML)
}

// binaryDocument returns the encoding of a format in which nearly any byte is a valid value.
// Names of members are strong evidence for it. Without them, it takes many values that all decode.
func binaryDocument(name string, walker model.Walker, startsContainer func(first byte) bool) *Encoding {
	const (
		minUnnamedValues = 8
		minUnnamedBytes  = 5
	)
	starts := func(data []byte) bool { return len(data) > 0 && startsContainer(data[0]) }
	read := func(written model.Value, v model.Visitor) error {
		data := contentOf(written)
		if !starts(data) {
			return ErrMismatch
		}
		return walker.Walk(data, v)
	}
	fits := func(evidence *Evidence) bool {
		named := 0
		longEnough := 0
		distinct := evidence.DistinctContents()
		for _, data := range distinct {
			var names nameCounter
			_ = walker.Walk(data, &names) // It has been accepted.
			if names.letters >= 2 && names.unprintable == 0 {
				named++
			}
			if len(data) >= minUnnamedBytes {
				longEnough++
			}
		}
		if 2*named >= len(distinct) {
			return isCommon(evidence)
		}
		return longEnough >= minUnnamedValues && evidence.Share() >= 0.95
	}
	return &Encoding{Name: name, Read: read, Fits: fits, starts: starts}
}

// startsMsgpackContainer reports whether a byte starts a map or an array, short or long.
func startsMsgpackContainer(first byte) bool {
	isShort := first >= 0x80 && first <= 0x9f
	isLong := first >= 0xdc && first <= 0xdf
	return isShort || isLong
}

// startsCBORContainer reports whether a byte starts an array, a map, or the tag that marks data as CBOR.
func startsCBORContainer(first byte) bool {
	isArrayOrMap := first >= 0x80 && first <= 0xbf
	return isArrayOrMap || first == 0xd9
}

// nameCounter is the [model.Visitor] that measures how much the names of members look like names.
type nameCounter struct {
	model.Discard
	// letters counts those of the names that start with a letter or a sign, as no printed number does.
	letters     int
	unprintable int
}

func (c *nameCounter) Member(name []byte) {
	switch text := string(name); {
	case !isPrintable(name):
		c.unprintable++
	case text == "", text == "true", text == "false", text == "null":
	case name[0] >= '@':
		c.letters += len(name)
	}
}

// contentOf returns the bytes of text or of a binary value, and nil for any other scalar.
func contentOf(v model.Value) []byte {
	if v.Kind == model.KindString || v.Kind == model.KindBytes {
		return v.Bytes
	}
	return nil
}

// trimStart drops a byte order mark and white space from the start of a document.
func trimStart(data []byte) []byte { return bytes.TrimLeft(jsondoc.TrimBOM(data), " \t\r\n") }
