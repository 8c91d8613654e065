package session

import (
	"errors"
	"fmt"

	"github.com/doric-db/doric/internal/load/routine"
	"github.com/doric-db/doric/internal/load/smallfile"
	"github.com/doric-db/doric/internal/query/sql"
	"github.com/doric-db/doric/internal/session/listing"
)

func (x *statement) createFile(s *sql.Define) error {
	database, err := x.existingDatabase(s.Name.Database)
	if err != nil {
		return err
	}
	if s.Alter {
		return x.unsupported()
	}
	for key := range s.Properties {
		if key != "url" && key != "catalog" && key != "md5" && key != "save_content" {
			return fmt.Errorf("unknown file property %q", key)
		}
	}
	name := smallfile.Name{Database: database, Catalog: s.Properties["catalog"], File: s.Name.Name}
	if name.Catalog == "" || s.Properties["url"] == "" {
		return errors.New(`CREATE FILE needs the properties "url" and "catalog"`)
	}
	return excuse(x.Routines.Files.Create(x.ctx, name, s.Properties["url"], s.Properties["md5"]), s.IfNotExists, smallfile.ErrFileExists)
}

func (x *statement) dropFile(s *sql.Drop) error {
	database, err := x.existingDatabase(s.Name.Database)
	if err != nil {
		return err
	}
	name := smallfile.Name{Database: database, Catalog: s.Properties["catalog"], File: s.Name.Name}
	if err = x.Routines.Files.Drop(func(other smallfile.Name) bool { return other == name }); errors.Is(err, smallfile.ErrNoFile) {
		err = fmt.Errorf("%w %s", err, name)
	}
	return excuse(err, s.IfExists, smallfile.ErrNoFile)
}

func (x *statement) showFile(s *sql.Show) error {
	database, err := x.existingDatabase(s.Of.Database)
	if err != nil {
		return err
	}
	files, err := x.Routines.Files.All()
	if err != nil {
		return err
	}
	l, text := listing.New("files", "Id:int DbName Catalog FileName FileSize:int IsContent MD5"), listing.Text
	for _, f := range files {
		if f.Database == database {
			l.Add(listing.Int(f.ID), text(f.Database), text(f.Catalog), text(f.File), listing.Int(len(f.Contents)), text("true"), text(f.MD5))
		}
	}
	return x.sendShown(s, l)
}

// dropDatabase drops a database's routine loads and files first, so that no later one of its name inherits them.
func (x *statement) dropDatabase(name string) error {
	if err := x.Routines.Move(name, "", routine.Cancelled, "the database was dropped"); err != nil {
		return err
	}
	err := x.Routines.Files.Drop(func(f smallfile.Name) bool { return f.Database == name })
	if err != nil && !errors.Is(err, smallfile.ErrNoFile) {
		return err
	}
	return x.Engine.DropDatabase(name)
}
