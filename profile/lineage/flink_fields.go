package lineage

import (
	"slices"
	"strings"

	"topiclens/model"
	"topiclens/model/diag"
	"topiclens/profile/lineage/flinkplan"
)

var (
	errTableOfRunningJob = diag.New(diag.NotFound, "it is not known which dataset a table of a Flink job stands for").
				WithHint("add the job's OpenLineage events or its compiled plan")
	errTableOfCompiledPlan = diag.New(diag.Unsupported, "a compiled plan's table names no topic, so it is left out").
				WithHint("add the job's OpenLineage events, or declare the dataset")
	errLookedUpTable = diag.New(diag.Unsupported, "a table that a Flink job looks rows up in is left out").
				WithHint("declare it as an input of the job")
	errMetricsOnly = diag.New(diag.NotFound,
		"Flink's REST API names only the topics that a job reads, so what it writes and its fields are not known").
		WithHint("add the job's OpenLineage events or its compiled plan")
)

// addPlan adds to a run's job what its plan says: its datasets, mappings, filters and aggregations.
// A compiled plan comes first, because it leaves nothing open.
func (r *run) addPlan(found *findings) {
	var plan *flinkplan.Plan
	var evidence string
	var errTable error
	switch {
	case r.compiled != nil:
		plan = r.compiled.plan
		evidence = "Flink's compiled plan"
		errTable = errTableOfCompiledPlan
	case r.running != nil && !r.hasDatasets():
		found.Warnings.AddError(errMetricsOnly, r.job.Name)
		return
	case r.running != nil:
		plan = r.running.plan
		evidence = "Flink's plan"
		errTable = errTableOfRunningJob
	default:
		return
	}

	// resolve returns the links to the tables' datasets, and their columns.
	resolve := func(names []string, tables flinkTables) ([]model.Link, map[string][]flinkplan.Field) {
		var links []model.Link
		columns := map[string][]flinkplan.Field{}
		for _, name := range names {
			table := tables.find(name)
			if len(table.datasets) == 0 {
				r.job.Partial = true
				found.Warnings.AddError(errTable, flinkplan.ShortName(name)+" in "+r.job.Name)
			}
			for _, dataset := range table.datasets {
				links = append(links, newLink(dataset, evidence))
			}
			columns[name] = table.columns
		}
		return links, columns
	}
	inputs, sourceColumns := resolve(plan.Sources(), r.sources)
	outputs, sinkColumns := resolve(plan.Sinks(), r.sinks)
	fromPlan := &model.Job{Inputs: inputs, Outputs: outputs}
	for _, name := range plan.LookedUp() {
		r.job.Partial = true
		found.Warnings.AddError(errLookedUpTable, flinkplan.ShortName(name)+" in "+r.job.Name)
	}

	traced := plan.Trace(flinkplan.Schemas{Sources: sourceColumns, Sinks: sinkColumns})
	for _, output := range traced {
		for _, dataset := range r.sinks.find(output.Table).datasets {
			fromPlan.Mappings = append(fromPlan.Mappings, r.fieldMappings(dataset, output.Fields)...)
			fromPlan.Mappings = append(fromPlan.Mappings, r.stepMappings(dataset, output.Steps)...)
		}
	}
	fromPlan.Filter = describeSteps(traced, false)
	fromPlan.Aggregation = describeSteps(traced, true)

	for _, mapping := range fromPlan.Mappings {
		if mapping.Unknown != "" {
			field := strings.TrimSpace(mapping.To.Of.Name + " " + mapping.To.Name)
			found.Warnings.Add("fields not known: "+mapping.Unknown, field+" in "+r.job.Name)
		}
	}
	r.job.Absorb(fromPlan)
}

// fieldMappings returns a mapping for each column, or one for the whole dataset if one reason hides them all.
func (r *run) fieldMappings(dataset model.Vertex, fields []flinkplan.Written) []model.Mapping {
	reason := fields[0].Unknown
	hasOtherReason := func(field flinkplan.Written) bool { return field.Unknown != reason }
	if reason != "" && !slices.ContainsFunc(fields, hasOtherReason) {
		return []model.Mapping{{To: model.Column{Of: dataset}, Unknown: reason}}
	}

	mappings := make([]model.Mapping, len(fields))
	for i, field := range fields {
		mappings[i] = model.Mapping{
			From:      r.datasetColumns(field.From),
			To:        model.Column{Of: dataset, Name: field.Name},
			Transform: field.Expression,
			Unknown:   field.Unknown,
		}
	}
	return mappings
}

// stepMappings returns the mappings from the columns that decide which records reach a dataset.
// Steps on the same columns share one, since a job has one mapping for each set of columns.
func (r *run) stepMappings(dataset model.Vertex, steps []flinkplan.Step) []model.Mapping {
	var mappings []model.Mapping
	for _, step := range steps {
		from := r.datasetColumns(step.From)
		index := slices.IndexFunc(mappings, func(m model.Mapping) bool { return slices.Equal(m.From, from) })
		if index >= 0 {
			mappings[index].Transform += "; " + step.Text
		} else if len(from) > 0 {
			mappings = append(mappings, model.Mapping{From: from, To: model.Column{Of: dataset}, Transform: step.Text})
		}
	}
	return mappings
}

// datasetColumns turns the columns of source tables into those of the datasets behind them.
func (r *run) datasetColumns(columns []flinkplan.Column) []model.Column {
	var result []model.Column
	for _, column := range columns {
		for _, dataset := range r.sources.find(column.Table).datasets {
			result = append(result, model.Column{Of: dataset, Name: column.Name})
		}
	}
	return result
}

// describeSteps lists a job's groupings, or else its filters and joins. If it writes several tables, each is named.
func describeSteps(outputs []flinkplan.Output, groupings bool) string {
	var texts []string
	for _, output := range outputs {
		prefix := ""
		if len(outputs) > 1 {
			prefix = "for " + flinkplan.ShortName(output.Table) + ": "
		}
		for _, step := range output.Steps {
			if step.IsGrouping == groupings {
				texts = append(texts, prefix+step.Text)
			}
		}
	}
	return strings.Join(texts, "; ")
}
