package column

import (
	"slices"

	"github.com/doric-db/doric/column/simd"
)

func (c *Converter) timeConversion() func(src *Vector) *Vector {
	each := func(f func(int64) (int64, error)) func(src *Vector) *Vector {
		return func(src *Vector) *Vector { return mapRows(c, src, src.Ints, c.begin(src).Ints, f) }
	}
	switch {
	case c.from.Kind == Date:
		return c.midnightsOf
	case c.to.Kind == Date && c.Cast:
		return c.datesOf
	case c.to.Kind == Date:
		return each(func(micros int64) (int64, error) { return dateOfTime(micros, false) })
	case c.to.Scale >= c.from.Scale:
		return c.retyped
	default:
		unit := TimeUnit(int(c.to.Scale))
		return each(func(micros int64) (int64, error) {
			micros += unit / 2
			if micros -= (micros - MinDateTime) % unit; micros > MaxDateTime {
				return 0, ErrRange
			}
			return micros, nil
		})
	}
}

func (c *Converter) midnightsOf(src *Vector) *Vector {
	dst := c.begin(src).Ints[:len(src.Ints)]
	for i, days := range src.Ints {
		dst[i] = days * MicrosPerDay
	}
	return c.out
}

func (c *Converter) datesOf(src *Vector) *Vector {
	simd.NewDivisor(MicrosPerDay).Quotients(c.begin(src).Ints, src.Ints)
	return c.out
}

// timeAsDigits makes the number YYYYMMDD or YYYYMMDDhhmmss.
func (c *Converter) timeAsDigits(src *Vector, i int) error {
	c.text = AppendText(c.text[:0], src, i)
	digits := slices.DeleteFunc(c.text, func(b byte) bool { return b-'0' > 9 })
	return c.appendText(c.out, head(digits, len("YYYYMMDDhhmmss")))
}
