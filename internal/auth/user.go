// Package auth keeps the users of a node and checks who they are and what they may do.
//
// No password is stored, only hashes of it. A change is durable before it takes
// effect, and then binds every front at once, open connections included. The
// user root always exists and is always an admin.
package auth

import (
	"crypto/sha1"
	"crypto/subtle"
	"errors"
	"fmt"
)

// Root is the user that every node starts with.
const Root = "root"

// Errors that callers tell apart with errors.Is.
var (
	// ErrLogin does not say whether the name or the password was wrong.
	ErrLogin      = errors.New("access denied")
	ErrForbidden  = errors.New("permission denied")
	ErrNoUser     = errors.New("unknown user")
	ErrUserExists = errors.New("user already exists")
)

// User is one user at one moment. It is never changed.
type User struct {
	Name string `json:"-"`
	Role Role   `json:"role"`
	// Serial tells this user from a dropped one of the same name.
	Serial uint64 `json:"serial"`
	// Hash is SHA-1 applied twice, as mysql_native_password requires. It is empty if there is no password.
	Hash []byte `json:"hash,omitempty"`
}

// HasPassword reports whether logging in takes a password.
func (u *User) HasPassword() bool { return len(u.Hash) > 0 }

// Require returns ErrForbidden unless the user has at least the given role.
func (u *User) Require(role Role) error {
	if u.Role < role {
		return fmt.Errorf("%w: this needs the role %s, and user %q has %s", ErrForbidden, role, u.Name, u.Role)
	}
	return nil
}

func hash(password string) []byte {
	if password == "" {
		return nil
	}
	once := sha1.Sum([]byte(password))
	twice := sha1.Sum(once[:])
	return twice[:]
}

// unscramble returns the hash of the password that a mysql_native_password
// reply was made from, supposing that it is the password of the stored hash.
func unscramble(stored, salt, reply []byte) []byte {
	if len(reply) == 0 {
		return nil
	}
	once := sha1.Sum(append(salt[:len(salt):len(salt)], stored...))
	if len(reply) == len(once) {
		subtle.XORBytes(once[:], once[:], reply)
	}
	twice := sha1.Sum(once[:])
	return twice[:]
}
