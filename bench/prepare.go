package main

import (
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"

	"github.com/doric-db/doric/bench/engines"
)

//go:embed workloads/*.sql
var workloads embed.FS

func workload(name string) string {
	text, err := workloads.ReadFile("workloads/" + name + ".sql")
	if err != nil {
		panic(err)
	}
	return string(text)
}

func (o *options) programs() engines.Programs {
	return engines.Programs{Doric: o.path("doric"), ChDB: o.npmFile("@chdb/lib-linux-x64-gnu/libchdb.so")}
}

func (o *options) npmFile(name string) string {
	return filepath.Join(o.dir, "npm", "node_modules", name)
}

// install builds Doric from this checkout, and fetches ClickHouse and the real data if they are wanted.
func (o *options) install() error {
	if err := command("..", "env", "CGO_ENABLED=0", "go", "build", "-o", o.programs().Doric, "./cmd/doric"); err != nil {
		return err
	}
	if _, err := os.Stat(o.programs().ChDB); err == nil || !regexp.MustCompile("clickhouse|flights|orc|arrow").MatchString(o.engines+o.suites) {
		return nil
	}
	return command("", "npm", "install", "--prefix", filepath.Join(o.dir, "npm"), "chdb@3.4.0", "vega-datasets@3.2.1")
}

// generate writes a workload's files, unless an earlier run did.
func (o *options) generate(name string) error {
	if name == "" {
		return nil
	}
	done := o.path("data", name+".done")
	if _, err := os.Stat(done); err == nil {
		return nil
	}
	write := o.writeWorkload
	if filepath.Ext(name) != "" {
		write = o.convertEvents
	}
	log.Printf("generating %s", name)
	if err := write(name); err != nil {
		return err
	}
	return os.WriteFile(done, nil, 0o644)
}

// convertEvents has ClickHouse write the events in a format that DuckDB does not.
func (o *options) convertEvents(name string) error {
	if err := o.generate("events"); err != nil {
		return err
	}
	converter, err := engines.Open(engines.ClickHouse, o.path("stores", "converter"), o.programs())
	if err != nil {
		return err
	}
	client, err := converter.Connect()
	if err == nil {
		err = client.Run(fmt.Sprintf("INSERT INTO FUNCTION file('%s') SELECT * FROM file('%s') SETTINGS engine_file_truncate_on_insert = 1",
			o.path("data", name), o.path("data", "events.parquet")))
	}
	return errors.Join(err, converter.Close())
}

// writeWorkload has DuckDB run a generator.
func (o *options) writeWorkload(name string) error {
	dir := o.path("data")
	here, err := os.Getwd()
	if err := errors.Join(err, os.MkdirAll(dir, 0o755), os.Chdir(dir)); err != nil {
		return err
	}
	db, err := sql.Open("duckdb", "")
	if err != nil {
		return err
	}
	rows := o.rows
	if name == "wide" {
		rows /= 20
	}
	_, err = db.Exec(fmt.Sprintf("SET VARIABLE rows = %d; SET VARIABLE seed = %d; SET VARIABLE batches = %d;\n%s",
		rows, o.seed, o.batches(), workload(name+".gen")))
	return errors.Join(err, db.Close(), os.Chdir(here))
}

// batches is the number of upserts of 20,000 rows.
func (o *options) batches() int { return max(10, o.rows/100_000) }
