package flight

import (
	"context"
	"crypto/rand"
	"strconv"
	"strings"
	"sync"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/auth"
	"github.com/doric-db/doric/internal/session"
)

// maxResults bounds the snapshots that clients can leave pinned.
const maxResults = 4096

// answer is the rows of a statement, in parts: a *session.Pinned, or rows that are at hand.
type answer interface {
	Parts() int
	Run(ctx context.Context, part int, client session.Client, sink session.Sink) error
	Release()
}

// listed is the answer of a statement that has already run.
type listed struct{ session.Rows }

func (*listed) Parts() int { return 1 }
func (*listed) Release()   {}

func (l *listed) Run(_ context.Context, _ int, _ session.Client, sink session.Sink) error {
	if err := sink.Begin(l.Header); err != nil {
		return err
	}
	return sink.Write(l.Batch)
}

// statusResult is what Doris answers to a statement that returns no rows.
func statusResult() session.Rows {
	field := column.Field{Name: "StatusResult", Type: column.Of(column.String)}
	return session.Rows{
		Header: &session.Header{Fields: []column.Field{field}},
		Batch:  &column.Batch{Rows: 1, Columns: []*column.Vector{column.VectorOf(field.Type, column.Value{Bytes: []byte("0")})}},
	}
}

// result is an answer that waits for its readers. It is dropped once each part has been read
// to its end or to an error, unless it is to be kept; when it is cancelled; and when it has been idle.
type result struct {
	answer
	id     string
	owner  *auth.User
	keep   bool
	ctx    context.Context // Ends when the result is dropped.
	cancel context.CancelFunc

	// Guarded by results.mu.
	unread  column.Mask
	readers int
	expiry  time.Time
	timer   *time.Timer
}

func (r *result) handle(part int) []byte { return []byte(r.id + "/" + strconv.Itoa(part)) }

type results struct {
	idle func() time.Duration

	mu      sync.Mutex
	byID    map[string]*result
	expired int64
}

// add takes over an answer, which it releases if there is no room.
func (rs *results) add(a answer, owner *auth.User, keep bool) (*result, error) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	if len(rs.byID) >= maxResults {
		a.Release()
		return nil, status.Errorf(codes.ResourceExhausted, "%d results are waiting to be read: read or cancel some", maxResults)
	}
	r := &result{answer: a, id: rand.Text(), owner: owner, keep: keep, unread: column.Mask{}.Fill(a.Parts())}
	r.ctx, r.cancel = context.WithCancel(context.Background())
	r.timer = time.AfterFunc(time.Hour, func() { rs.expire(r) })
	rs.byID[r.id] = r
	rs.restLocked(r)
	return r, nil
}

func (rs *results) restLocked(r *result) {
	r.expiry = time.Now().Add(rs.idle())
	r.timer.Reset(time.Until(r.expiry))
}

func (rs *results) expire(r *result) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	if rs.byID[r.id] == r && r.readers == 0 && !time.Now().Before(r.expiry) {
		rs.expired++
		rs.dropLocked(r)
	}
}

// dropLocked stops the readers. The last of them releases the answer.
func (rs *results) dropLocked(r *result) {
	delete(rs.byID, r.id)
	r.timer.Stop()
	if r.cancel(); r.readers == 0 {
		r.Release()
	}
}

var errNoResult = status.Error(codes.NotFound, "the ticket is unknown: its result was read, cancelled or left to expire")

// findLocked returns the result and part of a handle. Any session of the user who asked for it may read it.
func (rs *results) findLocked(handle []byte, user *auth.User) (*result, int, error) {
	id, number, _ := strings.Cut(string(handle), "/")
	part, err := strconv.Atoi(number)
	r := rs.byID[id]
	if r == nil || err != nil || part < 0 || part >= r.Parts() || r.owner.Name != user.Name || r.owner.Serial != user.Serial {
		return nil, 0, errNoResult
	}
	return r, part, nil
}

// read calls send with a part, and a context that also ends if the result is cancelled.
func (rs *results) read(ctx context.Context, handle []byte, user *auth.User, send func(context.Context, answer, int) error) (err error) {
	rs.mu.Lock()
	r, part, err := rs.findLocked(handle, user)
	if err == nil {
		r.readers++
	}
	rs.mu.Unlock()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(r.ctx, cancel)()
	over := false
	defer func() { rs.leave(r, part, over) }()
	err = send(ctx, r.answer, part)
	over = err == nil || ctx.Err() == nil // A client that lost its connection may come back.
	return err
}

func (rs *results) leave(r *result, part int, over bool) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	if r.readers--; over {
		r.unread.Remove(part)
	}
	if r.ctx.Err() != nil || r.readers == 0 && !r.keep && r.unread.Empty() {
		rs.dropLocked(r)
	} else {
		rs.restLocked(r)
	}
}

// cancel reports whether there was a result to drop.
func (rs *results) cancel(handle []byte, user *auth.User) bool {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	r, _, err := rs.findLocked(handle, user)
	if err == nil {
		rs.dropLocked(r)
	}
	return err == nil
}

func (rs *results) dropAll() {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	for _, r := range rs.byID {
		rs.dropLocked(r)
	}
}

func (rs *results) counts() (held, expired int64) {
	rs.mu.Lock()
	defer rs.mu.Unlock()
	return int64(len(rs.byID)), rs.expired
}
