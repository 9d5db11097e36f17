// Package schema turns schema text and record bytes into fields and values. A [Cache] fetches and
// compiles schemas, a [Decoder] matches each record with the schema that it was written with,
// and [Diff] compares two versions of a schema.
//
// A record that cannot be read gets an error of its own, and costs no other record.
// The error's text is the cause under which such records are counted.
package schema

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"topiclens/model"
	"topiclens/model/diag"
	"topiclens/schema/avro"
	"topiclens/schema/connectdata"
	"topiclens/schema/jsonschema"
	"topiclens/schema/protobuf"
)

// MaxSchemaBytes is the size of the largest schema text that is compiled.
const MaxSchemaBytes = 16 << 20

const byteOrderMark = "\ufeff"

// ErrUnparsable marks a schema whose text cannot be compiled.
var ErrUnparsable error = diag.New(diag.Malformed, "does not parse")

// Compiled is a schema together with the walker that reads its records.
type Compiled struct {
	// Schema has as its root, for Protobuf, the file's first message or the one that was chosen.
	Schema *model.Schema

	// walker is nil if the schema does not parse.
	walker model.Walker
	// converter is walker with the values converted to the types that Kafka Connect names in the schema.
	converter model.Walker
	// scope is that of the context in which the schema's id counts.
	scope string
	// registeredVersion is the version that the registry's response gave, or 0.
	registeredVersion int
	// tags are those that the registry keeps beside the text, or nil.
	tags *fieldTags

	// file is nil unless the schema is Protobuf.
	file *protobuf.File
	// messages maps a *protobuf.Message of the file to its *Compiled.
	messages *sync.Map
	// messageChosen is set on the result of [Compiled.Message].
	messageChosen bool
}

// compile compiles a schema. With an error it still returns one that has the
// text and no root, so that the schema can be shown and exported.
func compile(source *model.SchemaSource) (*Compiled, error) {
	compiled := &Compiled{
		Schema:   &model.Schema{Format: source.Format, Text: source.Text, Source: source},
		messages: new(sync.Map),
	}
	if err := compiled.parse(source); err != nil {
		return compiled, fmt.Errorf("%w: %w", ErrUnparsable, err)
	}
	compiled.applyConnectTypes()
	return compiled, nil
}

func (c *Compiled) applyConnectTypes() {
	c.Schema.WireRoot = c.Schema.Root
	c.Schema.Root, c.converter = connectdata.Refine(c.Schema.Root, c.walker)
}

func (c *Compiled) parse(source *model.SchemaSource) error {
	if len(source.Text) > MaxSchemaBytes {
		return fmt.Errorf("it is larger than %d MiB", MaxSchemaBytes>>20)
	}
	switch source.Format {
	case model.FormatAvro:
		plan, err := avro.Compile(source)
		if err != nil {
			return err
		}
		c.walker = plan
		c.Schema.Root = plan.Root()
		c.Schema.Warnings = plan.Warnings()
	case model.FormatJSONSchema:
		plan, err := jsonschema.Compile(source)
		if err != nil {
			return err
		}
		c.walker = plan
		c.Schema.Root = plan.Root()
		c.Schema.Warnings = plan.Warnings()
	case model.FormatProtobuf:
		file, err := protobuf.Compile(source)
		if err != nil {
			return err
		}
		first, err := file.Message([]int{0})
		if err != nil {
			return errors.New("it declares no message")
		}
		c.file = file
		c.walker = first
		c.Schema.Root = first.Root()
		c.Schema.Messages = file.Roots()
		c.Schema.Warnings = file.Warnings()
	default:
		return fmt.Errorf("schemas of type %s are not supported", source.Format)
	}
	return nil
}

// asVersion returns a copy that is labelled as a version of a subject. It shares the walker.
func (c *Compiled) asVersion(id int, subject string, version int) *Compiled {
	schema := *c.Schema
	schema.ID = id
	schema.Subject = subject
	schema.Version = version
	return &Compiled{
		Schema:    &schema,
		walker:    c.walker,
		converter: c.converter,
		tags:      c.tags,
		file:      c.file,
		messages:  new(sync.Map),
	}
}

// withWarning returns a copy that has one more warning.
func (c *Compiled) withWarning(format string, args ...any) *Compiled {
	warned := c.asVersion(c.Schema.ID, c.Schema.Subject, c.Schema.Version)
	warned.Schema.Warnings = append(slices.Clip(c.Schema.Warnings), fmt.Sprintf(format, args...))
	return warned
}

// Ambiguous reports whether the schema is a Protobuf file with several messages, of which none was chosen.
func (c *Compiled) Ambiguous() bool {
	return c.file != nil && c.file.MessageCount() > 1 && !c.messageChosen
}

// Message chooses a message of a Protobuf file by its name.
func (c *Compiled) Message(name string) (*Compiled, error) {
	if c.file == nil {
		return nil, diag.New(diag.Invalid, "only a Protobuf schema has messages to choose from")
	}
	message, err := c.file.MessageNamed(name)
	if err != nil {
		return nil, err
	}
	chosen := *c.forMessage(message)
	chosen.messageChosen = true
	return &chosen, nil
}

// forMessage returns the schema with a message of its file as the root. It returns the same
// pointer for the same message each time, because profiles tell schemas apart by identity.
func (c *Compiled) forMessage(message *protobuf.Message) *Compiled {
	if c.walker == model.Walker(message) {
		return c
	}
	if known, ok := c.messages.Load(message); ok {
		return known.(*Compiled)
	}

	fresh := c.asVersion(c.Schema.ID, c.Schema.Subject, c.Schema.Version)
	fresh.walker = message
	fresh.Schema.Root = message.Root()
	fresh.applyConnectTypes()
	fresh.applyTags(c.tags)
	stored, _ := c.messages.LoadOrStore(message, fresh)
	return stored.(*Compiled)
}

// payload returns a body that is to be read with this schema.
func (c *Compiled) payload(body []byte) model.Payload {
	return model.Payload{Schema: c.Schema, Walker: c.converter, Body: body}
}

// File is the content of a schema file that the user named.
type File struct {
	Name string
	Text []byte
}

// CompileFiles compiles the first file, with the others as its references.
// The format comes from the suffix of its name.
func CompileFiles(files []File) (*Compiled, error) {
	root := files[0]
	format, err := root.format()
	if err != nil {
		return nil, err
	}

	source := root.source(format)
	for _, file := range files[1:] {
		reference := model.Reference{Name: importName(file, files), Source: file.source(format)}
		source.References = append(source.References, reference)
	}
	compiled, err := compile(source)
	if err != nil {
		return nil, fmt.Errorf("schema %s %w", root.Name, err)
	}
	return compiled, nil
}

func (f File) format() (model.Format, error) {
	switch strings.ToLower(filepath.Ext(f.Name)) {
	case ".avsc":
		return model.FormatAvro, nil
	case ".proto":
		return model.FormatProtobuf, nil
	case ".json":
		looksLikeAvro := f.contains(`"record"`) && f.contains(`"fields"`) && !f.contains(`"$schema"`)
		if looksLikeAvro {
			return model.FormatAvro, nil
		}
		return model.FormatJSONSchema, nil
	default:
		return "", diag.Errorf(diag.Invalid, "cannot tell the format of schema %s", f.Name).
			WithHint("name it .avsc, .proto or .json")
	}
}

func (f File) source(format model.Format) *model.SchemaSource {
	return &model.SchemaSource{Format: format, Text: strings.TrimPrefix(string(f.Text), byteOrderMark)}
}

func (f File) contains(text string) bool { return bytes.Contains(f.Text, []byte(text)) }

// importName returns the name by which the files refer to one of them. An import can spell any tail of the
// path, such as "lib/m.proto" for /src/lib/m.proto. The longest tail that is quoted wins, or else the base name.
func importName(file File, files []File) string {
	name := filepath.ToSlash(file.Name)
	for {
		isQuoted := slices.ContainsFunc(files, func(other File) bool { return other.contains(`"` + name) })
		_, tail, hasDirectory := strings.Cut(name, "/")
		if isQuoted || !hasDirectory {
			return name
		}
		name = tail
	}
}
