package load

import (
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/doric-db/doric/internal/format/input"
	"github.com/doric-db/doric/internal/query/sql"
)

// Ordered reports whether later rows win over earlier ones, so that inputs must be read one at a time.
func (l *Load) Ordered() bool { return l.txn.Ordered() }

// OpenWith is Open for an input that has clauses of its own: the columns, filters, merge type and
// sequence of spec. The constants are columns that the input lacks and that the others may use.
func (l *Load) OpenWith(spec Spec, constants []sql.Assignment, source io.Reader, format input.Spec) (Input, error) {
	own, err := l.layoutOf(spec, constants)
	if err != nil {
		return Input{}, err
	}
	format.Memory = l.loader.options.ReadMemory
	return own.open(source, format, listsFields(spec.Columns))
}

// Check returns the error that OpenWith would give for the clauses, whatever the input.
func (l *Load) Check(spec Spec, constants []sql.Assignment) error {
	own, err := l.layoutOf(spec, constants)
	if err == nil {
		_, err = own.plan(own.fields, ByPosition, true)
	}
	return err
}

func listsFields(columns []sql.Assignment) bool {
	return slices.ContainsFunc(columns, func(a sql.Assignment) bool { return a.Value == nil })
}

func (l *Load) layoutOf(spec Spec, constants []sql.Assignment) (*layout, error) {
	var fields []sql.Assignment
	if !listsFields(spec.Columns) && len(spec.Columns)+len(constants) > 0 {
		for _, c := range l.layout.schema.Visible() {
			if !slices.ContainsFunc(constants, func(a sql.Assignment) bool { return strings.EqualFold(a.Column, c.Name) }) {
				fields = append(fields, sql.Assignment{Column: c.Name})
			}
		}
	}
	spec.Columns, spec.Env = slices.Concat(fields, constants, spec.Columns), l.spec.Env
	if err := spec.check(); err != nil {
		return nil, err
	}
	own, err := newLayout(&spec, l.layout.schema)
	if err == nil && !slices.Equal(own.positions, l.layout.positions) {
		return nil, errDifferentColumns
	}
	return own, err
}

var errDifferentColumns = errors.New("every input of a partial update must give the same columns")
