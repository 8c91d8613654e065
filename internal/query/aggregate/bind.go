package aggregate

import (
	"errors"
	"fmt"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/query/expr"
)

// Doris gives the average of decimals at least this many fraction digits.
const minAverageScale = 4

func (c *Call) cast(env *expr.Env, arg int, t column.Type) (err error) {
	c.Args[arg], err = env.Cast(c.Args[arg], t)
	return err
}

// takeOption moves the second argument, if there is one, to options as a constant of type t.
func (c *Call) takeOption(env *expr.Env, t column.Type) error {
	if len(c.Args) == 1 {
		return nil
	}
	if err := c.cast(env, 1, t); err != nil {
		return err
	}
	if option := c.Args[1]; option.Form != expr.ConstantForm || option.IsNull() {
		return errors.New("the second argument must be a constant other than NULL")
	}
	c.Args, c.options = c.Args[:1:1], c.Args[1:2]
	return nil
}

func bindCount(_ *expr.Env, c *Call) error {
	c.Type = bigint
	return nil
}

func bindCountIf(env *expr.Env, c *Call) error {
	c.Type = bigint
	return c.cast(env, 0, column.Of(column.Boolean))
}

func bindSum(env *expr.Env, c *Call) error {
	switch t := c.Args[0].Type; {
	case t.Kind == column.Decimal && c.Name == "avg":
		c.Type = column.DecimalOf(column.MaxPrecision, max(int(t.Scale), minAverageScale))
	case t.Kind == column.Decimal:
		c.Type = column.DecimalOf(column.MaxPrecision, int(t.Scale))
	case t.Kind.IsFloat() || t.Kind.IsText():
		return bindStatistic(env, c)
	case t.Kind > column.LargeInt:
		return fmt.Errorf("needs a number, not %s", t)
	case c.Name == "avg":
		c.Type = double
	case t.Kind == column.LargeInt:
		c.Type = t
	default:
		c.Type = bigint
	}
	return nil
}

func bindPick(_ *expr.Env, c *Call) error {
	c.Type, c.Distinct = c.Args[0].Type, false
	return nil
}

func bindBits(_ *expr.Env, c *Call) error {
	if c.Type = c.Args[0].Type; c.Type.Kind > column.BigInt {
		return fmt.Errorf("needs an integer of at most 64 bits, not %s", c.Type)
	}
	return nil
}

func bindStatistic(env *expr.Env, c *Call) error {
	c.Type = double
	return c.cast(env, 0, double)
}

func bindPercentile(env *expr.Env, c *Call) error {
	if err := c.takeOption(env, double); err != nil {
		return err
	}
	if fraction := c.options[0].Value.Floats[0]; !(fraction >= 0 && fraction <= 1) {
		return fmt.Errorf("the fraction must be between 0 and 1, not %v", fraction)
	}
	return bindStatistic(env, c)
}

func bindConcat(env *expr.Env, c *Call) error {
	c.Type = text
	return errors.Join(c.cast(env, 0, text), c.takeOption(env, text))
}

func bindList(env *expr.Env, c *Call) error {
	c.Type = column.ArrayOf(c.Args[0].Type)
	c.Distinct = c.Distinct || c.Name == "collect_set"
	return errors.Join(c.Type.Check(), c.takeOption(env, bigint))
}

func bindEnum(env *expr.Env, c *Call) error {
	if c.Distinct {
		return errors.New("DISTINCT is not supported")
	}
	c.Type = text
	for i := range c.Args {
		if err := c.cast(env, i, text); err != nil {
			return err
		}
	}
	return nil
}
