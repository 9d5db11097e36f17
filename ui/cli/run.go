package cli

import (
	"context"

	"github.com/spf13/pflag"

	"topiclens/export/ingest"
	"topiclens/model/diag"
	"topiclens/model/recipe"
	"topiclens/ui/config"
	"topiclens/ui/session"
	"topiclens/ui/text"
)

// runFlags are shared by the commands that run a recipe. Each registers those that it has a use for.
type runFlags struct {
	logging    logFlags
	noProgress bool
	noHistory  bool
}

func (f *runFlags) registerProgress(flags *pflag.FlagSet) {
	flags.BoolVar(&f.noProgress, "no-progress", false, "show no progress on a terminal")
	flags.BoolVar(&f.noProgress, "no-spinner", false, "the same as --no-progress")
}

func (f *runFlags) registerHistory(flags *pflag.FlagSet) {
	flags.BoolVar(&f.noHistory, "no-history", false, "keep what is observed out of the local history")
}

var errNoSink error = diag.New(diag.Invalid, "no sink").
	WithHint("add one to the recipe, give --sink FILE or URL, or set DATAHUB_GMS_URL")

// runRecipe returns the recipe of a run, with the default sink if it names none. That sink may have no Type.
func (a *app) runRecipe(ctx context.Context) (*recipe.Recipe, error) {
	r, err := a.recipe(ctx)
	if err != nil {
		return nil, err
	}
	// With no recipe to say otherwise, topics are resolved and profiled as in the other commands.
	if a.target.Recipe == "" && !r.Has("source.config") {
		r.Source.SchemaResolution.Enabled = true
		r.Source.Profiling.Enabled = true
	}

	switch {
	case r.Sink.Type != "":
	case a.target.demo: // Made-up topics must not reach a real catalogue unasked.
		r.Sink.Type = recipe.SinkConsole
	default:
		r.Sink, err = ingest.DefaultSink(a.Env)
	}
	return r, err
}

// runOptions returns the options of a live run. The run shows its progress on status, unless that is nil.
func (a *app) runOptions(flags runFlags, status *statusLine) ingest.Options {
	options := ingest.Options{
		Open:    session.OpenForRun,
		Source:  a.source(),
		Now:     a.Process.Now,
		Seed:    a.Seed,
		Version: version(),
		Stdout:  a.Stdout,
	}
	options.Source.ServerBackoff = a.ServerBackoff
	if a.target.name() != config.Demo && !flags.noHistory {
		options.History = a.loader().Store()
	}

	// The lines of --debug would run into the status line.
	showsProgress := status != nil && status.isShown() && !flags.noProgress && !flags.logging.debug
	if showsProgress {
		options.Progress = func(progress ingest.Progress) {
			status.show("%s of %s, %s read", text.Count(progress.Done),
				text.Plural(progress.Topics, "topic"), text.Plural(progress.Records, "record"))
		}
	}
	return options
}
