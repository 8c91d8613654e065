package cases

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/netip"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/dolthub/vitess/go/mysql"

	"github.com/doric-db/doric/internal/node/nodetest"
	"github.com/doric-db/doric/internal/query/sql"
)

func TestCases(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.slt")
	if len(paths) == 0 {
		t.Fatal("no case files")
	}
	for _, path := range paths {
		for _, mode := range []string{"plain", "disturbed"} {
			t.Run(strings.TrimSuffix(filepath.Base(path), ".slt")+"/"+mode, func(t *testing.T) {
				t.Parallel()
				r := &runner{t: t, node: nodetest.Start(t), disturbed: mode == "disturbed"}
				r.connect()
				defer func() { r.conn.Close() }()
				for _, record := range readScript(t, path) {
					if err := r.play(record); err != nil {
						t.Errorf("%s:%d: %s\n%s\n%v", path, record.line, record.command, strings.Join(record.body, "\n"), err)
					}
				}
			})
		}
	}
}

type runner struct {
	t    *testing.T
	node *nodetest.Node
	// conn is Vitess's client, which unlike database/sql leaves every cell as the text that was sent.
	conn      *mysql.Conn
	settings  []string
	disturbed bool
}

func (r *runner) connect() {
	address := netip.MustParseAddrPort(r.node.MySQLAddr())
	var err error
	r.conn, err = mysql.Connect(r.t.Context(), &mysql.ConnParams{
		Host: address.Addr().String(), Port: int(address.Port()), Uname: "root", DbName: nodetest.Database,
	})
	for i := 0; err == nil && i < len(r.settings); i++ {
		_, err = r.query(r.settings[i])
	}
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *runner) restart() {
	r.conn.Close()
	r.node.Crash()
	r.connect()
}

// afterWrite follows every write, a failed one too.
func (r *runner) afterWrite() {
	if !r.disturbed {
		return
	}
	tables, err := r.node.Engine.Tables(nodetest.Database)
	for i := 0; err == nil && i < len(tables); i++ {
		err = tables[i].Compact(r.t.Context())
	}
	if err != nil {
		r.t.Fatal(err)
	}
	r.restart()
}

func (r *runner) query(text string) (lines []string, _ error) {
	result, err := r.conn.ExecuteFetch(text, math.MaxInt32, false)
	if err != nil {
		if e, ok := err.(*mysql.SQLError); ok { //nolint:errorlint // Vitess does not wrap it.
			return nil, fmt.Errorf("%d: %s", e.Num, e.Message) // Without the query, which a pattern might match.
		}
		return nil, err
	}
	for _, row := range result.Rows {
		cells := make([]string, len(row))
		for i, value := range row {
			if cells[i] = string(value.Raw()); value.IsNull() {
				cells[i] = "NULL"
			}
		}
		lines = append(lines, strings.Split(strings.Join(cells, "\t"), "\n")...)
	}
	return lines, nil
}

func (r *runner) play(record record) (err error) {
	verb, rest, _ := strings.Cut(record.command, " ")
	text := strings.Join(record.body, "\n")
	switch verb {
	case "query":
		var got []string
		if got, err = r.query(text); err == nil && !slices.Equal(got, record.want) {
			err = fmt.Errorf("got:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(record.want, "\n"))
		}
	case "statement":
		err = r.statement(text, rest)
	case "load":
		err = r.load(shellWords(rest), record)
		r.afterWrite()
	case "compact":
		_, err = r.query("ADMIN COMPACT TABLE " + rest)
	case "restart":
		r.restart()
	default:
		err = fmt.Errorf("unknown record %q", verb)
	}
	return err
}

func (r *runner) statement(text, outcome string) error {
	_, err := r.query(text)
	switch sql.Verb(text) {
	case "SET", "USE":
		if err == nil {
			r.settings = append(r.settings, text)
		}
	case "SELECT":
	default:
		r.afterWrite()
	}
	pattern, mustFail := strings.CutPrefix(outcome, "error")
	if !mustFail {
		return err
	}
	if err == nil {
		return errors.New("it succeeded")
	}
	if !regexp.MustCompile("(?is)" + strings.TrimSpace(pattern)).MatchString(err.Error()) {
		return fmt.Errorf("the error was: %w", err)
	}
	return nil
}

func (r *runner) load(words []string, record record) error {
	var headers []string
	for _, word := range words[2:] {
		name, value, _ := strings.Cut(word, "=")
		headers = append(headers, name, value)
	}
	body := strings.Join(append(record.body, ""), "\n")
	_, text := r.node.Request(http.MethodPut, "/api/"+nodetest.Database+"/"+words[0]+"/_stream_load", body, headers...)
	var reply map[string]json.RawMessage
	if err := json.Unmarshal([]byte(text), &reply); err != nil {
		return err
	}
	field := func(name string) string { return strings.Trim(string(reply[name]), `"`) }
	right := (field("Status") == "Success") == (words[1] == "ok")
	for _, line := range record.want {
		name, value, _ := strings.Cut(line, "=")
		right = right && field(name) == value
	}
	if !right {
		return fmt.Errorf("got %s, want %v", text, record.want)
	}
	return nil
}
