package expr

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/simd"
)

// timeFormat returns a format with Doris's three Java-style spellings, and the specifiers that stand for several, written out.
func timeFormat(format string) string {
	switch format {
	case "yyyy-MM-dd HH:mm:ss":
		return "%Y-%m-%d %H:%i:%s"
	case "yyyy-MM-dd":
		return "%Y-%m-%d"
	case "yyyyMMdd":
		return "%Y%m%d"
	default:
		return compositeSpecifiers.Replace(format)
	}
}

var compositeSpecifiers = strings.NewReplacer("%%", "%%", "%T", "%H:%i:%s", "%r", "%h:%i:%s %p")

// finestUnit returns the microseconds over which a format's text stays the same, a day at most.
func finestUnit(format string) int64 {
	finest := int64(microsPerDay)
	for i := 0; i < len(format)-1; i++ {
		if format[i] != '%' {
			continue
		}
		switch i++; format[i] {
		case 'f':
			return 1
		case 's', 'S':
			finest = microsPerSecond
		case 'i':
			finest = min(finest, microsPerMinute)
		case 'H', 'h', 'I', 'k', 'l', 'p':
			finest = min(finest, microsPerHour)
		}
	}
	return finest
}

func formatted(format string) binder {
	return func(s *site) *Expr { return s.call("date_format", s.args[0], Text(format)) }
}

func bindDateFormat(s *site) *Expr {
	s.coerce(s.dateTime(0).Type, text)
	m := implementation{cost: 4 * costOfCall, run: func(f *frame) {
		var given []byte
		var format string
		f.texts(func(dst []byte, i int) []byte {
			if !bytes.Equal(given, f.args[1].Bytes(i)) {
				given = f.args[1].Bytes(i)
				format = timeFormat(string(given))
			}
			return appendTime(dst, f.args[0].Ints[i], format)
		})
	}}
	if s.args[1].Form == ConstantForm && !s.args[1].IsNull() {
		const longestToCode = 200
		if format := timeFormat(s.constantText(1)); finestUnit(format) >= microsPerHour && len(format) <= longestToCode {
			m = implementation{cost: costOfCall, operands: 1, start: func() kernel { return (&timeLabels{format: format}).run }}
		}
	}
	return s.build(text, m)
}

// timeLabels prints each hour or day once, and gives coded text.
type timeLabels struct {
	format string
	labels *column.Interner
	seen   []struct{ period, code uint32 } // The period is counted from 1.
}

func (l *timeLabels) run(f *frame) {
	const slots = 4096
	if l.labels == nil || l.labels.Size() > mostSharedBytes {
		l.labels, l.seen = new(column.Interner), nil
	}
	size := slots
	if f.rows == 1 && l.seen == nil {
		size = 1
	}
	if len(l.seen) < size {
		l.seen = make([]struct{ period, code uint32 }, size)
	}
	out, periods := f.out, simd.NewDivisor(finestUnit(l.format))
	out.Reset()
	out.Codes = column.Sized(out.Codes, f.rows)
	for i, micros := range f.args[0].Ints {
		period, _ := periods.Divide(micros - column.MinDateTime)
		slot := &l.seen[int(period)&(len(l.seen)-1)]
		if slot.period != uint32(period+1) {
			f.scratch = appendTime(f.scratch[:0], micros, l.format)
			slot.period, slot.code = uint32(period+1), l.labels.Intern(f.scratch)
		}
		out.Codes[i] = slot.code
	}
	out.Dict = l.labels.Dictionary()
}

func appendPadded(dst []byte, n, width int) []byte {
	if width == 2 {
		return append(dst, '0'+byte(n/10), '0'+byte(n%10))
	}
	for limit := int(column.Pow10(width - 1).Lo); n < limit && limit > 1 && n >= 0; limit /= 10 {
		dst = append(dst, '0')
	}
	return strconv.AppendInt(dst, int64(n), 10)
}

func appendTime(dst []byte, micros int64, format string) []byte {
	days := column.DateOf(micros)
	year, month, day := column.Civil(days)
	within := int(micros - days*microsPerDay)
	hour := within / microsPerHour
	for i := 0; i < len(format); i++ {
		if format[i] != '%' || i == len(format)-1 {
			dst = append(dst, format[i])
			continue
		}
		i++
		switch c := format[i]; c {
		case 'Y':
			dst = appendPadded(appendPadded(dst, year/100, 2), year%100, 2)
		case 'y':
			dst = appendPadded(dst, year%100, 2)
		case 'm', 'c':
			dst = appendPadded(dst, month, 1+int(bit(c == 'm')))
		case 'd', 'e':
			dst = appendPadded(dst, day, 1+int(bit(c == 'd')))
		case 'D':
			dst = append(appendPadded(dst, day, 1), ordinalSuffix(day)...)
		case 'j':
			dst = appendPadded(dst, dayOfYear(days), 3)
		case 'H', 'k':
			dst = appendPadded(dst, hour, 1+int(bit(c == 'H')))
		case 'h', 'I', 'l':
			dst = appendPadded(dst, (hour+11)%12+1, 1+int(bit(c != 'l')))
		case 'p':
			dst = append(dst, halvesOfDay[bit(hour >= 12)]...)
		case 'i':
			dst = appendPadded(dst, within/microsPerMinute%60, 2)
		case 's', 'S':
			dst = appendPadded(dst, within/microsPerSecond%60, 2)
		case 'f':
			dst = appendPadded(dst, within%microsPerSecond, column.MaxTimeScale)
		case 'M':
			dst = append(dst, time.Month(month).String()...)
		case 'b':
			dst = append(dst, time.Month(month).String()[:3]...)
		case 'W':
			dst = append(dst, time.Weekday(weekday(days+1)).String()...)
		case 'a':
			dst = append(dst, time.Weekday(weekday(days + 1)).String()[:3]...)
		case 'w':
			dst = appendPadded(dst, int(weekday(days+1)), 1)
		case 'U', 'u', 'V', 'v':
			_, week := weekOf(days, strings.IndexByte("UuVv", c))
			dst = appendPadded(dst, week, 2)
		case 'X', 'x':
			weekYear, _ := weekOf(days, 2+strings.IndexByte("Xx", c))
			dst = appendPadded(dst, weekYear, 4)
		default:
			dst = append(dst, c)
		}
	}
	return dst
}

var halvesOfDay = [2]string{"AM", "PM"}

func ordinalSuffix(day int) string {
	if day%10 > 3 || day/10 == 1 {
		return "th"
	}
	return [...]string{"th", "st", "nd", "rd"}[day%10]
}

func bindParseTime(strict bool) binder {
	return func(s *site) *Expr {
		s.coerce(text)
		if s.args[1].IsNull() {
			return Null(date)
		}
		format, t := timeFormat(s.constantText(1)), date
		if unit := finestUnit(format); unit < microsPerDay {
			t = column.DateTimeOf(column.MaxTimeScale * int(bit(unit == 1)))
		}
		return s.build(t, implementation{cost: 4 * costOfCall, run: func(f *frame) {
			f.ints(func(i int) int64 {
				micros, ok := parseTime(f.args[0].Bytes(i), format)
				if !ok && strict {
					f.fail(i, fmt.Errorf("%s is not a date of the form %q", column.Quote(f.args[0].Bytes(i)), format))
				} else if !ok {
					f.setNull(i)
				}
				return micros / microsPerStep(t)
			})
		}})
	}
}

// timeScanner reads the parts of a time. After a fault it reads zeros.
type timeScanner struct {
	rest []byte
	bad  bool
}

func (s *timeScanner) number(mostDigits, least, most int) (n int) {
	size := 0
	for ; size < min(mostDigits, len(s.rest)) && s.rest[size]-'0' <= 9; size++ {
		n = n*10 + int(s.rest[size]-'0')
	}
	s.rest, s.bad = s.rest[size:], s.bad || size == 0 || n < least || n > most
	return n
}

// name returns which of so many names comes next, in any letter case, whole or as its first three letters.
func (s *timeScanner) name(count int, name func(i int) string) int {
	for i := range count {
		for _, spelling := range [2]string{name(i), name(i)[:min(3, len(name(i)))]} {
			if len(s.rest) >= len(spelling) && strings.EqualFold(string(s.rest[:len(spelling)]), spelling) {
				s.rest = s.rest[len(spelling):]
				return i
			}
		}
	}
	s.bad = true
	return 0
}

func parseTime(text []byte, format string) (micros int64, ok bool) {
	s := timeScanner{rest: text}
	year, month, day, yearDay, hour, afternoon := -1, 1, 1, 0, 0, 0
	for i := 0; i < len(format); i++ {
		s.rest = bytes.TrimLeft(s.rest, " ")
		c := format[i]
		if c == '%' && i < len(format)-1 {
			i++
			c = format[i]
		} else if c != ' ' {
			c = '%'
		}
		switch before := len(s.rest); c {
		case ' ':
		case 'Y':
			year = s.number(4, 0, 9999)
		case 'y':
			year = 1970 + (s.number(2, 0, 99)+30)%100
		case 'm', 'c':
			month = s.number(2, 1, 12)
		case 'M', 'b':
			month = 1 + s.name(12, func(i int) string { return time.Month(i + 1).String() })
		case 'W', 'a':
			s.name(7, func(i int) string { return time.Weekday(i).String() })
		case 'd', 'e':
			day = s.number(2, 1, 31)
		case 'D':
			day = s.number(2, 1, 31)
			s.name(1, func(int) string { return ordinalSuffix(day) })
		case 'j':
			yearDay = s.number(3, 1, 366)
		case 'H', 'k':
			hour = s.number(2, 0, 23)
		case 'h', 'I', 'l':
			hour = s.number(2, 1, 12) % 12
		case 'p':
			afternoon = s.name(2, func(i int) string { return halvesOfDay[i] })
		case 'i':
			micros += int64(s.number(2, 0, 59)) * microsPerMinute
		case 's', 'S':
			micros += int64(s.number(2, 0, 59)) * microsPerSecond
		case 'f':
			fraction := s.number(column.MaxTimeScale, 0, microsPerSecond)
			micros += int64(fraction) * column.TimeUnit(before-len(s.rest))
		default:
			if s.bad = s.bad || before == 0 || s.rest[0] != format[i]; !s.bad {
				s.rest = s.rest[1:]
			}
		}
	}
	if s.bad || year < 0 || len(bytes.TrimSpace(s.rest)) > 0 || day > column.DaysInMonth(year, month) {
		return 0, false
	}
	days := column.Days(year, month, day)
	if yearDay > 0 {
		days = column.Days(year, 1, 1) + int64(yearDay-1)
	}
	if hour < 12 {
		hour += 12 * afternoon
	}
	return micros + days*microsPerDay + int64(hour)*microsPerHour, days <= column.Days(year, 12, 31)
}
