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
	if f.Name != "local" && f.Name != "s3" {
		return nil, fmt.Errorf("table function %s() is %w", f.Name, sql.ErrUnsupported)
	}
	if err := x.user.Require(auth.Admin); err != nil {
		return nil, err
	}
	options := fileset.Options{Properties: f.Properties, Zone: x.env.Zone, Memory: x.Exec.Memory, TempDir: x.Exec.SpillDir}
	if f.Name == "local" {
		return fileset.Local(x.ctx, fileset.Folder(x.UserFiles), options)
	}
	if f.Properties["uri"] == "" {
		return nil, errors.New("s3() needs the property uri")
	}
	bucket, pattern, others, err := x.openS3(f.Properties["uri"], f.Properties)
	if err != nil {
		return nil, err
	}
	delete(others, "uri")
	options.Properties = others
	return fileset.New(x.ctx, bucket, pattern, options)
}

// openS3 returns the bucket of a URI, open until the statement ends, the rest of the URI, and the properties that are not S3's.
func (x *statement) openS3(uri string, properties map[string]string) (_ *fileset.S3, name string, others map[string]string, _ error) {
	at, others, err := fileset.ParseS3(uri, properties)
	if err != nil {
		return nil, "", nil, err
	}
	bucket, err := fileset.OpenS3(at.Config, x.Objects)
	if err != nil {
		return nil, "", nil, err
	}
	x.cleanups = append(x.cleanups, bucket.Close)
	return bucket, at.Name, others, nil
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

// destination returns where the files go, the start of their names there, and the properties of their format.
func (x *statement) destination(o *sql.Outfile) (fileset.Destination, string, map[string]string, error) {
	switch scheme, _, _ := strings.Cut(o.Path, "://"); scheme {
	case "s3":
		return x.openS3(o.Path, o.Properties)
	case "file":
		folder := fileset.Folder(x.UserFiles)
		prefix, err := folder.Name(o.Path)
		return folder, prefix, o.Properties, err
	default:
		return nil, "", nil, fmt.Errorf("INTO OUTFILE to anything but file:// or s3:// is %w", sql.ErrUnsupported)
	}
}

func (x *statement) writeOutfile(o *sql.Outfile, bound *plan.Query) (err error) {
	if err := x.user.Require(auth.Admin); err != nil {
		return err
	}
	destination, prefix, properties, err := x.destination(o)
	if err != nil {
		return err
	}
	export, err := fileset.NewExport(x.ctx, destination, prefix, o.Format, properties, bound.Fields)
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
