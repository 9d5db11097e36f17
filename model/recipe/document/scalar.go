package document

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"

	"topiclens/model"
)

// setScalar converts n to the type of v and holds it to the rules in tag.
func setScalar(v reflect.Value, n *Node, tag reflect.StructTag) error {
	switch {
	case v.Kind() == reflect.String:
		text, err := toText(n, strings.Fields(tag.Get("oneof")))
		v.SetString(text)
		return err
	case v.Kind() == reflect.Bool:
		value, err := toBool(n)
		v.SetBool(value)
		return err
	case v.Type() == reflect.TypeFor[time.Duration]():
		duration, err := toDuration(n, tag)
		v.SetInt(int64(duration))
		return err
	case v.CanInt():
		return setInt(v, n, tag)
	case v.CanFloat():
		number, err := toNumber(n, "a number", tag)
		v.SetFloat(number)
		return err
	default:
		panic(fmt.Sprintf("document: cannot decode into %s", v.Type()))
	}
}

func toText(n *Node, choices []string) (string, error) {
	if n.kind == List || n.kind == Map {
		return "", errors.New("must be one piece of text; put quotes around a value that starts with { or [")
	}
	if len(choices) == 0 {
		return n.text, nil
	}
	fold := strings.NewReplacer("-", "_", " ", "_").Replace
	given := fold(strings.TrimSpace(n.text))
	for _, choice := range choices {
		if strings.EqualFold(given, fold(choice)) {
			return choice, nil
		}
	}
	message := "must be one of " + strings.Join(choices, ", ")
	if near := model.Nearest(fmt.Sprintf("%.64s", given), choices); near != "" {
		message += "; did you mean " + near + "?"
	}
	return "", errors.New(message)
}

func toBool(n *Node) (bool, error) {
	switch strings.ToLower(strings.TrimSpace(n.text)) {
	case "true", "yes", "on", "t", "y", "1":
		return true, nil
	case "false", "no", "off", "f", "n", "0":
		return false, nil
	default:
		return false, errors.New("must be true or false")
	}
}

func setInt(v reflect.Value, n *Node, tag reflect.StructTag) error {
	const exact = 1 << 53 // up to here a float64 holds every integer
	number, err := toNumber(n, "a whole number", tag)
	switch {
	case err != nil:
		return err
	case number != math.Trunc(number):
		return errors.New("must be a whole number")
	case math.Abs(number) >= exact, v.OverflowInt(int64(number)):
		return errors.New("is too large")
	}
	v.SetInt(int64(number))
	return nil
}

func toDuration(n *Node, tag reflect.StructTag) (time.Duration, error) {
	unit, wanted := time.Second, "a number of seconds"
	if tag.Get("unit") == "ms" {
		unit, wanted = time.Millisecond, "a number of milliseconds"
	}
	number, err := toNumber(n, wanted, tag)
	if err != nil {
		return 0, err
	}
	nanoseconds := math.Round(number * float64(unit))
	if math.Abs(nanoseconds) >= math.MaxInt64 {
		return 0, errors.New("is too large")
	}
	return time.Duration(nanoseconds), nil
}

func toNumber(n *Node, wanted string, tag reflect.StructTag) (float64, error) {
	value := n.value
	if n.kind == String {
		value = parseNumber(strings.TrimSpace(n.text))
	}
	number := math.NaN()
	switch value := value.(type) {
	case int64:
		number = float64(value)
	case float64:
		number = value
	}
	if math.IsNaN(number) || math.IsInf(number, 0) {
		return 0, errors.New("must be " + wanted)
	}
	return number, checkBounds(number, tag)
}

func checkBounds(number float64, tag reflect.StructTag) error {
	if least, err := strconv.ParseFloat(tag.Get("min"), 64); err == nil && number < least {
		return errors.New("must be at least " + tag.Get("min"))
	}
	if floor, err := strconv.ParseFloat(tag.Get("above"), 64); err == nil && number <= floor {
		return errors.New("must be more than " + tag.Get("above"))
	}
	if most, err := strconv.ParseFloat(tag.Get("max"), 64); err == nil && number > most {
		return errors.New("must be at most " + tag.Get("max"))
	}
	return nil
}

// parseNumber returns an int64 or a float64, or else text itself. Decimal is
// tried first, so that a leading zero does not mean octal.
func parseNumber(text string) any {
	digits := strings.ReplaceAll(text, "_", "")
	for _, base := range []int{10, 0} {
		if value, err := strconv.ParseInt(digits, base, 64); err == nil {
			return value
		}
	}
	if value, err := strconv.ParseFloat(digits, 64); err == nil {
		return value
	}
	return text
}
