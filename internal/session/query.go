package session

import (
	"context"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/query/exec"
	"github.com/doric-db/doric/internal/query/plan"
	"github.com/doric-db/doric/internal/query/sql"
	"github.com/doric-db/doric/internal/session/listing"
)

// takeHints applies a query's SET_VAR hints to this statement.
func (x *statement) takeHints(q *sql.Query) error {
	for _, item := range q.Settings {
		if err := x.setOne(item); err != nil {
			return err
		}
	}
	return nil
}

func (x *statement) query(q *sql.Query) error {
	if err := x.takeHints(q); err != nil {
		return err
	}
	q = x.limited(q)
	if done, err := x.lookUp(q); done {
		return err
	}
	x.limitQueryTime()
	bound, err := plan.Bind(q, x, &x.env)
	if err != nil {
		return err
	}
	if q.Outfile != nil {
		return x.writeOutfile(q.Outfile, bound)
	}
	return x.send(bound)
}

func (x *statement) send(bound *plan.Query) error {
	if err := x.begin(headerOf(bound)); err != nil {
		return err
	}
	if sink, can := x.sink.(Interruptible); can {
		told := make(chan struct{})
		stop := context.AfterFunc(x.ctx, func() {
			defer close(told)
			sink.Interrupt(context.Cause(x.ctx))
		})
		defer func() {
			if !stop() {
				<-told // Or it could reach the sink's next statement.
			}
		}()
	}
	return exec.Run(x.ctx, bound.Root, x.Exec, x.write)
}

func headerOf(bound *plan.Query) *Header {
	h := &Header{Fields: bound.Fields, Origins: make([]Origin, len(bound.Fields))}
	for i, origin := range bound.Origins {
		if table, ok := origin.Relation.(*tableRelation); ok {
			h.Origins[i] = originOf(table.snapshot.Definition(), origin.Field)
			h.Origins[i].NotNull = h.Origins[i].NotNull && !origin.Outer
		}
	}
	return h
}

func (x *statement) sendListing(l *listing.Listing) error {
	if err := x.begin(&Header{Fields: l.Fields(), Origins: make([]Origin, len(l.Fields()))}); err != nil {
		return err
	}
	return x.write(l.Rows())
}

func (x *statement) explain(s *sql.Explain) error {
	if err := x.takeHints(s.Query); err != nil {
		return err
	}
	x.limitQueryTime()
	bound, err := plan.Bind(s.Query, x, &x.env)
	if err != nil {
		return err
	}
	lines := plan.Explain(bound.Root, nil)
	if s.Analyze {
		if lines, err = exec.Analyze(x.ctx, bound.Root, x.Exec); err != nil {
			return err
		}
	}
	l := listing.New("plan", "")
	l.AddColumn("Explain String", column.String)
	for _, line := range lines {
		l.AddText(line)
	}
	return x.sendListing(l)
}
