package flight

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	arrowgo "github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/format/arrow"
	"github.com/doric-db/doric/internal/session"
)

const (
	// maxBodyBytes keeps a message within the 4 MiB that gRPC clients accept by default, unless one row is larger.
	maxBodyBytes = 3500 << 10
	// Batches of fewer than smallBatchRows are gathered, up to a block or to gatheredBytes: clients work per batch.
	smallBatchRows = column.BlockRows / 8
	gatheredBytes  = 1 << 20
)

// queue is the session.Sink of one outgoing stream. The query fills it with frames, and waits while it is full.
type queue struct {
	server *Server
	ctx    context.Context
	cancel context.CancelCauseFunc
	frames chan frame
	sent   chan struct{} // Closed once the sender has ended.
	// unsent counts the frames that are charged to the budget, and lighter is signalled when it falls.
	unsent  atomic.Int64
	lighter chan struct{}

	encoder  *arrow.Encoder
	gathered *column.Batch
}

// sendQueued calls fill with a queue to a stream. It does not wait for a client that has stalled
// if fill fails: ending the call is what frees the sender.
func (s *Server) sendQueued(ctx context.Context, stream grpc.ServerStream, fill func(context.Context, *queue) error) error {
	q := &queue{server: s, frames: make(chan frame, s.options.QueueBatches()), sent: make(chan struct{}), lighter: make(chan struct{}, 1)}
	q.ctx, q.cancel = context.WithCancelCause(ctx)
	defer q.cancel(nil)
	s.queues.Add(1)
	go q.send(stream)
	closeFrames := sync.OnceFunc(func() { close(q.frames) })
	defer closeFrames()
	err := fill(q.ctx, q)
	if err == nil {
		err = q.flush()
	}
	if err != nil {
		return err
	}
	closeFrames()
	select {
	case <-q.sent:
	case <-q.ctx.Done():
	}
	return context.Cause(q.ctx)
}

var errStalled = status.Error(codes.DeadlineExceeded, "the client stopped reading: see scan_context_gc_interval_min")

func (q *queue) send(stream grpc.ServerStream) {
	defer close(q.sent)
	defer q.server.queues.Add(-1)
	for f := range q.frames {
		size := int64(len(*f.data))
		if q.ctx.Err() == nil {
			stall := time.AfterFunc(q.server.options.ResultIdle(), func() { q.cancel(errStalled) })
			if err := stream.SendMsg(f); err != nil {
				q.cancel(err)
			} else {
				q.server.bytesSent.Add(size)
			}
			stall.Stop()
		}
		q.forget(size)
	}
}

func (q *queue) forget(size int64) {
	q.server.options.Memory.Release(size)
	q.server.queued.Add(-1)
	q.unsent.Add(-1)
	select {
	case q.lighter <- struct{}{}:
	default:
	}
}

// push lets a queue hold only one frame once half the queries' memory is taken, so that slow readers starve nobody.
func (q *queue) push(p *ipc.Payload) error {
	budget := q.server.options.Memory
	for q.unsent.Load() > 0 && budget.Used() > budget.Limit()/2 {
		select {
		case <-q.lighter:
		case <-q.ctx.Done():
			return context.Cause(q.ctx)
		}
	}
	f := newFrame(p)
	size := int64(len(*f.data))
	budget.Force(size)
	q.unsent.Add(1)
	q.server.queued.Add(1)
	select {
	case q.frames <- f:
		return nil
	case <-q.ctx.Done():
		q.forget(size)
		return context.Cause(q.ctx)
	}
}

func (q *queue) pushSchema(schema *arrowgo.Schema) error {
	p := ipc.GetSchemaPayload(schema, memory.DefaultAllocator)
	defer p.Release()
	return q.push(&p)
}

func (q *queue) pushRecord(record arrowgo.RecordBatch) error {
	p, err := ipc.GetRecordBatchPayload(record)
	if err != nil {
		return err
	}
	defer p.Release()
	rows := record.NumRows()
	if rows == 1 || bodySize(&p) <= maxBodyBytes {
		return q.push(&p)
	}
	if err := q.pushRecord(record.NewSlice(0, rows/2)); err != nil {
		return err
	}
	return q.pushRecord(record.NewSlice(rows/2, rows))
}

func (q *queue) pushBatch(b *column.Batch) error {
	record, err := q.encoder.Encode(b)
	if err != nil {
		return err
	}
	return q.pushRecord(record)
}

// Begin implements session.Sink.
func (q *queue) Begin(header *session.Header) error {
	q.encoder, q.gathered = arrow.NewEncoder(header.Fields), nil
	return q.pushSchema(q.encoder.Schema())
}

// Interrupt implements session.Interruptible.
func (q *queue) Interrupt(cause error) { q.cancel(cause) }

// Write implements session.Sink.
func (q *queue) Write(b *column.Batch) error {
	if b.Rows >= smallBatchRows {
		if err := q.flush(); err != nil {
			return err
		}
		return q.pushBatch(b)
	}
	if q.gathered == nil {
		q.gathered = column.NewBatch(b.Types())
	}
	if q.gathered.AppendRange(b, 0, b.Rows); q.gathered.Rows+smallBatchRows > column.BlockRows || q.gathered.Size() > gatheredBytes {
		return q.flush()
	}
	return nil
}

func (q *queue) flush() error {
	b := q.gathered
	if q.gathered = nil; b == nil || b.Rows == 0 {
		return nil
	}
	return q.pushBatch(b)
}
