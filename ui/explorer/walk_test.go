package explorer_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/muesli/termenv"

	"topiclens/export/datahub/datahubtest"
	"topiclens/kafka/kafkatest"
	"topiclens/model/recipe"
)

// personal matches the demo's e-mail addresses, phones, cards and IBAN.
const personal = `rider\d+@example|7700.900|4242424242424242|5555555555554444|GB82WEST`

// walks are the main jobs, from the list of topics.
var walks = map[string]func(*screen){
	"nulls": func(s *screen) {
		s.keys("/trips⏎p").sees(`sample 3,000 of 3,000`, `promo .* 70%`, `id .*3,000 9007199254744993`)
		s.keys("/promo⏎").sees(`null 2,105 70.2%`, `"" 106 3.5%`)
	},
	"personal data": func(s *screen) {
		s.keys(":findings⏎/pii⏎").sees(`scanned (\d+) of 1\d`, `rides.riders email e-mail`, `rides.riders reach phone`, `rides.riders wallet card number`,
			`billing.charges iban IBAN`, `app.feedback text e-mail`, `rides.trips left_at.geohash`).lacks(personal, `rides.trips id`, `never filled`)
	},
	"one record": func(s *screen) {
		s.keys("/trips⏎⏎/id = 9007199254745000⏎").sees(`1 match · scanned 3,000 of 3,000 · done`, `> 1:2 .* 9007199254745000`)
	},
	"failures": func(s *screen) {
		s.keys("/feedback⏎p").sees(`228 of 240 decode`, `> ! 4 records: cut-off JSON`, `4 records: unknown schema id 4242`, `4 records: empty value`)
		s.keys("⏎").sees(`4 matches`, `0:180 .*cut-off JSON`, `0:120`, `0:60`, `0:0 `)
	},
	"readers": func(s *screen) {
		s.keys("/trips⏎4").sees(`pricing Empty none 45 \d+m … 0 · 5 · 40`, `warehouse-loader Empty none 1,500 3h … 500 · 500 · 500`)
		s.keys("⇥G⏎").sees(`partition 2 · from offset 960`, `40 records`, `> 2:960`)
	},
	"versions": func(s *screen) {
		s.keys("/trips⏎3").sees(`\+ bike string = "classic" safe`, `v1 .* 2,100 70% (until|last written) .* ! warehouse-loader has 600`, `backward and forward compatible`)
		s.keys("v").sees(`rides.trips-value v2`, `"name": "Trip"`).keys("⎋[⏎").sees(`2,100 matches`)
	},
	"formats": func(s *screen) {
		s.keys("/charges⏎⏎/trip = 0⏎⏎").sees(`billing.charges › 0:0`, `trip 0`, `cents \d+`, `attempts 0`, `iban •••• pii`)
		s.keys(":topics⏎/logs⏎⏎/FATAL⏎").sees(`8 matches`, `␛\[1;31mFATAL␛\[0m␛\]2;owned␇ dock 199`)
	},
}

func TestWalks(t *testing.T) {
	t.Parallel()
	estate := kafkatest.Demo(t)
	for _, terminal := range []struct {
		width, height int
		colours       termenv.Profile
	}{{120, 35, termenv.TrueColor}, {80, 24, termenv.Ascii}} {
		for name, walk := range walks {
			t.Run(fmt.Sprint(name, " at ", terminal.width), func(t *testing.T) {
				t.Parallel()
				w := newWorld("demo", estate)
				w.colours = terminal.colours
				s := w.open(t, "demo", terminal.width, terminal.height)
				if walk(s); terminal.colours == termenv.Ascii && strings.Contains(s.x.View(), "\x1b") {
					t.Error("an escape sequence on a terminal without colour")
				}
			})
		}
	}
}

const markThree = "/trips⏎ /riders⏎ /charges⏎ "

func TestExportToAFile(t *testing.T) {
	t.Parallel()
	w, file := newWorld("demo", kafkatest.Demo(t)), filepath.Join(t.TempDir(), "out.json")
	w.sink = recipe.NewFileSink(file)
	s := w.open(t, "demo", 120, 35)
	s.keys(markThree).sees(`3 marked`).keys("e").sees(`3 topics written to`).lacks(`marked`)
	written := readFile(t, file)
	if got := strings.Count(written, `"aspectName": "datasetProfile"`); got != 3 {
		t.Errorf("%d profiles were written, want 3", got)
	}
	if leak := regexp.MustCompile(personal).FindString(written); leak != "" {
		t.Errorf("the export holds %s", leak)
	}

	s.keys("/feedback⏎e").sees(`1 topic written .* ! 1 incomplete`)
	if got := strings.Count(readFile(t, file), `"aspectName": "datasetProfile"`); got != 4 {
		t.Errorf("the file has %d profiles after a second export, want all 4", got)
	}
	s.keys(":export⏎").sees(`✓ written app.feedback .* ! 12 records failed`)
}

func TestExportToDataHub(t *testing.T) {
	t.Parallel()
	server, w := datahubtest.New(t), newWorld("demo", kafkatest.Demo(t))
	w.sink = server.Sink()
	s := w.open(t, "demo", 80, 24)
	s.keys(markThree+"e").sees(`nothing sent yet`, `\+ create billing.charges`, `\+ create rides.riders 7 fields · profile of 500`, `urn:li:dataset:.*billing.charges`, `enter send 3`)
	if writes := server.Writes(); len(writes) > 0 {
		t.Fatalf("the plan wrote %v", writes)
	}
	s.keys("jv").sees(`rides.riders › proposals`, `"entityUrn"`).keys("⎋⏎").sees(`3 sent`, `✓ sent rides.trips`)
	if server.Get(tripsURN, "schemaMetadata") == "" {
		t.Error("the catalogue has no schema for rides.trips")
	}
	s.keys("⎋/trips⏎e").sees(`= same rides.trips profile of 3,000 only`).keys("⎋")
	s.resize(140, 40)
	s.keys("/rides⏎").sees(`rides.trips .* current`, `rides.bike-events .* missing`)
}

const tripsURN = "urn:li:dataset:(urn:li:dataPlatform:kafka,rides.trips,PROD)"

func readFile(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}
