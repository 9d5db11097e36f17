package lineage

import (
	"slices"
	"strings"

	"topiclens/model"
)

// addedFieldPrefix starts the names of the fields that Debezium adds to a row or a key.
const addedFieldPrefix = "__"

// rowLayout says where a table's columns are in the records of its topic.
type rowLayout int

const (
	unknownLayout rowLayout = iota
	// changeEnvelope has them under before and after.
	changeEnvelope
	// unwrappedRow has them at the top.
	unwrappedRow
)

// rowLayout returns the layout of a Debezium connector's records. It is unknown if a transform may change fields.
func (c *connector) rowLayout() rowLayout {
	// MongoDB's documents are sent as text.
	if c.isSink || !c.isDebezium() || c.class == "MongoDb" {
		return unknownLayout
	}
	layout := changeEnvelope
	for _, alias := range c.config.List("transforms") {
		prefix := "transforms." + alias + "."
		switch afterLastDot(c.config.Get(prefix + "type")) {
		case "RegexRouter", "ByLogicalTableRouter", "ToLogicalTopicRouter", "Filter", "PartitionRouting":
		case "ExtractNewRecordState":
			_, hasOwnPrefix := c.config[prefix+"add.fields.prefix"]
			addsUnmarkedFields := hasOwnPrefix && c.config.Get(prefix+"add.fields") != ""
			if addsUnmarkedFields || c.config.Get(prefix+"predicate") != "" {
				return unknownLayout
			}
			layout = unwrappedRow
		default:
			return unknownLayout
		}
	}
	return layout
}

// mapCapturedColumns gives one of Debezium's jobs a mapping for each column of its table.
func mapCapturedColumns(job *model.Job, layout rowLayout, schemas topicSchemas) {
	schema, isRead := schemas[job.Outputs[0].Vertex]
	if !isRead {
		return
	}
	if schema.dataset != nil {
		mapColumns(job, layout, schema.dataset)
	}
	// Mappings that an earlier run found must outlast a failure.
	job.Partial = job.Partial || schema.failed
}

// mapColumns adds the mappings from a job's one table to its one topic.
func mapColumns(job *model.Job, layout rowLayout, topic *model.Dataset) {
	addRow := func(row *model.Field, prefix string) {
		for _, column := range row.Children {
			if row.Kind != model.KindRecord || strings.HasPrefix(column.Name, addedFieldPrefix) {
				continue
			}
			job.Mappings = append(job.Mappings, model.Mapping{
				From:      []model.Column{{Of: job.Inputs[0].Vertex, Name: column.Name}},
				To:        model.Column{Of: job.Outputs[0].Vertex, Name: prefix + column.Name},
				Transform: "copied",
			})
		}
	}

	before := len(job.Mappings)
	for _, value := range rootsOf(&topic.Value) {
		if layout == unwrappedRow {
			addRow(payloadOf(value))
			continue
		}
		for prefix, row := range changedRows(value) {
			addRow(row, prefix)
		}
	}
	// The key alone would pass for a list of all the columns.
	if len(job.Mappings) > before {
		for _, key := range rootsOf(&topic.Key) {
			key, prefix := payloadOf(key)
			addRow(key, string(model.KeyRoot)+"."+prefix)
		}
	}
	job.Tidy()
}

// changedRows returns the old and the new row of a change's envelope, by the start of their fields' names.
func changedRows(root *model.Field) map[string]*model.Field {
	envelope, prefix := payloadOf(root)
	rows := map[string]*model.Field{}
	for _, member := range envelope.Children {
		if member.Name == "before" || member.Name == "after" {
			rows[prefix+member.Name+"."] = member
		}
	}
	return rows
}

// payloadOf returns the data of a record, and the start of its fields' names.
// Connect's JSON converter can wrap the data as {schema, payload}.
func payloadOf(root *model.Field) (data *model.Field, prefix string) {
	members := slices.DeleteFunc(slices.Clone(root.Children), func(f *model.Field) bool { return f.Name == "schema" })
	if len(members) == 1 && members[0].Name == "payload" && members[0].Kind == model.KindRecord {
		return members[0], "payload."
	}
	return root, ""
}

// rootsOf returns the field tree of each schema.
func rootsOf(encoding *model.Encoding) []*model.Field {
	var roots []*model.Field
	for _, schema := range encoding.Schemas {
		roots = append(roots, schema.Root)
	}
	return slices.DeleteFunc(roots, func(root *model.Field) bool { return root == nil })
}
