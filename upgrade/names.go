package upgrade

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/doric-db/doric/engine/catalog"
)

// DefaultDatabase holds the tablets that are given no other name.
const DefaultDatabase = "legacy"

// TableName is the table that a tablet becomes.
type TableName struct{ Database, Table string }

func (n TableName) String() string { return n.Database + "." + n.Table }

// ReadNames reads a mapping file: on each line a tablet's ID, white space, and DATABASE.TABLE. A # starts a comment.
func ReadNames(r io.Reader) (map[int64]TableName, error) {
	names := map[int64]TableName{}
	lines := bufio.NewScanner(r)
	for number := 1; lines.Scan(); number++ {
		line, _, _ := strings.Cut(lines.Text(), "#")
		fields := strings.Fields(line)
		if len(fields) == 0 {
			continue
		}
		id, err := strconv.ParseInt(fields[0], 10, 64)
		database, table, dotted := strings.Cut(fields[len(fields)-1], ".")
		if err != nil || len(fields) != 2 || !dotted {
			return nil, fmt.Errorf("line %d: %q is not a tablet's ID followed by DATABASE.TABLE", number, strings.TrimSpace(line))
		}
		if err := cmp.Or(catalog.CheckName("database", database), catalog.CheckName("table", table)); err != nil {
			return nil, fmt.Errorf("line %d: %w", number, err)
		}
		if _, twice := names[id]; twice {
			return nil, fmt.Errorf("line %d: tablet %d is named twice", number, id)
		}
		names[id] = TableName{database, table}
	}
	return names, lines.Err()
}

// nameTablets names the tablets of a root, which are sorted. An ID that has several schemas gets a table for each.
func nameTablets(tablets []*tablet, names map[int64]TableName) error {
	taken := map[TableName]int64{}
	for i, t := range tablets {
		t.name = cmp.Or(names[t.id], TableName{DefaultDatabase, fmt.Sprintf("tablet_%d", t.id)})
		if i > 0 && tablets[i-1].id == t.id || i+1 < len(tablets) && tablets[i+1].id == t.id {
			t.name.Table += fmt.Sprintf("_%d", t.hash)
		}
		if other, twice := taken[t.name]; twice {
			return fmt.Errorf("tablets %d and %d are both named %s; give each its own table and gather them with INSERT SELECT", other, t.id, t.name)
		}
		taken[t.name] = t.id
	}
	return nil
}
