package foreign

import (
	"fmt"
	"math"
	"time"

	"github.com/doric-db/doric/column"
)

// Unit is a unit of time, as the number of fraction digits that it gives a second.
type Unit int

// The units.
const (
	Seconds Unit = 0
	Millis  Unit = 3
	Micros  Unit = 6
	Nanos   Unit = 9
)

// Type returns the DATETIME that holds timestamps in the unit.
func (u Unit) Type() column.Type { return column.DateTimeOf(int(min(u, Micros))) }

func (u Unit) perSecond() int64 { return int64(column.Pow10(int(u)).Lo) }

// ToMicros converts times in place. It drops nanoseconds, so that no time moves into the next day.
func (u Unit) ToMicros(times []int64) error {
	switch u {
	case Micros:
	case Nanos:
		for i, t := range times {
			times[i] = t/1000 + (t%1000)>>63
		}
	default:
		factor := (Micros - u).perSecond()
		limit := math.MaxInt64 / factor
		for i, t := range times {
			if t > limit || t < -limit {
				return fmt.Errorf("a timestamp %d seconds from 1970 is out of range", t/u.perSecond())
			}
			times[i] = t * factor
		}
	}
	return nil
}

// AppendClock prints a time of day or a duration as HH:MM:SS, with the unit's fraction digits.
func (u Unit) AppendClock(dst []byte, t int64) []byte {
	size := uint64(t)
	if t < 0 {
		dst, size = append(dst, '-'), -size
	}
	seconds, fraction := size/uint64(u.perSecond()), size%uint64(u.perSecond())
	dst = fmt.Appendf(dst, "%02d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60)
	if u == Seconds {
		return dst
	}
	return fmt.Appendf(dst, ".%0*d", int(u), fraction)
}

// IsUTC reports whether instants need no shifting to be shown in zone, which may be nil.
func IsUTC(zone *time.Location) bool {
	if zone == nil {
		return true
	}
	t := time.Unix(0, 0).In(zone)
	_, offset := t.Zone()
	start, end := t.ZoneBounds()
	return offset == 0 && start.IsZero() && end.IsZero()
}

// Localize turns instants, in microseconds, into what the clocks of zone showed at them.
// That does not keep their order: clocks go back.
func Localize(times []int64, zone *time.Location) {
	if IsUTC(zone) {
		return
	}
	var from, until, shift int64 // The last offset found holds from one instant until another.
	for i, t := range times {
		if t < from || t >= until {
			local := time.UnixMicro(t).In(zone)
			_, offset := local.Zone()
			start, end := local.ZoneBounds()
			from, until, shift = math.MinInt64, math.MaxInt64, int64(offset)*1e6
			if !start.IsZero() {
				from = start.UnixMicro()
			}
			if !end.IsZero() {
				until = end.UnixMicro()
			}
		}
		times[i] = t + shift
	}
}
