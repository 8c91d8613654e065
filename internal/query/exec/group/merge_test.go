package group

import (
	"slices"
	"testing"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/columntest"
	"github.com/doric-db/doric/internal/query/aggregate"
)

func TestTextsThatShareADigestStayApart(t *testing.T) {
	types := []column.Type{column.Of(column.String)}
	shared := NewShared(nil, 1)
	shared.Freeze()
	x := NewExchange(types, aggregate.Compile(nil), nil, shared)
	defer x.Close()
	for _, texts := range [][]string{{"a", "b", "", "a"}, {"b", "NULL", "c"}} {
		keys := column.NewVector(types[0])
		for _, text := range texts {
			keys.AppendValue(column.Value{Null: text == "NULL", Bytes: []byte(text)})
		}
		if err := x.add(0, len(texts), []*column.Vector{keys}, nil, nil); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range x.lanes[0].held {
		clear(c.Columns[1].Ints)
	}
	m := x.NewMerger(types)
	defer m.Close()
	if err := m.Merge(0); err != nil || !m.Next() {
		t.Fatal(err)
	}
	v, _ := m.Read(0, nil)
	if got := slices.Sorted(slices.Values(columntest.Texts(v))); !slices.Equal(got, []string{"", "NULL", "a", "b", "c"}) {
		t.Errorf("got %q", got)
	}
}
