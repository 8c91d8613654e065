package session_test

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/auth"
	"github.com/doric-db/doric/internal/node/nodetest"
	"github.com/doric-db/doric/internal/query/expr"
	"github.com/doric-db/doric/internal/session"
	"github.com/doric-db/doric/internal/session/variables"
)

// client is a session whose methods fail the test.
type client struct {
	*session.Session
	t *testing.T
}

func open(t *testing.T, n *nodetest.Node, user string) client {
	c := client{n.Sessions.Open(n.Users.Lookup(user), session.Client{}), t}
	t.Cleanup(c.Close)
	c.run("USE " + nodetest.Database)
	return c
}

func text(rows *session.Rows) string {
	var out []byte
	for i := 0; rows.Batch != nil && i < rows.Batch.Rows; i++ {
		for _, v := range rows.Batch.Columns {
			out = append(column.AppendText(out, v, i), ' ')
		}
		out[len(out)-1] = '\n'
	}
	return string(bytes.TrimSpace(out))
}

func (c client) run(statements ...string) (last string) {
	c.t.Helper()
	for _, statement := range statements {
		var rows session.Rows
		if _, err := c.Execute(c.t.Context(), statement, &rows); err != nil {
			c.t.Fatalf("%s: %v", statement, err)
		}
		last = text(&rows)
	}
	return last
}

func (c client) expect(query, want string) {
	c.t.Helper()
	if got := c.run(query); got != want {
		c.t.Errorf("%s: got %q, want %q", query, got, want)
	}
}

// refuse checks that statements fail with a kind of error, or with any if kind is nil.
func (c client) refuse(kind error, statements ...string) {
	c.t.Helper()
	for _, statement := range statements {
		if _, err := c.Execute(c.t.Context(), statement, &session.Rows{}); err == nil || kind != nil && !errors.Is(err, kind) {
			c.t.Errorf("%s: got %v, want %v", statement, err, kind)
		}
	}
}

const createTable = "CREATE TABLE t (k INT, v STRING) UNIQUE KEY(k) DISTRIBUTED BY HASH(k) BUCKETS 2"

func TestRoles(t *testing.T) {
	n := nodetest.Start(t, "user_files_secure_path="+t.TempDir())
	root := open(t, n, auth.Root)
	root.run(createTable, "CREATE USER reader", "CREATE USER writer IDENTIFIED BY 'pw' DEFAULT ROLE 'read_write'")
	reader, writer := open(t, n, "reader"), open(t, n, "writer")

	writes := []string{
		"INSERT INTO t VALUES (1, 'a')", "UPDATE t SET v = 'b'", "DELETE FROM t", "TRUNCATE TABLE t", "ADMIN COMPACT TABLE t",
		"ALTER TABLE t ADD COLUMN c INT", "CREATE TABLE u AS SELECT 1 AS k", "DROP TABLE u", "CREATE DATABASE d", "DROP DATABASE d",
	}
	reader.refuse(auth.ErrForbidden, writes...)
	writer.run(writes...)
	const files = `local("file_path" = "*.csv")`
	for _, c := range []client{reader, writer} {
		c.refuse(auth.ErrForbidden, "CREATE USER x", "DROP USER reader", "ALTER USER root IDENTIFIED BY 'x'", "GRANT 'admin' TO reader",
			"ALTER USER writer DEFAULT ROLE 'admin'", "SET GLOBAL query_timeout = 1", "SELECT * FROM "+files, "DESC FUNCTION "+files,
			"SET @a = (SELECT count(*) FROM "+files+")", `SELECT 1 INTO OUTFILE "file://x"`, `CREATE RESOURCE r PROPERTIES ("type" = "s3")`)
		c.refuse(session.ErrNoConnection, "KILL "+root.run("SELECT connection_id()"))
		c.expect("SELECT count(*) FROM information_schema.processlist", "1")
		c.expect("SELECT count(*) FROM mysql.user", "1")
	}
	reader.run("SET PASSWORD = PASSWORD('mine')")
	if _, err := n.Users.Login("reader", "mine"); err != nil {
		t.Error(err)
	}
	root.run("GRANT 'read_only' TO writer", "DROP USER reader")
	writer.refuse(auth.ErrForbidden, writes[0])
	reader.refuse(auth.ErrLogin, "SELECT 1")
	root.expect("SHOW ALL GRANTS", "'root'@'%' No admin\n'writer'@'%' Yes read_only")
}

func TestVariables(t *testing.T) {
	n := nodetest.Start(t)
	c := open(t, n, auth.Root)
	c.run(createTable, "INSERT INTO t VALUES (1, 'a'), (2, 'b')", "SET sql_select_limit = 1, @n = 2, tx_read_only = ON, GLOBAL time_zone = 'Asia/Tokyo'")
	c.expect("SELECT k * @N, @unset FROM t ORDER BY k", "2 NULL")
	c.expect("SELECT k FROM t ORDER BY k LIMIT 5", "1\n2")
	c.expect("SHOW VARIABLES LIKE 'Transaction\\_r%'", "transaction_read_only 1")
	c.refuse(auth.ErrForbidden, "DELETE FROM t")
	c.refuse(variables.ErrUnknown, "SET nosuch = 1", "SELECT @@nosuch")
	c.refuse(nil, "SET time_zone = 'Mars/Olympus'", "SET sql_mode = 'ansi_quotes'", "SET version = 1", "SET query_timeout = -1")
	c.run("SET sql_select_limit = DEFAULT")
	c.expect("SELECT k FROM t ORDER BY k", "1\n2")
	n.Crash()
	open(t, n, auth.Root).expect("SELECT from_unixtime(0), @@tx_read_only", "1970-01-01 09:00:00 0")
}

func TestRollbackNeverClaimsToUndo(t *testing.T) {
	c := open(t, nodetest.Start(t), auth.Root)
	c.run(createTable, "BEGIN", "SELECT * FROM t", "ROLLBACK", "BEGIN", "INSERT INTO t VALUES (1, 'a')")
	c.refuse(session.ErrCannotUndo, "ROLLBACK")
	c.run("SET autocommit = 0", "UPDATE t SET v = 'b'", "COMMIT", "ROLLBACK", "DELETE FROM t")
	c.refuse(session.ErrCannotUndo, "ROLLBACK")
	c.run("ROLLBACK")
}

func TestPreparedLookupFollowsItsTable(t *testing.T) {
	n := nodetest.Start(t)
	c := open(t, n, auth.Root)
	c.run(createTable, "INSERT INTO t VALUES (1, 'a')")
	p, err := c.Prepare(t.Context(), "SELECT * FROM t WHERE k = ?")
	if err != nil || p.Params != 1 || len(p.Header.Fields) != 2 {
		t.Fatalf("prepared %+v, %v", p, err)
	}
	f := func(want string, hits, misses int64, before ...string) {
		t.Helper()
		c.run(before...)
		var rows session.Rows
		_, err := p.Execute(t.Context(), []*expr.Expr{expr.Int(1)}, &rows)
		if s := n.Sessions.Stats(); err != nil || text(&rows) != want || s.SchemaCacheHits != hits || s.SchemaCacheMisses != misses {
			t.Errorf("after %q: got %q, %v, %+v", before, text(&rows), err, s)
		}
	}
	f("1 a", 0, 1)
	f("1 b", 1, 1, "UPDATE t SET v = 'b'")
	f("1 b 5", 1, 2, "ALTER TABLE t ADD COLUMN c INT DEFAULT '5'")
	f("1 5 NULL", 1, 3, "ALTER TABLE t DROP COLUMN v", "ALTER TABLE t ADD COLUMN v STRING")
	f("1 new", 1, 4, "DROP TABLE t", createTable, "INSERT INTO t VALUES (1, 'new')")
	f("1 new", 2, 4, "USE mysql")
}

// heldSink keeps a statement in the midst of sending.
type heldSink struct {
	session.Rows
	hold func()
}

func (s *heldSink) Begin(header *session.Header) error {
	s.hold()
	return s.Rows.Begin(header)
}

func TestStatementsLetGoHoweverTheyEnd(t *testing.T) {
	n := nodetest.Start(t)
	c, other := open(t, n, auth.Root), open(t, n, auth.Root)
	c.run(createTable, "INSERT INTO t VALUES (1, 'a')")
	f := func(want string, interfere func(cancel func())) {
		t.Helper()
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		_, err := c.Execute(ctx, "SELECT * FROM t WHERE v <> 'password'", &heldSink{hold: func() {
			if s := n.Sessions.Stats(); s.Running != 1 || s.Results != 1 || n.Engine.Stats().Snapshots != 1 {
				t.Errorf("while running: %+v", s)
			}
			interfere(cancel)
		}})
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		if s := n.Sessions.Stats(); s.Running != 0 || s.Results != 0 || n.Engine.Stats().Snapshots != 0 {
			t.Errorf("after %q: %+v", want, s)
		}
	}
	const running = " FROM information_schema.processlist WHERE id <> connection_id() AND command = 'Query'"
	f("", func(func()) { other.expect("SELECT info"+running, "SELECT * FROM t WHERE v <> '***'") })
	f("canceled", func(cancel func()) { cancel() })
	f("KILL", func(func()) { other.run("KILL QUERY " + other.run("SELECT id"+running)) })
	f("KILL", func(func()) { other.run("KILL QUERY '" + other.run("SELECT query_id"+running) + "'") })
	f("internal error", func(func()) { panic("on purpose") })
}

func TestShowCreateTableParsesBack(t *testing.T) {
	c := open(t, nodetest.Start(t), auth.Root)
	for _, definition := range []string{
		"(`a``b` INT COMMENT 'x\\'\"\\\\\\n', `select` STRUCT<`a b`:MAP<INT,JSON>>, c CHAR, d VARCHAR DEFAULT '', e BOOLEAN DEFAULT TRUE, f VARBINARY(3))",
		"(s STRING, at DATETIME(3) DEFAULT CURRENT_TIMESTAMP(3), d DATE DEFAULT CURRENT_DATE) DISTRIBUTED BY RANDOM BUCKETS AUTO",
		`(k INT, v INT) UNIQUE KEY(k) PROPERTIES ("function_column.sequence_type" = "int", "bloom_filter_columns" = "v")`,
		`(a INT, b DATE) PARTITION BY RANGE(a, b) (PARTITION p VALUES LESS THAN (1), PARTITION q VALUES [(5, "2026-01-01"), (MAXVALUE)) BUCKETS 3) DISTRIBUTED BY HASH(a) BUCKETS 1`,
		`(a INT, b VARCHAR(5)) PARTITION BY LIST(a, b) (PARTITION p VALUES IN ((1, "it's"), (NULL, "")))`,
		"(d DATE NOT NULL) AUTO PARTITION BY RANGE (date_trunc(d, 'month')) ()",
		`(d DATE) PARTITION BY RANGE(d) () PROPERTIES ("dynamic_partition.time_unit" = "YEAR", "dynamic_partition.end" = "1", "dynamic_partition.prefix" = "p")`,
	} {
		shown := c.run("CREATE TABLE t "+definition, "SHOW CREATE TABLE t")
		c.run("DROP TABLE t", strings.TrimPrefix(shown, "t "))
		c.expect("SHOW CREATE TABLE t", shown)
		c.run("DROP TABLE t")
	}
}

func TestEveryListingCanBeRead(t *testing.T) {
	c := open(t, nodetest.Start(t), auth.Root)
	c.run(createTable, "CREATE INDEX i ON t (v)", "INSERT INTO t WITH LABEL job_1 VALUES (1, 'a')")
	for table := range strings.Lines(c.run("SHOW TABLES FROM information_schema")) {
		c.run("SELECT * FROM information_schema."+table, "DESC information_schema."+table)
	}
	for topic, want := range map[string]string{
		"DATABASES": "mysql\ntest", "TABLE STATUS": "t Doris", "FULL COLUMNS FROM t": "v text utf8mb4_bin", "INDEX FROM t": "t 1 i 1 v",
		"PARTITIONS FROM t": "t NORMAL", "TABLETS FROM t": "NORMAL 1", "CREATE DATABASE test": "`test`", "STATUS": "Uptime", "DATA FROM t": "B 1",
		"PROCESSLIST": "SHOW PROCESSLIST", "CHARSET": "utf8mb4", "COLLATION": "46", "ENGINES": "OLAP", "CATALOGS": "internal",
		"FRONTENDS": "FOLLOWER", "BACKENDS": "true 2", "GLOBAL VARIABLES": "tx_isolation", "GRANTS": "admin", "WARNINGS": "",
		"TRANSACTION FROM test WHERE LABEL LIKE 'job_%'": "job_1 VISIBLE",
	} {
		if got := c.run("SHOW " + topic); !strings.Contains(got, want) {
			t.Errorf("SHOW %s: no %q in %q", topic, want, got)
		}
	}
}

func TestFiles(t *testing.T) {
	folder := t.TempDir()
	if err := os.WriteFile(filepath.Join(folder, "in.csv"), []byte("k\tv\n1\ta\n2\tb\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	c := open(t, nodetest.Start(t, "user_files_secure_path="+folder), auth.Root)
	c.run(createTable, `INSERT INTO t SELECT * FROM local("file_path" = "in.csv", "format" = "csv_with_names")`)
	if got := c.run(`SELECT * FROM t INTO OUTFILE "file://` + folder + `/out/t_" FORMAT AS PARQUET`); !strings.HasPrefix(got, "1 2 ") {
		t.Errorf("exported %s", got)
	}
	const written = `local("file_path" = "out/*", "format" = "parquet")`
	c.expect("DESC FUNCTION "+written, "k int Yes false NULL \nv text Yes false NULL")
	c.expect("SELECT v FROM "+written+" WHERE k = 2", "b")
	c.refuse(nil, `SELECT 1 INTO OUTFILE "file://`+folder+`/../x"`, `SELECT * FROM local("file_path" = "../*")`)
}

func TestWindowPartitionsByText(t *testing.T) {
	n := nodetest.Start(t)
	n.Exec("CREATE TABLE t (i INT, s STRING) DISTRIBUTED BY HASH(i) BUCKETS 2",
		"INSERT INTO t VALUES "+strings.Repeat("(1, 'a'), (2, 'b'), (3, NULL), ", 500)+"(4, 'a')")
	for partition, want := range map[string]string{"s": "3", "s, i": "4", "if(rand() < 0.5, 'x', 'y')": "2", "s, floor(rand() * 2)": "6"} {
		n.Expect("SELECT count(*) FROM (SELECT row_number() OVER (PARTITION BY "+partition+") AS r FROM t) w WHERE r = 1", want)
	}
}
