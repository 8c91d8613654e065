package auth

import (
	"fmt"
	"strings"
)

// Role is what a user may do. Each role may do all that the lesser ones may, and the zero Role nothing.
type Role uint8

// The roles.
const (
	ReadOnly  Role = 1 + iota // Queries tables.
	ReadWrite                 // Also loads and changes rows, and defines tables and databases.
	Admin                     // Also manages users, the node and its files.
)

var roleNames = [...]string{"none", "read_only", "read_write", "admin"}

func (r Role) String() string { return roleNames[r] }

// ParseRole returns the role of a name, in which a hyphen or nothing may stand for the underscore.
func ParseRole(name string) (Role, error) {
	bare := strings.NewReplacer("_", "", "-", "")
	for r := ReadOnly; r <= Admin; r++ {
		if strings.EqualFold(bare.Replace(name), bare.Replace(r.String())) {
			return r, nil
		}
	}
	return 0, fmt.Errorf("unknown role %q: the roles are admin, read_write and read_only", name)
}

// MarshalText stores a role by name.
func (r Role) MarshalText() ([]byte, error) { return []byte(r.String()), nil }

// UnmarshalText reverses MarshalText.
func (r *Role) UnmarshalText(text []byte) (err error) {
	*r, err = ParseRole(string(text))
	return err
}
