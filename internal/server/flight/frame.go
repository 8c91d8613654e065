package flight

import (
	"bytes"
	"sync"

	"github.com/apache/arrow-go/v18/arrow/ipc"
	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/encoding/proto"
	"google.golang.org/grpc/mem"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/doric-db/doric/column"
)

// frame is a FlightData message that is already encoded. Sending one copies its body once less
// than the generated code would, and allocates nothing.
type frame struct{ data *[]byte }

// The fields of FlightData.
const (
	dataHeaderField = 2
	dataBodyField   = 1000
)

// countingWriter measures a body.
type countingWriter int

func (n *countingWriter) Write(p []byte) (int, error) {
	*n += countingWriter(len(p))
	return len(p), nil
}

func bodySize(p *ipc.Payload) int {
	var n countingWriter
	_ = p.SerializeBody(&n) // It fails only if the writer does.
	return int(n)
}

func newFrame(p *ipc.Payload) frame {
	header, size := p.Meta(), bodySize(p)
	defer header.Release()
	const mostTagBytes = 32
	f := frame{frames.Get(mostTagBytes + header.Len() + size)}
	data := protowire.AppendBytes(protowire.AppendTag((*f.data)[:0], dataHeaderField, protowire.BytesType), header.Bytes())
	body := bytes.NewBuffer(protowire.AppendVarint(protowire.AppendTag(data, dataBodyField, protowire.BytesType), uint64(size)))
	_ = p.SerializeBody(body)
	*f.data = body.Bytes()
	return f
}

// framePool is a mem.BufferPool that, unlike gRPC's own, does not clear what it hands out.
type framePool struct{ pool sync.Pool }

var frames framePool

func (p *framePool) Get(length int) *[]byte {
	data, found := p.pool.Get().(*[]byte)
	if !found {
		data = new([]byte)
	}
	*data = column.Sized(*data, length)
	return data
}

func (p *framePool) Put(data *[]byte) { p.pool.Put(data) }

// codec passes frames through, and leaves every other message to Protocol Buffers.
type codec struct{ encoding.CodecV2 }

func newCodec() codec { return codec{encoding.GetCodecV2(proto.Name)} }

func (c codec) Marshal(message any) (mem.BufferSlice, error) {
	if f, isFrame := message.(frame); isFrame {
		return mem.BufferSlice{mem.NewBuffer(f.data, &frames)}, nil
	}
	return c.CodecV2.Marshal(message)
}
