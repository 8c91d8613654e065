package session

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"runtime/debug"
	"strings"
	"time"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/engine"
	"github.com/doric-db/doric/internal/auth"
	"github.com/doric-db/doric/internal/query/expr"
	"github.com/doric-db/doric/internal/query/sql"
	"github.com/doric-db/doric/internal/session/variables"
)

// queryID follows a statement through the logs and the list of processes, and is the ID of its load.
type queryID [2]uint64

func (id queryID) String() string { return fmt.Sprintf("%016x-%016x", id[0], id[1]) }

// statement is one run of a statement.
type statement struct {
	*Options
	session *Session
	id      queryID
	text    string
	tree    sql.Statement
	args    []*expr.Expr
	sink    Sink

	ctx      context.Context
	cancel   context.CancelCauseFunc
	user     *auth.User
	database string
	values   *variables.Values
	env      expr.Env

	snapshots map[*engine.Table]*engine.Snapshot
	cleanups  []func()
	sending   bool
	rowsSent  int64
	result    Result
}

// run surrounds the work of a statement with what every statement needs.
func (s *Session) run(ctx context.Context, x *statement, work func(*statement) error) (_ Result, err error) {
	x.Options, x.session, x.id = &s.service.options, s, queryID{rand.Uint64(), rand.Uint64()}
	x.database, x.values = cmp.Or(x.database, s.database), s.values
	x.ctx, x.cancel = context.WithCancelCause(ctx)
	x.env = expr.Env{Zone: x.values.Zone, Now: time.Now(), Done: x.ctx.Done()}
	s.setCurrent(x, x.env.Now)
	s.service.running.Add(1)
	defer func() {
		if r := recover(); r != nil {
			x.Logger.Error("statement panicked", "query", x.id.String(), "panic", r, "stack", string(debug.Stack()))
			err = fmt.Errorf("internal error in query %s: %v", x.id, r)
		}
		if err != nil {
			err = sql.Locate(cmp.Or(context.Cause(x.ctx), err), x.text)
		}
		x.finish(err)
	}()
	if x.user, err = x.Users.Current(s.user); err == nil {
		err = work(x)
	}
	return x.result, err
}

func (s *Session) setCurrent(x *statement, now time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.current, s.since = x, now
}

func (x *statement) finish(err error) {
	x.cancel(nil)
	for _, cleanup := range x.cleanups {
		cleanup()
	}
	service, now := x.session.service, time.Now()
	elapsed := now.Sub(x.env.Now)
	x.session.setCurrent(nil, now)
	x.session.lastQueryID = x.id
	service.running.Add(-1)
	service.statements.Add(1)
	service.elapsed.Add(int64(elapsed))
	if x.sending {
		service.results.Add(-1)
		service.queries.Add(1)
		service.rowsSent.Add(x.rowsSent)
	}
	if err != nil {
		service.fails.Add(1)
	}
	x.log(err, elapsed)
}

// slowStatement is how long a statement must take to be logged though it succeeded and defined nothing.
const slowStatement = time.Second

func (x *statement) log(err error, elapsed time.Duration) {
	level, message := slog.LevelDebug, "statement finished"
	if err != nil || elapsed > slowStatement || definesSomething(x.tree) {
		level = slog.LevelInfo
	}
	if !x.Logger.Enabled(x.ctx, level) {
		return
	}
	logger := x.Logger.With("query", x.id.String(), "connection", x.session.client.ID, "user", x.session.user.Name,
		"rows", x.rowsSent+x.result.Affected, "elapsed", elapsed, "sql", x.summary())
	if err != nil {
		logger, message = logger.With("error", err), "statement failed"
	}
	logger.Log(x.ctx, level, message)
}

// summary returns the start of the statement's text, without secrets.
func (x *statement) summary() string {
	const longest = 1024
	return strings.ToValidUTF8(sql.Redact(x.text[:min(len(x.text), longest)]), "")
}

// limitTime cancels the statement after a time, unless that is 0.
func (x *statement) limitTime(limit time.Duration) {
	if limit > 0 {
		timer := time.AfterFunc(limit, func() { x.cancel(fmt.Errorf("%w after %s", ErrTimeout, limit)) })
		x.cleanups = append(x.cleanups, func() { timer.Stop() })
	}
}

func (x *statement) begin(header *Header) error {
	x.sending = true
	x.session.service.results.Add(1)
	return x.sink.Begin(header)
}

func (x *statement) write(rows *column.Batch) error {
	if rows.Rows == 0 {
		return nil
	}
	x.rowsSent += int64(rows.Rows)
	return x.sink.Write(rows)
}
