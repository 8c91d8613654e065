package encoding

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/simd"
)

// A shape is a kind of data, the encodings that it should get, and the most bits per value that they should take.
type shape struct {
	name      string
	kind      column.Kind
	encodings string
	bits      float64
	value     func(r *rand.Rand, i int, previous column.Value) column.Value
}

func intShape(name, encodings string, bits float64, value func(r *rand.Rand, i, previous int64) int64) shape {
	return shape{name, column.BigInt, encodings, bits, func(r *rand.Rand, i int, previous column.Value) column.Value {
		return column.Value{Int: value(r, int64(i), previous.Int)}
	}}
}

func floatShape(name string, kind column.Kind, encodings string, bits float64, value func(r *rand.Rand) float64) shape {
	return shape{name, kind, encodings, bits, func(r *rand.Rand, _ int, _ column.Value) column.Value {
		return column.Value{Float: value(r)}
	}}
}

func textShape(name, encodings string, bits float64, value func(r *rand.Rand, i int) string) shape {
	return shape{name, column.String, encodings, bits, func(r *rand.Rand, i int, _ column.Value) column.Value {
		return column.Value{Bytes: []byte(value(r, i))}
	}}
}

func scrambled(x int64) int64 { return int64(column.HashInt(x)) }

// rarely returns a one time in n, and otherwise b.
func rarely[T any](r *rand.Rand, n int, a, b T) T {
	if r.IntN(n) == 0 {
		return a
	}
	return b
}

func oddFloat(r *rand.Rand) float64 {
	odd := []float64{math.NaN(), -math.NaN(), math.Inf(1), math.Inf(-1), math.Copysign(0, -1), 0, math.MaxFloat64, -5e-324, 1.0 / 3}
	return odd[r.IntN(len(odd))]
}

var words = strings.Fields("served cache miss upstream timeout calling for the größe request shard retrying of slow query on")

var shapes = []shape{
	intShape("constant", "constant", 0.1, func(*rand.Rand, int64, int64) int64 { return math.MinInt64 }),
	intShape("narrow", "packed", 10.1, func(r *rand.Rand, _, _ int64) int64 { return r.Int64N(1000) - 500 }),
	intShape("full", "packed", 64.1, func(r *rand.Rand, _, _ int64) int64 { return int64(r.Uint64()) }),
	intShape("extremes", "packed", 1.1, func(r *rand.Rand, _, _ int64) int64 { return math.MaxInt64 + r.Int64N(2) }),
	intShape("seconds", "packed", 20.1, func(r *rand.Rand, _, _ int64) int64 { return 1.7e15 + r.Int64N(1<<20)*1e6 }),
	intShape("outliers", "patched", 11, func(r *rand.Rand, _, _ int64) int64 { return rarely(r, 50, int64(r.Uint64()), r.Int64N(256)) }),
	intShape("sparse", "patched", 2.5, func(r *rand.Rand, _, _ int64) int64 { return rarely(r, 12, r.Int64N(1000), 0) }),
	intShape("serial", "delta>constant", 1.1, func(_ *rand.Rand, i, _ int64) int64 { return math.MaxInt64 - 4000 + i*3 }),
	intShape("times", "delta>patched", 12, func(r *rand.Rand, _, previous int64) int64 {
		return previous + 1000*rarely(r, 200, -r.Int64N(1e8), 1+r.Int64N(1000))
	}),
	intShape("runs", "runs>packed", 5, func(r *rand.Rand, _, previous int64) int64 { return rarely(r, 10, r.Int64N(1<<30), previous) }),
	intShape("few", "dictionary>packed", 5, func(r *rand.Rand, _, _ int64) int64 { return scrambled(r.Int64N(16)) }),
	intShape("visits", "dictionary>counter>patched", 14, func(r *rand.Rand, i, _ int64) int64 { return scrambled(i/8 + r.Int64N(16)) }),
	floatShape("prices", column.Double, "alp>packed", 17.1, func(r *rand.Rand) float64 { return float64(r.IntN(1e5)-500) / 100 }),
	floatShape("readings", column.Float, "alp>packed", 10.1, func(r *rand.Rand) float64 { return float64(float32(r.IntN(1000)) / 10) }),
	floatShape("odd prices", column.Double, "alp>packed", 15, func(r *rand.Rand) float64 {
		return rarely(r, 30, oddFloat(r), float64(r.IntN(1000)-500)/1000)
	}),
	floatShape("reals", column.Double, "packed", 64.1, func(r *rand.Rand) float64 { return rarely(r, 30, oddFloat(r), r.NormFloat64()) }),
	{"wides", column.LargeInt, "packed", 22, func(r *rand.Rand, _ int, _ column.Value) column.Value {
		return column.Value{Wide: rarely(r, 100, column.Int128{Lo: 5, Hi: int64(r.Uint64())}, column.Widen(r.Int64N(1<<20)-1000))}
	}},
	textShape("sentences", "fsst", 80, func(r *rand.Rand, _ int) string {
		return fmt.Sprint(words[r.IntN(len(words))], " ", words[r.IntN(len(words))], " ", words[r.IntN(len(words))], r.IntN(99))
	}),
	textShape("paths", "front>fsst", 50, func(r *rand.Rand, i int) string {
		return fmt.Sprint("/", scrambled(int64(i/500)), "/", strings.Repeat("long/", i/500), words[r.IntN(len(words))])
	}),
	textShape("noise", "text", 140, func(r *rand.Rand, _ int) string {
		return string(simd.Reinterpret[byte]([]uint64{r.Uint64(), r.Uint64()}))
	}),
}

func (s *shape) vector(r *rand.Rand, n, percentNull int) *column.Vector {
	v, x := column.NewVector(column.Of(s.kind)), column.Value{}
	for i := range n {
		if x = s.value(r, i, x); r.IntN(100) < percentNull {
			v.AppendNull()
		} else {
			v.AppendValue(x)
		}
	}
	return v
}

// encode returns the page of v, and the symbols that it needs.
func encode(e *Encoder, v *column.Vector) (page, table []byte) {
	present := column.Mask{}.Fill(v.Len())
	present.Keep(func(row int) bool { return !v.IsNull(row) })
	values := column.NewVector(v.Type)
	values.AppendRows(v, present.AppendRows(nil))
	page = AppendPresence(nil, present, v.Len())
	var symbols *Symbols
	e.StartColumn()
	switch v.Type.Layout() {
	case column.IntLayout:
		page = e.AppendInts(page, values.Ints)
	case column.WideLayout:
		page = e.AppendWides(page, values.Wides)
	case column.FloatLayout:
		page = e.AppendFloats(page, values.Floats, v.Type.Kind == column.Float)
	default:
		symbols = e.Learn(values.Data, values.Spans, len(values.Data), nil)
		page = e.AppendText(page, values.Data, values.Spans, symbols)
	}
	return page, symbols.Append(nil)
}

func parse(data, table []byte, form Form, rows int) (*Page, error) {
	in, p := NewInput(table), new(Page)
	symbols := ParseSymbols(&in)
	return p, errors.Join(in.Finish(), p.Parse(data, form, rows, symbols))
}

func pageOf(t testing.TB, e *Encoder, v *column.Vector) (p *Page, size int) {
	t.Helper()
	data, table := encode(e, v)
	p, err := parse(data, table, Form(v.Type.Layout()), v.Len())
	if err != nil {
		t.Fatal(err)
	}
	return p, len(data)
}

func TestEachShapeGetsItsEncodings(t *testing.T) {
	for _, s := range shapes {
		p, size := pageOf(t, new(Encoder), s.vector(rand.New(rand.NewPCG(1, 1)), column.BlockRows, 0))
		if bits := 8 * float64(size) / column.BlockRows; p.Encodings() != s.encodings || bits > s.bits {
			t.Errorf("%s: %s in %.2f bits per value, want %s in %.2f", s.name, p.Encodings(), bits, s.encodings, s.bits)
		}
	}
}

func someRows(r *rand.Rand, n int) []uint32 {
	mask, oneIn := column.Mask{}.Fill(n), []int{2, 20, 500}[r.IntN(3)]
	mask.Keep(func(int) bool { return r.IntN(oneIn) == 0 })
	return mask.AppendRows([]uint32{})
}

func somePredicate(r *rand.Rand, v *column.Vector) *column.Predicate {
	value := func() column.Value {
		x := v.Value(r.IntN(v.Len()))
		if x.Null = false; len(v.Floats) > 0 {
			x.Float = rarely(r, 3, oddFloat(r), rarely(r, 3, math.Nextafter(x.Float, 0), x.Float))
		} else {
			x.Int += rarely(r, 3, r.Int64N(3)-1, 0)
		}
		return x
	}
	bound := func() column.Bound {
		return rarely(r, 3, column.Bound{}, column.Bound{Value: value(), Set: true, Open: r.IntN(2) == 0})
	}
	p := column.Predicate{Low: bound(), High: bound()}
	if r.IntN(3) == 0 {
		values := make([]column.Value, 1+r.IntN(12))
		for i := range values {
			values[i] = value()
		}
		p = column.OneOf(values...)
	}
	p.Negate, p.Nulls = r.IntN(3) == 0, r.IntN(3) == 0
	return &p
}

func FuzzRoundTrip(f *testing.F) {
	for seed := range uint64(15 * len(shapes)) {
		f.Add(seed)
	}
	var (
		e Encoder
		d Decoder
	)
	f.Fuzz(func(t *testing.T, seed uint64) {
		r, s := rand.New(rand.NewPCG(seed, 2)), &shapes[seed%uint64(len(shapes))]
		n := 1 + r.IntN(rarely(r, 4, 200, column.BlockRows))
		want := s.vector(r, n, []int{0, 0, 0, 2, 50, 98, 100}[r.IntN(7)])
		p, _ := pageOf(t, &e, want)
		got, picked := column.NewVector(want.Type), column.NewVector(want.Type)
		for _, rows := range [][]uint32{nil, someRows(r, n), someRows(r, n)} {
			expected := want
			if rows != nil {
				picked.Gather(want, rows)
				expected = picked
			}
			if err := errors.Join(d.Read(got, p, rows), got.Check()); err != nil || got.Len() != expected.Len() {
				t.Fatalf("%s: %d rows, want %d: %v", s.name, got.Len(), expected.Len(), err)
			}
			for i := range got.Len() {
				if x, y := got.Value(i), expected.Value(i); x.Compare(y) != 0 || math.Float64bits(x.Float) != math.Float64bits(y.Float) {
					t.Fatalf("%s as %s: row %d is %+v, want %+v", s.name, p.Encodings(), i, x, y)
				}
			}
		}
		for range 20 {
			if predicate := somePredicate(r, want); p.CanFilter(predicate) {
				got, matches := column.Mask{}.Fill(n), column.Mask{}.Fill(n)
				matches.Keep(func(row int) bool { return predicate.Matches(want.Value(row)) })
				if err := d.Filter(p, predicate, got); err != nil || !slices.Equal(got, matches) {
					t.Fatalf("%s as %s, %+v: %d rows, want %d: %v", s.name, p.Encodings(), *predicate, got.Count(), matches.Count(), err)
				}
			}
		}
	})
}

// useInEveryWay reads a page that may be nonsense, which must give well-formed vectors or ErrCorrupt.
func useInEveryWay(t *testing.T, d *Decoder, data, table []byte, form Form, rows int) {
	r := rand.New(rand.NewPCG(uint64(len(data)), 3))
	check := func(err error) bool {
		if err != nil && !errors.Is(err, column.ErrCorrupt) {
			t.Fatalf("the error is not ErrCorrupt: %v", err)
		}
		return err == nil
	}
	p, err := parse(data, table, form, rows)
	if !check(err) {
		return
	}
	var v column.Vector
	for _, listed := range [][]uint32{nil, someRows(r, rows), {uint32(rows - 1)}} {
		if check(d.Read(&v, p, listed)) && form == TextForm {
			if v.Type = column.Of(column.Varbinary); v.Check() != nil {
				t.Fatal(v.Check())
			}
		}
	}
	mask := column.Mask{}.Fill(rows)
	for _, predicate := range []column.Predicate{{Low: column.Bound{Set: true}}, {In: make([]column.Value, 9)}} {
		if p.CanFilter(&predicate) {
			check(d.Filter(p, &predicate, mask))
		}
	}
	if set := NewCodeSet(column.Mask{5}); form == CodeForm {
		check(d.FilterCodes(p, &set, true, mask))
	}
	if form == IntForm && !p.HasNulls() {
		_, err := d.Search([]Search{{p, []int64{0, 1e9}, make([]int32, 2)}})
		check(err)
	}
}

// Checksums stop damage before it gets here, so these pages stand for a bug in some writer.
func FuzzWrongPages(f *testing.F) {
	r := rand.New(rand.NewPCG(1, 4))
	for _, s := range shapes {
		v := s.vector(r, 2200, r.IntN(2)*5)
		data, table := encode(new(Encoder), v)
		for range 40 {
			damaged := slices.Clone(data)
			damaged[r.IntN(min(len(data), rarely(r, 2, 12, len(data))))] ^= 1 << r.IntN(8)
			f.Add(damaged, table, uint8(rarely(r, 8, r.IntN(7), int(v.Type.Layout()))), uint16(v.Len()-1))
		}
	}
	var d Decoder
	f.Fuzz(func(t *testing.T, data, table []byte, form uint8, lastRow uint16) {
		useInEveryWay(t, &d, data, table, Form(form%7), int(lastRow)+1)
	})
}

func TestSymbolsAreKeptWhileTheyServe(t *testing.T) {
	var e Encoder
	learn := func(name string, seed uint64, known *Symbols) *Symbols {
		s := shapes[slices.IndexFunc(shapes, func(s shape) bool { return s.name == name })]
		v := s.vector(rand.New(rand.NewPCG(seed, 5)), column.BlockRows, 0)
		return e.Learn(v.Data, v.Spans, len(v.Data), known)
	}
	first := learn("sentences", 1, nil)
	if first == nil || learn("sentences", 2, first) != first || learn("noise", 3, first) == first {
		t.Error("symbols should be kept for like text, and only for that")
	}
}

func BenchmarkShapes(b *testing.B) {
	for _, s := range shapes {
		var (
			e Encoder
			d Decoder
		)
		r := rand.New(rand.NewPCG(1, 6))
		v := s.vector(r, column.BlockRows, 0)
		p, _ := pageOf(b, &e, v)
		out, mask := column.NewVector(v.Type), column.Mask{}
		predicate := column.Predicate{Low: column.Bound{Value: v.Value(100), Set: true}}
		run := func(name string, values int, work func() error) {
			b.Run(s.name+"/"+name, func(b *testing.B) {
				for b.Loop() {
					if err := work(); err != nil {
						b.Fatal(err)
					}
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*values), "ns/value")
			})
		}
		run("read", v.Len(), func() error { return d.Read(out, p, nil) })
		run("row", 1, func() error { return d.Read(out, p, []uint32{uint32(r.IntN(v.Len()))}) })
		if p.CanFilter(&predicate) {
			run("filter", v.Len(), func() error { mask = mask.Fill(v.Len()); return d.Filter(p, &predicate, mask) })
		}
	}
}
