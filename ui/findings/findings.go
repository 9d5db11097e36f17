// Package findings makes the report of findings, which the command `findings` and the explorer both give.
//
// [Describe] joins each finding with its topic's owners, retention and readers, and [Table] lays the result out for a
// file. Nothing here fails: what could not be looked up goes into a [diag.Report], and is left unknown in the result.
package findings

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"topiclens/model"
	"topiclens/model/diag"
	"topiclens/profile/activity"
	"topiclens/profile/audit"
	"topiclens/profile/health"
	"topiclens/ui/api"
	"topiclens/ui/session"
)

// Describe lists the findings of the topics, and adds what went wrong to the report.
func Describe(
	ctx context.Context, opened *session.Session, audited []audit.Topic, report *diag.Report,
) api.Findings {
	descriptions := opened.Exporter.Descriptions()
	fileErr, storeErr := descriptions.Load()
	report.Failures.AddError(fileErr, "")
	report.Warnings.AddError(storeErr, "")
	groups, readersErr := opened.Engine.Cluster().Groups(ctx)
	readers := activity.Readers(groups)
	report.Warnings.AddError(readersErr, "readers")

	result := api.Findings{Findings: []api.Finding{}, Topics: []api.AuditedTopic{}}
	for _, topic := range audited {
		name := topic.Topic.Name
		// An audit that could not look at a topic is partial, even if the cause is a missing permission.
		report.Failures.AddError(diag.First(topic.Err, topic.Value.Err, topic.Key.Err), name)
		for _, reason := range topic.Profile.Sample.Partial {
			report.Failures.Add(reason, name)
		}
		report.Warnings.AddError(topic.Topic.Configs.Err, name)

		names := readers[name]
		if names == nil && readersErr == nil {
			names = []string{}
		}
		about := descriptions.About(topic.Dataset)
		described := api.NewAuditedTopic(topic, about, names)
		result.Topics = append(result.Topics, described)
		for _, finding := range audit.Findings(topic.Dataset, about) {
			result.Findings = append(result.Findings, api.NewFinding(described, finding))
		}
	}
	return result
}

// AddProblems puts the problems of the cluster's health before the other findings, and reports the checks that failed.
func AddProblems(result *api.Findings, checks *health.Report, now time.Time, report *diag.Report) {
	topics := make(map[string]*api.AuditedTopic, len(result.Topics))
	for i := range result.Topics {
		topic := &result.Topics[i]
		// What an audit read stays as it is, since the counts of its findings are shares of that.
		topic.Read = cmp.Or(topic.Read, checks.Read[topic.Topic])
		topics[topic.Topic] = topic
	}

	for _, failure := range checks.Failures {
		report.Failures.AddError(failure.Err, cmp.Or(failure.Topic, string(failure.Kind)))
		reason := fmt.Sprintf("not checked for %s: %v", failure.Kind, failure.Err)
		if topic := topics[failure.Topic]; topic != nil {
			topic.Partial = append(slices.Clip(topic.Partial), reason)
		} else {
			result.Partial = append(result.Partial, reason)
		}
	}

	found := make([]api.Finding, len(checks.Problems))
	for i := range checks.Problems {
		problem := &checks.Problems[i]
		found[i] = api.NewProblemFinding(*topics[problem.Topic.Name], problem, now)
	}
	result.Findings = append(found, result.Findings...)
}

// AddDestinations says where each personal field flows to, if the recipe has sources of lineage.
// One that fails is only a warning, since the findings themselves are complete.
func AddDestinations(ctx context.Context, opened *session.Session, findings []api.Finding, report *diag.Report) {
	isPersonalField := func(finding api.Finding) bool {
		return finding.Kind == model.FindingPersonal && finding.Path != "" && finding.Decision != model.Dismissed
	}
	if !opened.Recipe.Source.Lineage.Enabled() || !slices.ContainsFunc(findings, isPersonalField) {
		return
	}
	graph, err := opened.Lineage(ctx)
	if err != nil {
		report.Warnings.AddError(err, "lineage")
		return
	}
	for _, failure := range graph.Failures {
		report.Warnings.Add("personal fields may flow further than is shown: "+failure.Message, "lineage")
	}

	for i, finding := range findings {
		if isPersonalField(finding) {
			field := model.Column{Of: model.TopicVertex(finding.Topic), Name: finding.Path}
			findings[i].FlowsTo = api.NewDestinations(graph.Destinations(field))
		}
	}
}
