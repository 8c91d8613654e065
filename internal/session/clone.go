package session

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/doric-db/doric/engine"
	"github.com/doric-db/doric/internal/auth"
	"github.com/doric-db/doric/internal/clone"
	"github.com/doric-db/doric/internal/query/sql"
)

// Export pins a table for a node that is cloning it. Its files hold deleted rows too, so only an admin may.
func (s *Service) Export(ctx context.Context, user *auth.User, database, name string) (*engine.Export, error) {
	user, err := s.options.Users.Current(user)
	if err == nil {
		err = user.Require(auth.Admin)
	}
	if err != nil {
		return nil, err
	}
	table, err := s.options.Engine.Table(database, name)
	if err != nil {
		return nil, err
	}
	s.options.Logger.Info("shipping a table", "user", user.Name, "database", database, "table", name)
	return s.options.Engine.Export(ctx, database, []engine.Choice{{Table: table}})
}

func (x *statement) clone(s *sql.Clone) error {
	database, err := x.storedDatabase(s.Table.Database)
	if err != nil {
		return err
	}
	from := clone.Source{Endpoint: clone.Endpoint{Address: s.Address}, User: auth.Root, Database: cmp.Or(s.Source.Database, database), Table: s.Source.Name}
	in := engine.Import{Name: s.Table.Name, Follow: true}
	for name, value := range s.Properties {
		switch strings.ToLower(name) {
		case "user":
			from.User = value
		case "password":
			from.Password = value
		case "tls_ca":
			from.CA = value
		case "tls":
			from.TLS, err = boolProperty(name, value)
		case "replace":
			in.Replace, err = boolProperty(name, value)
		default:
			err = fmt.Errorf("unknown property %q; a clone takes user, password, tls, tls_ca and replace", name)
		}
		if err != nil {
			return err
		}
	}
	return x.Peers.Read(x.ctx, from, func(table *engine.TableImage, fetch engine.Fetch) error {
		if err := x.ensureDatabase(database); err != nil {
			return err
		}
		in.Table = table
		return x.sendTransfer(x.Engine.Import(x.ctx, database, []engine.Import{in}, fetch))
	})
}
