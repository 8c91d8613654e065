package session

import (
	"fmt"
	"net"
	"strconv"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/auth"
	"github.com/doric-db/doric/internal/query/expr"
	"github.com/doric-db/doric/internal/query/plan"
	"github.com/doric-db/doric/internal/query/sql"
	"github.com/doric-db/doric/internal/session/variables"
	"github.com/doric-db/doric/meta"
)

const (
	globalRecordKind = "variable"
	maxUserVariables = 4096
	maxUserBytes     = 64 << 20
)

func (s *Service) loadGlobals() error {
	records, err := s.options.Engine.Records(globalRecordKind)
	if err != nil {
		return err
	}
	values := s.defaults
	for _, r := range records {
		text, err := strconv.Unquote(string(r.Value))
		if err == nil {
			values, err = values.With(r.Name, text)
		}
		if err != nil {
			return fmt.Errorf("the stored global variable %s: %w", r.Name, err)
		}
	}
	s.global.Store(values)
	return nil
}

// setGlobal changes what new sessions start with, for good.
func (s *Service) setGlobal(name, text string) error {
	s.globalMu.Lock()
	defer s.globalMu.Unlock()
	values, err := s.global.Load().With(name, text)
	if err != nil {
		return err
	}
	// Quoting keeps an empty value from deleting the record.
	record := meta.Record{Kind: globalRecordKind, Name: variables.CurrentName(name), Value: []byte(strconv.Quote(text))}
	if err := s.options.Engine.PutRecords(record); err != nil {
		return err
	}
	s.global.Store(values)
	return nil
}

func (x *statement) set(s *sql.Set) error {
	session := x.session
	for _, item := range s.Items {
		if err := x.setOne(item); err != nil {
			return err
		}
		if x.values.Autocommit && !session.values.Autocommit {
			session.writes = 0 // Turning it on is a COMMIT.
		}
		session.values = x.values
	}
	return nil
}

// setOne changes a session variable for this statement only.
func (x *statement) setOne(item sql.SetItem) error {
	v, session := item.Variable, x.session
	if v.Scope == sql.UserScope {
		value, err := x.evaluate(item.Value)
		if err != nil {
			return err
		}
		return session.setUserVariable(v.Name, value.Clone())
	}
	text, err := x.textFor(item)
	if err != nil {
		return err
	}
	values, err := x.values.With(v.Name, text)
	if err != nil {
		return err
	}
	if v.Scope == sql.GlobalScope {
		if err := x.user.Require(auth.Admin); err != nil {
			return err
		}
		if err := session.service.setGlobal(v.Name, text); err != nil {
			return err
		}
	}
	x.values, x.env.Zone = values, values.Zone // As in Doris, SET GLOBAL sets the session's too.
	return nil
}

func (s *Session) setUserVariable(name string, value *column.Vector) error {
	count, size := len(s.userVariables)+1, s.userBytes+value.Size()
	if old := s.userVariables[name]; old != nil {
		count, size = count-1, size-old.Value.Size()
	}
	if count > maxUserVariables || size > maxUserBytes {
		return fmt.Errorf("a session may have at most %d user variables, of %d MiB in all", maxUserVariables, maxUserBytes>>20)
	}
	if s.userVariables == nil {
		s.userVariables = map[string]*expr.Expr{}
	}
	s.userVariables[name], s.userBytes = expr.Constant(value), size
	return nil
}

func (x *statement) textFor(item sql.SetItem) (string, error) {
	if _, ok := item.Value.(*sql.Default); ok {
		defaults := x.session.service.global.Load()
		if item.Variable.Scope == sql.GlobalScope {
			defaults = x.session.service.defaults
		}
		text, _, err := defaults.Get(item.Variable.Name)
		return text, err
	}
	value, err := x.evaluate(item.Value)
	if err != nil || value.IsNull(0) {
		return "", err
	}
	return string(column.AppendText(nil, value, 0)), nil
}

// evaluate returns the value of an expression that names no column.
func (x *statement) evaluate(e sql.Expr) (*column.Vector, error) {
	if p, ok := e.(*sql.Param); ok {
		return x.args[p.Index].Value, nil
	}
	bound, err := x.bindRow(plan.Row{}, e)
	if err != nil {
		return nil, err
	}
	return expr.Evaluate(bound)
}

// Variable implements plan.Session.
func (x *statement) Variable(v *sql.Variable) (*expr.Expr, error) {
	values := x.values
	switch v.Scope {
	case sql.UserScope:
		if value := x.session.userVariables[v.Name]; value != nil {
			return value, nil
		}
		return expr.Null(column.Type{}), nil
	case sql.GlobalScope:
		values = x.session.service.global.Load()
	}
	text, isInteger, err := values.Get(v.Name)
	if !isInteger {
		return expr.Text(text), err
	}
	n, err := strconv.ParseInt(text, 10, 64)
	return bigInt(n), err
}

func bigInt(n int64) *expr.Expr { return expr.Literal(column.Of(column.BigInt), column.Value{Int: n}) }

// Parameter implements plan.Session.
func (x *statement) Parameter(index int) (*expr.Expr, error) { return x.args[index], nil }

// Function implements plan.Session.
func (x *statement) Function(name string) *expr.Expr {
	switch name {
	case "database", "schema":
		if x.database == "" {
			return expr.Null(column.Of(column.String))
		}
		return expr.Text(x.database)
	case "user", "session_user", "system_user":
		return expr.Text(x.user.Name + "@" + hostOf(x.session.client.Address))
	case "current_user":
		return expr.Text(x.user.Name + "@%")
	case "current_catalog":
		return expr.Text("internal")
	case "connection_id":
		return bigInt(int64(x.session.client.ID))
	case "last_query_id":
		return expr.Text(x.session.lastQueryID.String())
	case "version":
		return expr.Text(variables.ServerVersion)
	default:
		return nil
	}
}

func hostOf(address string) string {
	if host, _, err := net.SplitHostPort(address); err == nil {
		return host
	}
	return "localhost"
}
