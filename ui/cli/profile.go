package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"topiclens/model"
	"topiclens/model/diag"
	"topiclens/ui/api"
	"topiclens/ui/text"
)

const (
	// These are the widths of two columns of the table of fields.
	summaryWidth = 44
	shapeWidth   = 8
)

// strategies are the values of --strategy.
var strategies = []model.Strategy{model.Latest, model.Random, model.Stratified, model.Full}

// profileCommand measures the fields of a sample of a topic.
type profileCommand struct {
	*app
	read     readFlags
	sample   int64
	all      bool
	strategy string
	timeout  time.Duration
	asJSON   bool
}

func newProfileCommand(a *app) *cobra.Command {
	c := &profileCommand{app: a}
	command := &cobra.Command{
		Use:   "profile TOPIC",
		Short: "Measure the fields of a topic",
		Long: `Measure each field of a topic: its nulls, distinct values, range and commonest values.

It reads the newest 10,000 records unless you say otherwise. The second line of the
output says what the figures are true of.`,
		Example: `  topiclens profile rides.trips --demo
  topiclens profile rides.trips --demo --all --where 'plan = DAY' --json`,
		Args: oneArgument("TOPIC"),
		RunE: func(command *cobra.Command, args []string) error {
			selection, err := c.selection(command.Flags())
			if err != nil {
				return err
			}
			return c.run(command.Context(), args[0], selection)
		},
	}
	flags := command.Flags()
	c.read.register(flags)
	flags.Int64Var(&c.sample, "sample", 10_000, "read `N` records")
	flags.BoolVar(&c.all, "all", false, "read every record")
	flags.StringVar(&c.strategy, "strategy", string(model.Latest),
		"pick the sample by `STRATEGY`: latest, random, stratified or full; --since and --until imply stratified")
	registerDuration(flags, &c.timeout, "max-time", 0, "stop reading after this `DURATION`, such as 30s")
	flags.BoolVar(&c.asJSON, "json", false, "print JSON")
	return command
}

// selection checks the flags, and returns the sample that they choose.
func (c *profileCommand) selection(flags *pflag.FlagSet) (model.Selection, error) {
	strategy := model.Strategy(strings.ToLower(c.strategy))
	choosesSample := flags.Changed("sample") || flags.Changed("strategy")
	switch {
	case c.all && choosesSample:
		return model.Selection{}, usagef("--all reads every record, so it does not go with --sample or --strategy")
	case c.sample < 1:
		return model.Selection{}, usagef("--sample takes 1 or more").WithHint("--all reads every record")
	case !slices.Contains(strategies, strategy):
		return model.Selection{}, usagef("--strategy takes latest, random, stratified or full")
	}

	selection, err := c.read.selection(c.Now())
	if err != nil {
		return selection, err
	}
	selection.Timeout = c.timeout
	if c.all {
		selection.Strategy = model.Full
		return selection, nil
	}
	selection.Size = c.sample
	if flags.Changed("strategy") {
		selection.Strategy = strategy
	}
	return selection, nil
}

func (c *profileCommand) run(ctx context.Context, topic string, selection model.Selection) error {
	reader, err := c.read.openTopic(ctx, c.app, topic, openOptions{})
	if err != nil {
		return err
	}

	status := c.statusLine()
	showProgress := func(read int64) { status.show("read %s", text.Plural(read, "record")) }
	dataset, err := reader.Profile(ctx, selection, showProgress)
	status.clear()
	if err != nil {
		return err
	}

	var report diag.Report
	addSchemaProblems(&report, dataset)
	addSampleProblems(&report, &dataset.Profile.Sample)
	addTransactionProblem(&report, reader.Topic())

	if c.asJSON {
		err = printJSON(c.Stdout, api.NewProfile(dataset, c.pacer.FetchedBytes()))
	} else {
		err = c.print(dataset, selection)
	}
	c.noteOpenTransactions(topic, dataset.Profile.Sample.OpenTransactions)
	isWithheld := func(field model.FieldProfile) bool { return field.Withheld || field.Personal() != nil }
	if !c.read.reveal && slices.ContainsFunc(dataset.Profile.Fields, isWithheld) {
		c.say("personal data is withheld; --reveal shows it")
		for side, reason := range dataset.Profile.Unchecked {
			if reason != nil {
				c.say("all of the %s is withheld, because %s", model.Side(side), reason)
			}
		}
	}
	return c.finish(&report, err)
}

// addSampleProblems reports what a sample lacks. A limit that ended the read is a warning, and a failure is an error.
func addSampleProblems(report *diag.Report, sample *model.Sample) {
	log := &report.Warnings
	if sample.ReadFailed {
		log = &report.Failures
	}
	for _, reason := range sample.Partial {
		log.Add("partial sample: "+reason, "")
	}
	warnOfUnchecked(report, sample.Unchecked)
}

// warnOfUnchecked reports the offsets after --until that were not read, if there are any.
func warnOfUnchecked(report *diag.Report, offsets int64) {
	if offsets > 0 {
		report.Warnings.Add(text.Unchecked(offsets)+"; --all reads them", "")
	}
}

func (c *profileCommand) print(dataset *model.Dataset, selection model.Selection) error {
	now := c.Now()
	for _, line := range profileHeading(dataset, selection, now) {
		fmt.Fprintln(c.Stdout, text.Safe(line))
	}

	table := fieldTable(dataset.Profile, now)
	if table.isEmpty() {
		return nil
	}
	fmt.Fprintln(c.Stdout)
	if err := table.print(c.Stdout); err != nil {
		return err
	}
	for _, limit := range limitsReached(dataset.Profile) {
		fmt.Fprintln(c.Stdout, "capped:", limit)
	}
	return nil
}

// profileHeading returns the lines above the table: the topic, the sample, and the records that did not decode.
func profileHeading(dataset *model.Dataset, selection model.Selection, now time.Time) []string {
	value := &dataset.Value
	resolution := "schema " + text.Resolution(value.Method)
	if value.Method == model.Unresolved {
		resolution = "no schema"
	}
	name := dataset.Topic.Name
	lines := []string{
		text.Join(" · ", name, text.Format(value), text.Envelopes(value), text.Schemas(value), resolution),
		sampleLine(dataset, selection, now),
	}

	sample := &dataset.Profile.Sample
	if len(sample.Schemas) > 1 {
		for _, use := range sample.Schemas {
			name := text.SchemaName(&model.Schema{ID: use.ID, Subject: use.Subject, Version: use.Version})
			if name == "" {
				continue // The schema is inside its records, as in an Avro container, and has no subject or id.
			}
			share := text.Percent(use.Count, sample.Decoded, 0)
			lines = append(lines, fmt.Sprintf("  %s: %s (%s)", name, text.Plural(use.Count, "record"), share))
		}
	}
	for _, failure := range sample.Failures {
		records := text.Plural(failure.Count, "record")
		lines = append(lines, fmt.Sprintf("! %s: %s, first at %s", failure.Cause, records, failure.First[0]))
	}
	return lines
}

// sampleLine says what the profile covers, or why it covers nothing.
func sampleLine(dataset *model.Dataset, selection model.Selection, now time.Time) string {
	sample := &dataset.Profile.Sample
	switch {
	case sample.Read > 0:
		facts := append(text.SampleFacts(dataset, selection, now), text.Exactness(dataset.Profile))
		return text.Join(" · ", facts...)
	case len(sample.Partial) > 0:
		return "partial: stopped before any record was profiled"
	default:
		return text.WhyEmpty(&dataset.Topic, selection)
	}
}

func fieldTable(profile *model.Profile, now time.Time) *textTable {
	table := newTable(
		left("FIELD"), left("TYPE"), right("NULL"), right("DISTINCT"),
		left("RANGE OR TOP"), left("SHAPE"), left("FINDINGS"),
	)
	for i := range profile.Fields {
		field := profile.Fields[i].Guessed()
		if field.IsWrapper() {
			continue
		}
		counts, estimated := text.Shape(field)
		shape := text.Sparkline(counts, shapeWidth)
		if estimated {
			shape += "≈"
		}
		findings := slices.Concat(text.Alerts(field), text.Remarks(field))
		table.add(
			field.Path.String(),
			text.GuessedType(field, field.Type),
			text.Missing(field),
			text.Distinct(field),
			text.Summary(field, summaryWidth, now),
			shape,
			strings.Join(findings, "; "),
		)
	}
	return table
}

// limitsReached returns each limit that any field of a profile reached, once.
func limitsReached(profile *model.Profile) []string {
	var limits []string
	for i := range profile.Fields {
		limits = append(limits, profile.Fields[i].Caps...)
	}
	slices.Sort(limits)
	return slices.Compact(limits)
}
