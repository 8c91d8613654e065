package mysqld

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"fmt"
	"net"
	"slices"
	"sync/atomic"
	"time"

	"github.com/dolthub/vitess/go/mysql"

	"github.com/doric-db/doric/internal/query/sql"
)

// A message travels in packets. One of the greatest size means that another follows.
//
//	0            3          4
//	+------------+----------+-------------------+
//	| size       | sequence | size bytes        |
//	+------------+----------+-------------------+
const (
	headerSize    = 4
	maxPacketSize = mysql.MaxPacketSize
	// flushSize is how much is gathered for one write. It fits a socket's buffer and a core's cache.
	flushSize = 128 << 10
)

var errTooLarge = fmt.Errorf("the command is larger than max_allowed_packet, %d MiB", sql.MaxLength>>20)

// wire reads and writes messages.
type wire struct {
	conn     net.Conn
	reader   *bufio.Reader
	in, out  []byte
	sequence byte
	// readLimit and writeLimit are how long a client may pause within a message, or 0 for ever.
	readLimit, writeLimit time.Duration
	timed                 bool // A read deadline is set.
	// hurried replaces writeLimit by hurriedLimit. Any goroutine may set it.
	hurried atomic.Bool
}

// hurriedLimit is how long a client has to take what stands between it and the news that its statement was cancelled.
const hurriedLimit = time.Second

func deadlineAfter(limit time.Duration) time.Time {
	if limit == 0 {
		return time.Time{}
	}
	return time.Now().Add(limit)
}

// take returns the next n bytes, which must fit the reader's buffer.
func (w *wire) take(n int) ([]byte, error) {
	if w.reader.Buffered() < n {
		w.timed = true
		_ = w.conn.SetReadDeadline(deadlineAfter(w.readLimit))
	}
	data, err := w.reader.Peek(n)
	_, _ = w.reader.Discard(len(data))
	return data, err
}

// read returns the next message, which lasts until the next call.
func (w *wire) read() ([]byte, error) {
	if w.in = w.in[:0]; cap(w.in) > 4*flushSize {
		w.in = nil // An idle connection should not keep its largest command.
	}
	if _, err := w.reader.Peek(1); err != nil {
		return nil, err
	}
	total := 0
	for size := maxPacketSize; size == maxPacketSize; {
		header, err := w.take(headerSize)
		if err != nil {
			return nil, err
		}
		size, w.sequence = int(binary.LittleEndian.Uint32(header)&maxPacketSize), header[3]+1
		// Memory follows the bytes that come, not those that are announced.
		for end := total + size; total < end; {
			data, err := w.take(min(end-total, w.reader.Size()))
			if err != nil {
				return nil, err
			}
			if total += len(data); end <= sql.MaxLength { // Past it, the client still listens only once it has sent it all.
				w.in = append(w.in, data...)
			}
		}
	}
	if w.timed {
		w.timed = false
		_ = w.conn.SetReadDeadline(time.Time{})
	}
	if total > sql.MaxLength {
		return nil, errTooLarge
	}
	return w.in, nil
}

// begin starts a message, which the caller appends to out and passes to end.
func (w *wire) begin() (start int) {
	start = len(w.out)
	w.out = append(w.out, 0, 0, 0, 0)
	return start
}

func (w *wire) end(start int) {
	size := len(w.out) - start - headerSize
	binary.LittleEndian.PutUint32(w.out[start:], uint32(min(size, maxPacketSize))|uint32(w.sequence)<<24)
	if w.sequence++; size >= maxPacketSize {
		next := start + headerSize + maxPacketSize
		w.out = slices.Insert(w.out, next, 0, 0, 0, 0)
		w.end(next)
	}
}

func (w *wire) flush() error {
	if len(w.out) == 0 {
		return nil
	}
	if _ = w.conn.SetWriteDeadline(deadlineAfter(w.writeLimit)); w.hurried.Load() { // Tested second, so that hurry is never undone.
		w.hurry()
	}
	_, err := w.conn.Write(w.out)
	if w.out = w.out[:0]; cap(w.out) > 4*flushSize {
		w.out = nil
	}
	return err
}

// hurry shortens the wait of the write under way, and of later ones.
func (w *wire) hurry() {
	w.hurried.Store(true)
	_ = w.conn.SetWriteDeadline(deadlineAfter(hurriedLimit))
}

// nullMark stands for NULL in a text row, and is the first number that a length's one byte cannot be.
const nullMark = 0xfb

func appendLength(dst []byte, n uint64) []byte {
	switch {
	case n < nullMark:
		return append(dst, byte(n))
	case n < 1<<16:
		return append(dst, 0xfc, byte(n), byte(n>>8))
	case n < 1<<24:
		return append(dst, 0xfd, byte(n), byte(n>>8), byte(n>>16))
	default:
		return binary.LittleEndian.AppendUint64(append(dst, 0xfe), n)
	}
}

func appendCounted[T string | []byte](dst []byte, s T) []byte {
	return append(appendLength(dst, uint64(len(s))), s...)
}

// decoder takes a message apart. Past its end it gives zeros and sets short.
type decoder struct {
	rest  []byte
	short bool
}

func (d *decoder) bytes(n uint64) (taken []byte) {
	if n > uint64(len(d.rest)) {
		d.rest, d.short = nil, true
		return nil
	}
	taken, d.rest = d.rest[:n], d.rest[n:]
	return taken
}

// number reads n bytes, the lowest first.
func (d *decoder) number(n uint64) uint64 {
	var padded [8]byte
	copy(padded[:], d.bytes(n))
	return binary.LittleEndian.Uint64(padded[:])
}

func (d *decoder) counted() []byte {
	switch n := d.number(1); n {
	case 0xfc:
		return d.bytes(d.number(2))
	case 0xfd:
		return d.bytes(d.number(3))
	case 0xfe:
		return d.bytes(d.number(8))
	default:
		return d.bytes(n)
	}
}

func (d *decoder) terminated() (taken []byte) {
	taken, d.rest, _ = bytes.Cut(d.rest, []byte{0})
	return taken
}
