package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"github.com/doric-db/doric/internal/config"
	"github.com/doric-db/doric/internal/node"
)

// nodeFlags are the flags of the commands that start a node.
type nodeFlags struct {
	Data   string   `placeholder:"DIR" help:"Data directory (default ./doric-data; for demo, a temporary one)."`
	HTTP   string   `placeholder:"ADDR" help:"Address for Stream Load, metrics and the status page (default 127.0.0.1:8040)."`
	MySQL  string   `name:"mysql" placeholder:"ADDR" help:"Address for MySQL clients (default 127.0.0.1:9030)."`
	Flight string   `placeholder:"ADDR" help:"Address for Arrow Flight SQL (default 127.0.0.1:8070)."`
	Config string   `placeholder:"FILE" help:"Settings in be.conf syntax."`
	Set    []string `placeholder:"KEY=VALUE" sep:"none" help:"Override a setting. May repeat."`

	ResetRootPassword bool `help:"Replace root's password by DORIC_ROOT_PASSWORD, which otherwise sets only the first."`
}

type serveCommand struct {
	Flags nodeFlags `embed:""`
}

func (s *serveCommand) Run(ctx context.Context) error {
	return s.Flags.serve(ctx, func(*node.Node) error { return nil })
}

// serve starts a node, calls started, and serves until ctx ends.
func (f *nodeFlags) serve(ctx context.Context, started func(*node.Node) error) error {
	settings, ignored, err := f.settings()
	if err != nil {
		return err
	}
	logger := newLogger(settings)
	slog.SetDefault(logger)
	for _, err := range ignored {
		logger.Warn("skipped a setting", "reason", err)
	}
	paceCollector(node.MemoryLimit(settings))
	n, err := node.Start(node.Options{
		Config: settings, HTTP: f.HTTP, MySQL: f.MySQL, Flight: f.Flight, Version: version, Logger: logger,
		RootPassword: os.Getenv(rootPasswordVariable), ResetRootPassword: f.ResetRootPassword,
	})
	if err != nil {
		return err
	}
	if err = started(n); err == nil {
		select {
		case <-ctx.Done():
		case err = <-n.Failed():
		}
	}
	logger.Info("stopping")
	return errors.Join(err, n.Close())
}

const rootPasswordVariable = "DORIC_ROOT_PASSWORD"

func (f *nodeFlags) settings() (c *config.Config, ignored []error, err error) {
	c = config.New()
	if f.Config != "" {
		if ignored, err = c.Read(f.Config); err != nil {
			return nil, nil, err
		}
	}
	// The flags say where the persisted settings are, and then override those too.
	if err := f.override(c); err != nil {
		return nil, nil, err
	}
	stale, err := c.Read(filepath.Join(config.DataDir.In(c), config.PersistedFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, nil, err
	}
	return c, append(ignored, stale...), f.override(c)
}

func (f *nodeFlags) override(c *config.Config) error {
	for _, setting := range f.Set {
		name, value, found := strings.Cut(setting, "=")
		if !found {
			return fmt.Errorf("--set %s: want KEY=VALUE", setting)
		}
		if err := c.Set(strings.TrimSpace(name), value); err != nil {
			return err
		}
	}
	if f.Data != "" {
		config.DataDir.Put(c, f.Data)
	}
	return nil
}

type levelFunc func() slog.Level

func (f levelFunc) Level() slog.Level { return f() }

func newLogger(c *config.Config) *slog.Logger {
	options := &slog.HandlerOptions{Level: levelFunc(config.LogLevel.Live(c))}
	if config.LogFormat.In(c) == "json" {
		return slog.New(slog.NewJSONHandler(os.Stderr, options))
	}
	return slog.New(slog.NewTextHandler(os.Stderr, options))
}
