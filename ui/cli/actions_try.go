package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"topiclens/export/actions"
	"topiclens/model/disk"
	"topiclens/model/recipe"
	"topiclens/ui/text"
)

const (
	maxEventsBytes = 64 << 20
	demoPipeline   = "{name: demo, source: {type: kafka}, action: {type: hello_world}}"
)

func (a *app) actionsTestCommand(flags *actionsFlags) *cobra.Command {
	command := &cobra.Command{
		Use:   "test -c FILE EVENTS",
		Short: "Show what each step of a pipeline does with saved events",
		Long: "Take saved events through a pipeline once, with no Kafka. The action runs too, unless --dry-run is given.\n\n" +
			"EVENTS is a file of envelopes, or - for standard input: JSON lines, a JSON list, failed_events.log or\n" +
			"what hello_world printed. With --demo, sample events take its place.",
		Example: "  topiclens actions test -c pipeline.yml events.jsonl\n  topiclens actions test -c pipeline.yml --demo --dry-run",
		RunE: func(command *cobra.Command, args []string) error {
			return a.testPipeline(command.Context(), flags, args)
		},
	}
	command.Flags().BoolVarP(&flags.dryRun, "dry-run", "n", false, "leave the action out")
	return command
}

func (a *app) testPipeline(ctx context.Context, flags *actionsFlags, args []string) error {
	switch {
	case len(flags.files) > 1, len(flags.files) == 0 && !a.target.demo:
		return usagef("one pipeline is tested at a time; give one -c FILE")
	case a.target.demo && len(args) > 0:
		return usagef("--demo brings its own events, so it does not go with a file of them")
	case !a.target.demo && len(args) != 1:
		return usagef("test takes one file of events; give it, or try --demo")
	}
	events, err := a.readEvents(ctx, args)
	if err != nil {
		return err
	}
	p, err := a.openTestPipeline(ctx, flags)
	if err != nil {
		return err
	}
	total, failed := 0, 0
	for e, err := range actions.Saved(events) {
		if total++; err == nil {
			fmt.Fprintf(a.Stdout, "event %d: %s\n", total, text.Safe(e.Type))
			err = p.Try(ctx, e, a.showTrace)
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil {
			failed++
			a.say("event %d: %s", total, err)
		}
	}
	switch err := p.Close(); {
	case err != nil:
		return err
	case total == 0:
		return fmt.Errorf("%s holds no event; check the file, or try --demo", args[0])
	case failed > 0:
		return fmt.Errorf("%s of %s failed", text.Count(failed), text.Plural(total, "event"))
	}
	return nil
}

func (a *app) openTestPipeline(ctx context.Context, flags *actionsFlags) (*actions.Pipeline, error) {
	options, err := a.actionsOptions(flags)
	if err != nil {
		return nil, err
	}
	if len(flags.files) == 0 {
		settings, err := recipe.ParsePipeline("-", []byte(demoPipeline), nil, nil)
		if err != nil {
			return nil, err
		}
		return actions.New(ctx, settings, options)
	}
	pipelines, _, err := a.openPipelines(ctx, flags.files, options)
	if err != nil {
		return nil, err
	}
	return pipelines[0], nil
}

func (a *app) showTrace(trace actions.Trace) {
	line := fmt.Sprintf("  %s %s: %s", trace.Kind, trace.Name, trace.Verdict)
	if trace.Verdict == actions.Changed {
		line += " to " + string(trace.Event.JSON())
	}
	fmt.Fprintln(a.Stdout, text.Safe(line))
}

func (a *app) readEvents(ctx context.Context, args []string) ([]byte, error) {
	switch {
	case len(args) == 0:
		return actions.Samples, nil
	case args[0] != "-":
		return disk.ReadUpTo(args[0], maxEventsBytes)
	}
	data, err := a.readStdin(ctx, maxEventsBytes)
	if len(data) > maxEventsBytes {
		return nil, fmt.Errorf("standard input is larger than %d MiB; test with a part of it", maxEventsBytes>>20)
	}
	return data, err
}
