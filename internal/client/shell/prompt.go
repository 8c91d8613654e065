package shell

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"

	"golang.org/x/term"

	"github.com/doric-db/doric/internal/query/sql"
)

// Prompt reads statements from a terminal, with editing and history, until exit or Ctrl-D.
func (s *Shell) Prompt(ctx context.Context, keyboard *os.File) error {
	id, err := s.connectionID(ctx)
	if err != nil {
		return err
	}
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	defer close(interrupts)
	defer signal.Stop(interrupts)
	go func() {
		for range interrupts {
			s.killQuery(ctx, id)
		}
	}()

	fmt.Fprintln(s.Out, "End each statement with a semicolon. Ctrl-C cancels one, and Ctrl-D leaves.")
	terminal := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{keyboard, s.Out}, "")
	for pending := new(strings.Builder); ; {
		fresh := sql.Verb(pending.String()) == ""
		if terminal.SetPrompt("    -> "); fresh {
			terminal.SetPrompt("doric> ")
		}
		line, err := readLine(terminal, int(keyboard.Fd()))
		word := strings.ToLower(strings.Trim(line, "; "))
		switch {
		case errors.Is(err, io.EOF), fresh && (word == "exit" || word == "quit" || word == `\q`):
			return nil
		case err != nil:
			return err
		}
		if err := s.feed(ctx, pending, line+"\n"); !s.conn.IsValid() {
			return fmt.Errorf("the connection was lost: %w", err)
		} else if err != nil {
			fmt.Fprintf(s.Out, "error: %s\n\n", visible(err.Error()))
		}
	}
}

// readLine keeps the terminal raw only while a line is typed, so that Ctrl-C is a signal while a statement runs.
func readLine(terminal *term.Terminal, fd int) (string, error) {
	cooked, err := term.MakeRaw(fd)
	if err != nil {
		return "", err
	}
	if width, height, err := term.GetSize(fd); err == nil && width > 0 {
		_ = terminal.SetSize(width, height)
	}
	line, err := terminal.ReadLine()
	return line, errors.Join(err, term.Restore(fd, cooked))
}

func (s *Shell) connectionID(ctx context.Context) (id string, _ error) {
	rows, err := s.conn.QueryContext(ctx, "SELECT CONNECTION_ID()", nil)
	if err != nil {
		return "", err
	}
	defer rows.Close()
	_, err = eachRow(rows, func(row []driver.Value) error {
		id = string(appendValue(nil, row[0]))
		return nil
	})
	return id, err
}

// killQuery uses a second connection, so that the first keeps its database and variables.
func (s *Shell) killQuery(ctx context.Context, id string) {
	other, err := s.connector.Connect(ctx)
	if err == nil {
		defer other.Close()
		_, err = other.(connection).ExecContext(ctx, "KILL QUERY "+id, nil)
	}
	if err != nil {
		fmt.Fprintln(s.Out, "cannot cancel the statement:", plain(err))
	}
}
