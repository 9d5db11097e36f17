package explorer_test

import (
	"testing"

	"topiclens/kafka/kafkatest"
)

func TestTheLineageTabDrawsTheChainAndWalksOn(t *testing.T) {
	t.Parallel()
	estate := kafkatest.Demo(t)
	w := newWorld("demo", estate)
	w.lineage = estate.Lineage()
	s := w.open(t, "demo", 80, 24)
	s.keys("/billing.charges⏎⏎6").sees(`\[6 Lineage\]`, `┌─ bikes.public.trips postgres`, `^>● billing.charges`, `└─ finance.postings clickhouse`, `upstream 4 edges`)
	s.keys("k").sees(`edge charge-trips → billing.charges`, `evidence OpenLineage event`, `filter plan <> 'CORPORATE'`, `fare → amount.cents fare \* 100`)
	s.keys("⏎").sees(`lineage of charge-trips`, `^>● \[charge-trips\]`)
	s.keys("k⏎").sees(`› rides.trips .*\[6 Lineage\]`, `\[pricing\] consumer group`)
	s.keys("⎋⎋").sees(`› billing.charges`, `^> ┌─ \[charge-trips\]`)
	s.resize(140, 40)
	s.sees(`consumer group warehouse-loader`)
	s.keys("/postings⏎").sees(`^> finance.postings`).lacks(`trips-capture`)
}

func TestTheLineageTabShowsGroupsWithoutARecipeAndSaysWhatFailed(t *testing.T) {
	t.Parallel()
	estate := kafkatest.New(t)
	estate.Topic("orders", 1)
	w := newWorld("lab", estate)
	s := w.open(t, "lab", 80, 24)
	s.keys("⏎6").sees(`nothing is known to write or read orders`)
	estate.Commit(t.Context(), "till\x1b[2J", "orders", 0)
	s.keys(ctrlR).sees(`└─ \[till␛\[2J\] consumer group`)

	w.lineage.Declared = "gone.yml"
	w.open(t, "lab", 80, 24).keys("⏎6").sees(`! cannot read gone.yml`, `partial`, `\[till`)
}
