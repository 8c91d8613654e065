// Command agree checks that Doric and DuckDB give the same answers to random queries on random tables.
//
//	CGO_ENABLED=1 go run -C bench -tags duckdb_arrow ./agree -doric PROGRAM
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/doric-db/doric/bench/engines"
	"github.com/doric-db/doric/internal/query/sqlgen"
)

var (
	program = flag.String("doric", "doric", "the doric program")
	first   = flag.Uint64("seed", 1, "the first seed")
	seeds   = flag.Uint64("seeds", 20, "how many sets of tables to make")
	queries = flag.Int("queries", 100, "queries on each set")
	rows    = flag.Int("rows", 20_000, "rows in the large table, at most 64,000")
	verbose = flag.Bool("v", false, "print the statements that make the tables, and what DuckDB refuses")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

type checker struct {
	doric, duckDB                           engines.Client
	agreed, empty, differed, unable, unsure int
}

func run() (err error) {
	dir, err := os.MkdirTemp("", "agree")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	var c checker
	for name, client := range map[string]*engines.Client{engines.Doric: &c.doric, engines.DuckDB: &c.duckDB} {
		engine, err := engines.Open(name, dir, engines.Programs{Doric: *program})
		if err != nil {
			return err
		}
		defer engine.Close()
		if *client, err = engine.Connect(); err != nil {
			return err
		}
	}
	for seed := *first; seed < *first+*seeds; seed++ {
		if err := c.check(seed); err != nil {
			return fmt.Errorf("seed %d: %w", seed, err)
		}
	}
	log.Printf("%d queries agree (%d of them have no row), %d more once DuckDB's optimiser is off, %d differ, and DuckDB could not run %d",
		c.agreed, c.empty, c.unsure, c.differed, c.unable)
	if c.differed > 0 {
		return errors.New("the answers differ")
	}
	return nil
}

func (c *checker) check(seed uint64) error {
	g := sqlgen.New(seed)
	g.LargeRows = *rows
	for _, statement := range g.Setup() {
		if err := errors.Join(execute(engines.Doric, c.doric, statement.Doric()), execute(engines.DuckDB, c.duckDB, statement.DuckDB())); err != nil {
			return err
		}
	}
	for i := range sqlgen.SmallTables {
		c.compare(seed, sqlgen.SQL(fmt.Sprint("SELECT * FROM t", i)), false)
	}
	for range *queries {
		query, ordered := g.Query()
		c.compare(seed, query, ordered)
	}
	return nil
}

func execute(name string, client engines.Client, statement string) error {
	if statement == "" {
		return nil
	}
	if *verbose {
		log.Printf("%s: %s;", name, statement)
	}
	if err := client.Run(statement); err != nil {
		return fmt.Errorf("%s: %w", statement, err)
	}
	return nil
}

func (c *checker) compare(seed uint64, query sqlgen.SQL, ordered bool) {
	got, err := c.doric.Query(query.Doric())
	want, refusal := c.duckDB.Query(query.DuckDB())
	difference := engines.Differ(canonical(got, ordered), canonical(want, ordered))
	switch {
	case err != nil:
		difference = err.Error()
	case refusal != nil:
		if c.unable++; *verbose {
			log.Printf("DuckDB: %.200v", refusal)
		}
		return
	case difference == "":
		if c.agreed++; len(got) == 0 {
			c.empty++
		}
		return
	case engines.Differ(got, canonical(c.unoptimised(query), ordered)) == "":
		c.unsure++
		return
	}
	c.differed++
	log.Printf("seed %d: %s\n\t%s", seed, difference, query.Doric())
}

// unoptimised asks DuckDB again, since its optimiser has faults of its own.
func (c *checker) unoptimised(query sqlgen.SQL) engines.Rows {
	off := c.duckDB.Run("PRAGMA disable_optimizer")
	rows, err := c.duckDB.Query(query.DuckDB())
	if err = errors.Join(off, err, c.duckDB.Run("PRAGMA enable_optimizer")); err != nil {
		return engines.Rows{{err.Error()}}
	}
	return rows
}

var (
	withFraction = regexp.MustCompile(`^(-?\d+|[\d-]{10} [\d:]{8})\.\d+$`)
	spellings    = map[string]string{"true": "1", "false": "0", "-0": "0", "+Inf": "Infinity", "-Inf": "-Infinity"}
)

// canonical spells equal values alike, so that sorting pairs the rows up.
func canonical(rows engines.Rows, ordered bool) engines.Rows {
	for _, row := range rows {
		for i, cell := range row {
			if withFraction.MatchString(cell) {
				cell = strings.TrimSuffix(strings.TrimRight(cell, "0"), ".")
			}
			if row[i] = strings.TrimSuffix(cell, " 00:00:00"); spellings[cell] != "" {
				row[i] = spellings[cell]
			}
		}
	}
	if !ordered {
		slices.SortFunc(rows, slices.Compare)
	}
	return rows
}
