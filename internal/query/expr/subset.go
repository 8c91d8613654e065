package expr

import "github.com/doric-db/doric/column"

// subset evaluates an expression for only some rows of a batch.
//
// A cheap expression is first tried on all rows, which needs no copying and no
// branch. If that fails, the error may belong to a row that was set aside, so
// the wanted rows are gathered and tried alone.
type subset struct {
	columns  []int
	batch    column.Batch
	gathered []*column.Vector
	read     column.Batch // What NarrowBlock has read.
	kept     column.Mask
	rows     []uint32
	places   []uint32
	joined   *column.Vector // The results of a batch that was cut into parts.
	spread   *column.Vector
	careful  bool // Trying all rows has failed once.
}

func (ev *Evaluator) subsetter() *subset {
	if ev.subset == nil {
		s := &subset{columns: Columns(ev.expr), spread: column.NewVector(ev.expr.Type), joined: column.NewVector(ev.expr.Type)}
		if n := len(s.columns); n > 0 {
			s.batch.Columns = make([]*column.Vector, s.columns[n-1]+1)
		}
		ev.subset = s
	}
	return ev.subset
}

// worthGathering reports whether skipping the rows outside mask saves more than gathering the others costs.
func (ev *Evaluator) worthGathering(rows int, mask column.Mask) bool {
	const costOfGathering = 6
	wanted := mask.Count()
	return wanted < rows && (ev.subset != nil && ev.subset.careful || (rows-wanted)*ev.cost > wanted*costOfGathering+rows)
}

// gather returns the rows of the batch that are in mask, and lists them in s.rows.
func (s *subset) gather(in *column.Batch, mask column.Mask) *column.Batch {
	s.rows = mask.AppendRows(s.rows[:0])
	s.batch.Rows = len(s.rows)
	for i, c := range s.columns {
		if i == len(s.gathered) {
			s.gathered = append(s.gathered, column.NewVector(in.Columns[c].Type))
		}
		s.gathered[i].Gather(in.Columns[c], s.rows)
		s.batch.Columns[c] = s.gathered[i]
	}
	return &s.batch
}

// evalOn is Eval where only the rows in mask, at least one, need be right.
func (ev *Evaluator) evalOn(in *column.Batch, mask column.Mask) (*column.Vector, error) {
	if !ev.worthGathering(in.Rows, mask) {
		v, err := ev.Eval(in)
		if err == nil || mask.Count() == in.Rows {
			return v, err
		}
		ev.subsetter().careful = true
	}
	s := ev.subsetter()
	v, err := ev.Eval(s.gather(in, mask))
	if err != nil {
		return nil, err
	}
	if v.Type.Kind.IsNested() {
		s.spread.Reset()
		for i, next := 0, 0; i < in.Rows; i++ {
			if mask.Has(i) {
				s.spread.AppendRow(v, next)
				next++
			} else {
				s.spread.AppendNull()
			}
		}
		return s.spread, nil
	}
	s.places = column.Sized(s.places, in.Rows)
	clear(s.places)
	for place, row := range s.rows {
		s.places[row] = uint32(place)
	}
	s.spread.Gather(v, s.places)
	return s.spread, nil
}

func (ev *Evaluator) mustCut(in *column.Batch) bool {
	return in.Rows > ev.mostRows && ev.mostRows < column.BlockRows
}

// inParts visits the batch mostRows at a time.
func (ev *Evaluator) inParts(in *column.Batch, visit func(part *column.Batch, first int) error) error {
	s := ev.subsetter()
	part := &column.Batch{Columns: make([]*column.Vector, len(s.batch.Columns))}
	for first := 0; first < in.Rows; first += part.Rows {
		part.Rows = min(ev.mostRows, in.Rows-first)
		for _, c := range s.columns {
			part.Columns[c] = in.Columns[c].Slice(first, first+part.Rows)
		}
		if err := visit(part, first); err != nil {
			return err
		}
	}
	return nil
}
