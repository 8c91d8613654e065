package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/doric-db/doric/filecache/durable"
)

// PersistedFile is where, in the data directory, the changes go that were made through the API to outlast a restart.
const PersistedFile = "be_custom.conf"

var variable = regexp.MustCompile(`\$\{[^}]*\}`)

// Read applies a file of "key = value" lines. A real be.conf holds much that
// Doric has no use for, so unknown keys are only returned, as ErrUnknown errors.
func (c *Config) Read(path string) (ignored []error, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	for i, line := range strings.Split(strings.TrimPrefix(string(data), "\ufeff"), "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		if err := c.applyLine(line); errors.Is(err, ErrUnknown) {
			ignored = append(ignored, fmt.Errorf("%s:%d: %w", path, i+1, err))
		} else if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, i+1, err)
		}
	}
	return ignored, nil
}

func (c *Config) applyLine(line string) error {
	name, text, found := strings.Cut(line, "=")
	name = strings.TrimSpace(name)
	if !slices.ContainsFunc(definitions, func(d definition) bool { return d.name == name }) {
		return unknown(name)
	}
	if !found {
		return fmt.Errorf("want %s = value", name)
	}
	var unset error
	text = variable.ReplaceAllStringFunc(text, func(reference string) string {
		expansion, set := os.LookupEnv(reference[2 : len(reference)-1])
		if !set {
			unset = fmt.Errorf("%s is not set in the environment", reference)
		}
		return expansion
	})
	if unset != nil {
		return unset
	}
	return c.Set(name, text)
}

// Persist records a setting's present value in dir's PersistedFile.
func (c *Config) Persist(dir, name string) error {
	c.persistMu.Lock()
	defer c.persistMu.Unlock()
	path := filepath.Join(dir, PersistedFile)
	old, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	var kept strings.Builder
	for line := range strings.Lines(string(old)) {
		if key, _, _ := strings.Cut(line, "="); strings.TrimSpace(key) != name {
			kept.WriteString(strings.TrimSuffix(line, "\n") + "\n")
		}
	}
	for _, entry := range c.Entries() {
		if entry.Name == name {
			fmt.Fprintf(&kept, "%s = %s\n", name, entry.Value)
		}
	}
	return replaceFile(path, kept.String())
}

// replaceFile leaves the old contents or the new ones, whenever the power fails.
func replaceFile(path, contents string) error {
	file, err := os.OpenFile(path+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(contents)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := os.Rename(file.Name(), path); err != nil {
		return err
	}
	return durable.SyncDir(vfs.Default, filepath.Dir(path))
}
