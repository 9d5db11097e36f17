package ingest

import (
	"context"
	"slices"

	"topiclens/export/aspect"
	"topiclens/export/reconcile"
	"topiclens/model"
)

// planLineage gives the entry of each picked topic the jobs that write or read it.
// The sources are those of the explorer's lineage tab, so they include the brokers unless the recipe turns them off.
func planLineage(ctx context.Context, reader *reader, builder *builder, catalog *catalog, entries []Entry) error {
	settings := *reader.settings
	if settings.Lineage.ConsumerGroups == nil {
		settings.Lineage.ConsumerGroups = new(true)
	}
	graph, err := readLineage(ctx, builder.options.Source, reader, &settings)
	if err != nil {
		return err
	}

	picked := map[string]bool{}
	for _, entry := range entries {
		picked[entry.Topic] = entry.Err == nil
	}
	isPicked := func(topic string) bool { return picked[topic] }
	if err := graph.MapColumns(ctx, reader.engine, isPicked); err != nil {
		return err
	}
	selected := slices.DeleteFunc(selectJobs(graph, reader, picked), func(job *model.Job) bool {
		return !slices.ContainsFunc(topicsOf(job), isPicked)
	})
	_, jobs, err := buildLineage(ctx, graph, selected, reader, builder.renderer)
	if err != nil {
		return err
	}
	for i := range jobs {
		// A pipeline may write this job too, from more sources.
		jobs[i].incomplete = jobs[i].incomplete || catalog.reconciles()
	}
	if _, err := catalog.reconcileLineage(ctx, jobs, reconcile.JobAspects); err != nil {
		return err
	}

	for i, job := range selected {
		flow := lineageEntry("flow "+job.Flow, builder.renderer.Flow(job))
		topics := topicsOf(job)
		for j := range entries {
			if entry := &entries[j]; entry.Err == nil && slices.Contains(topics, entry.Topic) {
				entry.Lineage = append(entry.Lineage, flow, jobs[i])
				addJobChange(entry, job, jobs[i].Action)
			}
		}
	}
	return nil
}

// topicsOf returns the topics that a job reads or writes.
func topicsOf(job *model.Job) []string {
	var topics []string
	for _, link := range slices.Concat(job.Inputs, job.Outputs) {
		if link.Kind == model.VertexTopic {
			topics = append(topics, link.Name)
		}
	}
	return topics
}

// addJobChange lists a job among the changes of a topic's entry, unless the catalogue already has all of it.
func addJobChange(entry *Entry, job *model.Job, action model.Action) {
	if action == model.Keep {
		return
	}
	change := model.Change{Sign: "+", What: "job", Name: aspect.JobName(job.Vertex)}
	if action == model.Update {
		change.Sign = "~"
	}
	entry.addChange(change)
}

// reconcilePickedLineage returns the proposals for the flows and jobs of the entries. Each of those comes once.
func reconcilePickedLineage(ctx context.Context, catalog *catalog, entries []Entry) ([]aspect.Proposal, error) {
	var flows, jobs []Entry
	seen := map[string]bool{}
	for _, entry := range entries {
		for _, related := range entry.Lineage {
			switch {
			case seen[related.URN]:
			case related.Proposals[0].EntityType() == "dataFlow":
				flows = append(flows, related)
			default:
				jobs = append(jobs, related)
			}
			seen[related.URN] = true
		}
	}

	ofFlows, err := catalog.reconcileLineage(ctx, flows, reconcile.FlowAspects)
	if err != nil {
		return nil, err
	}
	ofJobs, err := catalog.reconcileLineage(ctx, jobs, reconcile.JobAspects)
	return slices.Concat(append(ofFlows, ofJobs...)...), err
}
