// Package engines drives Doric and its peers through one interface.
//
// Doric runs as its own process with default settings and is reached over
// loopback. The peers run inside this process, each by its fastest known way.
package engines

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// The engines' names.
const (
	Doric      = "doric"
	DuckDB     = "duckdb"
	ClickHouse = "clickhouse"
)

// Rows is a result as text, with NULL as \N.
type Rows [][]string

const null = `\N`

// Engine is one open database.
type Engine interface {
	// Connect returns a client for one goroutine, which lasts until Close.
	Connect() (Client, error)
	// Load adds a file's rows in one durable commit. Its suffix gives its format.
	Load(table, path string) error
	// LoadNew makes a table from a Parquet file.
	LoadNew(table, path string) error
	// Upsert replaces or adds the rows of a CSV file by the table's first column.
	Upsert(table, path string) error
	// Compact leaves a table in its best shape.
	Compact(table string) error
	// Size returns the bytes that the database's tables take on disk.
	Size() (int64, error)
	// Arrow lends visit each batch of a query's result.
	Arrow(sql string, visit func(arrow.RecordBatch)) error
	// PeakMemory returns the most resident memory so far, in bytes.
	PeakMemory() (int64, error)
	Close() error
}

// Metered is an Engine with Prometheus metrics.
type Metered interface {
	Metric(name string) (float64, error)
}

// Ingester is an Engine that takes Arrow batches.
type Ingester interface {
	// Ingest adds the rows in one durable commit.
	Ingest(table string, batches array.RecordReader) error
}

// Client is one connection.
type Client interface {
	// Run runs a statement to its end, and drops any result.
	Run(sql string) error
	Query(sql string) (Rows, error)
	// Lookup returns a function that reads the one whole row with a given id.
	Lookup(table string) (func(id int64) error, error)
	// Inserter returns a function that commits the i-th of some small pieces of CSV.
	Inserter(table string, pieces [][]byte) (func(i int) error, error)
}

// Programs says where the engines are.
type Programs struct{ Doric, ChDB string }

// Open opens, or creates, the named engine's database in dir.
func Open(name, dir string, programs Programs) (Engine, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	switch name {
	case Doric:
		return openDoric(dir, programs.Doric)
	case DuckDB:
		return openDuckDB(dir)
	case ClickHouse:
		return openClickHouse(dir, programs.ChDB)
	default:
		return nil, fmt.Errorf("unknown engine %q", name)
	}
}

var errNotOneRow = errors.New("a lookup did not return one row")

var peakLine = regexp.MustCompile(`VmHWM:\s*(\d+) kB`)

func peakMemory(pid int) (int64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return 0, err
	}
	kilobytes, err := strconv.ParseInt(string(peakLine.FindSubmatch(status)[1]), 10, 64)
	return kilobytes << 10, err
}

// QueryInt returns the result of a query for one integer.
func QueryInt(c Client, sql string) (int64, error) {
	rows, err := c.Query(sql)
	if err != nil {
		return 0, err
	}
	return strconv.ParseInt(rows[0][0], 10, 64)
}
