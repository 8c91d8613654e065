package node_test

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/doric-db/doric/internal/node/nodetest"
	"github.com/doric-db/doric/internal/server/streamload"
)

// openLoad is a Stream Load whose chunked body is still being sent.
type openLoad struct {
	*io.PipeWriter
	reply chan streamload.Reply // It has no Status if none came.
}

func beginLoad(n *nodetest.Node, table string, headers ...string) openLoad {
	body, writer := io.Pipe()
	l := openLoad{writer, make(chan streamload.Reply, 1)}
	go func() {
		var reply streamload.Reply
		if _, text, err := n.TryRequest(http.MethodPut, "/api/test/"+table+"/_stream_load", body, headers...); err == nil {
			_ = json.Unmarshal([]byte(text), &reply)
		}
		l.reply <- reply
	}()
	return l
}

// flinkSink sends what one subtask of Doris's Flink sink does, and reads the replies as it does.
type flinkSink struct {
	*nodetest.Node
	t *testing.T
}

var (
	labelInUse       = regexp.MustCompile(`errCode = 2, detailMessage = Label \[(.*)\] has already been used, relate to txn \[(\d+)\]`)
	alreadyCommitted = regexp.MustCompile(`errCode = 2, detailMessage = transaction \[(\d+)\] is already \b(COMMITTED|committed|VISIBLE|visible)\b, not pre-committed`)
)

func flinkLabel(checkpoint int) string { return fmt.Sprint("job_test_t_0_", checkpoint) }

// write opens a checkpoint's load and sends rows, with no line end after the last. finish ends the body.
func (f flinkSink) write(checkpoint int, rows ...string) (l openLoad, finish func() streamload.Reply) {
	l = beginLoad(f.Node, "t", "label", flinkLabel(checkpoint), "two_phase_commit", "true", "compress_type", "gz",
		"Content-Encoding", "gzip", "Expect", "100-continue", "format", "csv", "column_separator", `\t`)
	compressor := gzip.NewWriter(l)
	if len(rows) > 0 {
		_, _ = compressor.Write([]byte(strings.Join(rows, "\n")))
		_ = compressor.Flush()
	}
	return l, func() streamload.Reply {
		if len(rows) > 0 {
			_ = compressor.Close()
		}
		_ = l.Close()
		return <-l.reply
	}
}

func (f flinkSink) precommit(checkpoint int, rows ...string) int64 {
	f.t.Helper()
	_, finish := f.write(checkpoint, rows...)
	reply := finish()
	if reply.Status != "Success" || reply.TwoPhaseCommit != "true" || reply.TxnID <= 0 {
		f.t.Fatalf("checkpoint %d: %+v", checkpoint, reply)
	}
	return reply.TxnID
}

func (f flinkSink) decide(operation string, txn any) {
	f.t.Helper()
	_, text := f.Request(http.MethodPut, "/api/test/_stream_load_2pc", "", "txn_operation", operation, "txn_id", fmt.Sprint(txn))
	var reply map[string]string
	if err := json.Unmarshal([]byte(text), &reply); err != nil || reply["status"] != "Success" && (operation != "commit" || !alreadyCommitted.MatchString(reply["msg"])) {
		f.t.Fatalf("%s %v: %s", operation, txn, text)
	}
}

// start probes the node, commits what the restored checkpoint holds, and aborts the
// loads of later checkpoints. It returns how many of those it found.
func (f flinkSink) start(next int, restored ...int64) (lingering int) {
	f.t.Helper()
	if status, _ := f.Request(http.MethodGet, "/", ""); status >= 500 {
		f.t.Fatal("the node is not alive:", status)
	}
	if _, schema := f.Request(http.MethodGet, "/api/test/t/_schema", ""); !strings.Contains(schema, "DUP_KEYS") {
		f.t.Fatal(schema)
	}
	for _, txn := range restored {
		f.decide("commit", txn)
	}
	for ; ; lingering++ {
		_, finish := f.write(next + lingering)
		reply := finish()
		if reply.Status == "Success" {
			f.decide("abort", reply.TxnID)
			return lingering
		}
		used := labelInUse.FindStringSubmatch(reply.Message)
		if reply.Status != "Label Already Exists" || reply.ExistingJobStatus == "FINISHED" || reply.TwoPhaseCommit != "true" || used == nil || used[1] != flinkLabel(next+lingering) {
			f.t.Fatalf("the job would stop at %+v", reply)
		}
		f.decide("abort", used[2])
	}
}

func TestFlinkSinkLoadsEachRowOnce(t *testing.T) {
	f := flinkSink{nodetest.Start(t), t}
	f.Exec("CREATE TABLE t (k INT, v STRING) DUPLICATE KEY(k) DISTRIBUTED BY HASH(k) BUCKETS 2")
	expect := func(lingering, wantLingering int, keys string) {
		t.Helper()
		if f.Expect("SELECT group_concat(k ORDER BY k SEPARATOR '') FROM t", keys); lingering != wantLingering {
			t.Errorf("found %d lingering loads, want %d", lingering, wantLingering)
		}
	}
	expect(f.start(1), 0, "NULL")
	f.decide("commit", f.precommit(1, "1\ta", "2\tb"))

	// Checkpoint 2 completes but is not committed, 3 never completes, and the node loses power.
	second := f.precommit(2, "3\tc")
	f.precommit(3, "4\td")
	f.Crash()
	expect(f.start(3, second), 1, "123")

	// The job fails again, with 3 prepared and 4 still open, and repeats its commit of 2.
	f.precommit(3, "4\td")
	abandoned, _ := f.write(4, "5\te")
	f.AwaitMetric("load_channel_count", 1)
	expect(f.start(3, second), 2, "123")
	_ = abandoned.Close()
	<-abandoned.reply

	f.decide("commit", f.precommit(3, "4\td", "5\te"))
	last := f.precommit(4) // A checkpoint with no row.
	f.decide("commit", last)
	f.Crash()
	expect(f.start(5, last), 0, "12345")
	f.AwaitMetric("prepared_txn_count", 0)
}
