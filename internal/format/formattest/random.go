package formattest

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/columntest"
	"github.com/doric-db/doric/internal/format"
	"github.com/doric-db/doric/internal/format/columnar"
)

// RandomBatch returns nested columns followed by flat ones, some sorted so that statistics tell
// rows apart. No map has a NULL or repeated key, so Arrow and conversions keep it all.
func RandomBatch(r *rand.Rand, rows int) *column.Batch {
	b := &column.Batch{Rows: rows}
	for _, depth := range []int{3, 2, 0, 1, 0, 0} {
		v := columntest.Random(r, columntest.RandomType(r, depth), rows)
		dropNullKeys(v)
		v = v.WithoutRepeatedKeys()
		if depth == 0 && r.IntN(3) > 0 {
			order := column.Mask{}.Fill(rows).AppendRows(nil)
			slices.SortFunc(order, func(i, j uint32) int { return column.Compare(v, int(i), v, int(j)) })
			sorted := column.NewVector(v.Type)
			sorted.AppendRows(v, order)
			v = sorted
		}
		b.Columns = append(b.Columns, v)
	}
	return b
}

func dropNullKeys(v *column.Vector) {
	for _, child := range v.Children {
		dropNullKeys(child)
	}
	for i, s := range v.Spans {
		if v.Type.Kind == column.Map && v.Children[0].Slice(int(s.Start), int(s.End)).HasNulls() {
			v.SetNull(i)
		}
	}
}

// CheckSame fails unless got, converted to want's types, has want's values.
func CheckSame(t testing.TB, got, want *column.Batch) {
	t.Helper()
	if got.Rows != want.Rows || len(got.Columns) != len(want.Columns) {
		t.Fatalf("%d rows of %d columns, want %d of %d", got.Rows, len(got.Columns), want.Rows, len(want.Columns))
	}
	for c, w := range want.Columns {
		converter, err := column.NewConverter(got.Columns[c].Type, w.Type, column.ConvertOptions{})
		if err != nil {
			t.Fatal(err)
		}
		g, failures := converter.Convert(got.Columns[c])
		if len(failures) > 0 {
			t.Fatal(failures[0].Err)
		}
		var x, y []byte
		for i := range want.Rows {
			if x, y = Spell(x[:0], g, i), Spell(y[:0], w, i); !bytes.Equal(x, y) {
				t.Fatalf("column %d, a %s, row %d: got %s, want %s", c, w.Type, i, x, y)
			}
		}
	}
}

// RandomPredicate returns a condition made of v's own values.
func RandomPredicate(r *rand.Rand, v *column.Vector) (p column.Predicate) {
	var points []column.Value
	for try := 0; try < 2 && !v.Type.Kind.IsNested(); try++ {
		if x := v.Value(r.IntN(v.Len())); !x.Null {
			points = append(points, x)
		}
	}
	switch choice := r.IntN(5); {
	case len(points) == 0:
		return column.Predicate{Negate: choice < 3, Nulls: choice < 3}
	case choice < 2:
		p = column.OneOf(points...)
	default:
		if choice != 2 {
			p.Low = column.Bound{Value: slices.MinFunc(points, column.Value.Compare), Set: true, Open: r.IntN(2) == 0}
		}
		if choice != 3 {
			p.High = column.Bound{Value: slices.MaxFunc(points, column.Value.Compare), Set: true, Open: r.IntN(2) == 0}
		}
	}
	p.Negate, p.Nulls = r.IntN(8) == 0, r.IntN(8) == 0
	return p
}

// Matching appends to dst the rows of b that match every hint.
func Matching(dst, b *column.Batch, hints []column.ColumnPredicate) {
	mask := column.Mask{}.Fill(b.Rows)
	for _, h := range hints {
		h.Apply(b.Columns[h.Column], mask)
	}
	dst.AppendRows(b, mask.AppendRows(nil))
}

// CheckPruning requires random filters to give the same rows with push-down as without, and returns what they skipped.
func CheckPruning(t *testing.T, r *rand.Rand, open Open, data []byte, filters int) *columnar.Counters {
	t.Helper()
	all, total := ReadAll(t, open, data), new(columnar.Counters)
	for range filters {
		reader, err := open(data)
		if err != nil {
			t.Fatal(err)
		}
		selection := format.Selection{Fields: r.Perm(len(all.Columns))}
		selection.Fields = selection.Fields[:min(5, len(selection.Fields))]
		selected := &column.Batch{Rows: all.Rows}
		for _, field := range selection.Fields {
			selected.Columns = append(selected.Columns, all.Columns[field])
		}
		for range 1 + r.IntN(2) {
			c := r.IntN(len(selected.Columns))
			selection.Hints = append(selection.Hints, column.ColumnPredicate{Column: c, Predicate: RandomPredicate(r, selected.Columns[c])})
		}
		got, want := column.NewBatch(selected.Types()), column.NewBatch(selected.Types())
		Matching(want, selected, selection.Hints)
		if err = reader.Select(selection); err == nil {
			err = format.Each(reader, func(b *format.Batch, _ format.Decoder) error {
				Matching(got, &b.Batch, selection.Hints)
				return checkBatch(&b.Batch)
			})
		}
		if err != nil || got.Rows != want.Rows {
			t.Fatalf("%+v on %v: %d rows, want %d; error %v", selection, selected.Types(), got.Rows, want.Rows, err)
		}
		CheckSame(t, got, want)
		counters := &reader.(*columnar.Reader).Counters
		total.GroupsSkipped.Add(counters.GroupsSkipped.Load())
		total.PagesSkipped.Add(counters.PagesSkipped.Load())
	}
	return total
}
