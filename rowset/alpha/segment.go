package alpha

import (
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"strings"
	"sync"

	"github.com/doric-db/doric/column"
)

// Stream kinds. The others hold indexes, which a scan does without.
const (
	presentStream = 1 + iota
	dataStream
	lengthStream
	dictionaryStream
	secondaryStream
	streamKinds
)

const (
	lzoCompression = 1
	lz4Compression = 2

	maxChunkSize = 1 << 24
)

// Decimal is the type of every decimal in a file, whatever its column declares.
var Decimal = column.DecimalOf(28, 9)

var types = map[string]column.Type{
	"TINYINT": column.Of(column.TinyInt), "SMALLINT": column.Of(column.SmallInt), "INT": column.Of(column.Int),
	"BIGINT": column.Of(column.BigInt), "LARGEINT": column.Of(column.LargeInt),
	"UNSIGNED_TINYINT": column.Of(column.SmallInt), "UNSIGNED_SMALLINT": column.Of(column.Int),
	"UNSIGNED_INT": column.Of(column.BigInt), "UNSIGNED_BIGINT": column.Of(column.LargeInt),
	"FLOAT": column.Of(column.Float), "DOUBLE": column.Of(column.Double),
	"DATE": column.Of(column.Date), "DATETIME": column.DateTimeOf(0),
	"CHAR": column.Of(column.Varbinary), "VARCHAR": column.Of(column.Varbinary),
}

// TypeOf returns the type in which a column of the named Doris type is read, if it can be.
// Text is read as bytes, since Doris 0.10 did not check that it is UTF-8.
func TypeOf(name string) (column.Type, bool) {
	if strings.HasPrefix(name, "DECIMAL") {
		return Decimal, true
	}
	t, ok := types[name]
	return t, ok
}

// ColumnID returns the ID of the column with Doris's unique ID, which starts at 0.
func ColumnID(unique int64) column.ID { return column.ID(unique + 1) }

// Segment is an open .dat file, safe for concurrent use. Its blocks have column.BlockRows rows each, but for the last.
type Segment struct {
	file io.ReaderAt
	name string

	rows, chunkSize int
	compression     int64
	columns         map[column.ID]*storedColumn
	// last is the only stream that has a checksum.
	last         extent
	lastChecksum uint32
}

type storedColumn struct {
	typeName string
	typ      column.Type // Of kind Null if it cannot be read.
	streams  [streamKinds]extent
	entries  int // Of its dictionary; -1 without one.

	mu sync.Mutex
	// starts holds where each stream stands at the start of each block reached so far. The files'
	// own row index has other blocks, and no checksum.
	starts     [][streamKinds]position
	dictionary *column.Vector
}

// Open reads the head of a .dat file of the given size. The name appears in errors.
func Open(file io.ReaderAt, size int64, name string) (*Segment, error) {
	s := &Segment{file: file, name: name, columns: map[column.ID]*storedColumn{}}
	f, err := readFrame(file, size, dataExtraSize)
	if err == nil {
		s.lastChecksum = f.bodyChecksum
		err = s.parse(NewMessage(f.message), f.body, size)
	}
	if err != nil {
		return nil, s.failed(err)
	}
	return s, nil
}

func (s *Segment) failed(err error) error { return fmt.Errorf("segment %s: %w", s.name, err) }

func (s *Segment) parse(m Message, offset, size int64) error {
	var magic string
	var listed []*storedColumn
	var streams, encodings []Message
	for f := range m.Fields {
		switch f.Number {
		case 1:
			magic = f.String()
		case 5:
			c := &storedColumn{entries: -1, starts: make([][streamKinds]position, 1)}
			for f := range f.Fields {
				if f.Number == 2 {
					c.typeName = f.String()
					c.typ, _ = TypeOf(c.typeName)
				}
			}
			s.columns[ColumnID(f.Int(12, int64(len(listed))))] = c
			listed = append(listed, c)
		case 10:
			streams = append(streams, f.Message)
		case 11:
			encodings = append(encodings, f.Message)
		}
	}
	rows, chunkSize := m.Int(4, -1), m.Int(12, 0)
	s.rows, s.chunkSize, s.compression = int(rows), int(chunkSize), m.Int(9, lzoCompression)
	if magic != "COLUMN DATA" || rows < 0 || rows > math.MaxInt32 || chunkSize < 1 || chunkSize > maxChunkSize ||
		uint64(s.compression) > lz4Compression || len(encodings) > len(listed) {
		return corrupt("not a column file: %q, %d rows, chunks of %d, compression %d", magic, rows, chunkSize, s.compression)
	}
	for i, e := range encodings {
		if e.Int(1, 0) == 1 {
			listed[i].entries = int(min(max(e.Int(2, 0), 0), rows))
		}
	}
	s.last = extent{offset, offset}
	for _, stream := range streams {
		kind, length := stream.Int(1, 0), stream.Int(3, -1)
		if length < 0 || length > size-s.last.end {
			return corrupt("the stream at %d has length %d", s.last.end, length)
		}
		s.last = extent{s.last.end, s.last.end + length}
		if c := s.columns[ColumnID(stream.Int(2, -1))]; c != nil && kind > 0 && kind < streamKinds {
			c.streams[kind] = s.last
		}
	}
	return m.Err()
}

// Rows returns the number of rows.
func (s *Segment) Rows() int { return s.rows }

// Blocks returns the number of blocks.
func (s *Segment) Blocks() int { return (s.rows + column.BlockRows - 1) / column.BlockRows }

// BlockStart returns the number of a block's first row, or Rows for block Blocks.
func (s *Segment) BlockStart(block int) int { return min(block*column.BlockRows, s.rows) }

// BlockOf returns the block that holds a row.
func (*Segment) BlockOf(row int) int { return row / column.BlockRows }

// Type returns the type that a column is read in, if the segment has the column.
func (s *Segment) Type(id column.ID) (column.Type, bool) {
	if c := s.columns[id]; c != nil {
		return c.typ, true
	}
	return column.Type{}, false
}

// LastColumn returns the greatest ID among the columns, those since dropped included.
func (s *Segment) LastColumn() (last column.ID) {
	for id := range s.columns {
		last = max(last, id)
	}
	return last
}

// VerifyChecksum checks the one checksum that the streams have.
func (s *Segment) VerifyChecksum() error {
	stored := make([]byte, s.last.end-s.last.start)
	if err := readAt(s.file, stored, s.last.start); err != nil {
		return s.failed(err)
	}
	if got := ^crc32.Checksum(stored, crc32.MakeTable(crc32.Castagnoli)); got != s.lastChecksum {
		return s.failed(corrupt("the last stream's checksum is %08x, want %08x", got, s.lastChecksum))
	}
	return nil
}

// Verify checks the checksum and decodes every column that can be read.
func (s *Segment) Verify() error {
	var c Cursor
	for id, stored := range s.columns {
		c.Bind(s, []column.ID{id})
		for block := 0; block < s.Blocks() && stored.typ.Kind != column.Null; block++ {
			c.Seek(block)
			if _, err := c.Read(0, nil); err != nil {
				return err
			}
		}
	}
	return s.VerifyChecksum()
}
