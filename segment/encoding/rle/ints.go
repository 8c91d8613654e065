package rle

import (
	"encoding/binary"
	"slices"
)

// Ints decodes integers in version 1 or 2 of the encoding.
type Ints struct {
	In       *Input
	Signed   bool
	Version1 bool

	ahead []int64 // The rest of the run.
	run   [512]int64
}

// Append appends the next n integers to dst.
func (d *Ints) Append(dst []int64, n int) ([]int64, error) {
	for n > 0 {
		if len(d.ahead) == 0 {
			if err := d.nextRun(); err != nil {
				d.ahead = nil
				return dst, err
			}
		}
		k := min(n, len(d.ahead))
		dst, d.ahead, n = append(dst, d.ahead[:k]...), d.ahead[k:], n-k
	}
	return dst, nil
}

// AppendRun appends what is left of the current run, or else the next run, to dst.
func (d *Ints) AppendRun(dst []int64) ([]int64, error) {
	dst, err := d.Append(dst, 1)
	dst, d.ahead = append(dst, d.ahead...), nil
	return dst, err
}

// The kinds of run in version 2, which are the top two bits of its first byte.
const (
	shortRepeat = iota
	direct
	patchedBase
	delta
)

// widths gives the bits that each five-bit code stands for.
var widths = [32]int{
	1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 26, 28, 30, 32, 40, 48, 56, 64,
}

func (d *Ints) nextRun() error {
	first, err := d.In.ReadByte()
	switch {
	case err != nil:
		return err
	case d.Version1:
		return d.readVersion1(first)
	case first>>6 == shortRepeat:
		return d.readShortRepeat(int(first>>3)+1, int(first&7)+minRepeat)
	}
	// The other kinds go on with five bits of width and nine of length.
	second, err := d.In.ReadByte()
	if err != nil {
		return err
	}
	code := first >> 1 & 31
	d.ahead = d.run[:int(first&1)<<8+int(second)+1]
	switch first >> 6 {
	case patchedBase:
		return d.readPatched(widths[code])
	case delta:
		return d.readDeltas(code)
	}
	err = d.unpack(d.ahead, widths[code])
	if d.Signed {
		for i, x := range d.ahead {
			d.ahead[i] = unzigzag(x)
		}
	}
	return err
}

// readVersion1 reads literal varints, or a step of one byte and a varint to count from.
func (d *Ints) readVersion1(control byte) (err error) {
	if control >= 128 {
		d.ahead = d.run[:256-int(control)]
		for i := 0; i < len(d.ahead) && err == nil; i++ {
			d.ahead[i], err = d.In.Varint(d.Signed)
		}
		return err
	}
	step, err := d.In.ReadByte()
	if err != nil {
		return err
	}
	start, err := d.In.Varint(d.Signed)
	d.count(int(control)+minRepeat, start, int64(int8(step)))
	return err
}

func (d *Ints) count(n int, start, step int64) {
	run := d.run[:n]
	for i := range run {
		run[i] = start
		start += step
	}
	d.ahead = run
}

func (d *Ints) readBigEndian(size int) (x int64, err error) {
	b, err := d.In.Take(size)
	for _, digit := range b {
		x = x<<8 | int64(digit)
	}
	return x, err
}

func (d *Ints) readShortRepeat(size, n int) error {
	x, err := d.readBigEndian(size)
	if d.Signed {
		x = unzigzag(x)
	}
	d.count(n, x, 0)
	return err
}

// readDeltas reads a first value, a first step, and the sizes of the other steps, which all have the first one's sign.
func (d *Ints) readDeltas(code byte) error {
	start, err := d.In.Varint(d.Signed)
	if err != nil {
		return err
	}
	step, err := d.In.Varint(true)
	run := d.ahead
	if err != nil || code == 0 || len(run) <= 2 {
		d.count(len(run), start, step)
		return err
	}
	run[0], run[1] = start, start+step
	err = d.unpack(run[2:], widths[code])
	sum, sign := run[1], step>>63|1
	for i := 2; i < len(run); i++ {
		sum += sign * run[i]
		run[i] = sum
	}
	return err
}

// readPatched reads a base, the low bits of each value's distance from it, and the high bits of the few that have any.
//
//	base bytes - 1 (3 bits) | patch width code (5) | gap width - 1 (3) | patches (5) | base | values | gap and patch of each
func (d *Ints) readPatched(width int) error {
	header, err := d.readBigEndian(2)
	if err != nil {
		return err
	}
	baseSize, patchWidth, gapWidth := int(header>>13)+1, widths[header>>8&31], int(header>>5&7)+1
	base, err := d.readBigEndian(baseSize)
	if sign := int64(1) << (8*baseSize - 1); base&sign != 0 {
		base = -(base &^ sign)
	}
	code, _ := slices.BinarySearch(widths[:], patchWidth+gapWidth)
	if err == nil && code == len(widths) {
		err = errMalformed
	}
	if err == nil {
		err = d.unpack(d.ahead, width)
	}
	patches := make([]int64, header&31, 31)
	if err == nil {
		err = d.unpack(patches, widths[code])
	}
	if err != nil {
		return err
	}
	var at uint64
	for _, patch := range patches {
		if at += uint64(patch) >> patchWidth; at >= uint64(len(d.ahead)) {
			return errMalformed
		}
		d.ahead[at] |= patch & (1<<patchWidth - 1) << width
	}
	for i := range d.ahead {
		d.ahead[i] += base
	}
	return nil
}

// unpack fills dst with values that are packed highest bit first. Every width is either
// at most 32 or whole bytes, so one load reaches any value.
func (d *Ints) unpack(dst []int64, width int) error {
	data, err := d.In.Take((len(dst)*width + 7) / 8)
	if err != nil {
		return err
	}
	data = data[:cap(data)] // What lies beyond the values is shifted away.
	at, drop := uint(0), uint(64-width)&63
	for i := range dst {
		var word uint64
		if rest := data[at>>3:]; len(rest) >= 8 {
			word = binary.BigEndian.Uint64(rest)
		} else {
			var padded [8]byte
			copy(padded[:], rest)
			word = binary.BigEndian.Uint64(padded[:])
		}
		dst[i] = int64(word << (at & 7) >> drop)
		at += uint(width)
	}
	return nil
}
