package upgrade

import (
	"cmp"
	"fmt"
	"slices"
)

// deltas returns the published deltas, in whichever form the header lists them.
func (h *header) deltas() []delta {
	if len(h.Deltas) > 0 {
		return h.Deltas
	}
	var deltas []delta
	for _, v := range h.Versions {
		v.ID = -1
		deltas = append(deltas, delta{v.Start, v.End, v.Hash, []group{v.group}})
	}
	return deltas
}

// versionPath returns the fewest deltas that cover each version from 0 to the newest exactly once, as Doris reads them.
func versionPath(deltas []delta) ([]delta, error) {
	type route struct {
		steps int
		last  delta
	}
	routes, newest, reached := map[int64]route{0: {}}, int64(0), int64(0) // By the version that comes next.
	for _, d := range slices.SortedStableFunc(slices.Values(deltas), func(a, b delta) int { return cmp.Compare(a.Start, b.Start) }) {
		if d.Start < 0 || d.End < d.Start || d.End+1 < 0 {
			return nil, fmt.Errorf("its header lists the versions %d to %d", d.Start, d.End)
		}
		newest = max(newest, d.End)
		from, ok := routes[d.Start]
		if to, known := routes[d.End+1]; ok && (!known || from.steps+1 < to.steps) {
			routes[d.End+1], reached = route{from.steps + 1, d}, max(reached, d.End+1)
		}
	}
	if reached <= newest {
		return nil, fmt.Errorf("version %d is missing, though the newest is %d", reached, newest)
	}
	path := make([]delta, routes[reached].steps)
	for i := range slices.Backward(path) {
		path[i] = routes[reached].last
		reached = path[i].Start
	}
	return path, nil
}

// hasFiles is false for a group that is marked empty or has no rows.
func (g group) hasFiles() bool { return !g.Empty && (g.Rows == nil || *g.Rows > 0) }

// stems returns the names that a segment's files may have, without their suffix, the likelier first.
func (g group) stems(prefix string, segment int64) []string {
	grouped, plain := fmt.Sprintf("%s_%d_%d", prefix, g.ID, segment), fmt.Sprintf("%s_%d", prefix, segment)
	switch g.ID {
	case -1:
		return []string{plain}
	case 0:
		return []string{grouped, plain}
	default:
		return []string{grouped}
	}
}

func (d delta) prefix(tablet int64) string {
	return fmt.Sprintf("%d_%d_%d_%d", tablet, d.Start, d.End, d.Hash)
}

func (p pendingLoad) prefix() string { return fmt.Sprintf("%s/%d", pendingDir, p.Txn) }

func (p pendingLoad) groups() []group {
	groups := make([]group, len(p.Groups))
	for i, g := range p.Groups {
		groups[i] = group{ID: g.PendingID, Segments: g.Segments, Empty: g.Empty}
	}
	return groups
}
