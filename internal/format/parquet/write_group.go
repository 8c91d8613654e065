package parquet

import (
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/format/columnar"
)

// GroupRows is the usual size of a row group that is written.
const GroupRows = 16 * column.BlockRows

// Group is one encoded row group, and the buffers for making the next. It serves one goroutine.
type Group struct {
	*Encoding
	rows   int64
	data   []byte
	chunks []outputChunk

	entries, spare     entries
	dictionary         dictionaryWriter
	gathered           []*column.Vector // By leaf.
	uncoded            column.Vector
	plain, packed, own []byte // Of a page, the same compressed, and the data pages of a chunk.
}

// outputChunk describes one leaf of a group. Its offsets count from the group's start until that is appended.
type outputChunk struct {
	chunk
	leaf  *outputLeaf
	coded bool
	size  int64
	pages []outputPage
}

type outputPage struct {
	pageLocation
	statistics
	size    int
	allNull bool
}

// NewGroup returns an empty group.
func (e *Encoding) NewGroup() *Group {
	return &Group{Encoding: e, gathered: make([]*column.Vector, len(e.leaves))}
}

// Encode makes g the rows of b, and keeps nothing of b.
func (g *Group) Encode(b *column.Batch) error {
	g.rows, g.data, g.chunks = int64(b.Rows), g.data[:0], nil
	for _, v := range b.Columns {
		if err := eachWay(nil, v, false, g.addChunk); err != nil {
			return err
		}
	}
	return nil
}

func (g *Group) addChunk(way []step) (err error) {
	index, all := len(g.chunks), way[len(way)-1].Vector
	l := &g.leaves[index]
	if g.gathered[index] == nil {
		g.gathered[index] = column.NewVector(all.Type)
	}
	c := outputChunk{leaf: l}
	var whole bounds
	var stored column.Type
	var nulls int64
	g.own = g.own[:0]
	g.dictionary.start(l, all)
	for lo, e := 0, &g.entries; lo < int(g.rows); lo += column.BlockRows {
		e.follow(way, lo, min(lo+column.BlockRows, int(g.rows)), &g.spare)
		g.gathered[index].Gather(all, e.rows)
		v := l.physicalValues(g.gathered[index].Uncoded(&g.uncoded))
		p := page{kind: pageData, values: len(e.defs), encoding: g.encodePage(l, v)}
		start, b, absent := len(g.own), boundsOf(v), int64(len(e.defs)-len(e.rows))
		if g.own, err = g.appendPage(g.own, &p, &c); err != nil {
			return err
		}
		c.pages = append(c.pages, outputPage{pageLocation{int64(start), int64(lo)}, l.statistics(b, absent, v.Type), len(g.own) - start, !b.found})
		c.values, nulls, stored = c.values+int64(p.values), nulls+absent, v.Type
		whole.add(b)
	}
	c.stats, c.dictStart = l.statistics(whole, nulls, stored), int64(len(g.data))
	if c.coded = g.dictionary.size > 0; c.coded {
		g.plain = l.appendPlain(g.plain[:0], g.dictionary.entries(stored))
		g.data, err = g.appendPage(g.data, &page{kind: pageDictionary, values: g.dictionary.size}, &c)
	}
	c.dataStart, g.data = int64(len(g.data)), append(g.data, g.own...)
	c.size = int64(len(g.data)) - c.dictStart
	g.chunks = append(g.chunks, c)
	return err
}

// encodePage leaves the current entries and their values in g.plain, and returns the encoding.
func (g *Group) encodePage(l *outputLeaf, v *column.Vector) int {
	g.plain = appendLevels(appendLevels(g.plain[:0], g.entries.reps, l.rep), g.entries.defs, l.def)
	if v.Len() > 0 {
		var coded bool
		if g.plain, coded = g.dictionary.appendCodes(g.plain, v); coded {
			return encodingDictionary
		}
	}
	g.plain = l.appendPlain(g.plain, v)
	return encodingPlain
}

// appendPage appends g.plain, compressed, after its header.
func (g *Group) appendPage(dst []byte, p *page, c *outputChunk) ([]byte, error) {
	if len(g.plain) > maxPageBytes {
		return dst, fmt.Errorf("column %s: %w", c.leaf.path[0], columnar.ErrLargeBlock)
	}
	g.packed = slices.Grow(g.packed[:0], int(g.codec.CompressBound(int64(len(g.plain)))))
	body, t := g.compress(g.packed[:cap(g.packed)], g.plain), thriftWriter{data: dst}
	t.object(inList, func() {
		t.int32(1, p.kind)
		t.int32(2, len(g.plain))
		t.int32(3, len(body))
		t.int32(4, int(crc32.ChecksumIEEE(body)))
		t.object(5+p.kind, func() {
			t.int32(1, p.values)
			if t.int32(2, p.encoding); p.isData() {
				t.int32(3, encodingRLE)
				t.int32(4, encodingRLE)
			}
		})
	})
	c.decodedSize += int64(len(t.data) - len(dst) + len(g.plain))
	return append(t.data, body...), nil
}
