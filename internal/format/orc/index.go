package orc

import (
	"math"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/format/columnar"
	"github.com/doric-db/doric/internal/format/foreign"
)

// The fields of ColumnStatistics.
const (
	statValues     = 1
	statInts       = 2
	statDoubles    = 3
	statStrings    = 4
	statDecimals   = 6
	statDates      = 7
	statBinary     = 8
	statTimestamps = 9
)

// Writer versions whose statistics are partly wrong.
const (
	versionOriginal    = 0 // Merged the bounds of text, dates and decimals wrongly.
	versionBadDecimals = 6 // Of the Java writer, which is writer 0.
)

// Size implements columnar.File.
func (f *file) Size(group int, field columnar.FieldIndex) (size int64) {
	n := f.nodes[field]
	least := 8 * min(f.stripeRows[group], math.MaxInt32) * int64(n.last-n.id+1) // A NULL takes as much as a value.
	if f.statistics == nil {
		return least
	}
	for _, encoded := range f.statistics[group][n.id : n.last+1] {
		s := value{bytes: encoded, bad: new(bool)}
		size += 8*s.get(statValues).size() + s.get(statStrings).get(3).signed() + s.get(statBinary).get(1).signed()
	}
	return max(size, least)
}

// Summary implements columnar.File.
func (f *file) Summary(group int, field columnar.FieldIndex) columnar.Summary {
	rows := columnar.Range{End: f.stripeRows[group]}
	if f.statistics == nil {
		return columnar.Summary{Rows: rows}
	}
	n := f.nodes[field]
	return f.summarize(n, rows, f.statistics[group][n.id], nil)
}

// Pages implements columnar.File with the column's row index.
func (f *file) Pages(group int, field columnar.FieldIndex) ([]columnar.Summary, error) {
	s, err := f.stripes[group]()
	if err != nil {
		return nil, err
	}
	n, rows := f.nodes[field], f.stripeRows[group]
	entries, err := f.readRowIndex(&s.columns[n.id], rows)
	summaries := make([]columnar.Summary, len(entries))
	for i, entry := range entries {
		start := int64(i) * f.indexStride
		summaries[i] = f.summarize(n, columnar.Range{Start: start, End: min(rows, start+f.indexStride)}, entry.statistics, s)
	}
	return summaries, err
}

// MayHold implements columnar.File. ORC's bloom filters are not used.
func (*file) MayHold(int, columnar.FieldIndex, []column.Value) (bool, error) { return true, nil }

// Limits on a row index, far above those of a real one. A longer one is not used.
const (
	maxIndexEntries = 1 << 16
	maxPositions    = 32
)

type indexEntry struct {
	position   position
	statistics []byte
}

// readRowIndex returns an entry for each indexStride rows of a stripe, or none.
func (f *file) readRowIndex(c *storedColumn, rows int64) (entries []indexEntry, _ error) {
	if f.indexStride == 0 {
		return nil, nil
	}
	want := (rows + f.indexStride - 1) / f.indexStride
	if want > maxIndexEntries {
		return nil, nil
	}
	err := f.parseExtent("row index", c.streams[rowIndexStream], func(v value) {
		for entry := range v.all(1) {
			if entries = append(entries, indexEntry{entry.sizes(1, maxPositions), entry.get(2).bytes}); int64(len(entries)) > want {
				return
			}
		}
	})
	if int64(len(entries)) != want {
		return nil, err
	}
	return entries, err
}

// summarize reads a column's statistics. The stripe is nil if its footer was not read.
func (f *file) summarize(n *node, rows columnar.Range, encoded []byte, in *stripe) columnar.Summary {
	out := columnar.Summary{Rows: rows}
	s := &out.Stats
	if parse(encoded, func(v value) {
		if values, found := v.find(statValues); found && values.size() <= rows.Len() && !n.Type.Kind.IsNested() {
			s.Counted, s.Rows, s.Nulls = true, int(rows.Len()), int(rows.Len()-values.size())
		}
		s.Min, s.Max, s.Bounded = f.bounds(n, v, in)
		s.Bounded = s.Bounded && s.Min.Compare(s.Max) <= 0
		sum, summed := v.get(statDoubles).find(3)
		out.HidesNaN = n.Type.Kind.IsFloat() && (!summed || math.IsNaN(math.Float64frombits(sum.number)))
	}) != nil {
		return columnar.Summary{Rows: rows}
	}
	return out
}

func (f *file) bounds(n *node, statistics value, in *stripe) (low, high column.Value, bounded bool) {
	read := func(field, lowID int, decode func(value) (column.Value, bool)) {
		first, hasFirst := statistics.get(field).find(lowID)
		second, hasSecond := statistics.get(field).find(lowID + 1)
		var lowValid, highValid bool
		low, lowValid = decode(first)
		high, highValid = decode(second)
		bounded = hasFirst && hasSecond && lowValid && highValid
	}
	asInt := func(v value) (column.Value, bool) { return column.Value{Int: v.signed()}, true }
	switch kind := n.Type.Kind; {
	case kind.IsInteger():
		read(statInts, 1, asInt)
	case kind.IsFloat():
		read(statDoubles, 1, func(v value) (column.Value, bool) {
			x := math.Float64frombits(v.number)
			return column.Value{Float: x}, !math.IsNaN(x)
		})
	case f.writerVersion == versionOriginal:
	case kind == column.Date:
		read(statDates, 1, asInt)
	case n.kind == kindString || n.kind == kindVarchar: // The bounds of a CHAR include its padding.
		read(statStrings, 1, func(v value) (column.Value, bool) { return column.Value{Bytes: v.bytes}, true })
	case kind == column.Decimal && (f.writer != 0 || f.writerVersion != versionBadDecimals):
		read(statDecimals, 1, func(v value) (column.Value, bool) {
			one, err := column.ParseValue(n.Type, v.bytes, column.ConvertOptions{})
			if err != nil {
				return column.Value{}, false
			}
			return one.Value(0), true
		})
	case n.kind == kindInstant && foreign.IsUTC(f.Zone), n.kind == kindTimestamp && in != nil && (in.zone == "UTC" || in.zone == "GMT"):
		read(statTimestamps, 3, func(v value) (column.Value, bool) {
			millis := v.signed()
			return column.Value{Int: 1000 * millis}, millis >= column.MinDateTime/1000 && millis <= column.MaxDateTime/1000
		})
		// The bounds are in milliseconds, and a time just before 1970 reads back a second late.
		low.Int, high.Int = low.Int-2*column.MicrosPerSecond, high.Int+2*column.MicrosPerSecond
	}
	return low, high, bounded
}
