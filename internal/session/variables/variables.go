// Package variables holds the system variables that SET changes and @@name reads.
//
// A variable that would change a result is honoured, or else refuses every
// value but the one that describes what Doric does. The rest are echoed.
package variables

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"
)

// ErrUnknown means that there is no variable of some name.
var ErrUnknown = errors.New("unknown system variable")

// Settings is what the variables mean to a statement.
type Settings struct {
	Zone *time.Location
	// The time-outs are 0 for none. MaxExecutionTime, if set, replaces QueryTimeout.
	QueryTimeout, MaxExecutionTime, InsertTimeout time.Duration
	IdleTimeout, ReadTimeout, WriteTimeout        time.Duration
	// SelectLimit is the LIMIT of a query that has none, or negative.
	SelectLimit          int64
	Autocommit, ReadOnly bool
	StrictInsert         bool
	InsertMaxFilterRatio float64
	PartialUpdate        bool
}

// Values is a value for every variable. It is never changed, so sessions share it.
type Values struct {
	Settings
	text map[string]string
}

// Defaults returns the values that a new node starts with.
func Defaults(version string) *Values {
	v := &Values{text: map[string]string{}}
	for name, d := range definitions {
		v.text[name] = d.initial
		if d.parse != nil {
			if _, err := d.parse(&v.Settings, d.initial); err != nil {
				panic(fmt.Sprintf("variables: the default of %s: %v", name, err))
			}
		}
	}
	v.text["version_comment"] += version
	return v
}

// CurrentName returns the name by which a variable that has two is stored.
func CurrentName(name string) string { return cmp.Or(oldNames[name], name) }

func lookUp(name string) (string, definition, error) {
	name = CurrentName(name)
	d, known := definitions[name]
	if !known {
		return "", d, fmt.Errorf("%w %q", ErrUnknown, name)
	}
	return name, d, nil
}

// With returns the values with one variable changed.
func (v *Values) With(name, value string) (*Values, error) {
	key, d, err := lookUp(name)
	if err != nil {
		return nil, err
	}
	if d.parse == nil {
		return nil, fmt.Errorf("variable %s is read-only", name)
	}
	if len(value) > maxValueLength {
		return nil, fmt.Errorf("variable %s cannot be longer than %d bytes", name, maxValueLength)
	}
	changed := &Values{Settings: v.Settings, text: maps.Clone(v.text)}
	if changed.text[key], err = d.parse(&changed.Settings, value); err != nil {
		return nil, fmt.Errorf("variable %s cannot be %q: %w", name, value, err)
	}
	return changed, nil
}

// Get returns the text of a variable, and whether that is a whole number.
func (v *Values) Get(name string) (text string, isInteger bool, err error) {
	name, d, err := lookUp(name)
	return v.text[name], d.integer, err
}

// Names returns the name of every variable, sorted.
func Names() []string {
	return slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(definitions)), maps.Keys(oldNames))))
}
