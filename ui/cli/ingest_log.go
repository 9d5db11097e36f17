package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"

	"github.com/spf13/pflag"

	"topiclens/export/ingest"
	"topiclens/model"
)

type logFlags struct {
	debug bool
	file  string
}

func (f *logFlags) register(flags *pflag.FlagSet) {
	flags.BoolVar(&f.debug, "debug", false, "log each step to standard error")
	flags.StringVar(&f.file, "log-file", "", "log each step, and the warnings and failures, to this `FILE`")
}

// allowLeadingLogFlags lets the flags stand before the command, as they do in `datahub --debug ingest`.
func allowLeadingLogFlags(root *pflag.FlagSet) {
	leading := pflag.NewFlagSet("", pflag.ContinueOnError)
	new(logFlags).register(leading)
	new(monitorFlags).register(leading) // as in `datahub-actions --enable-monitoring actions`
	leading.VisitAll(func(flag *pflag.Flag) { flag.Hidden = true })
	root.AddFlagSet(leading)
}

// runLog has the steps of a run. Its text handlers quote whatever could act on a terminal.
type runLog struct {
	*slog.Logger
	// file alone gets the outcome, which standard error has in words.
	file *slog.Logger
}

func (a *app) openLog(flags logFlags) (*runLog, error) {
	options := &slog.HandlerOptions{Level: slog.LevelDebug}
	screen, file := slog.DiscardHandler, slog.DiscardHandler
	if flags.debug {
		screen = slog.NewTextHandler(a.Stderr, options)
	}
	if flags.file != "" {
		out, err := os.Create(flags.file)
		if failure, ok := errors.AsType[*fs.PathError](err); ok {
			return nil, fmt.Errorf("cannot write the log to %s: %w; check the path", flags.file, failure.Err)
		}
		a.onExit(func() { _ = out.Close() })
		file = slog.NewTextHandler(out, options)
	}
	return &runLog{slog.New(slog.NewMultiHandler(screen, file)), slog.New(file)}, nil
}

func (l *runLog) failure(err error) { l.file.Error(err.Error()) }

func (l *runLog) report(report *ingest.Report) {
	write := func(level slog.Level, notices *model.Notices) {
		for _, notice := range notices.List() {
			l.file.Log(context.Background(), level, notice.Message, "count", notice.Count, "about", notice.Context)
		}
	}
	write(slog.LevelInfo, &report.Infos)
	write(slog.LevelWarn, &report.Warnings)
	write(slog.LevelError, &report.Failures)
	l.file.Info("ended", "run", report.RunID, "failed", report.Failed(), "written", report.Sink.Written, "took", report.Duration)
}
