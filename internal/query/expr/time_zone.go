package expr

import (
	"time"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/simd"
)

func toEpoch(scale int) binder {
	return func(s *site) *Expr { return s.sinceEpoch(bigint, scale) }
}

func (s *site) sinceEpoch(result column.Type, scale int) *Expr {
	s.dateTime(0)
	units, zone := simd.NewDivisor(column.TimeUnit(scale)), s.env.Zone
	return s.build(result, implementation{cost: 2 * costOfArithmetic, run: func(f *frame) {
		clock := wallClock{zone: zone}
		f.out.Resize(f.rows)
		for i, micros := range f.args[0].Ints {
			f.out.Ints[i] = clock.instant(micros)
		}
		units.Quotients(f.out.Ints, f.out.Ints)
	}})
}

func bindUnixTimestamp(s *site) *Expr {
	switch len(s.args) {
	case 0:
		return Literal(bigint, column.Value{Int: s.env.instant() / microsPerSecond})
	case 2:
		s.args = []*Expr{s.call("str_to_date", s.args...)}
	}
	const secondDigits = 12
	if scale := int(s.dateTime(0).Type.Scale); scale > 0 {
		return s.sinceEpoch(column.DecimalOf(secondDigits+scale, scale), scale)
	}
	return s.sinceEpoch(bigint, 0)
}

func fromEpoch(scale int) binder {
	return func(s *site) *Expr {
		s.coerce(bigint)
		return s.atEpoch(scale)
	}
}

// atEpoch converts the first argument, which counts the steps of DATETIME(scale).
func (s *site) atEpoch(scale int) *Expr {
	unit, zone := column.TimeUnit(scale), s.env.Zone
	return s.build(column.DateTimeOf(scale), implementation{cost: 2 * costOfArithmetic, run: func(f *frame) {
		clock, most := wallClock{zone: zone}, 2*column.MaxDateTime/unit
		f.ints(func(i int) int64 { return clock.show(min(max(f.args[0].Ints[i], -most), most) * unit) })
	}}.withinTime())
}

func bindFromUnixTime(s *site) *Expr {
	seconds, format := s.args[0], s.args[1:]
	scale := min(int(seconds.Type.Scale), column.MaxTimeScale)
	if seconds.Type.Kind.IsFloat() {
		scale = column.MaxTimeScale
	}
	if s.args = []*Expr{seconds}; !isWhole(seconds.Type.Kind) || seconds.Type.Kind == column.LargeInt {
		s.coerce(column.DecimalOf(column.MaxNarrowPrecision, scale))
	}
	if len(format) > 0 {
		return s.call("date_format", s.atEpoch(scale), format[0])
	}
	return s.atEpoch(scale)
}

// wallClock converts between instants and a zone's time, remembering the stretch over which the last offset holds.
type wallClock struct {
	zone             *time.Location
	from, to, offset int64
}

func (c *wallClock) show(instant int64) int64 {
	if instant < c.from || instant >= c.to {
		c.seek(instant)
	}
	return instant + c.offset
}

func (c *wallClock) seek(instant int64) {
	c.from, c.to, c.offset = 2*column.MinDateTime, 2*column.MaxDateTime, column.InZone(instant, c.zone)-instant
	if c.zone == nil {
		return
	}
	start, end := time.UnixMicro(instant).In(c.zone).ZoneBounds()
	if !start.IsZero() {
		c.from = start.UnixMicro()
	}
	if !end.IsZero() {
		c.to = end.UnixMicro()
	}
}

func (c *wallClock) instant(shown int64) int64 {
	// Within a day of a change of offset, a time may be skipped or shown twice.
	if shown < c.from+2*microsPerDay || shown >= c.to-2*microsPerDay {
		return c.seekShown(shown)
	}
	return shown - c.offset
}

func (c *wallClock) seekShown(shown int64) int64 {
	instant := column.FromZone(shown, c.zone)
	c.seek(instant)
	return instant
}

func bindConvertZone(s *site) *Expr {
	t := s.dateTime(0).Type
	s.coerce(t, text)
	return s.build(t, implementation{cost: costOfCall, start: func() kernel {
		clocks := map[string]*wallClock{}
		return func(f *frame) {
			var last [2]*wallClock
			clock := func(side, i int) *wallClock {
				names := f.args[1+side]
				if last[side] != nil && i > 0 && !f.isNull(i-1) && names.Spans[i] == names.Spans[i-1] {
					return last[side]
				}
				if last[side] = clocks[string(names.Bytes(i))]; last[side] == nil {
					zone, err := column.ParseZone(string(names.Bytes(i)))
					if last[side] = (&wallClock{zone: zone}); err != nil {
						f.fail(i, err)
					} else {
						clocks[string(names.Bytes(i))] = last[side]
					}
				}
				return last[side]
			}
			f.ints(func(i int) int64 { return clock(1, i).show(clock(0, i).instant(f.args[0].Ints[i])) })
		}
	}}.withinTime())
}
