package flight_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	arrowflight "github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/flight/flightsql"
	pb "github.com/apache/arrow-go/v18/arrow/flight/gen/flight"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/anypb"

	"github.com/doric-db/doric/internal/node/nodetest"
	"github.com/doric-db/doric/internal/server/flight"
)

func TestStatements(t *testing.T) {
	c := root(t, start(t).FlightAddr())
	c.expect("SELECT s, k + 1 FROM t WHERE k < 2 ORDER BY k DESC", "s1 2|s0 1")
	c.expect("SELECT k FROM t WHERE s = 'none'", "")
	c.expect("SELECT NULL, [1, NULL], map('a', 1), map(NULL, 1), CAST(1.5 AS DECIMAL(5,2)), CAST(7 AS LARGEINT), CAST('2026-01-02' AS DATE)",
		`(null) [1,null] [{"key":"a","value":1}] (null) 1.5 7 2026-01-02`)
	c.expect("SELECT sleep(0.01)", "true")
	c.expect("SET @x = 5", "0")
	c.expect("SELECT @x", "5")
	c.expect("SHOW TABLES", "t")
	same(t, must(c.ExecuteUpdate(c.ctx, "DELETE FROM t WHERE k >= 10")), 90)
	schema := must(arrowflight.DeserializeSchema(must(c.GetExecuteSchema(c.ctx, "SELECT count(*) AS n FROM t")).Schema, memory.DefaultAllocator))
	same(t, schema.Field(0).Name, "n")
	refused(t, codes.InvalidArgument, "line 1")(c.Execute(c.ctx, "SELECT FROM"))
	refused(t, codes.NotFound, "nothing")(c.Execute(c.ctx, "SELECT * FROM nothing"))
	refused(t, codes.InvalidArgument, "1 parameters")(c.Execute(c.ctx, "SELECT ?"))
	refused(t, codes.Unimplemented, "BeginTransaction")(c.BeginTransaction(c.ctx))
}

func TestEndpointsShareOneSnapshot(t *testing.T) {
	n := start(t)
	c := root(t, n.FlightAddr())
	same(t, len(must(c.Execute(c.ctx, "SELECT s FROM t WHERE k = 3")).Endpoint), 1)
	same(t, len(must(c.Execute(c.ctx, "SELECT s FROM t LIMIT 3")).Endpoint), 1)
	info := must(c.Execute(c.ctx, "SELECT upper(s) FROM t WHERE k % 25 = 0"))
	same(t, len(info.Endpoint), 4)
	lines := must(c.read(info.Endpoint[0]))
	n.Exec("UPDATE t SET s = 'new' WHERE k >= 0", "ADMIN COMPACT TABLE t", "DROP TABLE t")
	if err := n.Engine.Sweep(); err != nil {
		t.Fatal(err)
	}
	lines = append(lines, must(root(t, n.FlightAddr()).read(info.Endpoint[1:]...))...)
	slices.Sort(lines)
	same(t, strings.Join(lines, " "), "S0 S25 S50 S75")
	refused(t, codes.NotFound, "ticket")(c.read(info.Endpoint[0]))
}

func TestWideRowsFitTheDefaultMessageSize(t *testing.T) {
	c := root(t, start(t).FlightAddr())
	same(t, len(c.text(c.Execute(c.ctx, "SELECT repeat('x', 60000 + k % 1) FROM t ORDER BY k"))), 100*60001-1)
}

func TestPreparedStatements(t *testing.T) {
	n := start(t)
	c := root(t, n.FlightAddr())
	insert := must(c.Prepare(c.ctx, "INSERT INTO t (s, k) VALUES (?, ?)"))
	same(t, insert.ParameterSchema().NumFields(), 2)
	insert.SetParameters(record(pairs, `[{"S": "it's", "k": 200}, {"k": 201}]`))
	same(t, must(insert.ExecuteUpdate(c.ctx)), 2)

	query := must(c.Prepare(c.ctx, "SELECT * FROM t WHERE s = ? OR k > ? ORDER BY k"))
	query.SetParameters(record(pairs, `[{"S": "it's", "k": 200}]`))
	same(t, c.text(query.Execute(c.ctx)), "200 it's|201 (null)")
	n.Exec("ALTER TABLE t ADD COLUMN d INT DEFAULT '7'")
	same(t, c.text(query.Execute(c.ctx)), "200 it's 7|201 (null) 7")
	refused(t, codes.NotFound, "prepared statement")(query.Execute(root(t, n.FlightAddr()).ctx))
	same(t, query.Close(c.ctx), nil)
	same(t, must(must(c.Prepare(c.ctx, "DELETE FROM t WHERE k > 199")).ExecuteUpdate(c.ctx)), 2)
}

func TestCatalog(t *testing.T) {
	c := root(t, start(t).FlightAddr())
	same(t, c.text(c.GetCatalogs(c.ctx)), "internal")
	same(t, c.text(c.GetTableTypes(c.ctx)), "SYSTEM TABLE|TABLE")
	same(t, c.text(c.GetDBSchemas(c.ctx, &flightsql.GetDBSchemasOpts{DbSchemaFilterPattern: new("t_s%")})), "internal test")
	same(t, c.text(c.GetDBSchemas(c.ctx, &flightsql.GetDBSchemasOpts{Catalog: new("other")})), "")
	same(t, c.text(c.GetDBSchemas(c.ctx, &flightsql.GetDBSchemasOpts{Catalog: new("")})), "")
	same(t, c.text(c.GetTables(c.ctx, &flightsql.GetTablesOpts{TableTypes: []string{"TABLE"}})), "internal test t TABLE")
	same(t, c.text(c.GetPrimaryKeys(c.ctx, flightsql.TableRef{Table: "t"})), "internal test t k 1 PRIMARY")
	same(t, c.text(c.GetImportedKeys(c.ctx, flightsql.TableRef{Table: "t"})), "")
	same(t, c.text(c.GetSqlInfo(c.ctx, []flightsql.SqlInfo{flightsql.SqlInfoFlightSqlServerName, flightsql.SqlInfoFlightSqlServerReadOnly})), `0 [0,"Doric"]|3 [1,false]`)
	same(t, strings.Count(c.text(c.GetSqlInfo(c.ctx, nil)), "|"), 16)
	same(t, strings.Fields(c.text(c.GetXdbcTypeInfo(c.ctx, new(int32(3)))))[0], "decimal")

	cells := strings.Fields(c.text(c.GetTables(c.ctx, &flightsql.GetTablesOpts{TableNameFilterPattern: new("t"), IncludeSchema: true})))
	schema := must(arrowflight.DeserializeSchema(must(base64.StdEncoding.DecodeString(cells[4])), memory.DefaultAllocator))
	if schema.NumFields() != 2 || schema.Field(0).Nullable || !schema.Field(1).Nullable {
		t.Error(schema)
	}
}

func (c client) ingest(table string, ifExists flightsql.TableDefinitionOptionsTableExistsOption, rows string, options map[string]string) (int64, error) {
	return c.ExecuteIngest(c.ctx, must(array.NewRecordReader(pairs, []arrow.RecordBatch{record(pairs, rows)})), &flightsql.ExecuteIngestOpts{
		Table: table, Options: options,
		TableDefinitionOptions: &flightsql.TableDefinitionOptions{IfNotExist: flightsql.TableDefinitionOptionsTableNotExistOptionCreate, IfExists: ifExists},
	})
}

const (
	appending = flightsql.TableDefinitionOptionsTableExistsOptionAppend
	replacing = flightsql.TableDefinitionOptionsTableExistsOptionReplace
)

func TestIngest(t *testing.T) {
	n := start(t)
	c := root(t, n.FlightAddr())
	const good, bad = `[{"S": "a", "k": 100}, {"k": 101}]`, `[{"k": 102}, {"k": 5000000000}]`
	same(t, must(c.ingest("t", appending, good, map[string]string{"label": "once"})), 2)
	refused(t, codes.AlreadyExists, "once")(c.ingest("t", appending, good, map[string]string{"label": "once"}))
	refused(t, codes.InvalidArgument, "row 2")(c.ingest("t", appending, bad, nil))
	refused(t, codes.Unimplemented, "colour")(c.ingest("t", appending, good, map[string]string{"colour": "red"}))
	refused(t, codes.AlreadyExists, "")(c.ingest("t", flightsql.TableDefinitionOptionsTableExistsOptionFail, good, nil))
	refused(t, codes.AlreadyExists, "")(c.ingest("t", flightsql.TableDefinitionOptionsTableExistsOptionUnspecified, good, nil))
	n.Expect("SELECT * FROM t WHERE k >= 100 ORDER BY k", "100\ta\n101\tNULL")
	same(t, must(c.ingest("t", appending, bad, map[string]string{"max_filter_ratio": "0.5"})), 1)

	same(t, must(c.ingest("made", appending, good, nil)), 2)
	refused(t, codes.InvalidArgument, "")(c.ingest("made", replacing, bad, map[string]string{"max_filter_ratio": "2"}))
	n.Expect("SELECT sum(k) FROM made", "201")
	same(t, must(c.ingest("made", replacing, bad, nil)), 2)
	n.Crash()
	n.Expect("SELECT sum(k) FROM made", "5000000102")
	n.Expect("SHOW TABLES", "made\nt")
}

func TestLoginAndRoles(t *testing.T) {
	n := start(t)
	n.Exec("CREATE USER viewer IDENTIFIED BY 'pw' DEFAULT ROLE 'read_only'")
	nobody := dial(t, n.FlightAddr(), nil)
	with := func(authorization string) client {
		c := nobody
		c.ctx = metadata.AppendToOutgoingContext(c.ctx, "authorization", authorization)
		return c
	}
	basic := func(pair string) client { return with("Basic " + base64.StdEncoding.EncodeToString([]byte(pair))) }
	for _, c := range []client{nobody, with("Bearer stale"), with("Digest x"), basic("viewer:wrong")} {
		refused(t, codes.Unauthenticated, "")(c.Execute(c.ctx, "SELECT 1"))
		// Not ExecuteUpdate, which gives only EOF if the refusal comes before it has sent.
		refused(t, codes.Unauthenticated, "")(must(c.Client.Client.DoPut(c.ctx)).Recv())
	}
	before := n.Sessions.Stats().Sessions
	basic("viewer:pw").expect("USE test", "0")
	basic("viewer:pw").expect("SELECT count(*) FROM t", "100")
	same(t, n.Sessions.Stats().Sessions, before+1)

	viewer, admin := nobody.as("viewer", "pw"), root(t, n.FlightAddr())
	viewer.expect("USE test", "0")
	refused(t, codes.PermissionDenied, "")(viewer.Execute(viewer.ctx, "DROP TABLE t"))
	refused(t, codes.PermissionDenied, "")(viewer.ingest("t", appending, `[{"k": 1}]`, nil))
	refused(t, codes.NotFound, "ticket")(viewer.read(must(admin.Execute(admin.ctx, "SELECT 1")).Endpoint...))
	own := must(viewer.Execute(viewer.ctx, "SELECT 1"))
	n.Exec("DROP USER viewer")
	refused(t, codes.Unauthenticated, "")(viewer.read(own.Endpoint...))

	must(admin.CloseSession(admin.ctx, &arrowflight.CloseSessionRequest{}))
	refused(t, codes.Unauthenticated, "lapsed")(admin.Execute(admin.ctx, "SELECT 1"))
}

// call sends one message to a method by its name, and returns how the call ends.
func call(ctx context.Context, conn *grpc.ClientConn, method string, request proto.Message) error {
	stream, err := conn.NewStream(ctx, &grpc.StreamDesc{ClientStreams: true, ServerStreams: true}, "/"+pb.FlightService_ServiceDesc.ServiceName+"/"+method)
	if err == nil {
		_, _ = stream.SendMsg(request), stream.CloseSend() // Receiving says why they failed.
	}
	for err == nil {
		err = stream.RecvMsg(&pb.Empty{})
	}
	return err
}

func connect(t testing.TB, address string) *grpc.ClientConn {
	conn := must(grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials())))
	t.Cleanup(func() { conn.Close() })
	return conn
}

func loggedIn(ctx context.Context, pair string) context.Context {
	return metadata.AppendToOutgoingContext(ctx, "authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(pair)))
}

func TestEveryCallNeedsALogin(t *testing.T) {
	n := start(t)
	n.Exec("CREATE USER writer IDENTIFIED BY 'pw' DEFAULT ROLE 'read_write'")
	conn := connect(t, n.FlightAddr())
	var methods []string
	for _, m := range pb.FlightService_ServiceDesc.Methods {
		methods = append(methods, m.MethodName)
	}
	for _, s := range pb.FlightService_ServiceDesc.Streams {
		methods = append(methods, s.StreamName)
	}
	for _, method := range methods {
		refused(t, codes.Unauthenticated, "")(nil, call(t.Context(), conn, method, &pb.Empty{}))
		refused(t, codes.Unauthenticated, "")(nil, call(loggedIn(t.Context(), "writer:wrong"), conn, method, &pb.Empty{}))
	}
	table := &pb.FlightData{FlightDescriptor: &pb.FlightDescriptor{Type: pb.FlightDescriptor_PATH, Path: []string{"test", "t"}}}
	refused(t, codes.PermissionDenied, "admin")(nil, call(loggedIn(t.Context(), "writer:pw"), conn, "DoExchange", table))
}

func TestALongErrorFitsAHeader(t *testing.T) {
	c := root(t, start(t).FlightAddr())
	_, err := c.ingest("t", appending, `[{"k": 1}]`, map[string]string{strings.Repeat("長", 5000): ""})
	if text := status.Convert(err).Message(); !strings.Contains(text, "長") || len(url.PathEscape(text)) > 7<<10 {
		t.Errorf("got %d bytes: %.100s", len(text), text)
	}
}

// FuzzMessages sends any bytes where a call takes a Flight SQL message. No call may panic.
func FuzzMessages(f *testing.F) {
	for _, m := range []proto.Message{
		&pb.TicketStatementQuery{StatementHandle: []byte("id/0")}, &pb.CommandGetTables{IncludeSchema: true, TableNameFilterPattern: new("t%")},
		&pb.CommandGetSqlInfo{Info: []uint32{1}}, &pb.CommandGetPrimaryKeys{Table: "t"}, &pb.CommandGetXdbcTypeInfo{DataType: new(int32(4))},
		&pb.CommandStatementIngest{Table: "t"}, &pb.CommandPreparedStatementQuery{}, &pb.ActionClosePreparedStatementRequest{},
	} {
		f.Add(must(proto.Marshal(must(anypb.New(m)))))
	}
	n := nodetest.Start(f)
	n.Exec("CREATE USER viewer IDENTIFIED BY 'pw' DEFAULT ROLE 'read_only'")
	conn := connect(f, n.FlightAddr())
	f.Fuzz(func(t *testing.T, data []byte) {
		command := &pb.FlightDescriptor{Type: pb.FlightDescriptor_CMD, Cmd: data}
		try := func(method string, request proto.Message) {
			if err := call(loggedIn(t.Context(), "viewer:pw"), conn, method, request); strings.Contains(err.Error(), "internal error") {
				t.Errorf("%s: %v", method, err)
			}
		}
		try("DoGet", &pb.Ticket{Ticket: data})
		try("GetSchema", command)
		try("DoPut", &pb.FlightData{FlightDescriptor: command})
		for _, action := range []string{flightsql.ClosePreparedStatementActionType, arrowflight.CancelFlightInfoActionType} {
			try("DoAction", &pb.Action{Type: action, Body: data})
		}
	})
}

func TestTLS(t *testing.T) {
	holder := httptest.NewTLSServer(nil) // Only for its certificate.
	holder.Close()
	_, address := serve(t, start(t), flight.Options{TLS: &tls.Config{Certificates: holder.TLS.Certificates}})
	trusted := x509.NewCertPool()
	trusted.AddCert(holder.Certificate())
	dial(t, address, &tls.Config{RootCAs: trusted}).as("root", "").expect("SELECT count(*) FROM test.t", "100")
	refused(t, codes.Unavailable, "")(dial(t, address, nil).Execute(t.Context(), "SELECT 1"))
}
