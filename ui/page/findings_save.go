package page

import (
	"context"
	"errors"

	"topiclens/model"
	"topiclens/model/diag"
	"topiclens/profile/audit"
	"topiclens/ui/api"
	"topiclens/ui/findings"
	"topiclens/ui/table"
	"topiclens/ui/text"
)

// This file saves the rows of a [ClusterScan]. The files hold no value of any record.

func (p *ClusterScan) saveAction() Action {
	saved := savedTable{what: p.name(), suggestion: p.name() + ".csv", waitFor: p}
	if p.kind == fieldsScan {
		saved.snapshot = p.fieldsTable
		return saveTableAction(p.cluster.host, saved)
	}
	saved.prepare = p.prepareReport
	if p.filter == "" {
		saved.scope = "all kinds; /pii for personal data only"
	}
	return saveTableAction(p.cluster.host, saved)
}

// prepareReport returns the report of the command findings, for the listed rows.
func (p *ClusterScan) prepareReport() makeTable {
	opened := p.cluster.Session
	rows := p.list.Rows()
	audited := p.auditedTopics()
	return func(ctx context.Context) *table.Table {
		var report diag.Report
		result := findings.Describe(ctx, opened, audited, &report)
		topics := map[string]api.AuditedTopic{}
		for _, topic := range result.Topics {
			topics[topic.Topic] = topic
		}
		result.Findings = mapSlice(rows, func(row *scanRow) api.Finding {
			return api.NewFinding(topics[row.topic], audit.Finding{Finding: row.finding, Field: row.field})
		})
		findings.AddDestinations(ctx, opened, result.Findings, &report)
		return findings.Table(&result)
	}
}

// auditedTopics returns what the scan has read of each topic. One that it has not reached has an error that says so.
func (p *ClusterScan) auditedTopics() []audit.Topic {
	var audited []audit.Topic
	for _, status := range p.snapshot.Topics {
		if status.Topic.IsInternal() {
			continue
		}
		dataset := *status.Dataset
		if dataset.Profile == nil {
			dataset.Profile = &model.Profile{}
		}
		topic := audit.Topic{Dataset: &dataset, Err: status.Err}
		if !status.Scanned() {
			topic.Err = errors.New("the scan had not reached this topic")
		}
		audited = append(audited, topic)
	}
	return audited
}

// fieldsTable returns the listed fields.
func (p *ClusterScan) fieldsTable() *table.Table {
	columns := []table.Column{{Name: "topic"}, {Name: "path"}, {Name: "type"}, {Name: "personalData"}}
	result := table.Of(columns, p.list.Rows(), func(row *scanRow) table.Row {
		return table.Row{
			table.Text(row.topic),
			table.Text(row.path()),
			table.Text(row.field.Type),
			table.TextOrNull(row.finding.Summary),
		}
	})
	if scanned := p.progress.done - p.progress.failed; scanned < p.progress.total {
		note := "partial: " + text.Count(scanned) + " of " + text.Plural(p.progress.total, "topic") + " were scanned"
		result.Notes = []string{note}
	}
	return result
}
