// Package clone copies a table between running nodes by shipping its rowsets over Flight.
//
// One DoExchange call is one copy, and the table is pinned for just as long:
//
//	copier: a descriptor whose path is the database and the table
//	source: the table's engine.Image
//	copier: a file's name, as metadata     } for each file that
//	source: the file                       } the copier lacks
//
// The source sends bytes as message bodies, and ends each answer with an empty one.
package clone

import (
	"bufio"
	"context"
	"errors"
	"io"
	"slices"
	"time"

	pb "github.com/apache/arrow-go/v18/arrow/flight/gen/flight"
	"google.golang.org/grpc/status"

	"github.com/doric-db/doric/engine"
)

// messageBytes is well within gRPC's default limit.
const messageBytes = 1 << 20

// stream is either end of the call.
type stream interface {
	Context() context.Context
	Send(*pb.FlightData) error
	Recv() (*pb.FlightData, error)
}

// Serve answers a copier, and returns when that has finished. The table is unpinned if it falls silent for the idle time.
func Serve(call stream, idle time.Duration, export func(database, table string) (*engine.Export, error)) error {
	request, err := call.Recv()
	if err != nil {
		return err
	}
	path := request.GetFlightDescriptor().GetPath()
	if len(path) != 2 {
		return errors.New("DoExchange serves doric clone, and wants a path of a database and a table")
	}
	x, err := export(path[0], path[1])
	if err != nil {
		return err
	}
	defer x.Release()
	out := sender{call, time.AfterFunc(idle, x.Release), idle}
	defer out.watchdog.Stop()
	for err = out.answer(x.Write); err == nil; {
		if request, err = call.Recv(); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		err = out.answer(func(w io.Writer) error {
			file, err := x.File(call.Context(), string(request.AppMetadata))
			if err == nil {
				_, err = io.CopyN(w, file, file.Size())
			}
			return err
		})
	}
	return err
}

type sender struct {
	call     stream
	watchdog *time.Timer
	idle     time.Duration
}

func (s sender) answer(fill func(io.Writer) error) error {
	w := bufio.NewWriterSize(s, messageBytes)
	if err := fill(w); err != nil {
		return err
	}
	if err := w.Flush(); err != nil {
		return err
	}
	return s.call.Send(&pb.FlightData{})
}

func (s sender) Write(p []byte) (int, error) {
	for part := range slices.Chunk(p, messageBytes) {
		if !s.watchdog.Reset(s.idle) {
			return 0, errors.New("the copier fell silent, so the table is no longer pinned")
		}
		if err := s.call.Send(&pb.FlightData{DataBody: part}); err != nil {
			return 0, err
		}
	}
	return len(p), nil
}

// answer reads one answer of the source.
type answer struct {
	call  stream
	rest  []byte
	ended bool
}

func (a *answer) Read(p []byte) (int, error) {
	if len(a.rest) == 0 && !a.ended {
		data, err := a.call.Recv()
		if errors.Is(err, io.EOF) {
			return 0, io.ErrUnexpectedEOF
		} else if err != nil {
			return 0, errors.New(status.Convert(err).Message())
		}
		a.rest, a.ended = data.DataBody, len(data.DataBody) == 0
	}
	if a.ended {
		return 0, io.EOF
	}
	n := copy(p, a.rest)
	a.rest = a.rest[n:]
	return n, nil
}
