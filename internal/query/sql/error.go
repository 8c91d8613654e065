package sql

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

// Pos is a byte offset into the parsed text.
type Pos int32

// Position makes every node that embeds a Pos say where it starts.
func (p Pos) Position() Pos { return p }

// Error is a fault at one place in a statement.
type Error struct {
	Pos          Pos
	Line, Column int  // From 1, once Locate has seen the text.
	Syntax       bool // The text does not parse.
	Err          error
}

// Errorf returns an Error at pos.
func Errorf(pos Pos, format string, args ...any) error {
	return &Error{Pos: pos, Err: fmt.Errorf(format, args...)}
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return e.Err.Error()
	}
	if e.Syntax {
		return fmt.Sprintf("syntax error at line %d, column %d: %v", e.Line, e.Column, e.Err)
	}
	return fmt.Sprintf("%v (line %d, column %d)", e.Err, e.Line, e.Column)
}

func (e *Error) Unwrap() error { return e.Err }

// Locate returns err, having given the Error in it, if any, its line and column in text.
func Locate(err error, text string) error {
	if e, ok := errors.AsType[*Error](err); ok && e.Line == 0 && int(e.Pos) <= len(text) {
		before := text[:e.Pos]
		e.Line = 1 + strings.Count(before, "\n")
		e.Column = 1 + utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:])
	}
	return err
}
