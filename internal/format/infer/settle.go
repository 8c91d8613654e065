package infer

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/doric-db/doric/column"
)

// Conventions says how a file spells what its values alone may leave open. A zero field is not known.
type Conventions struct {
	Decimal   byte // A point or a comma.
	DateOrder DateOrder
}

// DateOrder says how 03/04/2026 is read.
type DateOrder string

// The orders.
const (
	DayFirst   DateOrder = "dmy"
	MonthFirst DateOrder = "mdy"
)

// What Settle could not decide.
var (
	ErrDecimalMark = errors.New("its decimal mark may be a point or a comma")
	ErrDateOrder   = errors.New("its day may come before or after its month")
)

// Settle decides the conventions that are not given, from the values that only one of them can
// read, in any column. Between commas, a decimal comma is never assumed: 1,2 may be a list.
// For the same reason, 100,200 is a number only beside others that have their thousands marked.
// Semicolons are the custom where 1.234 is a thousand and more, so between them it needs proof too.
func Settle(columns []*Column, given Conventions, separators ...string) error {
	var points, grouped, commas, dayFirsts, monthFirsts bool
	for _, c := range columns {
		if c.numeric() {
			points = points || c.point.count > c.comma.count
			grouped = grouped || c.point.count > c.comma.count && c.point.respelled
			commas = commas || c.comma.count > c.point.count && c.hasComma
		}
		order := c.ownOrder()
		dayFirsts, monthFirsts = dayFirsts || order == DayFirst, monthFirsts || order == MonthFirst
	}
	found := given
	if commas && !points && !slices.Contains(separators, ",") {
		found.Decimal = cmp.Or(given.Decimal, ',')
	}
	if grouped && !commas {
		found.Decimal = cmp.Or(given.Decimal, '.')
	}
	if dayFirsts != monthFirsts && given.DateOrder == "" {
		if found.DateOrder = MonthFirst; dayFirsts {
			found.DateOrder = DayFirst
		}
	}
	commaLikely := commas || !points && slices.Contains(separators, ";")
	for _, c := range columns {
		c.conventions = Conventions{cmp.Or(found.Decimal, '.'), cmp.Or(given.DateOrder, c.ownOrder(), found.DateOrder)}
		switch onlyPoint := c.point.count > c.comma.count; {
		case found.Decimal == 0 && c.numeric() && !onlyPoint && c.twoNumbers.Value != "" && (c.hasComma || commaLikely):
			return c.ambiguous(c.twoNumbers, ErrDecimalMark)
		case c.conventions.DateOrder == "" && c.temporal() && c.twoDates.Value != "":
			return c.ambiguous(c.twoDates, ErrDateOrder)
		}
	}
	return nil
}

func (c *Column) ambiguous(e Example, cause error) error {
	return fmt.Errorf("%s: column %s: %s is ambiguous: %w", e.Where, c.Name, e.Value, cause)
}

func (c *Column) numeric() bool {
	return c.Want.IsNumber() || c.Want == column.Null && max(c.point.count, c.comma.count) == c.values
}

func (c *Column) temporal() bool {
	return c.Want.IsTime() || c.Want == column.Null && max(c.dayFirst.count, c.monthFirst.count) == c.values
}

// ownOrder returns the order that the column's own values prove, if any.
func (c *Column) ownOrder() DateOrder {
	switch {
	case !c.temporal(), c.onlyDayFirst == c.onlyMonthFirst:
		return ""
	case c.onlyDayFirst:
		return DayFirst
	default:
		return MonthFirst
	}
}
