package node

import (
	"runtime"
	"testing"

	"github.com/doric-db/doric/column/budget"
)

func TestSegmentsShrinkWithTheMemoryLimit(t *testing.T) {
	const configured = 200 << 20
	workers := int64(max(4, runtime.GOMAXPROCS(0)))
	for loads, want := range map[int64]int64{1 << 20: 8 << 20, workers * 20 << 20: 20 << 20, workers << 30: configured} {
		m := memory{loads: budget.New("loads", loads)}
		if got := m.segmentBytes(func() int64 { return configured })(); got != want {
			t.Errorf("with %d bytes for loads a segment has %d, want %d", loads, got, want)
		}
	}
}
