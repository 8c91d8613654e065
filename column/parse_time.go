package column

import (
	"bytes"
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
	m, rest, ok := isoMoment(text)
	if !ok {
		m, rest, ok = looseMoment(bytes.TrimSpace(text))
	}
	if !ok || m.month < 1 || m.month > 12 || m.day < 1 || m.day > DaysInMonth(m.year, m.month) ||
		m.hour > 23 || m.minute > 59 || m.second > 59 {
		return 0, ErrSyntax
	}
	micros := Days(m.year, m.month, m.day)*MicrosPerDay + int64(m.hour*3600+m.minute*60+m.second)*MicrosPerSecond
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

// isoMoment reads YYYY-MM-DD alone, or followed by HH:MM:SS.
func isoMoment(t []byte) (m moment, rest []byte, ok bool) {
	if len(t) < 10 || t[4] != '-' || t[7] != '-' {
		return m, nil, false
	}
	var worst byte
	pair := func(a, b byte) int {
		worst = max(worst, a-'0', b-'0')
		return int(a-'0')*10 + int(b-'0')
	}
	m.year, m.month, m.day = pair(t[0], t[1])*100+pair(t[2], t[3]), pair(t[5], t[6]), pair(t[8], t[9])
	if len(t) == 10 {
		return m, nil, worst <= 9
	}
	if len(t) < 19 || t[10] != ' ' && t[10] != 'T' || t[13] != ':' || t[16] != ':' {
		return m, nil, false
	}
	m.hour, m.minute, m.second = pair(t[11], t[12]), pair(t[14], t[15]), pair(t[17], t[18])
	return m, t[19:], worst <= 9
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
