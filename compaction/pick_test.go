package compaction

import (
	"slices"
	"testing"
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
		"from Doris, given time": {rowsets: with(sized(1, 1), 1, func(c *Candidate) { c.Legacy = true }), idle: true, want: Plan{First: 1, End: 2, Score: 1}},
	} {
		if got, ok := Pick(c.rowsets, Policy{Idle: c.idle}); got != c.want || ok != (c.want != Plan{}) {
			t.Errorf("%s: got %+v, %v; want %+v", name, got, ok, c.want)
		}
	}
}

func TestStreamOfTinyLoadsIsCheapToKeepLevel(t *testing.T) {
	const loads, size = 100_000, 10 << 10
	var rowsets []Candidate
	var rewritten int64
	most := 0
	for range loads {
		rowsets = append(rowsets, Candidate{Bytes: size, Rows: 100, Runs: 1})
		most = max(most, len(rowsets))
		if plan, ok := Pick(rowsets, Policy{}); ok {
			merged := Candidate{Runs: 1}
			for _, c := range rowsets[plan.First:plan.End] {
				merged.Bytes, merged.Rows = merged.Bytes+c.Bytes, merged.Rows+c.Rows
			}
			rowsets, rewritten = slices.Replace(rowsets, plan.First, plan.End, merged), rewritten+merged.Bytes
		}
	}
	amplification := float64(rewritten) / (loads * size)
	if t.Logf("at most %d rowsets; each byte rewritten %.1f times", most, amplification); most > 64 || amplification > 7 {
		t.Fail()
	}
}
