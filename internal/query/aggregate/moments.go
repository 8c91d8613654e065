package aggregate

import (
	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/simd"
	"github.com/doric-db/doric/internal/query/memory"
)

// moments keeps the count, mean and sum of squared deviations, which lose no
// precision however far the values lie from zero.
type moments [3]single

func newMoments() fold {
	m := new(moments)
	for i := range m {
		m[i].v.Type = double
	}
	return m
}

func (m *moments) size() int { return len(m) * m[0].size() }
func (m *moments) free()     { memory.Free(m.appendState(nil)...) }

func (m *moments) resize(n int) {
	for i := range m {
		m[i].resize(n)
	}
}

func (m *moments) appendState(dst []*column.Vector) []*column.Vector {
	return append(dst, &m[0].v, &m[1].v, &m[2].v)
}

func (m *moments) add(g *Groups, args []*column.Vector) {
	v := args[0]
	if len(g.Ends) > 0 && len(v.Nulls) == 0 {
		g.runs(func(group uint32, lo, hi int) {
			mean, squares := simd.SumFloats(v.Floats[lo:hi])/float64(hi-lo), 0.0
			for _, x := range v.Floats[lo:hi] {
				squares += (x - mean) * (x - mean)
			}
			m.combine(group, float64(hi-lo), mean, squares)
		})
		return
	}
	if len(v.Nulls) == 0 && 4*len(m[0].v.Floats) < len(v.Floats) {
		m.addToFewGroups(g.IDs, v.Floats)
		return
	}
	for i, id := range g.perRow() {
		if !v.IsNull(i) {
			m.combine(id, 1, v.Floats[i], 0)
		}
	}
}

// addToFewGroups finds the batch's own moments in two passes, which divide once for each group and not for each row.
func (m *moments) addToFewGroups(ids []uint32, values []float64) {
	n := len(m[0].v.Floats)
	var counts []int64
	var buffer []float64
	defer memory.Put(&counts)
	defer memory.Put(&buffer)
	memory.Zeroed(&buffer, 2*n+len(values))
	means, squares, gaps := buffer[:n], buffer[n:2*n], buffer[2*n:]
	simd.CountAt(memory.Zeroed(&counts, n), ids)
	simd.AddAt(means, ids, values)
	for group, count := range counts {
		means[group] /= float64(count)
	}
	for i, x := range values {
		gap := x - means[ids[i]]
		gaps[i] = gap * gap
	}
	simd.AddAt(squares, ids, gaps)
	for group, count := range counts {
		if count > 0 {
			m.combine(uint32(group), float64(count), means[group], squares[group])
		}
	}
}

func (m *moments) combine(group uint32, count, mean, squares float64) {
	before := m[0].v.Floats[group]
	gap := mean - m[1].v.Floats[group]
	step := gap * (count / (before + count))
	m[0].v.Floats[group] += count
	m[1].v.Floats[group] += step
	m[2].v.Floats[group] += squares + before*gap*step
}

func (m *moments) merge(ids []uint32, state []*column.Vector) {
	for i, id := range ids {
		if count := state[0].Floats[i]; count > 0 {
			m.combine(id, count, state[1].Floats[i], state[2].Floats[i])
		}
	}
}
