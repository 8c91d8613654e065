// Package sqlgen writes random tables and queries, for tests, in Doric's dialect and in DuckDB's.
//
// A seed fixes everything. Each query has one right answer: every LIMIT follows a total
// order, floats are multiples of a quarter so that their sums are exact, and no arithmetic overflows.
package sqlgen

import (
	"fmt"
	"math/rand/v2"
	"regexp"
)

// Generator writes statements for the tables that its Setup makes.
type Generator struct {
	*rand.Rand
	// LargeRows is the size of the table named large, at most 64,000. There is none if it is 0.
	LargeRows int
	aliases   int
}

// New returns the generator for a seed.
func New(seed uint64) *Generator { return &Generator{Rand: rand.New(rand.NewPCG(seed, 1))} }

// SQL is text in both dialects at once. In either it may be empty.
type SQL string

// Where the dialects differ, the text holds ⟦Doric's¦DuckDB's⟧.
var alternatives = regexp.MustCompile(`⟦([^⟦¦⟧]*)¦([^⟦¦⟧]*)⟧`)

// Doric returns the text for Doric.
func (s SQL) Doric() string { return s.choose("$1") }

// DuckDB returns the text for DuckDB.
func (s SQL) DuckDB() string { return s.choose("$2") }

func (s SQL) choose(side string) string {
	text := string(s)
	for alternatives.MatchString(text) {
		text = alternatives.ReplaceAllString(text, side)
	}
	return text
}

func pick[T any](g *Generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g *Generator) oneIn(n int) bool { return g.IntN(n) == 0 }

// kind is a family of types whose values can be compared and mixed.
type kind int

const (
	integer kind = iota
	decimal
	float
	text
	date
	dateTime
	boolean
	kinds
)

// Column is one of the columns that every table has.
type Column struct {
	Name string
	Type SQL
	kind kind
	// folds lists how an aggregate table may fold it.
	folds []string
	// values are literals, the ordinary ones first, then the edge cases.
	values []string
	// formula gives its value in row i of the large table.
	formula string
}

var extremes = []string{"MIN", "MAX", "REPLACE", "REPLACE_IF_NOT_NULL"}

// Columns returns the columns of every table. The first is the key.
func Columns() []Column { return columns }

var columns = []Column{
	{"k", "INT", integer, nil, []string{"0", "1", "2", "3", "4", "5", "6", "7", "8", "9", "8191", "8192", "16384", "-1", "2147483647", "-2147483648"}, "i"},
	{"a", "TINYINT", integer, extremes, []string{"0", "1", "2", "3", "127", "-128"}, "NULLIF(i * 7 % 5, 4)"},
	{"b", "BIGINT", integer, extremes, []string{"1", "2", "5", "300", "-3", "9007199254740993", "9223372036854775807", "-9223372036854775808"}, "i ⟦DIV¦//⟧ 3000 + i % 2 * 298"},
	{"m", "DECIMAL(9,2)", decimal, append([]string{"SUM", "SUM"}, extremes...), []string{"0.50", "1.00", "2.25", "-0.01", "1.01", "99999.99"}, "NULLIF(i * 31 % 1000, 7) * 0.01"},
	{"w", "DECIMAL(28,4)", decimal, extremes, []string{"1.0000", "0.5000", "1.0050", "-2.2500", "999999999999999999999999.9999", "-9223372036854775.8090"}, "i % 9 * 0.25"},
	{"x", "DOUBLE", float, extremes, []string{"0.25e0", "1e0", "-2.5e0", "4e0", "0e0", "CAST('-0' AS DOUBLE)", "CAST('NaN' AS DOUBLE)", "CAST('Infinity' AS DOUBLE)"},
		"CASE WHEN i = 9000 THEN CAST('NaN' AS DOUBLE) ELSE (i % 8192 - 10) * 0.25e0 END"},
	{"s", "VARCHAR(40)", text, extremes, []string{"'a'", "'ab'", "'b'", "'ba'", "''", "'A'", "'a '", "'é'", "'a%_'", "'it''s'"},
		"CASE i % 7 WHEN 0 THEN NULL WHEN 1 THEN 'ab' WHEN 2 THEN '' ELSE substring('abéba', i ⟦DIV¦//⟧ 8192 + 1, i % 3) END"},
	{"u", "⟦STRING¦VARCHAR⟧", text, []string{"REPLACE", "REPLACE_IF_NOT_NULL"}, []string{"'ab'", "'b 17'", "'ab 8191'", "'añb 2'", "concat(repeat('q', 300), 'a')", "concat(repeat('q', 300), 'b')"},
		"concat(CASE WHEN i % 3 = 0 THEN 'b ' ELSE 'ab ' END, i)"},
	{"d", "DATE", date, extremes, []string{"DATE '2024-02-29'", "DATE '2024-03-01'", "DATE '2023-12-31'", "DATE '1969-12-31'", "DATE '0002-01-01'", "DATE '9998-12-31'"},
		"CAST(DATE '2023-12-25' + INTERVAL (i ⟦DIV¦//⟧ 200) DAY AS DATE)"},
	{"t", "⟦DATETIME(3)¦TIMESTAMP⟧", dateTime, extremes, []string{
		"TIMESTAMP '2024-02-29 00:00:00'", "TIMESTAMP '2024-02-29 23:59:59'", "TIMESTAMP '2024-03-01 12:30:00'", "CAST('2024-02-29 00:00:00.001' AS ⟦DATETIME(3)¦TIMESTAMP⟧)", "CAST('1969-12-31 23:59:59.999' AS ⟦DATETIME(3)¦TIMESTAMP⟧)",
	}, "TIMESTAMP '2024-02-28 20:00:00' + INTERVAL (i * 7) SECOND"},
	{"f", "BOOLEAN", boolean, []string{"REPLACE"}, []string{"TRUE", "FALSE"}, "NULLIF(i % 5, 0) < 3"},
}

// Value returns a constant of the column's type, or NULL.
func (g *Generator) Value(c Column) SQL {
	value := c.values[min(g.IntN(len(c.values)), g.IntN(2*len(c.values)))]
	if g.oneIn(8) {
		value = "NULL"
	}
	return SQL(fmt.Sprintf("CAST(%s AS %s)", value, c.Type))
}
