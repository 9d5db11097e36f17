package cli

import (
	"errors"
	"time"

	"github.com/spf13/pflag"

	"topiclens/model"
)

// durationFlag is a flag that takes the durations that filters take. That of pflag lacks days and weeks.
type durationFlag time.Duration

// registerDuration is [pflag.FlagSet.DurationVar] with a [durationFlag].
func registerDuration(flags *pflag.FlagSet, target *time.Duration, name string, initial time.Duration, usage string) {
	*target = initial
	flags.Var((*durationFlag)(target), name, usage)
}

func (f *durationFlag) Set(written string) error {
	duration, ok := model.ParseDuration(written)
	if !ok {
		return errors.New("write a length of time such as 30s, 15m or 1d")
	}
	*f = durationFlag(duration)
	return nil
}

func (f *durationFlag) String() string {
	if *f == 0 {
		return "0" // The help then names no default.
	}
	return time.Duration(*f).String()
}

func (f *durationFlag) Type() string { return "duration" }
