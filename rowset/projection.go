package rowset

import (
	"fmt"

	"github.com/doric-db/doric/column"
)

// storedTypes says which columns some rows were written with.
type storedTypes interface {
	Type(id column.ID) (column.Type, bool)
}

// projection presents a block, written under any schema, as a column.Block of the wanted columns.
type projection struct {
	columns  []column.Column
	wanted   []int // Positions in columns.
	ids      []column.ID
	bindings []binding
	epoch    uint64 // Bindings of an earlier epoch are out of date.

	types  storedTypes
	stored column.Block
	live   column.Mask
}

// binding says how to get one wanted column from the stored rows. It is made at
// first use, so a column that is never read costs nothing.
type binding struct {
	epoch uint64
	kind  bindingKind

	conversion *conversion
	defaultOf  *column.Column
	value      *column.Vector // The default.
	repeated   *column.Vector
}

type bindingKind uint8

const (
	asStored  bindingKind = iota
	relabeled             // In a wider type with the same values.
	converted
	absent
)

func firstPositions(n int) []int {
	positions := make([]int, n)
	for i := range positions {
		positions[i] = i
	}
	return positions
}

func (p *projection) project(columns []column.Column, wanted []int) {
	p.columns, p.wanted = columns, wanted
	p.ids, p.bindings = column.Sized(p.ids, len(wanted)), column.Sized(p.bindings, len(wanted))
	for i, position := range wanted {
		p.ids[i] = columns[position].ID
	}
	p.epoch++
}

func (p *projection) setTypes(types storedTypes) {
	p.types = types
	p.epoch++
}

func (p *projection) bind(col int) (b *binding, err error) {
	b = &p.bindings[col]
	if b.epoch == p.epoch {
		return b, nil
	}
	c := &p.columns[p.wanted[col]]
	switch from, present := p.types.Type(c.ID); {
	case !present:
		if b.kind = absent; b.defaultOf != c {
			b.defaultOf = nil
			if b.value, err = defaultValue(c); err != nil {
				return nil, err
			}
			b.defaultOf, b.repeated = c, column.NewVector(c.Type)
		}
	case from.Equal(c.Type):
		b.kind = asStored
	default:
		if b.kind = converted; keepsValues(&from, &c.Type) {
			b.kind = relabeled
		}
		if b.conversion == nil || !b.conversion.from.Equal(from) || !b.conversion.to.Equal(c.Type) {
			if b.conversion, err = newConversion(from, c); err != nil {
				return nil, err
			}
		}
	}
	b.epoch = p.epoch
	return b, nil
}

// Rows implements column.Block.
func (p *projection) Rows() int { return p.stored.Rows() }

// Live implements column.Block.
func (p *projection) Live() column.Mask { return p.live }

// Stats implements column.Block.
func (p *projection) Stats(col int) column.Stats {
	switch b, err := p.bind(col); {
	case err != nil || b.kind == converted: // Reading the column reports the error.
		return column.Stats{}
	case b.kind == absent:
		s := column.ComputeStats(b.value)
		s.Rows, s.Nulls = p.Rows(), s.Nulls*p.Rows()
		return s
	default:
		return p.stored.Stats(col)
	}
}

// Filter implements column.Block.
func (p *projection) Filter(col int, predicate *column.Predicate, mask column.Mask) error {
	b, err := p.bind(col)
	if err != nil {
		return err
	}
	if b.kind <= relabeled {
		return p.stored.Filter(col, predicate, mask)
	}
	v, err := p.read(col, nil, mask)
	if err == nil {
		predicate.Apply(v, mask)
	}
	return err
}

// Read implements column.Block.
func (p *projection) Read(col int, rows []uint32) (*column.Vector, error) {
	return p.read(col, rows, nil)
}

// ReadPart implements column.PartReader.
func (p *projection) ReadPart(col int, path []int, rows []uint32) (*column.Vector, error) {
	if b, err := p.bind(col); err == nil && b.kind == asStored {
		return column.ReadPart(p.stored, col, path, rows)
	}
	v, err := p.Read(col, rows)
	if err != nil {
		return nil, err
	}
	return v.Part(path), nil
}

// read fails on a value that does not convert only if its row is live and, given needed, in that too.
func (p *projection) read(col int, rows []uint32, needed column.Mask) (*column.Vector, error) {
	b, err := p.bind(col)
	if err != nil {
		return nil, err
	}
	if b.kind == absent {
		n := len(rows)
		if rows == nil {
			n = p.Rows()
		}
		b.repeated.Repeat(b.value, 0, n)
		return b.repeated, nil
	}
	v, err := p.stored.Read(col, rows)
	if err != nil || b.kind == asStored {
		return v, err
	}
	v, failures := b.conversion.convert(v)
	for _, f := range failures {
		if rows != nil {
			f.Row = int(rows[f.Row])
		}
		if (p.live == nil || p.live.Has(f.Row)) && (needed == nil || needed.Has(f.Row)) {
			return nil, fmt.Errorf("column %s: %w", p.columns[p.wanted[col]].Name, f.Err)
		}
	}
	return v, nil
}

// excluded reports whether the block's statistics prove that no row matches every hint.
func (p *projection) excluded(hints []column.ColumnPredicate) bool {
	for i := range hints {
		if stats := p.Stats(hints[i].Column); hints[i].Judge(&stats) == column.Never {
			return true
		}
	}
	return false
}
