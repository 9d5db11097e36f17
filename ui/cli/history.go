package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"topiclens/kafka"
	"topiclens/model"
	"topiclens/model/diag"
	"topiclens/profile/activity"
	"topiclens/profile/history"
	"topiclens/ui/api"
	"topiclens/ui/text"
)

// historyCommand lists what changed about a topic, or compares two of its saved profiles.
type historyCommand struct {
	*app
	asJSON  bool
	drift   bool
	compare []string
}

func newHistoryCommand(a *app) *cobra.Command {
	c := &historyCommand{app: a}
	command := &cobra.Command{
		Use:   "history TOPIC",
		Short: "List what changed about a topic",
		Long: `List what changed about a topic, newest first: its settings, partitions, schemas and saved profiles.

Kafka keeps no such history. It is what topiclens has observed from this machine, up to and including this command.`,
		Example: `  topiclens history fleet.docks --demo
  topiclens history fleet.docks --demo --drift`,
		Args: oneArgument("TOPIC"),
		RunE: func(command *cobra.Command, args []string) error {
			profileIDs, err := c.profileIDs(command.Flags())
			if err != nil {
				return err
			}
			return c.run(command.Context(), args[0], profileIDs)
		},
	}
	flags := command.Flags()
	flags.BoolVar(&c.asJSON, "json", false, "print JSON")
	flags.BoolVar(&c.drift, "drift", false, "compare the two newest saved profiles, and rank the fields by change")
	flags.StringSliceVar(&c.compare, "compare", nil, "compare two saved profiles by their numbers `A,B`, such as 3,7")
	return command
}

// profileIDs returns the two numbers that --compare gives, or nil if the flag is not used.
func (c *historyCommand) profileIDs(flags *pflag.FlagSet) ([]uint64, error) {
	if !flags.Changed("compare") {
		return nil, nil
	}
	wrongUsage := usagef("--compare takes the numbers of two profiles, such as 3,7").WithHint("the history lists them")

	var ids []uint64
	for _, written := range c.compare {
		// The history prints a number as #3, and it may be pasted so.
		id, err := strconv.ParseUint(strings.Trim(written, "# "), 10, 64)
		if err != nil {
			return nil, wrongUsage
		}
		ids = append(ids, id)
	}
	if len(ids) != 2 || ids[0] == ids[1] {
		return nil, wrongUsage
	}
	return ids, nil
}

func (c *historyCommand) run(ctx context.Context, topic string, profileIDs []uint64) error {
	opened, err := c.open(ctx, openOptions{history: true})
	if err != nil {
		return err
	}
	past := activity.History(ctx, opened.Engine, topic)
	if err := diag.First(past.StoreErr, past.ClusterErr); err != nil && len(past.Events) == 0 {
		return err
	}

	var report diag.Report
	report.Warnings.AddError(past.StoreErr, "")
	// A topic that was deleted still has a history, which says so.
	if !errors.Is(past.ClusterErr, kafka.ErrNoTopic) {
		report.Add(past.ClusterErr, topic)
	}

	switch {
	case c.drift || profileIDs != nil:
		err = c.printDrift(topic, past.Events, profileIDs)
	case c.asJSON:
		err = printJSON(c.Stdout, api.NewHistory(topic, past.Events))
	default:
		err = c.printEvents(past.Events)
	}
	return c.finish(&report, err)
}

func (c *historyCommand) printEvents(events []model.Event) error {
	table := newTable(left("OBSERVED (UTC)"), left("KIND"), left("WHAT"))
	for i := range events {
		event := &events[i]
		table.add(text.TimeWithWeekday(event.At, c.Now()), string(event.Kind), text.Event(event))
		for _, field := range event.Fields {
			table.add("", "", text.FieldChange(field))
		}
		// The row of a field already says whom its change breaks.
		if warning := text.BreakingChange(event); warning != "" && len(event.Fields) == 0 {
			table.add("", "", "! "+warning)
		}
		if !event.Since.IsZero() {
			table.add("", "", "happened after "+text.TimeWithWeekday(event.Since, c.Now()))
		}
	}
	return table.print(c.Stdout)
}

func (c *historyCommand) printDrift(topic string, events []model.Event, profileIDs []uint64) error {
	older, newer, err := pickProfiles(topic, events, profileIDs)
	if err != nil {
		return err
	}
	drifts := history.Compare(older.Profile, newer.Profile)
	if c.asJSON {
		return printJSON(c.Stdout, api.NewDrift(*older, *newer, drifts))
	}

	fmt.Fprintf(c.Stdout, "from %s  %s\n", text.TimeWithWeekday(older.At, c.Now()), text.Event(older))
	fmt.Fprintf(c.Stdout, "to   %s  %s\n\n", text.TimeWithWeekday(newer.At, c.Now()), text.Event(newer))
	table := newTable(left("FIELD"), right("DRIFT"), left("WHAT MOVED"))
	for _, drift := range drifts {
		table.add(drift.Path, fmt.Sprintf("%.2f", drift.Score), text.Shifts(&drift))
	}
	return table.print(c.Stdout)
}

// pickProfiles returns the events of the two profiles with the given
// ids, or of the two newest if ids is nil. The events come newest first.
func pickProfiles(topic string, events []model.Event, ids []uint64) (older, newer *model.Event, err error) {
	var picked []*model.Event
	for i := range events {
		wanted := ids == nil || slices.Contains(ids, events[i].ID)
		if wanted && events[i].Profile != nil {
			picked = append(picked, &events[i])
		}
	}

	switch {
	case len(picked) >= 2:
		return picked[1], picked[0], nil
	case ids != nil:
		return nil, nil, diag.Errorf(diag.NotFound, "%s does not have both profiles", topic).
			WithHintf("`topiclens history %s` lists those that it has", topic)
	default:
		return nil, nil, diag.Errorf(diag.NotFound, "it takes two saved profiles, and %s has %d", topic, len(picked)).
			WithHint("to save one, open the explorer's profile tab or run an ingest with profiling")
	}
}
