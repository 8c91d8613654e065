package engine

import (
	"errors"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/engine/catalog"
)

func TestABusyTableHoldsUpNoOtherDDL(t *testing.T) {
	n := newNode(t, Options{Manual: true})
	table := n.create(pairs("t", column.UniqueKeys, 1))
	database := table.Definition().Database
	must(t, load(table, TxnOptions{}, keys(0, 3, 1)))
	started, resume := make(chan struct{}), make(chan struct{})
	slow := Selection{NewMatch: func() Match {
		close(started)
		<-resume
		return func(column.Block, column.Mask) error { return nil }
	}}
	var waiting errgroup.Group
	waiting.Go(func() error {
		_, err := table.Delete(background, slow)
		return err
	})
	<-started
	for _, ddl := range []func() error{
		func() error { return n.DropTable(database, "t") },
		func() error { return table.Alter(catalog.RenameTable{To: "renamed"}) },
		func() error { return n.DropDatabase(database) },
	} {
		waiting.Go(func() error {
			if err := ddl(); !errors.Is(err, ErrNoTable) && !errors.Is(err, ErrNoDatabase) {
				return err
			}
			return nil
		})
	}
	time.Sleep(20 * time.Millisecond) // For them to reach the table's lock.
	other := make(chan error, 1)
	go func() {
		_, err := n.CreateTable(database, pairs("other", column.UniqueKeys, 1))
		other <- err
	}()
	eventually(t, "another table is created", func() bool { return len(other) > 0 })
	close(resume)
	must(t, errors.Join(<-other, waiting.Wait()))
	if left := n.allTables(); len(left) > 0 {
		t.Fatalf("table %s outlived its database", left[0].Definition().Name)
	}
}

func TestAPartitionOutlivesItsTimeWhileALoadIsPrepared(t *testing.T) {
	n := newNode(t, Options{Manual: true})
	d := pairs("t", column.DuplicateKeys, 2)
	d.Columns[0].Type, d.Partitioning = column.Of(column.Date), catalog.Partitioning{Kind: catalog.ByRange, Columns: []string{"k"}}
	for option, value := range map[string]string{"time_unit": "DAY", "start": "-1", "end": "1", "prefix": "p"} {
		d.Properties["dynamic_partition."+option] = value
	}
	table, today := n.create(d), []row{{"k": time.Now().UTC().Format(time.DateOnly)}}
	must(t, load(table, TxnOptions{Label: "L", TwoPhase: true, Timeout: 30 * 24 * time.Hour}, today))
	n.clock.Add(int64(4 * 24 * time.Hour))
	must(t, n.Sweep())
	if got := len(table.Definition().Partitions); got != 3 {
		t.Fatalf("%d partitions, want the load's and two new ones", got)
	}
	_, err := n.CommitPrepared(background, byLabel("L"))
	must(t, err)
	wantRows(t, table, today)
	must(t, n.Sweep())
	wantRows(t, table)
}
