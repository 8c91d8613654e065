package engine

import (
	"slices"
	"time"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/compaction"
	"github.com/doric-db/doric/rowset"
)

// plan is a choice of rowsets to merge: first to end-1 of a tablet's.
type plan struct {
	first, end int
	kind       CompactionKind
	score      int
	bytes      int64 // The stored size of the inputs.
	// remote is the resource that takes the output, or 0 for the local disk.
	remote uint64
}

// long reports whether a merge may keep its worker for a long time.
func (p plan) long() bool { return p.bytes >= longMergeBytes || p.remote != 0 }

func isInline(v rowset.View) bool { return v.Rowset.Meta().Format == rowset.InlineFormat }
func isRemote(v rowset.View) bool { return v.Rowset.Meta().Remote != 0 }

// planOver sends the output where the newest cooled input is, if there is one: what has left the disk may not fit it.
func planOver(tb *tablet, first, end int, kind CompactionKind) plan {
	p := plan{first: first, end: end, kind: kind, score: end - first}
	for _, v := range tb.views[first:end] {
		if p.bytes += v.Rowset.Meta().Bytes(); isRemote(v) {
			p.remote = v.Rowset.Meta().Remote
		}
	}
	return p
}

// firstRun returns the first consecutive rowsets, up to a limit, that all pass a test.
func firstRun(tb *tablet, limit int, passes func(i int) bool) (first, end int) {
	for first < len(tb.views) && !passes(first) {
		first++
	}
	for end = first; end < min(len(tb.views), first+limit) && passes(end); {
		end++
	}
	return first, end
}

func (tb *tablet) busyLocked(i int) bool {
	return slices.ContainsFunc(tb.merges, func(m *merge) bool { return m.covers(tb.spans[i]) })
}

func (c *compactor) candidatesLocked(tb *tablet) []compaction.Candidate {
	candidates := make([]compaction.Candidate, len(tb.views))
	for i, v := range tb.views {
		candidates[i] = compaction.Describe(v)
		candidates[i].Busy = tb.busyLocked(i)
	}
	return candidates
}

// plansLocked returns the merges that a tablet needs, the most pressing first. Some may not be allowed now.
func (c *compactor) plansLocked(s *state, tb *tablet) (plans []plan) {
	e, now := c.engine, c.engine.options.Now()
	if p, ok := c.pickLocked(s, tb, now, false, 0); ok {
		// Small loads must be kept up with while a long merge waits for a worker.
		if plans = append(plans, p); p.long() {
			if p, ok = c.pickLocked(s, tb, now, false, longMergeBytes-1); ok {
				plans = append(plans, p)
			}
		}
	}
	if p, ok := c.cooldownLocked(s, tb, now); ok {
		plans = append(plans, p)
	}
	if slices.ContainsFunc(tb.views, isRemote) {
		if p, ok := c.pickLocked(s, tb, now, true, 0); ok {
			plans = append(plans, p)
		}
	}
	switch {
	case len(plans) > 0 || len(tb.merges) > 0:
	case c.full(tb):
		plans = append(plans, planOver(tb, 0, len(tb.views), Base))
	case now.Sub(tb.written) > idleAfter && e.inlineCrowded():
		if first, end := firstRun(tb, len(tb.views), func(i int) bool { return isInline(tb.views[i]) }); first < end {
			plans = append(plans, planOver(tb, first, end, Cumulative))
		}
	}
	return plans
}

// pickLocked plans among the cooled rowsets or among the local ones, so that new rows neither cool early nor wait for S3.
func (c *compactor) pickLocked(s *state, tb *tablet, now time.Time, cooled bool, maxBytes int64) (plan, bool) {
	e, candidates, quiet := c.engine, c.candidatesLocked(tb), now.Sub(tb.written)
	for i, v := range tb.views {
		candidates[i].Busy = candidates[i].Busy || isRemote(v) != cooled
	}
	picked, ok := compaction.Pick(candidates, compaction.Policy{
		MinRuns: e.options.MinDeltas(), MaxRuns: e.options.MaxDeltas(), MaxBytes: maxBytes, Idle: quiet > idleAfter,
		// Rowsets may pile up only while that delays nobody.
		// Each commit to a unique table searches every rowset, and each scan of an aggregate table merges them.
		Hot: s.def.Schema.Model == column.DuplicateKeys && tb.streak >= hotStreak && quiet <= hotGap &&
			len(tb.views) < e.slowRowsets()*3/4 && tb.bytesSince(now.Add(-hotWindow)) >= hotBytes,
	})
	p := planOver(tb, picked.First, picked.End, Cumulative)
	if p.score = picked.Score; picked.Base {
		p.kind = Base
	}
	return p, ok
}

// bytesSince returns the size of the rowsets that have rows written since then.
func (tb *tablet) bytesSince(then time.Time) (bytes int64) {
	for i := len(tb.views) - 1; i >= 0 && tb.spans[i].written >= then.Unix(); i-- {
		bytes += tb.views[i].Rowset.Meta().Bytes()
	}
	return bytes
}

// cooldownLocked plans the move of the oldest local rowsets that the table's policy says are due.
func (c *compactor) cooldownLocked(s *state, tb *tablet, now time.Time) (plan, bool) {
	e, name := c.engine, s.def.Settings.StoragePolicy
	if name == "" {
		return plan{}, false
	}
	policy, err := e.tiers.policy(name)
	if err != nil {
		return plan{}, false
	}
	to, err := e.tiers.resource(policy.Resource)
	if err != nil {
		return plan{}, false
	}
	first, end := firstRun(tb, e.options.MaxDeltas(), func(i int) bool {
		return !isRemote(tb.views[i]) && policy.due(tb.spans[i].written, now) && !tb.busyLocked(i)
	})
	p := planOver(tb, first, end, Cooldown)
	p.remote = to.ID
	return p, first < end
}

// demandLocked plans a compaction that somebody has asked for.
func (c *compactor) demandLocked(s *state, tb *tablet, kind CompactionKind) (plan, bool) {
	first := 0
	switch kind {
	case Cooldown:
		return c.cooldownLocked(s, tb, c.engine.options.Now())
	case Cumulative:
		first = compaction.Score(c.candidatesLocked(tb)).Point
	}
	return planOver(tb, first, len(tb.views), kind), !compaction.Settled(s.def.Schema, tb.views[first:])
}

// full reports whether commits to a tablet wait for compaction.
func (c *compactor) full(tb *tablet) bool {
	return len(tb.views) >= max(2, c.engine.options.MaxRowsets())
}

// allowedLocked lets a full tablet be compacted even where that is turned off, since loads are never refused.
func (c *compactor) allowedLocked(s *state, tb *tablet, p plan) bool {
	o := &c.engine.options
	return tb.waiters == 0 && !o.Now().Before(tb.backoffOf(p).retry) &&
		(p.kind == Cooldown || c.full(tb) || !o.DisableAutoCompaction() && !s.def.Settings.DisableAutoCompaction)
}
