// Package infer finds the type of a column of text, and how its numbers and dates are spelled.
//
// A type is chosen only if every value that was seen keeps its meaning in it: 00501 and 12E34 stay text,
// and a long identifier never becomes a float. Where two readings give different values, it does not guess.
package infer

import (
	"bytes"

	"github.com/doric-db/doric/column"
)

// Column gathers what the values of one column could be.
type Column struct {
	Name string
	// Want is the kind that the column must have, or Null to infer one.
	Want column.Kind

	values, booleans     int // Empty text is no value.
	point, comma         numbers
	dayFirst, monthFirst times
	hasComma             bool
	hasBlank             bool // Spaces alone are no value either, unless the column is text.
	// onlyDayFirst and onlyMonthFirst record a date that the other order cannot read.
	onlyDayFirst, onlyMonthFirst bool

	// The first value that the two decimal marks, and the two orders of a date, read differently.
	twoNumbers, twoDates Example
	code                 Example // The first value such as 12E34.
	// misfit is the first value that can only be text, and misfits their number.
	misfit  Example
	misfits int

	json        jsonValues
	conventions Conventions
	scratch     [2][]byte
}

// Example is a value and where it was found.
type Example struct {
	Value string
	Where string
}

func (e *Example) keep(value []byte, where func() string) {
	if e.Value == "" {
		*e = Example{column.Quote(value), where()}
	}
}

// enough is the number of values after which a column that must be text is no longer examined.
const enough = 1000

// Done reports whether further values cannot change the outcome.
func (c *Column) Done() bool {
	if c.Want == column.Null {
		return c.misfits > 0 && c.values >= enough
	}
	return !c.Want.IsNumber() && !c.Want.IsTime()
}

// Add takes in one value. where is called only if the value may have to be named in a message.
func (c *Column) Add(text []byte, where func() string) {
	value := bytes.TrimSpace(text)
	if len(value) == 0 {
		c.hasBlank = c.hasBlank || len(text) > 0
		return
	}
	c.values++
	if !c.addNumber(value, where) && !c.addTime(value, where) && !c.addBoolean(value) {
		c.misfits++
		if _, rest := cutDigits(text); len(rest) > 0 { // A code such as 00501 is no surprise.
			c.misfit.keep(text, where)
		}
	}
}

func (c *Column) addBoolean(text []byte) bool {
	ok := len(text) <= len("false") && (bytes.EqualFold(text, []byte("true")) || bytes.EqualFold(text, []byte("false")))
	if ok {
		c.booleans++
	}
	return ok
}

// Class returns Double for text that can be a number, DateTime for a date or time, Boolean, String, or Null for no text.
func Class(text string) column.Kind {
	var c Column
	switch c.Add([]byte(text), func() string { return "" }); {
	case c.values == 0:
		return column.Null
	case c.point.count+c.comma.count > 0:
		return column.Double
	case c.dayFirst.count+c.monthFirst.count > 0:
		return column.DateTime
	case c.booleans > 0:
		return column.Boolean
	default:
		return column.String
	}
}

func (c *Column) numbers() *numbers {
	if c.conventions.Decimal == ',' {
		return &c.comma
	}
	return &c.point
}

func (c *Column) times() *times {
	if c.conventions.DateOrder == MonthFirst {
		return &c.monthFirst
	}
	return &c.dayFirst
}

// Type returns the inferred type. It follows Settle, unless only plain spellings are of interest.
func (c *Column) Type() column.Type {
	if t, ok := c.json.nestedType(c.values); ok {
		return t
	}
	switch {
	case c.values == 0, c.Want.IsText():
		return column.Of(column.String)
	case c.booleans == c.values:
		return column.Of(column.Boolean)
	case c.numbers().count == c.values:
		return c.numbers().narrowest()
	case c.times().count == c.values && c.times().clock:
		return column.DateTimeOf(c.times().scale)
	case c.times().count == c.values:
		return column.Of(column.Date)
	default:
		return column.Of(column.String)
	}
}

// Misfit returns a value that makes text of a column in which most values are something else.
func (c *Column) Misfit() (Example, bool) {
	if n := c.numbers(); c.Want == column.Null && n.count == c.values && n.coded && !n.measured {
		return c.code, true
	}
	return c.misfit, c.Want == column.Null && c.misfit.Value != "" && 2*c.misfits <= c.values
}

// Respeller returns a function that appends a value as column's parsers read it, or nil if they
// read every value as it is. A value that is not of the column's kind is left for them to refuse.
func (c *Column) Respeller() func(dst, text []byte) []byte {
	kind := c.Want
	if kind == column.Null {
		kind = c.Type().Kind
	}
	var respell func(dst, text []byte) ([]byte, bool)
	switch {
	case kind.IsNumber() && c.numbers().respelled:
		respell = func(dst, text []byte) ([]byte, bool) { return appendNumber(dst, text, c.conventions.Decimal) }
	case kind.IsTime() && c.times().respelled:
		respell = func(dst, text []byte) ([]byte, bool) { return appendTime(dst, text, c.conventions.DateOrder) }
	case c.hasBlank && !kind.IsText():
		respell = func(dst, text []byte) ([]byte, bool) { return append(dst, text...), true }
	default:
		return nil
	}
	return func(dst, text []byte) []byte {
		value := bytes.TrimSpace(text)
		if len(value) == 0 {
			return dst
		}
		if respelled, ok := respell(dst, value); ok {
			return respelled
		}
		return append(dst, text...)
	}
}

// Untidy reports whether some value may have to be respelled.
func (c *Column) Untidy() bool {
	return c.point.respelled || c.hasComma || c.hasBlank || c.dayFirst.respelled || c.monthFirst.respelled
}

// Empty reports whether the column has had no value.
func (c *Column) Empty() bool { return c.values == 0 }
