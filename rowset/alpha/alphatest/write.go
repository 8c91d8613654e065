// Package alphatest writes the files of Doris 0.10, for tests of what reads them.
package alphatest

import (
	"encoding/binary"
	"hash/adler32"
	"hash/crc32"
	"math"
	"slices"
	"strings"

	"github.com/pierrec/lz4/v4"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/doric-db/doric/column"
)

// Message builds a protobuf message.
type Message []byte

// Int adds a numeric field.
func (m Message) Int(number int, x int64) Message {
	return protowire.AppendVarint(protowire.AppendTag(m, protowire.Number(number), protowire.VarintType), uint64(x))
}

// Bool adds a Boolean field.
func (m Message) Bool(number int, x bool) Message {
	return m.Int(number, int64(protowire.EncodeBool(x)))
}

// Bytes adds a string or a message.
func (m Message) Bytes(number int, b []byte) Message {
	return protowire.AppendBytes(protowire.AppendTag(m, protowire.Number(number), protowire.BytesType), b)
}

// Frame returns a whole file.
func Frame(extraSize int, m Message, body []byte, bodyChecksum uint32) []byte {
	le := binary.LittleEndian
	file := le.AppendUint64(le.AppendUint32(make([]byte, 8), 1), uint64(36+extraSize+len(m)+len(body)))
	file = le.AppendUint32(le.AppendUint64(le.AppendUint32(file, bodyChecksum), uint64(len(m))), adler32.Checksum(m))
	return slices.Concat(file, make([]byte, extraSize), m, body)
}

// Index returns an .idx file with no short keys.
func Index(deletes bool) []byte {
	return Frame(16, Message{}.Bool(7, deletes), nil, adler32.Checksum(nil))
}

// Column is one column of a segment.
type Column struct {
	UniqueID   int64
	Type       string // By Doris's name.
	Length     int    // Of a CHAR.
	Dictionary bool
	Values     *column.Vector // In the type that alpha.TypeOf gives.
}

// Compression is a segment's codec.
type Compression int64

// The codecs.
const (
	None Compression = iota
	LZO
	LZ4
)

// Segment returns a .dat file whose streams have chunks of the given size.
func Segment(columns []Column, compression Compression, chunkSize int) []byte {
	m := Message{}.Bytes(1, []byte("COLUMN DATA")).Int(2, 1).Int(4, int64(columns[0].Values.Len())).
		Int(9, int64(compression)).Int(12, int64(chunkSize))
	var body, last []byte
	for _, c := range columns {
		streams, entries := c.streams()
		m = m.Bytes(5, Message{}.Bytes(2, []byte(c.Type)).Int(12, c.UniqueID)).Bytes(11, Message{}.Bool(1, c.Dictionary).Int(2, int64(entries)))
		for kind, data := range streams {
			if len(data) > 0 || kind == dataStream {
				last = chunks(data, compression, chunkSize)
				m, body = m.Bytes(10, Message{}.Int(1, int64(kind)).Int(2, c.UniqueID).Int(3, int64(len(last)))), append(body, last...)
			}
		}
	}
	return Frame(4, m, body, ^crc32.Checksum(last, crc32.MakeTable(crc32.Castagnoli)))
}

const (
	presentStream = 1 + iota
	dataStream
	lengthStream
	dictionaryStream
	secondaryStream
)

func (c Column) streams() (streams [secondaryStream + 1][]byte, entries int) {
	v := c.Values
	nulls := make([]byte, (v.Len()+7)/8)
	var first, second []int64
	var texts []string
	var plain []byte
	for i := range v.Len() {
		switch x := v.Value(i); {
		case x.Null:
			nulls[i/8] |= 0x80 >> (i % 8)
		case c.Type == "FLOAT":
			plain = binary.LittleEndian.AppendUint32(plain, math.Float32bits(float32(x.Float)))
		case c.Type == "DOUBLE":
			plain = binary.LittleEndian.AppendUint64(plain, math.Float64bits(x.Float))
		case strings.HasSuffix(c.Type, "TINYINT"):
			plain = append(plain, byte(x.Int))
		case strings.HasSuffix(c.Type, "CHAR"):
			texts = append(texts, string(x.Bytes)+strings.Repeat("\x00", max(c.Length-len(x.Bytes), 0)))
		default:
			a, b := integers(v.Type.Kind, x)
			first, second = append(first, a), append(second, b)
		}
	}
	if v.HasNulls() {
		streams[presentStream] = byteRuns(nulls)
	}
	switch signed := !strings.HasPrefix(c.Type, "UNSIGNED") && !v.Type.Kind.IsTime(); {
	case v.Type.Kind.IsFloat():
		streams[dataStream] = plain
	case strings.HasSuffix(c.Type, "TINYINT"):
		streams[dataStream] = byteRuns(plain)
	case c.Dictionary:
		sorted := slices.Compact(slices.Sorted(slices.Values(texts)))
		for _, text := range texts {
			code, _ := slices.BinarySearch(sorted, text)
			first = append(first, int64(code))
		}
		streams[dataStream], entries = intRuns(first, false), len(sorted)
		streams[lengthStream], streams[dictionaryStream] = join(sorted)
	case strings.HasSuffix(c.Type, "CHAR"):
		streams[lengthStream], streams[dataStream] = join(texts)
	default:
		if streams[dataStream] = intRuns(first, signed); signed && v.Type.Layout() == column.WideLayout {
			streams[secondaryStream] = intRuns(second, true)
		}
	}
	return streams, entries
}

// integers returns a value as the DATA and SECONDARY streams hold it.
func integers(kind column.Kind, x column.Value) (first, second int64) {
	switch kind {
	case column.LargeInt:
		return int64(x.Wide.Lo), x.Wide.Hi
	case column.Decimal:
		whole, fraction := x.Wide.QuoRem(column.Pow10(9))
		return int64(whole.Lo), int64(fraction.Lo)
	case column.Date:
		year, month, day := column.Civil(x.Int)
		return int64(year*512 + month*32 + day), 0
	case column.DateTime:
		days := column.DateOf(x.Int)
		year, month, day := column.Civil(days)
		seconds := (x.Int - days*column.MicrosPerDay) / 1e6
		return int64(year*1e4+month*100+day)*1e6 + seconds/3600*1e4 + seconds/60%60*100 + seconds%60, 0
	default:
		return x.Int, 0
	}
}

func join(texts []string) (lengths, data []byte) {
	var sizes []int64
	for _, text := range texts {
		sizes, data = append(sizes, int64(len(text))), append(data, text...)
	}
	return intRuns(sizes, false), data
}

// runLength is odd, so that runs straddle blocks.
const runLength = 101

func byteRuns(values []byte) (out []byte) {
	for run := range slices.Chunk(values, runLength) {
		if len(run) >= 3 && slices.Min(run) == slices.Max(run) {
			out = append(out, byte(len(run)-3), run[0])
		} else {
			out = append(append(out, byte(256-len(run))), run...)
		}
	}
	return out
}

// intRuns writes direct runs of 64-bit values.
func intRuns(values []int64, signed bool) (out []byte) {
	for run := range slices.Chunk(values, runLength) {
		out = append(out, 1<<6|31<<1, byte(len(run)-1))
		for _, x := range run {
			if signed {
				x = x<<1 ^ x>>63
			}
			out = binary.BigEndian.AppendUint64(out, uint64(x))
		}
	}
	return out
}

func chunks(data []byte, compression Compression, size int) (out []byte) {
	for chunk := range slices.Chunk(data, size) {
		var packed []byte
		switch compression {
		case LZO:
			packed = compressLZO(chunk)
		case LZ4:
			packed = make([]byte, len(chunk))
			n, _ := lz4.CompressBlock(chunk, packed, nil) // It gives 0 if the chunk does not shrink.
			packed = packed[:n]
		}
		head := uint64(len(chunk)) << 8
		if len(packed) > 0 && len(packed) < len(chunk) {
			head, chunk = uint64(len(packed))<<8|1, packed
		}
		out = append(binary.LittleEndian.AppendUint64(out, head), chunk...)
	}
	return out
}

// compressLZO finds only runs of one byte, and gives up on over 31 literals in a row.
func compressLZO(data []byte) (out []byte) {
	for start, i := 0, 1; start < len(data); i++ {
		n := 0
		for n < 34 && i+n < len(data) && data[i+n] == data[i-1] {
			n++
		}
		if i-start > 31 {
			return nil
		} else if n < 4 && i < len(data) {
			continue
		}
		if i > start {
			out = append(append(out, byte(i-start)), data[start:i]...)
		}
		if n > 0 {
			out = append(out, byte(32+n-3), 1, 0)
		}
		start, i = i+n, i+n-1
	}
	return append(out, 33, 0, 0)
}
