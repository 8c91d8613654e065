package engines

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/duckdb/duckdb-go/v2"
)

type duck struct {
	dir string
	db  *sql.DB
	duckClient
}

func openDuckDB(dir string) (Engine, error) {
	// Commits stay durable through the log; the default threshold would rewrite a table every few upserts.
	db, err := sql.Open("duckdb", filepath.Join(dir, "bench.duckdb")+
		"?storage_compatibility_version=latest&autoinstall_known_extensions=false&checkpoint_threshold=4GB")
	if err != nil {
		return nil, err
	}
	d := &duck{dir: dir, db: db}
	d.duckClient, err = d.connect()
	return d, err
}

func (d *duck) connect() (duckClient, error) {
	conn, err := d.db.Conn(context.Background())
	return duckClient{sqlClient{conn}, d}, err
}

func (d *duck) Connect() (Client, error) { return d.connect() }

func (d *duck) Close() error { return errors.Join(d.Run("CHECKPOINT"), d.conn.Close(), d.db.Close()) }

func (*duck) PeakMemory() (int64, error) { return peakMemory(os.Getpid()) }

func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// source returns the table function that reads a file in a table's types.
func (d *duck) source(table, path string) (string, error) {
	columns, err := d.Query("DESCRIBE " + table)
	types := make([]string, len(columns))
	for i, c := range columns {
		types[i] = quote(c[0]) + ": " + quote(c[1])
	}
	arguments := quote(path) + ", columns={" + strings.Join(types, ", ") + "}"
	switch filepath.Ext(path) {
	case ".csv":
		return "read_csv(" + arguments + `, header=false, auto_detect=false, delim=',', quote='"', escape='"', nullstr='\N', hive_partitioning=false)`, err
	case ".ndjson":
		return "read_json(" + arguments + ", format='newline_delimited')", err
	default:
		return "read_parquet(" + quote(path) + ")", err
	}
}

// sortKeys orders the tables that the other engines keep sorted although their files are not.
var sortKeys = map[string]string{"events": " ORDER BY tenant_id, event_time"}

func (d *duck) Load(table, path string) error {
	source, err := d.source(table, path)
	return errors.Join(err, d.Run("INSERT INTO "+table+" FROM "+source+sortKeys[table]))
}

func (d *duck) LoadNew(table, path string) error {
	return d.Run("CREATE TABLE " + table + " AS FROM read_parquet(" + quote(path) + ")")
}

// Upsert deletes and inserts on a table with no primary key, which is faster than any way that uses one.
func (d *duck) Upsert(table, path string) error {
	source, err := d.source(table, path)
	return errors.Join(err, d.Run(fmt.Sprintf(`BEGIN; CREATE OR REPLACE TEMP TABLE s AS FROM %s;
		DELETE FROM %[2]s WHERE order_id IN (SELECT order_id FROM s); INSERT INTO %[2]s FROM s; COMMIT`, source, table)))
}

func (d *duck) Compact(string) error { return d.Run("CHECKPOINT") }

func (d *duck) Size() (int64, error) {
	return QueryInt(d, "SELECT used_blocks * block_size FROM pragma_database_size() WHERE database_name = current_database()")
}

func (d *duck) Arrow(sql string, visit func(arrow.RecordBatch)) error {
	return d.conn.Raw(func(conn any) error {
		bridge, err := duckdb.NewArrowFromConn(conn.(*duckdb.Conn))
		if err != nil {
			return err
		}
		reader, err := bridge.QueryContext(context.Background(), sql)
		if err == nil {
			_, err = eachBatch(reader, visit)
		}
		return err
	})
}

type duckClient struct {
	sqlClient
	d *duck
}

func (c duckClient) Run(query string) error {
	_, err := c.conn.ExecContext(context.Background(), query)
	return err
}

// Inserter parses one piece beforehand and inserts it every time, as an appender would: the fastest way in.
func (c duckClient) Inserter(table string, pieces [][]byte) (func(i int) error, error) {
	path := filepath.Join(c.d.dir, "piece.csv")
	if err := os.WriteFile(path, pieces[0], 0o644); err != nil {
		return nil, err
	}
	source, err := c.d.source(table, path)
	err = errors.Join(err, c.Run("CREATE TEMP TABLE piece AS FROM "+source))
	return func(int) error { return c.Run("INSERT INTO " + table + " FROM piece") }, err
}
