package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"topiclens/export/aspect"
	"topiclens/export/reconcile"
	"topiclens/export/sink"
	"topiclens/kafka"
	"topiclens/kafka/recording"
	"topiclens/model"
	"topiclens/model/diag"
	"topiclens/model/fieldpath"
	"topiclens/model/recipe"
	"topiclens/profile"
	"topiclens/profile/contract"
)

// exportChecks checks the shard's topics against the recipe's contracts, and writes the results.
//
// A broken rule is a fact about the records, and only a warning: a run that
// failed would not replace its output, and so would keep that fact from DataHub.
func (r *run) exportChecks(ctx context.Context, selected *selection) error {
	settings := &r.recipe.Source.Contracts
	if len(settings.Paths) == 0 || r.options.isPartial() || r.plan != nil {
		return nil
	}
	window := model.Selection{Since: r.report.Start.Add(-settings.Window)}
	byTopic := contract.ByTopic(r.loadContracts(ctx))
	sender := checkSender{reader: r.reader, catalog: r.catalog, writer: r.writer}

	for _, topic := range slices.Sorted(maps.Keys(byTopic)) {
		if !r.options.Shard.Owns(aspect.DatasetURN(&r.recipe.Source, topic)) {
			continue
		}
		if isAllowed, exists := selected.allowed[topic]; exists && !isAllowed {
			r.report.Infos.Add("contract not checked, since topic_patterns leaves its topic out", topic)
			continue
		}
		request := contract.Request{Objects: byTopic[topic], Window: window}
		checked := contract.CheckByName(ctx, r.reader.engine, profile.ReadOptions{}, request)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		r.report.addChecks(checked)
		if err := sender.send(ctx, checked); err != nil {
			return err
		}
	}
	return nil
}

// loadContracts reads the recipe's contracts. Each run reads them again, so a watch follows their changes.
func (r *run) loadContracts(ctx context.Context) []*contract.Contract {
	find := func() ([]string, error) { return contract.Find(r.recipe.Source.Contracts.Paths), nil }
	files, err := recording.RecordOrReplay(ctx, r.options.Source.Recording, recording.Folder, "contracts", find)
	r.report.Failures.AddError(err, "contracts")

	contracts, unreadable := contract.Load(files, r.options.Source.ReadFile)
	for _, file := range unreadable {
		r.report.Failures.AddError(file.Err, "contracts")
	}
	for _, loaded := range contracts {
		r.report.warn(loaded.Warnings...)
	}
	return contracts
}

// addChecks adds the results of one topic, with a warning for each rule that did not pass.
func (r *Report) addChecks(checked *contract.Report) {
	r.Checks = append(r.Checks, checked)
	if err := checked.Coverage.FirstFailure(); errors.Is(err, kafka.ErrNoTopic) {
		r.Warnings.Add("a contract is about a topic that does not exist", checked.Topic)
		return
	} else if err != nil {
		r.addReadError(err, checked.Topic)
	}
	for _, result := range checked.Results {
		rule := strings.TrimSpace(checked.Topic + " " + result.Rule.Field() + " " + result.Rule.Name())
		switch result.Status {
		case contract.Failed:
			r.Warnings.Add("a rule of a contract failed", rule)
		case contract.Warning:
			r.Infos.Add("a rule of low severity failed", rule)
		case contract.Error:
			r.Warnings.Add("a rule of a contract could not be judged: "+result.Message, checked.Topic)
		}
	}
}

// SendChecks sends contracts with their results. It sends nothing about the datasets themselves.
func (e *Exporter) SendChecks(ctx context.Context, to recipe.Sink, reports []*contract.Report) (sink.Outcome, error) {
	_, catalog, err := e.configure(to)
	if err != nil {
		return sink.Outcome{}, err
	}
	defer catalog.close()
	out, err := sink.Open(ctx, e.options.Source.AuthEnv(), to, e.options.Stdout)
	if err != nil {
		return sink.Outcome{}, err
	}

	report := newReport(e.recipe, e.options.withDefaults())
	sender := checkSender{
		reader:  newReader(e.engine, &e.recipe.Source, report, nil),
		catalog: catalog,
		writer:  &writer{recipe: e.recipe, report: report, sink: out},
	}
	for _, checked := range reports {
		if err = sender.send(ctx, checked); err != nil {
			break
		}
	}
	outcome := out.Close(ctx, err == nil)
	outcome.Warnings = append(outcome.Warnings, catalog.warnings...)
	return outcome, diag.First(err, outcome.Err)
}

// checkSender turns the results of a topic's contracts into proposals, and writes them.
type checkSender struct {
	reader  *reader
	catalog *catalog
	writer  *writer
}

func (s checkSender) send(ctx context.Context, checked *contract.Report) error {
	// DataHub would make up a dataset for a topic that does not exist.
	if errors.Is(checked.Coverage.Err, kafka.ErrNoTopic) {
		return nil
	}
	contracts := checked.Contracts()
	run := aspect.CheckRun{
		DatasetURN:  aspect.DatasetURN(s.reader.settings, checked.Topic),
		RunID:       s.writer.report.RunID,
		Time:        s.writer.report.Start,
		Window:      describeWindow(checked.Coverage.Selection),
		RawContract: contracts[0].Text,
		Checks:      checksOf(checked, s.reader.readFieldPaths(ctx, checked.Topic)),
	}
	assertions, proposals := run.Render()

	// Even with write_semantics: OVERRIDE, which is about datasets, what other tools put in a contract stays.
	server := s.catalog.destination()
	if server == nil {
		return s.writer.write(ctx, append(assertions, proposals...))
	}
	urn := aspect.ContractURN(run.DatasetURN)
	stored, err := server.Aspects(ctx, []string{urn}, reconcile.ContractAspects...)
	if err != nil {
		return err
	}
	merged := reconcile.Contract(stored[urn], proposals, ownershipOf(run.DatasetURN, contracts))
	proposals = slices.Concat(assertions, merged)
	if err := keepLifecycleStages(ctx, server, proposals); err != nil {
		return err
	}
	return s.writer.write(ctx, proposals)
}

func ownershipOf(datasetURN string, contracts []*contract.Contract) reconcile.ContractOptions {
	var options reconcile.ContractOptions
	for _, ours := range contracts {
		options.Prefixes = append(options.Prefixes, aspect.AssertionURNPrefix(datasetURN, ours.ID))
	}
	options.IsOurText = func(text string) bool {
		stored, err := contract.Parse(contracts[0].File, []byte(text))
		hasSameID := func(ours *contract.Contract) bool { return ours.ID == stored.ID }
		return err == nil && slices.ContainsFunc(contracts, hasSameID)
	}
	return options
}

func describeWindow(window model.Selection) string {
	description := "all records"
	if !window.Since.IsZero() {
		description += " since " + window.Since.UTC().Format(time.RFC3339)
	}
	if !window.Until.IsZero() {
		description += " until " + window.Until.UTC().Format(time.RFC3339)
	}
	// A filter can hold a personal value, so it is not spelled out.
	if window.Where != "" || len(window.Partitions) > 0 {
		description += " that a filter chose"
	}
	return description
}

// checkCategories has the kinds of rules that are not about the quality of the data.
var checkCategories = map[contract.Kind]aspect.CheckCategory{
	contract.KindType:        aspect.SchemaCheck,
	contract.KindRequired:    aspect.SchemaCheck,
	contract.KindUndecodable: aspect.SchemaCheck,
	contract.KindFreshness:   aspect.FreshnessCheck,
}

func checksOf(checked *contract.Report, fields aspect.FieldPaths) []aspect.Check {
	checks := make([]aspect.Check, len(checked.Results))
	// Rules without ids can be alike in all but their limits, so those are numbered.
	alike := map[string]int{}
	for i := range checked.Results {
		result := &checked.Results[i]
		rule := result.Rule
		id := result.Object.Contract.ID
		key := strings.Join([]string{id, rule.Field(), string(rule.Kind), rule.ID}, "\n")
		alike[key]++
		checks[i] = aspect.Check{
			Contract:    id,
			Key:         fmt.Sprintf("%s\n%d", key, alike[key]),
			IsAboutRows: rule.Path == nil,
			Description: rule.Sentence(),
			Category:    cmp.Or(checkCategories[rule.Kind], aspect.QualityCheck),
			NativeType:  string(rule.Kind),
			Result:      assertionResult(result),
		}
		if rule.Path != nil {
			checks[i].Field = fields.Find(fieldpath.Of(*rule.Path).Dotted())
		}
	}
	return checks
}

func assertionResult(result *contract.Result) aspect.AssertionResult {
	converted := aspect.AssertionResult{
		NativeResults: map[string]string{"status": string(result.Status), "message": result.Message},
	}
	if first := result.First; first != nil {
		converted.NativeResults["first"] = fmt.Sprintf("partition %d, offset %d", first.Partition, first.Offset)
	}
	switch result.Status {
	case contract.Skipped:
		converted.Type = "INIT"
		return converted
	case contract.Error:
		converted.Type = "ERROR"
		converted.Error = &aspect.AssertionError{
			Type:       "INSUFFICIENT_DATA",
			Properties: map[string]string{"message": result.Message},
		}
		if result.Rule.IsMiswritten() {
			converted.Error.Type = "INVALID_PARAMETERS"
		}
		return converted
	case contract.Failed:
		converted.Type = "FAILURE"
		converted.Severity = "HIGH"
	case contract.Warning:
		converted.Type = "FAILURE"
		converted.Severity = "LOW"
	default:
		converted.Type = "SUCCESS"
	}
	converted.RowCount = &result.Of
	converted.UnexpectedCount = &result.Violations
	return converted
}

// checksJSON returns the results of contracts for the report's JSON.
func checksJSON(reports []*contract.Report) []object {
	results := []object{}
	for _, checked := range reports {
		for _, result := range checked.Results {
			results = append(results, object{
				"topic":      checked.Topic,
				"path":       result.Rule.Field(),
				"rule":       result.Rule.Name(),
				"status":     result.Status,
				"violations": result.Violations,
				"of":         result.Of,
				"first":      result.First,
			})
		}
	}
	return results
}
