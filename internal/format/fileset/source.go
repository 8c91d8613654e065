package fileset

import (
	"context"
	"errors"
	"iter"
	"slices"
	"sort"
	"sync"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/format"
	"github.com/doric-db/doric/internal/format/columnar"
	"github.com/doric-db/doric/internal/format/compress"
	"github.com/doric-db/doric/internal/format/input"
	"github.com/doric-db/doric/internal/format/text"
)

// Source is one scan of a set. A morsel is a row group, or a piece of a file that is read from
// start to end. Each morsel can be read once, and a file is open only while some are.
type Source struct {
	ctx          context.Context // The files outlive the cursor that opened them.
	set          *Set
	columns      []ColumnIndex
	scans        []*fileScan
	morsels      int
	filesSkipped int
	counters     columnar.Counters
}

// Open returns a *Source of some columns. It may leave out rows that fail a hint.
func (s *Set) Open(ctx context.Context, columns []int, hints []column.ColumnPredicate) (column.Source, error) {
	source := &Source{ctx: ctx, set: s}
	for _, c := range columns {
		source.columns = append(source.columns, ColumnIndex(c))
	}
	for _, m := range s.members {
		scan, err := source.plan(m, hints)
		if err != nil {
			return nil, m.explain(err)
		}
		if scan == nil {
			source.filesSkipped++
		} else if scan.morsels > 0 {
			scan.first, source.morsels = source.morsels, source.morsels+scan.morsels
			source.scans = append(source.scans, scan)
		}
	}
	return source, nil
}

// Morsels implements column.Source.
func (s *Source) Morsels() int { return s.morsels }

// Counters yields what the scan has skipped so far, for EXPLAIN ANALYZE.
func (s *Source) Counters() iter.Seq2[string, int64] {
	return func(yield func(string, int64) bool) {
		c := &s.counters
		_ = yield("files", int64(len(s.set.members))) &&
			yield("files skipped", int64(s.filesSkipped)) &&
			c.Groups.Load() > 0 &&
			yield("row groups", c.Groups.Load()) &&
			yield("row groups skipped", c.GroupsSkipped.Load()) &&
			yield("row groups skipped by bloom filter", c.GroupsFiltered.Load()) &&
			yield("pages skipped", c.PagesSkipped.Load()) &&
			yield("rows skipped", c.RowsSkipped.Load())
	}
}

// Close closes the files that a scan which ended early left open. It follows the Close of every cursor.
func (s *Source) Close() {
	for _, scan := range s.scans {
		scan.close()
	}
}

func (s *Source) scanOf(morsel int) *fileScan {
	return s.scans[sort.Search(len(s.scans), func(i int) bool { return s.scans[i].first > morsel })-1]
}

// binding says how one file gives one column of a scan.
type binding struct {
	constant *column.Vector // One row, if the file lacks the column: a folder's value, or NULL.
	slot     int            // Or else a position in fileScan.fields.
}

// fileScan is the part of a Source that reads one file. Its cursors share it.
type fileScan struct {
	*member
	first, morsels int
	bindings       []binding
	fields         []columnar.FieldIndex
	hints          []columnar.Hint

	mu       sync.Mutex
	file     *opened
	finished int // Morsels.
	// For a file that is read from start to end.
	cut    int
	parked map[int]format.Decoder // Pieces that were cut for morsels not yet sought.
	idle   []format.Decoder
	err    error
}

// A file that is read from start to end gets a morsel for each piece that it is likely to have.
// Spare morsels are empty, and the last takes all the pieces that are left.
const (
	likelyPieceBytes = text.PieceBytes * 7 / 8
	likelyRatio      = 8
)

// plan returns nil if no row of a file can match.
func (s *Source) plan(m *member, hints []column.ColumnPredicate) (*fileScan, error) {
	scan := &fileScan{member: m, morsels: len(m.groups), parked: map[int]format.Decoder{}}
	if m.groups == nil {
		if scan.morsels = int(m.size/likelyPieceBytes) + 1; m.spec.Compression != compress.None {
			scan.morsels *= likelyRatio
		}
	}
	for _, c := range s.columns {
		b, err := scan.bind(c, s.set.fields[c])
		if err != nil {
			return nil, err
		}
		scan.bindings = append(scan.bindings, b)
	}
	for i := range hints {
		b, p := scan.bindings[hints[i].Column], &hints[i].Predicate
		if b.constant == nil {
			scan.addHint(scan.fields[b.slot], s.set.fields[s.columns[hints[i].Column]].Type, p)
			continue
		}
		matches := column.Mask{1}
		if p.Apply(b.constant, matches); matches.Empty() {
			return nil, nil
		}
	}
	return scan, nil
}

func (f *fileScan) bind(c ColumnIndex, as column.Field) (b binding, err error) {
	if field, stored := f.sources[c]; stored {
		if b.slot = slices.Index(f.fields, field); b.slot < 0 {
			b.slot, f.fields = len(f.fields), append(f.fields, field)
		}
	} else if p, found := PartitionOf(f.name, as.Name); found && !p.IsNull {
		b.constant, err = column.ParseValue(as.Type, []byte(p.Value), column.ConvertOptions{Zone: f.spec.Zone})
	} else {
		b.constant = column.NewVector(as.Type)
		b.constant.AppendNull()
	}
	return b, err
}

// addHint lets the statistics of a field judge a predicate on the column of type to that it becomes, if they can.
func (f *fileScan) addHint(field columnar.FieldIndex, to column.Type, p *column.Predicate) {
	switch from := f.member.fields[field].Type; {
	case keepsValues(from, to):
		f.hints = append(f.hints, columnar.Hint{Field: field, Predicate: p})
	case keepsOrder(from, to):
		f.hints = append(f.hints, columnar.Hint{Field: field, Predicate: p, Lift: func(x column.Value) (column.Value, bool) {
			converter, err := column.NewConverter(from, to, column.ConvertOptions{})
			if err != nil {
				return x, false
			}
			v, err := widen(converter, column.VectorOf(from, x))
			if err != nil {
				return x, false
			}
			return v.Value(0), true
		}})
	}
}

var errChanged = errors.New("it changed while it was being read")

// open returns the file, which stays open until every morsel has finished.
func (f *fileScan) open(s *Source) (*opened, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.file != nil {
		return f.file, nil
	}
	var want []column.Field
	if f.spec.Format == input.JSON {
		want = f.member.fields
	}
	file, err := f.member.open(s.ctx, s.set.fsys, want)
	if err != nil {
		return nil, err
	}
	sameFields := want != nil || column.StructOf(file.Fields()...).Equal(column.StructOf(f.member.fields...))
	if !sameFields || file.groups != nil && !slices.Equal(file.groups.Groups(), f.groups) {
		err = errChanged
	} else if file.groups == nil {
		var selection format.Selection
		for _, field := range f.fields {
			selection.Fields = append(selection.Fields, int(field))
		}
		err = file.Select(selection)
	}
	if err != nil {
		return nil, errors.Join(err, file.close())
	}
	f.file = file
	return file, nil
}

// piece returns a decoder that has cut the piece of a morsel, or io.EOF. Pieces can only be cut in
// order, so it first cuts those of earlier morsels that nobody has sought yet.
func (f *fileScan) piece(morsel int) (format.Decoder, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for ; f.cut <= morsel && f.err == nil; f.cut++ {
		if len(f.idle) == 0 {
			f.idle = append(f.idle, f.file.NewDecoder())
		}
		d := f.idle[len(f.idle)-1]
		if f.err = d.Cut(); f.err != nil {
			break
		}
		f.parked[f.cut], f.idle = d, f.idle[:len(f.idle)-1]
	}
	if morsel >= f.cut {
		return nil, f.err
	}
	d, parked := f.parked[morsel]
	if delete(f.parked, morsel); !parked {
		return nil, errors.New("a piece of it cannot be read twice")
	}
	return d, nil
}

func (f *fileScan) recycle(d format.Decoder) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.idle = append(f.idle, d)
}

func (f *fileScan) finishMorsel() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.finished++; f.finished == f.morsels {
		f.close()
	}
}

func (f *fileScan) close() {
	for _, d := range f.parked {
		d.Close()
	}
	for _, d := range f.idle {
		d.Close()
	}
	if f.file != nil {
		_ = f.file.close() // It was only read.
	}
	clear(f.parked)
	f.file, f.idle = nil, nil
}
