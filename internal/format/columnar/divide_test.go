package columnar

import (
	"errors"
	"testing"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/format"
)

// repeats returns rows that share one value of a megabyte.
func repeats(rows int) *column.Vector {
	long := column.VectorOf(column.Of(column.String), column.Value{Bytes: make([]byte, 1<<20)})
	return &column.Vector{Type: long.Type, Dict: column.NewDictionary(long), Codes: make([]uint32, rows)}
}

func once(v *column.Vector) func() (*format.Batch, error) {
	next := &format.Batch{Batch: column.Batch{Rows: v.Len(), Columns: []*column.Vector{v}}}
	return func() (b *format.Batch, _ error) {
		b, next = next, nil
		return b, nil
	}
}

func TestRowsThatShareALongValueComeInParts(t *testing.T) {
	d, decode, rows := Divider{Share: Share{Meter: new(Meter)}}, once(repeats(1000)), 0
	for b, err := d.Next(decode); b != nil || err != nil; b, err = d.Next(decode) {
		if err != nil || d.Start() != rows || b.Rows > 32 || b.Columns[0].Len() != b.Rows {
			t.Fatalf("after %d rows: %+v, %v", rows, b, err)
		}
		rows += b.Rows
	}
	if rows != 1000 {
		t.Errorf("%d rows", rows)
	}
}

func TestOneRowThatRepeatsALongValueIsRefused(t *testing.T) {
	elements := repeats(1000)
	list := &column.Vector{Type: column.ArrayOf(elements.Type), Spans: []column.Span{{End: 1000}}, Children: []*column.Vector{elements}}
	d := Divider{Share: Share{Meter: new(Meter)}}
	if _, err := d.Next(once(list)); !errors.Is(err, ErrExpansion) {
		t.Error(err)
	}
}
