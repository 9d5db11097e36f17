package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"topiclens/model"
	"topiclens/model/diag"
	"topiclens/profile"
	"topiclens/profile/query"
	"topiclens/schema/registry"
	"topiclens/ui/table"
	"topiclens/ui/text"
)

// terminalRows is how many rows a table has in a terminal, unless --limit says otherwise.
const terminalRows = 50

// queryCommand groups a topic's records and aggregates their fields.
type queryCommand struct {
	*app
	read       readFlags
	output     outputFlags
	spec       query.Spec
	by         []string
	aggregates []string
	sort       []string
	every      string
	latest     bool
	limit      int
}

func newQueryCommand(a *app) *cobra.Command {
	c := &queryCommand{app: a}
	command := &cobra.Command{
		Use:   "query TOPIC",
		Short: "Count and aggregate records by group",
		Long: `Count and aggregate records by group. It reads the whole topic, or the window and filter given.

Aggregates are count, and count, sum, avg, min, max, distinct or a percentile such as p95 of a field.
Rows come oldest first with --every, and otherwise by the first aggregate, largest first.

Groups may take 320 MiB, which holds more than two million. Past that, the query stops and says so.`,
		Example: `  topiclens query rides.trips --demo --by plan --agg 'count,sum(fare),p95(fare)'
  topiclens query rides.trips --demo --every 1h --by plan
  topiclens query rides.trips --demo --by @key --having 'count > 1'
  topiclens query rides.riders --demo --latest`,
		Args: oneArgument("TOPIC"),
		RunE: func(command *cobra.Command, args []string) error {
			hasDefaultLimit := c.output.isForPerson() && terminalWidth(c.Stdout) > 0
			if hasDefaultLimit && !command.Flags().Changed("limit") {
				c.limit = terminalRows
			}
			return c.run(command.Context(), args[0])
		},
	}
	flags := command.Flags()
	c.read.register(flags)
	c.output.register(command)
	flags.StringArrayVar(&c.by, "by", nil, "group by these `PATHS`, such as status,@key,@partition,@header.source")
	flags.StringArrayVar(&c.aggregates, "agg", nil,
		"give these `AGGREGATES`, such as 'count,sum(amount)' (default count)")
	flags.StringVar(&c.every, "every", "", "also group by periods of this `LENGTH`, such as 15m, 1h or 7d")
	flags.StringVar(&c.spec.Time, "time", "", "take the time for --every from this `PATH`, and not from the record")
	flags.StringVar(&c.spec.Having, "having", "", "only rows that match this `FILTER`, such as 'count > 1'")
	flags.BoolVar(&c.latest, "latest", false, "only the last record of each key; a tombstone removes its key")
	flags.StringArrayVar(&c.sort, "sort", nil, "sort by these `COLUMNS`, each with an optional asc or desc")
	flags.IntVar(&c.limit, "limit", 0,
		fmt.Sprintf("give only the first `N` rows, or all with 0 (default %d in a terminal, else all)", terminalRows))
	return command
}

// plan checks the flags that say what to compute.
func (c *queryCommand) plan() (*query.Plan, error) {
	if c.limit < 0 {
		return nil, usagef("--limit takes 0 or more")
	}
	spec := c.spec
	spec.By = strings.Join(c.by, ",")
	spec.Aggregates = strings.Join(c.aggregates, ",")
	spec.Sort = strings.Join(c.sort, ",")
	if c.every != "" {
		every, ok := model.ParseDuration(c.every)
		if !ok || every == 0 {
			return nil, usagef("--every: %q is not a length of time", c.every).WithHint("write it like 15m, 1h or 7d")
		}
		spec.Every = every
	}
	return query.Compile(spec, c.Now())
}

func (c *queryCommand) run(ctx context.Context, topic string) error {
	plan, err := c.plan()
	if err != nil {
		return err
	}
	selection, err := c.read.selection(c.Now())
	if err != nil {
		return err
	}
	selection.LastOfKey = c.latest

	c.setMemoryLimit(queryHeapBytes)
	reader, err := c.read.openTopic(ctx, c.app, topic, openOptions{})
	if err != nil {
		return err
	}
	result, err := c.compute(ctx, reader, plan, selection)
	if err != nil {
		return err
	}

	var report diag.Report
	// The run has made the quick profile already.
	if dataset, err := reader.QuickProfile(ctx); err == nil {
		addSchemaProblems(&report, dataset)
	}
	addTransactionProblem(&report, reader.Topic())
	addQueryProblems(&report, &result.Coverage)

	err = c.write(ctx, result, reader.Topic())
	c.noteOpenTransactions(topic, result.Coverage.OpenTransactions)
	if !c.read.reveal && result.HasMasked() {
		c.say("personal data is shown as %s; --reveal shows it", model.Mask)
	}
	return c.finish(&report, err)
}

func (c *queryCommand) compute(
	ctx context.Context, reader *profile.TopicReader, plan *query.Plan, selection model.Selection,
) (*query.Result, error) {
	status := c.statusLine()
	defer status.clear()
	showProgress := func(scanned, offsets int64) { status.show("read %s", text.Percent(scanned, offsets, 0)) }

	run, err := query.Prepare(ctx, reader, plan, query.Options{Selection: selection, Progress: showProgress})
	if err != nil {
		return nil, err
	}
	if err := run.Read(ctx); err != nil {
		return nil, err
	}
	return run.Result(plan.Order(), c.limit), nil
}

// write gives the result in the forms that the flags ask for. Each streams, since there can be millions of rows.
func (c *queryCommand) write(ctx context.Context, result *query.Result, topic *model.Topic) error {
	heading := queryHeading(result, topic, c.Now())
	if c.output.isForPerson() {
		return printQuery(c.Stdout, heading, result)
	}
	if c.output.wantsTable() {
		if err := c.writeTable(ctx, &c.output, table.OfQuery(result)); err != nil {
			return err
		}
	}
	if c.output.asJSON {
		return printQueryJSON(c.Stdout, result, topic)
	}
	c.say("%s", heading)
	return nil
}

// addQueryProblems reports what a result lacks. A record that does not decode
// is only a warning, unless the registry was down: then another run may decode it.
func addQueryProblems(report *diag.Report, coverage *query.Coverage) {
	for _, reason := range coverage.Partial {
		report.Failures.Add(reason, "")
	}
	for _, failure := range coverage.Failures {
		log := &report.Warnings
		if errors.Is(failure.Err, registry.ErrUnavailable) {
			log = &report.Failures
		}
		err := fmt.Errorf("%s left out: %w", text.Plural(failure.Count, "record"), failure.Err)
		log.AddError(err, "first at "+failure.First.String())
	}
	for _, warning := range text.QueryWarnings(coverage) {
		report.Warnings.Add(warning, "")
	}
}
