package finding_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"topiclens/model"
	"topiclens/profile/finding"
)

func classify(text string) model.Traits {
	v := model.String([]byte(text))
	return finding.Classify(&v)
}

func TestPersonalValuesAreFoundAloneAndInText(t *testing.T) {
	const card = model.TraitCard | model.TraitCardInText
	// Tokens are put together here, so that no scanner takes this file for a leak.
	for traits, values := range map[model.Traits][]string{
		model.TraitEmail: {"ann@mail.example", "ANN.LEE+x@MAIL.EXAMPLE", "zoë@müller.example", "/cb?to=ann%40mail.example&n=1"},
		model.TraitPhone: {"+1 415 555 0100", "+14155550100", "+44 (0)20 7946 0958", "(415) 555-0100", "415.555.0100", "06 39 98 12 34", "020 7946 0958"},
		card:             {"4111111111111111", "4111 1111 1111 1111", "5555-5555-5555-4444", "3782 822463 10005", "4222222222222"},
		model.TraitIBAN:  {"DE89370400440532013000", "GB82 WEST 1234 5698 7654 32", "no9386011117947"},
		model.TraitIP:    {"198.51.100.7", "198.51.100.7:8080", "2001:db8::8a2e:370:7334", "http://203.0.113.9/a"},
		model.TraitSecret: {
			"AKIA" + "IOSFODNN7EXAMPLE", "ghp_" + "0123456789abcdefghijklmnopqrstuvwxyz", "Bearer " + "abcdefghijklmnopqrstuvwxyz",
			"eyJ" + "hbGciOiJIUzI1NiJ9.eyJzdWIiOiJ4In0.c2lnbmF0dXJl", "-----BEGIN RSA " + "PRIVATE KEY-----", "user=app;password=opensesame",
		},
	} {
		for _, value := range values {
			for _, around := range []string{"%s", "please use %s.", `{"note":"%s"}`, "line 1\n%s\n", "連絡先: %s, 2026-01-05"} {
				if text := fmt.Sprintf(around, value); classify(text)&traits == 0 {
					t.Errorf("%q has traits %b, want %b", text, classify(text), traits)
				}
			}
		}
	}
}

func TestPersonalValuesAreFoundInUndecodedRecords(t *testing.T) {
	for _, value := range []string{"DE89370400440532013000", "FR1420041010050500013M02606", "4111111111111111", "+14155550100", "198.51.100.7", "ann@mail.example"} {
		for _, length := range []int{len(value), 2 * len(value)} { // Protobuf, Avro
			for next := range 256 {
				v := model.Value{Kind: model.KindBytes, Bytes: append(fmt.Appendf(nil, "\x00\x07EUR%c%s", length, value), byte(next), 1)}
				if finding.Classify(&v) == 0 {
					t.Fatalf("nothing found in %q", v.Bytes)
				}
			}
		}
	}
}

func TestLookAlikesAreNotPersonal(t *testing.T) {
	for _, text := range []string{
		"", "@", "logo@2x.png", "@handle", "user@localhost", "lodash@4.17.21", "up 5%40.5",
		"4111111111111112", "1111111111111117", "0.4111111111111111", "ORD-2026-4111111111111111", "x4111111111111111",
		"4155550100", "ORD-415-555-0100", "2026-01-05 10:00:00", "+48.8584 2.2945", "+123456.789012", "978-0-306-40615-7", "01.02.2026 10:30",
		"DE89370400440532013001", "XX89370400440532013000",
		"v1.2.3.4", "Chrome/120.0.6.71", "1.0.0.0", "127.0.0.1", "999.1.1.1", "1.2.3.4.5", "10:00:00", "std::vector", "00:1a:2b:3c:4d:5e",
		"eyJhIjoxLCJiIjoyLCJjIjozLCJkIjo0LCJlIjo1LCJmIjo2fQ", "task-0123456789012345678901234567890123456789",
	} {
		if traits := classify(text) & model.PersonalTraits; traits != 0 {
			t.Errorf("%q has traits %b", text, traits)
		}
	}
}

func TestIdsAndTimesAreNotPersonal(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		at := time.Unix(1e9+r.Int64N(1e9), r.Int64N(1e9)).In(time.FixedZone("", 3600*r.IntN(12)))
		for _, text := range []string{
			fmt.Sprintf("%08x-%04x-4%03x-%04x-%012x", r.Uint32(), r.IntN(1<<16), r.IntN(1<<12), r.IntN(1<<16), r.Int64N(1<<48)),
			fmt.Sprintf("%08d-%04d-4%03d-%04d-%012d", r.IntN(1e8), r.IntN(1e4), r.IntN(1e3), r.IntN(1e4), r.Int64N(1e12)),
			fmt.Sprintf("%016x%016x", r.Uint64(), r.Uint64()), fmt.Sprintf("%03d-%07d-%07d", r.IntN(1e3), r.IntN(1e7), r.IntN(1e7)),
			"at " + at.Format(time.RFC3339Nano), at.Format("20060102150405"), at.Format(time.RFC1123Z), at.Format("02/Jan/2006:15:04:05 -0700"),
			fmt.Sprint(at.UnixMilli()), fmt.Sprint(at.UnixMicro()), fmt.Sprint(at.UnixNano()), fmt.Sprint(r.Float64()),
		} {
			if traits := classify(text) & model.PersonalTraits; traits != 0 {
				t.Fatalf("%q has traits %b", text, traits)
			}
		}
	}
}

func TestCardsAreFoundAsNumbersAndBytes(t *testing.T) {
	const card = 4111111111111111
	for _, v := range []model.Value{
		model.Int(card), model.Int(4222222222222), model.Float(card), {Kind: model.KindDecimal, Scale: 1, Int: 10 * card}, model.Bytes(fmt.Append(nil, card)),
	} {
		if traits := finding.Classify(&v); traits != model.TraitCard {
			t.Errorf("%s %s has traits %b", v.Kind, v, traits)
		}
	}
}

func TestIsData(t *testing.T) {
	for want, keys := range map[bool][]string{
		true:  {"42", "a10392", "2026-01-05", "ann@mail.example", "198.51.100.7", "user-1234567", "3f2504e0-4f89-11d3-9a0c-0305e82c3301"},
		false: {"", "id", "line2", "sha256", "face", "p99", "x-b3-traceid", "e2e", "ipv4", "c10", "f123"},
	} {
		for _, key := range keys {
			if finding.IsData([]byte(key)) != want {
				t.Errorf("IsData(%q) = %t", key, !want)
			}
		}
	}
}

// FuzzClassify holds that nothing in front of an address, or behind it, hides it.
func FuzzClassify(f *testing.F) {
	for _, seed := range []string{"", "%4", "+1 (", "4111 1111 1111 1111 1111 1111 1111 1111 1", "DE89 3704", "AKIAxxxxxxxxxxxxxxx", "2026-01-05", "::1.2.3.4"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		finding.IsData([]byte(text))
		if text += " ann@mail.example " + text; classify(text)&model.TraitEmail == 0 {
			t.Errorf("no address found in %q", text)
		}
	})
}

func BenchmarkClassify(b *testing.B) {
	for name, text := range map[string]string{
		"word": "north-4711", "uuid": "3f2504e0-4f89-11d3-9a0c-0305e82c3301", "time": "2026-01-05T10:00:00Z",
		"sentence": "The parcel for order 20260105 left the depot at 10:00 and should arrive by Friday.",
	} {
		b.Run(name, func(b *testing.B) {
			v := model.String([]byte(text))
			b.ReportAllocs()
			for b.Loop() {
				finding.Classify(&v)
			}
		})
	}
}
