package mysqld

import (
	"errors"

	"github.com/dolthub/vitess/go/mysql"

	"github.com/doric-db/doric/engine"
	"github.com/doric-db/doric/internal/auth"
	"github.com/doric-db/doric/internal/query/plan"
	"github.com/doric-db/doric/internal/query/sql"
	"github.com/doric-db/doric/internal/session"
	"github.com/doric-db/doric/internal/session/system"
	"github.com/doric-db/doric/internal/session/variables"
)

// Codes that Vitess has no name for.
const (
	erIncompleteRollback      = 1196
	erUnknownStatement        = 1243
	erTooManyPrepared         = 1461
	erQueryTimeout            = 3024
	erSecureTransportRequired = 3159
)

// maxErrorLength keeps a message, in characters, within one packet and a reader's patience.
const maxErrorLength = 4096

// errorCodes holds the kinds of error that drivers and tools act on.
var errorCodes = []struct {
	kind  error
	code  int
	state string
}{
	{auth.ErrLogin, mysql.ERAccessDeniedError, mysql.SSAccessDeniedError},
	{auth.ErrForbidden, mysql.ERSpecifiedAccessDenied, "42000"},
	{engine.ErrNoDatabase, mysql.ERBadDb, "42000"},
	{engine.ErrNoTable, mysql.ERNoSuchTable, "42S02"},
	{engine.ErrDatabaseExists, mysql.ERDbCreateExists, mysql.SSUnknownSQLState},
	{engine.ErrTableExists, mysql.ERTableExists, "42S01"},
	{plan.ErrUnknownColumn, mysql.ERBadFieldError, "42S22"},
	{sql.ErrUnsupported, mysql.ERNotSupportedYet, "42000"},
	{system.ErrNoDatabaseSelected, mysql.ERNoDb, "3D000"},
	{variables.ErrUnknown, mysql.ERUnknownSystemVariable, mysql.SSUnknownSQLState},
	{session.ErrKilled, mysql.ERQueryInterrupted, "70100"},
	{session.ErrTimeout, erQueryTimeout, mysql.SSUnknownSQLState},
	{session.ErrNoConnection, mysql.ERNoSuchThread, mysql.SSUnknownSQLState},
	{session.ErrCannotUndo, erIncompleteRollback, mysql.SSUnknownSQLState},
	{session.ErrTooManyPrepared, erTooManyPrepared, "42000"},
	{errTooLarge, mysql.ERNetPacketTooLarge, "08S01"},
	{errNoStatement, erUnknownStatement, mysql.SSUnknownSQLState},
}

func toMySQL(err error) *mysql.SQLError {
	if e, ok := errors.AsType[*mysql.SQLError](err); ok {
		return e
	}
	e := &mysql.SQLError{Num: mysql.ERUnknownError, State: mysql.SSUnknownSQLState, Message: err.Error()}
	if fault, ok := errors.AsType[*sql.Error](err); ok && fault.Syntax {
		e.Num, e.State = mysql.ERParseError, "42000"
	}
	for _, known := range errorCodes {
		if errors.Is(err, known.kind) {
			e.Num, e.State = known.code, known.state
			break
		}
	}
	return e
}
