package lineage

import (
	"context"
	"slices"
	"strings"

	"topiclens/kafka/sample"
	"topiclens/model"
	"topiclens/model/task"
	"topiclens/profile"
)

// maxSchemaReads is how many topics have their schemas read at once.
const maxSchemaReads = 16

type topicSchemas map[model.Vertex]topicSchema

type topicSchema struct {
	// dataset is nil if the topic could not be opened.
	dataset *model.Dataset
	failed  bool
}

// MapColumns completes the mappings that depend on the schemas of topics: those from Debezium's tables, and those
// of Flink's. It reads the schemas of the topics that wanted accepts. Call it once, before the graph is used.
func (g *Graph) MapColumns(ctx context.Context, engine *profile.Engine, wanted func(topic string) bool) error {
	// A recording of format 1 does not have these reads.
	if replay, ok := engine.Cluster().(sample.Replay); ok && replay.IsFormat1() {
		return nil
	}

	var capturing, planned []*model.Job
	var topics []string
	for _, job := range g.Jobs {
		var links []model.Link
		switch {
		case g.rowLayouts[job.Vertex] != unknownLayout && len(job.Inputs) == 1 && len(job.Outputs) == 1:
			capturing = append(capturing, job)
			links = job.Outputs
		case len(job.Mappings) > 0 && slices.Contains(g.plannedJobs, job.Vertex):
			planned = append(planned, job)
			links = slices.Concat(job.Inputs, job.Outputs)
		}
		for _, link := range links {
			if link.Kind == model.VertexTopic && g.HasTopic(link.Name) && wanted(link.Name) {
				topics = append(topics, link.Name)
			}
		}
	}

	schemas, err := readSchemas(ctx, engine, sortedDistinct(topics))
	if err != nil {
		return err
	}
	for _, job := range capturing {
		mapCapturedColumns(job, g.rowLayouts[job.Vertex], schemas)
	}
	for _, job := range planned {
		schemas.locateColumns(job)
	}
	return nil
}

func readSchemas(ctx context.Context, engine *profile.Engine, topics []string) (topicSchemas, error) {
	read := make([]topicSchema, len(topics))
	err := task.ForEach(ctx, len(topics), maxSchemaReads, func(i int) {
		reader, err := engine.OpenByName(ctx, topics[i], profile.ReadOptions{})
		if err != nil {
			read[i].failed = true
			return
		}
		dataset, err := reader.Resolve(ctx)
		failed := err != nil || dataset.Value.Err != nil || dataset.Key.Err != nil
		read[i] = topicSchema{dataset: dataset, failed: failed}
	})

	schemas := topicSchemas{}
	for i, topic := range topics {
		schemas[model.TopicVertex(topic)] = read[i]
	}
	return schemas, err
}

// locateColumns renames the columns in a job's mappings to the fields that hold them.
func (schemas topicSchemas) locateColumns(job *model.Job) {
	var located []model.Mapping
	for _, mapping := range job.Mappings {
		var from []model.Column
		for _, column := range mapping.From {
			from = append(from, schemas.fieldsOf(column)...)
		}
		mapping.From = from
		for _, field := range schemas.fieldsOf(mapping.To) {
			mapping.To = field
			located = append(located, mapping)
		}
	}
	job.Mappings = located
	job.Tidy()
}

// fieldsOf returns the fields of a topic that hold a column of a Flink table. That is mostly the field of its name.
// But a format such as debezium-json takes a row out of an envelope, and a table can take columns from the key.
func (schemas topicSchemas) fieldsOf(column model.Column) []model.Column {
	topic := schemas[column.Of].dataset
	name, _, _ := strings.Cut(column.Name, ".")
	isColumn := func(field *model.Field) bool { return field.Name == name }
	hasColumn := func(row *model.Field) bool { return slices.ContainsFunc(row.Children, isColumn) }
	if topic == nil || name == "" || slices.ContainsFunc(rootsOf(&topic.Value), hasColumn) {
		return []model.Column{column}
	}

	var prefixes []string
	for _, value := range rootsOf(&topic.Value) {
		for prefix, row := range changedRows(value) {
			if hasColumn(row) {
				prefixes = append(prefixes, prefix)
			}
		}
	}
	if len(prefixes) == 0 && slices.ContainsFunc(rootsOf(&topic.Key), hasColumn) {
		prefixes = []string{string(model.KeyRoot) + "."}
	}
	if len(prefixes) == 0 {
		return []model.Column{column}
	}

	var fields []model.Column
	for _, prefix := range sortedDistinct(prefixes) {
		fields = append(fields, model.Column{Of: column.Of, Name: prefix + column.Name})
	}
	return fields
}
