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
	"topiclens/export/sink"
	"topiclens/model"
	"topiclens/model/recipe"
	"topiclens/profile/history"
	"topiclens/ui/config"
	"topiclens/ui/text"
)

// ingestFlags are those of `datahub ingest`.
type ingestFlags struct {
	logFlags
	record                          recordFlags
	shard                           shardFlag
	dryRun, preview, testConnection bool
	strict, lenient                 bool
	noReport, noProgress, noHistory bool
	previewSize                     int
	reportTo                        string
}

func (f *ingestFlags) register(flags *pflag.FlagSet) {
	flags.BoolVarP(&f.dryRun, "dry-run", "n", false, "read and transform, but write no proposal, summary or state")
	flags.BoolVar(&f.preview, "preview", false, "stop after a few proposals, and leave the state alone")
	flags.IntVar(&f.previewSize, "preview-workunits", 10, "how many proposals --preview gives, as `N`")
	flags.BoolVar(&f.strict, "strict-warnings", false, "exit 1 if there is a warning")
	flags.BoolVar(&f.lenient, "no-strict-warnings", false, "cancel --strict-warnings")
	flags.BoolVar(&f.testConnection, "test-source-connection", false, "only try the brokers and the registry")
	flags.StringVar(&f.reportTo, "report-to", ingest.ReportToDataHub, "write the report to this `FILE`, in place of the summary that DataHub gets")
	flags.BoolVar(&f.noReport, "no-default-report", false, "cancel --report-to")
	flags.BoolVar(&f.noProgress, "no-progress", false, "show no progress on a terminal")
	flags.BoolVar(&f.noProgress, "no-spinner", false, "the same as --no-progress")
	flags.BoolVar(&f.noHistory, "no-history", false, "keep what the run observes out of the local history")
	f.logFlags.register(flags)
	f.record.register(flags)
	f.shard.register(flags)
}

func (a *app) ingestCommand() *cobra.Command {
	var flags ingestFlags
	command := &cobra.Command{
		Use:   "ingest [run] -c RECIPE",
		Short: "Run a DataHub recipe",
		Long: "Run a recipe of DataHub's kafka source, in place of `datahub ingest`.\n\n" +
			"RECIPE is a YAML, JSON or TOML file, an http(s) URL, or - for YAML on standard input.",
		Example: "  topiclens ingest -c recipe.yml\n  topiclens ingest --demo --sink demo.json",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 1 || len(args) == 1 && args[0] != "run" {
				return errors.New("ingest takes no argument but run or replay; give a recipe with -c")
			}
			return nil
		},
		RunE: func(command *cobra.Command, _ []string) error {
			if flags.previewSize < 1 {
				return usagef("--preview-workunits must be 1 or more")
			}
			if command.Flags().Changed("preview-workunits") && !flags.preview {
				a.warn("--preview-workunits has no effect without --preview")
			}
			if flags.noReport {
				flags.reportTo = ""
			}
			return a.ingest(command.Context(), &flags)
		},
	}
	flags.register(command.Flags())
	command.AddCommand(a.replayCommand())
	return command
}

func (a *app) ingest(ctx context.Context, flags *ingestFlags) error {
	shard := flags.shard.Shard
	flags.file, flags.record.path = ingest.ShardFile(shard, flags.file), ingest.ShardFile(shard, flags.record.path)
	log, err := a.openLog(flags.logFlags)
	if err != nil {
		return err
	}
	r, err := a.runRecipe(ctx)
	if err != nil {
		log.failure(err)
		return err
	}
	if flags.testConnection {
		if flags.record.on {
			a.warn("--record has no effect with --test-source-connection")
		}
		if !shard.Whole() {
			a.warn("--shard has no effect with --test-source-connection")
		}
		return a.testConnection(ctx, r, flags.reportTo)
	}
	if r.Sink.Type == "" && !flags.dryRun {
		return errors.New("no sink; add one to the recipe, give --sink FILE or URL, or set DATAHUB_GMS_URL")
	}
	status := a.statusLine()
	options := a.runOptions(status, !flags.noProgress && !flags.debug)
	options.Log, options.DryRun, options.ReportTo = log.Logger, flags.dryRun, flags.reportTo
	if flags.noHistory {
		options.History = history.Store{}
	}
	if flags.preview {
		options.Preview = flags.previewSize
	}
	ingest.AsShard(shard, r, &options)
	report, sayRecorded, err := a.runOrRecord(ctx, r, options, &flags.record)
	if status.clear(); err != nil {
		return err
	}
	log.report(report)
	a.sayReport(report)
	a.saySummary(r, report, flags.dryRun)
	if sayRecorded() != nil || report.Failed() {
		return errReported
	}
	if flags.strict && !flags.lenient && len(report.Warnings.List()) > 0 {
		return errors.New("--strict-warnings fails a run that has warnings; mend them, or leave the flag out")
	}
	return nil
}

// runRecipe is the recipe of a run, with the default sink if it names none.
func (a *app) runRecipe(ctx context.Context) (*recipe.Recipe, error) {
	r, err := a.recipe(ctx)
	if err != nil {
		return nil, err
	}
	// With no recipe to say otherwise, topics are treated as the other commands treat them.
	if a.target.Recipe == "" && !r.Has("source.config") {
		r.Source.SchemaResolution.Enabled, r.Source.Profiling.Enabled = true, true
	}
	switch {
	case r.Sink.Type != "":
	case a.target.demo: // made-up topics must not reach a real catalogue unasked
		r.Sink.Type = recipe.SinkConsole
	default:
		r.Sink, err = ingest.DefaultSink(a.Env)
	}
	return r, err
}

func (a *app) runOptions(status *statusLine, showProgress bool) ingest.Options {
	options := ingest.Options{Now: a.Now, Seed: a.Seed, Version: version(), Stdout: a.Stdout}
	if a.target.name() != config.Demo {
		options.History = a.store()
	}
	if showProgress && status.width > 0 {
		options.Progress = func(p ingest.Progress) {
			status.show("%s of %s, %s read", text.Count(p.Done), text.Plural(p.Topics, "topic"), text.Plural(p.Records, "record"))
		}
	}
	return options
}

func (a *app) testConnection(ctx context.Context, r *recipe.Recipe, reportTo string) error {
	probe := ingest.TestConnection(ctx, r)
	a.warn(probe.Warnings...)
	if probe.Brokers == nil {
		a.say("brokers: ok, %s", text.Plural(probe.Topics, "topic"))
	} else {
		a.say("brokers: %s", probe.Brokers)
	}
	if probe.Registry == nil {
		a.say("registry: ok")
	} else {
		a.say("registry: %s", probe.Registry)
	}
	if reportTo != "" && reportTo != ingest.ReportToDataHub {
		if err := probe.Save(reportTo); err != nil {
			return err
		}
	}
	if probe.Failed() {
		return errReported
	}
	return nil
}

func (a *app) sayReport(report *ingest.Report) {
	a.sayNotices("note", report.Infos.List())
	a.sayNotices("warning", report.Warnings.List())
	if report.HistoryErr != nil {
		a.warn("this run is not in the history: " + report.HistoryErr.Error())
	}
	a.sayNotices("error", report.Failures.List())
}

func (a *app) saySummary(r *recipe.Recipe, report *ingest.Report, dryRun bool) {
	if !report.Shard.Whole() && report.TopicsScanned > 0 {
		a.say("shard %s, of a cluster with %s", report.Shard, text.Plural(report.TopicsScanned, "topic"))
	}
	if len(report.Resolved) > 0 {
		facts := text.Plural(len(report.Resolved), "topic")
		if len(report.Filtered) > 0 {
			facts += fmt.Sprintf(" (%s filtered out)", text.Count(len(report.Filtered)))
		}
		if report.Profiled > 0 {
			facts += fmt.Sprintf(", %s profiled from %s", text.Count(report.Profiled), text.Plural(report.Records, "record"))
		}
		if report.PersonalFields > 0 && r.Source.PersonalData.Withhold {
			facts += fmt.Sprintf(", values of %s withheld", text.Plural(report.PersonalFields, "personal field"))
		}
		a.say("%s", facts)
	}
	if counts := actionCounts(report.Datasets); counts != "" && report.Datasets[model.Write] == 0 || len(report.Removed) > 0 {
		a.say("datasets: %s", counts)
	}
	outcome := fmt.Sprintf("%s written to %s", text.Plural(report.Sink.Written, "proposal"), report.Sink.Where)
	switch file := r.Sink.File; {
	case dryRun:
		outcome = fmt.Sprintf("dry run, so none of %s was written", text.Plural(report.Proposals(), "proposal"))
	case report.Failed() && report.Sink.Written == 0:
		outcome = "nothing was written"
	case len(report.Sink.Failures) > 0:
		outcome += fmt.Sprintf(", %s not delivered", text.Count(len(report.Sink.Failures)))
	case file != nil && report.Sink.Where == sink.PartialName(file.Filename):
		outcome += fmt.Sprintf("; %s was left as it was", file.Filename)
	}
	verdict := "done in"
	if report.Failed() {
		verdict = "failed after"
	}
	a.say("%s %s: %s", verdict, report.Duration.Round(time.Millisecond), outcome)
}

// actionCounts words how many datasets each action has, such as "2 new, 1 removed".
func actionCounts(counts map[model.Action]int) string {
	var parts []string
	for _, action := range []struct {
		model.Action
		word string
	}{{model.Write, "written"}, {model.Create, "new"}, {model.Update, "changed"}, {model.Keep, "unchanged"}, {model.Remove, "removed"}} {
		if count := counts[action.Action]; count > 0 {
			parts = append(parts, text.Count(count)+" "+action.word)
		}
	}
	return strings.Join(parts, ", ")
}
