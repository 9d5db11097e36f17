package aspect

import (
	"crypto/md5"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"

	"topiclens/model"
)

// SchemaMetadata is a dataset's schema texts and fields.
type SchemaMetadata struct {
	SchemaName     string         `json:"schemaName"`
	Platform       string         `json:"platform"`
	Version        int            `json:"version"`
	Created        AuditStamp     `json:"created"`
	LastModified   AuditStamp     `json:"lastModified"`
	Hash           string         `json:"hash"`
	PlatformSchema PlatformSchema `json:"platformSchema"`
	Fields         []SchemaField  `json:"fields"`
	PrimaryKeys    []string       `json:"primaryKeys,omitempty"`
}

// Name implements [Aspect].
func (*SchemaMetadata) Name() string { return "schemaMetadata" }

// ParseSchema reads a schemaMetadata aspect. It keeps the members that SchemaMetadata has.
func ParseSchema(text []byte) (*SchemaMetadata, error) {
	schema := &SchemaMetadata{Platform: PlatformURN, Created: zeroStamp, LastModified: zeroStamp, Fields: []SchemaField{}}
	if err := json.Unmarshal(text, schema); err != nil {
		return nil, fmt.Errorf("its answer is no schemaMetadata aspect: %w; see docs/plugins.md", err)
	}
	return schema, nil
}

// PlatformSchema is DataHub's union of schema texts.
type PlatformSchema struct {
	Kafka KafkaSchema `json:"com.linkedin.schema.KafkaSchema"`
}

// KafkaSchema is the texts as the registry serves them.
type KafkaSchema struct {
	DocumentSchema     string `json:"documentSchema"`
	DocumentSchemaType string `json:"documentSchemaType,omitempty"`
	KeySchema          string `json:"keySchema,omitempty"`
	KeySchemaType      string `json:"keySchemaType,omitempty"`
}

var schemaTypes = map[model.Format]string{model.FormatAvro: "AVRO", model.FormatProtobuf: "PROTOBUF", model.FormatJSONSchema: "JSON"}

// live lists the schemas that are not soft-deleted.
func live(enc *model.Encoding) []*model.Schema {
	return slices.DeleteFunc(slices.Clone(enc.Schemas), func(s *model.Schema) bool { return s.Deleted })
}

// schemaMetadata is nil for a topic with neither a schema nor a field. Of
// several record types, all give their fields and the first its text.
func schemaMetadata(d *model.Dataset, rows []row) *SchemaMetadata {
	var texts KafkaSchema
	if schemas := live(&d.Value); len(schemas) > 0 {
		texts.DocumentSchema, texts.DocumentSchemaType = schemas[0].Text, schemaTypes[schemas[0].Format]
	}
	if schemas := live(&d.Key); len(schemas) > 0 {
		texts.KeySchema, texts.KeySchemaType = schemas[0].Text, schemaTypes[schemas[0].Format]
	}
	if len(rows) == 0 && texts == (KafkaSchema{}) {
		return nil
	}
	hash := md5.Sum([]byte(texts.DocumentSchema + texts.KeySchema))
	schema := &SchemaMetadata{
		SchemaName: d.Topic.Name, Platform: PlatformURN, Created: zeroStamp, LastModified: zeroStamp,
		Hash: hex.EncodeToString(hash[:]), PlatformSchema: PlatformSchema{texts}, Fields: make([]SchemaField, len(rows)),
	}
	for i := range rows {
		schema.Fields[i] = rows[i].SchemaField
	}
	return schema
}

// CheckPaths drops the fields whose path is empty or repeated, for which a server
// would refuse the whole schema. It returns those paths.
func (s *SchemaMetadata) CheckPaths() (dropped []string) {
	seen := make(map[string]bool, len(s.Fields))
	s.Fields = slices.DeleteFunc(s.Fields, func(f SchemaField) bool {
		faulty := f.FieldPath == "" || seen[f.FieldPath]
		if seen[f.FieldPath] = true; faulty {
			dropped = append(dropped, f.FieldPath)
		}
		return faulty
	})
	return dropped
}

// rowsOfDataset lists the key's fields and then the value's. A repeated path keeps its
// first row, but takes its profile from whichever has one.
func rowsOfDataset(d *model.Dataset) []row {
	var rows []row
	index := map[string]int{}
	for _, side := range []model.Side{model.KeySide, model.ValueSide} {
		enc := d.Side(side)
		for _, schema := range live(enc) {
			for _, next := range rowsOf(schema, side, enc.RootOf(side, schema)) {
				if i, repeated := index[next.FieldPath]; !repeated {
					index[next.FieldPath], rows = len(rows), append(rows, next)
				} else if rows[i].unprofiled {
					rows[i] = next
				}
			}
		}
	}
	return rows
}

// rows lists the fields with the tags and terms that their schemas give.
func (r *Renderer) rows(d *model.Dataset) []row {
	rows := rowsOfDataset(d)
	for i := range rows {
		row := &rows[i]
		found := r.derive(row.props, r.Source.FieldMetaMapping, d.Topic.Name)
		names := found.tags
		if row.props.Get("deprecated") != nil {
			names = append(names, "Deprecated")
		}
		row.GlobalTags, row.GlossaryTerms = WithTags(nil, names...), WithTerms(nil, r.Now, found.terms...)
	}
	return rows
}

func rowsOf(schema *model.Schema, side model.Side, root model.Path) []row {
	at := origin{prefix: "[version=2.0]", key: side == model.KeySide, root: root}
	if at.key {
		at.prefix += ".[key=True]"
	}
	switch {
	case schema.Root == nil:
		return nil
	case schema.Inferred():
		return inferredRows(schema, at)
	case schema.Format == model.FormatProtobuf:
		return protobufRows(schema, at)
	case schema.Format == model.FormatJSONSchema:
		return jsonSchemaRows(schema, at)
	default:
		return avroRows(schema, at)
	}
}
