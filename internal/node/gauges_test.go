package node_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/doric-db/doric/internal/node/nodetest"
)

func awaitGauges(n *nodetest.Node, raised bool, names ...string) {
	for _, name := range names {
		n.Await(fmt.Sprint(name, " raised: ", raised), func() bool { return n.Metric(name) > 0 == raised })
	}
}

func TestLoadGaugesRiseAndReturn(t *testing.T) {
	n := nodetest.Start(t, "write_buffer_size=65536", "unused_rowset_monitor_interval=1")
	n.Exec("CREATE TABLE t (k INT, v STRING) DUPLICATE KEY(k) DISTRIBUTED BY HASH(k) BUCKETS 2")
	gauges := []string{"stream_load_pipe_count", "load_channel_count", "tablet_writer_count", "rowset_count_generated_and_in_use", "streaming_load_current_processing"}
	var rows strings.Builder
	for k := range 60_000 {
		fmt.Fprintf(&rows, "%d\trow number %d\n", k, k)
	}
	f := func(label, wantStatus string, end func(openLoad)) {
		t.Helper()
		l := beginLoad(n, "t", "label", label)
		_, _ = io.WriteString(l, rows.String())
		awaitGauges(n, true, gauges...)
		end(l)
		_ = l.Close()
		if reply := <-l.reply; reply.Status != wantStatus {
			t.Errorf("%s: got %+v", label, reply)
		}
		awaitGauges(n, false, append(gauges, "load_memory_bytes")...)
	}
	f("succeeds", "Success", func(openLoad) {})
	f("fails", "Fail", func(l openLoad) { _, _ = io.WriteString(l, "bad\trow\n") })
	f("hangs_up", "", func(l openLoad) { l.CloseWithError(errors.New("gone")) })
	f("is_aborted", "Fail", func(openLoad) {
		n.Request(http.MethodPut, "/api/test/_stream_load_2pc", "", "txn_operation", "abort", "label", "is_aborted")
	})
	n.Expect("SELECT count(*) FROM t", "60000")
	n.AwaitMetric("unused_rowsets_count", 0)
}

func TestQueryGaugesRiseAndReturn(t *testing.T) {
	n := nodetest.Start(t)
	n.Exec("CREATE TABLE t (k INT) DISTRIBUTED BY HASH(k) BUCKETS 1", "INSERT INTO t VALUES (1), (2), (3), (4), (5), (6), (7), (8)")
	gauges := []string{"plan_fragment_count", "result_buffer_block_count", "pinned_snapshot_count"}
	// The result is larger than the sockets hold, so its query runs until it has been read.
	const query = "SELECT repeat('x', 500), a.k FROM t a, t b, t c, t d, t e UNION ALL SELECT 'last', %s FROM t"
	f := func(last string, succeeds bool, interfere func(cancel func())) {
		t.Helper()
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		rows, err := n.DB.QueryContext(ctx, fmt.Sprintf(query, last))
		if err != nil {
			t.Fatal(err)
		}
		defer rows.Close()
		awaitGauges(n, true, gauges...)
		interfere(cancel)
		for rows.Next() {
		}
		if err := rows.Err(); (err == nil) != succeeds {
			t.Errorf("with %s: got %v", last, err)
		}
		awaitGauges(n, false, append(gauges, "query_memory_bytes")...)
	}
	f("k", true, func(func()) {})
	f("k + 9223372036854775807", false, func(func()) {})
	f("k", false, func(cancel func()) { cancel() })
	f("k", false, func(func()) {
		n.Exec("KILL QUERY " + n.Query("SELECT id FROM information_schema.processlist WHERE info LIKE 'SELECT repeat%'"))
	})
}
