package session

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/engine"
	"github.com/doric-db/doric/internal/auth"
	"github.com/doric-db/doric/internal/query/expr"
	"github.com/doric-db/doric/internal/query/plan"
	"github.com/doric-db/doric/internal/query/sql"
	"github.com/doric-db/doric/internal/session/system"
)

// Prepared is a parsed statement. Its names are looked up again each time it
// runs, in the database that it was prepared in, so it stays right across ALTER and DROP.
type Prepared struct {
	// Params is the number of its "?"s.
	Params int
	// Header describes a query's result as well as can be done without its parameters. It may be nil.
	Header *Header

	session  *Session
	text     string
	database string
	tree     sql.Statement
}

// Prepare parses a statement, and checks the names in a query.
func (s *Session) Prepare(ctx context.Context, text string) (*Prepared, error) {
	p := &Prepared{session: s, text: text, database: s.database}
	_, err := s.run(ctx, &statement{text: text}, func(x *statement) (err error) {
		if p.tree, p.Params, err = sql.ParsePrepared(text); err != nil {
			return err
		}
		q, isQuery := p.tree.(*sql.Query)
		if !isQuery || q.Outfile != nil {
			return nil
		}
		for range p.Params {
			x.args = append(x.args, expr.Null(column.Type{}))
		}
		x.limitTime(x.values.QueryTimeout)
		bound, err := plan.Bind(q, x, &x.env)
		if err == nil {
			p.Header = headerOf(bound)
		} else if p.Params > 0 && !isAboutName(err) {
			return nil // The parameters' real values may mend it.
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return p, nil
}

// maxPrepared is MySQL's default limit, here on one session.
const maxPrepared = 16382

// ErrTooManyPrepared means that a session must close some statements before it keeps another.
var ErrTooManyPrepared = fmt.Errorf("a session may keep at most %d prepared statements, of %d MiB in all: close some", maxPrepared, sql.MaxLength>>20)

// Keep counts a statement that the client will name later against its session's limits, until Close.
func (p *Prepared) Keep() error {
	s := p.session
	if s.preparedCount == maxPrepared || s.preparedBytes+len(p.text) > sql.MaxLength {
		return ErrTooManyPrepared
	}
	s.preparedCount, s.preparedBytes = s.preparedCount+1, s.preparedBytes+len(p.text)
	return nil
}

// Close undoes Keep.
func (p *Prepared) Close() {
	p.session.preparedCount--
	p.session.preparedBytes -= len(p.text)
}

func isAboutName(err error) bool {
	for _, kind := range []error{engine.ErrNoDatabase, engine.ErrNoTable, plan.ErrUnknownColumn, system.ErrNoDatabaseSelected, auth.ErrForbidden} {
		if errors.Is(err, kind) {
			return true
		}
	}
	return false
}

// Execute runs the statement with a constant for each parameter.
func (p *Prepared) Execute(ctx context.Context, args []*expr.Expr, sink Sink) (Result, error) {
	x := &statement{text: p.text, tree: p.tree, args: slices.Clip(args), sink: sink, database: p.database}
	return p.session.run(ctx, x, func(x *statement) error { return x.execute(p.Params) })
}
