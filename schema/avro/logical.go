package avro

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"topiclens/model"
)

// temporalTypes are the logical types that count days or ticks.
var temporalTypes = map[string]struct {
	base  wire
	kind  model.Kind
	scale int16
}{
	"date":                   {wireInt, model.KindDate, 0},
	"time-millis":            {wireInt, model.KindTime, 3},
	"time-micros":            {wireLong, model.KindTime, 6},
	"time-nanos":             {wireLong, model.KindTime, 9},
	"timestamp-millis":       {wireLong, model.KindTimestamp, 3},
	"timestamp-micros":       {wireLong, model.KindTimestamp, 6},
	"timestamp-nanos":        {wireLong, model.KindTimestamp, 9},
	"local-timestamp-millis": {wireLong, model.KindTimestamp, 3},
	"local-timestamp-micros": {wireLong, model.KindTimestamp, 6},
	"local-timestamp-nanos":  {wireLong, model.KindTimestamp, 9},
}

// withLogicalType returns n as the logicalType of o, a type or a field, refines
// it. It never changes n, which other fields may share.
func (c *compiler) withLogicalType(n *node, o object) *node {
	logical := o.text("logicalType")
	if logical == "" || n.logical != "" {
		return n
	}
	refined := *n
	if i := n.optional(); i >= 0 {
		refined.members = slices.Clone(n.members)
		refined.members[i].typ = c.withLogicalType(n.members[i].typ, o)
		return &refined
	}
	if err := refined.refine(logical, o); err != nil {
		c.warnf("logical type %.40q is read as plain %s: %v", logical, n.word, err)
		return n
	}
	return &refined
}

func (n *node) refine(logical string, o object) error {
	temporal, isTemporal := temporalTypes[logical]
	var fits bool
	switch {
	case isTemporal:
		fits = n.wire == temporal.base
		n.kind, n.scale = temporal.kind, temporal.scale
	case logical == "decimal":
		if fits = n.kind == model.KindBytes; fits {
			if err := n.refineDecimal(o); err != nil {
				return err
			}
		}
	case logical == "uuid":
		// A fixed stays bytes, because its text would cost an allocation for every value.
		fits = n.kind == model.KindString || n.wire == wireFixed && n.size == 16
	case logical == "duration":
		fits = n.wire == wireFixed && n.size == 12
	default:
		return errors.New("it is unknown")
	}
	if !fits {
		return errors.New("it does not apply to this type")
	}
	n.logical = logical
	return nil
}

func (n *node) refineDecimal(o object) error {
	precision, ok := o.count("precision")
	if !ok || precision == 0 {
		return errors.New("it has no valid precision")
	}
	if n.wire == wireFixed && float64(precision) > float64(8*n.size-1)*math.Log10(2) {
		return fmt.Errorf("%d digits do not fit %d bytes", precision, n.size)
	}
	scale, ok := o.count("scale")
	if limit := min(precision, model.MaxScale); o.get("scale") != nil && (!ok || scale > limit) {
		return fmt.Errorf("its scale is not between 0 and %d", limit)
	}
	n.kind, n.scale = model.KindDecimal, int16(scale)
	return nil
}
