package rowset

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/doric-db/doric/column"
)

// These are shares of the rows that a segment may have.
const (
	// Fewer rows than one in fewestHashed are sorted faster than a hash table is set up.
	fewestHashed = 32
	// Hashing is given up if, after one in hashTrial, fewer than one row in leastRepeats has met its key again.
	// Evenly drawn keys are then over twice as many as a segment holds.
	hashTrial, leastRepeats = 8, 32
	// A memtable is full with one in leastRoom to go, or rows that add no key would come in ever smaller steps.
	leastRoom = 64
)

// aggregator fills a memtable of an aggregate table. It widens sums and, while keys repeat,
// folds each row into the first with its key, so that the memtable holds and sorts far fewer.
// That only saves work: whatever rows it leaves are in load order, and are folded after the sort.
type aggregator struct {
	schema   *column.Schema
	limit    int           // Of rows in a segment.
	wideners []*conversion // Nil for a column that is not a sum.
	picked   *column.Batch

	keys            keyNumberer
	before          int // The rows that the memtable had when hashing began. Key n is in the nth after them.
	hashed, repeats int
	fresh, repeated []uint32
	folds           folds
}

func newAggregator(b *builder) (a *aggregator, err error) {
	a = &aggregator{schema: b.Schema, limit: b.SegmentRows, wideners: make([]*conversion, len(b.stored)), picked: column.NewBatch(b.Schema.Types())}
	for col, c := range b.Schema.Columns {
		if c.Aggregation == column.Sum && err == nil {
			a.wideners[col], err = newConversion(c.Type, &b.stored[col])
		}
	}
	return a, err
}

func (a *aggregator) reset() {
	a.keys.reset()
	a.hashed, a.repeats = 0, 0
}

func (a *aggregator) size() int64 { return int64(a.keys.size() + a.picked.Size()) }

func (a *aggregator) full(m *memtable) bool {
	return a.repeats > 0 && m.batch.Rows >= a.limit-a.limit/leastRoom
}

// append takes the listed rows of a batch of the schema's columns.
func (a *aggregator) append(m *memtable, batch *column.Batch, rows []uint32) error {
	few, distinct := m.batch.Rows+len(rows) < a.limit/fewestHashed, a.hashed > a.limit/hashTrial && a.repeats*leastRepeats < a.hashed
	if few || distinct {
		return a.appendRows(m, batch, rows, 0)
	}
	if a.hashed == 0 {
		a.before = m.batch.Rows
	}
	a.split(rows, a.keys.number(batch.Columns[:a.schema.Keys], rows), m.batch.Rows)
	a.hashed, a.repeats = a.hashed+len(rows), a.repeats+len(a.repeated)
	if err := a.appendRows(m, batch, a.fresh, 0); err != nil {
		return err
	}
	// The values of the other rows stay behind the memtable's end just long enough to be folded.
	if err := a.appendRows(m, batch, a.repeated, a.schema.Keys); err != nil {
		return err
	}
	for col := a.schema.Keys; col < len(m.columns); col++ {
		a.folds.apply(m.batch.Columns[col], m.columns[col].Aggregation)
		m.batch.Columns[col].Truncate(m.batch.Rows)
	}
	return nil
}

// split parts rows into those that bring a new key and those to fold, for a memtable that has so many.
func (a *aggregator) split(rows, numbers []uint32, held int) {
	fresh, repeated, into := column.Sized(a.fresh, len(rows)), column.Sized(a.repeated, len(rows)), column.Sized(a.folds.into, len(rows))
	before, n := uint32(a.before), 0
	for i, number := range numbers {
		// Stored on both sides, since which is right cannot be predicted.
		fresh[n], repeated[i-n], into[i-n] = rows[i], rows[i], before+number
		if int(before+number) == held+n {
			n++
		}
	}
	a.fresh, a.repeated, a.folds.into = fresh[:n], repeated[:len(rows)-n], into[:len(rows)-n]
	a.folds.from = column.Sized(a.folds.from, len(a.repeated))
	for i := range a.folds.from {
		a.folds.from[i] = uint32(held + n + i)
	}
}

// appendRows appends the listed rows to the columns from first on.
func (a *aggregator) appendRows(m *memtable, batch *column.Batch, rows []uint32, first int) error {
	for col := first; col < len(batch.Columns) && len(rows) > 0; col++ {
		if a.wideners[col] == nil {
			m.appendColumn(col, batch.Columns[col], rows)
			continue
		}
		a.picked.Columns[col].Gather(batch.Columns[col], rows)
		wide, failures := a.wideners[col].convert(a.picked.Columns[col])
		if len(failures) > 0 {
			return fmt.Errorf("column %s: %w", m.columns[col].Name, failures[0].Err)
		}
		m.appendColumn(col, wide, nil)
	}
	m.batch.Rows = m.batch.Columns[0].Len()
	return nil
}

// rows returns the memtable's rows without the text and elements that folding has left
// behind, which would pass for the width of the rows that remain.
func (a *aggregator) rows(m *memtable) *column.Batch {
	varies := func(c column.Column) bool {
		return c.Aggregation != column.Sum && c.Type.Layout() >= column.BytesLayout
	}
	if a.repeats == 0 || !slices.ContainsFunc(m.columns[a.schema.Keys:], varies) {
		return m.batch
	}
	kept := newMemtable(a.schema)
	kept.append(m.batch, nil)
	return kept.batch
}

// keyNumberer gives distinct keys the numbers 0, 1, 2 and so on, in order of first sight. It
// packs each key into bytes of one length, with text as a code, and interns those.
type keyNumberer struct {
	texts   []column.Interner // One for each column.
	tuples  column.Interner
	packed  column.Vector
	numbers []uint32
}

func (k *keyNumberer) reset() {
	k.tuples.Reset()
	for i := range k.texts {
		k.texts[i].Reset()
	}
}

func (k *keyNumberer) size() int {
	n := k.tuples.Size() + k.packed.Size()
	for i := range k.texts {
		n += k.texts[i].Size()
	}
	return n
}

// packedBytes is what a key's part takes, after a byte that marks NULL.
var packedBytes = [...]int{column.IntLayout: 8, column.WideLayout: 16, column.FloatLayout: 8, column.BytesLayout: 4}

// number returns the numbers of the listed rows, valid until the next call.
func (k *keyNumberer) number(keys []*column.Vector, rows []uint32) []uint32 {
	k.texts = column.Sized(k.texts, len(keys))
	width := 0
	for _, v := range keys {
		width += 1 + packedBytes[v.Type.Layout()]
	}
	p := &k.packed
	p.Data, p.Spans = column.Sized(p.Data, len(rows)*width+column.CopySlack), column.Sized(p.Spans, len(rows))
	clear(p.Data)
	for i := range p.Spans {
		p.Spans[i] = column.Span{Start: uint32(i * width), End: uint32((i + 1) * width)}
	}
	at := 0
	for col, v := range keys {
		k.pack(p.Data[at:], width, col, v, rows)
		at += 1 + packedBytes[v.Type.Layout()]
	}
	k.numbers = k.tuples.AppendCodes(k.numbers[:0], p, nil)
	return k.numbers
}

// pack writes one part of each key, at every width bytes of dst.
func (k *keyNumberer) pack(dst []byte, width, col int, v *column.Vector, rows []uint32) {
	for i := 0; i < len(rows) && len(v.Nulls) > 0; i++ {
		if v.Nulls[rows[i]] {
			dst[i*width] = 1
		}
	}
	switch dst = dst[1:]; v.Type.Layout() {
	case column.IntLayout:
		for i, row := range rows {
			binary.LittleEndian.PutUint64(dst[i*width:], uint64(v.Ints[row]))
		}
	case column.WideLayout:
		for i, row := range rows {
			binary.LittleEndian.PutUint64(dst[i*width:], v.Wides[row].Lo)
			binary.LittleEndian.PutUint64(dst[i*width+8:], uint64(v.Wides[row].Hi))
		}
	case column.FloatLayout:
		for i, row := range rows {
			binary.LittleEndian.PutUint64(dst[i*width:], uint64(column.FloatRank(v.Floats[row])))
		}
	default:
		k.numbers = k.texts[col].AppendCodes(k.numbers[:0], v, rows)
		for i, code := range k.numbers {
			binary.LittleEndian.PutUint32(dst[i*width:], code)
		}
	}
}
