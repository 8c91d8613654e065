package session

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/doric-db/doric/internal/auth"
	"github.com/doric-db/doric/internal/query/sql"
)

// roleFor returns the least role that may run a statement. One that is not listed needs an admin.
func roleFor(tree sql.Statement) auth.Role {
	switch s := tree.(type) {
	case *sql.Query, *sql.Explain, *sql.Show, *sql.DescribeFunction, *sql.Use, *sql.Empty, sql.Transaction:
		return auth.ReadOnly // Whatever touches a file asks for more.
	case *sql.Set, *sql.Kill, *sql.SetUser:
		return auth.ReadOnly // Each asks for more to reach beyond the user's own.
	case *sql.Insert, *sql.Update, *sql.Delete, *sql.CreateDatabase, *sql.CreateTable, *sql.AlterTable, *sql.Truncate, *sql.Compact:
		return auth.ReadWrite
	case *sql.ControlRoutineLoad:
		return auth.ReadWrite
	case *sql.Drop:
		if s.Kind == sql.TableObject || s.Kind == sql.DatabaseObject {
			return auth.ReadWrite
		}
	}
	return auth.Admin
}

// definesSomething reports whether a statement belongs in the log even when it is quick.
func definesSomething(tree sql.Statement) bool {
	switch tree.(type) {
	case nil, *sql.Insert, *sql.Update, *sql.Delete:
		return false
	case *sql.SetUser:
		return true
	default:
		return roleFor(tree) > auth.ReadOnly
	}
}

// permit checks that the user may run the statement, and that it has a value for each of its parameters.
func (x *statement) permit(params int) error {
	role := roleFor(x.tree)
	switch err := x.user.Require(role); {
	case err != nil:
		return err
	case role > auth.ReadOnly && x.values.ReadOnly:
		return fmt.Errorf("%w: transaction_read_only is on", auth.ErrForbidden)
	case len(x.args) != params:
		return fmt.Errorf("the statement has %d parameters and was given %d values", params, len(x.args))
	}
	return nil
}

func (x *statement) execute(params int) error {
	if err := x.permit(params); err != nil {
		return err
	}
	switch s := x.tree.(type) {
	case *sql.Query:
		return x.query(s)
	case *sql.Explain:
		return x.explain(s)
	case *sql.Show:
		return x.show(s)
	case *sql.DescribeFunction:
		return x.describeFunction(s.Function)
	case *sql.Insert:
		return x.writing(func() error { return x.insert(s) })
	case *sql.Update:
		return x.writing(func() error { return x.update(s) })
	case *sql.Delete:
		return x.writing(func() error { return x.delete(s) })
	case *sql.CreateDatabase:
		return x.createDatabase(s)
	case *sql.CreateTable:
		return x.createTable(s)
	case *sql.AlterTable:
		return x.alterTable(s)
	case *sql.Truncate:
		return x.truncate(s)
	case *sql.Compact:
		return x.compact(s)
	case *sql.Drop:
		return x.drop(s)
	case *sql.Load:
		return x.bulkLoad(s)
	case *sql.CancelLoad:
		return x.cancelLoad(s)
	case *sql.Define:
		return x.define(s)
	case *sql.RoutineLoad:
		return x.routineLoad(s)
	case *sql.ControlRoutineLoad:
		return x.controlRoutineLoad(s)
	case *sql.Snapshot:
		return x.backupOrRestore(s)
	case *sql.DropSnapshot:
		return x.dropSnapshot(s)
	case *sql.Clone:
		return x.clone(s)
	case *sql.Use:
		return x.session.Use(s.Database)
	case *sql.Set:
		return x.set(s)
	case sql.Transaction:
		return x.session.mark(s)
	case *sql.Kill:
		return x.kill(s)
	case *sql.SetUser:
		return x.setUser(s)
	case *sql.Empty:
		return nil
	default:
		return x.unsupported()
	}
}

// unsupported names a statement by its first words.
func (x *statement) unsupported() error {
	words := strings.Fields(strings.ToUpper(x.summary()))
	return fmt.Errorf("%s is %w", strings.Join(words[:min(len(words), 2)], " "), sql.ErrUnsupported)
}

func (x *statement) limitQueryTime() {
	x.limitTime(cmp.Or(x.values.MaxExecutionTime, x.values.QueryTimeout))
}
