package explorer_test

import (
	"testing"

	"topiclens/ui/config"
	"topiclens/ui/explorer"
	"topiclens/ui/session"
)

func TestKeysTypedBeforeTheTopicsAreListedAreKept(t *testing.T) {
	s := newMachine(t, peopleAndThings(t)).start(80, 24)
	s.typeLine("/things")
	s.press("enter")
	s.sees(`things \[1 Records\]`, `30 records`)
}

func TestQuitDoesNotWaitForTheTopics(t *testing.T) {
	s := newMachine(t, peopleAndThings(t)).start(80, 24)
	s.press("q")
	s.seesQuit()
}

func TestTabsKeepNamesInANarrowWindow(t *testing.T) {
	cluster := peopleAndThings(t)
	cluster.Topic("staging.checkout.orders.enriched.v1", 1)
	s := explore(t, cluster, 80, 24)
	s.typeLine(":staging.checkout.orders.enriched.v1")
	s.sees(`› stagi\S*…\S*\.v1 \[1 Records\] 2Pro 3Sch 4Grp 5Cfg 6Lin 7His 8Chk`)

	s.typeLine(":things")
	s.resize(120, 35)
	s.sees(`things \[1 Records\] 2 Profile 3 Schema .* 8 Checks`)
}

func TestAKeyOfAnotherPageSaysSo(t *testing.T) {
	s := explore(t, peopleAndThings(t), 80, 24)
	s.press("x")
	s.sees(`x \(dismiss a finding\) does not apply here`)
}

func TestAConnectionFromFlagsCanBeSaved(t *testing.T) {
	m := newEmptyMachine(t)
	flags := config.Cluster{Bootstrap: peopleAndThings(t).Bootstrap()}
	target, err := m.directory().Load(t.Context(), session.Request{Flags: flags})
	must(t, err)
	opened, err := m.directory().Explore(t.Context(), target, flags)
	must(t, err)

	s := m.startWith(explorer.Options{Start: opened, Unsaved: &flags}, 80, 24)
	s.sees(`things`, `:save cluster`)
	s.typeLine(":save")
	s.typeLine("prod")
	s.sees(`saved; topiclens --cluster prod opens it`)
	s.typeLine(":clusters prod")
	s.sees(`^prod › topics 1-`).without(`:save`)
}

func TestTheFormUsesItsCertificateFiles(t *testing.T) {
	m := newEmptyMachine(t)
	s := m.start(60, 15)
	s.sees(`\+ connect`)
	s.press("G", "enter")
	s.typeText("prod")
	s.press("tab")
	s.typeText(peopleAndThings(t).Bootstrap())
	s.press("up", "up", "up", "up", "up")
	s.sees(`> TLS CA`)
	s.typeLine(m.path("missing.pem"))
	s.sees(`certificates need TLS`, `> security`)

	s.press("right", "enter")
	s.sees(`ssl\.ca\.location`)
}

func TestTheFormTakesAKeyStoreInPlaceOfACertificate(t *testing.T) {
	m := newEmptyMachine(t)
	s := m.start(80, 24)
	s.sees(`\+ connect`)
	s.press("G", "enter")
	s.typeText("prod")
	s.press("tab")
	s.typeText(peopleAndThings(t).Bootstrap())
	s.press("tab", "tab", "right", "right", "enter")
	s.sees(`SASL needs a user`, `> user`)

	s.press("up", "left", "up", "up", "up", "up", "up", "up")
	s.sees(`> TLS cert .* ssl\.certificate\.location`)
	s.typeLine(m.path("client.p12"))
	s.sees(`> TLS cert .* ssl\.keystore\.location`, `key pass ssl\.keystore\.password`, `✗ .*ssl\.keystore\.location`)
}
