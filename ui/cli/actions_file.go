package cli

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"

	"topiclens/export/actions"
	"topiclens/model/diag"
	"topiclens/model/disk"
	"topiclens/model/recipe"
	"topiclens/ui/config"
	"topiclens/ui/session"
)

// pipelineLoader turns the files of -c into pipelines. It holds the flags that `actions` shares with `actions test`.
type pipelineLoader struct {
	*app
	files   []string
	logging logFlags
	noDebug bool
}

func (l *pipelineLoader) register(flags *pflag.FlagSet) {
	flags.StringArrayVarP(&l.files, "config", "c", nil, "a pipeline's `FILE`")
	l.logging.register(flags)
	flags.BoolVar(&l.noDebug, "no-debug", false, "turn off --debug and DATAHUB_DEBUG")
}

// options opens the log, and returns the options that all pipelines share.
func (l *pipelineLoader) options() (actions.Options, error) {
	logging := l.logging
	if isSwitchedOn(l.Env, "DATAHUB_DEBUG") {
		logging.debug = true
	}
	if l.noDebug {
		logging.debug = false
	}
	log, err := l.openLog(logging)
	if err != nil {
		return actions.Options{}, err
	}

	// With --debug the log already goes to stderr. Without, stderr still gets all but the debug lines.
	logger := log.Logger
	if !logging.debug {
		logger = slog.New(slog.NewMultiHandler(log.Handler(), slog.NewTextHandler(l.Stderr, nil)))
	}
	return actions.Options{
		Stdout:        l.Stdout,
		PluginOutput:  l.Stderr,
		ServerBackoff: l.ServerBackoff,
		OpenRegistry:  l.openPipelineRegistry,
		Log:           logger,
		Now:           l.Process.Now,
	}, nil
}

// openPipelineRegistry opens the Schema Registry that a pipeline's file names.
func (l *pipelineLoader) openPipelineRegistry(settings recipe.Connection) (actions.Registry, error) {
	opened, err := l.source().OpenRegistry(settings)
	if err != nil {
		return actions.Registry{}, err
	}
	return actions.Registry{Schemas: opened.Schemas, Warnings: opened.Warnings, Close: opened.Close}, nil
}

// openAll creates the pipeline of each file that is enabled. As in DataHub, one of several files that
// cannot be read is skipped, which skipped reports, and a step that cannot be created stops them all.
func (l *pipelineLoader) openAll(
	ctx context.Context, options actions.Options,
) (pipelines []*actions.Pipeline, skipped bool, err error) {
	given, err := l.target.given()
	if err != nil {
		return nil, false, err
	}

	fileByName := map[string]string{}
	for _, file := range l.files {
		settings, err := l.read(file, given)
		switch {
		case err != nil && len(l.files) == 1:
			return nil, false, err
		case err != nil:
			l.say("%s\n%s is skipped", err, file)
			skipped = true
			continue
		case !settings.Enabled:
			l.say("%s is skipped, since it is not enabled", file)
			continue
		}

		// The name is also that of the consumer group, so two such pipelines would each get only some events.
		if other := fileByName[settings.Name]; other != "" {
			return nil, false, diag.Errorf(diag.Invalid, "%s and %s both have the name %s", other, file, settings.Name).
				WithHint("give each its own")
		}
		fileByName[settings.Name] = file

		options.Dir = filepath.Dir(file)
		pipeline, err := actions.New(ctx, settings, options)
		if err != nil {
			return nil, false, err
		}
		// This is for a pipeline that never gets events. Code that gives it some closes it, and reports the error.
		l.onExit(func() { _ = pipeline.Close() })
		pipelines = append(pipelines, pipeline)
	}

	if l.target.cluster != "" || l.target.Sink != "" {
		l.warn("--cluster and --sink are ignored, since a pipeline's file names its cluster and its action")
	}
	if l.target.MaxRate != "" {
		l.warn("--max-rate is ignored, since a pipeline must keep up with its events")
	}
	if len(pipelines) == 0 {
		return nil, false, diag.New(diag.Invalid, "no pipeline is left to run").WithHint("enable one, or fix its file")
	}
	return pipelines, skipped, nil
}

// read parses a pipeline's file, and overlays its connection with the environment and then with the flags.
func (l *pipelineLoader) read(file string, given config.Cluster) (*recipe.Pipeline, error) {
	data, err := disk.Read(file)
	if err != nil {
		return nil, err
	}
	settings, err := recipe.ParsePipeline(file, data, l.Env, l.storeSecret)
	if err != nil || !settings.Enabled {
		return settings, err
	}
	l.warn(settings.Warnings...)

	settings.Source.AddEnvironment(l.environment())
	warnings, err := session.OverlayConnection(&settings.Source.Connection, given)
	l.warn(warnings...)
	return settings, err
}

// environment returns all variables. The names are the process's own, because Env can only look one up.
func (l *pipelineLoader) environment() map[string]string {
	variables := map[string]string{}
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		variables[name], _ = l.Env(name)
	}
	return variables
}
