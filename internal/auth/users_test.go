package auth

import (
	"errors"
	"strings"
	"testing"

	"github.com/dolthub/vitess/go/mysql"

	"github.com/doric-db/doric/meta"
)

type memoryStore struct {
	values map[string][]byte
	err    error
}

func (m *memoryStore) Records(string) (records []meta.Record, _ error) {
	for name, value := range m.values {
		if value != nil {
			records = append(records, meta.Record{Name: name, Value: value})
		}
	}
	return records, nil
}

func (m *memoryStore) PutRecords(records ...meta.Record) error {
	if m.err == nil {
		m.values[records[0].Name] = records[0].Value
	}
	return m.err
}

func open(t *testing.T, store *memoryStore) *Users {
	t.Helper()
	users, err := Open(store)
	check(t, err, nil)
	return users
}

func check(t *testing.T, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func TestLogin(t *testing.T) {
	store := &memoryStore{values: map[string][]byte{}}
	check(t, open(t, store).Create("ann", "hunter2", ReadOnly), nil)
	if stored := string(store.values["ann"]); strings.Contains(stored, "hunter2") {
		t.Fatalf("stored %s", stored)
	}
	users, salt := open(t, store), []byte("01234567890123456789")
	f := func(name, password string, want error) {
		t.Helper()
		_, err := users.Login(name, password)
		check(t, err, want)
		_, err = users.LoginScrambled(name, salt, mysql.ScrambleMysqlNativePassword(salt, []byte(password)))
		check(t, err, want)
	}
	f("root", "", nil)
	f("root", "x", ErrLogin)
	f("ann", "hunter2", nil)
	f("ann", "hunter3", ErrLogin)
	f("ann", "", ErrLogin)
	f("bob", "", ErrLogin)
	_, err := users.LoginScrambled("ann", salt, []byte{1})
	check(t, err, ErrLogin)

	store.err = errors.New("disk full")
	check(t, users.Alter("ann", new("other"), 0), store.err)
	f("ann", "hunter2", nil)
}

func TestChangesReachUsersWhoAreLoggedIn(t *testing.T) {
	users := open(t, &memoryStore{values: map[string][]byte{}})
	check(t, users.Create("ann", "", ReadWrite), nil)
	ann := users.Lookup("ann")
	check(t, ann.Require(ReadWrite), nil)
	check(t, users.Alter("ann", nil, ReadOnly), nil)
	ann, _ = users.Current(ann)
	check(t, ann.Require(ReadWrite), ErrForbidden)
	check(t, users.Drop("ann"), nil)
	check(t, users.Create("ann", "", Admin), nil)
	_, err := users.Current(ann)
	check(t, err, ErrLogin)
}

func TestNodeCannotBeLeftOpenOrWithoutAdmin(t *testing.T) {
	users := open(t, &memoryStore{values: map[string][]byte{}})
	refused := []error{users.Drop(Root), users.Alter(Root, nil, ReadOnly), users.RequirePasswords()}
	check(t, users.Alter(Root, new("secret"), 0), nil)
	check(t, users.RequirePasswords(), nil)
	for i, err := range append(refused, users.Alter(Root, new(""), 0), users.Create("ann", "", ReadOnly)) {
		if err == nil {
			t.Errorf("step %d was allowed", i)
		}
	}
}
