package cli

import (
	"context"

	"github.com/spf13/cobra"

	"topiclens/model"
	"topiclens/model/diag"
	"topiclens/profile"
	"topiclens/profile/contract"
	"topiclens/ui/session"
	"topiclens/ui/text"
)

func newContractCommand(a *app) *cobra.Command {
	return family("contract", "Draft a data contract for a topic, and check topics against contracts",
		newSuggestCommand(a), newContractCheckCommand(a))
}

// suggestCommand prints a contract that a topic's records suggest.
type suggestCommand struct {
	*app
	read   readFlags
	sample int64
	all    bool
}

func newSuggestCommand(a *app) *cobra.Command {
	c := &suggestCommand{app: a}
	command := &cobra.Command{
		Use:   "suggest TOPIC",
		Short: "Print a contract that the topic's records suggest",
		Long: `Print a contract in the Open Data Contract Standard 3.1, with the rules that the topic's records suggest.

Learn from a time when the topic was healthy. The contract never holds a personal value.`,
		Example: `  topiclens contract suggest rides.trips --demo > trips.yaml
  topiclens contract suggest rides.trips --demo --since 2d --until 1d`,
		Args: oneArgument("TOPIC"),
		RunE: func(command *cobra.Command, args []string) error {
			if c.all && command.Flags().Changed("sample") {
				return usagef("--all reads every record, so it does not go with --sample")
			}
			return c.run(command.Context(), args[0])
		},
	}
	flags := command.Flags()
	c.read.register(flags)
	flags.Int64Var(&c.sample, "sample", contract.DefaultSample,
		"learn from at most `N` records, spread over the window")
	flags.BoolVar(&c.all, "all", false, "learn from every record")
	_ = flags.MarkHidden("reveal")
	return command
}

func (c *suggestCommand) run(ctx context.Context, topic string) error {
	if c.sample < 1 {
		return usagef("--sample takes 1 or more").WithHint("--all reads every record")
	}
	window, err := c.read.selection(c.Now())
	if err != nil {
		return err
	}
	if !c.all {
		window.Size = c.sample
	}
	if c.read.reveal {
		c.warn("--reveal is ignored, since a contract never holds a personal value")
	}
	c.tuneForScan()
	overrides, err := session.CompileOverrides(c.read.decoding)
	if err != nil {
		return err
	}
	opened, err := c.open(ctx, openOptions{})
	if err != nil {
		return err
	}
	reader, err := opened.Engine.OpenByName(ctx, topic, profile.ReadOptions{Overrides: overrides})
	if err != nil {
		return err
	}

	status := c.statusLine()
	showProgress := func(read int64) { status.show("read %s", text.Plural(read, "record")) }
	request := contract.SuggestRequest{Window: window, Progress: showProgress}
	draft, err := contract.Suggest(ctx, opened.Engine, reader, request)
	status.clear()
	if err != nil {
		return err
	}
	return c.print(draft, reader.Topic(), window)
}

func (c *suggestCommand) print(draft *contract.Draft, topic *model.Topic, window model.Selection) error {
	file, err := draft.YAML()
	if err != nil {
		return err
	}
	_, err = c.Stdout.Write(file)

	var report diag.Report
	addSampleProblems(&report, &draft.Sample)
	if draft.Sample.Read == 0 {
		report.Warnings.Add(text.WhyEmpty(topic, window), "")
	}
	for _, note := range draft.Notes {
		report.Warnings.Add(note, "")
	}
	c.say("%s from %s", text.Plural(len(draft.Suggestions), "rule"), text.Plural(draft.Records, "record"))
	return c.finish(&report, err)
}
