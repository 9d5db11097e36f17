package cli

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"topiclens/model"
	"topiclens/model/diag"
	"topiclens/model/recipe"
	"topiclens/profile/audit"
	"topiclens/profile/health"
	"topiclens/ui/api"
	"topiclens/ui/findings"
	"topiclens/ui/session"
	"topiclens/ui/text"
)

// findingsCommand audits topics for problems of health and quality, and for personal data.
type findingsCommand struct {
	*app
	patterns  []string
	kinds     []string
	failOn    []string
	sample    int64
	all       bool
	idleAfter string
	output    outputFlags
}

func newFindingsCommand(a *app) *cobra.Command {
	c := &findingsCommand{app: a}
	command := &cobra.Command{
		Use:   "findings",
		Short: "List what is wrong on the cluster, and its personal data",
		Long: `List what is wrong on the cluster, worst first, and then the personal data and
the problems of quality in each topic, with its owners, retention and readers.
The list holds no personal value.

Each topic is sampled from its oldest record to its newest. With --kind, only
what those kinds need is read. The kinds are:
  ` + strings.Join(text.Wrap(kindNames(), 76), "\n  "),
		Example: `  topiclens findings --demo --kind personal_data --save audit.csv
  topiclens findings --topics 'rides\.' --fail-on personal_data
  topiclens findings --kind idle_topic --idle-after 90d`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return c.run(command.Context()) },
	}
	flags := command.Flags()
	registerTopicsFlag(flags, &c.patterns)
	flags.StringSliceVar(&c.kinds, "kind", nil, "list only findings of this `KIND`")
	flags.StringSliceVar(&c.failOn, "fail-on", nil,
		"exit with 1 if a finding of this `KIND` is neither confirmed nor dismissed")
	flags.Int64Var(&c.sample, "sample", audit.DefaultSize, "read `N` records of each topic for its fields' findings")
	flags.BoolVar(&c.all, "all", false, "read every record")
	flags.StringVar(&c.idleAfter, "idle-after", text.Duration(health.DefaultIdleAfter),
		"call a topic idle after this `AGE` without a write")
	c.output.register(command)
	command.MarkFlagsMutuallyExclusive("all", "sample")
	return command
}

var allKinds = slices.Concat(model.HealthKinds, model.AuditKinds)

func kindNames() string {
	var names []string
	for _, kind := range allKinds {
		names = append(names, string(kind))
	}
	return strings.Join(names, ", ")
}

// parseKinds reads the values of a flag as kinds of findings. "pii", the explorer's word, is personal data.
func parseKinds(flag string, names []string) ([]model.FindingKind, error) {
	var kinds []model.FindingKind
	for _, name := range names {
		kind := model.FindingKind(strings.ReplaceAll(strings.ToLower(strings.TrimSpace(name)), "-", "_"))
		if kind == "pii" {
			kind = model.FindingPersonal
		}
		if !slices.Contains(allKinds, kind) {
			return nil, usagef("%s: there are no findings of the kind %s", flag, name).
				WithHintf("the kinds are %s", kindNames())
		}
		kinds = append(kinds, kind)
	}
	return kinds, nil
}

// auditPlan is what the flags of `findings` ask for, once they are checked.
type auditPlan struct {
	// pattern is nil if every topic that is not internal is audited.
	pattern *recipe.Pattern
	// size is zero if every record is read.
	size      int64
	kinds     []model.FindingKind
	failOn    []model.FindingKind
	idleAfter time.Duration
}

// checked returns the kinds of findings that must be looked for.
func (p *auditPlan) checked() []model.FindingKind {
	if len(p.kinds) == 0 {
		return allKinds
	}
	return slices.Concat(p.kinds, p.failOn)
}

// needsProfiles reports whether any of those is about a topic's fields or records.
func (p *auditPlan) needsProfiles() bool {
	return slices.ContainsFunc(p.checked(), func(kind model.FindingKind) bool {
		return slices.Contains(model.AuditKinds, kind) && kind != model.FindingUndescribed
	})
}

func (c *findingsCommand) plan() (plan auditPlan, err error) {
	if c.sample < 1 {
		return plan, usagef("--sample takes 1 or more").WithHint("--all reads every record")
	}
	if !c.all {
		plan.size = c.sample
	}
	now := c.Now()
	idleSince, err := text.ParseTime(c.idleAfter, now)
	plan.idleAfter = now.Sub(idleSince)
	if err != nil || plan.idleAfter <= 0 {
		return plan, usagef("--idle-after takes an age such as 30d or 12h")
	}
	if plan.pattern, err = parseTopicPatterns(c.patterns); err != nil {
		return plan, err
	}
	if plan.kinds, err = parseKinds("--kind", c.kinds); err != nil {
		return plan, err
	}
	plan.failOn, err = parseKinds("--fail-on", c.failOn)
	return plan, err
}

func (c *findingsCommand) run(ctx context.Context) error {
	plan, err := c.plan()
	if err != nil {
		return err
	}
	opened, err := c.open(ctx, openOptions{history: true})
	if err != nil {
		return err
	}
	topics, err := selectTopics(ctx, opened.Engine, plan.pattern)
	if err != nil {
		return err
	}

	audited, checks, err := c.read(ctx, opened, topics, &plan)
	if err != nil {
		return err
	}

	var report diag.Report
	result := findings.Describe(ctx, opened, audited, &report)
	findings.AddProblems(&result, &checks, c.Now(), &report)
	result.Complete = !report.Failed()
	undecided := undecidedFindings(result.Findings, plan.failOn)
	if len(plan.kinds) > 0 {
		isUnwanted := func(finding api.Finding) bool { return !slices.Contains(plan.kinds, finding.Kind) }
		result.Findings = slices.DeleteFunc(result.Findings, isUnwanted)
	}

	findings.AddDestinations(ctx, opened, result.Findings, &report)

	err = c.finish(&report, c.write(ctx, &result))
	if len(undecided) > 0 {
		first := undecided[0]
		count := text.Plural(len(undecided), "finding")
		place := text.Join(" ", first.Topic, first.Path)
		if first.Problem != nil {
			c.say("--fail-on: %s, such as %s in %s: %s", count, first.Kind, place, first.Summary)
		} else {
			c.say("--fail-on: %s that nobody has confirmed or dismissed, such as %s in %s; "+
				"decide with c or x in :findings",
				count, first.Summary, place)
		}
		return diag.First(err, errReported)
	}
	return err
}

// read checks the cluster's health and audits the topics, each only as far as the plan needs it.
func (c *findingsCommand) read(
	ctx context.Context, opened *session.Session, topics []model.Topic, plan *auditPlan,
) (audited []audit.Topic, checks health.Report, err error) {
	status := c.statusLine()
	defer status.clear()

	checks = health.Check(ctx, opened.Engine, topics, health.Options{
		Kinds:     plan.checked(),
		IdleAfter: plan.idleAfter,
		Progress:  func(report health.Report) { status.show("%s", text.Checking(&report)) },
	})

	var done atomic.Int64
	progress := func() { status.show("%s of %s topics", text.Count(done.Add(1)), text.Count(len(topics))) }
	switch {
	case plan.needsProfiles():
		audited, err = audit.Read(ctx, opened.Engine, topics, plan.size, progress)
	case slices.Contains(plan.checked(), model.FindingUndescribed):
		audited, err = audit.Resolve(ctx, opened.Engine, topics, progress)
	default:
		hasProblem := map[string]bool{}
		for _, problem := range checks.Problems {
			hasProblem[problem.Topic.Name] = true
		}
		audited, err = audit.Unread(ctx, opened.Engine, topics, hasProblem)
	}
	return audited, checks, diag.First(ctx.Err(), err)
}

func undecidedFindings(all []api.Finding, kinds []model.FindingKind) []api.Finding {
	var undecided []api.Finding
	for _, finding := range all {
		if finding.Decision == model.Undecided && slices.Contains(kinds, finding.Kind) {
			undecided = append(undecided, finding)
		}
	}
	return undecided
}
