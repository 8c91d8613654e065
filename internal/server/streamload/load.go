package streamload

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/doric-db/doric/engine"
	"github.com/doric-db/doric/internal/format/input"
	"github.com/doric-db/doric/internal/load"
)

// The values of Reply.Status.
const (
	StatusSuccess     = "Success"
	StatusLabelExists = "Label Already Exists"
	StatusFail        = "Fail"
)

// detailPrefix precedes each text that connectors search for, since the older ones match it too.
const detailPrefix = "errCode = 2, detailMessage = "

// Reply is the answer to a load.
type Reply struct {
	TxnID             int64 `json:"TxnId"`
	Label             string
	Comment           string
	TwoPhaseCommit    string `json:",omitempty"`
	GroupCommit       bool   `json:",omitempty"`
	Status            string
	ExistingJobStatus string `json:",omitempty"`
	Message           string

	NumberTotalRows      int64
	NumberLoadedRows     int64
	NumberFilteredRows   int64
	NumberUnselectedRows int64
	// NumberCoercedValues counts the values that strict_mode:false made NULL or cut short. Doris has no such field.
	NumberCoercedValues int64 `json:",omitempty"`
	LoadBytes           int64

	LoadTimeMs             int64
	BeginTxnTimeMs         int64
	StreamLoadPutTimeMs    int64
	ReadDataTimeMs         int64
	WriteDataTimeMs        int64
	ReceiveDataTimeMs      int64
	CommitAndPublishTimeMs int64

	ErrorURL string `json:",omitempty"`
}

func (s *Server) streamLoad(w http.ResponseWriter, r *http.Request) {
	start := time.Now()
	s.requests.Add(1)
	s.running.Add(1)
	defer s.running.Add(-1)

	request, err := parseRequest(r.Header)
	reply := &Reply{
		TxnID: -1, Label: cmp.Or(request.load.Label, request.load.ID), Comment: request.comment,
		GroupCommit: request.groupCommit, Status: StatusSuccess, Message: "OK", StreamLoadPutTimeMs: time.Since(start).Milliseconds(),
	}
	if !request.groupCommit {
		reply.TwoPhaseCommit = strconv.FormatBool(request.load.TwoPhase)
	}
	body := s.newBody(w, r)
	if err == nil {
		err = s.run(r, request, body, reply)
	}
	if err != nil {
		s.failures.Add(1)
		reply.fail(err)
	}
	elapsed := time.Since(start)
	s.elapsed.Add(int64(elapsed))
	reply.LoadTimeMs, reply.LoadBytes = elapsed.Milliseconds(), body.bytes
	reply.ReadDataTimeMs, reply.ReceiveDataTimeMs = body.waited.Milliseconds(), body.received.Milliseconds()
	body.answer(w, reply)
}

func (s *Server) run(r *http.Request, request *request, body *body, reply *Reply) error {
	limit := s.options.MaxBytes()
	if r.ContentLength > limit {
		return tooLargeError(limit)
	}
	table, err := s.engine.Table(r.PathValue("db"), r.PathValue("table"))
	if err != nil {
		return err
	}
	start := time.Now()
	l, err := s.loader.Begin(table, request.load)
	if err != nil {
		return err
	}
	defer l.Abort(nil)
	s.begins.Add(1)
	began := time.Now()
	reply.TxnID, reply.BeginTxnTimeMs = int64(l.TxnID()), began.Sub(start).Milliseconds()

	request.input.TempDir, request.input.MaxBytes = s.options.TempDir, maxExpansion*limit
	err = s.read(r.Context(), l, body, limit, request.input)
	written := time.Now()
	reply.WriteDataTimeMs = written.Sub(began).Milliseconds()
	if err == nil {
		err = l.Commit(r.Context())
		reply.CommitAndPublishTimeMs = time.Since(written).Milliseconds()
	}

	result := l.Result()
	reply.NumberTotalRows, reply.NumberLoadedRows, reply.NumberCoercedValues = result.Total(), result.Loaded, result.Coerced
	reply.NumberFilteredRows, reply.NumberUnselectedRows = result.Filtered, result.Unselected
	if result.Filtered > 0 {
		reply.ErrorURL = s.errorLogs.add(r, request.load.ID, result.Samples)
	}
	if err != nil {
		l.Abort(err)
		s.rollbacks.Add(1)
		return err
	}
	if s.rows.Add(result.Loaded); !request.load.TwoPhase {
		s.commits.Add(1)
	}
	return nil
}

func (s *Server) read(ctx context.Context, l *load.Load, body *body, limit int64, spec input.Spec) error {
	s.pipes.Add(1)
	defer s.pipes.Add(-1)
	defer body.watch(l.Context())()
	source := input.Limit(body, limit, tooLargeError(limit))
	if err := l.ReadStream(ctx, source, spec); err != nil {
		return err
	}
	// A format may know its end before the body's, and only a whole body may commit.
	return body.finish(source)
}

// tooLargeError is the limit that a body has passed.
type tooLargeError int64

func (limit tooLargeError) Error() string {
	return fmt.Sprintf("body exceed max size: %d MiB; raise streaming_load_max_mb, or split the load", limit>>20)
}

func (r *Reply) fail(err error) {
	r.Status, r.Message = StatusFail, err.Error()
	if used, ok := errors.AsType[*engine.LabelError](err); ok {
		r.Status, r.Message = StatusLabelExists, detailPrefix+used.Error()
		switch used.State {
		case engine.Running:
			r.ExistingJobStatus = "RUNNING"
		case engine.Prepared:
			r.ExistingJobStatus = string(engine.Prepared)
		default:
			r.ExistingJobStatus = "FINISHED"
		}
	}
}
