package routine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime/debug"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/doric-db/doric/engine"
)

const (
	firstRetry, lastRetry = 200 * time.Millisecond, 30 * time.Second
	// surveyInterval is the longest that a new partition or a dropped table goes unnoticed between batches.
	surveyInterval = 5 * time.Second
)

// worker runs one job until it is stopped, or stops itself.
type worker struct {
	*Manager
	entry *entry
	job   Job

	// These last for one connection.
	settings
	client    *kgo.Client
	committed Progress
}

// passing marks an error that may go away by itself. Any other pauses the job.
type passing struct{ error }

func (p passing) Unwrap() error { return p.error }

// fromKafka takes an error for passing unless Kafka or its client has said that it is not.
func fromKafka(err error) error {
	refusal, refused := errors.AsType[*kerr.Error](err)
	if _, lost := errors.AsType[*kgo.ErrDataLoss](err); err == nil || lost || errors.Is(err, kgo.ErrMaxDecompress) || refused && !refusal.Retriable {
		return err
	}
	return passing{err}
}

func (w *worker) run(ctx context.Context) {
	logger := w.Logger.With("job", w.job.Database+"."+w.job.Name, "id", w.job.ID)
	for wait := firstRetry; ; wait = min(2*wait, lastRetry) {
		began := time.Now()
		err := w.consume(ctx)
		if ctx.Err() != nil {
			return
		}
		state := Paused
		if errors.Is(err, engine.ErrNoTable) {
			state = Cancelled
		}
		if _, passes := errors.AsType[passing](err); !passes || state == Cancelled {
			logger.Warn("routine load has stopped itself", "state", state, "error", err)
			if err = w.store(w.entry, w.job.entering(state, err.Error())); err == nil {
				return
			}
		}
		if time.Since(began) > lastRetry {
			wait = firstRetry
		}
		logger.Warn("routine load will retry", "in", wait, "error", err)
		w.update(func() { w.entry.trouble = err.Error() })
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
	}
}

// consume connects, and loads from the committed offsets until something fails.
func (w *worker) consume(ctx context.Context) (err error) {
	defer func() {
		if p := recover(); p != nil {
			w.Logger.Error("routine load panicked", "id", w.job.ID, "panic", p, "stack", string(debug.Stack()))
			err = fmt.Errorf("internal error: %v", p)
		}
	}()
	if w.settings, err = w.job.settings(); err != nil {
		return err
	}
	if w.committed, err = readProgress(w.Engine, w.job.ID); err != nil {
		return err
	}
	if w.client, err = w.job.newClient(w.Files); err != nil {
		return err
	}
	w.tasks.Add(1)
	defer func() {
		w.client.Close()
		w.update(func() { w.entry.connected = false })
		w.tasks.Add(-1)
	}()
	e, err := w.survey(ctx)
	if err == nil {
		err = e.check(w.committed.Next)
	}
	if err != nil {
		return err
	}
	w.follow(w.committed.Next)
	for {
		for until := time.Now().Add(min(w.interval, surveyInterval)); time.Now().Before(until); {
			if err := w.discover(e); err != nil {
				return err
			}
			if fetches := w.poll(ctx, until); len(fetches) > 0 {
				if err := w.loadBatch(ctx, fetches); err != nil {
					return err
				}
			}
			if ctx.Err() != nil {
				return ctx.Err()
			}
		}
		// The client rides out trouble with some brokers by itself, and goes on reading from the others.
		e, err = w.survey(ctx)
		if _, passes := errors.AsType[passing](err); passes {
			w.update(func() { w.entry.trouble = err.Error() })
		} else if err != nil {
			return err
		}
	}
}

var errOtherTopic = errors.New("the topic is not the one that the job's offsets belong to: it was made anew, or is on another cluster; " +
	"say where to start with ALTER ROUTINE LOAD and " + offsetsKey + " or " + defaultOffsetsKey)

// survey checks that the table is still there, and asks Kafka what the topic holds.
func (w *worker) survey(ctx context.Context) (extent, error) {
	if _, err := w.Engine.TableByID(w.job.TableID); err != nil {
		return extent{}, err
	}
	e, err := w.job.topic(w.client).extent(ctx)
	if err != nil {
		return extent{}, fromKafka(err)
	}
	if !w.committed.isOf(e.topicID) {
		return extent{}, errOtherTopic
	}
	w.update(func() { w.entry.connected, w.entry.trouble, w.entry.ends = true, "", maps.Clone(e.ends) })
	return e, nil
}

// discover follows new partitions from their first message, since all of those came after the job began.
func (w *worker) discover(e extent) error {
	found := maps.Clone(e.starts)
	maps.DeleteFunc(found, func(partition int32, _ int64) bool {
		_, known := w.committed.Next[partition]
		return known
	})
	if len(found) == 0 || w.job.Kafka[partitionsKey] != "" {
		return nil
	}
	progress := w.committed.clone()
	maps.Copy(progress.Next, found)
	if err := w.checkCommitted(); err != nil {
		return err
	}
	if err := w.Engine.PutRecords(progress.record(w.job.ID)); err != nil {
		return passing{err}
	}
	w.committed = progress
	w.follow(found)
	return nil
}

// checkCommitted catches a commit whose outcome was in doubt, and which took effect after the job had started again.
func (w *worker) checkCommitted() error {
	stored, err := readProgress(w.Engine, w.job.ID)
	if err == nil && stored.Batches != w.committed.Batches {
		err = passing{errors.New("an earlier commit has taken effect")}
	}
	return err
}

func (w *worker) follow(next map[int32]int64) {
	offsets := map[int32]kgo.Offset{}
	for partition, offset := range next {
		offsets[partition] = kgo.NewOffset().At(offset)
	}
	w.client.AddConsumePartitions(map[string]map[int32]kgo.Offset{w.job.Kafka[topicKey]: offsets})
}

// poll returns nothing if no message or error has come by a deadline.
func (w *worker) poll(ctx context.Context, until time.Time) kgo.Fetches {
	ctx, cancel := context.WithDeadline(ctx, until)
	defer cancel()
	fetches := w.client.PollRecords(ctx, int(min(w.maxRows, 1<<20)))
	if err := fetches.Err(); fetches.NumRecords() == 0 && (err == nil || ctx.Err() != nil && errors.Is(err, ctx.Err())) {
		return nil
	}
	return fetches
}
