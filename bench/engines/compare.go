package engines

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Differ describes the first difference between two results, or returns "".
// Numbers with a fraction may differ by a relative 1e-9, or where want has more
// digits than got, by got's rounding. Trailing zeros of a time do not count.
func Differ(got, want Rows) string {
	if len(got) != len(want) {
		return fmt.Sprintf("%d rows, not %d", len(got), len(want))
	}
	for i := range got {
		if !slices.EqualFunc(got[i], want[i], sameCell) {
			return fmt.Sprintf("row %d is %q, not %q", i+1, got[i], want[i])
		}
	}
	return ""
}

var dateTime = regexp.MustCompile(`^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d`)

func canonical(cell string) string {
	switch {
	case cell == "true":
		return "1"
	case cell == "false":
		return "0"
	case dateTime.MatchString(cell):
		if strings.Contains(cell, ".") {
			cell = strings.TrimSuffix(strings.TrimRight(cell, "0"), ".")
		}
		return strings.TrimSuffix(cell, " 00:00:00")
	default:
		return cell
	}
}

func sameCell(got, want string) bool {
	if got, want = canonical(got), canonical(want); got == want {
		return true
	}
	x, errX := strconv.ParseFloat(got, 64)
	y, errY := strconv.ParseFloat(want, 64)
	if errX != nil || errY != nil || !strings.ContainsAny(got+want, ".e") {
		return false
	}
	tolerance := 1e-9 * max(math.Abs(x), math.Abs(y))
	// Doris's AVG and division of decimals give decimals of four or more places; the peers' give doubles.
	if _, places, _ := strings.Cut(got, "."); len(places) >= 4 && len(want) > len(got) && !strings.Contains(got, "e") {
		tolerance = max(tolerance, 0.5000001*math.Pow10(-len(places)))
	}
	return math.Abs(x-y) <= tolerance
}
