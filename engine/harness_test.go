package engine

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/engine/catalog"
)

const (
	testDir = "node/data"
	null    = "NULL"
)

var (
	background = context.Background()
	intType    = column.Of(column.Int)
)

// node is an engine on a disk in memory, which can lose power and whose writes a test can intercept.
type node struct {
	*Engine
	t       testing.TB
	disk    *vfs.MemFS
	options Options
	clock   *atomic.Int64 // Ahead of the real one.

	linking sync.Mutex
	hookMu  sync.RWMutex
	hook    func(errorfs.Op) error
}

func newNode(t testing.TB, options Options) *node {
	t.Helper()
	n := &node{t: t, options: options, clock: new(atomic.Int64)}
	n.start(vfs.NewCrashableMem())
	t.Cleanup(func() { _ = n.Close() })
	must(t, n.CreateDatabase("db"))
	return n
}

func (n *node) optionsOn(fs vfs.FS) Options {
	o := n.options
	o.FS, o.Logger = fs, slog.New(slog.DiscardHandler)
	o.Now = func() time.Time { return time.Now().Add(time.Duration(n.clock.Load())) }
	return o
}

func (n *node) start(disk *vfs.MemFS) {
	n.t.Helper()
	var err error
	n.disk = disk
	n.Engine, err = Open(testDir, n.optionsOn(errorfs.Wrap(lockedLinks{disk, &n.linking}, errorfs.InjectorFunc(func(op errorfs.Op) error {
		n.hookMu.RLock()
		hook := n.hook
		n.hookMu.RUnlock()
		if hook == nil || op.Kind.ReadOrWrite() != errorfs.OpIsWrite || op.Kind == errorfs.OpMkdirAll {
			return nil
		}
		return hook(op)
	}))))
	must(n.t, err)
}

// lockedLinks keeps Link apart from CrashClone, with which it can deadlock.
type lockedLinks struct {
	vfs.FS
	mu *sync.Mutex
}

func (fs lockedLinks) Link(from, to string) error {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	return fs.FS.Link(from, to)
}

// onWrite calls hook before each change to the disk, which fails if that returns an error.
func (n *node) onWrite(hook func(errorfs.Op) error) {
	n.hookMu.Lock()
	defer n.hookMu.Unlock()
	n.hook = hook
}

// crash loses all that is not synced, and starts again.
func (n *node) crash() {
	n.t.Helper()
	n.linking.Lock()
	disk := n.disk.CrashClone(vfs.CrashCloneCfg{})
	n.linking.Unlock()
	must(n.t, n.Close())
	n.start(disk)
}

func (n *node) create(d catalog.Definition) *Table {
	n.t.Helper()
	table, err := n.CreateTable("db", d)
	must(n.t, err)
	return table
}

func (n *node) table(name string) *Table {
	n.t.Helper()
	table, err := n.Table("db", name)
	must(n.t, err)
	return table
}

// wantTidy checks that after a sweep nothing is held, and the files are just those that the metadata names.
func (n *node) wantTidy() {
	n.t.Helper()
	must(n.t, n.Sweep())
	s := n.Stats()
	files, err := n.segmentFiles()
	must(n.t, err)
	if s.UnusedRowsets+s.RowsetIDsInUse+s.Loads+s.PreparedTxns+s.TabletWriters+s.Snapshots+s.LoadMemory != 0 ||
		int64(len(files)) != s.Segments-s.RemoteSegments || s.OpenFiles > s.Segments {
		n.t.Fatalf("not idle, with %d files: %+v", len(files), s)
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t testing.TB, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got error %v, want one with %q", err, text)
	}
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until " + what)
		}
	}
}

// pairs defines a table of integers k and v.
func pairs(name string, model column.Model, buckets int) catalog.Definition {
	d := catalog.Definition{
		Name: name, Model: model, Keys: []string{"k"}, Properties: map[string]string{},
		Columns:      []column.Column{{Name: "k", Type: intType, Nullable: true}, {Name: "v", Type: intType, Nullable: true}},
		Distribution: catalog.Distribution{Columns: []string{"k"}, Buckets: buckets},
	}
	if model == column.AggregateKeys {
		d.Columns[1].Aggregation = column.Sum
	}
	return d
}

// row holds the text of its values by column name.
type row map[string]string

// keys returns rows with k from first to end-1, all with the same v.
func keys(first, end, v int) (rows []row) {
	for k := first; k < end; k++ {
		rows = append(rows, row{"k": fmt.Sprint(k), "v": fmt.Sprint(v)})
	}
	return rows
}

// get returns a value, or the column's default if the row was written without it.
func (r row) get(c column.Column) string {
	if text, ok := r[c.Name]; ok {
		return text
	}
	if c.Default != nil {
		return *c.Default
	}
	return null
}

func batchOf(columns []column.Column, rows []row) *column.Batch {
	batch := &column.Batch{Rows: len(rows)}
	for _, c := range columns {
		texts := column.NewVector(column.Of(column.String))
		for _, r := range rows {
			texts.AppendValue(column.Value{Null: r.get(c) == null, Bytes: []byte(r.get(c))})
		}
		converter, _ := column.NewConverter(texts.Type, c.Type, column.ConvertOptions{})
		v, failures := converter.Convert(texts)
		if len(failures) > 0 {
			panic(failures[0].Err)
		}
		batch.Columns = append(batch.Columns, v)
	}
	return batch
}

// begin starts a transaction and writes the batches, taking turns between two senders.
func begin(table *Table, options TxnOptions, batches ...[]row) (*Txn, error) {
	x, err := table.Begin(options)
	if err != nil {
		return nil, err
	}
	senders := []*Sender{x.NewSender(), x.NewSender()}
	for i := 0; i < len(batches) && err == nil; i++ {
		var rejected []Rejected
		if rejected, err = senders[i%2].Write(background, batchOf(x.Columns(), batches[i])); len(rejected) > 0 {
			err = rejected[0].Err
		}
	}
	for i := 0; i < len(senders) && err == nil; i++ {
		_, err = senders[i].Close(background)
	}
	if err != nil {
		x.Abort(err.Error())
		return nil, err
	}
	return x, nil
}

func load(table *Table, options TxnOptions, batches ...[]row) error {
	x, err := begin(table, options, batches...)
	switch {
	case err != nil:
		return err
	case options.TwoPhase:
		return x.Prepare(background)
	default:
		return x.Commit(background)
	}
}

func visiblePositions(schema *column.Schema) (positions []int) {
	for i := range schema.Visible() {
		positions = append(positions, i)
	}
	return positions
}

func rowText(columns []*column.Vector, i int) string {
	var text []byte
	for _, v := range columns {
		text = append(column.AppendText(text, v, i), ' ')
	}
	return string(text[:len(text)-1])
}

// readSnapshot returns the text of each row, sorted.
func readSnapshot(s *Snapshot) (rows []string, err error) {
	positions := visiblePositions(s.Definition().Schema)
	source, err := s.Source(background, Scan{Columns: positions})
	if err != nil {
		return nil, err
	}
	err = column.EachBlock(background, source, 0, source.Morsels(), func(block column.Block) (err error) {
		columns := make([]*column.Vector, len(positions))
		for i := range columns {
			if columns[i], err = block.Read(i, nil); err != nil {
				return err
			}
		}
		for i := range block.Rows() {
			if block.Live() == nil || block.Live().Has(i) {
				rows = append(rows, rowText(columns, i))
			}
		}
		return nil
	})
	slices.Sort(rows)
	return rows, err
}

func read(table *Table) ([]string, error) {
	s, err := table.Snapshot()
	if err != nil {
		return nil, err
	}
	defer s.Release()
	return readSnapshot(s)
}

func wantRows(t testing.TB, table *Table, want ...[]row) {
	t.Helper()
	got, err := read(table)
	must(t, err)
	if texts := textsOf(table.Definition().Schema.Visible(), slices.Concat(want...)); !slices.Equal(got, texts) {
		t.Fatalf("got rows %q\nwant %q", got, texts)
	}
}

func textsOf(columns []column.Column, rows []row) (texts []string) {
	for _, r := range rows {
		var values []string
		for _, c := range columns {
			values = append(values, r.get(c))
		}
		texts = append(texts, strings.Join(values, " "))
	}
	slices.Sort(texts)
	return texts
}

// lookUp returns the text of the row with key k, or "".
func lookUp(table *Table, k int) (string, error) {
	s, err := table.Snapshot()
	if err != nil {
		return "", err
	}
	defer s.Release()
	schema := s.Definition().Schema
	dst := column.NewBatch(schema.Types()[:len(schema.Visible())])
	if found, err := s.Get(background, []column.Value{{Int: int64(k)}}, visiblePositions(schema), dst); !found {
		return "", err
	}
	return rowText(dst.Columns, 0), nil
}

// between selects the rows whose integer column at a position lies from low to high.
func between(position, low, high int) Selection {
	p := column.Predicate{Low: column.Bound{Value: column.Value{Int: int64(low)}, Set: true}, High: column.Bound{Value: column.Value{Int: int64(high)}, Set: true}}
	return Selection{
		Scan: Scan{Columns: []int{position}, Hints: []column.ColumnPredicate{{Predicate: p}}},
		NewMatch: func() Match {
			return func(block column.Block, mask column.Mask) error { return block.Filter(0, &p, mask) }
		},
	}
}

// assign sets the column at a position to a constant.
func assign(c column.Column, position int, text string) Assignment {
	values := func(_ column.Block, rows []uint32) ([]*column.Vector, error) {
		return batchOf([]column.Column{c}, slices.Repeat([]row{{c.Name: text}}, len(rows))).Columns, nil
	}
	return Assignment{Columns: []int{position}, NewValues: func() (Values, error) { return values, nil }}
}
