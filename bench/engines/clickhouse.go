package engines

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/cdata"
	"github.com/ebitengine/purego"
)

// chdb is the C interface of ClickHouse's embedded build.
type chdb struct {
	connect     func(argc int32, argv **byte) *uintptr
	disconnect  func(conn *uintptr)
	query       func(conn uintptr, sql string, sqlLen uintptr, format string, formatLen uintptr) uintptr
	errorOf     func(result uintptr) string
	buffer      func(result uintptr) *byte
	length      func(result uintptr) uintptr
	destroy     func(result uintptr)
	streamArrow func(conn uintptr, sql string, options uintptr) uintptr
	fetchArrow  func(conn, result uintptr, stream *cdata.CArrowArrayStream) int32
}

type clickHouse struct {
	lib   chdb
	dir   string
	conns []*uintptr
	clickHouseClient
}

func openClickHouse(dir, library string) (Engine, error) {
	handle, err := purego.Dlopen(library, purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		return nil, err
	}
	c := &clickHouse{dir: dir}
	for name, function := range map[string]any{
		"connect": &c.lib.connect, "close_conn": &c.lib.disconnect, "query_n": &c.lib.query, "result_error": &c.lib.errorOf,
		"result_buffer": &c.lib.buffer, "result_length": &c.lib.length, "destroy_query_result": &c.lib.destroy,
		"stream_query_arrow": &c.lib.streamArrow, "stream_fetch_arrow": &c.lib.fetchArrow,
	} {
		purego.RegisterLibFunc(function, handle, "chdb_"+name)
	}
	var handleSignals func(enabled int32)
	purego.RegisterLibFunc(&handleSignals, handle, "chdb_set_signal_handlers_enabled")
	handleSignals(0) // Go's runtime needs its own.
	c.clickHouseClient, err = c.connect()
	return c, err
}

func (c *clickHouse) connect() (clickHouseClient, error) {
	arguments := []*byte{unsafe.StringData("clickhouse\x00"), unsafe.StringData("--path=" + c.dir + "\x00")}
	conn := c.lib.connect(int32(len(arguments)), &arguments[0])
	runtime.KeepAlive(arguments)
	if conn == nil {
		return clickHouseClient{}, fmt.Errorf("ClickHouse cannot open %s", c.dir)
	}
	c.conns = append(c.conns, conn)
	client := clickHouseClient{&c.lib, *conn}
	return client, errors.Join(client.Run("CREATE DATABASE IF NOT EXISTS bench"), client.Run("USE bench"),
		client.Run(fmt.Sprintf(`SET max_threads = %d, max_insert_threads = %[1]d, use_query_cache = 0, use_query_condition_cache = 0,
			async_insert = 0, use_hive_partitioning = 0, input_format_csv_detect_header = 0,
			use_structure_from_insertion_table_in_table_functions = 1`, runtime.NumCPU())))
}

func (c *clickHouse) Connect() (Client, error) { return c.connect() }

func (c *clickHouse) Close() error {
	for _, conn := range c.conns {
		c.lib.disconnect(conn)
	}
	return nil
}

func (*clickHouse) PeakMemory() (int64, error) { return peakMemory(os.Getpid()) }

var clickHouseFormats = map[string]string{".csv": "CSV", ".ndjson": "JSONEachRow", ".parquet": "Parquet", ".orc": "ORC", ".arrow": "Arrow"}

// Load stops merges, which would take time from it, until Compact.
func (c *clickHouse) Load(table, path string) error {
	return errors.Join(c.Run("SYSTEM STOP MERGES "+table), c.Upsert(table, path))
}

func (c *clickHouse) Upsert(table, path string) error {
	return c.Run(fmt.Sprintf("INSERT INTO %s SELECT * FROM file(%s, %s)", table, quote(path), clickHouseFormats[filepath.Ext(path)]))
}

func (c *clickHouse) LoadNew(table, path string) error {
	return c.Run(fmt.Sprintf("CREATE TABLE %s ENGINE = MergeTree ORDER BY tuple() AS SELECT * FROM file(%s, Parquet)", table, quote(path)))
}

func (c *clickHouse) Compact(table string) error {
	return errors.Join(c.Run("SYSTEM START MERGES "+table), c.Run("OPTIMIZE TABLE "+table+" FINAL"))
}

func (c *clickHouse) Size() (int64, error) {
	return QueryInt(c, "SELECT sum(bytes_on_disk) FROM system.parts WHERE database = 'bench' AND active")
}

func (c *clickHouse) Arrow(sql string, visit func(arrow.RecordBatch)) error {
	result := c.lib.streamArrow(c.conn, sql, 0)
	defer c.lib.destroy(result)
	for {
		var stream cdata.CArrowArrayStream
		if c.lib.fetchArrow(c.conn, result, &stream) != 0 {
			return nil // The caller checks the count.
		}
		reader, err := cdata.ImportCRecordReader(&stream, nil)
		if err != nil {
			return err
		}
		if n, err := eachBatch(reader.(array.RecordReader), visit); err != nil || n == 0 {
			return err
		}
	}
}

type clickHouseClient struct {
	lib  *chdb
	conn uintptr
}

// run passes the result's bytes to use, if that is not nil.
func (c clickHouseClient) run(sql, format string, use func(output []byte) error) error {
	result := c.lib.query(c.conn, sql, uintptr(len(sql)), format, uintptr(len(format)))
	defer c.lib.destroy(result)
	if message := c.lib.errorOf(result); message != "" {
		return errors.New(message)
	}
	if use == nil {
		return nil
	}
	return use(unsafe.Slice(c.lib.buffer(result), c.lib.length(result)))
}

func (c clickHouseClient) Run(sql string) error { return c.run(sql, "TSV", nil) }

func (c clickHouseClient) Query(sql string) (Rows, error) {
	rows := Rows{}
	err := c.run(sql, "JSONCompactEachRow", func(output []byte) error {
		decoder := json.NewDecoder(bytes.NewReader(output))
		for decoder.UseNumber(); ; {
			var cells []any
			if err := decoder.Decode(&cells); errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return err
			}
			row := make([]string, len(cells))
			for i, cell := range cells {
				_ = (*textCell)(&row[i]).Scan(cell)
			}
			rows = append(rows, row)
		}
	})
	return rows, err
}

func (c clickHouseClient) Lookup(table string) (func(id int64) error, error) {
	return func(id int64) error {
		return c.run(fmt.Sprintf("SELECT * FROM %s WHERE id = %d", table, id), "TSV", func(output []byte) error {
			if bytes.Count(output, []byte("\n")) != 1 {
				return errNotOneRow
			}
			return nil
		})
	}, c.Run("SET max_threads = 1")
}

func (c clickHouseClient) Inserter(table string, pieces [][]byte) (func(i int) error, error) {
	return func(i int) error { return c.Run("INSERT INTO " + table + " FORMAT CSV\n" + string(pieces[i])) }, nil
}
