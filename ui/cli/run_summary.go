package cli

import (
	"fmt"
	"strings"
	"time"

	"topiclens/export/ingest"
	"topiclens/export/sink"
	"topiclens/model"
	"topiclens/model/recipe"
	"topiclens/ui/text"
)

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
	if counts := actionCounts(report.Datasets, "written"); counts != "" && report.Datasets[model.Write] == 0 || len(report.Removed) > 0 {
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

// actionCounts words how many datasets each action has, such as "2 new, 1 removed". blind is the word for those that no catalogue was asked about.
func actionCounts(counts map[model.Action]int, blind string) string {
	var parts []string
	for _, action := range []struct {
		model.Action
		word string
	}{{model.Write, blind}, {model.Create, "new"}, {model.Update, "changed"}, {model.Keep, "unchanged"}, {model.Remove, "removed"}} {
		if count := counts[action.Action]; count > 0 {
			parts = append(parts, text.Count(count)+" "+action.word)
		}
	}
	return strings.Join(parts, ", ")
}
