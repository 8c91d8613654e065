package auth

import (
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/doric-db/doric/meta"
)

const recordKind = "user"

// Store keeps named records durably, as an *engine.Engine does.
type Store interface {
	Records(kind string) ([]meta.Record, error)
	PutRecords(records ...meta.Record) error
}

// Users is the users of a node. Reading takes no lock and does no I/O.
type Users struct {
	store  Store
	byName atomic.Pointer[map[string]*User]

	mu      sync.Mutex // Held to change a user.
	exposed bool
}

// Open reads the users from a store.
func Open(store Store) (*Users, error) {
	records, err := store.Records(recordKind)
	if err != nil {
		return nil, err
	}
	byName := map[string]*User{Root: {Name: Root, Role: Admin}}
	for _, r := range records {
		user := &User{Name: r.Name}
		if err := json.Unmarshal(r.Value, user); err != nil {
			return nil, fmt.Errorf("the record of user %q: %w", r.Name, err)
		}
		byName[r.Name] = user
	}
	users := &Users{store: store}
	users.byName.Store(&byName)
	return users, nil
}

// Lookup returns nil if there is no such user.
func (s *Users) Lookup(name string) *User { return (*s.byName.Load())[name] }

// Current returns a user who logged in earlier as they are now, or ErrLogin if they have been dropped.
func (s *Users) Current(user *User) (*User, error) {
	now := s.Lookup(user.Name)
	if now == nil || now.Serial != user.Serial {
		return nil, fmt.Errorf("%w: user %q has been dropped", ErrLogin, user.Name)
	}
	return now, nil
}

// All returns the users, sorted by name.
func (s *Users) All() []*User {
	return slices.SortedFunc(maps.Values(*s.byName.Load()), func(a, b *User) int { return strings.Compare(a.Name, b.Name) })
}

// Login checks a plain password. It is cheap enough to do on every request.
func (s *Users) Login(name, password string) (*User, error) {
	return s.login(name, func([]byte) []byte { return hash(password) })
}

// LoginScrambled checks a client's mysql_native_password reply to a salt.
func (s *Users) LoginScrambled(name string, salt, reply []byte) (*User, error) {
	return s.login(name, func(stored []byte) []byte { return unscramble(stored, salt, reply) })
}

func (s *Users) login(name string, offered func(stored []byte) []byte) (*User, error) {
	user := s.Lookup(name)
	var stored []byte
	if user != nil {
		stored = user.Hash
	}
	if subtle.ConstantTimeCompare(offered(stored), stored) != 1 || user == nil {
		return nil, fmt.Errorf("%w for user %q", ErrLogin, name)
	}
	return user, nil
}

// RequirePasswords is called before listening beyond loopback. It fails if any
// user lacks a password, and from then on no user may be left without one.
func (s *Users) RequirePasswords() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, user := range s.All() {
		if !user.HasPassword() {
			return fmt.Errorf("user %q has no password", user.Name)
		}
	}
	s.exposed = true
	return nil
}

// Create adds a user, or returns ErrUserExists.
func (s *Users) Create(name, password string, role Role) error {
	if strings.Contains(name, ":") {
		return errors.New("a user's name cannot contain a colon, since HTTP could not carry it")
	}
	return s.change(name, func(old *User) (*User, error) {
		if old != nil {
			return nil, fmt.Errorf("%w: %q", ErrUserExists, name)
		}
		return &User{Name: name, Role: role, Serial: rand.Uint64(), Hash: hash(password)}, nil
	})
}

// Alter sets a user's password unless that is nil, and role unless that is zero.
func (s *Users) Alter(name string, password *string, role Role) error {
	return s.change(name, func(old *User) (*User, error) {
		if old == nil {
			return nil, fmt.Errorf("%w %q", ErrNoUser, name)
		}
		user := *old
		if password != nil {
			user.Hash = hash(*password)
		}
		if role != 0 {
			user.Role = role
		}
		return &user, nil
	})
}

// Drop removes a user.
func (s *Users) Drop(name string) error {
	return s.change(name, func(old *User) (*User, error) {
		if old == nil {
			return nil, fmt.Errorf("%w %q", ErrNoUser, name)
		}
		return nil, nil
	})
}

// change replaces a user by what edit returns. On either side, nil is no user.
func (s *Users) change(name string, edit func(old *User) (*User, error)) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	user, err := edit(s.Lookup(name))
	switch {
	case err != nil:
		return err
	case name == Root && (user == nil || user.Role != Admin):
		return errors.New("root must remain an admin")
	case s.exposed && user != nil && !user.HasPassword():
		return errors.New("every user needs a password while the node listens beyond loopback")
	}
	byName, record := maps.Clone(*s.byName.Load()), meta.Record{Kind: recordKind, Name: name}
	if delete(byName, name); user != nil {
		byName[name] = user
		if record.Value, err = json.Marshal(user); err != nil {
			return err
		}
	}
	if err := s.store.PutRecords(record); err != nil {
		return err
	}
	s.byName.Store(&byName)
	return nil
}
