// Package compaction decides which rowsets of a tablet to merge, and merges them.
//
// A merge replaces consecutive rowsets by one that gives every query, and every
// later write, the same answer. It publishes nothing: the engine does that, and
// uses the merge's mapping to carry over the deletes that landed meanwhile.
package compaction

import (
	"cmp"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/rowset"
)

// Candidate is what Pick needs to know of a rowset.
type Candidate struct {
	Bytes, Rows, Deleted int64
	Runs                 int // The most segments that can hold one key.
	Format               rowset.Format
	Busy                 bool // A running compaction has it.
}

// Describe returns a view as a Candidate that is not busy.
func Describe(v rowset.View) Candidate {
	meta := v.Rowset.Meta()
	return Candidate{
		Bytes: meta.Bytes(), Rows: meta.Rows(), Deleted: v.Deletes.Count(),
		Runs: meta.Runs(), Format: meta.Format,
	}
}

// Policy tunes Pick. The zero value gives the defaults.
type Policy struct {
	MinRuns int // cumulative_compaction_min_deltas: 5.
	MaxRuns int // cumulative_compaction_max_deltas: 1000.
	// MaxBytes bounds the live bytes of a merge of several rowsets: 8 GiB.
	MaxBytes int64
	// Idle says that the tablet has had no write for a while, so nothing is gained by waiting for more.
	Idle bool
	// Hot says that writes come many times a second. Waiting for more then costs little
	// time, and wider merges rewrite each row less than half as often.
	Hot bool
}

const (
	// growth is how many times larger than its largest input a merge's output must be.
	// It bounds how often a byte is rewritten by the logarithm, to this base, of the tablet's size.
	growth = 4
	// Merges of under smallBytes have a high fixed cost, so they wait for smallRuns runs.
	smallBytes = 4 << 20
	smallRuns  = 32
	// A hot tablet merges hotWidth times as many files at once. Its inline rowsets do not
	// wait so long, or the metadata store would have to write them out before they went.
	hotWidth = 20
	// floorBytes makes all tiny rowsets one tier.
	floorBytes = 4 << 10
	// maxBytes bounds the disk and time that one merge of several rowsets takes.
	maxBytes = 8 << 30
	// baseBytes is the size from which a leading rowset counts as the tablet's base.
	baseBytes = 64 << 20
	// A rowset is rewritten for its own sake once one in deadShare of its rows is deleted.
	deadShare = 3
)

// Plan is a merge of the rowsets First to End-1.
type Plan struct {
	First, End int
	Base       bool // It reaches below the cumulative point.
	Score      int  // Its number of runs. Of several tablets, the highest should go first.
}

// Scores describes a tablet's backlog as Doris does. The rowsets before Point are its base.
type Scores struct{ Point, Base, Cumulative int }

// Score counts the runs on each side of the cumulative point.
func Score(rowsets []Candidate) (s Scores) {
	for i, c := range rowsets {
		if i == s.Point && c.Bytes >= baseBytes && c.Runs == 1 {
			s.Point++
			s.Base++
		} else {
			s.Cumulative += c.Runs
		}
	}
	return s
}

// Pick returns the merge that a tablet needs next, if any. Its rowsets are listed oldest first.
func Pick(rowsets []Candidate, policy Policy) (plan Plan, ok bool) {
	policy.MinRuns = max(2, cmp.Or(policy.MinRuns, 5))
	policy.MaxRuns = max(policy.MinRuns, cmp.Or(policy.MaxRuns, 1000))
	policy.MaxBytes = cmp.Or(policy.MaxBytes, maxBytes)
	for end := len(rowsets); end > 0 && !ok; end-- {
		plan, ok = policy.tier(rowsets[:end])
	}
	for i := 0; i < len(rowsets) && !ok; i++ {
		c := rowsets[i]
		wasteful := c.Deleted > 0 && c.Deleted*deadShare >= c.Rows && (policy.Idle || c.Bytes >= smallBytes)
		if !c.Busy && (wasteful || c.Format == rowset.AlphaFormat && policy.Idle) {
			plan, ok = Plan{First: i, End: i + 1, Score: c.Runs}, true
		}
	}
	plan.Base = ok && plan.First < Score(rowsets).Point
	return plan, ok
}

// tier returns the longest merge that ends with the last rowset and is worth its cost.
func (p Policy) tier(rowsets []Candidate) (plan Plan, ok bool) {
	var runs int
	var total, largest int64
	inline := true
	for first := len(rowsets) - 1; first >= 0 && !rowsets[first].Busy; first-- {
		c := rowsets[first]
		bytes := max(floorBytes, int64(float64(c.Bytes)*float64(c.Rows-c.Deleted)/float64(max(c.Rows, 1))))
		if runs > 0 && (runs+c.Runs > p.MaxRuns || total+bytes > p.MaxBytes) {
			break
		}
		runs, total, largest = runs+c.Runs, total+bytes, max(largest, bytes/int64(c.Runs))
		inline = inline && c.Format == rowset.InlineFormat
		enough, factor := p.MinRuns, min(growth, p.MinRuns-1)
		if p.Hot && !inline {
			enough, factor = enough*hotWidth, factor*hotWidth
		} else if !p.Idle && total < smallBytes {
			enough = max(enough, smallRuns)
		}
		if runs >= min(enough, p.MaxRuns) && total >= largest*int64(min(factor, p.MaxRuns-1)) {
			plan, ok = Plan{First: first, End: len(rowsets), Score: runs}, true
		}
	}
	return plan, ok
}

// Settled reports whether a full compaction would leave a tablet as it is.
func Settled(schema *column.Schema, views []rowset.View) bool {
	if len(views) != 1 {
		return len(views) == 0
	}
	meta := views[0].Rowset.Meta()
	return meta.Format == rowset.SegmentFormat && meta.SchemaVersion == schema.Version && !meta.Overlapping &&
		views[0].Deletes.Count() == 0 && (schema.Sequence != 0 || meta.Markers.Count() == 0)
}
