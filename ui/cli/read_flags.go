package cli

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/spf13/pflag"

	"topiclens/model"
	"topiclens/model/diag"
	"topiclens/profile"
	"topiclens/profile/filter"
	"topiclens/ui/config"
	"topiclens/ui/session"
	"topiclens/ui/text"
)

// readFlags say which records of a topic to read, and how to decode them. Several commands share them.
type readFlags struct {
	since      string
	until      string
	where      string
	partitions []int32
	reveal     bool
	decoding   config.Decoding
}

func (f *readFlags) register(flags *pflag.FlagSet) {
	f.registerTimes(flags)
	flags.StringVar(&f.where, "where", "", "only records that match this `FILTER`, such as 'fare > 10 and plan = DAY'")
	flags.Int32SliceVarP(&f.partitions, "partition", "p", nil, "only these `PARTITIONS`, such as 0,3")
	flags.Lookup("partition").DefValue = "" // The help would say "default []".
	flags.BoolVar(&f.reveal, "reveal", false, "show personal data")

	flags.StringVar(&f.decoding.Format, "format", "",
		"read values as `FORMAT`: avro, protobuf, json, text, bytes, or a Java type such as long")
	flags.StringArrayVar(&f.decoding.Schema, "schema", nil,
		"read values with the schema in this `FILE`; repeat the flag for the files that it imports")
	flags.StringVar(&f.decoding.Message, "message", "",
		"read values as the message of this `NAME` in a Protobuf --schema")
	flags.StringVar(&f.decoding.KeyFormat, "key-format", "",
		"read keys as `FORMAT`: any that --format takes, or a window of Kafka Streams such as time-window:text")
	flags.StringArrayVar(&f.decoding.KeySchema, "key-schema", nil,
		"read keys with the schema in this `FILE`; repeat the flag for the files that it imports")
	flags.StringVar(&f.decoding.KeyMessage, "key-message", "",
		"read keys as the message of this `NAME` in a Protobuf --key-schema")
	flags.IntVar(&f.decoding.IDBytes, "id-bytes", 0,
		"the `WIDTH` of schema ids in bytes, 4 or 8; it is detected if not given")
}

// registerTimes registers only --since and --until.
func (f *readFlags) registerTimes(flags *pflag.FlagSet) {
	flags.StringVar(&f.since, "since", "", "only records from this `TIME` on: an age such as 2h or 7d, or a date")
	flags.StringVar(&f.until, "until", "", "only records before this `TIME`")
}

// selection returns the records that the flags choose. The caller adds a strategy and a size.
func (f *readFlags) selection(now time.Time) (model.Selection, error) {
	selection := model.Selection{Where: f.where, Partitions: f.partitions}
	var err error
	if f.since != "" {
		selection.Since, err = text.ParseTime(f.since, now)
		if err != nil {
			return selection, usagef("--since: %w", err)
		}
	}
	if f.until != "" {
		selection.Until, err = text.ParseTime(f.until, now)
		if err != nil {
			return selection, usagef("--until: %w", err)
		}
		if !selection.Until.After(selection.Since) {
			return selection, usagef("--until is not after --since, so no record fits")
		}
	}
	// The engine parses the filter again. This finds a mistake before the cluster is dialled.
	if _, err := filter.Parse(f.where); err != nil {
		return selection, usagef("--where: %w", err)
	}
	return selection, nil
}

// openTopic opens the cluster, and returns a reader that decodes and masks the topic as the flags say.
func (f *readFlags) openTopic(
	ctx context.Context, a *app, topic string, options openOptions,
) (*profile.TopicReader, error) {
	a.tuneForScan()
	overrides, err := session.CompileOverrides(f.decoding)
	if err != nil {
		return nil, err
	}
	opened, err := a.open(ctx, options)
	if err != nil {
		return nil, err
	}
	reader, err := opened.Engine.OpenByName(ctx, topic, profile.ReadOptions{Overrides: overrides, Reveal: f.reveal})
	if err != nil {
		return nil, err
	}
	if err := reader.Topic().Ranges.Err; err != nil {
		return nil, err
	}

	// A failure to read is left to the command's own read, which reports it with the rest.
	matcher, err := reader.Matcher(ctx, f.where)
	if errors.Is(err, diag.Usage) {
		return nil, usagef("--where: %w", err)
	}
	a.warn(matcher.Warnings()...)
	return reader, nil
}

// parseMaxBytes reads the value of --max-bytes: a plain number, or a size such as 20GB.
func parseMaxBytes(size string) (int64, error) {
	bytes, ok := model.ParseSize(size)
	if !ok {
		return 0, usagef("--max-bytes: %q is not a size", size).
			WithHint("give one such as 500kB, 20GB or 4GiB, or 0 for no limit")
	}
	const largest = 1e15 // More than any cluster holds, and far from overflowing.
	return int64(math.Ceil(min(bytes, largest))), nil
}
