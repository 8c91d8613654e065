// Package system describes a node as tables: information_schema, the mysql
// database, and the results of SHOW.
//
// Every listing is made from the node's state when it is asked for, and none holds a secret.
package system

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/doric-db/doric/engine"
	"github.com/doric-db/doric/engine/catalog"
	"github.com/doric-db/doric/internal/auth"
	"github.com/doric-db/doric/internal/session/variables"
)

// The databases that hold no stored table.
const (
	InformationSchema = "information_schema"
	MySQL             = "mysql"
)

const (
	catalogName = "internal"
	charset     = "utf8mb4"
	collation   = "utf8mb4_bin"
	engineName  = "Doris" // What tools look for.
)

// Database returns the usual spelling of a system database's name, or "" for any other name.
func Database(name string) string {
	for _, database := range [...]string{InformationSchema, MySQL} {
		if strings.EqualFold(name, database) {
			return database
		}
	}
	return ""
}

// Ports says where a node listens. Flight is -1 when that is off.
type Ports struct{ HTTP, MySQL, Flight int }

// Process is one session and what it is running.
type Process struct {
	ID                      uint32
	User, Address, Database string
	Since                   time.Time // When the statement began, or the last one ended.
	QueryID, Statement      string    // Empty when idle.
}

// View is a node as one session sees it.
type View struct {
	Engine          *engine.Engine
	Users           *auth.Users
	User            *auth.User
	Session, Global *variables.Values
	// Processes returns the sessions that the user may see.
	Processes func() []Process
	// Host is the address by which the client reached the node.
	Host    string
	Ports   Ports
	Version string
	Started time.Time
}

func (v *View) databases() []string {
	return slices.Sorted(slices.Values(append(v.Engine.Databases(), InformationSchema, MySQL)))
}

// table is a stored table, or a system one, which has no handle.
type table struct {
	*catalog.Table
	handle *engine.Table
}

func (t table) kind() string {
	if t.handle == nil {
		return "SYSTEM VIEW"
	}
	return "BASE TABLE"
}

// tablets returns none for a table that has just been dropped.
func (t table) tablets() []engine.TabletInfo {
	if t.handle == nil {
		return nil
	}
	snapshot, err := t.handle.Snapshot()
	if err != nil {
		return nil
	}
	defer snapshot.Release()
	return snapshot.Tablets()
}

// size totals some tablets.
type size struct{ rows, bytes int64 }

func (s size) plus(t engine.TabletInfo) size { return size{s.rows + t.Rows, s.bytes + t.Bytes} }

func (t table) size() (total size) {
	for _, tablet := range t.tablets() {
		total = total.plus(tablet)
	}
	return total
}

func (t table) partitionSizes() map[uint64]size {
	sizes := map[uint64]size{}
	for _, tablet := range t.tablets() {
		sizes[tablet.PartitionID] = sizes[tablet.PartitionID].plus(tablet)
	}
	return sizes
}

func (v *View) tables(database string) (tables []table, err error) {
	if name := Database(database); name != "" {
		for _, s := range systemTables {
			if s.database == name {
				tables = append(tables, table{Table: s.definition()})
			}
		}
		return tables, nil
	}
	handles, err := v.Engine.Tables(database)
	for _, handle := range handles {
		tables = append(tables, table{handle.Definition(), handle})
	}
	return tables, err
}

func (v *View) table(database, name string) (table, error) {
	if Database(database) != "" {
		s, err := findSystemTable(database, name)
		if err != nil {
			return table{}, err
		}
		return table{Table: s.definition()}, nil
	}
	handle, err := v.Engine.Table(database, name)
	if err != nil {
		return table{}, err
	}
	return table{handle.Definition(), handle}, nil
}

func (v *View) eachTable(visit func(table)) error {
	for _, database := range v.databases() {
		tables, err := v.tables(database)
		if err != nil && !errors.Is(err, engine.ErrNoDatabase) {
			return err
		}
		for _, t := range tables {
			visit(t)
		}
	}
	return nil
}
