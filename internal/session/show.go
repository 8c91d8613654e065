package session

import (
	"strings"

	"github.com/doric-db/doric/internal/query/plan"
	"github.com/doric-db/doric/internal/query/sql"
	"github.com/doric-db/doric/internal/session/listing"
	"github.com/doric-db/doric/internal/session/system"
)

func (x *statement) view() *system.View {
	service := x.session.service
	return &system.View{
		Engine: x.Engine, Users: x.Users, User: x.user, Session: x.values, Global: service.global.Load(),
		Host: hostOf(x.session.client.LocalAddress), Ports: x.Ports(), Version: x.Version, Started: service.started,
		Processes: func() (processes []system.Process) {
			for _, s := range service.visibleTo(x.user) {
				processes = append(processes, s.process())
			}
			return processes
		},
	}
}

func (x *statement) show(s *sql.Show) error {
	switch s.Topic {
	case sql.ShowRoutineLoad:
		return x.showRoutineLoad(s)
	case sql.ShowFile:
		return x.showFile(s)
	case sql.ShowLoad:
		return x.showLoad(s)
	case sql.ShowRepositories, sql.ShowSnapshot, sql.ShowBackup, sql.ShowRestore:
		return x.showBackups(s)
	case sql.ShowResources:
		return x.showResources(s)
	case sql.ShowPolicies:
		return x.showPolicies(s)
	}
	l, err := x.view().Show(s, x.database)
	if err != nil {
		return err
	}
	return x.sendShown(s, l)
}

// sendShown sends a listing as a SHOW statement filters, orders and limits it.
func (x *statement) sendShown(s *sql.Show, l *listing.Listing) error {
	where := s.Where
	if s.Like != nil {
		where = both(likeFirstColumn(s, l), where)
	}
	if where == nil && s.OrderBy == nil && s.Limit == nil && s.Offset == nil {
		return x.sendListing(l)
	}
	shown := &sql.Table{TableName: sql.TableName{Name: l.Name()}}
	body := &sql.Select{Items: []sql.SelectItem{{Expr: &sql.Star{}}}, From: shown, Where: where}
	x.limitQueryTime()
	bound, err := plan.Bind(&sql.Query{Body: body, OrderBy: s.OrderBy, Limit: s.Limit, Offset: s.Offset}, showCatalog{x, shown, l}, &x.env)
	if err != nil {
		return err
	}
	return x.send(bound)
}

// likeFirstColumn ignores letter case, except in the names of databases and tables.
func likeFirstColumn(s *sql.Show, l *listing.Listing) sql.Expr {
	var subject sql.Expr = &sql.Name{Parts: []string{l.Fields()[0].Name}}
	pattern := *s.Like
	if s.Topic != sql.ShowDatabases && s.Topic != sql.ShowTables && s.Topic != sql.ShowTableStatus {
		subject, pattern = &sql.Call{Name: "lower", Args: []sql.Expr{subject}}, strings.ToLower(pattern)
	}
	return like(subject, pattern)
}

func like(subject sql.Expr, pattern string) sql.Expr {
	return &sql.Call{Name: "like", Args: []sql.Expr{subject, &sql.Literal{Kind: sql.StringLiteral, Text: pattern}}}
}

// both joins a condition to another, which may be nil.
func both(condition, other sql.Expr) sql.Expr {
	if other == nil {
		return condition
	}
	return &sql.Logical{Op: sql.And, Terms: []sql.Expr{condition, other}}
}

// showCatalog adds a listing to the tables that a statement can see.
type showCatalog struct {
	*statement
	shown   *sql.Table
	listing *listing.Listing
}

func (c showCatalog) Table(t *sql.Table) (plan.Relation, error) {
	if t == c.shown {
		return c.listing, nil
	}
	return c.statement.Table(t)
}
