package profile

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/sr"

	"topiclens/kafka/demo"
)

func TestATopicNeverBorrowsAnothersSubject(t *testing.T) {
	s := newSite(t, "pay", "pay.dlq", "pay-eu", "pa", "bill", "bill-eu")
	s.intRecord("pay.dlq-value", "Failed", "dlq")
	s.intRecord("pay-eu-value", "eu", "eu")
	s.intRecord("pay-value", "Paid", "own")
	s.intRecord("bill-eu-value", "eu", "eu")
	s.intRecord("bill-eu-shop.Sent", "shop.Sent", "sent")
	s.intRecord("bill-retired-value", "Old", "old")
	s.answer("/subjects$", http.StatusOK, `["pay.dlq-value","pay-eu-value","pay-value","bill-retired-value","bill-eu-value","bill-eu-shop.Sent"]`)
	s.expectEncoding(s.resolve("pay").Value, "topic_name_strategy pay-value(own)")
	s.expectEncoding(s.resolve("pay.dlq").Value, "topic_name_strategy pay.dlq-value(dlq)")
	s.expectEncoding(s.resolve("pay-eu").Value, "topic_name_strategy pay-eu-value(eu)")
	s.expectEncoding(s.resolve("pa").Value, "none")
	s.expectEncoding(s.resolve("bill").Value, "none")
}

func TestTheSubjectMapComesFirst(t *testing.T) {
	s := newSite(t, "pay")
	s.options.SubjectMap = map[string]string{"pay-value": "shared", "pay-key": "typo"}
	s.intRecord("pay-value", "Paid", "own")
	s.intRecord("pay-key", "Key", "id")
	s.intRecord("shared", "Paid", "mapped")
	d := s.resolve("pay")
	s.expectEncoding(d.Value, "topic_subject_map shared(mapped)")
	s.expectEncoding(d.Key, "topic_name_strategy pay-key(id)", "names subject typo, which is not in the registry")
}

func TestTopicRecordSubjectsAreMatchedWithoutSampling(t *testing.T) {
	for _, disabled := range []bool{false, true} {
		s := newSite(t, "pay")
		s.options.NoTopicRecordNames = disabled
		s.Send("pay", 0, s.intRecord("pay-shop.Refunded-value", "shop.Refunded", "why"), s.intRecord("pay-shop.Paid", "shop.Paid", "cents"))
		s.intRecord("pay-shop.Key-key", "shop.Key", "id")
		s.Register("pay-shop.Broken", sr.TypeAvro, `"Nowhere"`)
		if disabled {
			s.expectEncoding(s.resolve("pay").Value, "none")
			continue
		}
		s.options.Probe = nil
		d := s.resolve("pay")
		s.expectEncoding(d.Value, "topic_record_name_strategy pay-shop.Paid(cents) pay-shop.Refunded-value(why)", "pay-shop.Broken, version 1, does not parse")
		s.expectEncoding(d.Key, "topic_record_name_strategy pay-shop.Key-key(id)")
	}
}

func TestAContextIsCarriedFromTheSubjectToItsIDs(t *testing.T) {
	s := newSite(t, "pay", "twice")
	s.intRecord("other-value", "Other", "plain")
	s.intRecord(":.blue:pay-value", "Paid", "old")
	s.intRecord(":.blue:pay-value", "Paid", "new")
	s.intRecord(":.blue:twice-value", "T", "blue")
	s.intRecord(":.green:twice-value", "T", "green")
	s.Send("pay", 0, demo.Frame(1, []byte{14}))
	s.expectEncoding(s.resolve("pay").Value, "topic_name_strategy :.blue:pay-value(new)")
	s.expectValues("pay", `{"old":7}`)
	s.expectEncoding(s.resolve("twice").Value, "topic_name_strategy :.blue:twice-value(blue)", "is in 2 contexts")
}

func TestADeletedSubjectStillDecodesAndAVanishedOneWarns(t *testing.T) {
	s := newSite(t, "pay", "bill")
	s.Send("pay", 0, s.intRecord("pay-value", "Paid", "cents"))
	s.intRecord("bill-value", "Bill", "n")
	s.deleteSubject("pay-value")
	s.expectValues("pay", `{"cents":7}`)
	s.expectEncoding(s.resolve("pay").Value, "topic_name_strategy pay-value(cents)", "pay-value is deleted")
	s.deleteSubject("bill-value") // after the listing
	s.expectEncoding(s.resolve("bill").Value, "none", "bill-value vanished")
}

func TestATopicsOwnSubjectIsAskedForWhenTheListIsCappedOrDenied(t *testing.T) {
	var others []string
	for i := range 1000 {
		others = append(others, fmt.Sprint("other", i))
	}
	list, _ := json.Marshal(others)
	for status, bare := range map[int]string{http.StatusOK: "none", http.StatusForbidden: "none failed"} {
		s := newSite(t, "pay", "bare")
		s.intRecord("pay-value", "Paid", "cents")
		s.answer("/subjects$", status, string(list))
		s.expectEncoding(s.resolve("pay").Value, "topic_name_strategy pay-value(cents)")
		s.expectEncoding(s.resolve("bare").Value, bare)
	}
}

func TestARegistryThatAsksForAPauseIsAskedAgain(t *testing.T) {
	s := newSite(t, "pay")
	s.intRecord("pay-value", "Paid", "cents")
	var asked atomic.Int32
	s.Registry.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if !strings.HasSuffix(r.URL.Path, "/latest") || asked.Add(1) > 2 {
			return false
		}
		w.Header().Set("Retry-After", "0")
		w.WriteHeader(http.StatusTooManyRequests)
		return true
	})
	if s.expectEncoding(s.resolve("pay").Value, "topic_name_strategy pay-value(cents)"); asked.Load() != 3 {
		t.Errorf("asked %d times", asked.Load())
	}
}
