package catalog

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/meta"
)

var lastID uint64

// envAt is Wednesday 5 March 2025, 23:30 UTC, plus some days.
func envAt(days int) Env {
	return Env{Now: time.Date(2025, 3, 5+days, 23, 30, 0, 0, time.UTC), IDs: func(n int) (uint64, error) {
		lastID += uint64(n)
		return lastID - uint64(n) + 1, nil
	}}
}

func col(name string, t column.Type) column.Column {
	return column.Column{Name: name, Type: t, Nullable: true}
}

func literals(texts ...string) (tuple []Literal) {
	for _, text := range texts {
		tuple = append(tuple, Literal{Text: text, Null: text == "NULL", Max: text == "MAX"})
	}
	return tuple
}

func sample() Definition {
	return Definition{
		Name: "t", Model: column.UniqueKeys, Keys: []string{"d", "k"},
		Columns: []column.Column{
			{Name: "d", Type: column.Of(column.Date)}, col("k", column.Of(column.Int)),
			col("ver", column.Of(column.Int)), col("s", column.VarcharOf(10)), col("f", column.Of(column.Float)),
		},
		Distribution: Distribution{Columns: []string{"k"}, Buckets: 4},
		Properties:   map[string]string{sequenceColumn: "ver", bloomColumns: "s, f", "replication_num": "1"},
	}
}

func mustNew(t *testing.T, d Definition) *Table {
	t.Helper()
	table, err := New("db", d, envAt(0))
	if err != nil {
		t.Fatal(err)
	}
	return table
}

func mustAlter(t *testing.T, table *Table, days int, changes ...Change) *Table {
	t.Helper()
	next, err := table.Alter(envAt(days), changes...)
	if err != nil {
		t.Fatal(err)
	}
	return next
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want one with %q", err, text)
	}
}

func wantPartitions(t *testing.T, table *Table, want string) {
	t.Helper()
	var got []string
	for _, p := range table.Partitions {
		text := p.Name
		for _, l := range slices.Concat(p.Low, p.High) {
			text += " " + l.Text
		}
		got = append(got, text)
	}
	if strings.Join(got, ", ") != want {
		t.Errorf("got partitions %s\nwant %s", strings.Join(got, ", "), want)
	}
}

func TestBadDefinitions(t *testing.T) {
	f := func(want string, spoil func(*Definition)) {
		t.Helper()
		d := sample()
		spoil(&d)
		_, err := New("db", d, envAt(0))
		wantError(t, err, want)
	}
	ranges := func(specs ...PartitionSpec) func(*Definition) {
		return func(d *Definition) {
			d.Partitioning, d.Partitions = Partitioning{Kind: ByRange, Columns: []string{"k"}}, specs
		}
	}
	bad := "x"
	f("cannot be empty", func(d *Definition) { d.Name = "" })
	f("duplicate column name S", func(d *Definition) { d.Columns = append(d.Columns, col("S", column.Of(column.Int))) })
	f("reserved", func(d *Definition) { d.Columns[4].Name = column.DeleteSignName })
	f("first columns, in order", func(d *Definition) { d.Keys = []string{"k", "d"} })
	f("cannot be a key", func(d *Definition) { d.Columns[0].Type = column.Of(column.JSON) })
	f("invalid default", func(d *Definition) { d.Columns[2].Default = &bad })
	f("AGGREGATE KEY", func(d *Definition) { d.Columns[2].Aggregation = column.Sum })
	f("needs SUM, MIN", func(d *Definition) { d.Model = column.AggregateKeys })
	f("must be a key", func(d *Definition) { d.Distribution.Columns = []string{"s"} })
	f("number of buckets", func(d *Definition) { d.Distribution.Buckets = -1 })
	f("must be an integer", func(d *Definition) { d.Properties[sequenceColumn] = "s" })
	f("one node", func(d *Definition) { d.Properties["replication_allocation"] = "tag.location.default: 3" })
	f("unknown or unsupported", func(d *Definition) { d.Properties["function_column.sequence_colunm"] = "ver" })
	f("only false", func(d *Definition) { d.Properties["binlog.enable"] = "true" })
	f("partitioned by RANGE", func(d *Definition) { d.Properties["dynamic_partition.time_unit"] = "DAY" })
	f("overlaps partition a", ranges(PartitionSpec{Name: "a", High: literals("10")}, PartitionSpec{Name: "b", Low: literals("9"), High: literals("20")}))
	f("overlaps partition a", ranges(PartitionSpec{Name: "a", High: literals("10")}, PartitionSpec{Name: "b", High: literals("10")}))
	f("range is empty", ranges(PartitionSpec{Name: "a", Low: literals("5"), High: literals("5")}))
	f("more than 20000 partitions", ranges(PartitionSpec{Low: literals("0"), High: literals("2000000000"), Interval: 1}))
	f("list the same value", func(d *Definition) {
		d.Partitioning = Partitioning{Kind: ByList, Columns: []string{"k"}}
		d.Partitions = []PartitionSpec{{Name: "a", Values: [][]Literal{literals("1")}}, {Name: "b", Values: [][]Literal{literals("01")}}}
	})
}

func TestAlterColumns(t *testing.T) {
	table := mustNew(t, sample())
	refused := func(want string, change Change) {
		t.Helper()
		_, err := table.Alter(envAt(0), change)
		wantError(t, err, want)
	}
	refused("cannot drop key", DropColumn{"d"})
	refused("cannot drop distribution", DropColumn{"k"})
	refused("cannot drop sequence", DropColumn{"ver"})
	refused("unknown column", DropColumn{column.DeleteSignName})
	refused("needs a default", AddColumn{Column: column.Column{Name: "n", Type: column.Of(column.Int)}})
	refused("before a key", AddColumn{Column: col("n", column.Of(column.Int)), Position: Position{After: "d"}})
	refused("does not widen", ModifyColumn{Column: col("s", column.VarcharOf(9))})
	refused("a distribution column can only", ModifyColumn{Column: col("k", column.Of(column.LargeInt))})
	refused("cannot become NOT NULL", ModifyColumn{Column: column.Column{Name: "s", Type: column.VarcharOf(10)}})
	refused("cannot change", SetProperties{sequenceColumn: "k"})
	refused("not partitioned", DropPartition{Name: "t"})

	tenth := "0.1"
	added := col("f", column.Of(column.Float))
	added.Default = &tenth
	next := mustAlter(t, table, 0, RenameColumn{"k", "id"}, RenameColumn{"s", "text"}, DropColumn{"f"},
		AddColumn{Column: added, Position: Position{After: "id"}}, ModifyColumn{Column: col("f", column.Of(column.Double))})
	if f := next.Schema.Columns[2]; f.ID != table.NextColumn || f.Bloom || *f.Default != "0.10000000149011612" {
		t.Errorf("the new f is %+v with default %s", f, *f.Default)
	}
	if next.Schema.Version != 2 || !next.Schema.Columns[4].Bloom || next.Distribution.Columns[0] != "id" {
		t.Errorf("after renaming: %+v", next)
	}
	if !reflect.DeepEqual(table.Definition(), mustNew(t, sample()).Definition()) {
		t.Error("Alter changed the old table")
	}
	if mustAlter(t, next, 0, CommentTable{"x"}).Schema != next.Schema {
		t.Error("a change that leaves the columns alone made a new schema")
	}
}

func TestPartitionsInTime(t *testing.T) {
	d := sample()
	d.Partitioning = Partitioning{Kind: ByRange, Columns: []string{"d"}}
	d.Partitions = []PartitionSpec{{Low: literals("2024-11-15"), High: literals("2025-01-10"), Interval: 1, Unit: "MONTH"}}
	table := mustNew(t, d)
	wantPartitions(t, table, "p_202411 2024-11-15 2024-12-01, p_202412 2024-12-01 2025-01-01, p_202501 2025-01-01 2025-01-10")

	table = mustAlter(t, table, 0, SetProperties{
		"dynamic_partition.time_unit": "DAY", "dynamic_partition.start": "-1", "dynamic_partition.end": "1",
		"dynamic_partition.prefix": "p", "dynamic_partition.time_zone": "+01:00",
	})
	wantPartitions(t, table, "p20250306 2025-03-06 2025-03-07, p20250307 2025-03-07 2025-03-08")
	wantPartitions(t, mustAlter(t, table, 2, Schedule{}), "p20250307 2025-03-07 2025-03-08, p20250308 2025-03-08 2025-03-09, p20250309 2025-03-09 2025-03-10")

	d.Partitioning.Auto, d.Partitioning.Unit, d.Properties["partition.retention_count"] = true, "month", "2"
	d.Partitions = []PartitionSpec{{Name: "own", Low: literals("2025-01-01"), High: literals("2025-01-10")}}
	days := column.NewVector(column.Of(column.Date))
	days.Ints = []int64{column.Days(2025, 1, 20), column.Days(2024, 2, 29), column.Days(9999, 12, 31), column.Days(2024, 2, 1)}
	table = mustAlter(t, mustNew(t, d), 0, Cover{[]*column.Vector{days}, []uint32{0, 1, 2, 3}})
	const kept = "own 2025-01-01 2025-01-10, p20250101000000 2025-01-10 2025-02-01, p99991201000000 9999-12-01 "
	wantPartitions(t, table, "p20240201000000 2024-02-01 2024-03-01, "+kept)
	wantPartitions(t, mustAlter(t, table, 0, Schedule{}), kept)
}

func TestSaveAndLoad(t *testing.T) {
	store, err := meta.Open("data", meta.Options{FS: vfs.NewMem()})
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	d := sample()
	d.Partitioning = Partitioning{Kind: ByRange, Columns: []string{"k", "d"}}
	d.Partitions = []PartitionSpec{{Name: "c", Low: literals("7"), High: literals("MAX")}, {Name: "a", High: literals("3", "2020-01-01")}}
	first := mustNew(t, d)
	second := mustAlter(t, first, 0, AddPartition{Spec: PartitionSpec{Name: "b", High: literals("5")}}, Truncate{[]string{"a"}}, DropPartition{Name: "c"})
	batch := store.NewBatch()
	first.Save(batch, nil)
	second.Save(batch, first)
	if err := batch.Commit(nil); err != nil {
		t.Fatal(err)
	}
	stored, err := store.Tables()
	if err != nil || len(stored) != 1 {
		t.Fatal(stored, err)
	}
	if loaded, err := Load(stored[0]); err != nil || !reflect.DeepEqual(loaded, second) {
		t.Errorf("loaded %+v, %v\nwant %+v", loaded, err, second)
	}
}

// Whatever the partitions and the predicates, a row that matches is in a tablet that pruning keeps.
func TestPruningAgreesWithRouting(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	value := func() column.Value { return column.Value{Int: rng.Int64N(12)} }
	rows := column.NewBatch([]column.Type{column.Of(column.Int), column.Of(column.Int)})
	for n := range 13 * 13 {
		for i, x := range []int{n % 13, n / 13} {
			rows.Columns[i].AppendValue(column.Value{Null: x == 12, Int: int64(x % 12)})
		}
	}
	names, pruned := []string{"a", "b"}, 0
	for range 400 {
		width, hashed := 1+rng.IntN(2), 1+rng.IntN(2)
		table := mustNew(t, Definition{
			Name: "t", Columns: []column.Column{col("a", column.Of(column.Int)), col("b", column.Of(column.Int))},
			Partitioning: Partitioning{Kind: ByRange + PartitionKind(rng.IntN(2)), Columns: names[:width]},
			Distribution: Distribution{Columns: names[:hashed], Buckets: 5},
		})
		for i := range 8 {
			tuple := func(n int) (tuple []Literal) {
				for range n {
					tuple = append(tuple, literals([]string{"NULL", "MAX", "1", "2", "4", "7", "8", "11"}[rng.IntN(8)])...)
				}
				return tuple
			}
			spec := PartitionSpec{Name: fmt.Sprint("p", i), Values: [][]Literal{tuple(width), tuple(width)}}
			if table.Partitioning.Kind == ByRange {
				spec = PartitionSpec{Name: spec.Name, Low: tuple(rng.IntN(width + 1)), High: tuple(1 + rng.IntN(width))}
			}
			if next, err := table.Alter(envAt(0), AddPartition{Spec: spec}); err == nil {
				table = next
			}
		}
		places, hashes := table.Locate(nil, rows.Columns[:width]), column.HashRows(nil, rows.Columns[:hashed])
		for range 20 {
			var hints []column.ColumnPredicate
			for range 1 + rng.IntN(3) {
				p := column.OneOf(value(), value())
				if rng.IntN(2) == 0 {
					p = column.Predicate{}
					for _, bound := range []*column.Bound{&p.Low, &p.High} {
						if rng.IntN(3) > 0 {
							*bound = column.Bound{Value: value(), Set: true, Open: rng.IntN(2) == 0}
						}
					}
				}
				p.Negate, p.Nulls = rng.IntN(5) == 0, rng.IntN(4) == 0
				hints = append(hints, column.ColumnPredicate{Column: rng.IntN(2), Predicate: p})
			}
			pruner := table.Prune([]int{0, 1}, hints)
			for row, place := range places {
				if place < 0 {
					continue
				}
				p := table.Partitions[place]
				if slices.Contains(pruner.AppendBuckets(nil, p), p.Bucket(hashes[row])) {
					continue
				}
				pruned++
				if !slices.ContainsFunc(hints, func(h column.ColumnPredicate) bool { return !h.Matches(rows.Columns[h.Column].Value(row)) }) {
					t.Fatalf("row %d of %+v was pruned by %+v", row, p.PartitionSpec, hints)
				}
			}
		}
	}
	if pruned < 100_000 {
		t.Errorf("only %d rows were pruned", pruned)
	}
}

func TestANameNeverMeansTwoPartitions(t *testing.T) {
	d := Definition{Name: "t", Columns: []column.Column{col("s", column.VarcharOf(10))}, Partitioning: Partitioning{Kind: ByList, Columns: []string{"s"}}}
	listing := func(name, value string) AddPartition {
		return AddPartition{Spec: PartitionSpec{Name: name, Values: [][]Literal{literals(value)}}}
	}
	table := mustAlter(t, mustNew(t, d), 0, listing("p", "a"))
	_, err := table.Alter(envAt(0), listing("P", "A"))
	wantError(t, err, "duplicate partition name P")
	if left := mustAlter(t, table, 0, DropPartition{Name: "P"}).Partitions; len(left) != 0 {
		t.Errorf("%d partitions are left", len(left))
	}

	d.Partitioning.Auto = true
	values := column.VectorOf(d.Columns[0].Type, column.Value{Bytes: []byte("a")}, column.Value{Bytes: []byte("A")})
	table = mustAlter(t, mustNew(t, d), 0, Cover{Columns: []*column.Vector{values}, Rows: []uint32{0, 1}})
	drop := DropPartition{Name: "pA1", IfExists: true}
	if left := mustAlter(t, table, 0, drop, drop).Partitions; len(left) != 1 || left[0].Name != "pa1" {
		t.Errorf("dropping pA1 twice left %d partitions", len(left))
	}
}
