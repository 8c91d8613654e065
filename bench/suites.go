package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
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
	// fixed says that its data has one size.
	fixed bool
	run   func(*run)
}

var suites = []*suite{
	{name: "csv", data: "events", run: loadCSV},
	{name: "queries", data: "events", after: "csv", title: "Queries on `events`", run: func(r *run) { r.timeQueries(r.queries("events")) }},
	{name: "second", data: "events", after: "csv", title: "Queries written after tuning", run: func(r *run) { r.timeQueries(r.queries("second")) }},
	{name: "export", data: "events", after: "csv", run: export},
	{name: "json", data: "events", run: func(r *run) { loadEvents(r, "JSON lines load", "events.ndjson") }},
	{name: "parquet", data: "events", run: func(r *run) { loadEvents(r, "Parquet load", "events.parquet") }},
	{name: "orc", data: "events.orc", without: engines.DuckDB, run: func(r *run) { loadEvents(r, "ORC load", "events.orc") }},
	{name: "arrow", data: "events.arrow", without: engines.DuckDB, run: func(r *run) { loadEvents(r, "Arrow IPC load", "events.arrow") }},
	{name: "upsert", data: "orders", title: "Queries straight after the upserts", run: upsert},
	{name: "small", data: "events", run: smallCommits},
	{name: "lookup", data: "wide", run: lookups},
	{name: "functions", data: "events", after: "csv", title: "Functions and operators", without: engines.ClickHouse, run: func(r *run) { r.timeQueries(r.queries("functions")) }},
	{name: "flights", fixed: true, title: "Queries on `flights-3m.parquet`", without: engines.ClickHouse, run: flights},
	{name: "tpch", fixed: true, data: "tpch", title: "TPC-H queries", without: engines.ClickHouse, run: tpch},
	{name: "nested", data: "nested", title: "Queries on nested columns", without: engines.ClickHouse, run: nested},
	{name: "changes", data: "orders", without: engines.ClickHouse, run: changes},
	{name: "fronts", data: "orders", title: "Small results, and queries on a Parquet file", without: engines.ClickHouse, run: fronts},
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
	if elapsed := r.compact("events"); r.engineName != engines.DuckDB { // It has nothing to merge.
		r.record("Full compaction after that load", seconds, elapsed.Seconds())
	}
	size := r.engine.Size
	if r.engineName == engines.ClickHouse {
		size = r.sizeWithZstd
	}
	r.recordBytes("Size on disk", size)
}

// sizeWithZstd measures a copy of the events in ClickHouse's small form. Its queries keep the quick one, LZ4.
func (r *run) sizeWithZstd() (int64, error) {
	r.exec(strings.Replace(r.ddl("events"), "events", "small", 1) + ", default_compression_codec = 'ZSTD'")
	before, err := r.engine.Size()
	r.exec("INSERT INTO small SELECT * FROM events")
	r.compact("small")
	after, failure := r.engine.Size()
	r.exec("DROP TABLE small SYNC")
	return after - before, errors.Join(r.err, err, failure)
}

func export(r *run) {
	r.record("Whole table as Arrow", seconds, r.timeArrow("SELECT * FROM events", r.rows).Seconds())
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

// pieces cuts a data file into runs of so many lines. They are mapped, not copied.
func (r *run) pieces(name string, lines int) (pieces [][]byte) {
	var text []byte
	r.step(func() error {
		file, err := os.Open(r.path("data", name))
		if err != nil {
			return err
		}
		size, err := file.Seek(0, io.SeekEnd)
		if err == nil {
			text, err = syscall.Mmap(int(file.Fd()), 0, int(size), syscall.PROT_READ, syscall.MAP_SHARED)
		}
		return errors.Join(err, file.Close())
	})
	start, end, n := 0, 0, 0
	for line := range bytes.Lines(text) {
		if end, n = end+len(line), n+1; n%lines == 0 {
			pieces, start = append(pieces, text[start:end]), end
		}
	}
	return pieces
}

func smallCommits(r *run) {
	const pieceRows = 100
	r.exec(r.ddl("events"))
	pieces := r.pieces("events.csv", pieceRows)
	var sent atomic.Int64
	commit := func(c engines.Client) (func(int) error, error) {
		insert, err := c.Inserter("events", pieces)
		return func(int) error { return insert(int(sent.Add(1)) % len(pieces)) }, err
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
	for _, line := range r.pieces("wide.keys.txt", 1) {
		key, _ := strconv.ParseInt(string(bytes.TrimSpace(line)), 10, 64)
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
