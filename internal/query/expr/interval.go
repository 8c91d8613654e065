package expr

import (
	"slices"
	"strings"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/simd"
)

// unit is a length of time: so many months, or else so many microseconds.
type unit struct {
	name           string
	months, micros int64
}

var units = []unit{
	{"year", 12, 0}, {"quarter", 3, 0}, {"month", 1, 0}, {"week", 0, 7 * microsPerDay}, {"day", 0, microsPerDay},
	{"hour", 0, microsPerHour}, {"minute", 0, microsPerMinute}, {"second", 0, microsPerSecond},
	{"millisecond", 0, 1000}, {"microsecond", 0, 1},
}

// firstMonday is 0001-01-01, from which buckets are counted unless a call says otherwise.
const firstMonday = -719_162 * microsPerDay

func intervalFunctions() []function {
	// perUnit makes the row for a family that has a function for each unit, named by a suffix.
	perUnit := func(suffix, parameters, doc string, bind func(*site, unit) *Expr) function {
		var names []string
		for _, u := range units {
			names = append(names, u.name+suffix)
		}
		return function{strings.Join(names, " "), parameters, doc, func(s *site) *Expr {
			s.name = s.spelt
			return bind(s, units[slices.Index(names, s.name)])
		}}
	}
	return []function{
		{"date_add adddate", "t, days", "`t` plus days, or plus `INTERVAL n unit`.", func(s *site) *Expr { return s.call("days_add", s.args...) }},
		{"date_sub subdate", "t, days", "`t` minus days, or minus `INTERVAL n unit`.", func(s *site) *Expr { return s.call("days_sub", s.args...) }},
		perUnit("s_add", "t, n", "`t + INTERVAL n unit`. A day past the end of a month becomes its last.", func(s *site, u unit) *Expr { return bindShift(s, u, 1) }),
		perUnit("s_sub", "t, n", "`t - INTERVAL n unit`.", func(s *site, u unit) *Expr { return bindShift(s, u, -1) }),
		perUnit("s_diff", "a, b", "The whole units from `b` to `a`.", bindDifference),
		{"timestampdiff", "unit, a, b", "The whole units from `a` to `b`.", func(s *site) *Expr {
			return s.call(s.unit(0).name+"s_diff", s.args[2], s.args[1])
		}},
		{"datediff", "a, b", "The days from the date of `b` to that of `a`.", func(s *site) *Expr {
			return s.cast(s.call("-", s.call("to_days", s.args[0]), s.call("to_days", s.args[1])), integer)
		}},
		{"date_trunc", "t, unit", "The start of the unit, such as `'hour'`, that holds `t`. Weeks start on Monday. The unit may come first.", func(s *site) *Expr {
			if first := s.args[0]; first.Form == ConstantForm && first.Type.Kind.IsText() && findUnit(s.constantText(0)) >= 0 {
				slices.Reverse(s.args)
			}
			return s.call(s.unit(1).name+"_floor", s.args[0])
		}},
		perUnit("_floor", "t[, n][, origin]", "The start of the bucket of `n` units that holds `t`, counted from `origin` (0001-01-01). Also `date_floor(t, INTERVAL n unit)`.",
			func(s *site, u unit) *Expr { return bindBucket(s, u, false) }),
		perUnit("_ceil", "t[, n][, origin]", "The first such start that is not before `t`. Also `date_ceil`.", func(s *site, u unit) *Expr { return bindBucket(s, u, true) }),
	}
}

func findUnit(name string) int {
	return slices.IndexFunc(units, func(u unit) bool { return strings.EqualFold(u.name, name) })
}

func (s *site) unit(i int) unit {
	name := s.constantText(i)
	found := findUnit(name)
	if found < 0 {
		s.fail("%q is not a unit of time", name)
	}
	return units[max(found, 0)]
}

// typeFor makes the first argument a time, of a type that is fine enough for the unit.
func (s *site) typeFor(u unit) column.Type {
	t := s.time(0).Type
	if u.micros%microsPerDay != 0 {
		t = column.DateTimeOf(int(t.Scale))
		for u.micros%column.TimeUnit(int(t.Scale)) != 0 {
			t.Scale++
		}
		s.args[0] = s.cast(s.args[0], t)
	}
	return t
}

// microsPerStep returns the length of what a time type counts.
func microsPerStep(t column.Type) int64 {
	if t.Kind == column.Date {
		return microsPerDay
	}
	return 1
}

// addMonths takes a number of months small enough to leave the year within an int32.
func addMonths(micros, months int64) int64 {
	days := column.DateOf(micros)
	year, month, day := column.Civil(days)
	if months += int64(year*12 + month - 1); months < 0 || months >= 12*10000 {
		return 2 * column.MaxDateTime * (months>>63 | 1)
	}
	year, month = int(months/12), int(months%12)+1
	return micros + (column.Days(year, month, min(day, column.DaysInMonth(year, month)))-days)*microsPerDay
}

func bindShift(s *site, u unit, sign int64) *Expr {
	if n := s.args[1].Type; u.micros == microsPerSecond && (n.Kind.IsFloat() || n.Scale > 0) {
		return s.call("micro"+s.name, s.args[0], s.call("round", s.call("*", s.args[1], Int(microsPerSecond))))
	}
	if kind := s.args[1].Type.Kind; kind.IsFloat() || kind == column.Decimal {
		s.args[1] = s.call("round", s.args[1])
	}
	t := s.typeFor(u)
	s.coerce(t, bigint)
	step := microsPerStep(t)
	steps := sign * u.micros / step
	most := 2 * column.MaxDateTime / max(u.micros, u.months*28*microsPerDay) // More leaves the range, but does not wrap.
	return s.build(t, implementation{cost: 2 * costOfArithmetic, run: func(f *frame) {
		x, n, out := intOperands(f)
		if u.months == 0 {
			for i := range out {
				out[i] = x[i] + min(max(n[i], -most), most)*steps
			}
			return
		}
		for i := range out {
			out[i] = addMonths(x[i]*step, sign*min(max(n[i], -most), most)*u.months) / step
		}
	}}.withinTime())
}

// monthsBetween counts whole months from a to b, toward zero.
func monthsBetween(a, b int64) int64 {
	position := func(micros int64) (months, within int64) {
		year, month, _ := column.Civil(column.DateOf(micros))
		return int64(year*12 + month), micros - column.Days(year, month, 1)*microsPerDay
	}
	aMonths, aWithin := position(a)
	bMonths, bWithin := position(b)
	months := bMonths - aMonths
	return months - bit(months > 0 && bWithin < aWithin) + bit(months < 0 && bWithin > aWithin)
}

func bindDifference(s *site, u unit) *Expr {
	s.dateTime(0)
	s.dateTime(1)
	return s.build(bigint, implementation{cost: 2 * costOfArithmetic, run: func(f *frame) {
		a, b, out := intOperands(f)
		for i := range out {
			if u.months == 0 {
				out[i] = (a[i] - b[i]) / u.micros
			} else {
				out[i] = monthsBetween(b[i], a[i]) / u.months
			}
		}
	}})
}

func bindBucket(s *site, u unit, up bool) *Expr {
	if len(s.args) == 2 && !isNumeric(s.args[1].Type.Kind) {
		s.args = slices.Insert(s.args, 1, Int(1))
	}
	s.defaults(1, Int(1), Literal(date, column.Value{Int: firstMonday / microsPerDay}))
	s.typeFor(u)
	s.time(2)
	t := s.unify(&s.args[0], &s.args[2])
	if s.coerce(t, bigint, t); s.args[1].IsNull() || s.args[2].IsNull() {
		return Null(t)
	}
	if s.args[1].Form != ConstantForm || s.args[2].Form != ConstantForm {
		return s.fail("the number of units and the origin must be constants")
	}
	n, step := s.args[1].Value.Ints[0], microsPerStep(t)
	if n < 1 || n > column.MaxDateTime/max(u.micros, u.months*31*microsPerDay) {
		return s.fail("the number of units must be positive and span less than 8,000 years, not %d", n)
	}
	origin := s.args[2].Value.Ints[0]
	m := implementation{operands: 1, cost: 2 * costOfArithmetic}
	switch b := (monthBuckets{origin * step, n * u.months, up}); {
	case u.months == 0:
		m.run = evenBuckets(simd.NewDivisor(n*u.micros/step), origin, up)
	case t.Kind == column.Date:
		m.start = dayKernel(func(day int64) int64 { return b.round(day*microsPerDay) / microsPerDay })
	case !up && origin%microsPerDay == 0:
		return s.cast(s.call(s.name, s.cast(s.args[0], date), s.args[1], s.cast(s.args[2], date)), t)
	default:
		m.run = func(f *frame) { f.ints(func(i int) int64 { return b.round(f.args[0].Ints[i]) }) }
	}
	return s.build(t, m.withinTime())
}

func evenBuckets(width simd.Divisor, origin int64, up bool) kernel {
	_, offset := width.Divide(origin)
	ahead := bit(up) * (width.Value - 1)
	return func(f *frame) {
		f.out.Resize(f.rows)
		times, out := f.args[0].Ints, f.out.Ints
		if offset == 0 && !up {
			width.Remainders(out, times)
			simd.SubtractInts(out, times, out)
			return
		}
		for i, x := range times {
			_, into := width.Divide(x + ahead - offset)
			out[i] = x + ahead - into
		}
	}
}

// monthBuckets cuts time every so many months from an origin.
type monthBuckets struct {
	origin, months int64
	up             bool
}

func (b monthBuckets) round(micros int64) int64 {
	months := floorDiv(monthsBetween(b.origin, micros)+1, b.months) * b.months
	for addMonths(b.origin, months) > micros {
		months -= b.months
	}
	if b.up && addMonths(b.origin, months) != micros {
		months += b.months
	}
	return addMonths(b.origin, months)
}
