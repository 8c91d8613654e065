package compaction

import (
	"slices"
	"testing"

	"github.com/doric-db/doric/rowset"
)

func sized(megabytes ...int64) (rowsets []Candidate) {
	for _, n := range megabytes {
		rowsets = append(rowsets, Candidate{Bytes: n << 20, Rows: 900, Runs: 1})
	}
	return rowsets
}

func TestPick(t *testing.T) {
	with := func(rowsets []Candidate, i int, change func(*Candidate)) []Candidate {
		change(&rowsets[i])
		return rowsets
	}
	for name, c := range map[string]struct {
		rowsets []Candidate
		idle    bool
		want    Plan
	}{
		"too few":                {rowsets: sized(9, 9, 9, 9)},
		"one tier":               {rowsets: sized(900, 9, 9, 9, 9, 9), want: Plan{First: 1, End: 6, Score: 5}},
		"behind a large load":    {rowsets: sized(9, 9, 9, 9, 9, 900), want: Plan{End: 5, Score: 5}},
		"base":                   {rowsets: sized(99, 99, 99, 99, 99), want: Plan{End: 5, Base: true, Score: 5}},
		"tiny ones wait":         {rowsets: sized(0, 0, 0, 0, 0, 0)},
		"but not when idle":      {rowsets: sized(0, 0, 0, 0, 0, 0), idle: true, want: Plan{End: 6, Score: 6}},
		"overlapping segments":   {rowsets: with(sized(900), 0, func(c *Candidate) { c.Runs = 20 }), want: Plan{End: 1, Score: 20}},
		"not across a busy one":  {rowsets: with(sized(9, 9, 9, 9, 9, 9), 2, func(c *Candidate) { c.Busy = true })},
		"mostly deleted":         {rowsets: with(sized(900, 9), 0, func(c *Candidate) { c.Deleted = 300 }), want: Plan{End: 1, Base: true, Score: 1}},
		"from Doris, given time": {rowsets: with(sized(1, 1), 1, func(c *Candidate) { c.Format = rowset.AlphaFormat }), idle: true, want: Plan{First: 1, End: 2, Score: 1}},
	} {
		if got, ok := Pick(c.rowsets, Policy{Idle: c.idle}); got != c.want || ok != (c.want != Plan{}) {
			t.Errorf("%s: got %+v, %v; want %+v", name, got, ok, c.want)
		}
	}
}

func TestStreamOfTinyLoadsIsCheapToKeepLevel(t *testing.T) {
	const size = 10 << 10
	for _, c := range []struct {
		policy             Policy
		loads, step        int
		rowsets, rewritten int64
	}{
		{Policy{}, 100_000, 1, 64, 7},
		{Policy{Hot: true}, 900_000, 32, 250, 3}, // Ten minutes of 1,500 a second.
	} {
		var rowsets []Candidate
		var rewritten, most int64
		for range c.loads / c.step {
			rowsets = append(rowsets, slices.Repeat([]Candidate{{Bytes: size, Rows: 100, Runs: 1, Format: rowset.InlineFormat}}, c.step)...)
			most = max(most, int64(len(rowsets)))
			if plan, ok := Pick(rowsets, c.policy); ok {
				merged := Candidate{Runs: 1}
				for _, c := range rowsets[plan.First:plan.End] {
					merged.Bytes, merged.Rows = merged.Bytes+c.Bytes, merged.Rows+c.Rows
				}
				rowsets, rewritten = slices.Replace(rowsets, plan.First, plan.End, merged), rewritten+merged.Bytes
			}
		}
		amplification := float64(rewritten) / float64(c.loads*size)
		t.Logf("%+v: at most %d rowsets; each byte rewritten %.1f times", c.policy, most, amplification)
		if most > c.rowsets || amplification > float64(c.rewritten) {
			t.Fail()
		}
	}
}
