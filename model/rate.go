package model

import (
	"errors"
	"regexp"
	"strings"
)

// ByteRate is a number of bytes a second. Zero stands for no limit.
type ByteRate int64

const (
	minByteRate = 1000
	maxByteRate = 1e15
)

// bitsPattern matches a rate such as 5Mb/s, which is how megabits are written. "5mb/s" was
// only typed without regard to case.
var bitsPattern = regexp.MustCompile(`[A-Z]i?b(/[sS])?$`)

// ParseByteRate reads a rate such as "5MB/s" or "512 KiB/s". "0" is no limit.
func ParseByteRate(text string) (ByteRate, error) {
	text = strings.TrimSpace(text)
	if text == "0" {
		return 0, nil
	}
	size := strings.TrimSuffix(strings.ToLower(text), "/s")
	rate, ok := ParseSize(size)
	// A bare number could as well be meant as megabytes or records.
	hasUnit := strings.HasSuffix(size, "b")
	if !ok || !hasUnit {
		return 0, errors.New("give a rate such as 5MB/s or 512KiB/s, or 0 for no limit")
	}
	if bitsPattern.MatchString(text) {
		return 0, errors.New("a small b means bits; give bytes, such as 5MB/s")
	}
	if rate < minByteRate {
		return 0, errors.New("the least rate is 1kB/s; give 0 for no limit")
	}
	return ByteRate(min(rate, maxByteRate)), nil
}
