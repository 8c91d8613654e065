package streamload

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/engine"
	"github.com/doric-db/doric/internal/load/loadtest"
)

func (f *fixture) decide(want string, headers ...string) {
	f.Helper()
	f.contains(f.do(http.MethodPut, f.URL+"/api/db/_stream_load_2pc", nil, headers...), want)
}

func TestTwoPhaseCommit(t *testing.T) {
	f := newFixture(t, loadtest.Definition(column.DuplicateKeys), Options{})
	twoPhase := []string{"label:L", "two_phase_commit:true"}
	first := f.loads("", append(twoPhase, "compress_type:gz")...).TxnID
	r := f.fails(fmt.Sprintf("errCode = 2, detailMessage = Label [L] has already been used, relate to txn [%d], status [PRECOMMITTED].", first), "", twoPhase...)
	if r.Status != StatusLabelExists || r.ExistingJobStatus != "PRECOMMITTED" || r.TwoPhaseCommit != "true" || r.Label != "L" {
		t.Errorf("got %+v", r)
	}
	f.decide(fmt.Sprintf("transaction [%d] abort successfully.", first), "txn_operation:abort", "label:L")
	f.decide("is already aborted. abort reason: User Abort", "txn_operation:commit", fmt.Sprint("txn_id:", first))

	id := fmt.Sprint("txn_id:", f.loads("1\ta\t1", twoPhase...).TxnID)
	f.holds("")
	f.decide(`"status": "Success"`, "txn_operation:commit", id)
	f.holds("1|a|1")
	f.awaitState("L", engine.Visible)
	f.awaitState("other", engine.Unknown)
	f.decide("is already visible, not pre-committed.", "txn_operation:commit", id)
	f.decide("is already VISIBLE, could not abort.", "txn_operation:abort", id)
	f.decide("errCode = 2, detailMessage = transaction [999999] not found", "txn_operation:abort", "txn_id:999999")
	if r := f.fails("already been used", "2\tb\t2", "label:L"); r.ExistingJobStatus != "FINISHED" {
		t.Errorf("got %+v", r)
	}
	if s := f.server.Stats(); s.Requests != 4 || s.Failures != 2 || s.Begins != 2 || s.Commits != 1 || s.Rollbacks != 1 || s.Rows != 1 {
		t.Errorf("got %+v", s)
	}
}

func TestGroupCommitReply(t *testing.T) {
	f := newFixture(t, loadtest.Definition(column.DuplicateKeys), Options{})
	if r := f.loads("1\ta\t1", "group_commit:async_mode"); !r.GroupCommit || r.TwoPhaseCommit != "" || !strings.HasPrefix(r.Label, "group_commit_") {
		t.Errorf("got %+v", r)
	}
	f.holds("1|a|1")
}

// start sends the head of a request and the start of its body, by hand.
func (f *fixture) start(headers, body string) *net.TCPConn {
	conn, err := net.DialTCP("tcp", nil, f.Listener.Addr().(*net.TCPAddr))
	if err != nil {
		f.Fatal(err)
	}
	f.Cleanup(func() { _ = conn.Close() })
	if _, err := fmt.Fprintf(conn, "PUT %s HTTP/1.1\r\nHost: h\r\n%s\r\n\r\n%s", loadPath, headers, body); err != nil {
		f.Fatal(err)
	}
	return conn
}

func (f *fixture) failure(conn net.Conn, want string) {
	f.Helper()
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		f.Fatal(err)
	}
	defer response.Body.Close()
	var reply Reply
	if err := json.NewDecoder(io.LimitReader(response.Body, response.ContentLength)).Decode(&reply); err != nil || reply.Status == StatusSuccess {
		f.Fatal(reply, err)
	}
	f.contains(reply.Message, want)
	f.holds("")
}

func TestUnfinishedBodyFails(t *testing.T) {
	f := newFixture(t, loadtest.Definition(column.DuplicateKeys), Options{})
	for headers, body := range map[string]string{"Content-Length: 99": "1\ta\t1\n", "Transfer-Encoding: chunked": "6\r\n1\ta\t1\n\r\n"} {
		conn := f.start(headers, body)
		_ = conn.CloseWrite()
		f.failure(conn, "cut short")
	}

	conn := f.start("Content-Length: 99\r\nlabel: L", "1\ta\t1\n")
	f.awaitState("L", engine.Running)
	if r := f.fails("status [PREPARE]", "", "label:L"); r.ExistingJobStatus != "RUNNING" {
		t.Errorf("got %+v", r)
	}
	f.decide("is prepare, not pre-committed.", "txn_operation:commit", "label:L")
	f.decide("abort successfully", "txn_operation:abort", "label:L")
	f.failure(conn, "User Abort")

	f = newFixture(t, loadtest.Definition(column.DuplicateKeys), Options{IdleTimeout: func() time.Duration { return time.Millisecond }})
	f.failure(f.start("Content-Length: 99", "1"), "no data came")
}

func TestClientThatSendsEverythingFirstGetsAnEarlyAnswer(t *testing.T) {
	f := newFixture(t, loadtest.Definition(column.DuplicateKeys), Options{MaxBytes: func() int64 { return 1 << 20 }})
	body := strings.Repeat("1\ta\t1\n", 3<<20)
	f.failure(f.start(fmt.Sprint("Content-Length: ", len(body)), body), "body exceed max size")
	f.failure(f.start("Transfer-Encoding: chunked", fmt.Sprintf("%x\r\n%s\r\n0\r\n\r\n", len(body), body)), "body exceed max size")
	f.failure(f.start("Content-Length: 5\r\nExpect: 100-continue\r\nformat: xml", ""), "unknown data format")
}

func BenchmarkSmallLoad(b *testing.B) {
	f := newFixture(b, loadtest.Definition(column.DuplicateKeys), Options{})
	body := strings.Repeat("1\ta\t1\n", 100)
	b.ReportAllocs()
	for b.Loop() {
		f.loads(body)
	}
}
