package session

import (
	"context"
	"slices"
	"strconv"

	"github.com/doric-db/doric/engine"
	"github.com/doric-db/doric/internal/auth"
	"github.com/doric-db/doric/internal/query/expr"
	"github.com/doric-db/doric/internal/query/plan"
	"github.com/doric-db/doric/internal/query/sql"
	"github.com/doric-db/doric/internal/session/variables"
)

// Pinned is a query that is bound to snapshots now and run later, in parts, as Flight asks.
// The parts may run at the same time, more than once, and after the session has ended.
type Pinned struct {
	Header *Header
	// Tablets has the tablet of each part of a query that only picks and filters one table's rows.
	// Otherwise it is empty, and there is one part.
	Tablets []uint64

	service        *Service
	user           *auth.User
	text, database string
	values         *variables.Values
	query          *plan.Query
	cleanups       []func()
	// interrupt closes the Done that the query was bound with, which must outlast the statement that bound it.
	interrupt context.CancelFunc
}

// ReadsOnly reports whether the statement is a query that sends its rows to the client.
func (p *Prepared) ReadsOnly() bool {
	q, isQuery := p.tree.(*sql.Query)
	return isQuery && q.Outfile == nil
}

// Pin binds a statement that ReadsOnly. The caller must Release the result.
func (p *Prepared) Pin(ctx context.Context, args []*expr.Expr) (pinned *Pinned, _ error) {
	x := &statement{text: p.text, tree: p.tree, args: slices.Clip(args), database: p.database}
	_, err := p.session.run(ctx, x, func(x *statement) error {
		q := p.tree.(*sql.Query)
		if err := x.permit(p.Params); err != nil {
			return err
		}
		if err := x.takeHints(q); err != nil {
			return err
		}
		x.limitQueryTime()
		life, interrupt := context.WithCancel(context.Background())
		defer context.AfterFunc(x.ctx, interrupt)()
		x.env.Done, x.cleanups = life.Done(), append(x.cleanups, interrupt)
		bound, err := plan.Bind(x.limited(q), x, &x.env)
		if err != nil {
			return err
		}
		tablets, err := tabletsOf(bound.Root)
		if err != nil {
			return err
		}
		pinned = &Pinned{headerOf(bound), tablets, p.session.service, x.user, x.text, x.database, x.values, bound, x.cleanups, interrupt}
		x.cleanups = nil
		return nil
	})
	return pinned, err
}

// limited applies sql_select_limit.
func (x *statement) limited(q *sql.Query) *sql.Query {
	if limit := x.values.SelectLimit; limit >= 0 && q.Limit == nil && q.Outfile == nil {
		q = new(*q)
		q.Limit = &sql.Literal{Kind: sql.IntegerLiteral, Text: strconv.FormatInt(limit, 10)}
	}
	return q
}

// tabletsOf returns the tablets that a plan reads, if it treats each of their rows by itself.
func tabletsOf(root plan.Node) ([]uint64, error) {
	switch n := root.(type) {
	case *plan.Project, *plan.Filter:
		return tabletsOf(n.Inputs()[0])
	case *plan.Scan:
		if r, isTable := n.Relation.(*tableRelation); isTable {
			exact, _, implied := expr.Split(n.Conjuncts)
			return r.snapshot.Scanned(engine.Scan{
				Columns: n.Columns, Hints: slices.Concat(exact, implied), Partitions: r.written.Partitions, Tablets: r.written.Tablets,
			})
		}
	}
	return nil, nil
}

// onTablet returns a copy of a plan that tabletsOf accepted, which reads one tablet.
func onTablet(root plan.Node, tablet uint64) plan.Node {
	switch n := root.(type) {
	case *plan.Project:
		return &plan.Project{Input: onTablet(n.Input, tablet), Exprs: n.Exprs}
	case *plan.Filter:
		return &plan.Filter{Input: onTablet(n.Input, tablet), Conjuncts: n.Conjuncts}
	}
	scan := *root.(*plan.Scan)
	relation := *scan.Relation.(*tableRelation)
	relation.written = new(*relation.written)
	relation.written.Tablets, scan.Relation = []uint64{tablet}, &relation
	return &scan
}

// Parts returns the number of parts.
func (p *Pinned) Parts() int { return max(len(p.Tablets), 1) }

// Run sends the rows of one part to sink, in a session of its own that KILL and the list of processes can see.
func (p *Pinned) Run(ctx context.Context, part int, client Client, sink Sink) error {
	s := p.service.Open(p.user, client)
	defer s.Close()
	s.values = p.values
	_, err := s.run(ctx, &statement{text: p.text, sink: sink, database: p.database}, func(x *statement) error {
		if err := x.user.Require(p.user.Role); err != nil { // The query may name files, which only an admin may read.
			return err
		}
		query := *p.query
		if len(p.Tablets) > 0 {
			query.Root = onTablet(query.Root, p.Tablets[part])
		}
		x.limitQueryTime()
		defer context.AfterFunc(x.ctx, p.interrupt)()
		return x.send(&query)
	})
	return err
}

// Release unpins the snapshots. No part may be running.
func (p *Pinned) Release() {
	for _, cleanup := range p.cleanups {
		cleanup()
	}
	p.cleanups = nil
}
