package column

import (
	"fmt"
	"strings"
	"time"
	_ "time/tzdata" // A static binary cannot count on the machine's zone files.
)

// Units of DATETIME, and the ends of DATE and DATETIME: the years 0000 to 9999
// of the proleptic Gregorian calendar.
const (
	MicrosPerSecond = 1_000_000
	MicrosPerDay    = 86_400 * MicrosPerSecond
	MinDate         = -719_528
	MaxDate         = 2_932_896
	MinDateTime     = MinDate * MicrosPerDay
	MaxDateTime     = (MaxDate+1)*MicrosPerDay - 1
)

// The calendar repeats every 400 years. Counting from 1 March of the year -400
// puts each leap day at the end of a year and keeps every number positive.
const (
	daysPer400Years = 146_097
	originToEpoch   = 719_468 + daysPer400Years
)

// Days returns the DATE of a real calendar day.
func Days(year, month, day int) int64 {
	y, m := uint32(year+400), uint32(month)
	if m < 3 {
		y, m = y-1, m+12
	}
	return int64(y*365+y/4-y/100+y/400+(153*(m-3)+2)/5) + int64(day) - 1 - originToEpoch
}

// Civil is the reverse of Days.
func Civil(days int64) (year, month, day int) {
	quarterDays := 4*uint32(days+originToEpoch) + 3
	century := quarterDays / daysPer400Years
	quarterDays = quarterDays%daysPer400Years | 3
	dayOfYear := quarterDays % 1461 / 4
	m := (5*dayOfYear + 2) / 153
	year, month, day = int(100*century+quarterDays/1461)-400, int(m)+3, int(dayOfYear-(153*m+2)/5)+1
	if month > 12 {
		return year + 1, month - 12, day
	}
	return year, month, day
}

// DaysInMonth returns the length of a month from 1 to 12.
func DaysInMonth(year, month int) int {
	switch {
	case month != 2:
		return 30 + (month+month>>3)&1
	case year%4 == 0 && (year%100 != 0 || year%400 == 0):
		return 29
	default:
		return 28
	}
}

// DateOf returns the DATE on which a DATETIME falls.
func DateOf(micros int64) int64 { return int64(uint64(micros-MinDateTime)/MicrosPerDay) + MinDate }

// TimeUnit returns the microseconds between consecutive values of DATETIME(scale).
func TimeUnit(scale int) int64 { return int64(Pow10(MaxTimeScale - scale).Lo) }

// InZone returns what clocks in zone show at an instant given in UTC. A nil zone is UTC.
func InZone(micros int64, zone *time.Location) int64 {
	if zone == nil || zone == time.UTC {
		return micros
	}
	_, offset := time.UnixMicro(micros).In(zone).Zone()
	return micros + int64(offset)*MicrosPerSecond
}

// FromZone is the reverse of InZone.
func FromZone(micros int64, zone *time.Location) int64 {
	if zone == nil || zone == time.UTC {
		return micros
	}
	t := time.UnixMicro(micros).UTC()
	return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), zone).UnixMicro()
}

// ParseZone reads a time zone: an offset such as +08:00, or a name such as Europe/Oslo.
func ParseZone(name string) (*time.Location, error) {
	if seconds, ok := parseOffset([]byte(name)); ok {
		if seconds == 0 {
			return time.UTC, nil
		}
		return time.FixedZone(name, seconds), nil
	}
	// The library takes these two for UTC and for the machine's own zone.
	if name != "" && !strings.EqualFold(name, "local") {
		if zone, err := time.LoadLocation(name); err == nil {
			return zone, nil
		}
	}
	return nil, fmt.Errorf("unknown time zone %s: give an offset such as +08:00 or a name such as Europe/Oslo", Quote([]byte(name)))
}
