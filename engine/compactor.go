package engine

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/panjf2000/ants/v2"
)

const (
	// idleAfter is how long a tablet must go unwritten before it is tidied for its own sake.
	idleAfter = 10 * time.Second
	// A tablet is hot after hotStreak writes in a row that each came within hotGap of the last, and
	// hotBytes within hotWindow. Merging a thinner stream costs too little to be worth putting off.
	hotStreak, hotGap   = 4, 500 * time.Millisecond
	hotBytes, hotWindow = 4 << 20, 3 * time.Second
	// Merges from longMergeBytes up may not take the last worker, which small loads depend on. Nor may the
	// shorter ones: tablets fill in step, and their merges at once would leave no core to the loads.
	longMergeBytes = 32 << 20
	// A tablet that keeps failing waits twice as long each time, between these bounds.
	firstBackoff, lastBackoff = time.Second, 10 * time.Minute
	// yieldPause is how long a merge waits for queries after each few milliseconds of work.
	yieldPause = 25 * time.Millisecond
	// wakeEvery spares the compactor a look at a tablet after each of its small commits.
	wakeEvery = 8
)

// upkeep is what all the states of a tablet share. compactor.mu guards all but the first two fields.
type upkeep struct {
	id    uint64
	table *Table

	merges  []*merge
	waiters int // For a compaction on demand.
	written time.Time
	streak  int
	// These describe the merges that it is ready for.
	score               int
	long, short, urgent bool

	// Trouble with a resource must not hold up merges on the disk.
	local, remote              backoff
	cumulative, base, cooldown CompactionHistory
}

type backoff struct {
	failures int // In a row.
	retry    time.Time
}

func (u *upkeep) backoffOf(p plan) *backoff {
	if p.remote != 0 {
		return &u.remote
	}
	return &u.local
}

// compactor decides when each tablet is compacted. A tablet may have several merges at once, of different rowsets.
type compactor struct {
	engine *Engine
	pool   *ants.Pool
	wake   chan struct{}

	mu sync.Mutex
	// A tablet moves from changed to ready if it needs a merge, or else to resting, where it
	// is looked at each second until it is idle and needs none.
	changed, ready, resting    map[*upkeep]struct{}
	busy                       map[*upkeep]struct{}
	running, long              int  // Background merges.
	urgent                     bool // A tablet that lags is waiting for a worker.
	cumulative, base, cooldown CompactionStats
}

func (c *compactor) init(e *Engine) (err error) {
	c.engine, c.wake = e, make(chan struct{}, 1)
	for _, set := range []*map[*upkeep]struct{}{&c.changed, &c.ready, &c.resting, &c.busy} {
		*set = map[*upkeep]struct{}{}
	}
	if !e.options.Manual {
		c.pool, err = ants.NewPool(e.options.CompactionWorkers)
	}
	return err
}

func (c *compactor) close() {
	if c.pool != nil {
		c.pool.Release()
	}
}

func (c *compactor) poke() {
	select {
	case c.wake <- struct{}{}:
	default:
	}
}

// notice says that tablets have changed.
func (c *compactor) notice(tablets []*tablet) {
	if c.pool == nil || len(tablets) == 0 {
		return
	}
	now, due := c.engine.options.Now(), false
	c.mu.Lock()
	for _, tb := range tablets {
		if tb.streak++; now.Sub(tb.written) > hotGap {
			tb.streak = 0
		}
		tb.written, c.changed[tb.upkeep] = now, struct{}{}
		due = due || len(tb.views)%wakeEvery == 0 || len(tb.views[len(tb.views)-1].Rowset.Meta().Inline) == 0
	}
	c.mu.Unlock()
	if due {
		c.poke()
	}
}

func (c *compactor) run() {
	e := c.engine
	tick := time.NewTicker(time.Second)
	defer tick.Stop()
	for {
		select {
		case <-e.ctx.Done():
			return
		case <-c.wake:
			c.review(c.changed)
		case <-tick.C:
			c.revisit()
			c.review(c.resting)
			c.review(c.changed)
		}
		for m := c.claimBest(); m != nil; m = c.claimBest() {
			e.work.Add(1)
			work := func() {
				defer e.work.Done()
				_ = e.compact(m.tablet.table.ctx, m, func() { c.yield(m) }) // It is logged and counted.
				c.leave(m)
			}
			if c.pool.Submit(work) != nil {
				work()
			}
		}
	}
}

// review sorts the tablets of a set into those that are ready and those that rest.
func (c *compactor) review(set map[*upkeep]struct{}) {
	c.mu.Lock()
	defer c.mu.Unlock()
	var all []*upkeep
	for u := range set {
		all = append(all, u)
	}
	clear(set)
	now := c.engine.options.Now()
	for _, u := range all {
		s := u.table.current.Load()
		tb := s.tablet(u.id)
		if tb == nil {
			continue
		}
		plans := c.plansLocked(s, tb)
		waiting := len(plans) > 0
		if plans = slices.DeleteFunc(plans, func(p plan) bool { return !c.allowedLocked(s, tb, p) }); len(plans) > 0 {
			u.score, u.urgent, c.ready[u] = plans[0].score, c.lags(tb), struct{}{}
			u.long, u.short = slices.ContainsFunc(plans, plan.long), slices.ContainsFunc(plans, func(p plan) bool { return !p.long() })
		} else if waiting || now.Sub(u.written) <= idleAfter {
			c.resting[u] = struct{}{}
		}
	}
}

// revisit has tablets looked at again, however long they have been idle, if their rowsets must leave memory or the disk.
func (c *compactor) revisit() {
	e := c.engine
	tables, crowded, now := e.allTables(), e.inlineCrowded(), e.options.Now()
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, t := range tables {
		s := t.current.Load()
		if !crowded && s.def.Settings.StoragePolicy == "" {
			continue
		}
		for _, tb := range s.tablets {
			if _, due := c.cooldownLocked(s, tb, now); due || crowded && slices.ContainsFunc(tb.views, isInline) {
				c.resting[tb.upkeep] = struct{}{}
			}
		}
	}
}

// claimBest returns the merge with the highest score, if there is one and a worker for it.
func (c *compactor) claimBest() *merge {
	c.mu.Lock()
	defer c.mu.Unlock()
	for c.engine.ctx.Err() == nil {
		var best *upkeep
		c.urgent = false
		for u := range c.ready {
			if startable := u.long && c.hasWorkerLocked(true) || u.short && c.hasWorkerLocked(false); !startable {
				c.urgent = c.urgent || u.urgent
			} else if best == nil || u.score > best.score {
				best = u
			}
		}
		if best == nil {
			break
		}
		delete(c.ready, best)
		c.resting[best] = struct{}{}
		m := c.claimLocked(best, func(m *merge) bool {
			for _, m.plan = range c.plansLocked(m.state, m.tablet) {
				if c.allowedLocked(m.state, m.tablet, m.plan) && c.hasWorkerLocked(m.long()) {
					return true
				}
			}
			return false
		})
		if m != nil {
			if c.running++; m.long() {
				c.long++
			}
			return m
		}
	}
	return nil
}

// hasWorkerLocked reports whether a long or a short merge may start.
func (c *compactor) hasWorkerLocked(long bool) bool {
	workers, alike := c.engine.options.CompactionWorkers, c.long
	if !long {
		alike = c.running - c.long
	}
	return c.running < workers && alike < max(1, workers-1)
}

// writesTo reports whether a running merge has a resource for its output.
func (c *compactor) writesTo(resource uint64) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	for u := range c.busy {
		if slices.ContainsFunc(u.merges, func(m *merge) bool { return m.remote == resource }) {
			return true
		}
	}
	return false
}

// claimLocked pins a tablet, and marks the rowsets that choose picks as busy. It returns nil if that picks none.
func (c *compactor) claimLocked(u *upkeep, choose func(*merge) bool) *merge {
	m := &merge{state: u.table.pin(), done: make(chan struct{})}
	if m.tablet = m.state.tablet(u.id); m.tablet == nil || m.tablet.damage != nil || !choose(m) {
		u.table.unpin(m.state)
		return nil
	}
	u.merges, c.busy[u] = append(u.merges, m), struct{}{}
	return m
}

// claimAlone waits for a tablet's merges to end and claims one of the given kind, unless there is nothing to merge.
func (c *compactor) claimAlone(ctx context.Context, u *upkeep, kind CompactionKind) (*merge, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	u.waiters++
	for len(u.merges) > 0 && kind != Cooldown && ctx.Err() == nil { // Cooling works around them.
		done := u.merges[0].done
		c.mu.Unlock()
		select {
		case <-done:
		case <-ctx.Done():
		}
		c.mu.Lock()
	}
	if u.waiters--; ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return c.claimLocked(u, func(m *merge) (needed bool) {
		m.plan, needed = c.demandLocked(m.state, m.tablet, kind)
		return needed
	}), nil
}

// finish gives up a claim and records how the merge went.
func (c *compactor) finish(m *merge, err error, cancelled bool) {
	u, now := m.tablet.upkeep, c.engine.options.Now()
	u.table.unpin(m.state)
	c.mu.Lock()
	defer c.mu.Unlock()
	defer close(m.done)
	if u.merges = slices.DeleteFunc(u.merges, func(other *merge) bool { return other == m }); len(u.merges) == 0 {
		delete(c.busy, u)
	}
	if c.pool != nil {
		c.changed[u] = struct{}{}
	}
	history, stats, wait := &u.base, &c.base, u.backoffOf(m.plan)
	switch m.kind {
	case Cumulative:
		history, stats = &u.cumulative, &c.cumulative
	case Cooldown:
		history, stats = &u.cooldown, &c.cooldown
	}
	switch {
	case cancelled:
		return
	case err == nil:
		history.Success, *wait = now, backoff{}
		stats.Rowsets += int64(len(m.inputs()))
		stats.Bytes += m.bytes
	default:
		history.Failure, history.Error = now, err.Error()
		wait.retry = now.Add(min(firstBackoff<<min(wait.failures, 20), lastBackoff))
		wait.failures++
		stats.Failures++
	}
	stats.Runs++
}

// leave frees a background merge's worker.
func (c *compactor) leave(m *merge) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.running--; m.long() {
		c.long--
	}
	c.poke()
}

// yield makes way for queries, updates and deletes, unless somebody is waiting for the merge or its worker.
func (c *compactor) yield(m *merge) {
	e, u := c.engine, m.tablet.upkeep
	if e.counters.snapshots.Load()+e.counters.mutations.Load() == 0 {
		return
	}
	c.mu.Lock()
	awaited := u.waiters > 0 || c.urgent
	c.mu.Unlock()
	if tb := u.table.current.Load().tablet(u.id); !awaited && tb != nil && !c.lags(tb) {
		time.Sleep(yieldPause)
	}
}

// lags reports whether a tablet is well on its way to delaying its commits.
func (c *compactor) lags(tb *tablet) bool { return len(tb.views) >= c.engine.slowRowsets()/2 }
