package upgrade

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/doric-db/doric/compaction"
	"github.com/doric-db/doric/engine"
	"github.com/doric-db/doric/engine/catalog"
	"github.com/doric-db/doric/filecache/durable"
	"github.com/doric-db/doric/meta"
	"github.com/doric-db/doric/rowset"
)

const (
	// stagingDir exists from the first change to the last. Until the commit it
	// also says that the segment directory is the upgrade's own.
	stagingDir = engine.UpgradeDir
	// retiredFile, in stagingDir, lists the old names to remove after the commit.
	retiredFile = "retired.json"
	// AsideSuffix is added to the names of the old store, and of what is left of the old data directory.
	AsideSuffix = ".doris-0.10"

	// preparedTimeout leaves a pending load to the operator, who alone knows whether Doris committed it.
	preparedTimeout = 50 * 365 * 24 * time.Hour
)

func (r *root) state() (State, error) {
	var found [4]bool
	for i, name := range []string{meta.Dir, stagingDir, oldDataDir, engine.SegmentDir} {
		var err error
		if found[i], err = r.exists(name); err != nil {
			return 0, err
		}
	}
	switch committed, staging, old, segments := found[0], found[1], found[2], found[3]; {
	case committed && staging:
		return Committed, nil
	case committed && old:
		return 0, fmt.Errorf("it is a Doric data directory, yet has a %s/ too; move the old root to a directory of its own", oldDataDir)
	case committed:
		return Upgraded, nil
	case segments && !staging:
		return 0, fmt.Errorf("it has a %s/ that no upgrade made", engine.SegmentDir)
	default:
		return Old, nil
	}
}

// lockExisting takes Doric's lock and that of Doris's store, if it can without making a file.
func (r *root) lockExisting() error {
	for _, name := range []string{engine.LockFile, r.fs.PathJoin(oldStoreDir, "LOCK")} {
		found, err := r.exists(name)
		if found && !r.DryRun {
			err = r.lock(name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *root) lock(name string) error {
	if r.locks[name] != nil {
		return nil
	}
	lock, err := r.fs.Lock(r.path(name))
	if err != nil {
		return fmt.Errorf("cannot lock %s; stop the Doris or Doric that is using the directory: %w", name, err)
	}
	r.locks[name] = lock
	return nil
}

func (r *root) apply(ctx context.Context) error {
	if r.report.Found == Upgraded {
		return nil
	}
	if err := r.lock(engine.LockFile); err != nil {
		return err
	}
	state, err := r.state()
	if err == nil && state != r.report.Found {
		err = errors.New("another upgrade has changed it meanwhile")
	}
	if err == nil && state == Old {
		err = r.commit(ctx)
	}
	if err != nil {
		return err
	}
	return r.clean(ctx)
}

func (r *root) syncDir(parts ...string) error { return durable.SyncDir(r.fs, r.path(parts...)) }

func inOrder(steps ...func() error) error {
	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}
	return nil
}

// commit starts afresh whatever an earlier run got to, since Doris may have run in between.
func (r *root) commit(ctx context.Context) error {
	return inOrder(
		func() error { return r.fs.MkdirAll(r.path(stagingDir), 0o700) },
		func() error { return r.syncDir() },
		func() error { return r.fs.RemoveAll(r.path(stagingDir, meta.Dir)) },
		func() error { return r.fs.RemoveAll(r.path(engine.SegmentDir)) },
		func() error { return engine.CreateDirs(r.fs, r.dir) },
		func() error { return r.stage(ctx) },
		r.writeRetired,
		func() error { return r.syncDir(engine.SegmentDir) },
		func() error { return r.syncDir(stagingDir) },
		func() error { return r.syncDir() },
		func() error { return r.fs.Rename(r.path(stagingDir, meta.Dir), r.path(meta.Dir)) },
	)
}

// stage links every tablet's files and records it in a new metadata store.
func (r *root) stage(ctx context.Context) (err error) {
	records, err := meta.Open(r.path(stagingDir), meta.Options{FS: r.fs, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, records.Close()) }()
	s := stage{
		records: records, databases: map[string]uint64{},
		store: rowset.NewStore(rowset.Options{FS: r.fs, Dir: r.path(engine.SegmentDir), Files: r.files}),
	}
	last := records.NewBatch()
	for _, t := range r.tablets {
		if name := t.name.Database; s.databases[name] == 0 {
			if s.databases[name], err = records.IDs(1); err != nil {
				return err
			}
			last.PutDatabase(name, s.databases[name])
		}
	}
	err = r.each(ctx, Linking, len(r.tablets), func(i int) error {
		if err := s.add(ctx, r.tablets[i]); err != nil {
			return fmt.Errorf("tablet %d: %w", r.tablets[i].id, err)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return last.Commit(nil) // Its sync covers the tablets' batches.
}

type stage struct {
	records   *meta.Store
	store     *rowset.Store
	databases map[string]uint64
}

func (s *stage) add(ctx context.Context, t *tablet) error {
	batch := s.records.NewBatch()
	table, err := t.define(catalog.Env{Now: time.Unix(min(max(t.created, 0), time.Now().Unix()), 0), IDs: s.records.IDs})
	if err != nil {
		return err
	}
	table.Save(batch, nil)
	for _, r := range slices.Concat(t.visible, t.pending) {
		r.meta.ID, r.meta.SchemaVersion = s.store.IDs.Next(), table.Schema.Version
		defer s.store.IDs.Release(r.meta.ID)
		for n, name := range r.meta.Files() {
			if err := t.root.fs.Link(t.root.path(t.dir, r.stems[n]+".dat"), s.store.Path(name)); err != nil {
				return err
			}
		}
	}
	if t.rewrite {
		if err := s.rewrite(ctx, t, table); err != nil {
			return err
		}
	}
	// Doris counts versions from 0 and Doric from 1. Doris's first delta is nearly always 0 to 1, and then they agree.
	tablet, shift := table.Partitions[0].Tablet(0), max(1-t.visible[0].last, 0)
	for _, r := range t.visible {
		batch.PutRowset(meta.Placement{Tablet: tablet, First: uint64(max(r.first+shift, 1)), Last: uint64(r.last + shift)}, &r.meta)
		if r.deletes.Count() > 0 {
			batch.AddDeletes(r.meta.ID, 0, r.deletes, r.deletes)
		}
	}
	batch.PutVersion(tablet, uint64(t.report.Version+shift))
	for _, r := range t.pending {
		now := time.Now()
		txn := &meta.Txn{
			Database: s.databases[t.name.Database], Table: table.ID, Label: t.label(r),
			State: meta.Prepared, Began: now, Prepared: now, Timeout: preparedTimeout,
		}
		if txn.ID, err = s.records.IDs(1); err != nil {
			return err
		}
		batch.PutTxn(txn)
		batch.PutRowset(meta.Placement{Tablet: tablet, Txn: txn.ID}, &r.meta)
	}
	return batch.CommitUnsynced(nil)
}

// rewrite replaces the tablet's visible rowsets, which are linked, by their fold under Doris's rules.
func (s *stage) rewrite(ctx context.Context, t *tablet, table *catalog.Table) error {
	inputs := views(t.visible)
	for i, r := range t.visible {
		inputs[i].Rowset = s.store.Open(&r.meta)
	}
	options := compaction.Options{WriteOptions: rowset.WriteOptions{Schema: withLegacyMin(table.Schema)}}
	result, err := compaction.Merge(ctx, s.store, inputs, options)
	if err != nil {
		return err
	}
	t.visible = []*oldRowset{{meta: *result.Rowset.Meta(), last: t.report.Version}}
	for _, v := range inputs {
		err = errors.Join(err, s.store.Remove(v.Rowset))
	}
	return err
}

// retiredTablet is the old names in one tablet's directory, without their suffixes.
type retiredTablet struct {
	Dir   string
	Stems []string
}

func (r *root) writeRetired() error {
	var retired []retiredTablet
	for _, t := range r.tablets {
		if t.dir != "" {
			retired = append(retired, retiredTablet{t.dir, t.retired})
		}
	}
	file, err := r.fs.Create(r.path(stagingDir, retiredFile), vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	return errors.Join(json.NewEncoder(file).Encode(retired), file.Sync(), file.Close())
}
