package finding_test

import (
	"testing"

	"topiclens/profile/finding"
)

const parcel = `{"type":"object","properties":{
	"insured":{"type":"boolean"},
	"carrier":{"type":"string","enum":["dhl","post"]},
	"days":{"type":"integer"},
	"weight":{"type":"string"},
	"sent":{"type":"string"},
	"due":{"type":"string","format":"date"},
	"note":{"type":["string","null"]}}}`

func TestDeclaredAgainstReal(t *testing.T) {
	p := newTopic(t, parcel).
		add(27, `{"carrier":"dhl","days":#,"weight":"#.5","sent":"2026-01-05","due":"2026-01-09","note":null}`).
		add(3, `{"carrier":"dhl","days":"soon","note":"","tracking":"T#"}`)
	expectFindings(t, p.profile(finding.Policy{}), false,
		"insured: never filled (always null or absent) 30/30",
		"carrier: post never seen (declared: post) 0/30",
		"days: mixed types (27 integer, 3 string, declared integer) 3/30",
		"weight: numbers as text (every value reads as a number) 27/30",
		"sent: dates as text (every value reads as a date or time) 27/30",
		`note: 3 empty strings (both null and "" are in use) 3/30`,
		"tracking: undeclared (sent, but not in the schema) 3/30")
}

func TestAFewRecordsProveNoAbsence(t *testing.T) {
	p := newTopic(t, parcel).add(19, `{"carrier":"dhl","weight":"#","sent":"2026-01-05"}`)
	expectFindings(t, p.profile(finding.Policy{}), false)
}

func TestWithoutASchemaTheCommonestKindIsTheNorm(t *testing.T) {
	p := newTopic(t, "").add(25, `{"variant":#,"price":#,"zip":"0#","ratio":0.5}`).add(5, `{"variant":"control","price":#.5,"ratio":1e999}`)
	expectFindings(t, p.profile(finding.Policy{}), false,
		"variant: mixed types (25 integer, 5 string) 5/30",
		"ratio: 5 NaN or infinite (left out of the range and the mean) 5/30")
}
