package sqlgen

import (
	"fmt"
	"strings"
)

// SmallTables is how many tables there are besides the large one. They are named t0, t1 and so on.
const SmallTables = 4

// table writes the changes to one table. DuckDB has no key models, so each load there is followed by a statement that folds it.
type table struct {
	*Generator
	name, model string
	folds       []string
	script      []SQL
}

// Setup returns statements that make the tables anew, in all key models, and load, change and compact them.
func (g *Generator) Setup() (script []SQL) {
	for i := range SmallTables {
		t := g.createTable(fmt.Sprint("t", i))
		for range 2 * i {
			t.insert()
			t.maybeChange()
		}
		script = append(script, t.script...)
	}
	if g.LargeRows == 0 {
		return script
	}
	t := g.createTable("large")
	t.add("DROP TABLE IF EXISTS digits")
	t.add("CREATE TABLE digits (n INT)⟦ DUPLICATE KEY(n) DISTRIBUTED BY HASH(n) BUCKETS 1¦⟧")
	t.add("INSERT INTO digits VALUES %s", list(40, func(n int) string { return fmt.Sprintf("(%d)", n) }))
	for _, rows := range []string{"i % 11 <> 0", "i % 11 = 0 OR i BETWEEN 8000 AND 8500"} {
		t.load(fmt.Sprintf("SELECT %s FROM (SELECT x.n * 1600 + y.n * 40 + z.n AS i FROM digits x, digits y, digits z) numbers WHERE i < %d AND (%s)",
			list(len(columns), func(c int) string { return columns[c].formula }), g.LargeRows, rows))
		t.maybeChange()
	}
	t.insert()
	t.maybeChange()
	return append(script, t.script...)
}

func list(n int, item func(i int) string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = item(i)
	}
	return strings.Join(items, ", ")
}

func (t *table) add(format string, args ...any) {
	t.script = append(t.script, SQL(fmt.Sprintf(format, args...)))
}

func (g *Generator) createTable(name string) *table {
	t := &table{Generator: g, name: name, model: pick(g, "DUPLICATE", "UNIQUE", "AGGREGATE"), folds: make([]string, len(columns))}
	definitions := list(len(columns), func(i int) string {
		if t.model == "AGGREGATE" && i > 0 {
			t.folds[i] = pick(g, columns[i].folds...)
		}
		return fmt.Sprintf("%s %s⟦ %s¦⟧", columns[i].Name, columns[i].Type, t.folds[i])
	})
	partitions := pick(g, "", "", `PARTITION BY RANGE(k) (PARTITION low VALUES LESS THAN ("3"), PARTITION high VALUES LESS THAN (MAXVALUE))`)
	properties := ""
	if t.model != "AGGREGATE" && g.oneIn(2) {
		properties = `PROPERTIES ("bloom_filter_columns" = "b,s,u,d")`
	}
	t.add("DROP TABLE IF EXISTS %s", name)
	t.add("CREATE TABLE %s (%s)⟦ %s KEY(k) %s DISTRIBUTED BY HASH(k) BUCKETS %d %s¦⟧", name, definitions, t.model, partitions, pick(g, 1, 1, 3), properties)
	return t
}

func (t *table) insert() {
	t.load("VALUES " + list(1+t.IntN(5), func(int) string {
		return "(" + list(len(columns), func(c int) string { return string(t.Value(columns[c])) }) + ")"
	}))
}

var duckDBFolds = map[string]string{
	"SUM": "sum(%s)", "MIN": "min(%s)", "MAX": "max(%s)", "REPLACE": "arg_max_null(%s, rowid)", "REPLACE_IF_NOT_NULL": "arg_max(%s, rowid)",
}

func (t *table) load(rows string) {
	t.add("INSERT INTO %s %s", t.name, rows)
	switch t.model {
	case "UNIQUE":
		t.add("⟦¦DELETE FROM %s WHERE rowid NOT IN (SELECT max(rowid) FROM %[1]s GROUP BY k)⟧", t.name)
	case "AGGREGATE":
		t.add("⟦¦CREATE OR REPLACE TABLE %s AS SELECT k, %s FROM %[1]s GROUP BY k⟧", t.name, list(len(columns)-1, func(i int) string {
			c := columns[i+1]
			return fmt.Sprintf("CAST(%s AS %s) AS %s", fmt.Sprintf(duckDBFolds[t.folds[i+1]], c.Name), c.Type, c.Name)
		}))
	}
}

func (t *table) maybeChange() {
	visible := scopeOf("")
	if t.model == "AGGREGATE" {
		visible = visible[:1]
	}
	switch choice := t.IntN(6); {
	case choice == 0:
		t.add("⟦ADMIN COMPACT TABLE %s¦⟧", t.name)
	case choice <= 2:
		t.add("DELETE FROM %s WHERE k %% 3 <> 1 AND %s", t.name, t.condition(visible, 0))
	case choice == 3 && t.model == "UNIQUE":
		c := pick(t.Generator, columns[1:]...)
		t.add("UPDATE %s SET %s = %s WHERE %s", t.name, c.Name, t.Value(c), t.condition(visible, 0))
	}
}
