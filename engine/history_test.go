package engine

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/budget"
	"github.com/doric-db/doric/engine/catalog"
	"github.com/doric-db/doric/meta"
)

var histories = flag.Int("histories", 0, "run this many seeded histories of each kind, in place of a quick slice")

// history is one random life of a table, lived by an engine and a model side by side.
type history struct {
	*node
	rng   *rand.Rand
	model model
	log   []string

	labels   map[string]TxnState // Prepared or Visible.
	prepared []pending
	made     int // Labels and columns.

	claimed *merge // A compaction that has read its snapshot and not yet committed.
	held    *Snapshot
	heldFor []string
}

type pending struct {
	label   string
	rows    []row
	partial bool
}

// step is one operation. run may be repeated until it succeeds, and then apply does the same to the model.
type step struct {
	name  string
	run   func() error
	apply func()
}

const historyKeys = 40

func newHistory(t *testing.T, seed int) *history {
	rng := rand.New(rand.NewPCG(uint64(seed), 1))
	h := &history{rng: rng, labels: map[string]TxnState{}}
	h.node = newNode(t, Options{
		Manual: true, InlineBytes: []int{-1, 30, 600, 0}[rng.IntN(4)], SegmentRows: []int{8, 0}[rng.IntN(2)], BlockRows: 4,
		LoadMemory: budget.New("loads", []int64{1, 1 << 30, 1 << 30}[rng.IntN(3)]),
	})
	kind := seed % 4
	h.model.keys = []column.Model{column.UniqueKeys, column.UniqueKeys, column.DuplicateKeys, column.AggregateKeys}[kind]
	d := pairs("t", h.model.keys, 1+rng.IntN(2))
	seven := "7"
	d.Columns = append(d.Columns, column.Column{Name: "seq", Type: intType, Nullable: true},
		column.Column{Name: "s", Type: column.VarcharOf(8), Nullable: true, Default: &seven})
	if h.model.keys == column.AggregateKeys {
		d.Columns[2].Aggregation, d.Columns[3].Aggregation = column.Max, column.ReplaceIfNotNull
	}
	if h.model.sequenced = kind == 1; h.model.sequenced {
		d.Properties["function_column.sequence_col"] = "seq"
	}
	if h.model.keys == column.DuplicateKeys && rng.IntN(2) == 0 {
		d.Distribution.Columns = nil
	}
	d.Partitioning = catalog.Partitioning{Kind: catalog.ByRange, Columns: []string{"k"}}
	d.Partitions = []catalog.PartitionSpec{{Name: "low", High: []catalog.Literal{{Text: "8"}}}, {Name: "high", High: []catalog.Literal{{Max: true}}}}
	h.model.columns = d.Columns
	h.create(d)
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the last steps of seed %d:\n%s", seed, strings.Join(h.log[max(0, len(h.log)-12):], "\n"))
		}
	})
	return h
}

func (h *history) next() step {
	unique := h.model.keys == column.UniqueKeys
	for {
		switch n := h.rng.IntN(100); {
		case n < 36:
			return h.load(unique && h.rng.IntN(3) == 0, h.rng.IntN(5) == 0)
		case n < 44 && len(h.prepared) > 0:
			return h.decide()
		case n >= 44 && n < 56:
			return h.delete()
		case n >= 56 && n < 62 && unique:
			return h.update()
		case n >= 62 && n < 80:
			return h.compaction()
		case n >= 80 && n < 86:
			return h.alter()
		case n >= 86 && n < 88 && len(h.prepared) == 0:
			return step{"truncate", func() error { return h.table("t").Alter(catalog.Truncate{Partitions: []string{"low"}}) }, func() {
				h.model.rows = slices.DeleteFunc(h.model.rows, func(r row) bool { return number(r["k"]) < 8 })
			}}
		case n >= 88 && n < 95:
			return step{"sweep", h.Sweep, func() {}}
		case n >= 95:
			return step{"pin", func() error { return nil }, h.repin}
		}
	}
}

func (h *history) value(limit int) string {
	if h.rng.IntN(12) == 0 {
		return null
	}
	return fmt.Sprint(h.rng.IntN(limit))
}

func (h *history) load(partial, twoPhase bool) step {
	h.made++
	options, given := TxnOptions{Label: fmt.Sprint("label", h.made), TwoPhase: twoPhase}, []string{}
	for position, c := range h.model.columns {
		if position == 0 || !partial || h.rng.IntN(2) == 0 {
			if given = append(given, c.Name); partial {
				options.Partial = append(options.Partial, position)
			}
		}
	}
	batches := make([][]row, 1+h.rng.IntN(3))
	for i := range batches {
		for range h.rng.IntN(9) {
			r := row{}
			for _, name := range given {
				r[name] = h.value(10)
			}
			if r["k"] = h.value(historyKeys); !partial && h.model.keys == column.UniqueKeys && h.rng.IntN(6) == 0 {
				r[column.DeleteSignName] = "1"
			}
			batches[i] = append(batches[i], r)
		}
	}
	p := pending{options.Label, slices.Concat(batches...), partial}
	return step{fmt.Sprint("load ", options.Label, " two-phase ", twoPhase, " partial ", partial, batches), func() error { return load(h.table("t"), options, batches...) }, func() {
		if twoPhase {
			h.labels[p.label], h.prepared = Prepared, append(h.prepared, p)
		} else {
			h.commit(p)
		}
	}}
}

func (h *history) commit(p pending) {
	h.labels[p.label] = Visible
	h.model.load(p.rows, p.partial)
}

func (h *history) decide() step {
	at, abort := h.rng.IntN(len(h.prepared)), h.rng.IntN(4) == 0
	p := h.prepared[at]
	ref := TxnRef{Database: "db", Label: p.label}
	return step{fmt.Sprint("decide ", p.label, " abort ", abort), func() (err error) {
		if abort {
			_, err = h.AbortTxn(ref)
		} else {
			_, err = h.CommitPrepared(background, ref)
		}
		return err
	}, func() {
		if h.prepared = slices.Delete(h.prepared, at, at+1); abort {
			delete(h.labels, p.label)
		} else {
			h.commit(p)
		}
	}}
}

// choose picks rows by one of the first three columns, which are integers.
func (h *history) choose() (Selection, func(row) bool, string) {
	position := h.rng.IntN(3)
	if h.model.keys == column.AggregateKeys {
		position = 0
	}
	low, c := h.rng.IntN(10), h.model.columns[position]
	high := low + h.rng.IntN(2)
	if position == 0 {
		low, high = 4*low, 4*low+h.rng.IntN(9)
	}
	return between(position, low, high), func(r row) bool { return r.selects(c, low, high) }, fmt.Sprint(c.Name, " from ", low, " to ", high)
}

func (h *history) delete() step {
	selection, selected, text := h.choose()
	reported := int64(-1)
	return step{"delete " + text, func() error {
		n, err := h.table("t").Delete(background, selection)
		if err == nil && h.model.keys != column.AggregateKeys {
			reported = n
		}
		return err
	}, func() {
		before := len(h.model.rows)
		if h.model.rows = slices.DeleteFunc(h.model.rows, selected); reported >= 0 && int(reported) != before-len(h.model.rows) {
			h.t.Fatalf("deleted %d rows, want %d", reported, before-len(h.model.rows))
		}
	}}
}

func (h *history) update() step {
	selection, selected, text := h.choose()
	position, value := 1+h.rng.IntN(len(h.model.columns)-1), h.value(10)
	c := h.model.columns[position]
	return step{fmt.Sprint("set ", c.Name, " = ", value, " where ", text), func() error {
		_, err := h.table("t").Update(background, selection, assign(c, position, value))
		return err
	}, func() {
		for _, r := range h.model.rows {
			if selected(r) {
				r[c.Name] = value
			}
		}
	}}
}

// compaction starts a merge of any consecutive rowsets, or finishes the one started, so that other steps fall in between.
func (h *history) compaction() step {
	tablets := h.table("t").current.Load().tablets
	tb, from, length := tablets[len(tablets)-1-h.rng.IntN(len(tablets))/2*h.rng.IntN(3)], h.rng.IntN(4), 1+h.rng.IntN(6)
	claim := func() {
		h.compactor.mu.Lock()
		defer h.compactor.mu.Unlock()
		h.claimed = h.compactor.claimLocked(tb.upkeep, func(m *merge) bool {
			first := from % max(1, len(m.tablet.views))
			m.plan = planOver(m.tablet, first, min(first+length, len(m.tablet.views)), Cumulative)
			return m.first < m.end
		})
	}
	if h.claimed == nil {
		return step{fmt.Sprint("claim in tablet ", tb.id), func() error { return nil }, claim}
	}
	return step{"merge", func() error {
		if h.claimed == nil {
			claim() // The last try failed.
		}
		return h.finishMerge()
	}, func() {}}
}

func (h *history) finishMerge() error {
	m := h.claimed
	if h.claimed = nil; m == nil {
		return nil
	}
	return h.compact(background, m, nil)
}

func (h *history) alter() step {
	columns := slices.Clone(h.model.columns)
	var change catalog.Change
	switch n := h.rng.IntN(3); {
	case n == 0 && len(columns) > 4:
		change = catalog.DropColumn{Name: columns[3].Name}
		columns = slices.Delete(columns, 3, 4)
	case n == 1:
		columns[1].Type = column.Of(min(columns[1].Type.Kind+1, column.BigInt))
		change = catalog.ModifyColumn{Column: columns[1]}
	default:
		h.made++
		three := "3"
		c := column.Column{Name: fmt.Sprint("c", h.made), Type: intType, Nullable: true, Default: &three}
		if h.model.keys == column.AggregateKeys {
			c.Aggregation = column.Replace
		}
		change, columns = catalog.AddColumn{Column: c}, append(columns, c)
	}
	return step{fmt.Sprintf("%T%+[1]v", change), func() error { return h.table("t").Alter(change) }, func() { h.model.columns = columns }}
}

// repin checks that the held snapshot still reads as it did, and takes another.
func (h *history) repin() {
	h.unpin()
	var err error
	h.held, err = h.table("t").Snapshot()
	must(h.t, err)
	h.heldFor = h.model.texts()
}

func (h *history) unpin() {
	if h.held != nil {
		if got, err := readSnapshot(h.held); err != nil || !slices.Equal(got, h.heldFor) {
			h.t.Fatalf("an old snapshot reads %q, %v\nwant %q", got, err, h.heldFor)
		}
		h.held.Release()
		h.held = nil
	}
}

func describe(rows []string, labels map[string]TxnState) string {
	return fmt.Sprintf("%q %v", rows, labels)
}

func (h *history) expected() string { return describe(h.model.texts(), h.labels) }

func (h *history) observe(e *Engine) string {
	h.t.Helper()
	table, err := e.Table("db", "t")
	must(h.t, err)
	rows, err := read(table)
	must(h.t, err)
	txns, err := e.Txns("db", "")
	must(h.t, err)
	labels := map[string]TxnState{}
	for _, info := range txns {
		labels[info.Label] = info.State
	}
	maps.DeleteFunc(labels, func(_ string, state TxnState) bool { return state == Aborted })
	return describe(rows, labels)
}

func (h *history) verify() {
	h.t.Helper()
	if got, want := h.observe(h.Engine), h.expected(); got != want {
		h.t.Fatalf("the engine has %s\nthe model has %s", got, want)
	}
	if k := h.rng.IntN(historyKeys); h.model.keys == column.UniqueKeys {
		want := ""
		if at := h.model.find(fmt.Sprint(k)); at >= 0 && !h.model.rows[at].marker() {
			want = textsOf(h.model.columns, h.model.rows[at:at+1])[0]
		}
		if got, err := lookUp(h.table("t"), k); got != want || err != nil {
			h.t.Fatalf("key %d gives %q, %v; want %q", k, got, err, want)
		}
	}
}

// live runs some steps through do, with a power loss now and then, and checks that nothing is left over.
func (h *history) live(steps int, do func(step)) {
	for range steps {
		s := h.next()
		h.log = append(h.log, s.name)
		do(s)
		if h.rng.IntN(25) == 0 {
			h.log = append(h.log, "crash")
			h.unpin()
			h.claimed = nil
			h.crash()
		}
		h.verify()
	}
	h.unpin()
	must(h.t, h.finishMerge())
	for len(h.prepared) > 0 {
		do(h.decide())
	}
	must(h.t, h.table("t").Compact(background))
	h.verify()
	h.wantTidy()
	must(h.t, h.Close())
	report, err := Check(background, testDir, h.optionsOn(h.disk))
	if err != nil || len(report.Problems)+len(report.Orphans) > 0 {
		h.t.Fatalf("check: %+v, %v", report, err)
	}
}

func eachHistory(t *testing.T, quick int, run func(*history)) {
	if *histories > 0 {
		quick = *histories
	}
	for seed := range quick {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { run(newHistory(t, seed)) })
	}
}

func TestHistories(t *testing.T) {
	eachHistory(t, 8, func(h *history) {
		h.live(120, func(s step) {
			must(h.t, s.run())
			s.apply()
		})
	})
}

// The power goes before each change to the disk, and once more after the step is acknowledged.
func TestPowerLossAtEveryFileOperation(t *testing.T) {
	losses := 0
	eachHistory(t, 4, func(h *history) {
		h.live(25, func(s step) {
			var mu sync.Mutex
			var disks []*vfs.MemFS
			luck := rand.New(rand.NewPCG(h.rng.Uint64(), 0))
			cut := func(errorfs.Op) error {
				mu.Lock()
				defer mu.Unlock()
				disks = append(disks, h.disk.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: 50 * luck.IntN(3), RNG: luck}))
				return nil
			}
			before := h.expected()
			h.onWrite(cut)
			err := s.run()
			h.onWrite(nil)
			must(h.t, err)
			s.apply()
			mu.Lock()
			defer mu.Unlock()
			disks = append(disks, h.disk.CrashClone(vfs.CrashCloneCfg{}))
			for i, disk := range disks {
				e, err := Open(testDir, h.optionsOn(disk))
				must(h.t, err)
				must(h.t, e.Sweep())
				got := h.observe(e)
				must(h.t, e.Close())
				if acknowledged := i == len(disks)-1; got != h.expected() && (acknowledged || got != before) {
					h.t.Fatalf("power loss %d of %d leaves %s\nbefore: %s\nafter: %s", i+1, len(disks), got, before, h.expected())
				}
				losses++
			}
		})
	})
	t.Logf("%d power losses", losses)
}

// Each step is tried with its first write failing, then its second, and so on, either that
// write alone or all from then on. A failure must change nothing, and leave reads working.
func TestErrorAtEveryWrite(t *testing.T) {
	failures := 0
	eachHistory(t, 4, func(h *history) {
		h.live(25, func(s step) {
			for nth := int64(1); ; nth++ {
				var writes atomic.Int64
				lasting := h.rng.IntN(2) == 0
				h.onWrite(func(errorfs.Op) error {
					if n := writes.Add(1); n == nth || lasting && n > nth {
						return syscall.ENOSPC
					}
					return nil
				})
				err := s.run()
				if err != nil {
					if failures++; !errors.Is(err, syscall.ENOSPC) && !errors.Is(err, meta.ErrReadOnly) {
						h.t.Fatalf("write %d failed, and the error is: %v", nth, err)
					}
					if got, err := read(h.table("t")); err != nil || !slices.Equal(got, h.model.texts()) {
						h.t.Fatalf("after write %d failed the table reads %q, %v", nth, got, err)
					}
				}
				h.onWrite(nil)
				must(h.t, h.meta.Reopen())
				if err == nil || errors.Is(err, meta.ErrInDoubt) {
					break
				}
				h.verify()
			}
			s.apply()
		})
	})
	t.Logf("%d failed steps", failures)
}
