package load

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"github.com/doric-db/doric/internal/format"
	"github.com/doric-db/doric/internal/format/input"
)

// Input is rows to read.
type Input struct {
	Name     string // For errors, if a load has several inputs.
	Reader   format.Reader
	Matching Matching
	// EmptyIsNull makes empty text NULL in a column that is not text.
	EmptyIsNull bool
	// Interrupt, if set, ends a wait for more input. It is called once the load is sure to fail,
	// since a source may send nothing more until it has an answer.
	Interrupt func()

	layout *layout // Nil for the load's own.
}

// Open returns the Input that reads source as spec describes it. The caller closes its Reader.
func (l *Load) Open(source io.Reader, spec input.Spec) (Input, error) {
	spec.Memory = l.loader.options.ReadMemory
	return l.layout.open(source, spec, listsFields(l.spec.Columns))
}

// open matches a CSV header by name unless the user has listed the fields.
func (l *layout) open(source io.Reader, spec input.Spec, listed bool) (Input, error) {
	in, want := Input{Matching: ByName, layout: l}, l.fields
	switch spec.Format {
	case input.CSV:
		in.Matching, in.EmptyIsNull = ByPosition, true
		if spec.CSV.HeaderRows > 0 && !listed {
			in.Matching, want = ByHeader, nil
		}
	case input.JSON:
		in.Matching = ByPosition
	default:
	}
	if in.Matching == ByPosition && len(want) == 0 {
		return in, errors.New("columns names no field of the input")
	}
	var err error
	spec.Zone = l.spec.Env.Zone
	in.Reader, err = spec.Open(source, want)
	return in, err
}

// ReadStream is Open, Read and Close. source is best an input.File; any other has no rows if it is
// empty, whatever its format, since connectors send empty loads.
func (l *Load) ReadStream(ctx context.Context, source io.Reader, spec input.Spec) error {
	if _, isFile := source.(input.File); !isFile && spec.Format != input.CSV && spec.Format != input.JSON {
		buffered := bufio.NewReader(source)
		if _, err := buffered.Peek(1); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		source = buffered
	}
	in, err := l.Open(source, spec)
	if err != nil {
		return err
	}
	return errors.Join(l.Read(ctx, in), in.Reader.Close())
}

// Read loads every row of an input, on all cores. If no row may be bad it stops soon after the first.
func (l *Load) Read(ctx context.Context, in Input) error {
	fields := in.Reader.Fields()
	if len(fields) == 0 && in.Matching == ByHeader {
		return nil // Not even a header.
	}
	r := &reading{load: l, Input: in, ordered: l.txn.Ordered()}
	r.written.L = &r.mu
	if r.recipe, r.err = cmp.Or(in.layout, l.layout).plan(fields, in.Matching, in.EmptyIsNull); r.err == nil {
		r.err = in.Reader.Select(format.Selection{Fields: r.recipe.fields})
	}
	if r.err == nil {
		r.work(ctx)
		r.helpers.Wait()
	}
	switch {
	case r.err != nil && in.Name != "":
		return fmt.Errorf("%s: %w", in.Name, r.err)
	case r.err == nil && l.spec.MaxFilterRatio == 0:
		return l.tally.check(0)
	default:
		return r.err
	}
}

// reading is one input on its way in. Each worker cuts a piece, then decodes, converts and
// writes it while it is still in that core's cache.
type reading struct {
	Input
	load    *Load
	recipe  *recipe
	ordered bool
	helpers sync.WaitGroup
	stopped atomic.Bool

	cutting sync.Mutex
	pieces  int // Those cut so far. Guarded by cutting.

	mu       sync.Mutex
	written  sync.Cond
	turn     int // When the order matters, the only piece that may be written.
	err      error
	errPiece int
}

// exhausted is implemented by a decoder that can tell that its piece is the last.
type exhausted interface{ Exhausted() bool }

func (r *reading) work(ctx context.Context) {
	piece := 0
	defer func() {
		// A helper's panic would stop the daemon, where a request's would only fail the request.
		if p := recover(); p != nil {
			r.load.loader.options.Logger.Error("load panicked", "load", r.load.spec.ID, "panic", p, "stack", string(debug.Stack()))
			r.fail(piece, fmt.Errorf("internal error: %v", p))
		}
	}()
	d := r.Reader.NewDecoder()
	defer d.Close()
	w := worker{load: r.load, input: r.Name}
	defer func() {
		if w.sender != nil {
			r.load.returnSender(w.sender)
		}
		if w.mapper != nil {
			w.mapper.release()
		}
	}()
	ready := func() { r.await(piece) }
	visit := func(b *format.Batch, _ format.Decoder) error {
		hopeful, err := w.process(ctx, b, d, ready)
		if !hopeful && err == nil {
			r.stop()
			return errHopeless
		}
		return err
	}
	for {
		var err error
		if piece, err = r.cut(ctx, d); err == nil && w.mapper == nil {
			w.sender = r.load.takeSender()
			w.mapper, err = newMapper(r.recipe)
		}
		if err == nil {
			err = format.EachOfPiece(d, visit)
		}
		if err != nil {
			if err != io.EOF && !errors.Is(err, errHopeless) { //nolint:errorlint // A wrapped EOF is a cut input.
				r.fail(piece, err)
			}
			return
		}
		r.pass(piece)
	}
}

var errHopeless = errors.New("a row is bad")

// cut gives d the next piece and returns its number. Each of the first pieces starts another
// worker, so that a small input is read without leaving the caller's goroutine.
func (r *reading) cut(ctx context.Context, d format.Decoder) (int, error) {
	r.cutting.Lock()
	defer r.cutting.Unlock()
	piece := r.pieces
	switch {
	case r.stopped.Load():
		return piece, io.EOF
	case ctx.Err() != nil:
		return piece, context.Cause(ctx)
	}
	if err := d.Cut(); err != nil && r.stopped.Load() {
		return piece, io.EOF // An earlier piece has the reason.
	} else if err != nil {
		if err != io.EOF { //nolint:errorlint // As in work.
			r.stop()
		}
		return piece, err
	}
	r.pieces++
	if last, ok := d.(exhausted); r.pieces < r.load.loader.options.Workers && (!ok || !last.Exhausted()) {
		r.helpers.Go(func() { r.work(ctx) })
	}
	return piece, nil
}

// await returns once a piece may be written.
func (r *reading) await(piece int) {
	if !r.ordered {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for r.turn < piece && !r.stopped.Load() {
		r.written.Wait()
	}
}

// pass lets the piece after this one be written.
func (r *reading) pass(piece int) {
	if r.await(piece); r.ordered {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.turn++
		r.written.Broadcast()
	}
}

// stop means that the load will fail. Pieces already cut are still checked, so that the error
// reported is the first in the input, whichever worker was faster.
func (r *reading) stop() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.stopped.Swap(true) && r.Interrupt != nil {
		r.Interrupt()
	}
	r.written.Broadcast()
}

func (r *reading) fail(piece int, err error) {
	r.stop()
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.err == nil || piece < r.errPiece {
		r.err, r.errPiece = err, piece
	}
}
