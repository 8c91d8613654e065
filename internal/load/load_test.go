package load_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/engine"
	"github.com/doric-db/doric/internal/format/csv"
	"github.com/doric-db/doric/internal/format/input"
	"github.com/doric-db/doric/internal/load"
	"github.com/doric-db/doric/internal/load/loadtest"
)

// smallPieces spreads even a short input over all the workers.
var smallPieces = input.Spec{Format: input.CSV, CSV: csv.Options{PieceBytes: 64}}

func begin(t *testing.T, table *engine.Table, spec load.Spec) *load.Load {
	t.Helper()
	loader := load.New(load.Options{Workers: 4, Logger: loadtest.Quiet})
	l, err := loader.Begin(table, spec)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if l.Abort(nil); loader.Stats().Running != 0 || loader.Stats().Committed+loader.Stats().Failed != 1 {
			t.Errorf("after one load: %+v", loader.Stats())
		}
	})
	return l
}

// lines returns n rows whose keys repeat. Those for which bad is true do not convert.
func lines(n int, bad func(line int) bool) *strings.Reader {
	var text strings.Builder
	for line := 1; line <= n; line++ {
		if bad(line) {
			text.WriteString("oops")
		}
		fmt.Fprintf(&text, "%d\tx\t%d\n", line%3, line)
	}
	return strings.NewReader(text.String())
}

func TestLaterRowWinsAcrossWorkersAndInputs(t *testing.T) {
	_, table := loadtest.NewTable(t, loadtest.Definition(column.UniqueKeys))
	l := begin(t, table, load.Spec{})
	err := errors.Join(
		l.ReadStream(t.Context(), lines(6000, func(int) bool { return false }), smallPieces),
		l.ReadStream(t.Context(), strings.NewReader("1\tlast\t0"), smallPieces), l.Commit(t.Context()))
	if got := loadtest.Rows(t, table); err != nil || got != "0|x|6000 1|last|0 2|x|5999" {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestPartialUpdateTakesTheTimeInTheLoadsZone(t *testing.T) {
	d := loadtest.Definition(column.UniqueKeys)
	d.Columns[2] = column.Column{Name: "at", Type: column.Of(column.DateTime), DefaultNow: true}
	_, table := loadtest.NewTable(t, d)
	var spec load.Spec
	headers := map[string]string{"timezone": "+09:00", "partial_columns": "true", "columns": d.Columns[0].Name + "," + d.Columns[1].Name}
	err := spec.ParseOptions(func(name string) string { return headers[name] })
	before, l := time.Now().Truncate(time.Second), begin(t, table, spec)
	if err := errors.Join(err, l.ReadStream(t.Context(), strings.NewReader("1\tx"), smallPieces), l.Commit(t.Context())); err != nil {
		t.Fatal(err)
	}
	at, err := time.ParseInLocation(time.DateTime, strings.TrimPrefix(loadtest.Rows(t, table), "1|x|"), spec.Env.Zone)
	if err != nil || at.Before(before) || at.After(time.Now()) {
		t.Errorf("got %v, %v; want about %v", at, err, before.In(spec.Env.Zone))
	}
}

func TestFirstBadRowIsReported(t *testing.T) {
	for _, model := range []column.Model{column.DuplicateKeys, column.UniqueKeys} {
		_, table := loadtest.NewTable(t, loadtest.Definition(model))
		for range 20 {
			l := begin(t, table, load.Spec{})
			err := l.ReadStream(t.Context(), lines(2000, func(line int) bool { return line >= 500 }), smallPieces)
			if e, ok := errors.AsType[*load.FilterError](err); !ok || e.First.Origin.Line != 500 || l.Result().Total() > 1000 {
				t.Fatalf("got %v after %d rows", err, l.Result().Total())
			}
			if l.Commit(t.Context()) == nil || loadtest.Rows(t, table) != "" {
				t.Fatal("the load committed")
			}
		}
	}
}

func TestEveryRowIsCountedAndTheFirstBadOnesKept(t *testing.T) {
	_, table := loadtest.NewTable(t, loadtest.Definition(column.DuplicateKeys))
	l := begin(t, table, load.Spec{MaxFilterRatio: 0.25})
	err := errors.Join(l.ReadStream(t.Context(), lines(4000, func(line int) bool { return line%4 == 0 }), smallPieces), l.Commit(t.Context()))
	r := l.Result()
	if err != nil || r.Loaded != 3000 || r.Filtered != 1000 || len(r.Samples) != load.MaxSamples || len(strings.Fields(loadtest.Rows(t, table))) != 3000 {
		t.Fatalf("got %d loaded, %d filtered, %d samples, %v", r.Loaded, r.Filtered, len(r.Samples), err)
	}
	for i, sample := range r.Samples {
		if sample.Origin.Line != int64(4*(i+1)) {
			t.Fatalf("sample %d is %v", i, sample)
		}
	}
}

func TestCancelledLoadStops(t *testing.T) {
	_, table := loadtest.NewTable(t, loadtest.Definition(column.UniqueKeys))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := begin(t, table, load.Spec{}).ReadStream(ctx, lines(100, func(int) bool { return false }), smallPieces); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func vector(kind column.Kind, values ...int64) *column.Vector {
	v := column.NewVector(column.Of(kind))
	for _, x := range values {
		v.AppendValue(column.Value{Int: x, Null: x == 0})
	}
	return v
}

func TestWriter(t *testing.T) {
	_, table := loadtest.NewTable(t, loadtest.Definition(column.DuplicateKeys))
	fields := []column.Field{{Name: "other", Type: column.Of(column.Int)}, {Name: "S", Type: column.Of(column.Int)}, {Name: "k", Type: column.Of(column.BigInt)}}
	batch := func(keys ...int64) *column.Batch {
		return &column.Batch{Rows: 3, Columns: []*column.Vector{nil, vector(column.Int, 7, 0, 0), vector(column.BigInt, keys...)}}
	}
	l := begin(t, table, load.Spec{})
	w, err := l.NewWriter(fields, load.ByName)
	if err != nil {
		t.Fatal(err)
	}
	err = errors.Join(w.Write(t.Context(), batch(1, 2, 3), [][]bool{nil, {false, true, false}, nil}), l.Commit(t.Context()))
	if got := loadtest.Rows(t, table); err != nil || got != "1|7|NULL 2|none|NULL 3|NULL|NULL" {
		t.Errorf("got %s, %v", got, err)
	}

	w, _ = begin(t, table, load.Spec{}).NewWriter(fields, load.ByName)
	err = errors.Join(w.Write(t.Context(), batch(1, 2, 3), nil), w.Write(t.Context(), batch(4, 1<<40, 6), nil))
	if want := `row 5: column k: cannot convert "1099511627776" to int`; err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestTimesOutOfRangeAreBadRows(t *testing.T) {
	definition := loadtest.Definition(column.DuplicateKeys)
	definition.Columns[2].Type = column.ArrayOf(column.Of(column.Date))
	_, table := loadtest.NewTable(t, definition)
	dates := column.NewVector(definition.Columns[2].Type)
	for row, days := range []int64{column.MaxDate, column.MaxDate + 1} {
		dates.Children[0].AppendInt(days)
		dates.EndList(row)
	}
	l := begin(t, table, load.Spec{MaxFilterRatio: 1})
	w, _ := l.NewWriter([]column.Field{{Name: "k", Type: column.Of(column.Int)}, {Name: "n", Type: dates.Type}}, load.ByName)
	err := errors.Join(w.Write(t.Context(), &column.Batch{Rows: 2, Columns: []*column.Vector{vector(column.Int, 1, 2), dates}}, nil), l.Commit(t.Context()))
	outOfRange := slices.ContainsFunc(l.Result().Samples, func(b load.BadRow) bool { return errors.Is(b, column.ErrRange) })
	if got := loadtest.Rows(t, table); err != nil || got != `1|none|["9999-12-31"]` || !outOfRange {
		t.Errorf("got %s, %v, %v", got, err, l.Result().Samples)
	}
}
