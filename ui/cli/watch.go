package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"topiclens/export/ingest"
	"topiclens/export/watch"
	"topiclens/model/diag"
	"topiclens/ui/session"
	"topiclens/ui/text"
)

// watchCommand runs a recipe again and again, until it is stopped.
type watchCommand struct {
	*app
	runFlags
	monitoring   monitorFlags
	receiving    receiverFlags
	interval     time.Duration
	schemasTopic string
	reportTo     string
}

func newWatchCommand(a *app) *cobra.Command {
	c := &watchCommand{app: a}
	command := &cobra.Command{
		Use:   "watch -c RECIPE",
		Short: "Keep the catalogue up to date",
		Long: "Run a recipe again and again, and send only what has changed.\n\n" +
			"A new schema version is sent without waiting for the next scan. SIGTERM or ctrl+c stops it.",
		Example: "  topiclens watch -c recipe.yml\n  topiclens watch -c recipe.yml --interval 15m --enable-monitoring",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return errors.New("watch takes no argument; give a recipe with -c")
			}
			return nil
		},
		RunE: func(command *cobra.Command, _ []string) error {
			if err := c.checkFlags(command.Flags()); err != nil {
				return err
			}
			return c.run(command.Context())
		},
	}
	flags := command.Flags()
	registerDuration(flags, &c.interval, "interval", 5*time.Minute, "scan the cluster once in each `DURATION`")
	flags.StringVar(&c.schemasTopic, "schemas-topic", "_schemas",
		"the registry's own `TOPIC`; with '' the registry is polled")
	flags.StringVar(&c.reportTo, "report-to", ingest.ReportToDataHub,
		"write each scan's report to this `FILE`, in place of the summary that DataHub gets; '' for neither")
	c.logging.register(flags)
	c.registerHistory(flags)
	c.monitoring.register(flags)
	c.receiving.register(flags)
	return command
}

func (c *watchCommand) checkFlags(flags *pflag.FlagSet) error {
	if c.interval <= 0 {
		return usagef("--interval must be more than 0, such as 5m")
	}
	if c.interval < time.Minute {
		c.warn("scans load the cluster's controller, and a new schema needs none; give --interval a minute or more")
	}
	c.warn(c.monitoring.warnings(flags)...)
	if c.receiving.file != "" && c.receiving.address == "" {
		c.warn("--openlineage-file has no effect without --openlineage-listen")
	}
	return nil
}

func (c *watchCommand) run(ctx context.Context) error {
	log, err := c.openLog(c.logging)
	if err != nil {
		return err
	}
	printer := &watchPrinter{app: c.app, log: log, said: map[string]bool{}}
	watcher, err := c.newWatcher(ctx, printer)
	if err == nil && c.monitoring.enabled {
		err = c.serveMetrics(ctx, watcher, printer)
	}
	if err != nil {
		log.failure(err)
		return err
	}

	scans := time.NewTicker(c.interval)
	defer scans.Stop()
	polls := time.NewTicker(watch.PollInterval)
	defer polls.Stop()
	watcher.Run(ctx, scans.C, polls.C)
	printer.sayWithTime("stopped")
	return nil
}

// newWatcher returns a watcher of the recipe, or the fault that would fail its every scan.
func (c *watchCommand) newWatcher(ctx context.Context, printer *watchPrinter) (*watch.Watcher, error) {
	r, err := c.runRecipe(ctx)
	if err != nil {
		return nil, err
	}
	if r.Sink.Type == "" {
		return nil, errNoSink
	}
	if r.Recording.Enabled {
		c.warn("the recipe's recording block has no effect in watch; record with `topiclens ingest`")
	}

	if c.receiving.address != "" {
		server, err := c.receiveEvents(ctx, c.receiving, r)
		if err != nil {
			return nil, err
		}
		printer.sayWithTime("receiving OpenLineage events at %s, and keeping them in %s", server.URL, server.File)
	}

	options := c.runOptions(c.runFlags, nil)
	options.Log = printer.log.Logger
	options.ReportTo = c.reportTo
	watcher, err := watch.New(r, watch.Options{
		Run:          options,
		SchemasTopic: c.schemasTopic,
		OnCycle:      printer.sayCycle,
		OnFollowing:  printer.sayFollowing,
	})
	if err != nil {
		return nil, err
	}
	return watcher, session.CheckSettings(options.Source, r)
}

func (c *watchCommand) serveMetrics(ctx context.Context, watcher *watch.Watcher, printer *watchPrinter) error {
	server, err := c.monitor(ctx, c.monitoring, watcher.Health)
	if err != nil {
		return err
	}
	printer.sayWithTime("serving /metrics and /healthz at %s", server.Address)
	return watcher.RegisterMetrics(server.Registry)
}

// watchPrinter says what a watch does. It says a failure each time, and a warning or a note only when it is new.
type watchPrinter struct {
	*app
	log *runLog
	// said has the messages of the warnings and notes since the start of the last scan that succeeded.
	said map[string]bool
}

func (p *watchPrinter) sayWithTime(format string, args ...any) {
	p.say("%s %s", p.Process.Now().Format(time.DateTime), fmt.Sprintf(format, args...))
}

func (p *watchPrinter) sayFollowing(method string, err error) {
	if err != nil {
		p.log.failure(err)
		p.sayWithTime("warning: new schemas cannot be looked for: %s", err)
		return
	}
	p.sayWithTime("following new schemas by %s", method)
}

func (p *watchPrinter) sayCycle(result watch.CycleResult) {
	p.log.report(result.Report)

	// A warning that such a scan no longer has is forgotten, so that it is said again if it returns.
	saidBefore := p.said
	if result.IsScan() && !result.Failed() {
		p.said = map[string]bool{}
	}
	sayIfNew := func(level string, entries ...diag.Entry) {
		for _, entry := range entries {
			if !saidBefore[entry.Message] {
				p.sayNotices(level, []diag.Entry{entry})
			}
			p.said[entry.Message] = true
		}
	}
	sayIfNew("note", result.Infos.List()...)
	sayIfNew("warning", result.Warnings.List()...)
	if result.HistoryErr != nil {
		sayIfNew("warning", diag.Entry{Message: "the history is not being kept: " + result.HistoryErr.Error()})
	}

	p.sayNotices("error", result.Failures.List())
	p.sayWithTime("%s %s: %s", describeCycle(result), describeEnd(result.Report), describeChanges(result.Report))
}

// describeCycle returns a name for a cycle, such as "scan of 12 topics" or "update for orders-value".
func describeCycle(result watch.CycleResult) string {
	const maxNames = 3
	switch {
	case len(result.Subjects) > maxNames:
		return "update for " + text.Plural(len(result.Subjects), "subject")
	case !result.IsScan():
		return "update for " + strings.Join(result.Subjects, ", ")
	case len(result.Resolved) > 0:
		return "scan of " + text.Plural(len(result.Resolved), "topic")
	default:
		return "scan"
	}
}

// describeChanges says what a cycle wrote and removed.
func describeChanges(report *ingest.Report) string {
	var line string
	switch {
	case report.Sink.Written > 0:
		line = describeWritten(report.Sink)
	case report.Failed():
		line = "nothing was written"
	default:
		line = "nothing changed"
	}
	if undelivered := len(report.Sink.Failures); undelivered > 0 {
		line += fmt.Sprintf(", %s not delivered", text.Count(undelivered))
	}
	if len(report.Removed) > 0 && !report.Failed() {
		line += fmt.Sprintf(", %s removed", text.Plural(len(report.Removed), "dataset"))
	}
	return line
}
