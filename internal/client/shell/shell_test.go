package shell

import (
	"strings"
	"testing"

	"github.com/doric-db/doric/internal/client"
	"github.com/doric-db/doric/internal/node/nodetest"
)

func TestScripts(t *testing.T) {
	n := nodetest.Start(t)
	f := func(tables bool, script, want, wantError string) {
		t.Helper()
		s, err := Connect(t.Context(), n.MySQLAddr(), client.Login{User: "root"}, nodetest.Database)
		if err != nil {
			t.Fatal(err)
		}
		defer s.Close()
		var out strings.Builder
		s.Out, s.Tables = &out, tables
		err = s.Script(t.Context(), strings.NewReader(script))
		if got := out.String(); got != want && (!tables || !strings.HasPrefix(got, want)) {
			t.Errorf("%s\ngot:\n%s\nwant:\n%s", script, got, want)
		}
		if (err == nil) != (wantError == "") || err != nil && !strings.Contains(err.Error(), wantError) {
			t.Errorf("%s: got %v, want %q", script, err, wantError)
		}
	}
	f(false, "CREATE TABLE t (k INT, s STRING); -- a comment;\nINSERT INTO t VALUES (1, 'a;\nb\\t'),\n(20, NULL);\nSELECT *, k / 2e-6 AS x FROM t ORDER BY k",
		"k\ts\tx\n1\ta;\\nb\\t\t500000\n20\tNULL\t10000000\n", "")
	f(false, "SELECT 1 AS a; SELECT nosuch; SELECT 2;\n", "a\n1\n", "unknown column nosuch")
	f(true, "DELETE FROM t WHERE k = 1", "OK, 1 row (", "")
	f(true, "SELECT k, '日本\\nx' AS text, '\x1b[2J' AS c FROM t", `+----+------+-----------+
|  k | text | c         |
+----+------+-----------+
| 20 | 日本 | "\x1b[2J" |
|    | x    |           |
+----+------+-----------+
1 row (`, "")
}
