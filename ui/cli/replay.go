package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"topiclens/export/ingest"
	"topiclens/export/replay"
	"topiclens/model/recipe"
)

// replayCommand repeats a recorded run. Its flags are those of `datahub ingest replay`.
type replayCommand struct {
	*app
	runFlags
	password string
	liveSink bool
	server   string
	reportTo string
}

func newReplayCommand(a *app) *cobra.Command {
	c := &replayCommand{app: a}
	command := &cobra.Command{
		Use:   "replay ARCHIVE",
		Short: "Repeat a recorded run, with no network",
		Long: "Repeat a run that --record kept, with no network. ARCHIVE is a file or an s3:// address.\n\n" +
			"The proposals go to datahub_replay_RUN.json in the temporary folder, or to --sink FILE.",
		Example: "  topiclens ingest replay recording.zip --sink replayed.json",
		Args:    oneArgument("ARCHIVE"),
		RunE: func(command *cobra.Command, args []string) error {
			if command.Flags().Changed("use-responses-lib") {
				c.warn("--use-responses-lib has no effect")
			}
			return c.run(command.Context(), args[0])
		},
	}
	flags := command.Flags()
	flags.StringVar(&c.password, "password", "", passwordHelp)
	flags.BoolVar(&c.liveSink, "live-sink", false,
		"send the proposals to the DataHub at --server, with the token in "+recipe.TokenVariable)
	flags.StringVar(&c.server, "server", "", "DataHub's `URL`, for --live-sink")
	flags.StringVar(&c.reportTo, "report-to", "", "write the report to this `FILE`")
	flags.Bool("use-responses-lib", false, "")
	flags.Lookup("use-responses-lib").Hidden = true
	c.registerProgress(flags)
	c.logging.register(flags)
	return command
}

func (c *replayCommand) run(ctx context.Context, name string) error {
	start := c.Now()
	to, err := c.sink()
	if err != nil {
		return err
	}
	recorded, err := c.openReplay(ctx, name, c.password)
	if err != nil {
		return err
	}
	log, err := c.openLog(c.logging)
	if err != nil {
		return err
	}
	if to.Type == "" {
		to = recorded.DefaultOutput()
	}
	if recorded.Version != version() {
		c.say("note: topiclens %s recorded this, and %s may ask for more or give other proposals",
			recorded.Version, version())
	}

	status := c.statusLine()
	options := c.runOptions(c.runFlags, status)
	options.Log = log.Logger
	options.ReportTo = c.reportTo
	report, err := recorded.Run(ctx, to, options)
	status.clear()
	if err != nil {
		return fmt.Errorf("cannot replay %s: %w", name, err)
	}

	log.report(report)
	c.sayReport(report)
	if recorded.Ended != nil && !report.Failed() {
		firstFailure, _, _ := strings.Cut(recorded.Ended.Message, "\n")
		c.say("note: the recorded run failed where this one did not: %s", firstFailure)
	}
	report.Duration = c.Now().Sub(start) // The replay's own clock stands still.
	c.saySummary(&recipe.Recipe{Source: recorded.Recipe.Source, Sink: to}, report, false)
	if report.Failed() {
		return errReported
	}
	return nil
}

// sink returns the sink that the flags give, which has no Type if they give none. It never comes from the archive.
func (c *replayCommand) sink() (recipe.Sink, error) {
	switch {
	case c.liveSink && c.target.Sink != "":
		return recipe.Sink{}, usagef("--live-sink does not go with --sink").WithHint("keep one")
	case c.liveSink:
		to := ingest.SinkFor(c.server, c.Env)
		if to.REST == nil {
			return recipe.Sink{}, usagef("--live-sink needs a server").WithHint("give --server URL")
		}
		return to, nil
	case c.server != "":
		return recipe.Sink{}, usagef("--server is only used with --live-sink")
	case c.target.Sink != "":
		to := ingest.SinkFor(c.target.Sink, c.Env)
		if to.REST != nil {
			return recipe.Sink{}, usagef("a replay's --sink is a file").
				WithHint("to reach DataHub, give --live-sink --server URL")
		}
		return to, nil
	default:
		return recipe.Sink{}, nil
	}
}

// openReplay opens a recording to be run or explored, until the command ends.
func (a *app) openReplay(ctx context.Context, name, password string) (*replay.Replay, error) {
	if a.target.namesCluster() || a.target.Registry != "" || len(a.target.settings) > 0 {
		return nil, usagef(
			"a recording brings its own cluster, so it does not go with --demo, --cluster, -c, -b, -r, -F or -X")
	}
	archive, err := a.openArchive(ctx, name, password)
	if err != nil {
		return nil, err
	}
	recorded, err := replay.Open(archive)
	if err != nil {
		return nil, fmt.Errorf("cannot replay %s: %w", name, err)
	}
	return recorded, nil
}
