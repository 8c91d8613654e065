package cases

import (
	"flag"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/doric-db/doric/internal/node/nodetest"
	"github.com/doric-db/doric/internal/query/sqlgen"
)

var seeds = flag.Uint64("seeds", 3, "sets of random tables to check random filters on")

// TestRandomFilters needs no expected results: it asks for the same rows in ways that the engine computes differently.
func TestRandomFilters(t *testing.T) {
	node := nodetest.Start(t)
	for seed := range *seeds {
		g := sqlgen.New(seed)
		g.LargeRows = 18_000
		for _, statement := range g.Setup() {
			if text := statement.Doric(); text != "" {
				node.Exec(text)
			}
		}
		for range 50 {
			checkFilter(t, node, g.Filter())
		}
		if t.Failed() {
			t.Fatalf("with seed %d", seed)
		}
	}
}

func checkFilter(t *testing.T, node *nodetest.Node, f sqlgen.Filter) {
	expand := strings.NewReplacer("$columns", f.Columns.Doric(), "$from", f.From.Doric(), "$p", f.Condition.Doric(), "$order", f.Order.Doric()).Replace
	rows := func(query string) (lines []string) {
		text, err := node.TryQuery(expand(query))
		if err != nil {
			t.Errorf("%s: %v", expand(query), err)
		}
		for line := range strings.Lines(text) {
			cells := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
			for i, cell := range cells {
				if cell == "-0" {
					cells[i] = "0"
				}
			}
			lines = append(lines, strings.Join(cells, "\t"))
		}
		return lines
	}
	same := func(check string, got, want []string) {
		if !slices.Equal(got, want) {
			t.Errorf("%s: %d rows against %d\n%s", check, len(got), len(want), expand("SELECT $columns FROM $from WHERE $p $order"))
		}
	}
	sorted := func(lists ...[]string) []string { return slices.Sorted(slices.Values(slices.Concat(lists...))) }

	// With the condition in the select list, no index prunes and no join filters by it.
	var all, unpruned []string
	for _, row := range rows("SELECT $columns, $p FROM $from") {
		cut := strings.LastIndexByte(row, '\t')
		if all = append(all, row[:cut]); row[cut+1:] == "1" {
			unpruned = append(unpruned, row[:cut])
		}
	}
	matching := rows("SELECT $columns FROM $from WHERE $p $order")
	same("pruning on against off", sorted(matching), sorted(unpruned))
	same("the rows for which it is true, false and NULL against all (TLP)",
		sorted(matching, rows("SELECT $columns FROM $from WHERE NOT $p"), rows("SELECT $columns FROM $from WHERE $p IS NULL")), sorted(all))
	count := []string{strconv.Itoa(len(unpruned))}
	same(fmt.Sprint("a filtered count against ", count), rows("SELECT count(*) FROM $from WHERE $p"), count)
	same(fmt.Sprint("a count of true values (NoREC) against ", count), rows("SELECT count(CASE WHEN $p THEN 1 END) FROM $from"), count)
	same("a top-N against the start of a sort", rows("SELECT $columns FROM $from WHERE $p $order LIMIT 7"), matching[:min(7, len(matching))])
}
