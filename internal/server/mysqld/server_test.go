package mysqld_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/doric-db/doric/internal/node/nodetest"
)

func connect(t testing.TB, n *nodetest.Node, login, rest string) *sql.DB {
	db, err := sql.Open("mysql", login+"@tcp("+n.MySQLAddr()+")/"+rest)
	check(t, err)
	db.SetMaxOpenConns(1)
	t.Cleanup(func() { db.Close() })
	return db
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func checkCode(t *testing.T, err error, want uint16) {
	t.Helper()
	if e, ok := errors.AsType[*mysql.MySQLError](err); !ok || e.Number != want {
		t.Errorf("got %v, want error %d", err, want)
	}
}

func value(t *testing.T, db *sql.DB, query string, args ...any) string {
	t.Helper()
	var s sql.NullString
	check(t, db.QueryRow(query, args...).Scan(&s))
	return s.String
}

// withNumbers starts a node whose table n holds the numbers below 2^16.
func withNumbers(t testing.TB) *nodetest.Node {
	n := nodetest.Start(t)
	n.Exec("CREATE TABLE n (i BIGINT) DISTRIBUTED BY HASH(i) BUCKETS 1", "INSERT INTO n VALUES (0), (1), (2), (3)")
	for size := 4; size < 1<<16; size *= size {
		n.Exec(fmt.Sprintf("INSERT INTO n SELECT a.i * %d + b.i FROM n a, n b WHERE a.i > 0", size))
	}
	return n
}

const endless = "SELECT max(a.i ^ b.i ^ c.i) FROM n a, n b, n c"

func TestLogin(t *testing.T) {
	n := nodetest.Start(t, "qe_max_connection=2")
	n.Exec("CREATE USER ann IDENTIFIED BY 'pw'")
	checkCode(t, connect(t, n, "ann:wrong", "").Ping(), 1045)
	checkCode(t, connect(t, n, "ann", "").Ping(), 1045)
	checkCode(t, connect(t, n, "bob", "").Ping(), 1045)
	checkCode(t, connect(t, n, "ann:pw", "nowhere").Ping(), 1049)
	n.Await("the refused connection to go", func() bool { return n.Sessions.Stats().Sessions == 1 })
	if got := value(t, connect(t, n, "ann:pw", "test"), "SELECT concat(user(), ' ', database())"); got != "ann@127.0.0.1 test" {
		t.Error(got)
	}
	checkCode(t, connect(t, n, "ann:pw", "").Ping(), 1040)
}

func TestTypesAgreeInBothProtocols(t *testing.T) {
	n := nodetest.Start(t)
	for _, c := range []struct{ dataType, text, wire string }{
		{"BOOLEAN", "1", "TINYINT"}, {"TINYINT", "-128", "TINYINT"}, {"SMALLINT", "-32768", "SMALLINT"}, {"INT", "-2147483648", "INT"},
		{"BIGINT", "-9223372036854775808", "BIGINT"}, {"LARGEINT", "170141183460469231731687303715884105727", "DECIMAL"},
		{"FLOAT", "0.1", "FLOAT"}, {"DOUBLE", "-1.5e+300", "DOUBLE"}, {"DECIMAL(30,4)", "-1.5000", "DECIMAL"},
		{"DATE", "9999-12-31", "DATE"}, {"DATETIME", "1969-12-31 23:59:59", "DATETIME"}, {"DATETIME(3)", "2026-03-01 00:00:00.120", "DATETIME"},
		{"CHAR(4)", "é", "CHAR"}, {"STRING", strings.Repeat("x", 70_000), "VARCHAR"}, {"VARBINARY", "ab", "VARBINARY"},
		{"JSON", `{"a":1}`, "JSON"}, {"ARRAY<INT>", "[" + strings.Repeat("1, ", 100) + "null]", "VARCHAR"},
	} {
		query := fmt.Sprintf("SELECT CAST(? AS %s), CAST(NULL AS %[1]s)", c.dataType)
		for query, args := range map[string][]any{query: {c.text}, strings.Replace(query, "?", "'"+c.text+"'", 1): nil} {
			rows, err := n.DB.Query(query, args...)
			check(t, err)
			types, err := rows.ColumnTypes()
			check(t, err)
			var got, null sql.NullString
			rows.Next()
			check(t, errors.Join(rows.Scan(&got, &null), rows.Close()))
			if name := types[0].DatabaseTypeName(); got.String != c.text || null.Valid || name != c.wire {
				t.Errorf("%.80s: got %.80q and %v as %s", query, got.String, null, name)
			}
		}
	}
}

func TestRepeatedLookupFollowsItsTable(t *testing.T) {
	n := nodetest.Start(t)
	const create = "CREATE TABLE t (k INT NOT NULL, %s) UNIQUE KEY(k) DISTRIBUTED BY HASH(k) BUCKETS 1"
	n.Exec(fmt.Sprintf(create, "v INT"), "INSERT INTO t VALUES (1, 7)")
	var received atomic.Int64
	config := mysql.NewConfig()
	config.User, config.Addr, config.DBName = "root", n.MySQLAddr(), "test"
	config.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, address)
		return countedConn{conn, &received}, err
	}
	connector, err := mysql.NewConnector(config)
	check(t, err)
	db := sql.OpenDB(connector)
	defer db.Close()
	lookup, err := db.Prepare("SELECT * FROM t WHERE k = ?")
	check(t, err)
	defer lookup.Close()
	expect := func(want string) {
		t.Helper()
		var sizes [2]int64
		for i := range sizes {
			var k, v string
			received.Store(0)
			check(t, lookup.QueryRow(1).Scan(&k, &v))
			if sizes[i] = received.Load(); v != want {
				t.Errorf("got %q, want %q", v, want)
			}
		}
		if sizes[1]*2 > sizes[0] {
			t.Errorf("replies of %v bytes both hold definitions", sizes)
		}
	}
	expect("7")
	n.Exec("DROP TABLE t")
	checkCode(t, lookup.QueryRow(1).Err(), 1146)
	n.Exec(fmt.Sprintf(create, "w DATE"), "INSERT INTO t VALUES (1, '2026-03-01')")
	expect("2026-03-01")
	n.Exec("ALTER TABLE t ADD COLUMN x STRING DEFAULT 'new'", "ALTER TABLE t DROP COLUMN w")
	expect("new")
}

type countedConn struct {
	net.Conn
	received *atomic.Int64
}

func (c countedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	c.received.Add(int64(n))
	return n, err
}

func TestArguments(t *testing.T) {
	db := connect(t, nodetest.Start(t), "root", "?maxAllowedPacket=4096")
	long := strings.Repeat("é", 10_000) // Sent in pieces.
	got := value(t, db, "SELECT concat_ws(' ', ?, ?, ?, ?, hex(?), ?, ?) LIMIT ?", -1, uint64(math.MaxUint64), 0.5, nil, []byte{0xff}, true, long, 1)
	if want := "-1 18446744073709551615 0.5 FF 1 " + long; got != want {
		t.Errorf("got %.80s", got)
	}
	_, err := db.Prepare("SELECT * FROM test.nosuch WHERE k = ?")
	checkCode(t, err, 1146)
}

func TestMessagesLongerThanAPacket(t *testing.T) {
	db := connect(t, nodetest.Start(t), "root", "?maxAllowedPacket=100000000")
	const packet = 1<<24 - 1
	for _, size := range []int{packet - 4, packet + 5} { // The first fills a row's packet exactly.
		if text := strings.Repeat("x", size); value(t, db, "SELECT '"+text+"' AS a") != text {
			t.Errorf("%d bytes came back changed", size)
		}
	}
	_, err := db.Exec(strings.Repeat(" ", 64<<20))
	checkCode(t, err, 1153)
	check(t, db.Ping())
}

func TestManyStatements(t *testing.T) {
	n := nodetest.Start(t)
	const script = "SET @a = ';'; SELECT @a; SELECT 2; SELEC; SET @a = 'too far'"
	_, err := connect(t, n, "root", "").Exec(script)
	checkCode(t, err, 1064)
	db := connect(t, n, "root", "?multiStatements=true")
	rows, err := db.Query(script)
	check(t, err)
	var got string
	for more := true; more; more = rows.NextResultSet() {
		for rows.Next() {
			var s string
			check(t, rows.Scan(&s))
			got += s
		}
	}
	checkCode(t, rows.Err(), 1064)
	if got += value(t, db, "SELECT @a"); got != ";2;" {
		t.Errorf("got %q", got)
	}
}

func TestErrorAfterRowsLeavesTheConnectionUsable(t *testing.T) {
	db := connect(t, withNumbers(t), "root", "test")
	id := value(t, db, "SELECT connection_id()")
	rows, err := db.Query("SELECT i + 9223372036854715807 FROM (SELECT i FROM n ORDER BY i LIMIT 100000) sorted")
	check(t, err)
	count := 0
	for ; rows.Next(); count++ {
	}
	checkCode(t, rows.Err(), 1105)
	if count == 0 || value(t, db, "SELECT connection_id()") != id {
		t.Errorf("%d rows, or a new connection", count)
	}
}

func TestWaysToStopAQuery(t *testing.T) {
	n := withNumbers(t)
	idle := func() bool { return n.Sessions.Stats().Running == 0 && n.Engine.Stats().Snapshots == 0 }
	f := func(query string, stop func(id string, hangUp func())) error {
		db, ended := connect(t, n, "root", "test"), make(chan error)
		id := value(t, db, "SELECT connection_id()")
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		go func() { ended <- db.QueryRowContext(ctx, query).Scan(new(string)) }()
		if stop != nil {
			n.Await("the query to start", func() bool { return n.Sessions.Stats().Results == 1 })
			stop(id, cancel)
		}
		err := <-ended
		n.Await("the query to let go", idle)
		return err
	}
	checkCode(t, f(endless, func(id string, _ func()) { n.Exec("KILL QUERY " + id) }), 1317)
	checkCode(t, f(strings.Replace(endless, " ", " /*+ SET_VAR(max_execution_time = 20) */ ", 1), nil), 3024)
	if f(endless, func(id string, _ func()) { n.Exec("KILL " + id) }) == nil || f(endless, func(_ string, hangUp func()) { hangUp() }) == nil {
		t.Error("the query was answered")
	}

	stalled := connect(t, n, "root", "test?net_write_timeout=1")
	rows, err := stalled.Query("SELECT a.i FROM n a, n b")
	check(t, err)
	defer rows.Close()
	n.Await("a client that does not read to be dropped", idle)
}

func TestIdleConnectionIsDropped(t *testing.T) {
	t.Parallel()
	n := nodetest.Start(t)
	began := time.Now()
	check(t, connect(t, n, "root", "?wait_timeout=1").Ping())
	n.Await("the session to end", func() bool { return n.Sessions.Stats().Sessions == 0 })
	if time.Since(began) < time.Second {
		t.Error("it was dropped early")
	}
}
