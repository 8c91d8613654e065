package engine

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/engine/catalog"
)

func constant[T any](value T) func() T { return func() T { return value } }

// together runs clients until they have all returned, and meanwhile each chore again and again.
func together(t *testing.T, clients int, client func(i int) error, chores ...func() error) {
	t.Helper()
	var working, others sync.WaitGroup
	var done atomic.Bool
	for i := range clients {
		working.Go(func() {
			if err := client(i); err != nil {
				t.Error(err)
			}
		})
	}
	for _, chore := range chores {
		others.Go(func() {
			for ; !done.Load(); time.Sleep(time.Millisecond) {
				if err := chore(); err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	working.Wait()
	done.Store(true)
	others.Wait()
}

func upkeepOf(n *node, table *Table) []func() error {
	return []func() error{n.Sweep, func() error { return table.Compact(background) }}
}

// Each key must behave as a register, whatever compaction and the sweeper do meanwhile.
func TestUpsertsAndLookupsAreLinearizable(t *testing.T) {
	type call struct {
		key   int
		write bool
		text  string
	}
	n := newNode(t, Options{MinDeltas: constant(2), InlineBytes: 100})
	table := n.create(pairs("t", column.UniqueKeys, 2))
	const clients, keyCount = 6, 5
	calls, origin := make([][]porcupine.Operation, clients), time.Now()
	together(t, clients, func(client int) (err error) {
		rng := rand.New(rand.NewPCG(uint64(client), 0))
		for i := 0; i < 150*max(1, *histories/100) && err == nil; i++ {
			c, began := call{key: rng.IntN(keyCount), write: true}, time.Since(origin)
			switch v := i*clients + client; rng.IntN(8) {
			case 0:
				_, err = table.Delete(background, between(0, c.key, c.key))
			case 1, 2, 3:
				c.text, err = fmt.Sprint(c.key, v), load(table, TxnOptions{}, slices.Repeat(keys(c.key, c.key+1, v), 1+9*rng.IntN(2)))
			default:
				c.write = false
				c.text, err = lookUp(table, c.key)
			}
			calls[client] = append(calls[client], porcupine.Operation{ClientId: client, Input: c, Call: int64(began), Return: int64(time.Since(origin))})
		}
		return err
	}, upkeepOf(n, table)...)
	register := porcupine.Model{
		Partition: func(all []porcupine.Operation) [][]porcupine.Operation {
			byKey := make([][]porcupine.Operation, keyCount)
			for _, op := range all {
				byKey[op.Input.(call).key] = append(byKey[op.Input.(call).key], op)
			}
			return byKey
		},
		Init: func() any { return "" },
		Step: func(state, input, _ any) (bool, any) {
			c := input.(call)
			return c.write || c.text == state, c.text
		},
	}
	if !porcupine.CheckOperations(register, slices.Concat(calls...)) {
		t.Fatal("the history is not linearizable")
	}
}

// Each writer sets its own column of every key, by partial update or UPDATE. No write may be lost, and
// every snapshot must show all the keys alike, since each write covers all the tablets at once.
func TestConcurrentHistory(t *testing.T) {
	const writers, keyCount = 4, 12
	rounds := 40 * max(1, *histories/100)
	n := newNode(t, Options{MinDeltas: constant(2), InlineBytes: 300, SegmentRows: 4})
	d := pairs("t", column.UniqueKeys, 3)
	for i := range writers {
		d.Columns = append(d.Columns, column.Column{Name: fmt.Sprint("c", i), Type: intType, Nullable: true})
	}
	table := n.create(d)
	must(t, load(table, TxnOptions{}, keys(0, keyCount, 0)))
	write := func(writer, round int) error {
		c, rows := d.Columns[2+writer], keys(0, keyCount, 0)
		for _, r := range rows {
			r[c.Name] = fmt.Sprint(round)
		}
		options := TxnOptions{Partial: []int{0, 2 + writer}, Label: fmt.Sprint(writer, "-", round), TwoPhase: round%3 == 1}
		if round%3 == 2 {
			_, err := table.Update(background, Selection{}, assign(c, 2+writer, fmt.Sprint(round)))
			return err
		}
		err := load(table, options, rows)
		if err == nil && options.TwoPhase {
			_, err = n.CommitPrepared(background, byLabel(options.Label))
		}
		return err
	}
	reader := func() error {
		rows, err := read(table)
		values := func(row string) string { return row[strings.Index(row, " "):] }
		if err == nil && (len(rows) != keyCount || slices.ContainsFunc(rows, func(r string) bool { return values(r) != values(rows[0]) })) {
			return fmt.Errorf("a snapshot reads %q", rows)
		}
		return err
	}
	alter := func() error {
		extra := column.Column{Name: "extra", Type: intType, Nullable: true}
		return errors.Join(table.Alter(catalog.AddColumn{Column: extra}), table.Alter(catalog.DropColumn{Name: "extra"}))
	}
	together(t, writers, func(writer int) (err error) {
		for round := 1; round <= rounds && err == nil; round++ {
			if err = write(writer, round); err != nil {
				break
			}
			var got string
			if got, err = lookUp(table, round%keyCount); err == nil && strings.Fields(got)[2+writer] != fmt.Sprint(round) {
				err = fmt.Errorf("writer %d wrote %d and reads %s", writer, round, got)
			}
		}
		return err
	}, append(upkeepOf(n, table), reader, alter, func() error { n.Stats(); return nil })...)
	n.crash()
	want := keys(0, keyCount, 0)
	for _, r := range want {
		for _, c := range d.Columns[2:] {
			r[c.Name] = fmt.Sprint(rounds)
		}
	}
	wantRows(t, n.table("t"), want)
}

func TestSmallLoadsSlowDownAndAreNeverRefused(t *testing.T) {
	const clients, loads, limit = 8, 100, 16
	for _, auto := range []string{"true", "false"} {
		n := newNode(t, Options{MaxRowsets: constant(limit)})
		d := pairs("t", column.AggregateKeys, 1)
		d.Properties["disable_auto_compaction"] = auto
		table := n.create(d)
		n.onWrite(func(op errorfs.Op) error {
			if op.Kind == errorfs.OpFileSyncData {
				time.Sleep(200 * time.Microsecond)
			}
			return nil
		})
		together(t, clients, func(int) (err error) {
			for i := 0; i < loads/4 && err == nil; i++ {
				err = load(table, TxnOptions{}, keys(0, 1, 4))
				if rowsets := len(table.current.Load().tablets[0].views); rowsets > limit+clients {
					return fmt.Errorf("the tablet has %d rowsets", rowsets)
				}
			}
			return err
		})
		wantRows(t, table, keys(0, 1, clients*loads))
		if s := n.Stats(); s.WriteStalls == 0 || s.CommitGroups >= s.Commits || s.Segments > 0 {
			t.Errorf("want stalls, shared commits and no file: %+v", s)
		}
	}
}

func TestShortMergesOfManyTabletsLeaveAWorkerFree(t *testing.T) {
	const tablets, loads = 40, 32
	var off, crowded atomic.Bool
	off.Store(true)
	n := newNode(t, Options{CompactionWorkers: 2, DisableAutoCompaction: off.Load})
	table := n.create(pairs("t", column.UniqueKeys, tablets))
	for i := range loads {
		must(t, load(table, TxnOptions{}, keys(0, 20*tablets, i)))
	}
	n.onWrite(func(errorfs.Op) error {
		n.compactor.mu.Lock()
		defer n.compactor.mu.Unlock()
		crowded.CompareAndSwap(false, n.compactor.running > 1)
		return nil
	})
	off.Store(false)
	eventually(t, "every tablet is merged", func() bool { return n.Stats().Rowsets == tablets })
	if crowded.Load() {
		t.Error("two short merges ran at once")
	}
	wantRows(t, table, keys(0, 20*tablets, loads-1))
}

func TestOneFailingTabletLeavesTheRestAlone(t *testing.T) {
	n := newNode(t, Options{InlineBytes: -1, MinDeltas: constant(2), MaxDeltas: constant(2), MaxRowsets: constant(400)})
	bad, good := n.create(pairs("bad", column.DuplicateKeys, 1)), n.create(pairs("good", column.DuplicateKeys, 1))
	must(t, load(bad, TxnOptions{}, keys(0, 9, 0)))
	first := bad.current.Load().tablets[0]
	lost := first.views[0].Rowset.Meta().Files()[0]
	must(t, n.disk.Remove(n.rowsets.Path(lost)))
	for i := range 4 {
		must(t, errors.Join(load(bad, TxnOptions{}, keys(0, 9, 0)), load(good, TxnOptions{}, keys(i, i+1, 0))))
	}
	eventually(t, "one fails and one is compacted", func() bool {
		return n.Stats().Cumulative.Failures > 0 && len(good.current.Load().tablets[0].views) < 4
	})
	wantError(t, bad.Compact(background), lost)
	info, err := n.Tablet(first.id)
	if s := n.Stats(); err != nil || !strings.Contains(info.Base.Error, lost) || s.FailingTablets != 1 || s.Cumulative.Failures > 5 {
		t.Errorf("tablet %+v, %v\nstats %+v", info, err, s)
	}
	wantRows(t, good, keys(0, 4, 0))
}

func TestWritesResumeByThemselves(t *testing.T) {
	n := newNode(t, Options{})
	table := n.create(pairs("t", column.UniqueKeys, 1))
	n.onWrite(func(errorfs.Op) error { return syscall.ENOSPC })
	wantError(t, load(table, TxnOptions{}, keys(0, 3, 1)), "no space left")
	n.onWrite(nil)
	eventually(t, "a load succeeds", func() bool { return load(table, TxnOptions{}, keys(0, 3, 2)) == nil })
	wantRows(t, table, keys(0, 3, 2))
}
