package payload

import (
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"topiclens/model"
)

// A number is taken for a time only from 1990 to 2100. In that range, its size tells its unit.
const (
	minEpochSeconds = 631_152_000
	maxEpochSeconds = 4_102_444_800
)

// epochUnit is what a number counts since 1970.
type epochUnit struct {
	name string
	// scale is the number of digits after the second.
	scale int16
	// words name the unit at the end of a field's name.
	words []string
}

var epochUnits = []epochUnit{
	{name: "epoch-seconds", scale: 0, words: []string{"s", "sec", "secs", "seconds"}},
	{name: "epoch-millis", scale: 3, words: []string{"ms", "milli", "millis", "milliseconds"}},
	{name: "epoch-micros", scale: 6, words: []string{"us", "usec", "micro", "micros", "microseconds"}},
	{name: "epoch-nanos", scale: 9, words: []string{"ns", "nano", "nanos", "nanoseconds"}},
}

var (
	// timeWords make a name that of a time wherever they stand in it, and lastTimeWords only at its end.
	timeWords = strings.Fields(`time times timestamp timestamps ts tstamp datetime date dates epoch unixtime utc
		ctime mtime atime expiry expiration deadline dob birthdate birthday fecha datum zeit zeitstempel`)
	lastTimeWords = strings.Fields(`at on dt since until when exp iat nbf created updated modified deleted expires
		expired started ended finished completed published received sent seen issued occurred scheduled processed`)
	// quantityWords make a name that of an id, an amount or a length of time, whatever else is in it.
	quantityWords = strings.Fields(`id ids uid no nr num number code seq sequence offset lsn version hash phone
		amount price cost balance cents total sum count size bytes duration elapsed latency timeout interval ttl
		delay spent taken cpu gc idle wait uptime avg mean diff delta`)
)

var wordInName = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`)

// wordsOf splits a name such as "createdAt" or "EVENT_TS" into words in lower case.
func wordsOf(name string) []string {
	words := wordInName.FindAllString(name, -1)
	for i, word := range words {
		words[i] = strings.ToLower(word)
	}
	return words
}

// Epochs returns the encodings of times that are written as numbers, or as their digits in text.
//
// Being in range is no evidence, since amounts and ids are too. The field must also have
// the name of a time, or hold times close to those of the sample's records, which are given.
func Epochs(recordMillis []int64) []*Encoding {
	var encodings []*Encoding
	for _, unit := range epochUnits {
		fits := func(evidence *Evidence) bool { return unit.fits(evidence, recordMillis) }
		encodings = append(encodings, &Encoding{
			Name: unit.name,
			Read: unit.read,
			Fits: fits,

			starts:      startsWithDigit,
			readsNumber: unit.isInRange,
			isTime:      true,
		})
	}
	return encodings
}

func startsWithDigit(text []byte) bool { return len(text) > 0 && text[0] >= '0' && text[0] <= '9' }

func (u *epochUnit) seconds(number float64) float64 { return number / float64(model.Pow10(u.scale)) }

func (u *epochUnit) isInRange(number float64) bool {
	seconds := u.seconds(number)
	return seconds >= minEpochSeconds && seconds < maxEpochSeconds
}

func (u *epochUnit) read(written model.Value, v model.Visitor) error {
	at, ok := u.timeOf(written)
	if !ok {
		return ErrMismatch
	}
	v.Scalar(at)
	return nil
}

func (u *epochUnit) timeOf(written model.Value) (model.Value, bool) {
	number := numberIn(written)
	if !number.Kind.IsNumber() || !u.isInRange(number.Approx()) {
		return model.Null(), false
	}

	if number.Kind == model.KindInt {
		return model.Value{Kind: model.KindTimestamp, Scale: u.scale, Int: number.Int}, true
	}
	// A float holds a time of this century to about a microsecond.
	micros := math.Round(u.seconds(number.Approx()) * 1e6)
	return model.Value{Kind: model.KindTimestamp, Scale: 6, Int: int64(micros)}, true
}

// numberIn returns the number that text spells, or null. It returns any other scalar as it is.
func numberIn(written model.Value) model.Value {
	const maxLength = 24
	if written.Kind != model.KindString || len(written.Bytes) > maxLength {
		return written
	}
	number, _ := model.ParseNumber(written.Bytes)
	return number
}

func (u *epochUnit) fits(evidence *Evidence, recordMillis []int64) bool {
	if !areNearlyAllTimes(evidence) || areCalendarHours(evidence.Accepted) {
		return false
	}
	words := wordsOf(evidence.Name)
	if hasAny(words, quantityWords) {
		return false
	}

	// A name that ends in another unit, as in "response_time_ns", is that of a length of time.
	if len(words) > 0 {
		last := words[len(words)-1]
		i := slices.IndexFunc(epochUnits, func(unit epochUnit) bool { return slices.Contains(unit.words, last) })
		if i >= 0 && epochUnits[i].scale != u.scale {
			return false
		}
		if i >= 0 {
			words = words[:len(words)-1]
		}
	}
	endsAsTime := len(words) > 0 && slices.Contains(lastTimeWords, words[len(words)-1])
	return endsAsTime || hasAny(words, timeWords) || u.areNearRecords(evidence.Accepted, recordMillis)
}

func hasAny(words, wanted []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(wanted, word) })
}

// areNearlyAllTimes reports whether the other values are few, apart from
// times in another unit and the 0 or -1 that stands for "never".
func areNearlyAllTimes(evidence *Evidence) bool {
	misfits := evidence.Rejected
	for _, other := range evidence.rejectedScalars {
		number := numberIn(other)
		isPlaceholder := number.Kind.IsNumber() && (number.Approx() == 0 || number.Approx() == -1)
		isTime := slices.ContainsFunc(epochUnits, func(unit epochUnit) bool {
			_, ok := unit.timeOf(other)
			return ok
		})
		if isPlaceholder || isTime {
			misfits--
		}
	}
	return 10*misfits <= len(evidence.Accepted)+evidence.Taken
}

// areCalendarHours reports whether all values spell an hour, as 2026030209 does. As seconds, that would be in 2034.
func areCalendarHours(values []model.Value) bool {
	for _, written := range values {
		hour, err := time.Parse("2006010215", numberIn(written).String())
		if err != nil || hour.Year() < 1990 || hour.Year() > 2100 {
			return false
		}
	}
	return true
}

// areNearRecords reports whether the values vary, and each is within an hour of the timestamp of some record.
func (u *epochUnit) areNearRecords(values []model.Value, recordMillis []int64) bool {
	const minDistinct = 5
	distinct := map[int64]bool{}
	for _, written := range values {
		at, _ := u.timeOf(written)
		millis := at.Time().UnixMilli()
		isNear := func(other int64) bool { return max(millis-other, other-millis) <= time.Hour.Milliseconds() }
		if !slices.ContainsFunc(recordMillis, isNear) {
			return false
		}
		distinct[at.Int] = true
	}
	return len(distinct) >= minDistinct
}
