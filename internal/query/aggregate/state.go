package aggregate

import (
	"github.com/doric-db/doric/column"
)

// A fold keeps some columns of state with a row for each group.
type fold interface {
	// resize adds empty groups until there are n.
	resize(n int)
	add(g *Groups, args []*column.Vector)
	// appendState lends the state. A BIGINT column that would be all zero may be nil.
	appendState(dst []*column.Vector) []*column.Vector
	// merge folds each row of a state into the group that ids names.
	merge(ids []uint32, state []*column.Vector)
	size() int
	// free drops every group and gives up the buffers.
	free()
}

// A summarizer is a fold of one argument that can take a whole block from its statistics.
type summarizer interface {
	summarizes(s *column.Stats) bool
	addSummary(group uint32, s *column.Stats)
}

// State holds the folds of one lane for some groups, numbered from 0.
type State struct {
	lane    *Lane
	folds   []fold
	groups  int
	args    []*column.Vector
	columns []*column.Vector
}

// NewState returns a state with no group.
func (l *Lane) NewState() *State {
	s := &State{lane: l, folds: make([]fold, len(l.folds))}
	for i, spec := range l.folds {
		s.folds[i] = spec.create()
	}
	return s
}

// Resize adds empty groups until there are n.
func (s *State) Resize(n int) {
	s.groups = n
	for _, f := range s.folds {
		f.resize(n)
	}
}

// Summarizes reports whether a block's statistics of one of the lane's Args can stand in for its values.
func (s *State) Summarizes(arg int, stats *column.Stats) bool {
	for i, spec := range s.lane.folds {
		for _, used := range spec.args {
			if f, can := s.folds[i].(summarizer); used == arg && (!can || len(spec.args) > 1 || !f.summarizes(stats)) {
				return false
			}
		}
	}
	return true
}

// Add folds in a batch of the lane's Args. If the rows are a single run, an
// argument may be nil where Summarizes allows its entry of stats instead.
func (s *State) Add(g *Groups, args []*column.Vector, stats []column.Stats) {
	g.striped = g.striped[:0]
	for i, spec := range s.lane.folds {
		s.args = s.args[:0]
		for _, arg := range spec.args {
			s.args = append(s.args, args[arg])
		}
		if len(s.args) == 1 && s.args[0] == nil {
			s.folds[i].(summarizer).addSummary(g.IDs[0], &stats[spec.args[0]])
		} else {
			s.folds[i].add(g, s.args)
		}
	}
}

// Columns lends the state, in the lane's StateTypes. A BIGINT column that would be all zero may be nil.
func (s *State) Columns() []*column.Vector {
	s.columns = s.columns[:0]
	for _, f := range s.folds {
		s.columns = f.appendState(s.columns)
	}
	return s.columns
}

// Merge folds each row of columns, which came from Columns, into the group that ids names.
func (s *State) Merge(ids []uint32, columns []*column.Vector) {
	if len(ids) == 0 {
		return
	}
	for i, spec := range s.lane.folds {
		s.folds[i].merge(ids, columns[spec.start:spec.end])
	}
}

// Size returns the bytes that the state takes.
func (s *State) Size() (size int) {
	for _, f := range s.folds {
		size += f.size()
	}
	return size
}

// Free drops every group and gives up the buffers. The state may be used again.
func (s *State) Free() {
	s.groups = 0
	for _, f := range s.folds {
		f.free()
	}
}
