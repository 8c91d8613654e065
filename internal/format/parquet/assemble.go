package parquet

import (
	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/format/columnar"
)

// assembler builds the vector of one node from the levels and values of the leaves below it.
type assembler struct {
	*node
	parts  []*assembler
	source *chunkReader // The first leaf below. Any of them has the levels that shape this node.
	vector *column.Vector
	nulls  []bool
}

func newAssembler(n *node, window columnar.Window) *assembler {
	a := &assembler{node: n}
	if n.leaf != nil {
		a.source = newChunkReader(n.leaf, window)
		return a
	}
	for _, child := range n.children {
		a.parts = append(a.parts, newAssembler(child, window))
	}
	a.source, a.vector = a.parts[0].source, column.NewVector(n.Type)
	return a
}

func (a *assembler) start(g *rowGroup) error {
	if a.leaf != nil {
		return a.source.start(g)
	}
	for _, part := range a.parts {
		if err := part.start(g); err != nil {
			return err
		}
	}
	return nil
}

func (a *assembler) read(rows columnar.Range) (*column.Vector, error) {
	if a.leaf != nil {
		return a.readLeaf(rows)
	}
	v := a.vector
	for i, part := range a.parts {
		child, err := part.read(rows)
		if err != nil {
			return nil, err
		}
		v.Children[i] = child
	}
	v.Nulls = a.findNulls()
	partRows := len(v.Nulls)
	if v.Type.Kind != column.Struct {
		partRows = a.findSpans()
	} else if len(v.Nulls) == 0 {
		partRows = v.Children[0].Len()
	}
	for _, child := range v.Children {
		if child.Len() != partRows || v.Type.Kind == column.Struct && !covers(child, v.Nulls) {
			return nil, errBadLevels
		}
	}
	return v, nil
}

// covers reports whether a field is NULL wherever its struct is.
func covers(field *column.Vector, nulls []bool) bool {
	for i, null := range nulls {
		if null && !field.IsNull(i) {
			return false
		}
	}
	return true
}

func (a *assembler) readLeaf(rows columnar.Range) (*column.Vector, error) {
	r := a.source
	if err := r.read(rows); err != nil {
		return nil, err
	}
	if r.rebuild != nil && r.raw.Dict != nil {
		if err := r.dictionary.holdCopies(0, r.raw.Codes); err != nil {
			return nil, err
		}
	}
	v, err := r.refine(r.raw, r.scratch)
	if err != nil {
		return nil, err
	}
	if v.Len() < len(r.defs) {
		if nulls := a.findNulls(); len(nulls) > v.Len() {
			columnar.Spread(v, nulls)
		} else if len(nulls) > 0 && len(nulls) < v.Len() {
			return nil, errBadLevels
		}
	}
	return v, nil
}

// findNulls returns whether each row of the node is NULL, or nothing if none can be.
func (a *assembler) findNulls() []bool {
	if a.def == a.rowDef {
		return nil
	}
	reps, defs := a.source.reps, a.source.defs
	nulls, at := column.Sized(a.nulls, len(defs)), a.scope
	a.nulls = nulls
	if len(reps) == 0 {
		for i, def := range defs {
			nulls[i] = def < at.def
		}
		return nulls
	}
	n := 0
	for i, def := range defs {
		nulls[n] = def < at.def
		if a.leaf != nil && def >= at.rowDef || at.startsRow(reps[i], def) {
			n++
		}
	}
	return nulls[:n]
}

func (s scope) startsRow(rep, def level) bool { return rep <= s.rep && def >= s.rowDef }

// findSpans finds the elements of each list, and returns how many there are in all, or -1 if the levels are wrong.
func (a *assembler) findSpans() int {
	reps, defs := a.source.reps, a.source.defs
	list, element := a.scope, a.parts[0].scope
	spans, n := a.vector.Spans[:0], uint32(0)
	open := false // Whether the last list may have more elements.
	for i, def := range defs {
		if reps[i] <= list.rep {
			if open = def >= element.rowDef; def >= list.rowDef {
				spans = append(spans, column.Span{Start: n, End: n})
			}
		}
		if element.startsRow(reps[i], def) {
			if !open {
				return -1
			}
			n++
			spans[len(spans)-1].End = n
		}
	}
	a.vector.Spans = spans
	return int(n)
}
