package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"topiclens/model"
	"topiclens/model/diag"
	"topiclens/model/task"
	"topiclens/profile"
	"topiclens/profile/scan"
	"topiclens/ui/table"
	"topiclens/ui/text"
)

// recordsCommand prints the records of some topics as JSON lines, or gives them as a table.
type recordsCommand struct {
	*app
	read   readFlags
	output outputFlags
	count  int64
	offset int64
	all    bool
	follow bool
	latest bool
	// order is sort once it is parsed, or nil if the records are not sorted.
	sort  string
	order *profile.Order
}

func newRecordsCommand(a *app) *cobra.Command {
	c := &recordsCommand{app: a}
	command := &cobra.Command{
		Use:   "records TOPIC...",
		Short: "Print decoded records as JSON lines",
		Long: `Print decoded records as JSON lines. By default it prints the newest ten.

With --offset or --since it prints all records from there on, or only the first N with -n.
With --latest it prints the last record of every key, or only the newest N of those with -n.

With --csv or --save, each field is a column that is named by its path.

With several topics, each record names its topic, and -n counts over all of them.`,
		Example: `  topiclens records rides.trips --demo -n 3
  topiclens records rides.trips --demo -p 1 --offset 40 -n 1
  topiclens records app.feedback --demo --all --where @error
  topiclens records rides.trips --demo --all --save trips.parquet`,
		Args: someArguments("TOPIC"),
		RunE: func(command *cobra.Command, args []string) error {
			selection, err := c.selection(command.Flags())
			if err != nil {
				return err
			}
			if err := c.parseOrder(args); err != nil {
				return err
			}
			return c.run(command.Context(), args, selection)
		},
	}
	flags := command.Flags()
	c.read.register(flags)
	c.output.registerTable(command)
	command.Flags().Bool("json", false, "print JSON lines, as is the default")
	command.MarkFlagsMutuallyExclusive("json", "csv")
	command.MarkFlagsMutuallyExclusive("json", "save")
	flags.Int64VarP(&c.count, "count", "n", 10, "print `N` records")
	flags.Int64VarP(&c.offset, "offset", "o", 0, "start at this `OFFSET` of each partition")
	flags.BoolVar(&c.all, "all", false, "print every record")
	flags.BoolVar(&c.latest, "latest", false, "print the last record of each key, unless that is a tombstone")
	flags.StringVar(&c.sort, "sort", "", "print the first -n of all records by this `PATH`, which desc may follow")
	flags.BoolVarP(&c.follow, "follow", "f", false, "keep printing new records until interrupted")
	return command
}

// selection checks the flags, and returns the records that they choose.
func (c *recordsCommand) selection(flags *pflag.FlagSet) (model.Selection, error) {
	selection, err := c.read.selection(c.Now())
	if err != nil {
		return selection, err
	}

	hasCount := flags.Changed("count")
	hasStart := flags.Changed("offset") || c.read.since != ""
	switch {
	case c.count < 0 || c.offset < 0:
		return selection, usagef("-n and --offset take 0 or more")
	case c.all && hasCount:
		return selection, usagef("--all prints every record, so it does not go with -n")
	case c.follow && c.latest:
		return selection, usagef("--follow does not go with --latest: any record could be replaced by the next")
	case c.follow && c.read.until != "":
		return selection, usagef("--follow does not go with --until")
	case c.follow && c.output.wantsTable():
		return selection, usagef("--follow does not go with --csv or --save: the last record may add a column").
			WithHint("follow the JSON lines, or choose a window with --since")
	case c.follow && hasCount && hasStart:
		return selection, usagef("with --offset or --since, -n would leave a gap before what --follow prints").
			WithHint("drop one of them")
	}

	selection.Offset = c.offset
	selection.LastOfKey = c.latest
	selection.Strategy = model.Latest
	if hasStart {
		selection.Strategy = model.Full
	}
	// Without a size, a selection has no limit.
	readsToEnd := (hasStart || c.latest) && !hasCount
	if !c.all && !readsToEnd {
		selection.Size = c.count
	}
	return selection, nil
}

func (c *recordsCommand) run(ctx context.Context, names []string, selection model.Selection) error {
	var report diag.Report
	topics, err := c.openTopics(ctx, names, &report)
	if err != nil {
		return err
	}

	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	printer := &recordPrinter{out: bufio.NewWriterSize(c.Stdout, 64<<10), stop: stop, report: &report}
	if c.output.wantsTable() {
		printer.table = table.NewRecords()
		defer printer.table.Close()
	}

	// "-n 0 --follow" prints only new records.
	if c.count > 0 {
		if err := c.printExisting(ctx, topics, selection, printer); err != nil {
			return err
		}
	}
	if printer.table != nil {
		if err := c.writeTable(ctx, &c.output, printer.table.Table()); err != nil {
			return err
		}
	}
	for _, topic := range topics {
		c.noteOpenTransactions(topic.Topic().Name, topic.Topic().OpenTransactions(selection.Partitions...))
	}
	if printer.masked {
		c.say("personal data is shown as %s; --reveal shows it", model.Mask)
	}

	// The problems so far are said now, because following has no end. They do not stop it.
	err = c.finish(&report, nil)
	if !c.follow {
		return err
	}
	var following task.Group
	for _, topic := range topics {
		following.Go(func() error {
			// Following is not meant to end, so the user must not be left with some of the topics unawares.
			defer stop(nil)
			return c.printNew(ctx, topic, selection, printer)
		})
	}
	return following.Wait()
}

// printExisting prints the selected records that the topics have now. The newest or the first
// few of several topics come in order of time. Without such a count, one topic follows another.
func (c *recordsCommand) printExisting(
	ctx context.Context, topics []recordTopic, selection model.Selection, printer *recordPrinter,
) error {
	mustMerge := len(topics) > 1 && selection.Size > 0
	var merged []labelledRecord
	for _, topic := range topics {
		emit := func(record *model.View) { printer.print(topic.label, record) }
		if mustMerge {
			emit = func(record *model.View) { merged = append(merged, labelledRecord{topic.label, record}) }
		}

		coverage := c.readRecords(ctx, topic, selection, emit)
		isFatal := topic.label == "" || ctx.Err() != nil
		if coverage.Err != nil && isFatal {
			return diag.First(printer.flush(), coverage.Err)
		}
		printer.report.Failures.AddError(coverage.Err, topic.label)
		for _, reason := range coverage.Partial {
			printer.report.Failures.Add(reason, topic.label)
		}
		warnOfUnchecked(printer.report, coverage.Unchecked)
		for _, warning := range text.KeyWarnings(coverage.Keys) {
			printer.report.Warnings.Add(warning, topic.label)
		}
		merged = keepByTime(merged, selection)
	}

	for _, record := range merged {
		printer.print(record.topic, record.View)
	}
	if err := printer.flush(); err != nil {
		return err
	}
	if printer.printed == 0 && !c.follow {
		for _, topic := range topics {
			c.say("%s", topic.labelled(text.WhyEmpty(topic.Topic(), selection)))
		}
	}
	return nil
}

// labelledRecord is a record of one of several topics.
type labelledRecord struct {
	topic string
	*model.View
}

// keepByTime sorts records by time, and keeps as many of the newest or of the first as the selection asks for.
func keepByTime(records []labelledRecord, selection model.Selection) []labelledRecord {
	slices.SortStableFunc(records, func(a, b labelledRecord) int { return cmp.Compare(a.Millis, b.Millis) })
	count := int(min(int64(len(records)), selection.Size))
	if selection.Strategy == model.Full {
		return records[:count]
	}
	return records[len(records)-count:]
}

// printNew prints records as they arrive, until the context ends. It says when an outage begins and ends.
func (c *recordsCommand) printNew(
	ctx context.Context, topic recordTopic, selection model.Selection, printer *recordPrinter,
) error {
	reader := topic.TopicReader
	emit := func(record *model.View) { printer.print(topic.label, record) }
	wasFailing := false
	afterPoll := func(poll scan.Poll) {
		failing := poll.Err != nil
		if failing && !wasFailing {
			c.warn(topic.labelled(poll.Err.Error() + "; trying again"))
		}
		if wasFailing && !failing {
			c.say("%s", topic.labelled("reading again"))
		}
		wasFailing = failing

		if err := printer.flush(); err != nil {
			printer.stop(err)
		}
	}
	followErr := reader.Follow(ctx, selection, emit, afterPoll)
	for {
		replaced, isReplaced := errors.AsType[*scan.ReplacedError](followErr)
		if !isReplaced {
			break
		}
		c.warn(replaced.Error() + "; reading the new one from its start")
		reader = reader.OpenReplacement(ctx, replaced.Topic)
		if err := reader.SaveReplacement(ctx); err != nil {
			c.warn(err.Error())
		}
		followErr = reader.Follow(ctx, selection, emit, afterPoll)
	}
	// An interrupt is how following ends, even one that comes before the first poll.
	if errors.Is(followErr, context.Canceled) {
		followErr = nil
	}
	flushErr := printer.flush()
	return diag.First(followErr, flushErr)
}
