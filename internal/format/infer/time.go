package infer

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/doric-db/doric/column"
)

// times describes the values that are dates or times under one order of day and month.
type times struct {
	count     int
	respelled bool
	clock     bool // Some have a time of day.
	scale     int
}

func (c *Column) addTime(text []byte, where func() string) bool {
	if c.addYearFirst(text) {
		return true
	}
	var found [2]bool
	for i, t := range []*times{&c.dayFirst, &c.monthFirst} {
		c.scratch[i], found[i] = appendTime(c.scratch[i][:0], text, []DateOrder{DayFirst, MonthFirst}[i])
		if found[i] = found[i] && t.add(c.scratch[i]); found[i] {
			t.respelled = true
		}
	}
	if found[0] && found[1] && !bytes.Equal(c.scratch[0], c.scratch[1]) {
		c.twoDates.keep(text, where)
	}
	c.onlyDayFirst, c.onlyMonthFirst = c.onlyDayFirst || found[0] && !found[1], c.onlyMonthFirst || found[1] && !found[0]
	return found[0] || found[1]
}

func (c *Column) addYearFirst(text []byte) bool {
	if !c.dayFirst.add(text) {
		return false
	}
	c.monthFirst.note(text)
	return true
}

// add counts a time that starts with its year, if a DATETIME can hold all of it.
func (t *times) add(text []byte) bool {
	// With points, only the full width is a date: 2024.3.1 is more often a version.
	if len(text) < len("2024/3/1") || text[4] != '-' && text[4] != '/' && (text[4] != '.' || len(text) < len(time.DateOnly)) {
		return false
	}
	if _, err := column.ParseDateTime(text, column.MaxTimeScale, nil); err != nil || len(bytes.TrimRight(fractionOf(text), "0")) > column.MaxTimeScale {
		return false
	}
	t.note(text)
	return true
}

func (t *times) note(text []byte) {
	t.count, t.clock = t.count+1, t.clock || len(text) > len(time.DateOnly)
	t.scale = max(t.scale, min(len(fractionOf(text)), column.MaxTimeScale))
}

// fractionOf returns the digits that follow the seconds.
func fractionOf(text []byte) []byte {
	_, rest, _ := bytes.Cut(text[min(len(text), len(time.DateOnly)):], []byte("."))
	digits, _ := cutDigits(rest)
	return digits
}

// appendTime appends as YYYY-MM-DD a date that ends with its four-digit year, such as 31/1/2024,
// 31 Jan 2024 or January 31, 2024, and then its time of day, if it has one, on a 24-hour clock.
func appendTime(dst, text []byte, order DateOrder) ([]byte, bool) {
	first, text := cutWord(text)
	second, text := cutWord(bytes.TrimLeft(text, " ,./-"))
	year, clock := cutDigits(bytes.TrimLeft(text, " ,./-"))
	if len(year) != 4 {
		return dst, false
	}
	day, month := smallNumber(first), smallNumber(second)
	switch {
	case day == 0:
		day, month = month, monthNamed(first)
	case month == 0:
		month = monthNamed(second)
	case text[0] == ' ' || text[0] == ',':
		return dst, false // A list of numbers.
	case order == MonthFirst:
		day, month = month, day
	}
	if day == 0 || month == 0 {
		return dst, false
	}
	dst = append(append(dst, year...), '-', byte('0'+month/10), byte('0'+month%10), '-', byte('0'+day/10), byte('0'+day%10))
	if len(clock) == 0 {
		return dst, true
	}
	return appendClock(append(dst, ' '), bytes.TrimLeft(clock, " ,T"))
}

func appendClock(dst, text []byte) ([]byte, bool) {
	n := max(len(text)-2, 0)
	am, pm := bytes.EqualFold(text[n:], []byte("am")), bytes.EqualFold(text[n:], []byte("pm"))
	if !am && !pm {
		return append(dst, text...), true
	}
	digits, rest := cutDigits(bytes.TrimSpace(text[:n]))
	given := smallNumber(digits)
	hour := given % 12
	if pm {
		hour += 12
	}
	return fmt.Appendf(dst, "%02d%s", hour, rest), given >= 1 && given <= 12
}

// cutWord returns the digits, or else the letters, that text starts with.
func cutWord(text []byte) (word, rest []byte) {
	if word, rest = cutDigits(text); len(word) > 0 {
		return word, rest
	}
	n := 0
	for n < len(text) && (text[n]|0x20)-'a' < 26 {
		n++
	}
	return text[:n], text[n:]
}

// smallNumber returns the value of one or two digits, or 0.
func smallNumber(word []byte) int {
	if len(word) == 0 || len(word) > 2 || word[0] > '9' {
		return 0
	}
	n, _ := strconv.Atoi(string(word))
	return n
}

// monthNamed returns the month whose English name starts with word, or 0.
func monthNamed(word []byte) int {
	for month := time.January; month <= time.December && len(word) >= 3; month++ {
		if name := month.String(); len(word) <= len(name) && strings.EqualFold(name[:len(word)], string(word)) {
			return int(month)
		}
	}
	return 0
}
