// Package shell runs SQL for a person or a script, over the MySQL protocol.
//
// A script stops at its first error. What a table's values hold never reaches a terminal as a control character.
package shell

import (
	"bufio"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/doric-db/doric/internal/client"
	"github.com/doric-db/doric/internal/query/sql"
)

// Shell is one connection to a node.
type Shell struct {
	Out io.Writer
	// Tables draws results for a person, with counts and times. Otherwise they are
	// a line of names and then of values, with tabs between them.
	Tables bool

	connector driver.Connector
	conn      connection
}

// connection is the driver's own, below database/sql: that would reconnect in secret, and lose the session.
type connection interface {
	driver.Conn
	driver.QueryerContext
	driver.ExecerContext
	driver.Validator
}

// Connect logs in to the node at host:port. database may be empty.
func Connect(ctx context.Context, address string, login client.Login, database string) (_ *Shell, err error) {
	config := mysql.NewConfig()
	config.Net, config.Addr, config.User, config.Passwd, config.DBName = "tcp", address, login.User, login.Password, database
	config.Timeout, config.MaxAllowedPacket, config.Logger = 10*time.Second, sql.MaxLength, &mysql.NopLogger{}
	if config.TLS, err = login.TLSConfig(); err != nil {
		return nil, err
	}
	s := &Shell{}
	if s.connector, err = mysql.NewConnector(config); err != nil {
		return nil, err
	}
	conn, err := s.connector.Connect(ctx)
	if err != nil {
		return nil, client.Unreachable(address, plain(err))
	}
	s.conn = conn.(connection)
	return s, nil
}

// Close ends the connection.
func (s *Shell) Close() error { return s.conn.Close() }

// plain drops the codes from a node's error.
func plain(err error) error {
	if e, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return errors.New(e.Message)
	}
	return err
}

// Script runs statements as they arrive, until one fails. The last needs no semicolon.
func (s *Shell) Script(ctx context.Context, input io.Reader) error {
	reader, pending := bufio.NewReader(input), &strings.Builder{}
	for {
		line, err := reader.ReadString('\n')
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if err != nil {
			return s.runAll(ctx, pending.String()+line)
		}
		if err := s.feed(ctx, pending, line); err != nil {
			return err
		}
	}
}

// feed adds a line to the pending text, and runs the statements that it completes.
func (s *Shell) feed(ctx context.Context, pending *strings.Builder, line string) error {
	pending.WriteString(line)
	// Looking only at such lines keeps a long statement with semicolons in its strings from being scanned again and again.
	if _, _, ended := sql.Split(line); !ended && !strings.HasSuffix(strings.TrimSpace(line), ";") {
		return nil
	}
	text := pending.String()
	for {
		statement, _, ended := sql.Split(text)
		if !ended {
			break
		}
		text = text[len(statement)+1:]
		pending.Reset()
		if err := s.run(ctx, statement); err != nil {
			return err
		}
	}
	if pending.Len() == 0 {
		pending.WriteString(text)
	}
	return nil
}

func (s *Shell) runAll(ctx context.Context, text string) (err error) {
	for statement := ""; text != "" && err == nil; err = s.run(ctx, statement) {
		statement, text, _ = sql.Split(text)
	}
	return err
}

func (s *Shell) run(ctx context.Context, text string) error {
	text = strings.TrimSpace(text)
	verb := sql.Verb(text)
	if verb == "" {
		return nil
	}
	began := time.Now()
	var outcome string
	var err error
	// The driver gives either rows or a count, so the statement's kind must be known first.
	if verb == "INSERT" || verb == "UPDATE" || verb == "DELETE" {
		outcome, err = s.change(ctx, text)
	} else {
		outcome, err = s.query(ctx, text)
	}
	if err == nil && s.Tables {
		_, err = fmt.Fprintf(s.Out, "%s (%.3f s)\n\n", outcome, time.Since(began).Seconds())
	}
	return plain(err)
}

func count(n int64) string {
	if n == 1 {
		return "1 row"
	}
	return fmt.Sprint(n, " rows")
}

func (s *Shell) change(ctx context.Context, text string) (string, error) {
	result, err := s.conn.ExecContext(ctx, text, nil)
	if err != nil {
		return "", err
	}
	n, err := result.RowsAffected()
	return "OK, " + count(n), err
}

func (s *Shell) query(ctx context.Context, text string) (string, error) {
	rows, err := s.conn.QueryContext(ctx, text, nil)
	if err != nil {
		return "", err
	}
	defer rows.Close()
	if len(rows.Columns()) == 0 {
		return "OK", nil
	}
	out, draw := bufio.NewWriterSize(s.Out, 64<<10), printTabs
	if s.Tables {
		draw = printTable
	}
	n, err := draw(out, rows)
	return count(n), errors.Join(plain(err), out.Flush())
}
