// Package config holds the daemon's settings, under Doris's be.conf names and syntax.
//
// Every setting is declared once, in settings.go, which also yields the
// reference page. A value is parsed when it is set, so reading one cannot fail.
package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/agnivade/levenshtein"
)

// ErrUnknown means that no setting has the given name.
var ErrUnknown = errors.New("unknown setting")

// Config holds a value for every setting. It is safe for concurrent use.
type Config struct {
	values    []atomic.Pointer[value]
	persistMu sync.Mutex
}

type value struct {
	text   string
	parsed any // The T of its Setting[T].
}

// Setting is a typed handle on one setting.
type Setting[T any] struct{ index int }

// In returns the setting's value.
func (s Setting[T]) In(c *Config) T { return c.values[s.index].Load().parsed.(T) }

// Live returns a function that gives the setting's value at the time of each call.
func (s Setting[T]) Live(c *Config) func() T { return func() T { return s.In(c) } }

// Put sets the value as it is, for a flag whose text must not be read as be.conf syntax.
func (s Setting[T]) Put(c *Config, x T) { c.values[s.index].Store(&value{fmt.Sprint(x), x}) }

// Name returns the setting's name.
func (s Setting[T]) Name() string { return definitions[s.index].name }

type mutability bool

const (
	atStart mutability = false
	anyTime mutability = true
)

type definition struct {
	name, typeName, initial, doc string
	mutable                      mutability
	parse                        func(text string) (*value, error)
}

var definitions []definition

func define[T any](name string, s syntax[T], initial string, mutable mutability, doc string) Setting[T] {
	parse := func(text string) (*value, error) {
		parsed, err := s.parse(text)
		return &value{text, parsed}, err
	}
	definitions = append(definitions, definition{name, s.name, initial, doc, mutable, parse})
	return Setting[T]{len(definitions) - 1}
}

// New returns the defaults.
func New() *Config {
	c := &Config{values: make([]atomic.Pointer[value], len(definitions))}
	for _, d := range definitions {
		if err := c.Set(d.name, d.initial); err != nil {
			panic(err)
		}
	}
	return c
}

// Set changes a setting before the daemon starts.
func (c *Config) Set(name, text string) error { return c.set(name, text, atStart) }

// Update changes a setting of a running daemon.
func (c *Config) Update(name, text string) error { return c.set(name, text, anyTime) }

func (c *Config) set(name, text string, needed mutability) error {
	i := slices.IndexFunc(definitions, func(d definition) bool { return d.name == name })
	if i < 0 {
		return unknown(name)
	}
	if needed == anyTime && definitions[i].mutable == atStart {
		return fmt.Errorf("%s cannot change while the daemon runs", name)
	}
	v, err := definitions[i].parse(strings.TrimSpace(text))
	if err != nil {
		return fmt.Errorf("%s = %q: %w", name, text, err)
	}
	c.values[i].Store(v)
	return nil
}

func unknown(name string) error {
	const longest = 200 // Comparing costs time for each byte.
	name = name[:min(len(name), longest)]
	distance := func(d definition) int {
		if len(name) > 3 && strings.Contains(d.name, name) {
			return 1
		}
		return levenshtein.ComputeDistance(strings.ToLower(name), d.name)
	}
	nearest := slices.MinFunc(definitions, func(a, b definition) int { return distance(a) - distance(b) })
	if distance(nearest) <= max(2, len(name)/3) {
		return fmt.Errorf("%w %q: did you mean %s?", ErrUnknown, name, nearest.name)
	}
	return fmt.Errorf("%w %q: docs/configuration.md lists them all", ErrUnknown, name)
}

// Entry describes one setting and its value.
type Entry struct {
	Name, Type, Value, Doc string
	Mutable                bool
}

// Entries returns every setting, in the order of the reference page.
func (c *Config) Entries() []Entry {
	entries := make([]Entry, len(definitions))
	for i, d := range definitions {
		entries[i] = Entry{d.name, d.typeName, c.values[i].Load().text, d.doc, bool(d.mutable)}
	}
	return entries
}
