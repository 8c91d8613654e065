package main

import (
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/doric-db/doric/bench/engines"
)

func (r *run) loadNew(table, path string) time.Duration {
	return r.step(func() error { return r.engine.LoadNew(table, path) })
}

func flights(r *run) {
	r.record("`flights-3m.parquet` into a new table", seconds, r.loadNew("flights", r.npmFile("vega-datasets/data/flights-3m.parquet")).Seconds())
	r.compact("flights")
	r.timeQueries(r.queries("flights"))
}

func tpch(r *run) {
	var total time.Duration
	for _, table := range []string{"region", "nation", "supplier", "customer", "part", "partsupp", "orders", "lineitem"} {
		total += r.loadNew(table, r.cached("tpch."+table+".parquet"))
		r.compact(table)
	}
	r.record("TPC-H's Parquet files into new tables", seconds, total.Seconds())
	r.step(func() error {
		text, err := os.ReadFile(r.path("data", "tpch.queries.txt"))
		for i, sql := range strings.Split(strings.TrimSpace(string(text)), "\n") {
			r.timeQueries([]query{{fmt.Sprintf("h%02d", i+1), sql}})
		}
		return err
	})
}

func nested(r *run) {
	for _, format := range [][2]string{{"JSON lines", "nested.ndjson"}, {"Parquet", "nested.parquet"}} {
		r.exec("DROP TABLE IF EXISTS nested")
		r.exec(r.ddl("nested"))
		r.record("Nested "+format[0]+" load", seconds, r.load("nested", format[1]).Seconds())
	}
	r.compact("nested")
	r.timeQueries(r.queries("nested"))
}

func changes(r *run) {
	const totals = "SELECT COUNT(*), SUM(amount), SUM(quantity) FROM orders"
	timed := func(name, sql, check string) {
		r.record(name, seconds, r.exec(sql).Seconds())
		r.check(check)
	}
	r.record("CSV load into a unique table", seconds, loadOrders(r).Seconds())
	r.compact("orders")
	r.exec(r.ddl("totals"))
	fold := "INSERT INTO totals SELECT product_id, region, amount, quantity FROM orders"
	if r.engineName == engines.DuckDB {
		fold = "INSERT INTO totals SELECT product_id, region, SUM(amount), MAX(quantity) FROM orders GROUP BY ALL"
	}
	timed("INSERT SELECT into an aggregate table", fold, "SELECT COUNT(*), SUM(amount), SUM(most) FROM totals")
	timed("CREATE TABLE AS SELECT", "CREATE TABLE copied AS SELECT * FROM orders", "SELECT COUNT(*), SUM(amount) FROM copied")
	timed("UPDATE of scattered rows", "UPDATE orders SET quantity = quantity + 1 WHERE region = 'alpine'", totals)
	timed("DELETE of scattered rows", "DELETE FROM orders WHERE status = 'cancelled'", totals)
}
