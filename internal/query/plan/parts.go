package plan

import (
	"slices"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/query/expr"
)

// Each field of a relation's struct has a column number too, which no name stands for. Lowering
// puts it in place of the expression that takes the field out, so that a scan reads no other.

// part says what a column of a scan is: a field of the relation, or what path leads to in that.
type part struct {
	field int
	path  []int
}

// numberParts numbers the fields of the scan's structs, after the relation's own.
func (b *binder) numberParts(s *scan, fields int) {
	s.parts = make([]part, fields)
	for i := range s.parts {
		s.parts[i].field = i
	}
	for i := 0; i < len(s.parts); i++ {
		whole := b.columns[s.first+i]
		if whole.Type.Kind != column.Struct {
			continue
		}
		if b.firstParts == nil {
			b.firstParts = map[int]int{}
		}
		b.firstParts[whole.Column] = len(b.columns)
		for k, f := range whole.Type.Fields {
			b.newColumn(f.Type, whole.Name+"."+f.Name)
			s.parts = append(s.parts, part{s.parts[i].field, append(slices.Clip(s.parts[i].path), k)})
		}
	}
}

// partColumn returns the column that e is, or that a scan has for it; or nil.
func (b *binder) partColumn(e *expr.Expr) *expr.Expr {
	if e.Form == expr.ColumnForm {
		return e
	}
	if field, ok := e.StructField(); ok {
		if whole := b.partColumn(e.Args[0]); whole != nil && b.firstParts[whole.Column] > 0 {
			return b.columns[b.firstParts[whole.Column]+field]
		}
	}
	return nil
}

// partReader returns what rewrites an expression to read the fields that rows can produce on their own.
func (b *binder) partReader(rows operator) func(*expr.Expr) *expr.Expr {
	if len(b.firstParts) == 0 {
		return func(e *expr.Expr) *expr.Expr { return e }
	}
	available := rows.outputs()
	return func(e *expr.Expr) *expr.Expr {
		return e.Replace(func(e *expr.Expr) *expr.Expr {
			if c := b.partColumn(e); c != nil && available.has(c.Column) {
				return c
			}
			return nil
		})
	}
}
