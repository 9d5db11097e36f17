package cli

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"time"

	"github.com/spf13/cobra"

	"topiclens/model/diag"
	"topiclens/profile/change"
	"topiclens/ui/api"
	"topiclens/ui/table"
	"topiclens/ui/text"
)

// changesCommand finds the moments at which a topic's records changed.
type changesCommand struct {
	*app
	read     readFlags
	maxBytes string
	output   outputFlags
}

func newChangesCommand(a *app) *cobra.Command {
	c := &changesCommand{app: a}
	command := &cobra.Command{
		Use:   "changes TOPIC [FIELD]",
		Short: "Find when the records of a topic changed, and why",
		Long: `Find the moments at which a field went null, changed its scale or type, or gained or
lost a value, and those at which records stopped decoding or the volume changed.

Each change comes with what sets the affected records apart, such as a header or a
partition. It needs no history: the topic's own records are compared over time.`,
		Example: `  topiclens changes rides.unlocks --demo
  topiclens changes orders amount --since 2d --json`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) < 1 || len(args) > 2 {
				return usagef("changes takes a TOPIC, and may take one FIELD")
			}
			return nil
		},
		RunE: func(command *cobra.Command, args []string) error {
			var field string
			if len(args) > 1 {
				field = args[1]
			}
			return c.run(command.Context(), args[0], field)
		},
	}
	c.read.register(command.Flags())
	command.Flags().StringVar(&c.maxBytes, "max-bytes", text.Transferred(change.DefaultMaxBytes),
		"sample a topic so as to fetch no more than this `SIZE`, such as 2GB; 0 is no limit")
	c.output.register(command)
	return command
}

func (c *changesCommand) run(ctx context.Context, topic, field string) error {
	selection, windowErr := c.read.selection(c.Now())
	maxBytes, sizeErr := parseMaxBytes(c.maxBytes)
	if err := diag.First(windowErr, sizeErr); err != nil {
		return err
	}
	c.setMemoryLimit(changesHeapBytes)
	reader, err := c.read.openTopic(ctx, c.app, topic, openOptions{})
	if err != nil {
		return err
	}

	status := c.statusLine()
	result, err := change.Find(ctx, reader, change.Options{
		Selection: selection,
		Field:     field,
		MaxBytes:  cmp.Or(maxBytes, math.MaxInt64),
		Progress:  func(read int64) { status.show("read %s", text.Plural(read, "record")) },
	})
	status.clear()
	if err != nil {
		return err
	}

	var report diag.Report
	addSampleProblems(&report, &result.Sample)
	addTransactionProblem(&report, reader.Topic())
	err = c.writeOutput(ctx, &c.output, output{
		json:  func() any { return api.NewChanges(result) },
		table: func() *table.Table { return table.Changes(result.Changes) },
		print: func() error { return c.print(result) },
	})
	c.noteOpenTransactions(topic, result.Sample.OpenTransactions)
	return c.finish(&report, err)
}

func (c *changesCommand) print(result *change.Result) error {
	now := c.Now()
	heading := append([]string{result.Topic.Name}, text.ChangeCoverage(result, now)...)
	fmt.Fprintln(c.Stdout, text.Safe(text.Join(" · ", heading...)))
	if len(result.Changes) == 0 {
		fmt.Fprintln(c.Stdout, text.NoChanges(result))
	}
	for i := range result.Changes {
		if err := c.printChange(&result.Changes[i], now); err != nil {
			return err
		}
	}
	return nil
}

func (c *changesCommand) printChange(found *change.Change, now time.Time) error {
	fmt.Fprintf(c.Stdout, "\n! %s\n", text.Safe(text.ChangedField(found)+": "+text.ChangeSentence(found, now)))
	if len(found.Causes) == 0 {
		fmt.Fprintln(c.Stdout, "  "+text.NoCauses)
		return nil
	}
	causes := newTable(left("  WHAT SETS THOSE RECORDS APART"), right("AMONG THEM"), right("AMONG THE REST"))
	for _, cause := range found.Causes {
		causes.add("  "+cause.Filter(), text.Share(cause.Share), text.Share(cause.Baseline))
	}
	return causes.print(c.Stdout)
}
