package ingest

import (
	"context"
	"maps"

	"topiclens/export/aspect"
	"topiclens/export/reconcile"
	"topiclens/export/sink"
	"topiclens/model/recipe"
)

func (u *run) deliver(ctx context.Context, entries []Entry) error {
	sending, err := u.reconcile(ctx, entries)
	for i := 0; i < len(entries) && err == nil; i++ {
		e := entries[i]
		if u.plan != nil && u.live == nil {
			e.Changes = reconcile.Dataset(nil, e.Proposals, reconcile.Options{}).Changes
		}
		u.note(e)
		u.turn.learn(e)
		maps.Copy(u.keys, e.keys)
		err = u.write(ctx, sending[i])
	}
	return err
}

func (u *run) note(e Entry) {
	if e.Err == nil {
		u.report.Datasets[e.Action]++
	}
	if u.plan != nil {
		e.Dataset, e.Proposals, e.keys = nil, nil, nil
		u.plan.Entries = append(u.plan.Entries, e)
	}
}

// write gives errPreviewed once a preview has had its proposals.
func (u *run) write(ctx context.Context, proposals []aspect.Proposal) error {
	// A reconciled dataset goes whole: one of its aspects says what is ours in the others.
	if u.options.Preview > 0 && u.live == nil {
		proposals = proposals[:min(len(proposals), u.options.Preview-u.sent)]
	}
	u.report.count(proposals)
	if u.out != nil {
		if err := u.out.Write(ctx, u.stamp(proposals)); err != nil {
			return err
		}
	}
	if u.sent += len(proposals); u.options.Preview > 0 && u.sent >= u.options.Preview {
		return errPreviewed
	}
	return nil
}

// finish closes the sink, and saves the state only if the sink has all that the state speaks of.
func (u *run) finish(ctx context.Context) {
	if u.out == nil {
		return
	}
	complete := !u.report.Failed()
	outcome := u.out.Close(ctx, complete)
	u.report.noteDelivery(outcome)
	u.log.Debug("closed the sink", "written", outcome.Written, "failed", len(outcome.Failures))
	if len(outcome.Failures) > 0 && u.recipe.FailureLog.Enabled {
		u.logFailures(ctx, outcome.Failures)
	}
	delivered := outcome.Err == nil && len(outcome.Failures) == 0 && (complete || u.recipe.Sink.File == nil)
	if u.decided && delivered {
		u.report.Failures.AddError(u.saveState(ctx), "")
	}
}

const defaultFailureLog = "failed_events.json"

// logFailures keeps the undelivered proposals in a file, from which they can be sent again.
func (u *run) logFailures(ctx context.Context, failures []sink.Failure) {
	config := recipe.FileSink{Filename: defaultFailureLog}
	if u.recipe.FailureLog.File != nil {
		config = *u.recipe.FailureLog.File
	}
	file, err := sink.NewFile(config)
	if err == nil {
		for _, failure := range failures {
			_ = file.Write(ctx, []aspect.Proposal{failure.Proposal}) // the outcome has it
		}
		err = file.Close(ctx, true).Err
	}
	if u.report.Failures.AddError(err, "failure_log"); err == nil {
		u.report.Infos.Add("the undelivered proposals are in "+config.Filename, "")
	}
}
