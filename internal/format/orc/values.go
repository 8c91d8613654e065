package orc

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/simd"
	"github.com/doric-db/doric/internal/format/columnar"
	"github.com/doric-db/doric/internal/format/foreign"
)

// valueBytes estimates the memory of one value, with the scratch space of its decoding.
const valueBytes = 16

func (f *file) newValueReader(n *node, meter *columnar.Meter) valueReader {
	ints := func() intStream { return intStream{stream: f.newStream(meter)} }
	switch kind := n.Type.Kind; {
	case n.kind == kindUnion:
		return &unions{tags: flagStream{stream: f.newStream(meter)}, numbers: column.NewVector(column.Of(column.TinyInt))}
	case kind == column.Struct:
		return structs{}
	case kind.IsNested():
		return &lists{ints()}
	case kind == column.Boolean || kind == column.TinyInt:
		return &flags{flagStream{stream: f.newStream(meter), packed: kind == column.Boolean}}
	case kind.IsFloat():
		return floats{f.newStream(meter)}
	case kind == column.DateTime:
		return &timestamps{seconds: ints(), nanos: ints()}
	case kind == column.Decimal && (!f.intDecimals || n.Type.Layout() == column.WideLayout):
		return &decimals{f.newStream(meter), ints()}
	case n.Type.Layout() == column.BytesLayout:
		return &texts{data: f.newStream(meter), lengths: ints(), codes: ints()}
	default:
		return &integers{ints()}
	}
}

type integers struct{ data intStream }

func (d *integers) start(r *columnReader, _ *stripe) error {
	r.openInts(&d.data, dataStream, true)
	d.data.runs.Version1 = r.stored.version1 && r.kind != kindDecimal
	return nil
}

func (d *integers) read(r *columnReader, n int) (err error) {
	r.out.Ints, err = d.data.runs.Append(r.out.Ints, n)
	return err
}

// flags reads BOOLEAN and TINYINT.
type flags struct{ data flagStream }

func (d *flags) start(r *columnReader, _ *stripe) error {
	r.open(&d.data, dataStream)
	return nil
}

func (d *flags) read(r *columnReader, n int) error {
	if !d.data.packed {
		values, err := d.data.takeBytes(n)
		for _, b := range values {
			r.out.Ints = append(r.out.Ints, int64(int8(b)))
		}
		return err
	}
	values, err := d.data.takeBits(n, true)
	r.out.Ints = column.Sized(r.out.Ints, len(values))
	for i, set := range values {
		var x int64
		if set {
			x = 1
		}
		r.out.Ints[i] = x
	}
	return err
}

type floats struct{ data *stream }

func (d floats) start(r *columnReader, _ *stripe) error {
	r.open(d.data, dataStream)
	return nil
}

func (d floats) read(r *columnReader, n int) error {
	width := 8
	if r.kind == kindFloat {
		width = 4
	}
	data, err := d.data.Take(n * width)
	if err != nil {
		return err
	}
	out := column.Sized(r.out.Floats, n)
	for i := range out {
		if width == 8 {
			out[i] = math.Float64frombits(binary.LittleEndian.Uint64(data[8*i:]))
		} else {
			out[i] = float64(math.Float32frombits(binary.LittleEndian.Uint32(data[4*i:])))
		}
	}
	r.out.Floats = out
	return nil
}

// decimals reads unscaled values as zigzag varints of any length, and a scale for each.
type decimals struct {
	data   *stream
	scales intStream
}

func (d *decimals) start(r *columnReader, _ *stripe) error {
	r.open(d.data, dataStream)
	r.openInts(&d.scales, secondaryStream, true)
	return nil
}

var errBadDecimal = columnar.Corruptf("a decimal has more than 38 digits")

func (d *decimals) read(r *columnReader, n int) error {
	scales, err := d.scales.take(n)
	for i := 0; i < n && err == nil; i++ {
		var x column.Int128
		if x, err = d.next(); err != nil {
			break
		}
		x, fits := x.Rescale(int(int32(scales[i])), int(r.Type.Scale))
		if err = errBadDecimal; fits {
			err = foreign.AppendDecimal(r.out, x)
		}
	}
	return err
}

func (d *decimals) next() (column.Int128, error) {
	var lo, hi uint64
	for shift := uint(0); shift < 128; shift += 7 {
		b, err := d.data.ReadByte()
		digit := uint64(b & 0x7f)
		lo, hi = lo|digit<<shift, hi|digit>>(64-shift)|digit<<(shift-64) // A shift that wraps below 0 gives 0.
		if err != nil || b < 0x80 {
			sign := -(lo & 1)
			return column.Int128{Lo: (lo>>1 | hi<<63) ^ sign, Hi: int64(hi>>1 ^ sign)}, err
		}
	}
	return column.Int128{}, errBadDecimal
}

// timestamps reads seconds since 2015 began in the writer's zone, and nanoseconds without their last zeros.
type timestamps struct {
	seconds, nanos intStream
	zoneName       string
	epoch          int64
	shownIn        *time.Location
}

func (d *timestamps) start(r *columnReader, s *stripe) error {
	r.openInts(&d.seconds, dataStream, true)
	r.openInts(&d.nanos, secondaryStream, false)
	if d.epoch != 0 && d.zoneName == s.zone {
		return nil
	}
	written := time.UTC
	if d.shownIn = r.file.Zone; r.kind == kindTimestamp {
		var err error
		if offset := strings.TrimPrefix(s.zone, "GMT"); offset != "" { // Java spells an offset GMT+08:00.
			written, err = column.ParseZone(offset)
		}
		if err != nil {
			return fmt.Errorf("the writer's time zone: %w", err)
		}
		d.shownIn = written
	}
	d.zoneName, d.epoch = s.zone, time.Date(2015, 1, 1, 0, 0, 0, 0, written).Unix()
	return nil
}

var nanoFactors = [8]int64{1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8}

func (d *timestamps) read(r *columnReader, n int) (err error) {
	if r.out.Ints, err = d.seconds.runs.Append(r.out.Ints, n); err != nil {
		return err
	}
	nanos, err := d.nanos.take(n)
	if err != nil {
		return err
	}
	times := r.out.Ints
	for i, encoded := range nanos {
		nanos[i] = encoded >> 3 * nanoFactors[encoded&7]
		if times[i] += d.epoch; times[i] < 0 && nanos[i] > 999_999 { // The writer cut milliseconds towards zero.
			times[i]--
		}
	}
	if err := foreign.Seconds.ToMicros(times); err != nil {
		return err
	}
	for i, fraction := range nanos {
		times[i] += fraction/1000 + (fraction%1000)>>63
	}
	foreign.Localize(times, d.shownIn)
	return nil
}

// texts reads lengths and bytes, or codes into a dictionary that is stored in that way.
type texts struct {
	data           *stream
	lengths, codes intStream
	dictionary     *column.Dictionary
}

func (d *texts) start(r *columnReader, _ *stripe) error {
	if !r.stored.coded {
		r.open(d.data, dataStream)
		r.openInts(&d.lengths, lengthStream, false)
		return nil
	}
	if r.stored.dictionarySize > columnar.MaxBlockValues {
		return columnar.ErrLargeBlock
	}
	if err := r.share.Hold(valueBytes * r.stored.dictionarySize); err != nil {
		return err
	}
	d.data.start(r.stored.streams[dictionaryStream])
	d.lengths.runs.Version1 = r.stored.version1
	d.lengths.start(r.stored.streams[lengthStream])
	values := column.NewVector(r.Type)
	if err := d.readPlain(r, values, r.stored.dictionarySize); err != nil {
		return err
	}
	if values.Len() == 0 {
		values.AppendBytes(nil) // A NULL row needs a code.
	}
	d.dictionary = column.NewDictionary(values)
	d.dictionary.Lasting = true
	r.openInts(&d.codes, dataStream, false)
	return nil
}

func (d *texts) read(r *columnReader, n int) error {
	if !r.stored.coded {
		return d.readPlain(r, r.out, n)
	}
	codes, err := d.codes.take(n)
	if err != nil {
		return err
	}
	if least, greatest := simd.MinMaxInts(codes); least < 0 || greatest >= int64(r.stored.dictionarySize) {
		return columnar.Corruptf("a code lies outside the dictionary of %d", r.stored.dictionarySize)
	}
	r.out.Dict, r.out.Codes = d.dictionary, column.Sized(r.out.Codes, n)
	for i, code := range codes {
		r.out.Codes[i] = uint32(code)
	}
	return nil
}

func (d *texts) readPlain(r *columnReader, v *column.Vector, n int) error {
	size, err := readSpans(v, &d.lengths, n, columnar.MaxBlockBytes)
	if err == nil {
		err = r.share.Hold(valueBytes*n + size)
	}
	if err == nil {
		v.Data, err = d.data.Append(v.Data, size)
	}
	if err == nil && v.Type.Kind.IsText() {
		err = foreign.CheckText(v.Data, v.Spans)
	}
	if err == nil && r.kind == kindChar {
		for i, s := range v.Spans {
			v.Spans[i].End = s.Start + uint32(len(bytes.TrimRight(v.Bytes(i), " ")))
		}
	}
	return err
}

// readSpans lays n lengths end to end as v's spans, and returns their total.
func readSpans(v *column.Vector, s *intStream, n int, limit uint64) (int, error) {
	lengths, err := s.take(n)
	if err != nil {
		return 0, err
	}
	v.Spans = column.Sized(v.Spans, n)
	var end uint64
	for i, length := range lengths {
		if uint64(length) > limit-end {
			return 0, columnar.ErrLargeBlock
		}
		v.Spans[i] = column.Span{Start: uint32(end), End: uint32(end + uint64(length))}
		end += uint64(length)
	}
	return int(end), nil
}

type lists struct{ lengths intStream }

func (d *lists) start(r *columnReader, _ *stripe) error {
	r.openInts(&d.lengths, lengthStream, false)
	return nil
}

func (d *lists) read(r *columnReader, n int) error {
	elements, err := readSpans(r.out, &d.lengths, n, columnar.MaxBlockValues)
	if err == nil {
		err = r.share.Hold(valueBytes * elements * int(r.last-r.id))
	}
	if err != nil {
		return err
	}
	return r.readChildren(elements)
}

type structs struct{}

func (structs) start(*columnReader, *stripe) error { return nil }

func (structs) read(r *columnReader, n int) error { return r.readChildren(n) }

// unions reads a union as a struct of its tag and a field for each member, all NULL but the one that the tag names.
type unions struct {
	tags    flagStream
	numbers *column.Vector
	others  []bool
}

func (d *unions) start(r *columnReader, _ *stripe) error {
	r.open(&d.tags, dataStream)
	return nil
}

func (d *unions) read(r *columnReader, n int) error {
	tags, err := d.tags.takeBytes(n)
	if err != nil {
		return err
	}
	d.numbers.Resize(n)
	for i, tag := range tags {
		if d.numbers.Ints[i] = int64(tag); int(tag) >= len(r.children) {
			return columnar.Corruptf("tag %d in a union of %d", tag, len(r.children))
		}
	}
	r.out.Children[0], d.others = d.numbers, column.Sized(d.others, n)
	for member, child := range r.children {
		v, err := child.read(bytes.Count(tags, []byte{byte(member)}))
		if err != nil {
			return err
		}
		for i, tag := range tags {
			d.others[i] = int(tag) != member
		}
		columnar.Spread(v, d.others)
		r.out.Children[1+member] = v
	}
	return nil
}
