package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"topiclens/model"
	"topiclens/model/diag"
	"topiclens/profile"
	"topiclens/profile/activity"
	"topiclens/profile/history"
	"topiclens/ui/api"
	"topiclens/ui/text"
)

const (
	// defaultRateInterval is how often a consumer commits by default. A shorter interval may see no commit.
	defaultRateInterval = 5 * time.Second
	minRateInterval     = 2 * time.Second
)

// describeCommand prints all that is known about one topic.
type describeCommand struct {
	*app
	asJSON bool
	// over is the time between the two readings from which rates are measured, or 0 for no rates.
	over time.Duration
}

func newDescribeCommand(a *app) *cobra.Command {
	c := &describeCommand{app: a}
	command := &cobra.Command{
		Use:   "describe TOPIC",
		Short: "Say what a topic is for, who owns it, how busy it is and how it is set up",
		Long: `Say what a topic is for, who owns it, how busy it is and how it is set up.

Rates and trends are estimates: the offsets are read twice, and --over sets the time between.`,
		Example: `  topiclens describe rides.trips --demo
  topiclens describe rides.trips --demo --over 0 --json`,
		Args: oneArgument("TOPIC"),
		RunE: func(command *cobra.Command, args []string) error { return c.run(command.Context(), args[0]) },
	}
	flags := command.Flags()
	flags.BoolVar(&c.asJSON, "json", false, "print JSON")
	registerDuration(flags, &c.over, "over", defaultRateInterval,
		"measure rates over this `DURATION`; 0 leaves them out")
	return command
}

func (c *describeCommand) run(ctx context.Context, topic string) error {
	measuresRates := c.over != 0
	if measuresRates && c.over < minRateInterval {
		return usagef("--over takes %s or more, or 0 for no rates", minRateInterval)
	}
	opened, err := c.open(ctx, openOptions{history: true, demoTraffic: measuresRates})
	if err != nil {
		return err
	}

	var report diag.Report
	descriptions := opened.Exporter.Descriptions()
	// The second error is the local store's, which saveToHistory meets again and reports.
	fileErr, _ := descriptions.Load()
	report.Failures.AddError(fileErr, "")

	if measuresRates && terminalWidth(c.Stderr) > 0 {
		c.say("measuring rates for %s; --over 0 leaves them out", c.over)
	}
	observedAt := c.Now()
	details, err := activity.Describe(ctx, opened.Engine, topic, c.over)
	if details == nil || ctx.Err() != nil {
		return err
	}
	report.Add(diag.First(err, details.Activity.Err), topic)
	report.Add(details.Topic.Configs.Err, topic)
	report.Add(details.GroupsErr, topic)
	addSchemaProblems(&report, details.Dataset)
	addTransactionProblem(&report, &details.Topic)
	report.Warnings.AddError(details.Topic.Size.Err, "")
	report.Warnings.AddError(details.Activity.Compatibility.Err, "")

	firstSeen, err := saveToHistory(ctx, opened.Engine, details.Dataset, observedAt)
	report.Warnings.AddError(err, "")

	about := descriptions.About(details.Dataset)
	cluster := opened.Engine.History().Cluster()
	if c.asJSON {
		err = printJSON(c.Stdout, api.NewTopicDetails(details, about, cluster, firstSeen))
	} else {
		err = c.print(details, about, cluster, firstSeen)
	}
	return c.finish(&report, err)
}

// saveToHistory adds an observation of a topic to the history, and returns when the topic was first seen.
func saveToHistory(
	ctx context.Context, engine *profile.Engine, dataset *model.Dataset, at time.Time,
) (firstSeen time.Time, err error) {
	var observation history.Batch
	observation.Add(at, dataset)
	_, saveErr := engine.SaveHistory(ctx, &observation)

	timeline, readErr := engine.History().Timeline(dataset.Topic.Name)
	return timeline.FirstSeen, diag.First(saveErr, readErr)
}

func (c *describeCommand) print(
	details *activity.TopicDetails, about model.About, cluster string, firstSeen time.Time,
) error {
	const missing = "! none"
	printLabelled(c.Stdout, "topic", details.Topic.Name)
	printLabelled(c.Stdout, "description", text.SafeLines(cmp.Or(about.Description, missing))...)
	printLabelled(c.Stdout, "owners", cmp.Or(strings.Join(about.Owners, ", "), missing))
	if len(about.Tags) > 0 {
		printLabelled(c.Stdout, "tags", strings.Join(about.Tags, ", "))
	}

	basic, runtime := text.Facts(details, firstSeen, c.Now(), "-")
	fmt.Fprintln(c.Stdout)
	printLabelled(c.Stdout, "cluster", cluster)
	for _, fact := range basic {
		printLabelled(c.Stdout, fact.Label, fact.Value)
	}

	fmt.Fprintln(c.Stdout)
	for _, fact := range runtime {
		printLabelled(c.Stdout, fact.Label, fact.Value)
	}
	printLabelled(c.Stdout, "lag", text.GroupLags(details)...)
	printLabelled(c.Stdout, "transactions", text.OpenTransactions(details.Topic.OpenTransactions(), c.Now())...)
	printLabelled(c.Stdout, "replicas", text.ReplicationProblems(&details.Topic)...)

	return c.printSettings(details.Topic.Configs.Value)
}

func (c *describeCommand) printSettings(settings []model.Config) error {
	if len(settings) == 0 {
		return nil
	}
	table := newTable(left("SETTING"), left("VALUE"), left(""))
	for _, setting := range text.OverridesFirst(settings) {
		note := text.Setting(setting)
		if setting.Override {
			note = text.Join(" ", note, "(override)")
		}
		table.add(setting.Name, setting.Value, note)
	}
	fmt.Fprintln(c.Stdout)
	return table.print(c.Stdout)
}

// printLabelled writes one line for each value, with the label in front of the first.
func printLabelled(w io.Writer, label string, values ...string) {
	for _, value := range values {
		fmt.Fprintf(w, "%-15s%s\n", label, text.Safe(value))
		label = ""
	}
}
