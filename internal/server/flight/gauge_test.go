package flight_test

import (
	"context"
	"strings"
	"testing"
	"time"

	arrowflight "github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"

	"github.com/doric-db/doric/column/budget"
	"github.com/doric-db/doric/internal/node/nodetest"
	"github.com/doric-db/doric/internal/server/flight"
)

// longQuery gives far more than a queue and a connection hold, and then fails if it is told to.
func longQuery(fails bool) string {
	text := "SELECT repeat('x', 30), a.k FROM t a, t b, t c WHERE c.k < 12"
	if fails {
		text += " UNION ALL SELECT s, CAST(s AS INT) FROM t"
	}
	return text
}

func awaitIdle(n *nodetest.Node) {
	for _, gauge := range []string{
		"data_stream_receiver_count", "fragment_endpoint_count", "result_block_queue_count", "flight_queued_batches",
		"result_buffer_block_count", "plan_fragment_count", "load_channel_count", "query_memory_bytes",
	} {
		n.AwaitMetric(gauge, 0)
	}
}

func TestReadGauges(t *testing.T) {
	n := start(t, "max_memory_sink_batch_count=2")
	for _, ending := range []string{"success", "failure", "hang-up", "cancel"} {
		c := root(t, n.FlightAddr())
		info := must(c.Execute(c.ctx, longQuery(ending == "failure")))
		same(t, n.Metric("active_scan_context_count"), 1)
		ctx, hangUp := context.WithCancel(c.ctx)
		r := must(c.DoGet(ctx, info.Endpoint[0].Ticket))
		n.AwaitMetric("flight_queued_batches", 4) // Two in the queue, and one at each end.
		same(t, n.Metric("result_block_queue_count"), 1)
		same(t, n.Metric("result_buffer_block_count"), 1)
		cancel := func() { must(c.CancelFlightInfo(c.ctx, &arrowflight.CancelFlightInfoRequest{Info: info})) }
		switch ending {
		case "hang-up":
			hangUp()
		case "cancel":
			cancel()
			awaitIdle(n) // Though the client is not reading.
		}
		rows := int64(0)
		for r.Next() {
			rows += r.RecordBatch().NumRows()
		}
		if (r.Err() == nil) != (ending == "success") || r.Err() == nil && rows != 120_000 {
			t.Errorf("%s: %d rows, %v", ending, rows, r.Err())
		}
		if awaitIdle(n); ending == "hang-up" { // The client may come back for it.
			same(t, n.Metric("active_scan_context_count"), 1)
			cancel()
		}
		n.AwaitMetric("active_scan_context_count", 0)
		hangUp()
	}
}

func TestUploadGauges(t *testing.T) {
	n := start(t)
	c := root(t, n.FlightAddr())
	for _, ending := range []string{"hang-up", "failure", "success"} {
		ctx, hangUp := context.WithCancel(c.ctx)
		stream := must(c.Client.Client.DoPut(ctx))
		w := arrowflight.NewRecordWriter(stream, ipc.WithSchema(pairs))
		w.SetFlightDescriptor(&arrowflight.FlightDescriptor{Type: arrowflight.DescriptorPATH, Path: []string{"test", "t"}})
		same(t, w.Write(record(pairs, `[{"k": 500}]`)), nil)
		n.AwaitMetric("load_channel_count", 1)
		same(t, n.Metric("data_stream_receiver_count"), 1)
		same(t, n.Metric("fragment_endpoint_count"), 1)
		want := "100"
		switch ending {
		case "hang-up":
			hangUp()
		case "failure": // The server answers without waiting for the rest.
			same(t, w.Write(record(pairs, "["+strings.Repeat(`{"S": "no key"},`, 5000)+"{}]")), nil)
		default:
			want = "101"
			same(t, stream.CloseSend(), nil)
		}
		_, err := stream.Recv()
		same(t, err == nil, ending == "success")
		awaitIdle(n)
		n.Expect("SELECT count(*) FROM t", want)
		hangUp()
	}
}

func TestKeptResultCanBeReadAgain(t *testing.T) {
	n := start(t)
	c := root(t, n.FlightAddr())
	info := must(c.Execute(metadata.AppendToOutgoingContext(c.ctx, "doric-keep-result", "true"), "SELECT k FROM t WHERE s = 's5'"))
	same(t, c.text(info, nil)+c.text(info, nil), "55")
	must(c.CancelFlightInfo(c.ctx, &arrowflight.CancelFlightInfoRequest{Info: info}))
	same(t, n.Metric("active_scan_context_count"), 0)
}

func TestWhatIsAbandonedExpires(t *testing.T) {
	n := start(t)
	brief := func() time.Duration { return 300 * time.Millisecond }
	server, address := serve(t, n, flight.Options{ResultIdle: brief, UploadIdle: brief, QueueBatches: func() int { return 1 }})
	c := dial(t, address, nil).as("root", "")
	must(c.ExecuteUpdate(c.ctx, "USE test"))
	n.Exec("ADMIN COMPACT TABLE t")
	unread := must(c.Execute(c.ctx, "SELECT * FROM t"))
	_, _ = c.DoGet(c.ctx, must(c.Execute(c.ctx, longQuery(false))).Endpoint[0].Ticket) // And then it stalls.
	silent := must(c.Client.Client.DoPut(c.ctx))
	n.Exec("DROP TABLE t")
	refused(t, codes.DeadlineExceeded, "sent nothing")(silent.Recv())
	n.Await("both results to go", func() bool {
		s := server.Stats()
		return s == flight.Stats{Expired: 1, BytesSent: s.BytesSent}
	})
	refused(t, codes.NotFound, "expire")(c.read(unread.Endpoint...))
	same(t, n.Engine.Sweep(), nil)
	n.AwaitMetric("unused_rowsets_count", 0)
}

func TestKillReachesAQueryWhoseReaderHasStalled(t *testing.T) {
	n := start(t, "max_memory_sink_batch_count=2")
	c := root(t, n.FlightAddr())
	must(c.DoGet(c.ctx, must(c.Execute(c.ctx, longQuery(false))).Endpoint[0].Ticket))
	n.AwaitMetric("flight_queued_batches", 4)
	n.Exec("KILL QUERY " + n.Query("SELECT id FROM information_schema.processlist WHERE info LIKE 'SELECT repeat%'"))
	awaitIdle(n)
	n.AwaitMetric("active_scan_context_count", 0)
}

func TestSlowReadersLeaveMemoryForOthers(t *testing.T) {
	n, memory := start(t), budget.New("queries", 1<<20)
	_, address := serve(t, n, flight.Options{Memory: memory, QueueBatches: func() int { return 1000 }})
	c := root(t, address)
	r := must(c.DoGet(c.ctx, must(c.Execute(c.ctx, longQuery(false))).Endpoint[0].Ticket))
	rows := int64(0)
	for ; r.Next(); time.Sleep(5 * time.Millisecond) {
		if rows += r.RecordBatch().NumRows(); memory.Used() > memory.Limit() {
			t.Fatalf("the queue holds %d bytes", memory.Used())
		}
	}
	same(t, rows, 120_000)
}
