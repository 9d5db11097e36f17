package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"topiclens/model"
	"topiclens/model/diag"
	"topiclens/model/disk"
	"topiclens/profile"
	"topiclens/profile/contract"
	"topiclens/profile/filter"
	"topiclens/ui/api"
	"topiclens/ui/session"
	"topiclens/ui/text"
)

// contractCheckCommand checks topics against contracts.
type contractCheckCommand struct {
	*app
	read   readFlags
	all    bool
	asJSON bool
	junit  string
	// decodingFlags repeat those that were given, for the commands that show offenders.
	decodingFlags []string
}

func newContractCheckCommand(a *app) *cobra.Command {
	c := &contractCheckCommand{app: a}
	command := &cobra.Command{
		Use:   "check FILE|FOLDER...",
		Short: "Check topics against contracts",
		Long: `Check every record of the last day against contracts in the Open Data Contract Standard 3.

An object's physicalName is its topic. The connection comes from the flags, never from the file.
The exit code is 1 if a rule fails or cannot be judged. With --sink, the results also go to DataHub.`,
		Example: `  topiclens contract check trips.yaml --demo
  topiclens contract check contracts/ -b kafka:9092 --since 2h --junit report.xml`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return usagef("check takes a FILE or a FOLDER of contracts").
					WithHint("`topiclens contract suggest` drafts one")
			}
			return nil
		},
		RunE: func(command *cobra.Command, args []string) error {
			c.decodingFlags = givenDecodingFlags(command.Flags())
			return c.run(command.Context(), args)
		},
	}
	flags := command.Flags()
	c.read.register(flags)
	flags.BoolVar(&c.all, "all", false, "check every record, and not just those of the last day")
	flags.BoolVar(&c.asJSON, "json", false, "print JSON")
	flags.StringVar(&c.junit, "junit", "", "also write a JUnit report to this `FILE`")
	flags.Lookup("reveal").Usage = "add --reveal to the commands that show offenders"
	return command
}

// givenDecodingFlags returns the flags that say how records are decoded and masked, as they were given.
func givenDecodingFlags(flags *pflag.FlagSet) []string {
	var words []string
	names := []string{"format", "schema", "message", "key-format", "key-schema", "key-message", "id-bytes"}
	for _, name := range names {
		if !flags.Changed(name) {
			continue
		}
		values := []string{flags.Lookup(name).Value.String()}
		if list, isList := flags.Lookup(name).Value.(pflag.SliceValue); isList {
			values = list.GetSlice()
		}
		for _, value := range values {
			words = append(words, "--"+name, value)
		}
	}
	if reveal, _ := flags.GetBool("reveal"); reveal {
		words = append(words, "--reveal")
	}
	return words
}

func (c *contractCheckCommand) run(ctx context.Context, names []string) error {
	window, err := c.read.selection(c.Now())
	if err != nil {
		return err
	}
	if !c.all && !window.HasTimeWindow() {
		window.Since = c.Now().Add(-contract.DefaultWindow).Truncate(time.Second)
	}
	overrides, err := session.CompileOverrides(c.read.decoding)
	if err != nil {
		return err
	}
	contracts, unreadable := contract.Load(contract.Find(names), disk.Read)
	for _, loaded := range contracts {
		c.warn(loaded.Warnings...)
	}

	var opened *session.Session
	var reports []*contract.Report
	if len(contracts) > 0 {
		c.tuneForScan()
		opened, reports, err = c.checkAll(ctx, contracts, window, profile.ReadOptions{Overrides: overrides})
		if err != nil {
			return err
		}
	}

	err = c.write(unreadable, reports)
	if opened != nil && c.target.Sink != "" {
		err = diag.First(err, c.send(ctx, opened, reports))
	}
	if len(unreadable) > 0 || slices.ContainsFunc(reports, (*contract.Report).FailsCheck) {
		return diag.First(err, errReported)
	}
	return err
}

// checkAll returns a report for each topic. If the cluster cannot be reached, the session is nil and
// every rule has that error, so that a CI system finds a report of this run and not that of the last one.
func (c *contractCheckCommand) checkAll(
	ctx context.Context, contracts []*contract.Contract, window model.Selection, options profile.ReadOptions,
) (*session.Session, []*contract.Report, error) {
	opened, openErr := c.open(ctx, openOptions{exports: true})
	if errors.Is(openErr, diag.Usage) {
		return nil, nil, openErr
	}

	var reports []*contract.Report
	byTopic := contract.ByTopic(contracts)
	status := c.statusLine()
	defer status.clear()
	for _, topic := range slices.Sorted(maps.Keys(byTopic)) {
		if openErr != nil {
			reports = append(reports, contract.Unread(topic, byTopic[topic], openErr))
			continue
		}
		reports = append(reports, contract.CheckByName(ctx, opened.Engine, options, contract.Request{
			Objects:  byTopic[topic],
			Window:   window,
			Progress: func(read int64) { status.show("%s: read %s", topic, text.Plural(read, "record")) },
		}))
	}
	return opened, reports, ctx.Err()
}

// write prints the results, and writes the JUnit report.
func (c *contractCheckCommand) write(unreadable []contract.Unreadable, reports []*contract.Report) error {
	check := api.NewContractCheck(unreadable, reports, c.offendersCommand)
	var err error
	if c.asJSON {
		err = printJSON(c.Stdout, check)
	}
	for i, report := range reports {
		if !c.asJSON {
			err = diag.First(err, c.print(report, i == 0))
		}
		c.sayProblems(report)
	}
	for _, file := range unreadable {
		c.say("error: %s", file.Err)
	}
	if len(reports) > 0 {
		c.say("%s", text.RuleCounts(reports...))
	}

	if c.junit == "" {
		return err
	}
	report, junitErr := check.JUnit()
	if junitErr == nil {
		junitErr = disk.Write(c.junit, report, disk.Shared)
	}
	return diag.First(err, junitErr)
}

// sayProblems says once what kept all of a topic's rules from being judged.
func (c *contractCheckCommand) sayProblems(report *contract.Report) {
	coverage := &report.Coverage
	switch {
	case coverage.Err != nil:
		c.say("error: %s: %s", report.Topic, coverage.Err)
	case !coverage.IsComplete():
		c.say("error: %s: not every record was read: %s", report.Topic, text.Join("; ", coverage.Partial...))
	case coverage.Records == 0 && coverage.Selection.HasTimeWindow():
		c.say("error: %s has no records in the window; --since widens it, and --all checks the whole topic",
			report.Topic)
	}
	c.noteOpenTransactions(report.Topic, report.OpenTransactions)
}

// print writes a table of a topic's rules, and then the details of those that did not pass.
func (c *contractCheckCommand) print(report *contract.Report, isFirst bool) error {
	const widestRule = 70
	if !isFirst {
		fmt.Fprintln(c.Stdout)
	}
	fmt.Fprintf(c.Stdout, "%s · %s\n\n", text.Safe(report.Topic), text.Join(" · ", text.CheckFacts(report, c.Now())...))

	table := newTable(left("STATUS"), left("FIELD"), left("RULE"), right("VIOLATIONS"), left("FIRST"), left("EXPECTS"))
	for _, result := range report.Results {
		var violations, first string
		if result.First != nil {
			first = result.First.String()
		}
		if result.First != nil || result.Status == contract.Passed {
			violations = text.Count(result.Violations)
		}
		rule := result.Rule
		expects := text.Fit(rule.Expects, widestRule)
		table.add(string(result.Status), rule.Field(), rule.Name(), violations, first, expects)
	}
	err := table.print(c.Stdout)

	wasRead := report.Coverage.IsComplete() && report.Coverage.Records > 0
	for i := range report.Results {
		result := &report.Results[i]
		// What kept the topic from being read is said once, and not for each rule.
		isAboutTheRead := result.Status == contract.Error && !wasRead && !result.Rule.IsMiswritten()
		if result.Status == contract.Passed || isAboutTheRead {
			continue
		}
		fmt.Fprintf(c.Stdout, "\n%s: %s\n", result.Status, text.Safe(result.Rule.Sentence()))
		fmt.Fprintf(c.Stdout, "  %s\n", text.Safe(result.Finding()))
		if command := c.offendersCommand(report, result); command != "" {
			fmt.Fprintf(c.Stdout, "  %s\n", text.Safe(command))
		}
	}
	return err
}

// offendersCommand returns the command that prints the records which break a rule, or "" if no record does.
func (c *contractCheckCommand) offendersCommand(report *contract.Report, result *contract.Result) string {
	if !result.Status.IsBroken() || result.Where == "" {
		return ""
	}
	window := report.Coverage.Selection
	words := []string{"topiclens", "records", report.Topic, "--all"}
	if !window.Since.IsZero() && !result.IsBeforeWindow {
		words = append(words, "--since", window.Since.UTC().Format(time.RFC3339Nano))
	}
	if !window.Until.IsZero() {
		words = append(words, "--until", window.Until.UTC().Format(time.RFC3339Nano))
	}
	for _, partition := range window.Partitions {
		words = append(words, "-p", strconv.Itoa(int(partition)))
	}
	words = append(words, "--where", filter.And(window.Where, result.Where))
	return text.ShellLine(slices.Concat(words, c.decodingFlags, c.target.shareable()))
}

// send gives the contracts and their results to the sink.
func (c *contractCheckCommand) send(ctx context.Context, opened *session.Session, reports []*contract.Report) error {
	outcome, err := opened.Exporter.SendChecks(ctx, opened.Recipe.Sink, reports)
	c.warn(outcome.Warnings...)
	for _, failure := range outcome.Failures {
		err = diag.First(err, failure.Err)
	}
	if err != nil {
		return fmt.Errorf("--sink: %w", err)
	}
	c.say("%s", describeWritten(outcome))
	return nil
}
