package parquet

import (
	"bytes"
	"math/bits"
	"slices"
	"sort"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/format/columnar"
)

var (
	errFewRows   = columnar.Corruptf("the column holds fewer rows than its row group")
	errManyRows  = columnar.Corruptf("the column holds more rows than its row group")
	errBadLevels = columnar.Corruptf("the column's levels do not fit its type")
)

// chunkReader reads the levels and values of one leaf, a page at a time.
// An entry is a pair of levels, which stands for a value, a NULL or an empty list.
type chunkReader struct {
	*leaf
	pages      pageReader
	dictionary dictionary

	chunk     *chunk
	rows      int64 // In the row group.
	row       int64 // The next to be read.
	unopened  int64 // Entries in the pages ahead; only an upper bound after a jump.
	locations []pageLocation
	jumped    bool

	// The open page.
	left               int // Entries not yet taken.
	repRuns, defRuns   hybrid[level]
	repAhead, repSpace []level // Decoded to find where rows end, and not yet taken.
	encoding           int
	encoded            []byte
	values             valueDecoder // Nil until a value is needed: a page of NULLs may have no bytes.

	// What the last read took.
	reps, defs            []level
	raw, scratch          *column.Vector
	taken                 int // Entries.
	entryShare, byteShare columnar.Share
}

func newChunkReader(l *leaf, window columnar.Window) *chunkReader {
	share := window.Share
	r := &chunkReader{
		leaf: l, pages: pageReader{window: window, share: share}, raw: column.NewVector(l.rawType), scratch: column.NewVector(l.typ),
		entryShare: share, byteShare: share,
	}
	r.dictionary = dictionary{share: share, copies: &r.byteShare}
	return r
}

func (r *chunkReader) start(g *rowGroup) error {
	r.chunk, r.rows = &g.chunks[r.index], g.rows
	r.row, r.unopened, r.locations, r.jumped = 0, r.chunk.values, nil, false
	r.left, r.repAhead, r.dictionary.values = 0, nil, nil
	return r.pages.start(r.chunk)
}

// read takes the levels and physical values of some rows.
func (r *chunkReader) read(rows columnar.Range) error {
	if err := r.skipTo(rows.Start); err != nil {
		return err
	}
	if err := r.takeRows(int(rows.Len())); err != nil {
		return err
	}
	if r.row == r.rows && (r.left > 0 || r.unopened > 0 && !r.jumped) {
		return errManyRows
	}
	return nil
}

// skipTo moves ahead to a row, without decompressing the pages that end before it.
func (r *chunkReader) skipTo(row int64) error {
	if r.rep > 0 && row > r.row {
		if err := r.jump(row); err != nil {
			return err
		}
	}
	for r.row < row {
		n := min(row-r.row, column.BlockRows)
		if r.rep == 0 && int64(r.left) <= row-r.row { // An entry is a row, so headers tell enough.
			r.row, r.left = r.row+int64(r.left), 0
			for r.row < row && r.left == 0 {
				p, err := r.nextDataPage()
				if err != nil {
					return err
				}
				if int64(p.values) <= row-r.row {
					r.row += int64(p.values)
				} else if err := r.open(&p); err != nil {
					return err
				}
			}
		} else if err := r.takeRows(int(n)); err != nil {
			return err
		}
	}
	return nil
}

// jump moves to the page that holds a row, if the chunk has an offset index and that page is still ahead.
func (r *chunkReader) jump(row int64) (err error) {
	if r.locations == nil {
		if r.locations, err = readOffsetIndex(r.pages.window.File, r.pages.window.Size, r.chunk, r.rows); err != nil {
			return err
		}
	}
	i := sort.Search(len(r.locations), func(i int) bool { return r.locations[i].firstRow > row }) - 1
	if i < 0 || r.locations[i].firstRow <= r.row {
		return nil
	}
	if r.pages.offset == r.chunk.start() { // Passing the first page reads the dictionary before it.
		if _, err := r.nextDataPage(); err != nil {
			return err
		}
	}
	r.pages.offset, r.row, r.left, r.repAhead, r.jumped = r.locations[i].offset, r.locations[i].firstRow, 0, nil, true
	return nil
}

// atEnd reports whether no data page is ahead.
func (r *chunkReader) atEnd() bool {
	return r.unopened == 0 || r.jumped && r.pages.offset > r.locations[len(r.locations)-1].offset
}

// nextDataPage returns the next header of a data page, and loads any dictionary on the way.
func (r *chunkReader) nextDataPage() (page, error) {
	for !r.atEnd() {
		p, err := r.pages.next()
		switch {
		case err != nil:
			return p, err
		case p.isData() && int64(p.values) > r.unopened:
			return p, errManyRows
		case p.isData():
			r.unopened -= int64(p.values)
			return p, nil
		case p.kind != pageDictionary:
			continue
		case r.dictionary.values != nil:
			return p, columnar.Corruptf("the column has two dictionaries")
		case p.encoding != encodingPlain && p.encoding != encodingPlainDictionary:
			return p, r.unsupported(p.encoding)
		}
		_, data, err := r.pages.load(&p)
		if err == nil {
			err = r.dictionary.load(r.leaf, data, p.values)
		}
		if err != nil {
			return p, err
		}
	}
	return page{}, errFewRows
}

func (r *chunkReader) open(p *page) error {
	levels, data, err := r.pages.load(p)
	if err != nil {
		return err
	}
	reps, defs := levels[:p.repBytes], levels[p.repBytes:]
	if p.kind == pageData {
		if reps, data, err = r.cutLevels(data, p.repEncoding, p.values, r.rep); err != nil {
			return err
		}
		if defs, data, err = r.cutLevels(data, p.defEncoding, p.values, r.def); err != nil {
			return err
		}
	}
	r.repRuns, r.defRuns = hybrid[level]{data: reps, width: bits.Len8(r.rep)}, hybrid[level]{data: defs, width: bits.Len8(r.def)}
	r.left, r.encoding, r.encoded, r.values = p.values, p.encoding, data, nil
	return nil
}

// cutLevels splits n levels off the front of a version 1 page.
func (r *chunkReader) cutLevels(data []byte, encoding, n int, greatest level) (levels, rest []byte, err error) {
	width := bits.Len8(greatest)
	switch size := (n*width + 7) / 8; {
	case greatest == 0:
		return nil, data, nil
	case encoding == encodingRLE:
		return cutPrefixed(data)
	case encoding != encodingBitPacked:
		return nil, nil, r.unsupported(encoding)
	case size > len(data):
		return nil, nil, errCutPage
	default:
		return repackLevels(data[:size], n, width), data[size:], nil
	}
}

// takeRows replaces what was taken with the next n rows. A row of lists may span pages.
func (r *chunkReader) takeRows(n int) error {
	r.reps, r.defs, r.taken = r.reps[:0], r.defs[:0], 0
	r.raw.Reset()
	r.row += int64(n)
	for n > 0 || r.rep > 0 && (r.left > 0 || !r.atEnd()) {
		if r.left == 0 {
			p, err := r.nextDataPage()
			if err == nil {
				err = r.open(&p)
			}
			if err != nil {
				return err
			}
			continue
		}
		entries := min(n, r.left)
		started := entries
		if r.rep > 0 {
			var err error
			if entries, started, err = r.takeReps(n); err != nil || entries == 0 {
				return err
			}
		}
		if err := r.takeEntries(entries); err != nil {
			return err
		}
		n -= started
	}
	return nil
}

// takeReps takes some repetition levels of the open page, among which at most n rows start.
func (r *chunkReader) takeReps(n int) (entries, started int, err error) {
	if len(r.repAhead) == 0 {
		r.repSpace = column.Sized(r.repSpace, min(r.left, column.BlockRows))
		if err := r.repRuns.read(r.repSpace); err != nil {
			return 0, 0, err
		}
		r.repAhead = r.repSpace
	}
	if len(r.reps) == 0 && r.repAhead[0] != 0 {
		return 0, 0, errBadLevels
	}
	entries, started = len(r.repAhead), bytes.Count(r.repAhead, []level{0})
	for ; started > n; started-- {
		entries = bytes.LastIndexByte(r.repAhead[:entries], 0)
	}
	if len(r.reps)+entries > columnar.MaxBlockValues {
		return 0, 0, columnar.ErrLargeBlock
	}
	r.reps, r.repAhead = append(r.reps, r.repAhead[:entries]...), r.repAhead[entries:]
	return entries, started, nil
}

// takeEntries takes n definition levels of the open page, and their values.
func (r *chunkReader) takeEntries(n int) (err error) {
	r.left, r.taken = r.left-n, r.taken+n
	if err := r.entryShare.Hold(r.taken * r.entryBytes); err != nil {
		return err
	}
	if r.def > 0 {
		defs := extend(&r.defs, n)
		if err := r.defRuns.read(defs); err != nil {
			return err
		}
		n = bytes.Count(defs, []level{r.def})
		if n < len(defs) && (r.def > 1 || n+bytes.Count(defs, []level{0}) < len(defs)) && slices.Max(defs) > r.def {
			return errBadLevels
		}
	}
	if n == 0 {
		return nil
	}
	coded := r.encoding == encodingDictionary || r.encoding == encodingPlainDictionary
	switch {
	case r.values != nil:
	case coded:
		r.values, err = &r.dictionary, r.dictionary.start(r.encoded)
	default:
		r.values, err = r.newValueDecoder(r.encoding, r.encoded, &r.byteShare)
	}
	if err == nil && !coded && r.raw.Dict != nil {
		err = r.dictionary.uncode(r.raw)
	}
	if err != nil {
		return err
	}
	if err := r.values.decode(r.raw, n); err != nil {
		return err
	}
	return r.byteShare.Hold(len(r.raw.Data)) // What was only copied may be counted late: it is no larger than its page.
}
