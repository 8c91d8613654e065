package engine

import (
	"errors"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/engine/catalog"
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

func TestStartDropsOnlyUnfinishedStandIns(t *testing.T) {
	n := newNode(t, Options{Manual: true, InlineBytes: -1})
	tables := map[string]*Table{}
	for _, name := range []string{"unfinished", "finished", "renamed"} {
		var err error
		tables[name], err = n.CreateStandIn("db", pairs(name, column.DuplicateKeys, 1))
		must(t, err)
		must(t, load(tables[name], TxnOptions{}, keys(0, 9, 1)))
	}
	must(t, errors.Join(tables["finished"].Replace("t"), tables["renamed"].Alter(catalog.RenameTable{To: "away"}),
		tables["renamed"].Alter(catalog.RenameTable{To: "renamed"})))
	n.crash()
	if tables, _ := n.Tables("db"); len(tables) != 2 {
		t.Errorf("there are %d tables", len(tables))
	}
	wantRows(t, n.table("t"), keys(0, 9, 1))
	wantRows(t, n.table("renamed"), keys(0, 9, 1))
	n.wantTidy()
}
