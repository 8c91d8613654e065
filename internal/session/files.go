package session

import (
	"errors"
	"fmt"
	"strings"

	"github.com/doric-db/doric/internal/auth"
	"github.com/doric-db/doric/internal/format/fileset"
	"github.com/doric-db/doric/internal/query/exec"
	"github.com/doric-db/doric/internal/query/plan"
	"github.com/doric-db/doric/internal/query/sql"
	"github.com/doric-db/doric/internal/session/listing"
)

// TableFunction implements plan.Catalog.
func (x *statement) TableFunction(f *sql.TableFunction) (plan.Relation, error) { return x.files(f) }

func (x *statement) files(f *sql.TableFunction) (*fileset.Set, error) {
	if f.Name != "local" {
		return nil, fmt.Errorf("table function %s() is %w", f.Name, sql.ErrUnsupported)
	}
	if err := x.user.Require(auth.Admin); err != nil {
		return nil, err
	}
	options := fileset.Options{Properties: f.Properties, Zone: x.env.Zone, TempDir: x.Exec.SpillDir}
	return fileset.Local(x.ctx, fileset.Folder(x.UserFiles), options)
}

func (x *statement) describeFunction(f *sql.TableFunction) error {
	x.limitQueryTime()
	set, err := x.files(f)
	if err != nil {
		return err
	}
	l := listing.New(f.Name, "Field Type Null Key Default Extra")
	for _, field := range set.Fields()[:set.VisibleFields()] {
		l.Add(listing.Text(field.Name), listing.Text(field.Type.String()), listing.Text("Yes"), listing.Text("false"), listing.Null, listing.Text(""))
	}
	return x.sendListing(l)
}

// destination returns where the files of a URL go, and the start of their names there.
func (x *statement) destination(url string) (fileset.Destination, string, error) {
	if !strings.HasPrefix(url, "file://") {
		return nil, "", fmt.Errorf("INTO OUTFILE to anything but file:// is %w", sql.ErrUnsupported)
	}
	folder := fileset.Folder(x.UserFiles)
	prefix, err := folder.Name(url)
	return folder, prefix, err
}

func (x *statement) writeOutfile(o *sql.Outfile, bound *plan.Query) (err error) {
	if err := x.user.Require(auth.Admin); err != nil {
		return err
	}
	destination, prefix, err := x.destination(o.Path)
	if err != nil {
		return err
	}
	export, err := fileset.NewExport(x.ctx, destination, prefix, o.Format, o.Properties, bound.Fields)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, export.Abort()) }()
	if err := exec.Run(x.ctx, bound.Root, x.Exec, export.Write); err != nil {
		return err
	}
	written, err := export.Commit()
	if err != nil {
		return err
	}
	l := listing.New("outfile", "FileNumber:int TotalRows:int FileSize:int URL")
	l.Add(listing.Int(written.Files), listing.Int(written.Rows), listing.Int(written.Bytes), listing.Text(o.Path+written.Pattern))
	return x.sendListing(l)
}
