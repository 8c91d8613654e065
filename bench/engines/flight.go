package engines

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/flight/flightsql"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
)

// flightFront is Doric as a Flight SQL client sees it.
type flightFront struct {
	flightAddr string
	flight     *flightsql.Client
	login      context.Context
}

func (f *flightFront) dialFlight() (err error) {
	f.flight, err = flightsql.NewClient(f.flightAddr, nil, nil, grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithReadBufferSize(1<<20), grpc.WithWriteBufferSize(1<<20), grpc.WithInitialWindowSize(16<<20), grpc.WithInitialConnWindowSize(16<<20))
	if err == nil {
		f.login, err = f.flight.Client.AuthenticateBasicToken(context.Background(), "root", "")
	}
	if err == nil {
		_, err = f.flight.ExecuteUpdate(f.login, "USE bench")
	}
	return err
}

func (f *flightFront) Arrow(sql string, visit func(arrow.RecordBatch)) error {
	info, err := f.flight.Execute(f.login, sql)
	if err != nil {
		return err
	}
	for _, endpoint := range info.Endpoint {
		reader, err := f.flight.DoGet(f.login, endpoint.Ticket)
		if err == nil {
			_, err = eachBatch(reader, visit)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (f *flightFront) Ingest(table string, batches array.RecordReader) error {
	_, err := f.flight.ExecuteIngest(f.login, batches, &flightsql.ExecuteIngestOpts{Table: table, TableDefinitionOptions: &flightsql.TableDefinitionOptions{
		IfNotExist: flightsql.TableDefinitionOptionsTableNotExistOptionFail, IfExists: flightsql.TableDefinitionOptionsTableExistsOptionAppend,
	}})
	return err
}
