package rowset

import (
	"bytes"
	"context"
	"io"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/rowset/alpha"
	"github.com/doric-db/doric/segment"
)

// Bytes returns the stored bytes of a segment, wherever they are. Remote ones are waited for only until ctx ends.
func (s *Store) Bytes(ctx context.Context, meta *Meta, n int) io.ReaderAt {
	switch name := FileName(meta.ID, n); {
	case meta.Format == InlineFormat:
		return bytes.NewReader(meta.Inline)
	case meta.Remote != 0:
		return s.remote(ctx, meta.Remote, name, meta.Segments[n].Bytes)
	default:
		return s.files.File(s.Path(name))
	}
}

func (s *Store) openSegment(ctx context.Context, meta *Meta, n int) (Segment, error) {
	switch name := FileName(meta.ID, n); meta.Format {
	case InlineFormat:
		r, err := segment.OpenBytes(meta.Inline, name, s.pages)
		return nativeSegment{r}, err
	case AlphaFormat:
		r, err := alpha.Open(s.Bytes(ctx, meta, n), meta.Segments[n].Bytes, name)
		return AlphaSegment{r}, err
	default:
		r, err := segment.Open(s.Bytes(ctx, meta, n), meta.Segments[n].Bytes, name, s.pages)
		return nativeSegment{r}, err
	}
}

// AlphaSegment is a column file of Doris 0.10 as a Segment. It has no statistics and caches nothing.
type AlphaSegment struct{ *alpha.Segment }

type alphaReader struct{ alpha.Cursor }

func (AlphaSegment) Stats(column.ID) column.Stats { return column.Stats{} }
func (AlphaSegment) Close()                       {}

func (s AlphaSegment) Read(old BlockReader, ids []column.ID, _ bool) BlockReader {
	r, ok := old.(*alphaReader)
	if !ok {
		r = new(alphaReader)
	}
	r.Bind(s.Segment, ids)
	return r
}

func (r *alphaReader) Release() { r.Bind(nil, nil) }

// nativeSegment is a segment in Doric's own format, in a file or inline.
type nativeSegment struct{ *segment.Reader }

type nativeReader struct{ segment.Cursor }

func (s nativeSegment) Read(old BlockReader, ids []column.ID, fill bool) BlockReader {
	r, ok := old.(*nativeReader)
	if !ok {
		r = new(nativeReader)
	}
	r.NoFill = !fill
	r.Bind(s.Reader, ids)
	return r
}

func (r *nativeReader) Release() { r.Bind(nil, nil) }

// keyed returns s's reader if its key index holds keys as the schema encodes them, or else nil.
func keyed(s Segment, schema *column.Schema) *segment.Reader {
	native, ok := s.(nativeSegment)
	if !ok {
		return nil
	}
	for i := range schema.Keys {
		c := &schema.Columns[i]
		if t, ok := s.Type(c.ID); !ok || !keepsValues(&t, &c.Type) {
			return nil
		}
	}
	return native.Reader
}

// KeyRange returns a segment's first and last key as column.AppendRowKey encodes them under the schema.
func KeyRange(schema *column.Schema, p Part) (first, last []byte, err error) {
	s, err := p.Rowset.Segment(p.Segment)
	if err != nil {
		return nil, nil, err
	}
	if r := keyed(s, schema); r != nil && p.Rowset.Meta().SchemaVersion == schema.Version {
		first, last = r.KeyRange()
		return first, last, nil
	}
	var r reader
	defer r.release()
	r.project(schema.Columns, firstPositions(schema.Keys))
	keys := column.NewBatch(schema.Types()[:schema.Keys])
	for _, row := range []int{0, p.Meta().Rows - 1} {
		if err := r.appendRows(keys, p, []uint32{uint32(row)}); err != nil {
			return nil, nil, err
		}
	}
	return column.AppendRowKey(nil, keys.Columns, 0), column.AppendRowKey(nil, keys.Columns, 1), nil
}
