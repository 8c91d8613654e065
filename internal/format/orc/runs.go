package orc

import "github.com/doric-db/doric/segment/encoding/rle"

// part is one stream of a column, with its decoder.
type part interface {
	start(extent)
	seek(*position) error
}

// maxRunSkip is well above the values that a writer holds back when it records a position.
const maxRunSkip = 1 << 16

// skipCount returns how many values a position skips after its offset.
func skipCount(p *position, err error) (int, error) {
	n := p.next()
	if err == nil && (n < 0 || n > maxRunSkip) {
		err = errBadPosition
	}
	return int(n), err
}

type intStream struct {
	*stream
	runs   rle.Ints
	values []int64
}

func (s *intStream) restart() {
	s.runs = rle.Ints{In: &s.Input, Signed: s.runs.Signed, Version1: s.runs.Version1}
}

func (s *intStream) start(e extent) {
	s.stream.start(e)
	s.restart()
}

func (s *intStream) seek(p *position) error {
	s.restart()
	n, err := skipCount(p, s.stream.seek(p))
	if err == nil {
		_, err = s.take(n)
	}
	return err
}

// take returns the next n integers, valid until the next call.
func (s *intStream) take(n int) (_ []int64, err error) {
	s.values, err = s.runs.Append(s.values[:0], n)
	return s.values, err
}

// flagStream holds bytes, or bits packed into them.
type flagStream struct {
	*stream
	packed bool
	runs   rle.Bits
	bytes  []byte
	flags  []bool
}

func (s *flagStream) start(e extent) {
	s.stream.start(e)
	s.runs = rle.Bits{Bytes: rle.Bytes{In: &s.Input}}
}

func (s *flagStream) seek(p *position) error {
	s.start(s.extent)
	n, err := skipCount(p, s.stream.seek(p))
	if err == nil {
		_, err = s.takeBytes(n)
	}
	if s.packed {
		if n, err = skipCount(p, err); err == nil {
			_, err = s.takeBits(n, true)
		}
	}
	return err
}

func (s *flagStream) takeBytes(n int) (_ []byte, err error) {
	s.bytes, err = s.runs.Bytes.Append(s.bytes[:0], n)
	return s.bytes, err
}

// takeBits returns whether each of the next n bits equals want.
func (s *flagStream) takeBits(n int, want bool) (_ []bool, err error) {
	s.flags, err = s.runs.Append(s.flags[:0], n, want)
	return s.flags, err
}
