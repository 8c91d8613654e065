package routine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/doric-db/doric/engine"
	"github.com/doric-db/doric/internal/load"
	"github.com/doric-db/doric/internal/query/expr"
	"github.com/doric-db/doric/meta"
)

const (
	// linger is how long a batch that has caught up stays open, so that a trickle is not a commit for each message.
	linger = 100 * time.Millisecond
	// patience is how long a batch that is behind waits for more.
	patience = time.Second
)

// batch is one transaction of a job.
type batch struct {
	*worker
	load *load.Load
	// progress is what will be committed. counted is the part of the load's result that it includes.
	progress     Progress
	counted      load.Result
	messageCount int64
	behind       map[int32]bool
	text         messageText
}

// loadBatch loads some fetched messages and those that follow them, and commits their offsets with their rows.
func (w *worker) loadBatch(ctx context.Context, fetches kgo.Fetches) error {
	table, err := w.Engine.TableByID(w.job.TableID)
	if err != nil {
		return err
	}
	began, spec := time.Now(), w.load
	spec.ID, spec.Env = uuid.NewString(), &expr.Env{Zone: spec.Env.Zone, Now: began}
	l, err := w.Loader.Begin(table, spec)
	if err != nil {
		return w.fromEngine(err)
	}
	defer l.Abort(nil)
	w.update(func() { w.entry.loading = true })
	defer w.update(func() { w.entry.loading = false })

	b := &batch{worker: w, load: l, progress: w.committed.clone(), behind: map[int32]bool{}}
	for len(fetches) > 0 {
		if err = b.add(ctx, fetches); err != nil || b.full(began) {
			break
		}
		until := began.Add(linger)
		if len(b.behind) > 0 {
			until = time.Now().Add(patience)
		}
		fetches = w.poll(ctx, until)
	}
	if err == nil {
		err = b.commit(ctx)
	}
	if err != nil {
		l.Abort(err)
		w.update(func() { w.entry.aborted++ })
	}
	return err
}

// fromEngine takes an error for passing if it is about the node, or the table's being altered, and not about the job.
func (w *worker) fromEngine(err error) error {
	for _, kind := range []error{engine.ErrDiskFull, engine.ErrWriterTimeout, engine.ErrSchemaChanged, engine.ErrClosed, meta.ErrInDoubt} {
		if errors.Is(err, kind) {
			return passing{err}
		}
	}
	if _, gone := w.Engine.TableByID(w.job.TableID); gone != nil {
		return gone
	}
	if w.Engine.Stats().ReadOnly {
		return passing{err}
	}
	return err
}

func (b *batch) full(began time.Time) bool {
	age := time.Since(began)
	return age >= b.interval || age >= linger && len(b.behind) == 0 ||
		max(b.counted.Total(), b.messageCount) >= b.maxRows || b.progress.Bytes-b.committed.Bytes >= b.maxBytes
}

func (b *batch) add(ctx context.Context, fetches kgo.Fetches) (err error) {
	fetches.EachPartition(func(p kgo.FetchTopicPartition) {
		if err == nil && p.Err != nil {
			err = fromKafka(fmt.Errorf("partition %d at offset %d: %w", p.Partition, b.progress.Next[p.Partition], p.Err))
		}
		if err == nil && len(p.Records) > 0 {
			err = b.addPartition(ctx, p.FetchPartition)
		}
	})
	return err
}

func (b *batch) addPartition(ctx context.Context, p kgo.FetchPartition) error {
	next := b.progress.Next[p.Partition]
	if err := checkOffset(p.Partition, next, p.LogStartOffset, p.HighWatermark); err != nil {
		return err
	}
	// Asked for an offset inside a transaction that is still open, the client starts where that began.
	if p.Records = slices.DeleteFunc(p.Records, func(r *kgo.Record) bool { return r.Offset < next }); len(p.Records) == 0 {
		return nil
	}
	b.text.reset()
	for _, r := range p.Records {
		if r.Attrs.IsControl() {
			continue
		}
		b.messageCount++
		b.progress.Bytes += int64(len(r.Value))
		if len(r.Value) == 0 {
			b.count(load.Result{Unselected: 1})
		} else if err := b.text.add(r, b.load, &b.input); err != nil {
			b.blame(p.Partition, r.Offset, err)
			b.count(load.Result{Filtered: 1})
		}
	}
	if err := b.read(ctx, p.Partition); err != nil {
		return err
	}
	next = p.Records[len(p.Records)-1].Offset + 1
	b.progress.Next[p.Partition] = next
	if delete(b.behind, p.Partition); next < p.LastStableOffset {
		b.behind[p.Partition] = true
	}
	b.update(func() { b.entry.ends[p.Partition] = p.HighWatermark })
	if b.progress.WindowErrors > b.maxErrors { // Only the whole batch can tell the ratio.
		return b.judge(&b.progress)
	}
	return nil
}

// read loads the text of one partition's messages.
func (b *batch) read(ctx context.Context, partition int32) error {
	if err := b.load.ReadStream(ctx, b.text.reader(), b.input); err != nil {
		return b.fromEngine(fmt.Errorf("partition %d from offset %d: %w", partition, b.progress.Next[partition], err))
	}
	now, before := b.load.Result(), b.counted
	if now.Filtered > 0 && before.Filtered == 0 { // Later samples could not be told from those of other reads.
		b.blame(partition, b.text.offsetOf(now.Samples[0].Origin.Line), now.Samples[0].Err)
	}
	b.counted = now
	b.count(load.Result{
		Loaded: now.Loaded - before.Loaded, Filtered: now.Filtered - before.Filtered,
		Unselected: now.Unselected - before.Unselected, Coerced: now.Coerced - before.Coerced,
	})
	return nil
}

func (b *batch) blame(partition int32, offset int64, err error) {
	b.progress.LastError = fmt.Sprintf("partition %d, offset %d: %v", partition, offset, err)
}

func (b *batch) count(r load.Result) {
	p := &b.progress
	p.Loaded, p.Errors, p.Unselected, p.Coerced = p.Loaded+r.Loaded, p.Errors+r.Filtered, p.Unselected+r.Unselected, p.Coerced+r.Coerced
	p.WindowRows, p.WindowErrors = p.WindowRows+r.Loaded+r.Filtered, p.WindowErrors+r.Filtered
}

func (b *batch) commit(ctx context.Context) error {
	p := &b.progress
	if err := b.judge(p); err != nil {
		return err
	}
	if p.Batches++; p.WindowRows >= errorWindow*b.maxRows {
		p.WindowRows, p.WindowErrors = 0, 0
	}
	if err := b.checkCommitted(); err != nil {
		return err
	}
	if err := b.load.Commit(ctx, p.record(b.job.ID)); err != nil {
		return b.fromEngine(err)
	}
	b.committed = *p
	b.messages.Add(b.messageCount)
	return nil
}
