package main

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/doric-db/doric/internal/server/streamload"
)

// The test binary is also the doric binary, which saves building one.
const (
	asDoric        = "DORIC_TEST_AS_MAIN"
	descriptorsVar = "DORIC_TEST_DESCRIPTORS"
)

func TestMain(m *testing.M) {
	if os.Getenv(asDoric) == "" {
		os.Exit(m.Run())
	}
	if n, err := strconv.ParseUint(os.Getenv(descriptorsVar), 10, 64); err == nil {
		if err := syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: n, Max: n}); err != nil {
			panic(err)
		}
	}
	main()
}

// doric returns a command that is killed at the end of the test.
func doric(t *testing.T, arguments ...string) *exec.Cmd {
	self, err := os.Executable()
	must(t, err)
	cmd := exec.CommandContext(t.Context(), self, arguments...)
	cmd.Env = append(os.Environ(), asDoric+"=1")
	return cmd
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// expectRun runs a command to its end, and checks its success and that it printed each of wants.
func expectRun(t *testing.T, cmd *exec.Cmd, succeeds bool, wants ...string) {
	t.Helper()
	output, err := cmd.CombinedOutput()
	if (err == nil) != succeeds || slices.ContainsFunc(wants, func(want string) bool { return !bytes.Contains(output, []byte(want)) }) {
		t.Errorf("doric %q: %v; want %q in:\n%s", cmd.Args[1:], err, wants, output)
	}
}

// output is what a process has printed so far.
type output struct {
	mu   sync.Mutex
	text []byte
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.text = append(o.text, p...)
	return len(p), nil
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return string(o.text)
}

// daemon is a doric process on free loopback ports.
type daemon struct {
	t                   *testing.T
	cmd                 *exec.Cmd
	log                 output
	exited              chan struct{}
	http, mysql, flight string
	db                  *sql.DB
	client              http.Client
}

var freePorts = []string{"--http", "127.0.0.1:0", "--mysql", "127.0.0.1:0", "--flight", "127.0.0.1:0"}

// startDaemon serves a directory with settings given as "name=value".
func startDaemon(t *testing.T, dir string, settings ...string) *daemon {
	t.Helper()
	arguments := append([]string{"serve", "--data", dir}, freePorts...)
	for _, setting := range settings {
		arguments = append(arguments, "--set", setting)
	}
	return start(t, doric(t, arguments...))
}

func start(t *testing.T, cmd *exec.Cmd) *daemon {
	t.Helper()
	d := &daemon{t: t, cmd: cmd, exited: make(chan struct{}), client: http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}}}
	cmd.Stdout, cmd.Stderr = &d.log, &d.log
	must(t, cmd.Start())
	go func() {
		_ = cmd.Wait() // ProcessState keeps the outcome.
		close(d.exited)
	}()
	t.Cleanup(func() { <-d.exited })
	addresses := d.awaitOutput(`msg=serving .*http=(\S+) mysql=(\S+) flight=(\S+)`)
	d.http, d.mysql, d.flight = addresses[1], addresses[2], addresses[3]
	var err error
	d.db, err = sql.Open("mysql", "root@tcp("+d.mysql+")/?interpolateParams=true")
	must(t, err)
	d.db.SetMaxIdleConns(64)
	return d
}

func (d *daemon) awaitOutput(pattern string) []string {
	d.t.Helper()
	wanted := regexp.MustCompile(pattern)
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); {
		select {
		case <-d.exited:
			deadline = time.Time{}
		case <-time.After(2 * time.Millisecond):
		}
		if match := wanted.FindStringSubmatch(d.log.String()); match != nil {
			return match
		}
	}
	d.t.Fatalf("no %s in:\n%s", pattern, d.log.String())
	return nil
}

// stop sends a signal and waits. Any but SIGKILL must give a clean exit.
func (d *daemon) stop(signal syscall.Signal) {
	d.t.Helper()
	must(d.t, d.cmd.Process.Signal(signal))
	<-d.exited
	_ = d.db.Close()
	d.client.CloseIdleConnections()
	if signal != syscall.SIGKILL && !d.cmd.ProcessState.Success() {
		d.t.Fatalf("%s after %s:\n%s", d.cmd.ProcessState, signal, d.log.String())
	}
}

func (d *daemon) exec(statements ...string) {
	d.t.Helper()
	for _, statement := range statements {
		if _, err := d.db.Exec(statement); err != nil {
			d.t.Fatalf("%s: %v", statement, err)
		}
	}
}

// value returns the one cell of a query's result.
func (d *daemon) value(query string) (cell string) {
	d.t.Helper()
	if err := d.db.QueryRow(query).Scan(&cell); err != nil {
		d.t.Fatalf("%s: %v", query, err)
	}
	return cell
}

func (d *daemon) expect(query, want string) {
	d.t.Helper()
	if got := d.value(query); got != want {
		d.t.Errorf("%s: got %s, want %s", query, got, want)
	}
}

// load sends a Stream Load to db.table, with headers as name, value. Any status but Success is an error too.
func (d *daemon) load(ctx context.Context, table string, body io.Reader, headers ...string) (reply streamload.Reply, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPut, "http://"+d.http+"/api/"+strings.Replace(table, ".", "/", 1)+"/_stream_load", body)
	if err != nil {
		return reply, err
	}
	request.SetBasicAuth("root", "")
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	response, err := d.client.Do(request)
	if err != nil {
		return reply, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err == nil {
		err = json.Unmarshal(text, &reply)
	}
	if err == nil && reply.Status != streamload.StatusSuccess {
		err = fmt.Errorf("%s: %s", reply.Status, reply.Message)
	}
	return reply, err
}

// metric returns the first series of a name.
func (d *daemon) metric(name string) float64 {
	d.t.Helper()
	response, err := d.client.Get("http://" + d.http + "/metrics")
	must(d.t, err)
	defer response.Body.Close()
	page, err := io.ReadAll(response.Body)
	must(d.t, err)
	match := regexp.MustCompile(`(?m)^` + name + `(?:\{.*\})? (\S+)$`).FindSubmatch(page)
	if match == nil {
		d.t.Fatalf("there is no metric %s", name)
	}
	value, err := strconv.ParseFloat(string(match[1]), 64)
	must(d.t, err)
	return value
}

// lines returns a body of n lines, made as it is read.
func lines(n int, appendLine func(dst []byte, i int) []byte) io.Reader {
	return &lineReader{n: n, appendLine: appendLine}
}

type lineReader struct {
	next, n    int
	appendLine func(dst []byte, i int) []byte
	made       bytes.Buffer
}

func (r *lineReader) Read(p []byte) (int, error) {
	for ; r.made.Len() < len(p) && r.next < r.n; r.next++ {
		r.made.Write(append(r.appendLine(r.made.AvailableBuffer(), r.next), '\n'))
	}
	return r.made.Read(p)
}
