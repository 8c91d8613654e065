package clone

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"sync"

	pb "github.com/apache/arrow-go/v18/arrow/flight/gen/flight"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/engine"
)

// Source is a table of a peer, and an admin there.
type Source struct {
	Endpoint
	User, Password  string
	Database, Table string
}

// Read has the peer pin its table while use takes what it needs of it.
func (p *Peers) Read(ctx context.Context, from Source, use func(*engine.TableImage, engine.Fetch) error) error {
	connection, err := p.acquire(from.Endpoint)
	if err != nil {
		return err
	}
	defer p.release(from.Endpoint, connection)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	login := "Basic " + base64.StdEncoding.EncodeToString([]byte(from.User+":"+from.Password))
	call, err := pb.NewFlightServiceClient(connection).DoExchange(metadata.AppendToOutgoingContext(ctx, "authorization", login))
	if err != nil {
		return fmt.Errorf("peer %s: %s", from.Address, status.Convert(err).Message())
	}
	// If a request cannot be sent, its answer says why.
	_ = call.Send(&pb.FlightData{FlightDescriptor: &pb.FlightDescriptor{Type: pb.FlightDescriptor_PATH, Path: []string{from.Database, from.Table}}})
	image, err := engine.ReadImage(&answer{call: call})
	if err == nil && len(image.Tables) != 1 {
		err = errors.New("it sent no table")
	}
	if err != nil {
		return fmt.Errorf("peer %s: %w", from.Address, err)
	}
	var turn sync.Mutex
	var broken error // After a failure the rest of an answer may be in the way.
	return use(&image.Tables[0], func(_ context.Context, name string, size int64, w io.Writer) error {
		turn.Lock()
		defer turn.Unlock()
		if broken != nil {
			return broken
		}
		_ = call.Send(&pb.FlightData{AppMetadata: []byte(name)})
		n, err := io.CopyBuffer(w, io.LimitReader(&answer{call: call}, size+1), make([]byte, min(size+1, messageBytes)))
		if broken = err; err == nil && n != size {
			broken = fmt.Errorf("%w: peer %s did not send %d bytes", column.ErrCorrupt, from.Address, size)
		}
		return broken
	})
}
