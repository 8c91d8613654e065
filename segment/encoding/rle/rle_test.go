package rle

import (
	"encoding/hex"
	"io"
	"slices"
	"testing"
)

// byteByByte gives data in chunks of one byte, so that every read crosses a chunk's end.
func byteByByte(data []byte) *Input {
	return &Input{More: func() (chunk []byte, _ error) {
		if len(data) == 0 {
			return nil, io.EOF
		}
		chunk, data = data[:1], data[1:]
		return chunk, nil
	}}
}

func TestInts(t *testing.T) {
	for _, c := range []struct {
		encoded          string
		signed, version1 bool
		want             []int64
	}{
		{"0a2710", false, false, []int64{10000, 10000, 10000, 10000, 10000}},
		{"0001", true, false, []int64{-1, -1, -1}},
		{"5e035ca1ab1edeadbeef", false, false, []int64{23713, 43806, 57005, 48879}},
		{"c609020222424246", false, false, []int64{2, 3, 5, 7, 11, 13, 17, 19, 23, 29}},
		{"c0030a03", true, false, []int64{5, 3, 1, -1}},
		{"8e092b2107d01e00147028323c46505afce8", false, false, []int64{2030, 2000, 2020, 1000000, 2040, 2050, 2060, 2070, 2080, 2090}},
		{"01ff03", false, true, []int64{3, 2, 1, 0}},
		{"fd0102ac02", true, true, []int64{-1, 1, 150}},
	} {
		data, _ := hex.DecodeString(c.encoded)
		for _, in := range []*Input{{Data: data}, byteByByte(data)} {
			d := Ints{In: in, Signed: c.signed, Version1: c.version1}
			if got, err := d.AppendRun(nil); err != nil || !slices.Equal(got, c.want) {
				t.Errorf("%s: %v, %v", c.encoded, got, err)
			}
		}
		d := Ints{In: &Input{Data: data[:len(data)-1]}, Signed: c.signed, Version1: c.version1}
		if _, err := d.Append(nil, len(c.want)); err == nil {
			t.Errorf("%s reads without its last byte", c.encoded)
		}
	}
}

func TestBitsAtEverySplit(t *testing.T) {
	const want = "101000001010000010100000" + "0000000111111111"
	for split := range len(want) {
		d := Bits{Bytes: Bytes{In: byteByByte([]byte{0x00, 0xa0, 0xfe, 0x01, 0xff})}}
		got, _ := d.Append(nil, split, true)
		got, err := d.Append(got, len(want)-split, true)
		if err != nil || !slices.EqualFunc(got, []byte(want), func(set bool, digit byte) bool { return set == (digit == '1') }) {
			t.Fatalf("split at %d: %v, %v", split, got, err)
		}
	}
}

// FuzzInts requires the same answer wherever the chunks end.
func FuzzInts(f *testing.F) {
	f.Add([]byte("\x8e\x09\x2b\x21\x07\xd0\x1e\x00\x14\x70\x28\x32\x3c\x46\x50\x5a\xfc\xe8"), true, false)
	f.Fuzz(func(t *testing.T, data []byte, signed, version1 bool) {
		whole, wholeErr := (&Ints{In: &Input{Data: data}, Signed: signed, Version1: version1}).Append(nil, 2000)
		split, _ := (&Ints{In: byteByByte(data), Signed: signed, Version1: version1}).Append(nil, len(whole))
		if !slices.Equal(whole, split) || wholeErr == nil && len(whole) != 2000 {
			t.Errorf("%v whole, %v split", whole, split)
		}
	})
}
