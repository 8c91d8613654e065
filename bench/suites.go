package main

import (
	"bufio"
	"fmt"
	"log"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/doric-db/doric/bench/engines"
)

// suite is some measures taken on one database.
type suite struct {
	name string
	// data is the workload to generate first.
	data string
	// after is the suite whose database this one uses. Without it, it starts from an empty one.
	after string
	// title gives the suite's queries a table of their own, and a geometric mean in the main one.
	title string
	// without is the peer that is left out: DuckDB has no reader of ORC or Arrow files built in,
	// and the later suites are not written in ClickHouse's SQL.
	without string
	run     func(*run)
}

var suites = []*suite{
	{name: "csv", data: "events", run: loadCSV},
	{name: "queries", data: "events", after: "csv", title: "Queries on `events`", run: func(r *run) { r.timeQueries(r.queries("events")) }},
	{name: "export", data: "events", after: "csv", run: export},
	{name: "json", data: "events", run: func(r *run) { loadEvents(r, "JSON lines load", "events.ndjson") }},
	{name: "parquet", data: "events", run: func(r *run) { loadEvents(r, "Parquet load", "events.parquet") }},
	{name: "orc", data: "events.orc", without: engines.DuckDB, run: func(r *run) { loadEvents(r, "ORC load", "events.orc") }},
	{name: "arrow", data: "events.arrow", without: engines.DuckDB, run: func(r *run) { loadEvents(r, "Arrow IPC load", "events.arrow") }},
	{name: "upsert", data: "orders", title: "Queries straight after the upserts", run: upsert},
	{name: "small", data: "events", run: smallCommits},
	{name: "lookup", data: "wide", run: lookups},
	{name: "functions", data: "events", after: "csv", title: "Functions and operators", without: engines.ClickHouse, run: func(r *run) { r.timeQueries(r.queries("functions")) }},
	{name: "flights", title: "Queries on `flights-3m.parquet`", without: engines.ClickHouse, run: flights},
	{name: "tpch", data: "tpch", title: "TPC-H queries", without: engines.ClickHouse, run: tpch},
	{name: "nested", data: "nested", title: "Queries on nested columns", without: engines.ClickHouse, run: nested},
	{name: "changes", data: "orders", without: engines.ClickHouse, run: changes},
}

func suiteNames() (names []string) {
	for _, s := range suites {
		names = append(names, s.name)
	}
	return names
}

func findSuite(name string) (*suite, error) {
	if i := slices.Index(suiteNames(), name); i >= 0 {
		return suites[i], nil
	}
	return nil, fmt.Errorf("no suite %q: there are %s", name, strings.Join(suiteNames(), ", "))
}

func loadEvents(r *run, name, file string) {
	r.exec(r.ddl("events"))
	r.record(name, seconds, r.load("events", file).Seconds())
	r.recordBytes(name+": peak memory", r.engine.PeakMemory)
	r.check("SELECT COUNT(*), SUM(bytes_sent), COUNT(city), SUM(revenue), MAX(message), MIN(event_time) FROM events")
}

func loadCSV(r *run) {
	loadEvents(r, "CSV load", "events.csv")
	r.exec(r.ddl("tenants"))
	r.load("tenants", "tenants.csv")
	r.compact("events")
	r.recordBytes("Size on disk", r.engine.Size)
}

func export(r *run) {
	r.record("Whole table as Arrow", seconds, r.bestOf(func() error {
		rows, err := r.engine.Export("events")
		if err == nil && rows != int64(r.rows) {
			err = fmt.Errorf("exported %d rows", rows)
		}
		return err
	}).Seconds())
}

func loadOrders(r *run) time.Duration {
	r.exec(strings.Replace(r.ddl("orders"), " PRIMARY KEY", "", 1))
	return r.load("orders", "orders.csv")
}

func upsert(r *run) {
	const batchRows = 20_000
	loadOrders(r)
	r.compact("orders")
	if r.engineName == engines.ClickHouse {
		r.exec("SET final = 1")
	}
	syscall.Sync()
	var total time.Duration
	for batch := range r.batches() {
		path := r.cached(fmt.Sprintf("orders_batches/batch=%d/data_0.csv", batch+1))
		total += r.step(func() error { return r.engine.Upsert("orders", path) })
	}
	r.record("Upserted rows", perSecond, float64(batchRows*r.batches())/total.Seconds())
	r.timeQueries(r.queries("orders"))
}

// lines returns up to n lines of a data file.
func (r *run) lines(name string, n int) (lines []string) {
	r.step(func() error {
		file, err := os.Open(r.path("data", name))
		if err != nil {
			return err
		}
		defer file.Close()
		scanner := bufio.NewScanner(file)
		for len(lines) < n && scanner.Scan() {
			lines = append(lines, scanner.Text())
		}
		return scanner.Err()
	})
	return lines
}

func smallCommits(r *run) {
	const pieceRows = 100
	r.exec(r.ddl("events"))
	var pieces [][]byte
	for lines := range slices.Chunk(r.lines("events.csv", 500*pieceRows), pieceRows) {
		pieces = append(pieces, []byte(strings.Join(lines, "\n")+"\n"))
	}
	commit := func(c engines.Client) (func(int) error, error) {
		insert, err := c.Inserter("events", pieces)
		return func(i int) error { return insert(i % len(pieces)) }, err
	}
	commits := r.rate("Commits of 100 rows", 1, r.span, commit) + r.rate("Commits of 100 rows", 8, r.span, commit)
	if doric, ok := r.engine.(engines.Metered); ok && r.steady > 0 {
		for tenth := range 10 {
			commits += r.rate(fmt.Sprint("Commits of 100 rows, tenth ", tenth+1), 8, r.steady/10, commit)
			r.step(func() error {
				rowsets, err := doric.Metric("doris_be_all_rowsets_num")
				log.Printf("%.0f commits a second, and then %.0f rowsets", r.measures[len(r.measures)-1].Value, rowsets)
				return err
			})
		}
	}
	r.step(func() error {
		rows, err := engines.QueryInt(r.client, "SELECT COUNT(*) FROM events")
		if err == nil && rows != commits*pieceRows {
			err = fmt.Errorf("%d rows after %d commits", rows, commits)
		}
		return err
	})
}

func lookups(r *run) {
	r.exec(r.ddl("wide"))
	r.load("wide", "wide.csv")
	r.compact("wide")
	if r.engineName == engines.DuckDB {
		r.exec("SELECT max(COLUMNS(*)) FROM wide") // Warms its buffer pool.
	}
	var keys []int64
	for _, line := range r.lines("wide.keys.txt", 100_000) {
		key, _ := strconv.ParseInt(line, 10, 64)
		keys = append(keys, key)
	}
	for _, clients := range []int{1, 8} {
		r.rate("Lookups of a 200-column row", clients, r.span, func(c engines.Client) (func(int) error, error) {
			lookup, err := c.Lookup("wide")
			return func(i int) error { return lookup(keys[i%len(keys)]) }, err
		})
	}
	if r.err == nil {
		r.check(fmt.Sprintf("SELECT * FROM wide WHERE id = %d", keys[0]))
	}
}
