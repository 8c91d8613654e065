package flight_test

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	arrowflight "github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/flight/flightsql"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"

	"github.com/doric-db/doric/internal/node/nodetest"
	"github.com/doric-db/doric/internal/server/flight"
)

func must[T any](x T, err error) T {
	if err != nil {
		panic(err)
	}
	return x
}

// client is the Arrow library's own Flight SQL client.
type client struct {
	*flightsql.Client
	t   *testing.T
	ctx context.Context
}

func dial(t *testing.T, address string, secure *tls.Config) client {
	transport := insecure.NewCredentials()
	if secure != nil {
		transport = credentials.NewTLS(secure)
	}
	// A fixed window keeps a client that has stopped reading from taking more.
	c := must(flightsql.NewClient(address, nil, nil, grpc.WithTransportCredentials(transport), grpc.WithStaticStreamWindowSize(1<<16)))
	t.Cleanup(func() { c.Close() })
	return client{c, t, t.Context()}
}

func (c client) as(user, password string) client {
	c.ctx = must(c.Client.Client.AuthenticateBasicToken(c.t.Context(), user, password))
	return c
}

func root(t *testing.T, address string) client {
	c := dial(t, address, nil).as("root", "")
	c.expect("USE test", "0")
	return c
}

// serve starts a second front on a node, with options of its own.
func serve(t *testing.T, n *nodetest.Node, options flight.Options) (*flight.Server, string) {
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	server := flight.New(n.Sessions, n.Users, options)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { server.Close() })
	return server, listener.Addr().String()
}

// read returns a line for each row of some endpoints, with a space between cells.
func (c client) read(endpoints ...*arrowflight.FlightEndpoint) (lines []string, _ error) {
	for _, endpoint := range endpoints {
		r, err := c.DoGet(c.ctx, endpoint.Ticket)
		if err != nil {
			return nil, err
		}
		for r.Next() {
			for i := range int(r.RecordBatch().NumRows()) {
				var cells []string
				for _, values := range r.RecordBatch().Columns() {
					cells = append(cells, strings.Clone(values.ValueStr(i)))
				}
				lines = append(lines, strings.Join(cells, " "))
			}
		}
		if r.Err() != nil {
			return nil, r.Err()
		}
	}
	return lines, nil
}

func (c client) text(info *arrowflight.FlightInfo, err error) string {
	c.t.Helper()
	var lines []string
	if err == nil {
		lines, err = c.read(info.Endpoint...)
	}
	if err != nil {
		c.t.Fatal(err)
	}
	return strings.Join(lines, "|")
}

func (c client) expect(query, want string) {
	c.t.Helper()
	same(c.t, c.text(c.Execute(c.ctx, query)), want)
}

func same[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("\n got %v\nwant %v", got, want)
	}
}

func refused(t *testing.T, code codes.Code, text string) func(any, error) {
	return func(_ any, err error) {
		t.Helper()
		if status.Code(err) != code || !strings.Contains(fmt.Sprint(err), text) {
			t.Errorf("got %v, want %s with %q", err, code, text)
		}
	}
}

var pairs = arrow.NewSchema([]arrow.Field{
	{Name: "S", Type: arrow.BinaryTypes.String, Nullable: true}, {Name: "k", Type: arrow.PrimitiveTypes.Int64, Nullable: true},
}, nil)

func record(schema *arrow.Schema, rows string) arrow.RecordBatch {
	r, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(rows))
	return must(r, err)
}

// start returns a node with a table t of the keys 0 to 99 in four tablets.
func start(t *testing.T, settings ...string) *nodetest.Node {
	n := nodetest.Start(t, settings...)
	n.Exec("CREATE TABLE t (k INT NOT NULL, s VARCHAR(10)) UNIQUE KEY(k) DISTRIBUTED BY HASH(k) BUCKETS 4")
	var body strings.Builder
	for k := range 100 {
		fmt.Fprintf(&body, "%d\ts%d\n", k, k)
	}
	same(t, n.Load("t", body.String()).NumberLoadedRows, 100)
	return n
}
