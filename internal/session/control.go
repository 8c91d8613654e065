package session

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/doric-db/doric/internal/auth"
	"github.com/doric-db/doric/internal/query/sql"
)

// mark follows the client's transaction. Drivers open and close one by habit, so
// that is no error. But a statement commits by itself, and ROLLBACK must say so.
func (s *Session) mark(t sql.Transaction) error {
	writes := s.writes
	s.began, s.writes = t == sql.Begin, 0
	if t == sql.Rollback && writes > 0 {
		return fmt.Errorf("%w: every statement commits by itself, and %d had already been committed", ErrCannotUndo, writes)
	}
	return nil
}

func (x *statement) kill(k *sql.Kill) error {
	for _, other := range x.session.service.visibleTo(x.user) {
		if other.kill(k) {
			return nil
		}
	}
	if killed, err := x.killBulkLoad(k.QueryID); killed || err != nil {
		return err
	}
	return fmt.Errorf("%w %s", ErrNoConnection, cmp.Or(k.QueryID, fmt.Sprint(k.Connection)))
}

// kill reports whether k meant this session.
func (s *Session) kill(k *sql.Kill) bool {
	s.mu.Lock()
	current := s.current
	s.mu.Unlock()
	if k.Connection != uint64(s.client.ID) && (current == nil || current.id.String() != k.QueryID) {
		return false
	}
	if current != nil {
		current.cancel(ErrKilled)
	}
	if !k.QueryOnly && s.client.Disconnect != nil {
		s.client.Disconnect()
	}
	return true
}

func (x *statement) setUser(s *sql.SetUser) (err error) {
	name := cmp.Or(s.Name, x.user.Name)
	if ownPassword := name == x.user.Name && !s.Create && s.Role == ""; !ownPassword {
		if err := x.user.Require(auth.Admin); err != nil {
			return err
		}
	}
	var role auth.Role
	if s.Role != "" {
		if role, err = auth.ParseRole(s.Role); err != nil {
			return err
		}
	}
	if s.Create {
		err = x.Users.Create(name, *cmp.Or(s.Password, new("")), cmp.Or(role, auth.ReadOnly))
		return excuse(err, s.Optional, auth.ErrUserExists)
	}
	return excuse(x.Users.Alter(name, s.Password, role), s.Optional, auth.ErrNoUser)
}

// excuse drops the kinds of error that IF [NOT] EXISTS is about, if that was written.
func excuse(err error, written bool, kinds ...error) error {
	for _, kind := range kinds {
		if written && errors.Is(err, kind) {
			return nil
		}
	}
	return err
}
