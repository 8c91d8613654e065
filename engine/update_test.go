package engine

import (
	"errors"
	"runtime"
	"testing"

	"github.com/doric-db/doric/column"
)

func TestUpdateAndDeleteOnSeveralCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(3))
	const rows = 12 * column.BlockRows
	n := newNode(t, Options{Manual: true, SegmentRows: rows, BlockRows: column.BlockRows})
	table := n.create(pairs("t", column.UniqueKeys, 1))
	must(t, load(table, TxnOptions{}, keys(0, rows, 1)))
	set := assign(table.Definition().Schema.Columns[1], 1, "2")

	failure := errors.New("the last row fails")
	failing := between(0, 0, rows)
	failing.NewMatch = func() Match {
		return func(block column.Block, _ column.Mask) error {
			if block.Stats(0).Max.Int == rows-1 {
				return failure
			}
			return nil
		}
	}
	if _, err := table.Update(background, failing, set); !errors.Is(err, failure) {
		t.Fatalf("got %v, want %v", err, failure)
	}
	n.wantTidy()

	updated, err := table.Update(background, between(0, 10, rows-11), set)
	must(t, err)
	if views := table.current.Load().tablets[0].views; len(views) != 4 {
		t.Fatalf("%d rowsets, want the load's and one for each core", len(views))
	}
	deleted, err := table.Delete(background, between(0, 20, rows-21))
	if err != nil || updated != rows-20 || deleted != rows-40 {
		t.Fatalf("updated %d rows and deleted %d: %v", updated, deleted, err)
	}
	n.crash()
	wantRows(t, n.table("t"), keys(0, 10, 1), keys(10, 20, 2), keys(rows-20, rows-10, 2), keys(rows-10, rows, 1))
}
