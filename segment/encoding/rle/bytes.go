package rle

// Bytes decodes bytes. A control byte from 0 to 127 is followed by one byte that repeats three
// more times than that; one from -1 to -128, by that many bytes as they are.
type Bytes struct {
	In *Input

	left    int
	repeats bool
	value   byte
}

// Append appends the next n bytes to dst.
func (d *Bytes) Append(dst []byte, n int) (_ []byte, err error) {
	for n > 0 && err == nil {
		if d.left == 0 {
			err = d.nextRun()
			continue
		}
		k := min(n, d.left)
		if d.left, n = d.left-k, n-k; !d.repeats {
			dst, err = d.In.Append(dst, k)
			continue
		}
		for range k {
			dst = append(dst, d.value)
		}
	}
	return dst, err
}

// AppendRun appends what is left of the current run, or else the next run, to dst.
func (d *Bytes) AppendRun(dst []byte) ([]byte, error) {
	dst, err := d.Append(dst, 1)
	if err != nil {
		return dst, err
	}
	return d.Append(dst, d.left)
}

func (d *Bytes) nextRun() error {
	control, err := d.In.ReadByte()
	d.left, d.repeats = 256-int(control), control < 128
	if d.repeats && err == nil {
		d.left = int(control) + minRepeat
		d.value, err = d.In.ReadByte()
	}
	return err
}

// minRepeat is the shortest run that is written as one.
const minRepeat = 3

// Bits decodes flags, which are packed highest bit first and then encoded as Bytes.
type Bits struct {
	Bytes Bytes

	packed []byte // Starts with a byte that is partly read, unless used is 0.
	used   int
}

var unpackedBits = func() (table [256][8]bool) {
	for b := range table {
		for i := range 8 {
			table[b][i] = b<<i&0x80 != 0
		}
	}
	return table
}()

// Append appends to dst whether each of the next n bits equals want.
func (d *Bits) Append(dst []bool, n int, want bool) (_ []bool, err error) {
	end := d.used + n
	if d.packed, err = d.Bytes.Append(d.packed, (end+7)/8-len(d.packed)); err != nil {
		return dst, err
	}
	start, flip := len(dst), byte(0xff)
	if want {
		flip = 0
	}
	for i, b := range d.packed {
		if i == 0 {
			dst = append(dst, unpackedBits[b^flip][d.used:]...)
		} else {
			dst = append(dst, unpackedBits[b^flip][:]...)
		}
	}
	d.packed, d.used = append(d.packed[:0], d.packed[end/8:]...), end%8
	return dst[:start+n], nil
}
