package findings

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"topiclens/model"
	"topiclens/ui/api"
	"topiclens/ui/table"
	"topiclens/ui/text"
)

// Table returns an audit as a table for a security team. A topic
// that was not read as asked has a row of its own, so that the file says so too.
func Table(result *api.Findings) *table.Table {
	rows := slices.Clone(result.Findings)
	for _, topic := range result.Topics {
		for _, reason := range topic.Partial {
			notRead := model.Finding{Kind: "not_read", Summary: reason}
			rows = append(rows, api.Finding{AuditedTopic: topic, Finding: notRead})
		}
	}
	for _, reason := range result.Partial {
		rows = append(rows, api.Finding{Finding: model.Finding{Kind: "not_read", Summary: reason}})
	}

	columns := []table.Column{
		{Name: "topic"},
		{Name: "path"},
		{Name: "kind"},
		{Name: "summary"},
		{Name: "evidence"},
		{Name: "matched", Kind: model.KindInt},
		{Name: "of", Kind: model.KindInt},
		{Name: "verdict"},
		{Name: "owners"},
		{Name: "retention"},
		{Name: "readers"},
		{Name: "read", Kind: model.KindInt},
		{Name: "records", Kind: model.KindInt},
		{Name: "severity"},
		{Name: "lineage"},
	}
	report := table.Of(columns, rows, func(row api.Finding) table.Row {
		severity := ""
		if row.Problem != nil {
			severity = string(row.Severity)
		}
		return table.Row{
			table.Text(row.Topic),
			table.Text(row.Path),
			table.Text(string(row.Kind)),
			table.Text(row.Summary),
			table.Text(row.Evidence),
			model.Int(row.Matched),
			model.Int(row.Of),
			table.Text(string(row.Decision)),
			table.Text(strings.Join(row.Owners, ", ")),
			table.Text(RetentionText(&row.AuditedTopic)),
			table.Text(ReadersText(&row.AuditedTopic)),
			model.Int(row.Read),
			model.Int(row.Records),
			table.Text(severity),
			table.Text(DestinationsText(row.FlowsTo)),
		}
	})
	if len(rows) > len(result.Findings) {
		report.Notes = []string{"partial: its rows of the kind not_read say why"}
	}
	return report
}

// DestinationsText returns a text such as "flows to enriched:contact; may reach archive".
func DestinationsText(destinations []api.Destination) string {
	var sure, unsure []string
	for _, destination := range destinations {
		name := text.Join(":", destination.Dataset, destination.Field)
		if destination.Unsure {
			unsure = append(unsure, name)
		} else {
			sure = append(sure, name)
		}
	}

	var parts []string
	if len(sure) > 0 {
		parts = append(parts, "flows to "+strings.Join(sure, ", "))
	}
	if len(unsure) > 0 {
		parts = append(parts, "may reach "+strings.Join(unsure, ", "))
	}
	return strings.Join(parts, "; ")
}

// RetentionText says how long a topic keeps its records: "7d", "for ever" or "unknown".
func RetentionText(topic *api.AuditedTopic) string {
	// A longer time is a way to say for ever, and would not fit in a time.Duration.
	const century = 100 * 365 * 24 * time.Hour
	switch {
	case topic.RetentionMillis == nil:
		return "unknown"
	case *topic.RetentionMillis < 0 || *topic.RetentionMillis > century.Milliseconds():
		return "for ever"
	default:
		return text.Duration(time.Duration(*topic.RetentionMillis) * time.Millisecond)
	}
}

// ReadersText lists the groups that read a topic.
func ReadersText(topic *api.AuditedTopic) string {
	if topic.Readers == nil {
		return "unknown"
	}
	return cmp.Or(strings.Join(topic.Readers, ", "), "none known")
}
