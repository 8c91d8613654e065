// Package session runs one statement for one user, whatever the front.
//
// Each statement checks its user's present role, reads one snapshot of each table
// that it names, and commits whole before it returns or not at all. However it
// ends, it leaves nothing pinned, and a panic in it fails that statement alone.
package session

import (
	"cmp"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/doric-db/doric/engine"
	"github.com/doric-db/doric/filecache/objstore"
	"github.com/doric-db/doric/internal/auth"
	"github.com/doric-db/doric/internal/backup"
	"github.com/doric-db/doric/internal/clone"
	"github.com/doric-db/doric/internal/load"
	"github.com/doric-db/doric/internal/load/bulk"
	"github.com/doric-db/doric/internal/load/routine"
	"github.com/doric-db/doric/internal/query/exec"
	"github.com/doric-db/doric/internal/session/system"
	"github.com/doric-db/doric/internal/session/variables"
)

// Ports says where a node listens.
type Ports = system.Ports

// Options configures a Service. Engine, Loader, Users, Routines, Bulk and Objects are required.
type Options struct {
	Engine *engine.Engine
	Loader *load.Loader
	Users  *auth.Users
	Exec   exec.Options
	// Routines runs the loads from Kafka.
	Routines *routine.Manager
	// Bulk runs LOAD LABEL, and Objects counts the use of the buckets that statements name.
	Bulk    *bulk.Manager
	Objects *objstore.Counters
	// Backups runs BACKUP and RESTORE, and Peers reaches the nodes that tables are cloned from.
	Backups *backup.Service
	Peers   *clone.Peers
	// UserFiles is the only directory whose files SQL may touch (user_files_secure_path), or empty for none.
	UserFiles string
	Version   string
	Ports     func() Ports
	// SchemaCacheCapacity is the number of prepared lookups kept (schema_cache_capacity): 1024.
	SchemaCacheCapacity func() int
	Logger              *slog.Logger
}

// Service is what the sessions of a node share.
type Service struct {
	options  Options
	started  time.Time
	defaults *variables.Values
	global   atomic.Pointer[variables.Values]
	lookups  lookupCache
	lastID   atomic.Uint32

	running, results           atomic.Int64
	statements, queries, fails atomic.Int64
	rowsSent, elapsed          atomic.Int64

	globalMu sync.Mutex // Held to change global.
	mu       sync.Mutex
	sessions map[uint32]*Session
}

// NewService returns a service with the global variables that were last set.
func NewService(options Options) (*Service, error) {
	options.Logger = cmp.Or(options.Logger, slog.Default())
	if options.Ports == nil {
		options.Ports = func() Ports { return Ports{Flight: -1} }
	}
	if options.SchemaCacheCapacity == nil {
		options.SchemaCacheCapacity = func() int { return 1024 }
	}
	s := &Service{options: options, started: time.Now(), defaults: variables.Defaults(options.Version), sessions: map[uint32]*Session{}}
	s.lookups.init(options.SchemaCacheCapacity)
	return s, s.loadGlobals()
}

// NewID returns the ID of a future session, for a front that must announce it before the user logs in.
func (s *Service) NewID() uint32 { return s.lastID.Add(1) }

// visibleTo returns, by ID, every session to an admin, and their own to anyone else.
func (s *Service) visibleTo(user *auth.User) []*Session {
	s.mu.Lock()
	sessions := slices.Collect(maps.Values(s.sessions))
	s.mu.Unlock()
	slices.SortFunc(sessions, func(a, b *Session) int { return cmp.Compare(a.client.ID, b.client.ID) })
	return slices.DeleteFunc(sessions, func(other *Session) bool { return user.Role != auth.Admin && other.user.Name != user.Name })
}

// Stats holds the gauges and counters of statements.
type Stats struct {
	// Sessions are open, Running statements under way, and Results those of them that are sending rows.
	Sessions, Running, Results int64
	// Statements have ended. Queries are those of them that returned rows, and Failures those that failed.
	Statements, Queries, Failures int64
	RowsSent                      int64
	// Time is the total of the statements that have ended.
	Time                               time.Duration
	SchemaCacheHits, SchemaCacheMisses int64
	SchemaCacheSize                    int64
}

// Stats returns the gauges and counters.
func (s *Service) Stats() Stats {
	s.mu.Lock()
	defer s.mu.Unlock()
	return Stats{
		Sessions: int64(len(s.sessions)), Running: s.running.Load(), Results: s.results.Load(),
		Statements: s.statements.Load(), Queries: s.queries.Load(), Failures: s.fails.Load(),
		RowsSent: s.rowsSent.Load(), Time: time.Duration(s.elapsed.Load()),
		SchemaCacheHits: s.lookups.hits.Load(), SchemaCacheMisses: s.lookups.misses.Load(), SchemaCacheSize: s.lookups.size(),
	}
}
