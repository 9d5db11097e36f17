package api

import (
	"time"

	"topiclens/model"
	"topiclens/profile/query"
)

// Query is what `query --json` prints before its last member, "rows". See [AppendQueryRow] for those.
type Query struct {
	Topic   string   `json:"topic"`
	Columns []string `json:"columns"`
	// Groups counts the rows before --limit.
	Groups int `json:"groups"`
	// Exact is set if every record that was asked for was read and decoded, and no figure is an estimate.
	Exact bool `json:"exact"`
	// Estimated names the columns that have estimates.
	Estimated []string      `json:"estimated"`
	Coverage  QueryCoverage `json:"coverage"`
}

// QueryCoverage says which records a query read.
type QueryCoverage struct {
	Scope      model.Scope `json:"scope"`
	Since      time.Time   `json:"since,omitzero"`
	Until      time.Time   `json:"until,omitzero"`
	Partitions []int32     `json:"partitions,omitempty"`
	Where      string      `json:"where,omitempty"`
	// Offsets is the length of the window, an upper bound on its records.
	Offsets int64 `json:"offsets"`
	// Read counts the records that --latest and --where kept. It is the sum of the three counts after it.
	Read         int64           `json:"read"`
	Counted      int64           `json:"counted"`
	Tombstones   int64           `json:"tombstones"`
	Failed       int64           `json:"failed"`
	Failures     []model.Failure `json:"failures,omitempty"`
	Latest       *LatestCoverage `json:"latest,omitempty"`
	FetchedBytes int64           `json:"fetchedBytes"`
	// Partial lists the reasons why records that were asked for were not read.
	Partial          []string                `json:"partial,omitempty"`
	OpenTransactions []model.OpenTransaction `json:"openTransactions,omitempty"`
	Warnings         []string                `json:"warnings,omitempty"`
}

// LatestCoverage says what --latest read to find the last record of each key.
type LatestCoverage struct {
	Read        int64 `json:"read"`
	DeletedKeys int64 `json:"deletedKeys"`
	WithoutKey  int64 `json:"withoutKey"`
}

// NewQuery returns what `query --json` prints before the rows.
func NewQuery(result *query.Result, topic *model.Topic, warnings []string) Query {
	q := Query{
		Topic:     topic.Name,
		Groups:    result.Groups,
		Exact:     result.IsExact(),
		Estimated: list(result.Estimated),
		Coverage:  newQueryCoverage(&result.Coverage),
	}
	for _, column := range result.Columns {
		q.Columns = append(q.Columns, column.Name)
	}
	q.Coverage.OpenTransactions = result.Coverage.OpenTransactions
	q.Coverage.Warnings = warnings
	return q
}

func newQueryCoverage(coverage *query.Coverage) QueryCoverage {
	var sample model.Sample
	coverage.Describe(&sample)
	c := QueryCoverage{
		Scope:        sample.Scope,
		Since:        sample.Since,
		Until:        sample.Until,
		Partitions:   coverage.Selection.Partitions,
		Where:        sample.Where,
		Offsets:      sample.Offsets,
		Read:         coverage.Records,
		Counted:      coverage.Counted,
		Tombstones:   coverage.Tombstones,
		Failed:       coverage.NotDecoded(),
		FetchedBytes: coverage.FetchedBytes,
		Partial:      sample.Partial,
	}
	for _, failure := range coverage.Failures {
		first := []model.Position{failure.First}
		c.Failures = append(c.Failures, model.Failure{Cause: failure.Err.Error(), Count: failure.Count, First: first})
	}
	if keys := coverage.Keys; keys != nil {
		c.Latest = &LatestCoverage{Read: keys.Read, DeletedKeys: keys.Deleted, WithoutKey: keys.Keyless}
	}
	return c
}

// AppendQueryRow appends a row as a JSON object, whose members are named as the columns were typed.
func AppendQueryRow(out []byte, columns []query.Column, row query.Row) []byte {
	out = append(out, '{')
	for i, cell := range row {
		if i > 0 {
			out = append(out, ", "...)
		}
		out = model.AppendQuoted(out, []byte(columns[i].Name))
		out = append(out, ": "...)
		if cell.Kind.IsScalar() {
			out = cell.AppendJSON(out)
		} else {
			out = append(out, cell.Bytes...)
		}
	}
	return append(out, '}')
}
