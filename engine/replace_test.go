package engine

import (
	"errors"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/doric-db/doric/column"
)

func TestReplaceIsOneCommit(t *testing.T) {
	n := newNode(t, Options{Manual: true})
	old, fresh := n.create(pairs("t", column.UniqueKeys, 2)), n.create(pairs("next", column.DuplicateKeys, 1))
	must(t, errors.Join(load(old, TxnOptions{}, keys(0, 9, 1)), load(fresh, TxnOptions{}, keys(20, 23, 1))))
	if fresh.Replace("") == nil {
		t.Fatal("it took an empty name")
	}
	wantRows(t, n.table("t"), keys(0, 9, 1))
	before := n.meta.Stats().Writes
	must(t, fresh.Replace("t"))
	if commits := n.meta.Stats().Writes - before; commits != 1 {
		t.Errorf("it took %d commits", commits)
	}
	restarted := &node{t: t, options: n.options, clock: n.clock}
	restarted.start(n.disk.CrashClone(vfs.CrashCloneCfg{}))
	defer restarted.Close()
	for _, n := range []*node{n, restarted} {
		if tables, _ := n.Tables("db"); len(tables) != 1 {
			t.Errorf("there are %d tables", len(tables))
		}
		wantRows(t, n.table("t"), keys(20, 23, 1))
	}
}
