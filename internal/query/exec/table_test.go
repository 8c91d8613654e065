package exec

import (
	"context"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/columntest"
	"github.com/doric-db/doric/internal/query/aggregate"
	"github.com/doric-db/doric/internal/query/expr"
	"github.com/doric-db/doric/internal/query/plan"
)

var (
	bigint = column.Of(column.BigInt)
	double = column.Of(column.Double)
	text   = column.Of(column.String)
	env    = new(expr.Env)
)

// table is a relation in memory whose blocks vary as stored ones do: in size, in
// statistics, in deleted rows, and in whether text is coded.
type table struct {
	fields  []column.Field
	morsels [][]*block
	live    *column.Batch
	stored  bool
	// onRead, if set, is called whenever a column is read.
	onRead func(field int) error
}

type block struct {
	rows  *column.Batch
	live  column.Mask
	stats []column.Stats
}

func newTable(r *rand.Rand, columns ...*column.Vector) *table {
	all := &column.Batch{Rows: columns[0].Len(), Columns: columns}
	t := &table{live: column.NewBatch(all.Types()), stored: r.IntN(2) == 0}
	for i, v := range columns {
		t.fields = append(t.fields, column.Field{Name: fmt.Sprint("c", i), Type: v.Type})
	}
	for lo, hi := 0, 0; lo < all.Rows; lo = hi {
		hi = min(all.Rows, lo+1+r.IntN(all.Rows/2+1))
		morsel := all.Slice(lo, hi)
		for i, v := range morsel.Columns {
			if r.IntN(3) > 0 {
				morsel.Columns[i] = columntest.CodedParts(v)
			}
		}
		var blocks []*block
		for start, end := 0, 0; start < morsel.Rows; start = end {
			end = min(morsel.Rows, start+1+r.IntN(min(column.BlockRows, all.Rows/3+1)))
			blocks = append(blocks, t.newBlock(r, morsel.Slice(start, end)))
		}
		t.morsels = append(t.morsels, blocks)
	}
	return t
}

func (t *table) newBlock(r *rand.Rand, rows *column.Batch) *block {
	b, live := &block{rows: rows, stats: make([]column.Stats, len(rows.Columns))}, column.Mask(nil).Fill(rows.Rows)
	if r.IntN(4) == 0 {
		live.Keep(func(int) bool { return r.IntN(4) > 0 })
		b.live = live
	}
	t.live.AppendRows(rows, live.AppendRows(nil))
	for i, v := range rows.Columns {
		if r.IntN(4) > 0 {
			b.stats[i] = column.ComputeStats(v)
			for _, x := range v.Ints {
				b.stats[i].Summed, b.stats[i].Sum = true, b.stats[i].Sum.AddInt(x)
			}
		}
	}
	return b
}

func (t *table) Name() string           { return "t" }
func (t *table) Fields() []column.Field { return t.fields }
func (t *table) Stored() bool           { return t.stored }

func (t *table) Open(_ context.Context, columns []int, _ []column.ColumnPredicate) (column.Source, error) {
	return &cursor{table: t, columns: columns}, nil
}

// cursor is also the source that makes it, and the block that it is at.
type cursor struct {
	*table
	columns []int
	left    []*block
	at      *block
	// lent holds the copies of dictionaries handed out in this morsel, which the next one spoils.
	lent map[*column.Dictionary]*column.Dictionary
}

func (c *cursor) Morsels() int                            { return len(c.morsels) }
func (c *cursor) NewCursor(context.Context) column.Cursor { return new(*c) }
func (c *cursor) Close()                                  {}
func (c *cursor) Rows() int                               { return c.at.rows.Rows }
func (c *cursor) Live() column.Mask                       { return c.at.live }
func (c *cursor) Stats(i int) column.Stats                { return c.at.stats[c.columns[i]] }

func (c *cursor) Seek(morsel int) error {
	for _, d := range c.lent {
		if !d.Lasting {
			clear(d.Values.Data)
		}
	}
	c.left, c.lent = c.morsels[morsel], map[*column.Dictionary]*column.Dictionary{}
	return nil
}

func (c *cursor) Next() (column.Block, error) {
	if len(c.left) == 0 {
		return nil, nil
	}
	c.at, c.left = c.left[0], c.left[1:]
	return c, nil
}

func (c *cursor) Filter(i int, p *column.Predicate, mask column.Mask) error {
	p.Apply(c.at.rows.Columns[c.columns[i]], mask)
	return nil
}

func (c *cursor) Read(i int, rows []uint32) (*column.Vector, error) {
	if c.onRead != nil {
		if err := c.onRead(c.columns[i]); err != nil {
			return nil, err
		}
	}
	v := new(*c.at.rows.Columns[c.columns[i]])
	if v.Dict != nil {
		if c.lent[v.Dict] == nil {
			c.lent[v.Dict] = column.NewDictionary(v.Dict.Values.Clone())
			c.lent[v.Dict].Lasting = c.stored
		}
		v.Dict = c.lent[v.Dict]
	}
	if rows == nil {
		return v, nil
	}
	picked := column.NewVector(v.Type)
	picked.Gather(v, rows)
	return picked, nil
}

func (t *table) scan(conjuncts ...*expr.Expr) *plan.Scan {
	s := &plan.Scan{Relation: t, Conjuncts: conjuncts}
	for i := range t.fields {
		s.Columns = append(s.Columns, i)
	}
	return s
}

func (t *table) column(i int) *expr.Expr { return expr.Column(i, t.fields[i].Type, t.fields[i].Name) }

// generate returns n values, and makes one in nullEvery NULL, unless that is 0.
func generate(r *rand.Rand, t column.Type, n, nullEvery int, value func(row int) int64) *column.Vector {
	v := column.NewVector(t)
	for i := range n {
		switch x := value(i); {
		case nullEvery > 0 && r.IntN(nullEvery) == 0:
			v.AppendNull()
		case t.Layout() == column.BytesLayout:
			v.AppendString(fmt.Sprint("value ", x))
		case t.Layout() == column.FloatLayout:
			v.AppendFloat(float64(x) / 4)
		case t.Layout() == column.WideLayout:
			v.AppendWide(column.Widen(x))
		default:
			v.AppendInt(x)
		}
	}
	return v
}

// numbers returns n values from about so many, which may be scattered, ascending or far apart.
func numbers(r *rand.Rand, t column.Type, n, distinct int) *column.Vector {
	shape, scale := r.IntN(3), []int64{1, 1, 1000, 1 << 25}[r.IntN(4)]
	return generate(r, t, n, r.IntN(2)*8, func(row int) int64 {
		if shape == 0 {
			return int64(row*distinct/n-3) * scale
		}
		return int64(r.IntN(distinct)-3) * scale
	})
}

// repeating returns n values of any type, from about so many.
func repeating(r *rand.Rand, t column.Type, n, distinct int) *column.Vector {
	values, v := columntest.Random(r, t, distinct), column.NewVector(t)
	for range n {
		v.AppendRow(values, r.IntN(distinct))
	}
	return v
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func call(name string, args ...*expr.Expr) *expr.Expr { return must(env.Call(name, args...)) }

func fold(name string, distinct bool, args ...*expr.Expr) *aggregate.Call {
	return must(aggregate.Bind(env, name, distinct, args, nil))
}

func seeds(t *testing.T, n int, test func(*testing.T, *rand.Rand)) {
	for seed := range n * *rounds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { test(t, rand.New(rand.NewPCG(uint64(seed), 1))) })
	}
}
