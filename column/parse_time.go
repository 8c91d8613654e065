package column

import (
	"bytes"
	"encoding/binary"
	"errors"
	"time"
)

var errTimeOfDay = errors.New("it has a time of day")

// moment is a date and time taken apart but not yet checked.
type moment struct {
	year, month, day, hour, minute, second int
}

// ParseDateTime reads a year-first date with an optional time, fraction and zone.
// Excess fraction digits round half up. A time with a zone is converted to zone.
func ParseDateTime(text []byte, scale int, zone *time.Location) (int64, error) {
	micros, ok := isoMoment(text)
	rest := text[min(len(text), len(time.DateTime)):]
	if !ok {
		var m moment
		if m, rest, ok = looseMoment(bytes.TrimSpace(text)); ok {
			micros, ok = microsOf(m.year, m.month, m.day, m.hour, m.minute, m.second)
		}
		if !ok {
			return 0, ErrSyntax
		}
	}
	if len(rest) > 0 && rest[0] == '.' {
		var digits []byte
		digits, rest = cutDigits(rest[1:])
		kept := min(scale, len(digits))
		micros += int64(number(digits[:kept])) * TimeUnit(kept)
		if kept < len(digits) && digits[kept] >= '5' {
			micros += TimeUnit(scale)
		}
	}
	if len(rest) > 0 {
		if micros, ok = applyZone(micros, bytes.TrimSpace(rest), zone); !ok {
			return 0, ErrSyntax
		}
	}
	if micros < MinDateTime || micros > MaxDateTime {
		return 0, ErrRange
	}
	return micros, nil
}

func microsOf(year, month, day, hour, minute, second int) (int64, bool) {
	if month < 1 || month > 12 || day < 1 || day > 28 && day > DaysInMonth(year, month) || hour > 23 || minute > 59 || second > 59 {
		return 0, false
	}
	return Days(year, month, day)*MicrosPerDay + int64(hour*3600+minute*60+second)*MicrosPerSecond, true
}

// isoMoment reads YYYY-MM-DD alone, or followed by HH:MM:SS.
func isoMoment(t []byte) (micros int64, ok bool) {
	if len(t) < len(time.DateOnly) {
		return 0, false
	}
	date, ok := digitPairs(t[2:], '-')
	var clock uint64
	if len(t) > len(time.DateOnly) && ok {
		if ok = len(t) >= len(time.DateTime) && (t[10] == ' ' || t[10] == 'T'); ok {
			clock, ok = digitPairs(t[11:], ':')
		}
	}
	if !ok || t[0]-'0' > 9 || t[1]-'0' > 9 {
		return 0, false
	}
	year := int(t[0]-'0')*1000 + int(t[1]-'0')*100 + int(byte(date))
	return microsOf(year, int(byte(date>>24)), int(byte(date>>48)), int(byte(clock)), int(byte(clock>>24)), int(byte(clock>>48)))
}

// digitPairs reads 12:34:56 as one word, and returns the three numbers in its bytes 0, 3 and 6.
func digitPairs(text []byte, separator byte) (uint64, bool) {
	const separators, ones = 1<<16 | 1<<40, 0x0101010101010101
	digits := binary.LittleEndian.Uint64(text) ^ ('0'*(ones-separators) + uint64(separator)*separators)
	// Adding 0x76 sets the top bit of a byte above 9, and adding 0x7f that of any byte but 0.
	wrong := ((digits + 0x76*ones + 9*separators) | digits) & (0x80 * ones)
	return digits*10 + digits>>8, wrong == 0
}

// looseMoment reads the other year-first spellings: 2024/3/1 9:05, 20240301, 20240301090500.
func looseMoment(text []byte) (m moment, rest []byte, ok bool) {
	digits, rest := cutDigits(text)
	switch {
	case len(digits) == 8 || len(digits) == 14:
		m.year, m.month, m.day = number(digits[:4]), number(digits[4:6]), number(digits[6:8])
		if len(digits) == 14 {
			m.setClock(digits[8:])
			return m, rest, true
		}
	case len(digits) == 4 && len(rest) > 0 && (rest[0] == '-' || rest[0] == '/' || rest[0] == '.'):
		separator := rest[0]
		m.year = number(digits)
		m.month, rest = cutPart(rest, separator)
		m.day, rest = cutPart(rest, separator)
	default:
		return m, nil, false
	}
	if len(rest) == 0 || rest[0] != ' ' && rest[0]|0x20 != 't' {
		return m, nil, len(rest) == 0
	}
	if digits, rest = cutDigits(bytes.TrimLeft(rest[1:], " ")); len(digits) == 6 {
		m.setClock(digits)
		return m, rest, true
	}
	if len(digits) == 0 || len(digits) > 2 {
		return m, nil, false
	}
	m.hour = number(digits)
	if m.minute, rest = cutPart(rest, ':'); len(rest) > 0 && (rest[0] == ':' || rest[0] == '.') {
		m.second, rest = cutPart(rest, ':')
	}
	return m, rest, true
}

func (m *moment) setClock(digits []byte) {
	m.hour, m.minute, m.second = number(digits[:2]), number(digits[2:4]), number(digits[4:6])
}

// cutPart reads a separator and one or two digits. Failing that, its result is too large for any part.
func cutPart(text []byte, separator byte) (int, []byte) {
	if len(text) > 0 && text[0] == separator {
		if digits, rest := cutDigits(text[1:]); len(digits) == 1 || len(digits) == 2 {
			return number(digits), rest
		}
	}
	return 100, text
}

func number(digits []byte) (n int) {
	for _, c := range digits {
		n = n*10 + int(c-'0')
	}
	return n
}

// applyZone converts a time written in the zone that suffix names.
func applyZone(micros int64, suffix []byte, to *time.Location) (int64, bool) {
	if len(suffix) == 0 {
		return micros, true
	}
	if seconds, ok := parseOffset(suffix); ok {
		return InZone(micros-int64(seconds)*MicrosPerSecond, to), true
	}
	// Abbreviations such as CST name several zones.
	if !bytes.Contains(suffix, []byte("/")) {
		return 0, false
	}
	from, err := ParseZone(string(suffix))
	return InZone(FromZone(micros, from), to), err == nil
}

// parseOffset reads Z, UTC, GMT, or an offset: +8, +08, +0800, +08:00, UTC+8.
func parseOffset(text []byte) (seconds int, ok bool) {
	if len(text) == 1 && text[0]|0x20 == 'z' {
		return 0, true
	}
	if len(text) >= 3 && (bytes.EqualFold(text[:3], []byte("utc")) || bytes.EqualFold(text[:3], []byte("gmt"))) {
		if text = text[3:]; len(text) == 0 {
			return 0, true
		}
	}
	negative, unsigned := cutSign(text)
	digits, rest := cutDigits(unsigned)
	var hours, minutes int
	switch len(digits) {
	case 4:
		hours, minutes = number(digits[:2]), number(digits[2:])
	case 1, 2:
		if hours = number(digits); len(rest) > 0 {
			minutes, rest = cutPart(rest, ':')
		}
	default:
		return 0, false
	}
	if seconds = hours*3600 + minutes*60; negative {
		seconds = -seconds
	}
	return seconds, len(unsigned) < len(text) && len(rest) == 0 && hours <= 14 && minutes <= 59
}

// dateOfTime refuses to drop a time of day unless a CAST asks for it.
func dateOfTime(micros int64, cast bool) (int64, error) {
	if !cast && micros%MicrosPerDay != 0 {
		return 0, errTimeOfDay
	}
	return DateOf(micros), nil
}
