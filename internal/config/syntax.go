package config

import (
	"errors"
	"fmt"
	"log/slog"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// syntax is how one type of setting is written. Its name is the one Doris shows.
type syntax[T any] struct {
	name  string
	parse func(text string) (T, error)
}

var text = syntax[string]{"string", func(text string) (string, error) { return text, nil }}

var boolean = syntax[bool]{"bool", func(text string) (bool, error) {
	if text != "true" && text != "false" {
		return false, errors.New("want true or false")
	}
	return text == "true", nil
}}

func oneOf(choices ...string) syntax[string] {
	return syntax[string]{"string", func(text string) (string, error) {
		if !slices.Contains(choices, text) {
			return "", fmt.Errorf("want one of %s", strings.Join(choices, ", "))
		}
		return text, nil
	}}
}

// scaled is a whole number of some unit.
func scaled[T ~int | ~int64](name string, least, greatest int64, unit T) syntax[T] {
	return syntax[T]{name, func(text string) (T, error) {
		n, err := strconv.ParseInt(text, 10, 64)
		if err != nil || n < least || n > greatest {
			return 0, fmt.Errorf("want a whole number from %d to %d", least, greatest)
		}
		return T(n) * unit, nil
	}}
}

func between(least, greatest int64) syntax[int] { return scaled("int32_t", least, greatest, 1) }

var (
	count     = between(0, math.MaxInt32)
	positive  = between(1, math.MaxInt32)
	port      = between(0, math.MaxUint16)
	seconds   = scaled("int32_t", 1, math.MaxInt32, time.Second)
	megabytes = scaled[int64]("int64_t", 1, math.MaxInt32, 1<<20)
	byteCount = scaled[int64]("int64_t", 0, math.MaxInt64, 1)
)

var logLevel = syntax[slog.Level]{"string", func(text string) (level slog.Level, err error) {
	if level.UnmarshalText([]byte(strings.TrimSuffix(strings.ToUpper(text), "ING"))) != nil {
		return 0, errors.New("want DEBUG, INFO, WARNING or ERROR")
	}
	return level, nil
}}

// Share is an amount of memory: some bytes, or a percentage of a whole.
type Share struct{ bytes, percent float64 }

// Of returns the amount in bytes.
func (s Share) Of(whole int64) int64 { return int64(s.bytes + s.percent/100*float64(whole)) }

var share = syntax[Share]{"string", func(text string) (Share, error) {
	digits := strings.TrimRight(text, "%BKMGTbkmgti ")
	unit := strings.TrimSuffix(strings.TrimSuffix(strings.ToUpper(strings.TrimSpace(text[len(digits):])), "B"), "I")
	power := slices.Index([]string{"", "K", "M", "G", "T"}, unit)
	switch n, err := strconv.ParseFloat(digits, 64); {
	case err == nil && unit == "%" && n > 0 && n <= 100:
		return Share{percent: n}, nil
	case err == nil && power >= 0 && n > 0 && n < float64(int64(1)<<(60-10*power)):
		return Share{bytes: n * float64(int64(1)<<(10*power))}, nil
	default:
		return Share{}, errors.New("want bytes, a size such as 512M or 4G, or a percentage")
	}
}}

// storageRoot is one directory, with any of Doris's notes on its medium and capacity dropped.
var storageRoot = syntax[string]{"string", func(text string) (string, error) {
	text = strings.Trim(text, "; ")
	if text == "" || strings.Contains(text, ";") {
		return "", errors.New("want one directory: a daemon serves one, so run a daemon for each disk")
	}
	dir, _, _ := strings.Cut(text, ",")
	return strings.TrimSpace(dir), nil
}}
