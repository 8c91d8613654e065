package catalog

import (
	"errors"
	"fmt"
	"time"

	"github.com/doric-db/doric/column"
)

// unit is a calendar period. Times here are readings of a clock with no zone, held as UTC.
type unit string

const (
	hour    unit = "hour"
	day     unit = "day"
	week    unit = "week"
	month   unit = "month"
	quarter unit = "quarter"
	year    unit = "year"
)

const lastYear = 9999

func (u unit) check(t column.Type) error {
	switch u {
	case hour:
		if t.Kind == column.Date {
			return errors.New("a DATE column cannot be partitioned by the hour")
		}
	case day, week, month, quarter, year:
	default:
		return fmt.Errorf("unknown time unit %q: want hour, day, week, month, quarter or year", string(u))
	}
	return nil
}

// floor returns the start of the period that holds at. Weeks start on Monday.
func (u unit) floor(at time.Time) time.Time {
	y, m, d := at.Date()
	switch u {
	case hour:
		return at.Truncate(time.Hour)
	case week:
		d -= (int(at.Weekday()) + 6) % 7
	case month:
		d = 1
	case quarter:
		m, d = (m-1)/3*3+1, 1
	case year:
		m, d = 1, 1
	}
	return time.Date(y, m, d, 0, 0, 0, 0, time.UTC)
}

func (u unit) add(at time.Time, n int) time.Time {
	switch u {
	case hour:
		return time.Unix(at.Unix()+int64(n)*3600, 0).UTC()
	case week:
		return at.AddDate(0, 0, 7*n)
	case month:
		return at.AddDate(0, n, 0)
	case quarter:
		return at.AddDate(0, 3*n, 0)
	case year:
		return at.AddDate(n, 0, 0)
	default:
		return at.AddDate(0, 0, n)
	}
}

// label names the period that starts at start, as Doris does.
func (u unit) label(start time.Time) string {
	switch u {
	case hour:
		return start.Format("2006010215")
	case week:
		y, w := start.ISOWeek()
		return fmt.Sprintf("%04d_%02d", y, w)
	case month, quarter:
		return start.Format("200601")
	case year:
		return start.Format("2006")
	default:
		return start.Format("20060102")
	}
}

func timeOf(t column.Type, x column.Value) time.Time {
	if t.Kind == column.Date {
		x.Int *= column.MicrosPerDay
	}
	return time.UnixMicro(x.Int).UTC()
}

// timeBound returns at as one end of a range, which is open beyond the years that a column holds.
func timeBound(t column.Type, at time.Time) []Literal {
	switch {
	case at.Year() < 0:
		return nil
	case at.Year() > lastYear:
		return []Literal{{Max: true}}
	case t.Kind == column.Date:
		return []Literal{{Text: at.Format(time.DateOnly)}}
	default:
		return []Literal{{Text: at.Format(time.DateTime)}}
	}
}
