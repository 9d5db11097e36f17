// Package lineage finds out who writes and reads a cluster's topics. Its sources are
// the brokers, Kafka Connect, Flink, OpenLineage events and a file of declarations.
//
// If a source fails, the others are still read. The graph then lists the failure,
// and holds what the others found.
package lineage

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"topiclens/kafka"
	"topiclens/kafka/auth"
	"topiclens/model"
	"topiclens/model/diag"
	"topiclens/model/recipe"
	"topiclens/model/task"
	"topiclens/profile/finding"
)

// ReadFile returns the content of a file that a recipe names.
type ReadFile func(name string) ([]byte, error)

// Read reads every source of lineage that the recipe names, and merges them into one graph.
// It returns an error if the topics cannot be listed or ctx ends, but not if a source fails.
func Read(
	ctx context.Context,
	env auth.Env,
	cluster kafka.Cluster,
	source *recipe.Source,
	readFile ReadFile,
) (*Graph, error) {
	topics, err := cluster.Topics(ctx)
	if err != nil {
		return nil, err
	}
	in := &inputs{env: env, cluster: cluster, source: source, readFile: readFile, topics: topics}
	for _, topic := range topics {
		in.topicNames = append(in.topicNames, topic.Name)
	}

	var all []*findings
	var group task.Group
	for _, read := range sourceReaders(&source.Lineage) {
		found := &findings{groupOwners: map[string][]model.Vertex{}, rowLayouts: map[model.Vertex]rowLayout{}}
		all = append(all, found)
		group.Go(func() error {
			read(ctx, in, found)
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	if source.Lineage.Declared != "" {
		adoptReportedNames(all[0], all[1:])
	}
	return merge(in, all), ctx.Err()
}

// sourceReader reads one source of lineage. It puts its jobs and its errors into found.
type sourceReader func(ctx context.Context, in *inputs, found *findings)

// sourceReaders returns a reader for each source that is configured.
// The order matters: if several sources describe one job, the texts of the first are kept.
func sourceReaders(config *recipe.Lineage) []sourceReader {
	var readers []sourceReader
	if config.Declared != "" {
		readers = append(readers, readDeclared)
	}
	if len(config.OpenLineage) > 0 || len(config.Flink) > 0 {
		readers = append(readers, readRuns)
	}
	for _, connectConfig := range config.Connect {
		readers = append(readers, func(ctx context.Context, in *inputs, found *findings) {
			readConnect(ctx, in, &connectConfig, found)
		})
	}
	if config.Groups() {
		readers = append(readers, readClients)
	}
	return readers
}

// inputs are what the readers of all sources share. No reader changes them.
type inputs struct {
	env      auth.Env
	cluster  kafka.Cluster
	source   *recipe.Source
	readFile ReadFile
	// topics are sorted by name, and topicNames has their names in the same order.
	topics     []model.Topic
	topicNames []string
}

// clientVertex returns the job of a consumer group, a transactional id or a principal.
// Clients that have the same name are taken for one application.
func (in *inputs) clientVertex(name string) model.Vertex {
	return model.Vertex{
		Kind:     model.VertexJob,
		Platform: model.PlatformKafka,
		Instance: in.source.PlatformInstance,
		Flow:     name,
		Name:     name,
	}
}

// datasetVertex names a dataset as DataHub's source for its platform does. If instance is empty,
// it is looked up by the platform. A Kafka dataset without another instance is a topic of this cluster.
func (in *inputs) datasetVertex(platform, instance, name string) model.Vertex {
	isOurInstance := instance == "" || instance == in.source.PlatformInstance
	if platform == model.PlatformKafka && isOurInstance {
		return model.TopicVertex(name)
	}

	// Oracle turns a name without quotes to upper case, and DataHub turns such a name to lower case.
	isUnquotedOracleName := platform == "oracle" && name == strings.ToUpper(name)
	if in.source.Lineage.Lowercase || platform == "snowflake" || isUnquotedOracleName {
		name = strings.ToLower(name)
	}
	return model.Vertex{
		Kind:     model.VertexDataset,
		Platform: platform,
		Instance: cmp.Or(instance, in.mappedInstance(platform)),
		Name:     name,
	}
}

// mappedInstance returns what platform_instance_map has for a platform, an OpenLineage
// namespace or a MirrorMaker alias, or "" if it has nothing.
func (in *inputs) mappedInstance(key string) string {
	return in.source.Lineage.PlatformInstanceMap[key]
}

// findings are what one source has found.
type findings struct {
	diag.Report
	jobs []*model.Job
	// rowLayouts holds the layout of the records that each of Debezium's jobs writes.
	rowLayouts map[model.Vertex]rowLayout
	// plannedJobs are those whose mappings come from a plan of Flink's, and so name the columns of its tables.
	plannedJobs []model.Vertex

	// groupOwners holds, for a consumer group, the jobs that read through it.
	groupOwners map[string][]model.Vertex
	// claims hand single edges of groups and producers to the jobs behind them.
	claims []claim
	// mayOwnGroups is set by a source that can name the owners of groups whose names start
	// with groupPrefix. If that source fails, it is not known whether such a group is a job of its own.
	mayOwnGroups bool
	groupPrefix  string
}

func (f *findings) addGroupOwner(group string, job model.Vertex) {
	f.groupOwners[group] = append(f.groupOwners[group], job)
}

// mayMissOwnerOf reports whether the source failed, and might otherwise have named an owner of the group.
func (f *findings) mayMissOwnerOf(group string) bool {
	return f.mayOwnGroups && f.Failed() && strings.HasPrefix(group, f.groupPrefix)
}

// adoptReportedNames gives a declared job the identity of the one reported job that has its platform and name.
// A declaration has no OpenLineage namespace, so the two would otherwise be different jobs.
func adoptReportedNames(declared *findings, others []*findings) {
	namesakes := map[model.Vertex][]model.Vertex{}
	for _, found := range others {
		for _, job := range found.jobs {
			if job.Env != "" {
				bare := withoutNamespace(job.Vertex)
				namesakes[bare] = append(namesakes[bare], job.Vertex)
			}
		}
	}
	adopt := func(vertex *model.Vertex) {
		if reported := namesakes[*vertex]; len(reported) == 1 {
			*vertex = reported[0]
		}
	}

	for _, job := range declared.jobs {
		adopt(&job.Vertex)
	}
	for _, owners := range declared.groupOwners {
		for i := range owners {
			adopt(&owners[i])
		}
	}
}

// merge builds the graph from the findings of all sources.
func merge(in *inputs, all []*findings) *Graph {
	jobs := map[model.Vertex]*model.Job{}
	groupOwners := map[string][]model.Vertex{}
	var claims []claim
	for _, found := range all {
		claims = append(claims, found.claims...)
		for _, job := range found.jobs {
			if known := jobs[job.Vertex]; known != nil {
				known.Absorb(job)
			} else {
				jobs[job.Vertex] = job
			}
		}
		for group, owners := range found.groupOwners {
			groupOwners[group] = append(groupOwners[group], owners...)
		}
	}

	for _, group := range slices.Sorted(maps.Keys(groupOwners)) {
		mergeGroupIntoOwners(jobs, in.clientVertex(group), groupOwners[group])
	}
	moveClaimedEdges(in, jobs, claims)
	for _, job := range jobs {
		maskLiterals(job)
		job.Tidy()
		isClient := job.Vertex == in.clientVertex(job.Name)
		ownerUnknown := slices.ContainsFunc(all, func(f *findings) bool { return f.mayMissOwnerOf(job.Name) })
		job.Doubtful = isClient && ownerUnknown
	}

	graph := newGraph(in.topicNames, jobs)
	for _, found := range all {
		maps.Copy(graph.rowLayouts, found.rowLayouts)
		graph.plannedJobs = append(graph.plannedJobs, found.plannedJobs...)
		graph.Failures = append(graph.Failures, found.Failures.List()...)
		graph.Warnings = append(graph.Warnings, found.Warnings.List()...)
	}
	return graph
}

// maskLiterals masks the personal values and the secrets in a job's expressions, whichever source gave them.
func maskLiterals(job *model.Job) {
	job.Filter = finding.MaskSQL(job.Filter, "")
	job.Aggregation = finding.MaskSQL(job.Aggregation, "")
	for i := range job.Mappings {
		mapping := &job.Mappings[i]
		filledColumn := ""
		if len(mapping.From) == 0 {
			filledColumn = mapping.To.Name
		}
		mapping.Transform = finding.MaskSQL(mapping.Transform, filledColumn)
	}
}

// mergeGroupIntoOwners moves a consumer group into the jobs that read through it, so that they do not show twice.
func mergeGroupIntoOwners(jobs map[model.Vertex]*model.Job, group model.Vertex, owners []model.Vertex) {
	groupJob := jobs[group]
	if groupJob == nil || slices.Contains(owners, group) {
		return
	}
	delete(jobs, group)

	for _, owner := range owners {
		job := jobs[owner]
		if job == nil {
			continue
		}
		if job.Platform != model.PlatformConnect {
			job.Absorb(groupJob)
			continue
		}
		// A connector has a job for each topic, and its group keeps offsets on topics that it has left.
		// So the group adds only its evidence for the topic that the job already has.
		for _, link := range groupJob.Inputs {
			if linksTo(job.Inputs, link.Vertex) {
				job.Inputs = append(job.Inputs, link)
			}
		}
	}
}

func newLink(to model.Vertex, evidence string) model.Link {
	return model.Link{Vertex: to, Evidence: []string{evidence}}
}

func linksTo(links []model.Link, vertex model.Vertex) bool {
	return slices.ContainsFunc(links, func(link model.Link) bool { return link.Vertex == vertex })
}

func containsSorted(sorted []string, name string) bool {
	_, found := slices.BinarySearch(sorted, name)
	return found
}

// platformAliases gives DataHub's name for a platform that URLs or connectors call something else.
var platformAliases = map[string]string{
	"abfss":      "abs",
	"awsathena":  "athena",
	"ch":         "clickhouse",
	"gs":         "gcs",
	"postgresql": "postgres",
	"s3a":        "s3",
	"s3n":        "s3",
	"sqlserver":  "mssql",
	"wasbs":      "abs",
}

// platformOf returns DataHub's name for the system that a URL's scheme or a connector names.
func platformOf(system string) string {
	system = strings.ToLower(strings.TrimSpace(system))
	return cmp.Or(platformAliases[system], system)
}
