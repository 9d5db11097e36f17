package lineage

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"topiclens/kafka/auth"
	"topiclens/kafka/flink"
	"topiclens/model"
	"topiclens/model/diag"
	"topiclens/model/recipe"
	"topiclens/model/task"
	"topiclens/profile/finding"
	"topiclens/profile/lineage/flinkplan"
)

const (
	platformFlink = "flink"
	// maxFlinkRequests is how many requests a Flink cluster gets at once.
	maxFlinkRequests = 8
)

var errCascadingPlan = diag.New(diag.Unsupported, "fields not known: a Flink job's plan is in the cascading form").
	WithHint("set pipeline.vertex-description-mode to TREE, or add the job's compiled plan")

// flinkJob is a job that a Flink cluster runs, or that a compiled plan describes.
type flinkJob struct {
	config *recipe.Flink
	name   string
	plan   *flinkplan.Plan

	// id and metrics are those of a running job.
	id      string
	metrics flinkMetrics
	// compiled is nil for a running job.
	compiled *flinkplan.Compiled
}

// flinkTables holds the tables that a job reads or writes, by CATALOG.DATABASE.TABLE.
type flinkTables map[string]flinkTable

// flinkTable ties a table of Flink's catalog to the topics or other datasets behind it.
type flinkTable struct {
	datasets []model.Vertex
	// columns are the physical ones, in order.
	columns []flinkplan.Field
}

func (tables flinkTables) add(name string, dataset model.Vertex, columns []flinkplan.Field) {
	datasets := tables[name].datasets
	if !slices.Contains(datasets, dataset) {
		datasets = append(datasets, dataset)
	}
	tables[name] = flinkTable{datasets: datasets, columns: columns}
}

// addFromEvent adds the tables behind an event's datasets. Flink's listener gives their names as symlinks.
func (tables flinkTables) addFromEvent(in *inputs, datasets []eventDataset) {
	for _, dataset := range datasets {
		var columns []flinkplan.Field
		for _, field := range dataset.Facets.Schema.Fields {
			columns = append(columns, flinkplan.NewField(field.Name, field.Type))
		}
		for _, link := range dataset.Facets.Symlinks.Identifiers {
			if link.Type == "TABLE" && dataset.Name != "" {
				tables.add(link.Name, eventDatasetVertex(in, dataset.qualifiedName), columns)
			}
		}
	}
}

// find returns the table that a plan names. A name without catalog and database must fit only one.
func (tables flinkTables) find(name string) flinkTable {
	if table, found := tables[name]; found {
		return table
	}
	var fitting []flinkTable
	for fullName, table := range tables {
		if flinkplan.ShortName(fullName) == name {
			fitting = append(fitting, table)
		}
	}
	if len(fitting) != 1 {
		return flinkTable{}
	}
	return fitting[0]
}

// readFlink returns the jobs of all the clusters and plans that the recipe names.
func readFlink(ctx context.Context, in *inputs, found *findings) (running, compiled []*flinkJob) {
	for i := range in.source.Lineage.Flink {
		config := &in.source.Lineage.Flink[i]
		if config.URL != "" {
			running = append(running, readFlinkCluster(ctx, in, config, found)...)
			continue
		}
		job, err := readCompiledPlan(in, config)
		if err != nil {
			found.Failures.AddError(err, "lineage.flink")
			continue
		}
		compiled = append(compiled, job)
	}
	// A job that could not be read may own any group.
	found.mayOwnGroups = found.Failed()
	return running, compiled
}

func readFlinkCluster(ctx context.Context, in *inputs, config *recipe.Flink, found *findings) []*flinkJob {
	service, err := auth.Flink(in.env, config)
	if err != nil {
		found.Failures.AddError(err, "")
		return nil
	}
	defer service.Close()
	client := flink.New(service.URL, service.Transport)
	defer client.Close()

	listed, err := client.Jobs(ctx)
	if err != nil {
		found.Failures.AddError(fmt.Errorf("no lineage from %w", err), "")
		return nil
	}

	plans := make([][]flink.Vertex, len(listed))
	errs := make([]error, len(listed))
	err = task.ForEach(ctx, len(listed), maxFlinkRequests, func(i int) {
		plans[i], errs[i] = client.Plan(ctx, listed[i].ID)
	})
	if err != nil {
		found.Failures.AddError(err, "")
		return nil
	}

	var jobs []*flinkJob
	metrics := metricsReader{client: client}
	for i, listedJob := range listed {
		listedJob.Name = finding.MaskJobName(listedJob.Name)
		if errs[i] != nil {
			found.Failures.AddError(fmt.Errorf("no lineage from %w", errs[i]), listedJob.Name)
			continue
		}
		job := &flinkJob{config: config, name: listedJob.Name, id: listedJob.ID, plan: flinkplan.FromVertices(plans[i])}
		if flinkplan.IsCascading(plans[i]) {
			job.plan = &flinkplan.Plan{}
			found.Warnings.AddError(errCascadingPlan, job.name)
		}
		jobs = append(jobs, job)

		job.metrics, err = metrics.read(ctx, listedJob, plans[i])
		// A proxy in front of Flink may not pass metrics on.
		if err != nil && !errors.Is(err, diag.NotFound) {
			found.Warnings.AddError(fmt.Errorf("no metrics from %w", err), job.name)
		}
	}
	return jobs
}

func readCompiledPlan(in *inputs, config *recipe.Flink) (*flinkJob, error) {
	data, err := in.readFile(config.Plan)
	if err != nil {
		return nil, err
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, diag.Errorf(diag.Invalid, "%s: %w", config.Plan, err).WithHint("save it as UTF-8")
	}
	compiled, err := flinkplan.ParseCompiled(bytes.TrimSpace(data))
	if err != nil {
		return nil, diag.Errorf(diag.Invalid, "%s: %w", config.Plan, err).
			WithHint("give the file that Flink's COMPILE PLAN writes")
	}

	fileName := strings.TrimSuffix(filepath.Base(config.Plan), filepath.Ext(config.Plan))
	return &flinkJob{config: config, name: cmp.Or(config.Name, fileName), plan: &compiled.Plan, compiled: compiled}, nil
}

// newRun returns a run for a job of which there are no events.
func (j *flinkJob) newRun(in *inputs) *run {
	vertex := model.Vertex{
		Kind:     model.VertexJob,
		Platform: platformFlink,
		Instance: cmp.Or(j.config.PlatformInstance, in.mappedInstance(platformFlink)),
		Flow:     j.name,
		Name:     j.name,
	}
	return newRun(j.id, &model.Job{Vertex: vertex, Type: platformFlink + " job"})
}

// matchRunningJobs gives each running job to the run whose events are about it. It returns new runs for the others.
func matchRunningJobs(in *inputs, jobs []*flinkJob, runsByJob map[qualifiedName]jobRuns) []*run {
	var added []*run
	for _, job := range jobs {
		var candidates []*run
		for name, runs := range runsByJob {
			for _, r := range runs {
				// Ids alone do not do: with high availability, the jobs of all application clusters can have one id.
				if name.Name == job.name && r.flinkJobID == job.id && r.running == nil && r.hasDatasets() {
					candidates = append(candidates, r)
				}
			}
		}

		r := job.newRun(in)
		if len(candidates) > 0 {
			r = slices.MaxFunc(candidates, compareRuns)
			r.job.Instance = cmp.Or(job.config.PlatformInstance, r.job.Instance)
		} else {
			added = append(added, r)
		}
		r.running = job
	}
	return added
}

// matchCompiledPlans gives each plan to the one run that it describes, or else to a new run. It returns all runs.
func matchCompiledPlans(in *inputs, plans []*flinkJob, runs []*run) []*run {
	var added []*run
	for _, plan := range plans {
		candidates := slices.DeleteFunc(slices.Clone(runs), func(r *run) bool {
			hasOtherName := plan.config.Name != "" && plan.config.Name != r.job.Name
			return r.compiled != nil || hasOtherName || !r.hasTablesOf(plan.plan)
		})
		if len(candidates) > 1 {
			candidates = slices.DeleteFunc(candidates, func(r *run) bool { return r.job.Name != plan.name })
		}

		r := plan.newRun(in)
		if len(candidates) == 1 {
			r = candidates[0]
		} else {
			added = append(added, r)
		}
		r.compiled = plan
		addKafkaTables(in, r.sources, plan.compiled.SourceTables)
		addKafkaTables(in, r.sinks, plan.compiled.SinkTables)
	}
	return append(runs, added...)
}

// hasTablesOf reports whether a run reads and writes the same tables as a plan.
func (r *run) hasTablesOf(plan *flinkplan.Plan) bool {
	sources := slices.Collect(maps.Keys(r.sources))
	sinks := slices.Collect(maps.Keys(r.sinks))
	if r.running != nil && len(r.running.plan.Sources()) > 0 {
		sources = r.running.plan.Sources()
		sinks = r.running.plan.Sinks()
	}
	return slices.Equal(shortNames(sources), shortNames(plan.Sources())) &&
		slices.Equal(shortNames(sinks), shortNames(plan.Sinks()))
}

func shortNames(tables []string) []string {
	names := make([]string, len(tables))
	for i, table := range tables {
		names[i] = flinkplan.ShortName(table)
	}
	return sortedDistinct(names)
}

// addKafkaTables adds those tables of a compiled plan that are topics.
func addKafkaTables(in *inputs, tables flinkTables, definitions map[string][]flinkplan.Table) {
	for name, uses := range definitions {
		for _, table := range uses {
			for _, topic := range topicsOfTable(in, table) {
				tables.add(name, topic, withKeyPaths(table))
			}
		}
	}
}

// withKeyPaths returns a table's columns, with a path for each that only the record's key has.
func withKeyPaths(table flinkplan.Table) []flinkplan.Field {
	if !strings.EqualFold(table.Options["value.fields-include"], "EXCEPT_KEY") {
		return table.Columns
	}
	keyColumns := table.PrimaryKey
	if list := table.Options["key.fields"]; list != "" {
		keyColumns = strings.Split(strings.ReplaceAll(list, "; ", ";"), ";")
	}

	columns := slices.Clone(table.Columns)
	for i, column := range columns {
		if !slices.Contains(keyColumns, column.Name) {
			continue
		}
		columns[i].Path = string(model.KeyRoot)
		if table.Options["key.format"] != "raw" {
			columns[i].Path += "." + strings.TrimPrefix(column.Name, table.Options["key.fields-prefix"])
		}
	}
	return columns
}

// topicsOfTable returns the topics that a table's options name.
func topicsOfTable(in *inputs, table flinkplan.Table) []model.Vertex {
	if connector := table.Options["connector"]; connector != "kafka" && connector != "upsert-kafka" {
		return nil
	}
	names := strings.Split(table.Options["topic"], ";")
	if expression := table.Options["topic-pattern"]; expression != "" {
		pattern, err := regexp.Compile("^(?:" + expression + ")$")
		if err != nil {
			return nil
		}
		isOther := func(name string) bool { return !pattern.MatchString(name) }
		names = slices.DeleteFunc(slices.Clone(in.topicNames), isOther)
	}

	// This is the namespace that OpenLineage's events give the topic.
	firstBroker, _, _ := strings.Cut(table.Options["properties.bootstrap.servers"], ",")
	instance := in.mappedInstance("kafka://" + strings.TrimSpace(firstBroker))
	var topics []model.Vertex
	for _, name := range names {
		if name = strings.TrimSpace(name); name != "" {
			topics = append(topics, in.datasetVertex(model.PlatformKafka, instance, name))
		}
	}
	return topics
}
