package rowset

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/doric-db/doric/column"
)

// Format says where a rowset's bytes are and how to read them. The numbers are stored on disk.
type Format uint8

// The formats.
const (
	SegmentFormat Format = iota // A file for each segment.
	InlineFormat                // One small segment, held in Meta.Inline.
	AlphaFormat                 // The column files of Doris 0.10, read-only.
)

func (f Format) String() string { return [...]string{"segment", "inline", "alpha"}[f] }

// Meta is all that must be stored to open a rowset again. It says nothing of
// tablets or versions: those are the engine's to assign.
type Meta struct {
	ID            ID
	Format        Format
	SchemaVersion uint32
	// Remote, if not 0, is the resource that holds the segments, in place of the store's directory.
	Remote uint64
	// Overlapping is unset if the segments, read one after another, ascend by key,
	// and strictly so unless the table keeps duplicates.
	Overlapping bool
	Segments    []SegmentMeta // None is empty.
	// Markers holds the rows whose delete sign is set. Scans hide them; lookups by key meet them.
	Markers Deletes
	Inline  []byte
}

// SegmentMeta is what is known of a segment without opening it.
type SegmentMeta struct {
	Rows  int
	Bytes int64
	Width int // Mean bytes of a row in memory, by which merges size their work.
}

// Rows returns the number of rows written, deleted ones included.
func (m *Meta) Rows() (n int64) {
	for _, s := range m.Segments {
		n += int64(s.Rows)
	}
	return n
}

// Bytes returns the stored size.
func (m *Meta) Bytes() (n int64) {
	for _, s := range m.Segments {
		n += s.Bytes
	}
	return n
}

// Runs returns the most segments that can hold one key: the rowset's compaction score.
func (m *Meta) Runs() int {
	if m.Overlapping {
		return max(len(m.Segments), 1)
	}
	return 1
}

// Files returns the names of the rowset's files within the store's directory, one for each segment if it has any there.
func (m *Meta) Files() []string {
	if m.Format == InlineFormat || m.Remote != 0 {
		return nil
	}
	names := make([]string, len(m.Segments))
	for n := range names {
		names[n] = FileName(m.ID, n)
	}
	return names
}

// FileName returns the name of a segment's file.
func FileName(id ID, segment int) string { return id.String() + "_" + strconv.Itoa(segment) + ".dat" }

// ParseFileName is the inverse of FileName. It reports false for any other name.
func ParseFileName(name string) (id ID, segment int, ok bool) {
	idText, rest, _ := strings.Cut(name, "_")
	id, err := ParseID(idText)
	segment, _ = strconv.Atoi(strings.TrimSuffix(rest, ".dat"))
	return id, segment, err == nil && segment >= 0 && FileName(id, segment) == name
}

// AppendBinary implements encoding.BinaryAppender. Numbers are uvarints:
//
//	ID (24 bytes), format, schema version, remote, overlapping, segment count,
//	{rows, bytes, width} for each segment, length and bytes of the markers,
//	inline bytes to the end
func (m *Meta) AppendBinary(dst []byte) ([]byte, error) {
	overlapping := 0
	if m.Overlapping {
		overlapping = 1
	}
	dst = append(slices.Grow(dst, 64+len(m.Inline)), m.ID[:]...)
	dst = appendNumbers(dst, int64(m.Format), int64(m.SchemaVersion), int64(m.Remote), int64(overlapping), int64(len(m.Segments)))
	for _, s := range m.Segments {
		dst = appendNumbers(dst, int64(s.Rows), s.Bytes, int64(s.Width))
	}
	markers, err := m.Markers.AppendBinary(nil)
	dst = append(appendNumbers(dst, int64(len(markers))), markers...)
	return append(dst, m.Inline...), err
}

// UnmarshalBinary implements encoding.BinaryUnmarshaler. It keeps no part of data.
func (m *Meta) UnmarshalBinary(data []byte) error {
	d := decoder{data: data}
	*m = Meta{}
	copy(m.ID[:], d.bytes(len(m.ID)))
	m.Format = Format(d.number(int64(AlphaFormat)))
	m.SchemaVersion = uint32(d.number(math.MaxUint32))
	m.Remote = uint64(d.number(math.MaxInt64))
	m.Overlapping = d.number(1) == 1
	for range d.number(int64(len(data))) {
		m.Segments = append(m.Segments, SegmentMeta{
			Rows: int(d.number(math.MaxInt32)), Bytes: d.number(math.MaxInt64), Width: int(d.number(math.MaxInt32)),
		})
	}
	err := m.Markers.UnmarshalBinary(d.bytes(int(d.number(int64(len(data))))))
	m.Inline = append(m.Inline, d.data...)
	if d.failed || err != nil {
		return fmt.Errorf("record of rowset %s: %w", m.ID, column.ErrCorrupt)
	}
	return nil
}

func appendNumbers(dst []byte, numbers ...int64) []byte {
	for _, x := range numbers {
		dst = binary.AppendUvarint(dst, uint64(x))
	}
	return dst
}

// decoder reads a record. After a failure it returns zeros.
type decoder struct {
	data   []byte
	failed bool
}

func (d *decoder) number(limit int64) int64 {
	x, n := binary.Uvarint(d.data)
	if n <= 0 || x > uint64(limit) {
		*d = decoder{failed: true}
		return 0
	}
	d.data = d.data[n:]
	return int64(x)
}

func (d *decoder) bytes(n int) []byte {
	if n > len(d.data) {
		*d = decoder{failed: true}
		return nil
	}
	b := d.data[:n]
	d.data = d.data[n:]
	return b
}
