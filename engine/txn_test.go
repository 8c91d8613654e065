package engine

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/budget"
	"github.com/doric-db/doric/engine/catalog"
	"github.com/doric-db/doric/meta"
)

func byLabel(label string) TxnRef { return TxnRef{Database: "db", Label: label} }

func (n *node) wantState(label string, want TxnState) {
	n.t.Helper()
	if info, err := n.Txn(byLabel(label)); info.State != want || err != nil {
		n.t.Fatalf("label %s is %s, %v; want %s", label, info.State, err, want)
	}
}

func TestTextsThatConnectorsMatch(t *testing.T) {
	n := newNode(t, Options{Manual: true})
	table := n.create(pairs("t", column.AggregateKeys, 2))
	x, err := begin(table, TxnOptions{Label: "L", TwoPhase: true}, keys(0, 4, 1))
	must(t, err)
	ref := TxnRef{Database: "db", ID: x.ID()}
	commit := func() error { _, err := n.CommitPrepared(background, ref); return err }
	abort := func() error { _, err := n.AbortTxn(ref); return err }
	reuse := func() error { return load(n.table("t"), TxnOptions{Label: "L"}, keys(0, 4, 1)) }
	want := func(err error, text string) {
		t.Helper()
		if text = fmt.Sprintf(text, ref.ID); err == nil || err.Error() != text {
			t.Fatalf("got %v, want %s", err, text)
		}
	}
	want(commit(), "transaction [%d] is prepare, not pre-committed.")
	want(reuse(), "Label [L] has already been used, relate to txn [%d], status [PREPARE].")
	must(t, x.Prepare(background))
	x.Abort("deferred")
	n.crash()
	want(reuse(), "Label [L] has already been used, relate to txn [%d], status [PRECOMMITTED].")
	wantError(t, n.table("t").Alter(catalog.Truncate{}), "commit or abort it first")
	must(t, commit())
	n.crash()
	want(commit(), "transaction [%d] is already visible, not pre-committed.")
	want(abort(), "transaction [%d] is already VISIBLE, could not abort.")
	want(reuse(), "Label [L] has already been used, relate to txn [%d], status [VISIBLE].")

	for reason, end := range map[string]func() error{ReasonUser: abort, ReasonTimeout: func() error {
		n.clock.Add(int64(2 * time.Minute))
		return n.Sweep()
	}} {
		x, err = begin(n.table("t"), TxnOptions{Label: "M", TwoPhase: true, Timeout: time.Minute}, keys(0, 4, 1))
		must(t, err)
		ref.ID = x.ID()
		must(t, errors.Join(x.Prepare(background), end()))
		n.crash()
		want(commit(), "transaction [%d] is already aborted. abort reason: "+reason)
		want(abort(), "transaction [%d] is already aborted. abort reason: "+reason)
	}
	ref.ID = 1 << 40
	want(commit(), "transaction [%d] not found")
	wantRows(t, n.table("t"), keys(0, 4, 1))
	n.wantTidy()
}

func TestLabelsExpireByAge(t *testing.T) {
	n := newNode(t, Options{Manual: true})
	table := n.create(pairs("t", column.DuplicateKeys, 1))
	must(t, load(table, TxnOptions{Label: "batch"}))
	for i := range 300 {
		must(t, load(table, TxnOptions{Label: fmt.Sprint("stream", i), Streaming: true}))
	}
	must(t, load(table, TxnOptions{LoadID: "unlabelled"}))
	n.wantState("unlabelled", Unknown)
	n.clock.Add(int64(13 * time.Hour))
	must(t, load(table, TxnOptions{Label: "stream7"}))
	must(t, n.Sweep())
	n.wantState("batch", Visible)
	n.wantState("stream7", Visible)
	n.wantState("stream8", Unknown)
	stored := 0
	must(t, n.meta.EachTxn(0, func(*TxnInfo) bool { stored++; return true }))
	if listed, err := n.Txns("db", "stream"); stored != 2 || len(listed) != 1 || err != nil {
		t.Fatalf("%d transactions are stored, and these listed: %v, %v", stored, listed, err)
	}
	must(t, errors.Join(n.DropDatabase("db"), n.CreateDatabase("db")))
	n.wantState("batch", Unknown)
}

func TestOneOfRacingLoadsGetsTheLabel(t *testing.T) {
	n := newNode(t, Options{Manual: true})
	table := n.create(pairs("t", column.AggregateKeys, 2))
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() {
			for i := range 20 {
				err := load(table, TxnOptions{Label: fmt.Sprint(i)}, keys(0, 5, 1))
				if _, used := errors.AsType[*LabelError](err); err != nil && !used {
					t.Error(err)
				}
			}
		})
	}
	wg.Wait()
	wantRows(t, table, keys(0, 5, 20))
}

func TestCommitInDoubt(t *testing.T) {
	n := newNode(t, Options{Manual: true, InlineBytes: -1})
	table := n.create(pairs("t", column.UniqueKeys, 2))
	must(t, load(table, TxnOptions{}, keys(0, 9, 1)))
	x, err := begin(table, TxnOptions{Label: "L"}, keys(0, 9, 2))
	must(t, err)
	n.onWrite(func(op errorfs.Op) error {
		if op.Kind == errorfs.OpFileSyncData || op.Kind == errorfs.OpFileSync {
			return syscall.EIO
		}
		return nil
	})
	if err := x.Commit(background, meta.Record{Kind: "offset", Name: "p0", Value: []byte("9")}); !errors.Is(err, meta.ErrInDoubt) {
		t.Fatal(err)
	}
	x.Abort("deferred")
	wantError(t, n.Sweep(), "input/output error")
	wantRows(t, table, keys(0, 9, 1))
	n.wantState("L", Running)
	if err := load(table, TxnOptions{}, keys(0, 9, 3)); !errors.Is(err, meta.ErrReadOnly) || !n.Stats().ReadOnly {
		t.Fatal(err)
	}
	n.onWrite(nil)
	n.wantTidy()
	n.crash()
	n.wantState("L", Visible)
	wantRows(t, n.table("t"), keys(0, 9, 2))
	if offset, err := n.Record("offset", "p0"); string(offset) != "9" || err != nil {
		t.Fatalf("the offset is %q, %v", offset, err)
	}
}

func TestRecordIsNotSeenBeforeItsRows(t *testing.T) {
	n := newNode(t, Options{Manual: true})
	table := n.create(pairs("t", column.UniqueKeys, 2))
	x, err := begin(table, TxnOptions{}, keys(0, 9, 1))
	must(t, err)
	var watcher sync.WaitGroup
	watch := sync.OnceFunc(func() {
		watcher.Go(func() {
			for offset := []byte(nil); offset == nil; {
				offset, _ = n.Record("offset", "p0")
			}
			if rows, err := read(table); len(rows) != 9 {
				t.Errorf("the offset is there, with rows %v, %v", rows, err)
			}
		})
		time.Sleep(50 * time.Millisecond)
	})
	n.onWrite(func(op errorfs.Op) error {
		if op.Kind == errorfs.OpFileSyncData {
			watch()
		}
		return nil
	})
	must(t, x.Commit(background, meta.Record{Kind: "offset", Name: "p0", Value: []byte("9")}))
	watcher.Wait()
}

func TestLastSenderReports(t *testing.T) {
	n := newNode(t, Options{Manual: true, InlineBytes: -1})
	table := n.create(pairs("t", column.DuplicateKeys, 3))
	for first := range 2 {
		x, err := table.Begin(TxnOptions{})
		must(t, err)
		senders := []*Sender{x.NewSender(), x.NewSender()}
		for i, s := range senders {
			_, err := s.Write(background, batchOf(x.Columns(), keys(0, 30+i, 0)))
			must(t, err)
		}
		if s := n.Stats(); s.TabletWriters != 3 || s.RowsetIDsInUse != 3 || s.Loads != 1 || s.LoadMemory == 0 {
			t.Fatalf("while loading: %+v", s)
		}
		if report, err := senders[first].Close(background); report != nil || err != nil {
			t.Fatalf("the first sender got %+v, %v", report, err)
		}
		if report, err := senders[1-first].Close(background); err != nil || report.Rows != 61 || report.Tablets != 3 || report.Bytes == 0 {
			t.Fatalf("the last sender got %+v, %v", report, err)
		}
		must(t, x.Commit(background))
	}
	n.wantTidy()
}

func TestStuckWriterTimesOut(t *testing.T) {
	n := newNode(t, Options{Manual: true, InlineBytes: -1, WriterTimeout: func() time.Duration { return 20 * time.Millisecond }})
	table := n.create(pairs("t", column.DuplicateKeys, 1))
	stuck := make(chan struct{})
	n.onWrite(func(op errorfs.Op) error {
		if strings.HasSuffix(op.Path, ".dat") {
			<-stuck
		}
		return nil
	})
	if err := load(table, TxnOptions{Label: "L"}, keys(0, 9, 0)); !errors.Is(err, ErrWriterTimeout) {
		t.Error(err)
	}
	n.wantState("L", Aborted)
	close(stuck)
	eventually(t, "the writer is gone", func() bool { s := n.Stats(); return s.RowsetIDsInUse+s.TabletWriters == 0 })
	n.wantTidy()
}

// A load that has gone quiet must not keep the memory that another needs.
func TestLoadsStayWithinTheirMemory(t *testing.T) {
	memory := budget.New("loads", 64<<10)
	n := newNode(t, Options{Manual: true, InlineBytes: -1, LoadMemory: memory})
	table := n.create(pairs("t", column.UniqueKeys, 4))
	write := func(first, end int) *Txn {
		x, err := table.Begin(TxnOptions{})
		must(t, err)
		for s := x.NewSender(); first < end; first += 500 {
			_, err := s.Write(background, batchOf(x.Columns(), keys(first, first+500, 1)))
			if err != nil || memory.Used() > memory.Limit() {
				t.Fatalf("loads hold %d bytes: %v", memory.Used(), err)
			}
		}
		return x
	}
	quiet, busy := write(0, 1500), write(1500, 30_000)
	must(t, errors.Join(busy.Commit(background), quiet.Commit(background)))
	wantRows(t, table, keys(0, 30_000, 1))
	n.wantTidy()
}

// The load is cancelled, aborted or loses its table at each file operation in turn.
func TestInterruptedLoadsLetGo(t *testing.T) {
	n := newNode(t, Options{Manual: true, InlineBytes: -1, SegmentRows: 8})
	for nth, failed := int64(0), true; failed || nth%3 != 0; nth++ {
		table := n.create(pairs("t", column.UniqueKeys, 2))
		ctx, cancel := context.WithCancel(background)
		x, err := table.Begin(TxnOptions{})
		must(t, err)
		var writes atomic.Int64
		var interrupting sync.WaitGroup
		n.onWrite(func(op errorfs.Op) error {
			if strings.Contains(op.Path, SegmentDir) && writes.Add(1) == nth/3+1 {
				interrupting.Go([]func(){cancel, func() { x.Abort(ReasonUser) }, func() { _ = n.DropTable("db", "t") }}[nth%3])
				time.Sleep(time.Millisecond)
			}
			return nil
		})
		if _, err = x.NewSender().Write(ctx, batchOf(x.Columns(), keys(0, 20, 1))); err == nil {
			err = x.Commit(ctx)
		}
		x.Abort("deferred")
		eventually(t, "the writers are gone", func() bool { s := n.Stats(); return s.RowsetIDsInUse+s.TabletWriters == 0 })
		n.onWrite(nil)
		interrupting.Wait()
		cancel()
		failed = writes.Load() > nth/3
		if rows, gone := read(table); gone == nil {
			if (err == nil) != (len(rows) == 20) || err != nil && len(rows) > 0 {
				t.Fatalf("the load gave %v and left %d rows", err, len(rows))
			}
			must(t, n.DropTable("db", "t"))
		}
		n.wantTidy()
	}
}

func TestAlterDuringLoads(t *testing.T) {
	n := newNode(t, Options{Manual: true})
	table := n.create(pairs("t", column.UniqueKeys, 2))
	planned := table.Definition().Schema
	whole, err := begin(table, TxnOptions{}, keys(0, 2, 1))
	must(t, err)
	partial, err := begin(table, TxnOptions{Partial: []int{0, 1}}, keys(2, 3, 2))
	must(t, err)
	five := "5"
	must(t, table.Alter(
		catalog.AddColumn{Column: column.Column{Name: "w", Type: intType, Default: &five}, Position: catalog.Position{After: "k"}},
		catalog.ModifyColumn{Column: column.Column{Name: "v", Type: column.Of(column.LargeInt), Nullable: true}},
		catalog.ModifyColumn{Column: column.Column{Name: "k", Type: column.Of(column.BigInt), Nullable: true}},
		catalog.RenameTable{To: "u"}))
	if _, err := table.Begin(TxnOptions{Schema: planned}); !errors.Is(err, ErrSchemaChanged) {
		t.Fatal(err)
	}
	must(t, load(table, TxnOptions{}, []row{{"k": "1", "w": "8"}, {"k": "2", "w": "9"}}))
	must(t, errors.Join(whole.Commit(background), partial.Commit(background)))
	n.crash()
	wantRows(t, n.table("u"), keys(0, 2, 1), []row{{"k": "2", "w": "9", "v": "2"}})

	late, err := begin(n.table("u"), TxnOptions{}, keys(0, 2, 1))
	must(t, err)
	must(t, n.table("u").Alter(catalog.Truncate{}))
	wantError(t, late.Commit(background), "dropped or truncated")
	n.wantTidy()
}

func TestPartitionsOfALoad(t *testing.T) {
	n := newNode(t, Options{Manual: true})
	d := pairs("t", column.UniqueKeys, 2)
	d.Partitioning = catalog.Partitioning{Kind: catalog.ByList, Columns: []string{"k"}, Auto: true}
	table := n.create(d)
	must(t, load(table, TxnOptions{}, keys(0, 3, 1), append(keys(2, 4, 1), row{"v": "1"})))

	x, err := table.Begin(TxnOptions{Partitions: []string{"p11"}})
	must(t, err)
	rejected, err := x.NewSender().Write(background, batchOf(x.Columns(), append(keys(0, 2, 2), keys(9, 10, 2)...)))
	if err != nil || len(rejected) != 2 || rejected[0].Row != 0 || rejected[1].Err.Error() != `no partition for this tuple: k = "9"` {
		t.Fatalf("rejected %v, %v", rejected, err)
	}
	must(t, x.Commit(background))

	must(t, load(table, TxnOptions{Label: "L", TwoPhase: true}, keys(2, 4, 3)))
	n.crash()
	wantError(t, n.table("t").Alter(catalog.DropPartition{Name: "p21"}), "commit or abort it first")
	_, err = n.CommitPrepared(background, byLabel("L"))
	must(t, err)
	wantRows(t, n.table("t"), keys(0, 1, 1), keys(1, 2, 2), keys(2, 4, 3), []row{{"v": "1"}})
	must(t, n.table("t").Alter(catalog.DropPartition{Name: "p21"}))
	wantRows(t, n.table("t"), keys(0, 1, 1), keys(1, 2, 2), keys(3, 4, 3), []row{{"v": "1"}})

	s, err := n.table("t").Snapshot()
	must(t, err)
	source, err := s.Source(background, between(0, 3, 3).Scan)
	if s.Release(); err != nil || source.Partitions != 1 || source.Tablets != 1 || source.Rows != 1 {
		t.Fatalf("pruning left %+v, %v", source, err)
	}
	n.wantTidy()
}

func TestLoadOfModestSizeIsInlineAsAWhole(t *testing.T) {
	n := newNode(t, Options{Manual: true, InlineBytes: 1000})
	table := n.create(pairs("t", column.DuplicateKeys, 2))
	must(t, load(table, TxnOptions{}, keys(0, 800, 1)))
	if s := n.Stats(); s.InlineRowsets != 2 || s.Segments != 0 {
		t.Fatalf("12 kB in two shares: %d inline rowsets and %d files", s.InlineRowsets, s.Segments)
	}
	must(t, load(table, TxnOptions{}, keys(800, 2000, 2)))
	if s := n.Stats(); s.InlineRowsets != 2 || s.Segments != 2 {
		t.Fatalf("19 kB more: %d inline rowsets and %d files", s.InlineRowsets, s.Segments)
	}
	n.crash()
	wantRows(t, n.table("t"), keys(0, 800, 1), keys(800, 2000, 2))
}

func TestPreparedInlineRowsetsAreCounted(t *testing.T) {
	n := newNode(t, Options{Manual: true})
	table := n.create(pairs("t", column.DuplicateKeys, 1))
	for _, label := range []string{"kept", "aborted"} {
		x, err := begin(table, TxnOptions{Label: label, TwoPhase: true}, keys(0, 100, 1))
		must(t, err)
		must(t, x.Prepare(background))
	}
	both := n.inlineBytes.Load()
	if n.crash(); both == 0 || n.inlineBytes.Load() != both {
		t.Fatalf("%d bytes, and %d after a start", both, n.inlineBytes.Load())
	}
	_, err := n.AbortTxn(TxnRef{Database: "db", Label: "aborted"})
	must(t, err)
	_, err = n.CommitPrepared(background, TxnRef{Database: "db", Label: "kept"})
	must(t, err)
	if got := n.inlineBytes.Load(); got != both/2 {
		t.Errorf("%d bytes are left of %d", got, both)
	}
}
