package text

import (
	"fmt"
	"strings"
	"time"

	"topiclens/model"
	"topiclens/profile/health"
)

// ProblemLabel names a kind of problem in a word or two.
func ProblemLabel(kind model.FindingKind) string {
	switch kind {
	case model.FindingStuckGroup:
		return "stuck"
	case model.FindingUnderReplicated:
		return "replicas"
	case model.FindingOpenTransaction:
		return "open txn"
	case model.FindingHotPartition:
		return "hot"
	case model.FindingIdleTopic:
		return "idle"
	default:
		return string(kind)
	}
}

// SeverityGlyph marks a severity where there is no colour.
func SeverityGlyph(severity health.Severity) string {
	if severity == health.Broken {
		return "✗"
	}
	return "!"
}

// ProblemWords is a problem in words.
type ProblemWords struct {
	// Summary is one line, which names the topic. Evidence has the facts that it rests on.
	Summary  string
	Evidence []string
}

// Problem words a problem of a cluster's health.
func Problem(problem *health.Problem, now time.Time) ProblemWords {
	topic := problem.Topic
	var words ProblemWords
	switch problem.Kind {
	case model.FindingStuckGroup:
		return stuckGroup(problem.Stuck, topic.Name, now)
	case model.FindingUnderReplicated:
		counts := strings.TrimPrefix(ReplicationSummary(topic), "! ")
		words.Summary = counts + " of " + Plural(len(topic.Partitions), "partition")
		for _, line := range ReplicationProblems(topic) {
			words.Evidence = append(words.Evidence, strings.TrimPrefix(line, "! "))
		}
	case model.FindingOpenTransaction:
		words = openTransactions(topic.OpenTransactions(), now)
	case model.FindingChanged:
		words = changed(problem.Changed, now)
	case model.FindingHotPartition:
		words = hotPartition(problem.Hot, topic)
	case model.FindingIdleTopic:
		words = idleTopic(problem.Idle, topic, now)
	}
	words.Summary = topic.Name + "  " + words.Summary
	return words
}

func stuckGroup(stuck *health.StuckGroup, topic string, now time.Time) ProblemWords {
	summary := fmt.Sprintf("%s on %s %s", stuck.Group, topic, stuck.Position)
	var evidence []string
	switch {
	case stuck.DecodeErr != nil:
		evidence = append(evidence, "that record does not decode: "+Cause(stuck.DecodeErr))
	case stuck.Misfit != nil:
		evidence = append(evidence, "in that record, "+Cause(stuck.Misfit))
	case stuck.RecordRead:
		evidence = append(evidence, "that record decodes")
	}

	waiting := fmt.Sprintf("lag %s in partition %d", Count(stuck.Lag), stuck.Position.Partition)
	if !stuck.Since.IsZero() {
		summary += " for " + Duration(now.Sub(stuck.Since))
		waiting += ", since " + timeWithZone(stuck.Since, now)
	}
	if stuck.Partitions > 1 {
		waiting += "; stuck in " + Plural(stuck.Partitions-1, "more partition")
	}
	evidence = append(evidence, waiting)
	if stuck.Current > 0 {
		evidence = append(evidence, "the group is current in "+Plural(stuck.Current, "other partition"))
	}
	if stuck.Members > 0 {
		evidence = append(evidence, fmt.Sprintf("it has %s, and its commit did not move in %s",
			Plural(stuck.Members, "member"), Duration(stuck.Watched)))
	} else {
		evidence = append(evidence, "it has no members now")
	}

	switch {
	case stuck.DecodeErr != nil:
		summary += "; that record does not decode"
	case stuck.Misfit != nil:
		summary += "; that record does not fit the topic"
	}
	return ProblemWords{Summary: summary, Evidence: evidence}
}

func openTransactions(open []model.OpenTransaction, now time.Time) ProblemWords {
	var heldBack int64
	oldest := &open[0]
	for i := range open {
		heldBack += open[i].HeldBack
		if since := open[i].OpenSince(); !since.IsZero() && since.Before(oldest.OpenSince()) {
			oldest = &open[i]
		}
	}
	return ProblemWords{
		Summary: fmt.Sprintf("%s held back in %s (%s)",
			Plural(heldBack, "offset"), Plural(len(open), "partition"), transactionAge(oldest, now)),
		Evidence: OpenTransactions(open, now),
	}
}

func changed(found *health.Changed, now time.Time) ProblemWords {
	period := "since " + ChangeTime(&found.Change, now)
	if !found.Until.IsZero() {
		period = "from " + ChangeTime(&found.Change, now) + " to " + Time(found.Until, now)
	}
	evidence := []string{ChangedField(&found.Change) + " " + ChangeSentence(&found.Change, now)}
	for i := range found.Causes {
		cause := &found.Causes[i]
		evidence = append(evidence, fmt.Sprintf("%s in %s of those records and %s of the rest",
			cause.Filter(), Share(cause.Share), Share(cause.Baseline)))
	}
	if found.Unlisted > 0 {
		evidence = append(evidence, "the topic has "+Plural(found.Unlisted, "more change"))
	}
	return ProblemWords{
		Summary:  Join(" ", ChangedField(&found.Change), ChangeFigures(&found.Change), period),
		Evidence: evidence,
	}
}

func hotPartition(hot *health.HotPartition, topic *model.Topic) ProblemWords {
	total := topic.Offsets()
	summary := fmt.Sprintf("partition %d has %s of the records", hot.Partition, Percent(hot.Records, total, 0))
	evidence := []string{fmt.Sprintf("%s of %s; an even share of %s is %s",
		Count(hot.Records), Plural(total, "offset"),
		Plural(len(topic.Partitions), "partition"), Percent(1, int64(len(topic.Partitions)), 0))}

	switch {
	case hot.KeyRecords > 0:
		key := "key " + hot.Key
		if hot.Key == "" {
			key = "one key, which is withheld,"
		}
		summary += fmt.Sprintf("; %s has %s", key, Percent(hot.KeyRecords, total, 0))
		share := Percent(hot.KeyRecords, hot.Records, 0)
		evidence = append(evidence, "that key has "+share+" of a sample of the partition")
	case hot.KeysRead:
		evidence = append(evidence, "no single key causes it")
	}
	if hot.Others > 0 {
		evidence = append(evidence, "the topic has "+Plural(hot.Others, "more hot partition"))
	}
	return ProblemWords{Summary: summary, Evidence: evidence}
}

func idleTopic(idle *health.IdleTopic, topic *model.Topic, now time.Time) ProblemWords {
	size := ""
	if topic.Size.Known {
		size = TopicSize(topic)
	}
	return ProblemWords{
		Summary: Join(", ", "no write for "+Duration(now.Sub(idle.LastWrite)), size, Readers(idle.Readers)),
		Evidence: []string{
			"the newest record is dated " + timeWithZone(idle.LastWrite, now),
			Join(", ", Plural(topic.Offsets(), "offset"), Retention(topic)),
			UnseenReaders,
		},
	}
}

// UnseenReaders is why a topic with no known reader may still be in use.
const UnseenReaders = "a reader that commits no offsets cannot be seen"

// Readers names the groups that read a topic.
func Readers(readers model.Result[[]string]) string {
	const maxNamed = 3
	switch {
	case len(readers.Value) > maxNamed:
		return "read by " + Plural(len(readers.Value), "group")
	case len(readers.Value) > 0:
		return "read by " + strings.Join(readers.Value, ", ")
	case readers.Known:
		return "no known reader"
	default:
		return "its readers could not be listed"
	}
}

// ProblemCounts writes "1 broken, 9 to look at", or "" if there is no problem.
func ProblemCounts(report *health.Report) string {
	var parts []string
	if broken := report.Count(health.Broken); broken > 0 {
		parts = append(parts, Count(broken)+" broken")
	}
	if warnings := report.Count(health.Warning); warnings > 0 {
		parts = append(parts, Count(warnings)+" to look at")
	}
	return strings.Join(parts, ", ")
}

// Checking says which checks are still running: "checking stuck, changed".
func Checking(report *health.Report) string {
	labels := make([]string, len(report.Running))
	for i, kind := range report.Running {
		labels[i] = ProblemLabel(kind)
	}
	return Join(" ", "checking", strings.Join(labels, ", "))
}

// RecordsCommand returns the arguments of the command that prints the first few records that show a problem.
func RecordsCommand(problem *health.Problem) []string {
	selection := problem.Records()
	args := []string{"records", problem.Topic.Name}
	for _, partition := range selection.Partitions {
		args = append(args, "-p", fmt.Sprint(partition))
	}
	if selection.Where != "" {
		args = append(args, "--where", selection.Where)
	}
	if !selection.Until.IsZero() {
		args = append(args, "--until", selection.Until.UTC().Format(time.RFC3339Nano))
	}
	switch {
	case !selection.Since.IsZero():
		args = append(args, "--since", selection.Since.UTC().Format(time.RFC3339Nano), "-n", "10")
	case selection.Strategy == model.Full:
		args = append(args, "--offset", fmt.Sprint(selection.Offset), "-n", fmt.Sprint(selection.Size))
	}
	return args
}
