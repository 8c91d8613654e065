package expr

import (
	"context"
	"time"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/simd"
)

// Day 0 was a Thursday, and Doris counts days from the year 0 with no leap day in it.
const (
	epochWeekday = 3
	epochToDays  = 719_528
)

func timeFunctions() []function {
	return []function{
		{"now current_timestamp localtime localtimestamp sysdate", "[digits]", "When the statement began, in the session's zone.", func(s *site) *Expr {
			return s.clock(s.env.now())
		}},
		{"utc_timestamp", "[digits]", "The same in UTC.", func(s *site) *Expr { return s.clock(s.env.instant()) }},
		{"curdate current_date", "", "Today.", func(s *site) *Expr { return s.cast(s.clock(s.env.now()), date) }},
		{"curtime current_time", "", "The time of day, as text.", func(s *site) *Expr { return s.call("date_format", s.clock(s.env.now()), Text("%T")) }},
		{"sleep", "seconds", "Waits, for each row, and gives TRUE. For testing time-outs and `KILL`.", bindSleep},
		{"date to_date", "t", "The DATE.", func(s *site) *Expr { return s.cast(s.time(0), date) }},
		{"timestamp", "t", "The DATETIME.", func(s *site) *Expr { return s.dateTime(0) }},
		{"year", "t", "The year.", bindYear},
		{"quarter", "t", "1 to 4.", ofCivil(func(_, month, _ int) int { return (month + 2) / 3 })},
		{"month", "t", "1 to 12.", ofCivil(func(_, month, _ int) int { return month })},
		{"day dayofmonth", "t", "1 to 31.", ofCivil(func(_, _, day int) int { return day })},
		{"dayofyear", "t", "1 to 366.", ofCivil(func(year, month, day int) int { return dayOfYear(column.Days(year, month, day)) })},
		{"dayofweek", "t", "1 for Sunday to 7.", ofDay(integer, func(day int64) int64 { return weekday(day+1) + 1 })},
		{"weekday", "t", "0 for Monday to 6.", ofDay(integer, weekday)},
		{"dayname", "t", "`Monday` and so on.", formatted("%W")},
		{"monthname", "t", "`January` and so on.", formatted("%M")},
		{"week", "t[, mode]", "The week of the year, in MySQL's modes 0 to 7.", bindWeek(0, func(_, week int) int { return week })},
		{"weekofyear", "t", "The ISO week.", func(s *site) *Expr { return s.call("week", s.args[0], Int(3)) }},
		{"yearweek", "t[, mode]", "The week's year times 100, plus the week.", bindWeek(2, func(year, week int) int { return year*100 + week })},
		{"hour", "t", "0 to 23.", ofClock(microsPerHour, 24)},
		{"minute", "t", "0 to 59.", ofClock(microsPerMinute, 60)},
		{"second", "t", "0 to 59.", ofClock(microsPerSecond, 60)},
		{"microsecond", "t", "0 to 999999.", ofClock(1, microsPerSecond)},
		{"date_part", "unit, t", "`EXTRACT(unit FROM t)`.", func(s *site) *Expr { return s.call(s.unit(0).name, s.args[1]) }},
		{"time", "t", "The time of day, as text.", formatted("%T")},
		{"time_to_sec", "t", "Seconds since midnight.", ofClock(microsPerSecond, microsPerDay/microsPerSecond)},
		{"last_day", "t", "The last day of the month.", ofDay(date, func(day int64) int64 {
			year, month, _ := column.Civil(day)
			return column.Days(year, month, column.DaysInMonth(year, month))
		})},
		{"to_monday", "t", "The Monday on or before.", func(s *site) *Expr { return s.call("week_floor", s.call("date", s.args...)) }},
		{"to_days", "t", "Days since the year 0.", ofDay(integer, func(day int64) int64 { return day + epochToDays })},
		{"from_days", "n", "The reverse.", func(s *site) *Expr {
			return s.call("days_add", Literal(date, column.Value{Int: -epochToDays}), s.args[0])
		}},
		{"makedate", "year, day", "A day of a year, counting from 1.", func(s *site) *Expr {
			return s.call("days_add", s.call("years_add", Literal(date, column.Value{Int: column.MinDate}), s.args[0]), s.call("-", s.args[1], Int(1)))
		}},
		{"unix_timestamp", "[t[, format]]", "Seconds since 1970 UTC, with the fraction digits that `t` has.", bindUnixTimestamp},
		{"from_unixtime", "seconds[, format]", "The reverse: a DATETIME, or text if there is a format.", bindFromUnixTime},
		{"from_second", "n", "The DATETIME so many seconds after 1970 UTC.", fromEpoch(0)},
		{"from_millisecond", "n", "The same for milliseconds.", fromEpoch(3)},
		{"from_microsecond", "n", "The same for microseconds.", fromEpoch(6)},
		{"second_timestamp", "t", "Whole seconds since 1970 UTC.", toEpoch(0)},
		{"millisecond_timestamp", "t", "The same in milliseconds.", toEpoch(3)},
		{"microsecond_timestamp", "t", "The same in microseconds.", toEpoch(6)},
		{"convert_tz", "t, from, to", "What clocks in one zone show when those in another show `t`. A zone is `+08:00` or `Europe/Oslo`.", bindConvertZone},
		{"date_format", "t, format", "Text by MySQL's `%` specifiers; `yyyy-MM-dd HH:mm:ss`, `yyyy-MM-dd` and `yyyyMMdd` work too.", bindDateFormat},
		{"str_to_date", "s, format", "The reverse. Text that does not fit is an error.", bindParseTime(true)},
		{"try_str_to_date", "s, format", "The same, but such text gives NULL.", bindParseTime(false)},
	}
}

// clock returns a DATETIME constant with as many fraction digits as the call's argument asks for.
func (s *site) clock(micros int64) *Expr {
	s.defaults(0, Int(0))
	scale := s.constantText(0)
	if len(scale) != 1 || scale[0]-'0' > column.MaxTimeScale {
		return s.fail("the number of fraction digits must be 0 to %d", column.MaxTimeScale)
	}
	t := column.DateTimeOf(int(scale[0] - '0'))
	return Literal(t, column.Value{Int: micros - micros%column.TimeUnit(int(t.Scale))})
}

func bindSleep(s *site) *Expr {
	s.coerce(double)
	done := s.env.Done
	if done == nil {
		return s.fail("it is not allowed where it could not be cancelled")
	}
	return s.build(boolean, implementation{volatile: true, cost: costOfParsing, run: func(f *frame) {
		f.ints(func(i int) int64 {
			const longest = 1e9
			select {
			case <-time.After(time.Duration(min(f.args[0].Floats[i], longest) * float64(time.Second))):
			case <-done:
				f.fail(i, context.Canceled)
			}
			return 1
		})
	}})
}

// time makes argument i a DATE or DATETIME, and returns it. A constant gets the coarsest type that it is written in.
func (s *site) time(i int) *Expr {
	given := s.args[i]
	if given.Type.Kind.IsTime() {
		return given
	}
	e := s.cast(given, timestamp)
	if given.Form == ConstantForm && e.Form != ConstantForm {
		_, err := Evaluate(e)
		s.keep(nil, err)
	}
	if given.Form == ConstantForm && e.Form == ConstantForm {
		scale := 0
		for e.Value.Ints[0]%column.TimeUnit(scale) != 0 {
			scale++
		}
		t := column.DateTimeOf(scale)
		if len(column.AppendText(nil, given.Value, 0)) <= len(time.DateOnly) && e.Value.Ints[0]%microsPerDay == 0 {
			t = date
		}
		e = s.cast(e, t)
	}
	s.args[i] = e
	return e
}

// dateTime is time, but never a DATE.
func (s *site) dateTime(i int) *Expr {
	if s.time(i).Type.Kind == column.Date {
		s.args[i] = s.cast(s.args[i], column.DateTimeOf(0))
	}
	return s.args[i]
}

// withinTime makes a function's kernel fail a row whose result lies outside DATE or DATETIME.
func (m implementation) withinTime() implementation {
	unchecked := m
	m.start = func() kernel {
		run := unchecked.run
		if run == nil {
			run = unchecked.start()
		}
		return func(f *frame) {
			run(f)
			step := microsPerStep(f.out.Type)
			low, high := column.MinDateTime/step, column.MaxDateTime/step
			if least, greatest := simd.MinMaxInts(f.out.Ints); least >= low && greatest <= high {
				return
			}
			for i, x := range f.out.Ints {
				if x < low || x > high {
					f.overflow(i)
				}
			}
		}
	}
	return m
}

func weekday(day int64) int64 { return (day%7 + 7 + epochWeekday) % 7 }

func dayOfYear(day int64) int {
	year, _, _ := column.Civil(day)
	return int(day-column.Days(year, 1, 1)) + 1
}

// dayKernel computes a function of the date once for each day, in a small table of the days last seen.
func dayKernel(of func(day int64) int64) func() kernel {
	const slots = 4096 // Eleven years.
	return func() kernel {
		var seen []struct{ day, result int32 }
		return func(f *frame) {
			days := f.args[0].Ints
			if seen == nil && f.rows < slots/16 {
				f.ints(func(i int) int64 { return of(days[i]) })
				return
			}
			if seen == nil {
				seen = make([]struct{ day, result int32 }, slots)
				seen[0].result = int32(of(0))
			}
			f.out.Resize(f.rows)
			out, table := f.out.Ints[:len(days)], seen[:slots]
			for i, day := range days {
				slot := &table[day&(slots-1)]
				if slot.day != int32(day) {
					slot.day, slot.result = int32(day), int32(of(day))
				}
				out[i] = int64(slot.result)
			}
		}
	}
}

func ofDay(result column.Type, of func(day int64) int64) binder {
	return func(s *site) *Expr {
		s.args[0] = s.cast(s.time(0), date)
		return s.build(result, implementation{start: dayKernel(of)})
	}
}

func ofCivil(of func(year, month, day int) int) binder {
	return ofDay(integer, func(day int64) int64 { return int64(of(column.Civil(day))) })
}

func bindYear(s *site) *Expr {
	s.args[0] = s.cast(s.time(0), date)
	return s.build(integer, implementation{
		start:        dayKernel(func(day int64) int64 { year, _, _ := column.Civil(day); return int64(year) }),
		firstAtLeast: func(year int64) int64 { return column.Days(int(min(max(year, 0), 10000)), 1, 1) },
	})
}

// ofClock binds the number of whole units, modulo a period.
func ofClock(unit, period int64) binder {
	return func(s *site) *Expr {
		s.dateTime(0)
		units, periods := simd.NewDivisor(unit), simd.NewDivisor(unit*period)
		return s.build(integer, implementation{run: func(f *frame) {
			f.out.Resize(f.rows)
			periods.Remainders(f.out.Ints, f.args[0].Ints)
			units.Quotients(f.out.Ints, f.out.Ints)
		}})
	}
}

// weekOf numbers weeks as MySQL does. In mode, 1 starts weeks on Monday; 2 gives the days before
// week 1 to the year before, not to week 0; and 4 swaps the two rules for which week is the first.
func weekOf(day int64, mode int) (year, week int) {
	startOfFirstWeek := func(year int) int64 {
		newYear := column.Days(year, 1, 1)
		into := weekday(newYear + int64(1-mode&1))
		if hasFourDays := mode&1 != mode>>2&1; into == 0 || hasFourDays && into <= 3 {
			return newYear - into
		}
		return newYear - into + 7
	}
	year, _, _ = column.Civil(day)
	switch {
	case mode&2 == 0:
	case day < startOfFirstWeek(year):
		year--
	case day >= startOfFirstWeek(year+1):
		year++
	}
	return year, int(floorDiv(day-startOfFirstWeek(year), 7)) + 1
}

func bindWeek(alwaysSet int, result func(year, week int) int) binder {
	return func(s *site) *Expr {
		s.defaults(1, Int(0))
		mode := s.constantText(1)
		if len(mode) != 1 || mode[0]-'0' > 7 {
			return s.fail("the mode must be 0 to 7")
		}
		return ofDay(integer, func(day int64) int64 { return int64(result(weekOf(day, int(mode[0]-'0')|alwaysSet))) })(s)
	}
}
