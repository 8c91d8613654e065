// Package backup keeps snapshots of tables in a directory or a bucket.
//
// A repository holds
//
//	rowsets/{rowset id}_{n}.dat   segment files, shared by every snapshot that has the rowset
//	snapshots/{label}.json.gz     an engine.Image
//
// A snapshot exists once its image does, and that is written last and removed
// first, so every snapshot that can be listed is whole. Rowset IDs are never
// reused, so a file that is there already need not be copied again.
package backup

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/doric-db/doric/engine"
	"github.com/doric-db/doric/engine/catalog"
	"github.com/doric-db/doric/filecache/objstore"
	"github.com/doric-db/doric/internal/format/fileset"
	"github.com/doric-db/doric/meta"
)

// Errors that callers tell apart with errors.Is.
var (
	ErrNoRepository     = errors.New("unknown repository")
	ErrRepositoryExists = errors.New("repository already exists")
	ErrNoSnapshot       = errors.New("unknown snapshot")
)

const recordKind = "repository"

// Repository says where snapshots are kept.
type Repository struct {
	Name     string    `json:"name"`
	Location string    `json:"location"`
	ReadOnly bool      `json:"read_only,omitempty"`
	Created  time.Time `json:"created"`
	// S3 is nil for a directory.
	S3 *objstore.Config `json:"s3,omitempty"`
}

// Service keeps a node's repositories, and runs its backups and restores.
type Service struct {
	engine  *engine.Engine
	folder  fileset.Folder
	objects *objstore.Counters

	defining sync.Mutex
	// turn is held by a backup or a removal, since the one counts on files that the other may delete.
	turn chan struct{}
	jobs jobs
}

// NewService returns a service whose directories must lie under folder.
func NewService(e *engine.Engine, folder fileset.Folder, objects *objstore.Counters) *Service {
	return &Service{engine: e, folder: folder, objects: objects, turn: make(chan struct{}, 1)}
}

// Create adds a repository, whose backend is "s3" or "local", once it has been reached.
func (s *Service) Create(ctx context.Context, r Repository, backend string, properties map[string]string) (err error) {
	if err := catalog.CheckName("repository", r.Name); err != nil {
		return err
	}
	switch backend {
	case "s3":
		r.S3 = new(objstore.Config)
		if *r.S3, properties, err = objstore.ParseConfig(properties); err == nil {
			r.S3.Bucket, _, err = objstore.SplitURI(r.Location)
		}
	case "local":
	default:
		err = fmt.Errorf("a repository is WITH S3 or WITH LOCAL, not %s", strings.ToUpper(backend))
	}
	if err == nil && len(properties) > 0 {
		err = fmt.Errorf("unknown repository properties %q", slices.Sorted(maps.Keys(properties)))
	}
	if err != nil {
		return err
	}
	store, err := s.open(r)
	if err != nil {
		return err
	}
	defer store.close()
	if _, err := store.list(ctx, snapshotFolder); err != nil {
		return err
	}
	s.defining.Lock()
	defer s.defining.Unlock()
	if _, err := s.find(r.Name); err == nil {
		return fmt.Errorf("%w: %s", ErrRepositoryExists, r.Name)
	}
	value, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return s.engine.PutRecords(meta.Record{Kind: recordKind, Name: r.Name, Value: value})
}

// Drop forgets a repository and leaves its files.
func (s *Service) Drop(name string) error {
	s.defining.Lock()
	defer s.defining.Unlock()
	if _, err := s.find(name); err != nil {
		return err
	}
	return s.engine.PutRecords(meta.Record{Kind: recordKind, Name: name})
}

// Repositories lists them by name.
func (s *Service) Repositories() ([]Repository, error) {
	records, err := s.engine.Records(recordKind)
	repositories := make([]Repository, len(records))
	for i, record := range records {
		err = errors.Join(err, json.Unmarshal(record.Value, &repositories[i]))
	}
	return repositories, err
}

func (s *Service) find(name string) (r Repository, err error) {
	value, err := s.engine.Record(recordKind, name)
	if err != nil {
		return r, err
	} else if value == nil {
		return r, fmt.Errorf("%w %s", ErrNoRepository, name)
	}
	return r, json.Unmarshal(value, &r)
}

func (s *Service) open(r Repository) (storage, error) {
	if r.S3 != nil {
		_, prefix, _ := objstore.SplitURI(r.Location) // Create has checked it.
		b, err := objstore.Open(*r.S3, s.objects)
		return bucket{b, strings.TrimPrefix(strings.Trim(prefix, "/")+"/", "/")}, err
	}
	name, err := s.folder.Name(r.Location)
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(string(s.folder))
	return directory{root, name}, err
}

// use calls f with a repository's storage. If f is to change that, it waits its turn.
func (s *Service) use(ctx context.Context, name string, changing bool, f func(storage) error) error {
	r, err := s.find(name)
	if err != nil {
		return err
	}
	if changing && r.ReadOnly {
		return fmt.Errorf("repository %s is read-only", name)
	} else if changing {
		select {
		case s.turn <- struct{}{}:
			defer func() { <-s.turn }()
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	store, err := s.open(r)
	if err != nil {
		return err
	}
	defer store.close()
	return f(store)
}
