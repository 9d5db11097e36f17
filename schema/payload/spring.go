package payload

import (
	"slices"

	"topiclens/model"
)

// Spring returns the encodings of the binary headers that Spring for Apache Kafka puts on dead letters and retries.
// Their names are evidence enough, so one record shows them. Those with "x-" are Spring Cloud Stream's.
func Spring() []*Encoding { return []*Encoding{springInteger, springTime} }

var springInteger = &Encoding{
	Name: "big-endian integer",
	Read: func(written model.Value, v model.Visitor) error {
		number, ok := model.BigEndianHeader(written)
		if !ok {
			return ErrMismatch
		}
		v.Scalar(model.Int(number))
		return nil
	},
	Fits: AlwaysFits,
	Applies: isHeaderNamed(
		"kafka_dlt-original-partition", "kafka_dlt-original-offset",
		"kafka_original-partition", "kafka_original-offset",
		"x-original-partition", "x-original-offset",
		"kafka_deliveryAttempt", "retry_topic-attempts",
	),
}

var springTime = &Encoding{
	Name: "big-endian epoch millis",
	Read: func(written model.Value, v model.Visitor) error {
		millis, ok := model.BigEndianHeader(written)
		switch {
		case !ok:
			return ErrMismatch
		case millis < 0: // Kafka has -1 for a record without a timestamp.
			v.Scalar(model.Int(millis))
		default:
			v.Scalar(model.Value{Kind: model.KindTimestamp, Scale: 3, Int: millis})
		}
		return nil
	},
	Fits: AlwaysFits,
	Applies: isHeaderNamed(
		"kafka_dlt-original-timestamp", "kafka_original-timestamp", "x-original-timestamp",
		"retry_topic-original-timestamp", "retry_topic-backoff-timestamp",
	),
}

func isHeaderNamed(names ...string) func(Location) bool {
	return func(at Location) bool { return len(at.Outer) == 0 && slices.Contains(names, at.Name) }
}
