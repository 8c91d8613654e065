package engine

import (
	"slices"
	"testing"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/rowset"
)

func TestTabletThatNeedsALongMergeIsOfferedAShortOneToo(t *testing.T) {
	n := newNode(t, Options{Manual: true})
	s := n.create(pairs("t", column.DuplicateKeys, 1)).current.Load()
	tb := &tablet{upkeep: s.tablets[0].upkeep}
	for _, bytes := range slices.Concat(slices.Repeat([]int64{longMergeBytes}, 5), slices.Repeat([]int64{100 << 10}, 40)) {
		described := &rowset.Meta{Segments: []rowset.SegmentMeta{{Rows: 100, Bytes: bytes}}}
		tb.views, tb.spans = append(tb.views, rowset.View{Rowset: n.rowsets.Open(described)}), append(tb.spans, span{})
	}
	plans := n.compactor.plansLocked(s, tb)
	if len(plans) != 2 || plans[0].first != 0 || !plans[0].long() || plans[1].first != 5 || plans[1].end != 45 || plans[1].long() {
		t.Errorf("got %+v", plans)
	}
}
