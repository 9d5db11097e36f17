package stats

import (
	"math"
	"math/bits"
)

const indexBits = 16

// distinct is a HyperLogLog sketch, with a standard error of 0.4%. A key's top
// bits pick a register, which keeps the longest run of zeros that ended a key, plus one.
//
// It is our own because nearly every value of a large field passes here, and a library's took twice the share of the time.
type distinct [1 << indexBits]uint8

const longestRun = 64 - indexBits

func (d *distinct) see(key uint64) {
	register := &d[key>>longestRun]
	*register = max(*register, uint8(bits.TrailingZeros64(key|1<<longestRun))+1)
}

func (d *distinct) merge(other *distinct) {
	for i, theirs := range other {
		d[i] = max(d[i], theirs)
	}
}

// estimate is the improved estimator of Ertl (2017), which needs no table of biases. Its
// correction for full registers is left out, since that takes 2^48 values to matter.
func (d *distinct) estimate() int64 {
	const registers = float64(len(d))
	var counts [longestRun + 2]float64
	for _, rank := range d {
		counts[rank]++
	}
	sum := 0.0
	for rank := len(counts) - 1; rank > 0; rank-- {
		sum = (sum + counts[rank]) / 2
	}
	// The empty registers stand in as a series: x + x² + 2x⁴ + 4x⁸ + …
	x := counts[0] / registers
	empty := x
	for weight := 1.0; x > 0 && weight < 1<<longestRun; weight *= 2 {
		x *= x
		empty += weight * x
	}
	return int64(math.Round(registers * registers / (2 * math.Ln2 * (sum + registers*empty))))
}
