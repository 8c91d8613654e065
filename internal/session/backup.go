package session

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/doric-db/doric/engine"
	"github.com/doric-db/doric/internal/auth"
	"github.com/doric-db/doric/internal/backup"
	"github.com/doric-db/doric/internal/query/sql"
	"github.com/doric-db/doric/internal/session/listing"
)

// snapshotTime is how Doris writes the time of a snapshot.
const snapshotTime = "2006-01-02-15-04-05"

func (x *statement) createRepository(s *sql.Define) error {
	if s.Alter {
		return errors.New("a repository cannot be altered: drop it and create it again, which keeps its snapshots")
	}
	r := backup.Repository{Name: s.Name.Name, Location: s.Location, ReadOnly: s.ReadOnly, Created: x.env.Now}
	return excuse(x.Backups.Create(x.ctx, r, s.Backend, s.Properties), s.IfNotExists, backup.ErrRepositoryExists)
}

func (x *statement) dropRepository(s *sql.Drop) error {
	return excuse(x.Backups.Drop(s.Name.Name), s.IfExists, backup.ErrNoRepository)
}

func (x *statement) dropSnapshot(s *sql.DropSnapshot) error {
	return excuse(x.Backups.DropSnapshot(x.ctx, s.Repository, s.Label), s.IfExists, backup.ErrNoSnapshot)
}

func boolProperty(name, value string) (bool, error) {
	on, err := strconv.ParseBool(strings.ToLower(value))
	if err != nil {
		return false, fmt.Errorf("property %q must be true or false", name)
	}
	return on, nil
}

// snapshotOptions is what the properties of BACKUP or RESTORE ask for.
type snapshotOptions struct {
	replace bool
	taken   string
}

func (x *statement) snapshotOptions(s *sql.Snapshot) (o snapshotOptions, err error) {
	for name, value := range s.Properties {
		switch name = strings.ToLower(name); {
		case name == "timeout":
			seconds, bad := strconv.ParseInt(value, 10, 32)
			if bad != nil || seconds <= 0 {
				return o, errors.New(`property "timeout" must be a number of seconds`)
			}
			x.limitTime(time.Duration(seconds) * time.Second)
		case name == "type" && !s.Restore && strings.EqualFold(value, "full"): // Every snapshot is whole.
		case name == "replication_num" && s.Restore && value == "1":
		case name == "backup_timestamp" && s.Restore:
			o.taken = value
		case name == "replace" && s.Restore:
			if o.replace, err = boolProperty(name, value); err != nil {
				return o, err
			}
		default:
			return o, fmt.Errorf("property %q = %q is %w", name, value, sql.ErrUnsupported)
		}
	}
	return o, nil
}

// chosenTables applies ON or EXCLUDE to the tables that there are.
func chosenTables(s *sql.Snapshot, names []string) (chosen []sql.SnapshotTable, _ error) {
	for _, t := range s.Tables {
		switch {
		case !slices.Contains(names, t.Name):
			return nil, fmt.Errorf("%w %s", engine.ErrNoTable, t.Name)
		case t.As != "" && (s.Exclude || !s.Restore):
			return nil, errors.New("AS goes only in the ON clause of RESTORE")
		case len(t.Partitions) > 0 && s.Exclude:
			return nil, errors.New("EXCLUDE leaves out whole tables, not partitions")
		}
	}
	if len(s.Tables) > 0 && !s.Exclude {
		return s.Tables, nil
	}
	for _, name := range names {
		if !slices.ContainsFunc(s.Tables, func(t sql.SnapshotTable) bool { return t.Name == name }) {
			chosen = append(chosen, sql.SnapshotTable{Name: name})
		}
	}
	return chosen, nil
}

func (x *statement) backupOrRestore(s *sql.Snapshot) error {
	database, err := x.storedDatabase(s.Name.Database)
	if err != nil {
		return err
	}
	options, err := x.snapshotOptions(s)
	if err != nil {
		return err
	}
	job := backup.Job{Repository: s.Repository, Database: database, Label: s.Name.Name}
	if s.Restore {
		return x.restore(s, job, options)
	}
	tables, err := x.Engine.Tables(database)
	if err != nil {
		return err
	}
	names := make([]string, len(tables))
	for i, t := range tables {
		names[i] = t.Definition().Name
	}
	chosen, err := chosenTables(s, names)
	if err != nil {
		return err
	}
	var choices []engine.Choice
	for _, t := range chosen {
		table := tables[slices.Index(names, t.Name)]
		if slices.ContainsFunc(choices, func(c engine.Choice) bool { return c.Table == table }) {
			return fmt.Errorf("table %s is listed twice", t.Name)
		}
		choices = append(choices, engine.Choice{Table: table, Partitions: t.Partitions})
	}
	return x.sendTransfer(x.Backups.Backup(x.ctx, job, choices))
}

func tableNames(image *engine.Image) (names []string) {
	for _, t := range image.Tables {
		names = append(names, t.Name)
	}
	return names
}

func (x *statement) restore(s *sql.Snapshot, job backup.Job, options snapshotOptions) error {
	return x.sendTransfer(x.Backups.Restore(x.ctx, job, func(image *engine.Image) (imports []engine.Import, _ error) {
		if taken := image.Taken.Format(snapshotTime); options.taken != "" && options.taken != taken {
			return nil, fmt.Errorf("snapshot %s was taken at %s, not %s", job.Label, taken, options.taken)
		}
		names := tableNames(image)
		chosen, err := chosenTables(s, names)
		if err != nil {
			return nil, err
		}
		for _, t := range chosen {
			table := &image.Tables[slices.Index(names, t.Name)]
			imports = append(imports, engine.Import{Table: table, Name: cmp.Or(t.As, t.Name), Partitions: t.Partitions, Replace: options.replace})
		}
		return imports, x.ensureDatabase(job.Database)
	}))
}

func (x *statement) ensureDatabase(name string) error {
	return excuse(x.Engine.CreateDatabase(name), true, engine.ErrDatabaseExists)
}

func (x *statement) sendTransfer(t engine.Transfer, err error) error {
	if err != nil {
		return err
	}
	l := listing.New("transfer", "Tables:int Files:int Bytes:int CopiedFiles:int CopiedBytes:int")
	l.Add(listing.Int(t.Tables), listing.Int(t.Files), listing.Int(t.Bytes), listing.Int(t.CopiedFiles), listing.Int(t.CopiedBytes))
	return x.sendListing(l)
}

// showBackups answers SHOW REPOSITORIES, SNAPSHOT, BACKUP and RESTORE.
func (x *statement) showBackups(s *sql.Show) (err error) {
	if err := x.user.Require(auth.Admin); err != nil {
		return err
	}
	var l *listing.Listing
	switch s.Topic {
	case sql.ShowRepositories:
		l, err = x.listRepositories()
	case sql.ShowSnapshot:
		l, err = x.listSnapshots(s.Of.Name)
	default:
		l = x.listBackupJobs(s.Topic == sql.ShowRestore, cmp.Or(s.Of.Database, x.database))
	}
	if err != nil {
		return err
	}
	return x.sendShown(s, l)
}

func (x *statement) listRepositories() (*listing.Listing, error) {
	repositories, err := x.Backups.Repositories()
	l := listing.New("repositories", "RepoName CreateTime:time IsReadOnly Location Type")
	for _, r := range repositories {
		l.Add(listing.Text(r.Name), listing.Time(r.Created, x.env.Zone), listing.Choose(r.ReadOnly, "true", "false"),
			listing.Text(r.Location), listing.Choose(r.S3 != nil, "S3", "LOCAL"))
	}
	return l, err
}

func (x *statement) listSnapshots(repository string) (*listing.Listing, error) {
	l := listing.New("snapshots", "Snapshot Timestamp Status Database Tables Bytes:int")
	return l, x.Backups.Snapshots(x.ctx, repository, func(label string, image *engine.Image, err error) {
		if err != nil {
			l.Add(listing.Text(label), listing.Null, listing.Text("ERROR: "+err.Error()), listing.Null, listing.Null, listing.Null)
			return
		}
		bytes := image.InlineBytes()
		for _, size := range image.Files() {
			bytes += size
		}
		l.Add(listing.Text(label), listing.Text(image.Taken.Format(snapshotTime)), listing.Text("OK"),
			listing.Text(image.Database), listing.Text(strings.Join(tableNames(image), ", ")), listing.Int(bytes))
	})
}

func (x *statement) listBackupJobs(restores bool, database string) *listing.Listing {
	label, running := "SnapshotName", "UPLOADING"
	if restores {
		label, running = "Label", "DOWNLOADING"
	}
	l := listing.New("jobs", label+" DbName RepoName State CreateTime:time FinishedTime:time Status")
	for _, job := range x.Backups.Jobs() {
		state, status := "FINISHED", "[OK]"
		if job.Err != nil {
			state, status = "CANCELLED", job.Err.Error()
		} else if job.Ended.IsZero() {
			state = running
		}
		if job.Restore == restores && (database == "" || job.Database == database) {
			l.Add(listing.Text(job.Label), listing.Text(job.Database), listing.Text(job.Repository), listing.Text(state),
				listing.Time(job.Began, x.env.Zone), listing.Time(job.Ended, x.env.Zone), listing.Text(status))
		}
	}
	return l
}
