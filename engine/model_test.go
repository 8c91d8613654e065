package engine

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/doric-db/doric/column"
)

// model is a table kept as plainly as possible. The key is the column k.
type model struct {
	keys      column.Model
	sequenced bool // By the column seq.
	columns   []column.Column
	rows      []row // Delete markers too.
}

// number orders NULL first.
func number(text string) int {
	n, err := strconv.Atoi(text)
	if err != nil {
		return math.MinInt
	}
	return n
}

func (r row) marker() bool { return r[column.DeleteSignName] == "1" }

func (m *model) find(k string) int {
	return slices.IndexFunc(m.rows, func(r row) bool { return r["k"] == k })
}

// load applies rows in order. Those of a partial update have only the columns that it sets.
func (m *model) load(rows []row, partial bool) {
	for _, r := range rows {
		r = maps.Clone(r)
		at := m.find(r["k"])
		switch {
		case at < 0 || m.keys == column.DuplicateKeys:
			m.rows = append(m.rows, r)
		case m.keys == column.AggregateKeys:
			m.rows[at] = m.fold(m.rows[at], r)
		default:
			if old := m.rows[at]; partial {
				r = m.complete(r, old)
			}
			if !m.sequenced || number(r["seq"]) >= number(m.rows[at]["seq"]) {
				m.rows[at] = r
			}
		}
	}
}

func (m *model) complete(patch, old row) row {
	whole := maps.Clone(old)
	if old.marker() {
		whole = row{}
		if m.sequenced {
			whole["seq"] = cmp.Or(old["seq"], null)
		}
	}
	maps.Copy(whole, patch)
	return whole
}

func (m *model) fold(older, newer row) row {
	folded := row{"k": newer["k"]}
	for _, c := range m.columns[1:] {
		a, b := older.get(c), newer.get(c)
		switch {
		case c.Aggregation == column.Replace || a == null:
			a = b
		case b == null:
		case c.Aggregation == column.Sum:
			a = strconv.Itoa(number(a) + number(b))
		case c.Aggregation == column.ReplaceIfNotNull || number(b) > number(a):
			a = b
		}
		folded[c.Name] = a
	}
	return folded
}

// selects reports whether a row is live and its value in a column lies from low to high.
func (r row) selects(c column.Column, low, high int) bool {
	n := number(r.get(c))
	return !r.marker() && n >= low && n <= high
}

func (m *model) texts() []string {
	return textsOf(m.columns, slices.DeleteFunc(slices.Clone(m.rows), row.marker))
}
