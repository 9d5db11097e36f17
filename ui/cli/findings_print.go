package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"topiclens/ui/api"
	"topiclens/ui/findings"
	"topiclens/ui/table"
	"topiclens/ui/text"
)

// write saves and prints an audit, as the flags ask.
func (c *findingsCommand) write(ctx context.Context, result *api.Findings) error {
	err := c.writeOutput(ctx, &c.output, output{
		json:  func() any { return result },
		table: func() *table.Table { return findings.Table(result) },
		print: func() error { return c.print(result) },
	})
	if err == nil && !c.output.asJSON {
		c.say("%s", auditSummary(result))
	}
	return err
}

// auditSummary returns a line such as "12 findings in 59 topics; read 80,112 of 412,007 records".
func auditSummary(result *api.Findings) string {
	var read, records int64
	for _, topic := range result.Topics {
		read += topic.Read
		records += topic.Records
	}
	return fmt.Sprintf("%s in %s; read %s of at most %s",
		text.Plural(len(result.Findings), "finding"), text.Plural(len(result.Topics), "topic"),
		text.Count(read), text.Plural(records, "record"))
}

// printProblem writes a finding about the cluster's health, with its evidence and the command that shows its records.
func (c *findingsCommand) printProblem(finding *api.Finding) {
	const indent = "    "
	fmt.Fprintln(c.Stdout, text.Safe(fmt.Sprintf("%s %s  %s  %s",
		text.SeverityGlyph(finding.Severity), finding.Kind, finding.Topic, finding.Summary)))
	fmt.Fprintln(c.Stdout, indent+text.Safe(finding.Evidence))
	fmt.Fprintln(c.Stdout, indent+text.Safe(text.Join(" ", finding.Command, text.ShellLine(c.target.shareable()))))
	fmt.Fprintln(c.Stdout)
}

// print writes the problems of the cluster's health, and then each topic as a heading with its findings below it.
func (c *findingsCommand) print(result *api.Findings) error {
	rest := result.Findings
	for len(rest) > 0 && rest[0].Problem != nil {
		c.printProblem(&rest[0])
		rest = rest[1:]
	}
	for len(rest) > 0 {
		topic := rest[0].AuditedTopic
		end := slices.IndexFunc(rest, func(finding api.Finding) bool { return finding.Topic != topic.Topic })
		if end < 0 {
			end = len(rest)
		}

		fmt.Fprintln(c.Stdout, text.Safe(text.Join(" · ",
			topic.Topic,
			"owners: "+cmp.Or(strings.Join(topic.Owners, ", "), "none"),
			"retention: "+findings.RetentionText(&topic),
			"readers: "+findings.ReadersText(&topic),
			"read "+text.Count(topic.Read)+" of "+text.Count(topic.Records),
		)))
		rows := newTable(left(""), left("FIELD"), left("KIND"), left("LOOKS LIKE"), right("MATCHED"), left("EVIDENCE"))
		for _, finding := range rest[:end] {
			matched := "-"
			if finding.Matched > 0 {
				matched = text.Count(finding.Matched) + " of " + text.Count(finding.Of)
			}
			destinations := findings.DestinationsText(finding.FlowsTo)
			evidence := text.Join(" · ", string(finding.Decision), finding.Evidence, destinations)
			rows.add("", cmp.Or(finding.Path, "-"), string(finding.Kind), finding.Summary, matched, evidence)
		}
		if err := rows.print(c.Stdout); err != nil {
			return err
		}
		fmt.Fprintln(c.Stdout)
		rest = rest[end:]
	}
	return nil
}
