package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/doric-db/doric/bench/engines"
)

// timeArrow times a query that has so many rows, read as Arrow.
func (r *run) timeArrow(sql string, want int) time.Duration {
	return r.bestOf(func() error {
		rows := 0
		err := r.engine.Arrow(sql, func(batch arrow.RecordBatch) { rows += int(batch.NumRows()) })
		if err == nil && rows != want {
			err = fmt.Errorf("%s gave %d rows, not %d", sql, rows, want)
		}
		return err
	})
}

// fronts times the ways in and out that the other suites leave alone.
func fronts(r *run) {
	loadOrders(r)
	r.compact("orders")
	insertValues(r)
	ingest(r)
	const few = "SELECT * FROM orders WHERE order_id < 1000000400"
	r.record("100 rows as Arrow", milliseconds, r.timeArrow(few, 100).Seconds()*1e3)
	r.timeQueries([]query{{"100 rows as text*", few}})
	outfiles(r)
}

func insertValues(r *run) {
	const rows = 1000
	r.exec("CREATE TABLE inserted AS SELECT * FROM orders LIMIT 0")
	var statements []string
	for _, piece := range r.pieces("orders_batches/batch=1/data_0.csv", rows) {
		values := strings.NewReplacer(",", "','", "\n", "'),('").Replace(strings.TrimSpace(string(piece)))
		statements = append(statements, strings.ReplaceAll("INSERT INTO inserted VALUES ('"+values+"')", `'\N'`, "NULL"))
	}
	r.rate("INSERT VALUES of 1,000 rows", 1, r.span, func(c engines.Client) (func(int) error, error) {
		return func(i int) error { return c.Run(statements[i%len(statements)]) }, nil
	})
}

// ingest gives Doric the batches that it has made itself. DuckDB copies the table, and so is spared reading Arrow.
func ingest(r *run) {
	r.exec("CREATE TABLE ingested AS SELECT * FROM orders LIMIT 0")
	do := func() error { return r.client.Run("INSERT INTO ingested SELECT * FROM orders") }
	if ingester, ok := r.engine.(engines.Ingester); ok {
		var batches []arrow.RecordBatch
		r.step(func() error {
			return r.engine.Arrow("SELECT * FROM orders", func(batch arrow.RecordBatch) {
				batch.Retain()
				batches = append(batches, batch)
			})
		})
		do = func() error {
			reader, err := array.NewRecordReader(batches[0].Schema(), batches)
			if err != nil {
				return err
			}
			return ingester.Ingest("ingested", reader)
		}
	}
	r.record("Ingest of Arrow batches", seconds, r.step(do).Seconds())
	r.check("SELECT COUNT(*), SUM(amount), MAX(tracking) FROM ingested")
}

func outfiles(r *run) {
	prefix := r.path("stores", r.engineName, "fronts", "out")
	write, read := `SELECT * FROM orders INTO OUTFILE "file://%s" FORMAT AS %s`, `local("file_path" = "out*.parquet", "format" = "parquet")`
	if r.engineName == engines.DuckDB {
		write, read = "COPY orders TO '%s.%s'", "'"+prefix+".parquet'"
	}
	r.record("A table into a CSV file", seconds, r.exec(fmt.Sprintf(write, prefix, "csv")).Seconds())
	r.record("A table into a Parquet file", seconds, r.exec(fmt.Sprintf(write, prefix, "parquet")).Seconds())
	r.timeQueries([]query{
		{"file, grouped", "SELECT region, status, COUNT(*), SUM(amount) FROM " + read + " GROUP BY region, status ORDER BY region, status"},
		{"file, filtered", "SELECT COUNT(*), MAX(tracking) FROM " + read + " WHERE quantity = 7 AND region = 'alpine'"},
	})
}
