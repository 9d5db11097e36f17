package health

import (
	"cmp"
	"slices"
	"time"

	"topiclens/model"
)

// Severity says how urgent a problem is.
type Severity string

// The severities.
const (
	// Broken is for what keeps records from being written or read now.
	Broken Severity = "broken"
	// Warning is for what deserves a look.
	Warning Severity = "warning"
)

// Problem is one thing that is wrong with a topic. It holds no personal value.
type Problem struct {
	Kind     model.FindingKind
	Severity Severity
	// Topic has the evidence of under-replication and of open transactions.
	Topic *model.Topic

	// Each of the other kinds has its evidence in one of these.
	Stuck   *StuckGroup
	Changed *Changed
	Hot     *HotPartition
	Idle    *IdleTopic

	// The problems of one kind come with the lowest tier first, and within a tier with the largest weight first.
	tier   int
	weight float64
}

// Records selects the records that show the problem.
func (p *Problem) Records() model.Selection {
	switch p.Kind {
	case model.FindingStuckGroup:
		at := p.Stuck.Position
		return model.Selection{Strategy: model.Full, Partitions: []int32{at.Partition}, Offset: at.Offset, Size: 1}
	case model.FindingChanged:
		if !p.Changed.HasMatchesAfter() {
			return model.Selection{Until: p.Changed.At, Where: p.Changed.Filter}
		}
		return model.Selection{Since: p.Changed.At, Until: p.Changed.Until, Where: p.Changed.Filter}
	case model.FindingHotPartition:
		return model.Selection{Partitions: []int32{p.Hot.Partition}, Where: p.Hot.KeyFilter}
	case model.FindingOpenTransaction:
		var partitions []int32
		for _, transaction := range p.Topic.OpenTransactions() {
			partitions = append(partitions, transaction.Partition)
		}
		return model.Selection{Partitions: partitions}
	default:
		return model.Selection{}
	}
}

// compareProblems sorts the worst problem first.
func compareProblems(a, b Problem) int {
	rank := func(p Problem) int {
		rank := slices.Index(model.HealthKinds, p.Kind)
		if p.Severity != Broken {
			rank += len(model.HealthKinds)
		}
		return rank
	}
	return cmp.Or(
		cmp.Compare(rank(a), rank(b)),
		cmp.Compare(a.tier, b.tier),
		cmp.Compare(b.weight, a.weight),
		cmp.Compare(a.Topic.Name, b.Topic.Name),
	)
}

// replicationProblem returns the problem of a topic that lacks leaders or replicas, and whether it has one.
func replicationProblem(topic *model.Topic) (Problem, bool) {
	offline := len(topic.Offline())
	behind := len(topic.UnderReplicated())
	problem := Problem{
		Kind:     model.FindingUnderReplicated,
		Severity: Warning,
		Topic:    topic,
		weight:   float64(offline + behind),
	}
	if offline > 0 || len(topic.UnderMinInSync()) > 0 {
		problem.Severity = Broken
	}
	return problem, offline+behind > 0
}

// age returns how long ago a time was, or zero if the time is not known.
func age(at, now time.Time) time.Duration {
	if at.IsZero() {
		return 0
	}
	return max(0, now.Sub(at))
}
