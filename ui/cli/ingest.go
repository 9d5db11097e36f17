package cli

import (
	"time"

	"github.com/spf13/cobra"

	"topiclens/export/ingest"
	"topiclens/ui/text"
)

func (a *app) ingestCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "ingest -c RECIPE",
		Short: "Run a DataHub recipe",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			r, err := a.recipe(command.Context())
			if err != nil {
				return err
			}
			status := a.statusLine()
			report := ingest.Run(command.Context(), r, ingest.Options{Now: a.Now, Seed: a.Seed, Progress: func(p ingest.Progress) {
				status.show("%s of %s topics", text.Count(p.Done), text.Count(p.Topics))
			}})
			status.clear()
			a.sayNotices("warning", report.Warnings.List())
			a.sayNotices("error", report.Failures.List())
			a.say("%s written to %s in %s", text.Plural(report.Sink.Written, "proposal"), report.Sink.Where, report.Duration.Round(time.Millisecond))
			if report.Failed() {
				return errReported
			}
			return nil
		},
	}
}
