package mysqld

import (
	"encoding/binary"
	"fmt"

	"github.com/dolthub/vitess/go/mysql"

	"github.com/doric-db/doric/internal/query/sql"
	"github.com/doric-db/doric/internal/session"
)

// Commands that Vitess has no name for.
const (
	comStatistics  = 0x09
	comProcessKill = 0x0c
)

// obey runs one command and appends its reply, if it has one.
func (c *connection) obey(command byte, body []byte) {
	d := &decoder{rest: body}
	switch command {
	case mysql.ComQuery:
		c.query(string(body))
	case mysql.ComStmtExecute:
		c.execute(d)
	case mysql.ComPrepare:
		c.prepare(string(body))
	case mysql.ComStmtSendLongData:
		c.takeLongData(d)
	case mysql.ComStmtReset:
		c.acknowledge(c.resetPrepared(uint32(d.number(4))))
	case mysql.ComStmtClose:
		c.closePrepared(uint32(d.number(4)))
	case mysql.ComPing:
		c.acknowledge(nil)
	case mysql.ComInitDB:
		c.acknowledge(c.session.Use(string(body)))
	case mysql.ComResetConnection:
		c.session.Reset()
		for id := range c.prepared {
			c.closePrepared(id)
		}
		c.acknowledge(nil)
	case mysql.ComFieldList:
		c.listFields(string(d.terminated()))
	case mysql.ComSetOption:
		if c.capabilities &^= mysql.CapabilityClientMultiStatements; d.number(2) == 0 {
			c.capabilities |= mysql.CapabilityClientMultiStatements
		}
		c.writeEnd(c.status())
	case comProcessKill:
		c.query(fmt.Sprint("KILL ", d.number(4)))
	case comStatistics:
		stats, start := c.server.sessions.Stats(), c.begin()
		c.out = fmt.Appendf(c.out, "Threads: %d  Questions: %d", stats.Sessions, stats.Statements)
		c.end(start)
	default:
		c.writeError(mysql.NewSQLError(mysql.ERUnknownComError, mysql.SSUnknownComError, "command %#x is not supported", command))
	}
}

// query runs statements until one fails.
func (c *connection) query(text string) {
	for more := true; more; {
		statement := text
		if text = ""; c.capabilities&mysql.CapabilityClientMultiStatements != 0 {
			statement, text, _ = sql.Split(statement)
		}
		result, err := c.session.Execute(c.ctx, statement, c.results.reset(nil))
		more = err == nil && text != ""
		if c.results.finish(result, err, more); more && len(c.out) > flushSize {
			more = c.results.flushMidway() == nil
		}
	}
}

func (c *connection) listFields(table string) {
	var rows session.Rows
	if _, err := c.session.Execute(c.ctx, "SELECT * FROM "+sql.QuoteName(table)+" LIMIT 0", &rows); err != nil {
		c.writeError(err)
		return
	}
	for i, field := range rows.Header.Fields {
		start := c.begin()
		c.out = append(appendDefinition(c.out, field, rows.Header.Origins[i]), nullMark) // No default value.
		c.end(start)
	}
	c.writeEnd(c.status())
}

func (c *connection) status() (flags uint16) {
	if c.session.Settings().Autocommit {
		flags |= mysql.ServerStatusAutocommit
	}
	if c.session.InTransaction() {
		flags |= mysql.ServerInTransaction
	}
	return flags
}

func (c *connection) acknowledge(err error) {
	if err != nil {
		c.writeError(err)
	} else {
		c.writeOK(mysql.OKPacket, session.Result{}, c.status())
	}
}

func (c *connection) writeOK(mark byte, result session.Result, status uint16) {
	start := c.begin()
	c.out = append(appendLength(append(c.out, mark), uint64(result.Affected)), 0) // No insert ID.
	c.out = append(binary.LittleEndian.AppendUint16(c.out, status), 0, 0)         // No warnings.
	if result.Info != "" {
		c.out = appendCounted(c.out, result.Info)
	}
	c.end(start)
}

func (c *connection) usesEOF() bool { return c.capabilities&mysql.CapabilityClientDeprecateEOF == 0 }

// writeEnd ends a list of rows or columns.
func (c *connection) writeEnd(status uint16) {
	if !c.usesEOF() {
		c.writeOK(mysql.EOFPacket, session.Result{}, status)
		return
	}
	start := c.begin()
	c.out = binary.LittleEndian.AppendUint16(append(c.out, mysql.EOFPacket, 0, 0), status)
	c.end(start)
}

func (c *connection) writeError(err error) {
	e, start := toMySQL(err), c.begin()
	c.out = binary.LittleEndian.AppendUint16(append(c.out, mysql.ErrPacket), uint16(e.Num))
	c.out = fmt.Appendf(c.out, "#%s%.*s", e.State, maxErrorLength, e.Message)
	c.end(start)
}
