package engine

import (
	"errors"
	"io/fs"
	"slices"
	"sync"
	"time"

	"github.com/doric-db/doric/engine/catalog"
	"github.com/doric-db/doric/rowset"
)

const (
	// houseTick is how often time-outs are checked and a failed metadata store is tried again.
	houseTick = 250 * time.Millisecond
	// urgentGarbageBytes starts a sweep before its time.
	urgentGarbageBytes = 1 << 30
	// expiryInterval spaces out the walks over old labels, of which there may be millions.
	expiryInterval = 10 * time.Minute
)

// garbage knows which files are needed, and which rowsets wait for their last reader.
type garbage struct {
	mu sync.Mutex
	// kept holds each rowset with files that is visible, prepared or unused. Those that are being
	// written are in use at their generator instead, and enter here before they leave there.
	kept           map[rowset.ID]uint64  // To its resource, or 0.
	remote         map[rowset.ID]retiree // They stay until their objects are gone.
	unused, inline []retiree
	bytes          int64 // Retired since the last sweep.
	removing       int   // Taken from unused by the sweep under way, which has yet to remove their files.

	sweeping sync.Mutex
}

// retiree is a rowset that the states numbered from since to until-1 had.
type retiree struct {
	rowset       rowset.Rowset
	table        *Table
	since, until uint64
}

func (g *garbage) init() { g.kept, g.remote = map[rowset.ID]uint64{}, map[rowset.ID]retiree{} }

func (g *garbage) keep(r rowset.Rowset) {
	if m := r.Meta(); m.Format != rowset.InlineFormat {
		g.mu.Lock()
		defer g.mu.Unlock()
		g.kept[m.ID] = m.Remote
	}
}

func (g *garbage) retire(retirees []retiree) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, r := range retirees {
		if m := r.rowset.Meta(); m.Format == rowset.InlineFormat {
			g.inline = append(g.inline, r)
		} else if m.Remote != 0 {
			g.remote[m.ID] = r
		} else {
			g.unused, g.bytes = append(g.unused, r), g.bytes+m.Bytes()
		}
	}
}

// takeUnread removes from a list of the garbage, whose lock is held, the rowsets that no pinned state has.
func takeUnread(list *[]retiree) (unread []rowset.Rowset) {
	*list = slices.DeleteFunc(*list, func(r retiree) bool {
		if r.table.pinned(r.since, r.until) {
			return false
		}
		unread = append(unread, r.rowset)
		return true
	})
	return unread
}

// unreadIn returns the unused rowsets of a resource that no pinned state has.
func (g *garbage) unreadIn(resource uint64) (unread []rowset.Rowset) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, r := range g.remote {
		if r.rowset.Meta().Remote == resource && !r.table.pinned(r.since, r.until) {
			unread = append(unread, r.rowset)
		}
	}
	return unread
}

func (g *garbage) forget(id rowset.ID) {
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.kept, id)
	delete(g.remote, id)
}

func (g *garbage) keepsAnyIn(resource uint64) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, in := range g.kept {
		if in == resource {
			return true
		}
	}
	return false
}

// discard removes rowsets that neither the metadata nor any reader has. A file that
// cannot be removed becomes an orphan, which each sweep tries again.
func (e *Engine) discard(rowsets ...rowset.Rowset) {
	for _, r := range rowsets {
		_ = e.rowsets.Remove(r)
		e.garbage.forget(r.Meta().ID)
		e.expectOrphans(r.Meta().Remote)
	}
}

// releaseInline frees the memory of replaced inline rowsets, which come too fast to wait for a sweep.
func (e *Engine) releaseInline() {
	e.garbage.mu.Lock()
	unread := takeUnread(&e.garbage.inline)
	e.garbage.mu.Unlock()
	for _, r := range unread {
		r.Close()
	}
}

// unreferenced reports whether name is that of a segment's file that nothing refers to.
func (e *Engine) unreferenced(name string) bool {
	id, _, ours := rowset.ParseFileName(name)
	if !ours || e.rowsets.IDs.InUse(id) {
		return false
	}
	e.garbage.mu.Lock()
	defer e.garbage.mu.Unlock()
	_, kept := e.garbage.kept[id]
	return !kept
}

// orphans lists the segment files that nothing refers to.
func (e *Engine) orphans() ([]string, error) {
	names, err := e.segmentFiles()
	return slices.DeleteFunc(names, func(name string) bool { return !e.unreferenced(name) }), err
}

// trustsMetadata is false if the store may have lost the name of a file, or may say what a crash would undo.
func (e *Engine) trustsMetadata() bool { return !e.damaged && e.meta.Err() == nil }

// collect removes unused rowsets and orphans.
func (e *Engine) collect() error {
	g := &e.garbage
	g.sweeping.Lock()
	defer g.sweeping.Unlock()
	e.releaseInline()
	g.mu.Lock()
	unread := takeUnread(&g.unused)
	g.bytes, g.removing = 0, len(unread)
	g.mu.Unlock()
	e.discard(unread...)
	g.mu.Lock()
	g.removing = 0
	g.mu.Unlock()
	if !e.trustsMetadata() {
		return nil
	}
	names, err := e.orphans()
	for _, name := range names {
		if e.ctx.Err() != nil {
			break
		}
		if failure := e.files.Remove(e.rowsets.Path(name)); err == nil && !errors.Is(failure, fs.ErrNotExist) {
			err = failure
		}
	}
	return err
}

// schedulePartitions makes and drops the partitions that time calls for.
func (e *Engine) schedulePartitions() (err error) {
	for _, t := range e.allTables() {
		if t.Definition().Scheduled() {
			if _, failure := t.repartition(t.ctx, catalog.Schedule{}); failure != nil && t.ctx.Err() == nil {
				err = errors.Join(err, failure)
			}
		}
	}
	return err
}

// Sweep does at once all that the engine does from time to time: it reopens a failed metadata store,
// times transactions out, makes and drops partitions, cools rowsets, removes garbage and expires labels.
func (e *Engine) Sweep() error {
	if err := e.enter(); err != nil {
		return err
	}
	defer e.work.Done()
	err := e.meta.Reopen()
	e.abortOverdue()
	return errors.Join(err, e.schedulePartitions(), e.cool(), e.collect(), e.collectRemotes(), e.expireLabels())
}

// keepHouse does the parts of Sweep, each at its own pace.
func (e *Engine) keepHouse() {
	chores := []struct {
		name  string
		every func() time.Duration
		do    func() error
	}{
		{"keeping the metadata store writable", func() time.Duration { return time.Second }, e.keepStoreWritable},
		{"timing out", func() time.Duration { return houseTick }, func() error { e.abortOverdue(); return nil }},
		{"scheduling partitions", e.options.SweepInterval, e.schedulePartitions},
		{"collecting garbage", e.collectInterval, e.collect},
		{"collecting remote garbage", e.options.SweepInterval, e.collectRemotes},
		{"expiring labels", func() time.Duration { return expiryInterval }, e.expireLabels},
	}
	// Each has its own goroutine, so that one that waits for a table does not hold up the rest.
	for _, chore := range chores {
		e.work.Go(func() {
			tick := time.NewTicker(houseTick)
			defer tick.Stop()
			for last := (time.Time{}); e.ctx.Err() == nil; {
				if now := time.Now(); now.Sub(last) >= chore.every()-houseTick/2 {
					if err := e.contain(chore.do); err != nil && e.ctx.Err() == nil {
						e.log.Error(chore.name+" failed", "error", err)
					}
					last = now
				}
				select {
				case <-tick.C:
				case <-e.ctx.Done():
				}
			}
		})
	}
}

// collectInterval is cut short when garbage piles up or the disk is needed.
func (e *Engine) collectInterval() time.Duration {
	e.garbage.mu.Lock()
	bytes := e.garbage.bytes
	e.garbage.mu.Unlock()
	if bytes >= urgentGarbageBytes || bytes > 0 && (e.checkDisk() != nil || e.meta.Err() != nil) {
		return 0
	}
	return e.options.SweepInterval()
}
