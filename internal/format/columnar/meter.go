package columnar

import (
	"errors"
	"fmt"

	"github.com/doric-db/doric/column/budget"
)

// A few bytes of runs or of compressed zeros can stand for gigabytes, in each of many columns.
// So one decoder may hold freeBytes without asking, draws more from a budget, and never holds
// more than baseBytes and maxExpansion times its whole input.
const (
	freeBytes    = 64 << 20
	baseBytes    = 256 << 20
	maxExpansion = 256
)

// ErrExpansion means that an input needs far more memory than its size can account for.
var ErrExpansion = errors.New("the data expands too far")

// Meter counts the buffers of one decoder whose sizes the input chooses.
type Meter struct {
	Memory *budget.Budget
	// InputBytes is the size of the file, or of as much of a stream as has been read.
	InputBytes int64

	held, reserved int64
}

// Reserve draws what the meter holds from its budget. It is needed only to go on after Release.
func (m *Meter) Reserve() error { return m.reserve(m.held) }

func (m *Meter) reserve(held int64) error {
	if limit := baseBytes + maxExpansion*m.InputBytes; held > limit {
		return fmt.Errorf("%w: its %d bytes need over %d MiB at once; write smaller pages or batches", ErrExpansion, m.InputBytes, limit>>20)
	}
	if more := held - freeBytes - m.reserved; more > 0 {
		if err := m.Memory.Reserve(more); err != nil {
			return err
		}
		m.reserved += more
	}
	m.held = held
	return nil
}

// Release gives the budget its bytes back.
func (m *Meter) Release() {
	if m.reserved > 0 {
		m.Memory.Release(m.reserved)
		m.reserved = 0
	}
}

// Share is one buffer's part of a Meter, if it has one. Buffers are reused, so it is the most that the buffer has held.
type Share struct {
	Meter *Meter
	bytes int
}

// Hold returns an error if the buffer may not grow to n bytes.
func (s *Share) Hold(n int) error {
	if n <= s.bytes || s.Meter == nil {
		return nil
	}
	if err := s.Meter.reserve(s.Meter.held + int64(n-s.bytes)); err != nil {
		return err
	}
	s.bytes = n
	return nil
}

// HoldBlock is Hold for the bytes of one vector, which MaxBlockBytes bounds as well.
func (s *Share) HoldBlock(n int) error {
	if n > MaxBlockBytes {
		return ErrLargeBlock
	}
	return s.Hold(n)
}

// HoldInput is Hold for bytes of the input itself, which have not expanded.
func (s *Share) HoldInput(n int) error {
	if s.Meter != nil {
		s.Meter.InputBytes = max(s.Meter.InputBytes, int64(n))
	}
	return s.Hold(n)
}
