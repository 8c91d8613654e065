package engine

import (
	"context"
	"time"
)

// longestDelay is what a commit waits when a tablet is nearly full, and between looks once it is.
const longestDelay = 50 * time.Millisecond

// slowRowsets is the number of rowsets in a tablet from which commits to it are delayed.
func (e *Engine) slowRowsets() int { return max(e.options.MaxRowsets()/4, 2) }

// throttle delays a commit for as long as compaction lags in a tablet that it has rows for.
func (x *Txn) throttle(ctx context.Context) error {
	s, slow := x.table.current.Load(), x.table.engine.slowRowsets()
	var crowded []*tablet
	for id := range x.tablets {
		if tb := s.tablet(id); tb != nil && len(tb.views) >= slow {
			crowded = append(crowded, tb)
		}
	}
	if len(crowded) == 0 {
		return nil
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(x.ctx, func() { cancel(context.Cause(x.ctx)) })()
	return x.table.throttle(ctx, crowded)
}

// throttle waits the longer the more rowsets the tablets have, and for as long as one is full.
// A tablet that cannot be compacted only slows its writers, since waiting would not help.
func (t *Table) throttle(ctx context.Context, tablets []*tablet) error {
	e := t.engine
	for first := true; !e.options.Manual; first = false {
		most, full := e.compactor.backlog(t.current.Load(), tablets)
		slow := e.slowRowsets()
		if most < slow || !first && !full {
			break
		}
		if first {
			e.counters.stalls.Add(1)
		}
		e.compactor.poke()
		delay := min(longestDelay, longestDelay*time.Duration(most-slow+1)/time.Duration(max(1, e.options.MaxRowsets()-slow)))
		select {
		case <-time.After(delay):
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-t.ctx.Done():
			return context.Cause(t.ctx)
		}
	}
	return nil
}

// backlog returns the most rowsets that any of the tablets has in a state, of those that
// are being compacted, and whether one is full and can be helped.
func (c *compactor) backlog(s *state, tablets []*tablet) (most int, full bool) {
	off := c.engine.options.DisableAutoCompaction() || s.def.Settings.DisableAutoCompaction
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, old := range tablets {
		if tb := s.tablet(old.id); tb != nil && tb.damage == nil && (!off || c.full(tb)) {
			most, full = max(most, len(tb.views)), full || c.full(tb) && tb.local.failures+tb.remote.failures == 0
		}
	}
	return most, full
}
