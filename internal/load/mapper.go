package load

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/format"
	"github.com/doric-db/doric/internal/query/expr"
)

var (
	errNull      = errors.New("it is NOT NULL, but the value is NULL or missing")
	errNullEmpty = errors.New("it is NOT NULL, but the value is NULL or empty")
)

const maxPooledRows = 2048

// mapper follows a recipe for one goroutine.
type mapper struct {
	*recipe
	steps                    []step
	preceding, where, delete *evaluator

	wide    column.Batch // The fields, then the columns.
	columns column.Batch
	kept    *column.Batch
	signs   column.Vector
	// live holds the rows of the batch that are neither bad nor unselected, and rows lists them at the end.
	live column.Mask
	rows []uint32

	bad                 []badRow
	unselected, coerced int
}

// step makes one column.
type step struct {
	from, to  column.Type
	value     *evaluator // Nil if the column is a field as it is.
	converter *column.Converter
	cutter    *column.Converter // For text that is too long in a lenient load.
	filled    *column.Vector    // The column with defaults in place of absent values.
	view      column.Vector
	timed     bool // It may hold times that no parser has checked.
}

type badRow struct {
	row int
	err error
}

// mappers keeps converters from load to load. Most loads are like the last, and making
// them would take a small one longer than converting its rows.
var mappers = sync.Pool{New: func() any { return new(mapper) }}

func newMapper(r *recipe) (*mapper, error) {
	m := mappers.Get().(*mapper)
	if m.recipe == nil || m.options != r.options || m.lenient != r.lenient || len(m.steps) != len(r.targets) {
		m.steps = make([]step, len(r.targets))
	}
	m.recipe, m.kept = r, nil
	m.preceding, m.where, m.delete = newEvaluator(r.preceding), newEvaluator(r.where), newEvaluator(r.delete)
	m.wide.Columns = column.Sized(m.wide.Columns, len(r.fields)+len(r.targets))
	m.columns.Columns = m.wide.Columns[len(r.fields):]
	for i := range r.targets {
		t, s := &r.targets[i], &m.steps[i]
		if s.converter == nil || !s.from.Equal(t.value.Type) || !s.to.Equal(t.Type) {
			if err := s.prepare(t.value.Type, t.Type, r); err != nil {
				return nil, fmt.Errorf("column %s: %w", t.Name, err)
			}
		}
		if s.value = nil; t.value.Form != expr.ColumnForm {
			s.value = newEvaluator(t.value)
		}
	}
	return m, nil
}

func (s *step) prepare(from, to column.Type, r *recipe) (err error) {
	*s = step{from: from, to: to, timed: holdsTimes(from)}
	options := r.options
	if s.converter, err = column.NewConverter(from, to, options); err == nil && r.lenient && to.Kind.IsText() {
		options.CutText = true
		s.cutter, err = column.NewConverter(from, to, options)
	}
	return err
}

// release ends the use of m. One that has held large batches is not worth what it keeps alive.
func (m *mapper) release() {
	if cap(m.live) <= maxPooledRows/64 {
		mappers.Put(m)
	}
}

// apply returns the rows to write, and leaves in m what became of the others.
func (m *mapper) apply(b *format.Batch) *column.Batch {
	m.bad, m.unselected, m.coerced = m.bad[:0], 0, 0
	m.wide.Rows, m.columns.Rows, m.live = b.Rows, b.Rows, m.live.Fill(b.Rows)
	copy(m.wide.Columns, b.Columns)
	m.narrow(m.preceding, "the preceding filter")
	for i := range m.targets {
		m.columns.Columns[i] = m.convert(i, b)
	}
	m.narrow(m.where, "where")
	if m.delete != nil {
		m.markDeletes()
	}
	for i := range m.targets {
		if v := m.columns.Columns[i]; !m.targets[i].Nullable && len(v.Nulls) > 0 {
			m.columns.Columns[i] = m.requireValues(i, v)
		}
	}
	slices.SortFunc(m.bad, func(a, b badRow) int { return a.row - b.row })
	if m.rows = m.rows[:0]; len(m.bad)+m.unselected == 0 {
		return &m.columns
	}
	if m.kept == nil {
		m.kept = column.NewBatch(m.columns.Types())
	}
	m.rows = m.live.AppendRows(m.rows)
	m.kept.Gather(&m.columns, m.rows)
	return m.kept
}

// sourceRow returns the row of the input batch that became a row of apply's result.
func (m *mapper) sourceRow(row int) int {
	if len(m.rows) == 0 {
		return row
	}
	return int(m.rows[row])
}

// reject makes a row bad, unless it has been set aside already.
func (m *mapper) reject(row int, what string, err error) {
	if m.live.Has(row) {
		m.live.Remove(row)
		m.bad = append(m.bad, badRow{row, fmt.Errorf("%s: %w", what, err)})
	}
}

func (m *mapper) evaluate(e *evaluator, what string) *column.Vector {
	v, failures := e.evaluate(&m.wide)
	for _, f := range failures {
		m.reject(f.Row, what, f.Err)
	}
	return v
}

func (m *mapper) narrow(condition *evaluator, what string) {
	if condition == nil {
		return
	}
	for row, x := range m.evaluate(condition, what).Ints {
		if x == 0 && m.live.Has(row) {
			m.live.Remove(row)
			m.unselected++
		}
	}
}

func (m *mapper) markDeletes() {
	sign := &m.signs
	sign.Type, sign.Ints = m.targets[m.sign].Type, append(sign.Ints[:0], m.evaluate(m.delete, "delete").Ints...)
	m.columns.Columns[m.sign] = sign
}

func (m *mapper) convert(i int, b *format.Batch) *column.Vector {
	t, s := &m.targets[i], &m.steps[i]
	var source *column.Vector
	var absent []bool
	if s.value != nil {
		source = m.evaluate(s.value, "column "+t.Name)
	} else if source = b.Columns[t.value.Column]; len(b.Absent) > 0 {
		absent = b.Absent[t.value.Column]
	}
	v, failures := s.converter.Convert(source)
	for _, f := range failures {
		if m.lenient && (t.Nullable || s.cutter != nil) && m.live.Has(f.Row) {
			m.coerced++
		} else {
			m.reject(f.Row, "column "+t.Name, f.Err)
		}
	}
	if s.timed {
		m.checkTimes(t, v)
	}
	if len(failures) > 0 && s.cutter != nil {
		v, _ = s.cutter.Convert(source)
	}
	if t.fallback == nil || len(absent) == 0 {
		return v
	}
	if s.filled == nil {
		s.filled = column.NewVector(t.Type)
	}
	filled := s.filled
	filled.Reset()
	for row, missing := range absent {
		if missing {
			filled.AppendRow(t.fallback, 0)
		} else {
			filled.AppendRow(v, row)
		}
	}
	return filled
}

// requireValues enforces NOT NULL, and returns v without NULLs. A row that deletes its key
// needs no other values, and a delete sign that is NULL means that the row stays.
func (m *mapper) requireValues(i int, v *column.Vector) *column.Vector {
	t := &m.targets[i]
	for row, null := range v.Nulls {
		switch {
		case !null, i == m.sign:
		case !t.identifies && m.sign >= 0 && m.columns.Columns[m.sign].Ints[row] != 0:
		case m.options.EmptyIsNull && !t.Type.Kind.IsText():
			m.reject(row, "column "+t.Name, errNullEmpty)
		default:
			m.reject(row, "column "+t.Name, errNull)
		}
	}
	view := &m.steps[i].view
	*view = *v
	view.Nulls = nil
	return view
}
