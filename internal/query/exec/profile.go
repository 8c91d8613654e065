package exec

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/query/plan"
)

// Analyze runs a plan, drops its rows, and returns its EXPLAIN text with what each node did.
func Analyze(ctx context.Context, root plan.Node, options Options) ([]string, error) {
	q, start := newQuery(ctx, options), time.Now()
	q.profile = &profile{nodes: map[plan.Node]*nodeProfile{}}
	q.profile.add(root, nil)
	if err := q.execute(root, func(*column.Batch) error { return nil }); err != nil {
		return nil, err
	}
	total := "Total time: " + milliseconds(time.Since(start))
	if spilled := q.spill.Size(); spilled > 0 {
		total += fmt.Sprintf(", spilled: %d bytes", spilled)
	}
	return append(plan.Explain(root, q.profile.lines), total), nil
}

func milliseconds(d time.Duration) string { return fmt.Sprintf("%.2f ms", d.Seconds()*1000) }

// profile is what EXPLAIN ANALYZE learns. A nil profile learns nothing.
type profile struct {
	nodes map[plan.Node]*nodeProfile
}

type nodeProfile struct {
	consumer    *nodeProfile
	rows, nanos atomic.Int64

	mu    sync.Mutex
	notes []note
}

// note is a line of detail whose counts the workers add up.
type note struct {
	label, format string
	counts        []int64
}

func (p *profile) add(node plan.Node, consumer *nodeProfile) {
	p.nodes[node] = &nodeProfile{consumer: consumer}
	for _, input := range node.Inputs() {
		p.add(input, p.nodes[node])
	}
}

// note adds counts to the node's line with that label. format has a %d for each.
func (p *profile) note(node plan.Node, label, format string, counts ...int64) {
	if p == nil {
		return
	}
	n := p.nodes[node]
	n.mu.Lock()
	defer n.mu.Unlock()
	i := slices.IndexFunc(n.notes, func(old note) bool { return old.label == label })
	if i < 0 {
		i, n.notes = len(n.notes), append(n.notes, note{label, format, make([]int64, len(counts))})
	}
	for k, count := range counts {
		n.notes[i].counts[k] += count
	}
}

func (p *profile) lines(node plan.Node) []string {
	n := p.nodes[node]
	lines := []string{fmt.Sprintf("rows: %d, time: %s", n.rows.Load(), milliseconds(time.Duration(n.nanos.Load())))}
	for _, note := range n.notes {
		counts := make([]any, len(note.counts))
		for i, count := range note.counts {
			counts[i] = count
		}
		lines = append(lines, note.label+": "+fmt.Sprintf(note.format, counts...))
	}
	return lines
}

// watch counts the rows that a node pushes into out, and charges the time in there to its consumer.
func (p *profile) watch(node plan.Node, out sink) sink {
	return func(w *worker) push {
		return watched(w, node, out, func(b *column.Batch) int { return b.Rows })
	}
}

func watched[T any](w *worker, node plan.Node, out func(*worker) func(T) error, rows func(T) int) func(T) error {
	if w.query.profile == nil {
		return out(w)
	}
	n := w.query.profile.nodes[node]
	defer w.clock.enter(w.clock.enter(n.consumer))
	emit := out(w)
	return func(item T) error {
		n.rows.Add(int64(rows(item)))
		defer w.clock.enter(w.clock.enter(n.consumer))
		return emit(item)
	}
}

// clock charges one worker's time to one node after another.
type clock struct {
	running bool
	owner   *nodeProfile
	since   time.Time
}

func (c *clock) start(p *profile, source plan.Node) {
	if c.running = p != nil; c.running {
		c.enter(p.nodes[source])
	}
}

// enter starts charging to a node, or to none, and returns the one before.
func (c *clock) enter(next *nodeProfile) *nodeProfile {
	if !c.running {
		return nil
	}
	previous, now := c.owner, time.Now()
	if previous != nil {
		previous.nanos.Add(int64(now.Sub(c.since)))
	}
	c.owner, c.since = next, now
	return previous
}

// charged returns hook, charged to the node that is being charged now.
func (c *clock) charged(hook func() error) func() error {
	if !c.running {
		return hook
	}
	owner := c.owner
	return func() error {
		defer c.enter(c.enter(owner))
		return hook()
	}
}
