package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"topiclens/export/ingest"
	"topiclens/export/replay"
	"topiclens/model/diag"
	"topiclens/model/recipe"
	"topiclens/ui/session"
	"topiclens/ui/text"
)

// ingestCommand runs a recipe. Its flags are those of `datahub ingest`.
type ingestCommand struct {
	*app
	runFlags
	record recordFlags
	shard  shardFlag

	dryRun           bool
	preview          bool
	previewSize      int
	testConnection   bool
	strictWarnings   bool
	noStrictWarnings bool
	reportTo         string
	noReport         bool
}

func newIngestCommand(a *app) *cobra.Command {
	c := &ingestCommand{app: a}
	command := &cobra.Command{
		Use:   "ingest [run] -c RECIPE",
		Short: "Run a DataHub recipe",
		Long: "Run a recipe of DataHub's kafka source, in place of `datahub ingest`.\n\n" +
			"RECIPE is a YAML, JSON or TOML file, an http(s) URL, or - for YAML on standard input.",
		Example: "  topiclens ingest -c recipe.yml\n  topiclens ingest --demo --sink demo.json",
		Args:    checkIngestArguments,
		RunE: func(command *cobra.Command, _ []string) error {
			if err := c.checkFlags(command.Flags()); err != nil {
				return err
			}
			return c.run(command.Context())
		},
	}
	c.registerFlags(command.Flags())
	command.AddCommand(newReplayCommand(a))
	return command
}

func checkIngestArguments(_ *cobra.Command, args []string) error {
	isRun := len(args) == 1 && args[0] == "run"
	if len(args) > 0 && !isRun {
		return errors.New("ingest takes no argument but run or replay; give a recipe with -c")
	}
	return nil
}

func (c *ingestCommand) registerFlags(flags *pflag.FlagSet) {
	flags.BoolVarP(&c.dryRun, "dry-run", "n", false, "read and transform, but write no proposal, summary or state")
	flags.BoolVar(&c.preview, "preview", false, "stop after a few proposals, and leave the state alone")
	flags.IntVar(&c.previewSize, "preview-workunits", 10, "make --preview stop after `N` proposals")
	flags.BoolVar(&c.strictWarnings, "strict-warnings", false, "exit 1 if there is a warning")
	flags.BoolVar(&c.noStrictWarnings, "no-strict-warnings", false, "cancel --strict-warnings")
	flags.BoolVar(&c.testConnection, "test-source-connection", false, "only try the brokers and the registry")
	flags.StringVar(&c.reportTo, "report-to", ingest.ReportToDataHub,
		"write the report to this `FILE`, in place of the summary that DataHub gets")
	flags.BoolVar(&c.noReport, "no-default-report", false, "cancel --report-to")
	c.registerProgress(flags)
	c.registerHistory(flags)
	c.logging.register(flags)
	c.record.register(flags)
	c.shard.register(flags)
}

func (c *ingestCommand) checkFlags(flags *pflag.FlagSet) error {
	if c.previewSize < 1 {
		return usagef("--preview-workunits must be 1 or more")
	}
	if flags.Changed("preview-workunits") && !c.preview {
		c.warn("--preview-workunits has no effect without --preview")
	}
	return nil
}

// reportTarget returns [ingest.ReportToDataHub], the name of a file, or "" for no report.
func (c *ingestCommand) reportTarget() string {
	if c.noReport {
		return ""
	}
	return c.reportTo
}

func (c *ingestCommand) run(ctx context.Context) error {
	log, err := c.openLog(logFlags{debug: c.logging.debug, file: ingest.ShardFile(c.shard.Shard, c.logging.file)})
	if err != nil {
		return err
	}
	r, err := c.runRecipe(ctx)
	if err != nil {
		log.failure(err)
		return err
	}
	if c.testConnection {
		return c.runConnectionTest(ctx, r)
	}
	if r.Sink.Type == "" && !c.dryRun {
		return errNoSink
	}
	c.tuneForIngest(&r.Source.Profiling)

	status := c.statusLine()
	options := c.runOptions(c.runFlags, status)
	options.Log = log.Logger
	options.DryRun = c.dryRun
	options.ReportTo = c.reportTarget()
	if c.preview {
		options.Preview = c.previewSize
	}
	r, options = ingest.ForShard(c.shard.Shard, r, options)
	report, recording, err := c.runOrRecord(ctx, r, options)
	status.clear()
	if err != nil {
		return err
	}

	log.report(report)
	c.sayReport(report)
	c.saySummary(r, report, c.dryRun)
	if recording != nil {
		if err := c.sayRecording(*recording); err != nil {
			return err
		}
	}
	return c.exitError(report)
}

// runOrRecord runs a recipe, and records the run if the flags or the recipe ask for that.
// It returns an error only if a recording cannot be started, and nothing has then been run.
func (c *ingestCommand) runOrRecord(
	ctx context.Context, r *recipe.Recipe, options ingest.Options,
) (*ingest.Report, *recordingResult, error) {
	if !c.record.enabled && !r.Recording.Enabled {
		if c.record != (recordFlags{}) {
			c.warn("the flags about a recording have no effect without --record")
		}
		return ingest.Run(ctx, r, options), nil, nil
	}

	flags := c.record
	flags.path = ingest.ShardFile(c.shard.Shard, flags.path)
	to, err := c.recordingDestination(flags, "--record-password", r.Recording)
	if err != nil {
		return nil, nil, err
	}
	report, recorded, err := replay.Record(ctx, r, options, to)
	if report == nil {
		return nil, nil, err
	}
	return report, &recordingResult{Recorded: recorded, hasSecrets: to.KeepSecrets, err: err}, nil
}

// exitError returns the error that gives a run its exit code.
func (c *ingestCommand) exitError(report *ingest.Report) error {
	if report.Failed() {
		return errReported
	}
	if c.strictWarnings && !c.noStrictWarnings && report.Warnings.Len() > 0 {
		return diag.New(diag.Other, "--strict-warnings fails a run that has warnings").
			WithHint("mend them, or leave the flag out")
	}
	return nil
}

func (c *ingestCommand) runConnectionTest(ctx context.Context, r *recipe.Recipe) error {
	if c.record.enabled {
		c.warn("--record has no effect with --test-source-connection")
	}
	if !c.shard.IsUnsharded() {
		c.warn("--shard has no effect with --test-source-connection")
	}

	probe := session.TestConnection(ctx, c.source(), r)
	c.warn(probe.Warnings...)
	if probe.Brokers == nil {
		c.say("brokers: ok, %s", text.Plural(probe.Topics, "topic"))
	} else {
		c.say("brokers: %s", probe.Brokers)
	}
	if probe.Registry == nil {
		c.say("registry: ok")
	} else {
		c.say("registry: %s", probe.Registry)
	}

	if file := c.reportTarget(); file != "" && file != ingest.ReportToDataHub {
		if err := probe.Save(file); err != nil {
			return err
		}
	}
	if probe.Failed() {
		return errReported
	}
	return nil
}
