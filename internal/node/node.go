// Package node wires the engine, loads, sessions and fronts into one daemon.
//
// It is the only package that reads the configuration. Parts start in the order
// of their dependencies and stop in reverse, and HTTP starts last, so that
// /api/health answers only once every front serves.
package node

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/doric-db/doric/engine"
	"github.com/doric-db/doric/filecache/blockcache"
	"github.com/doric-db/doric/filecache/objstore"
	"github.com/doric-db/doric/internal/auth"
	"github.com/doric-db/doric/internal/config"
	"github.com/doric-db/doric/internal/load"
	"github.com/doric-db/doric/internal/query/exec"
	"github.com/doric-db/doric/internal/server/httpd"
	"github.com/doric-db/doric/internal/server/metrics"
	"github.com/doric-db/doric/internal/session"
)

// Options configures a Node.
type Options struct {
	Config *config.Config
	// HTTP, MySQL and Flight are host:port addresses that override the configuration's.
	HTTP, MySQL, Flight string
	// RootPassword becomes root's if root has none, or if ResetRootPassword is set.
	RootPassword      string
	ResetRootPassword bool
	Version           string
	Logger            *slog.Logger
	// FS holds the data directory; nil is the real one.
	FS vfs.FS
}

// Node is a running daemon.
type Node struct {
	Engine   *engine.Engine
	Loader   *load.Loader
	Users    *auth.Users
	Sessions *session.Service
	Router   *httpd.Router

	options                       Options
	memory                        memory
	metrics                       metrics.Registry
	objects                       objstore.Counters // Of the buckets that statements and bulk loads open.
	httpFront, mysql, flightFront *front
	failed                        chan error
	stops                         []func() error
}

// Start returns once the node serves.
func Start(options Options) (*Node, error) {
	n := &Node{options: options, memory: divideMemory(options.Config), metrics: metrics.NewRegistry(), failed: make(chan error, 1)}
	began := time.Now()
	for _, step := range []func() error{n.openEngine, n.openUsers, n.listen, n.startSessions, n.serveMySQL, n.serveFlight, n.serveHTTP} {
		if err := step(); err != nil {
			return nil, errors.Join(err, n.Close())
		}
	}
	options.Logger.Info("serving", "data", n.dataDir(), "http", n.HTTPAddr(), "mysql", n.MySQLAddr(), "flight", n.FlightAddr(),
		"version", options.Version, "took", time.Since(began).Round(time.Millisecond))
	return n, nil
}

// Failed yields the error of a front that has stopped serving by itself.
func (n *Node) Failed() <-chan error { return n.failed }

// Close cancels the work in progress and stops the node. Later calls do nothing.
func (n *Node) Close() (err error) {
	for _, stop := range slices.Backward(n.stops) {
		err = errors.Join(err, stop())
	}
	n.stops = nil
	return err
}

func (n *Node) onClose(stop func() error) { n.stops = append(n.stops, stop) }

func (n *Node) dataDir() string { return config.DataDir.In(n.options.Config) }

// tempDir holds spilled queries and spooled loads: on the data's disk, since /tmp is often memory.
func (n *Node) tempDir() string { return filepath.Join(n.dataDir(), "doric-tmp") }

func (n *Node) openEngine() (err error) {
	c := n.options.Config
	n.Engine, err = engine.Open(n.dataDir(), engine.Options{
		FS:                    n.options.FS,
		Logger:                n.options.Logger,
		LoadMemory:            n.memory.loads,
		PageCacheBytes:        max(n.memory.pageCache, 1), // 0 would mean the default.
		OpenFiles:             config.OpenFiles.Live(c),
		FileCache:             blockcache.Options{Dirs: config.FileCachePath.In(c), BlockBytes: config.FileCacheBlock.In(c)},
		WriteBufferBytes:      n.memory.segmentBytes(config.WriteBuffer.Live(c)),
		WriterTimeout:         config.WriterTimeout.Live(c),
		MaxRowsets:            config.MaxRowsets.Live(c),
		DisableAutoCompaction: config.DisableCompaction.Live(c),
		MinDeltas:             config.MinDeltas.Live(c),
		MaxDeltas:             config.MaxDeltas.Live(c),
		SweepInterval:         config.SweepInterval.Live(c),
		LabelKeep:             config.LabelKeep.Live(c),
		StreamingLabelKeep:    config.StreamingLabelKeep.Live(c),
		FloodPercent:          config.FloodPercent.Live(c),
		FloodLeftBytes:        config.FloodLeft.Live(c),
	})
	if err != nil {
		return err
	}
	n.onClose(n.Engine.Close)
	n.metrics.AddEngine(n.Engine, n.dataDir())
	return n.clearTempDir()
}

// clearTempDir removes what a crash left.
func (n *Node) clearTempDir() error {
	if err := os.RemoveAll(n.tempDir()); err != nil {
		return err
	}
	return os.MkdirAll(n.tempDir(), 0o700)
}

func (n *Node) openUsers() (err error) {
	if n.Users, err = auth.Open(n.Engine); err != nil {
		return err
	}
	if n.options.ResetRootPassword || n.options.RootPassword != "" && !n.Users.Lookup(auth.Root).HasPassword() {
		if err := n.Users.Alter(auth.Root, &n.options.RootPassword, 0); err != nil {
			return fmt.Errorf("setting root's password: %w", err)
		}
	}
	return nil
}

func (n *Node) startSessions() (err error) {
	c := n.options.Config
	n.Loader = load.New(load.Options{ReadMemory: n.memory.queries, Logger: n.options.Logger})
	jobs, err := n.startBulkLoads()
	if err != nil {
		return err
	}
	routines, err := n.startRoutineLoads()
	if err != nil {
		return err
	}
	n.Sessions, err = session.NewService(session.Options{
		Engine:              n.Engine,
		Loader:              n.Loader,
		Users:               n.Users,
		Bulk:                jobs,
		Objects:             &n.objects,
		Routines:            routines,
		Backups:             n.newBackups(),
		Peers:               n.newPeers(),
		Exec:                exec.Options{Memory: n.memory.queries, FS: vfs.Default, SpillDir: n.tempDir()},
		UserFiles:           config.UserFiles.In(c),
		Version:             n.options.Version,
		Ports:               n.ports,
		SchemaCacheCapacity: config.SchemaCache.Live(c),
		Logger:              n.options.Logger,
	})
	n.metrics.AddLoader(n.Loader)
	n.metrics.AddSessions(n.Sessions, n.memory.queries)
	return err
}
