package mysqld

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/dolthub/vitess/go/mysql"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/query/expr"
	"github.com/doric-db/doric/internal/query/sql"
	"github.com/doric-db/doric/internal/session"
)

var errNoStatement = errors.New("unknown prepared statement")

// prepared is a statement and what the client has said of its parameters.
type prepared struct {
	*session.Prepared
	types []byte // A type and its flags for each. A client sends them only when they change.
	// long holds the values that were sent ahead in pieces, and fault what went wrong with them.
	long  map[int][]byte
	fault error
	known *session.Header // The last that the client is sure to have had in a result.
}

func (c *connection) prepare(text string) {
	p, err := c.session.Prepare(c.ctx, text)
	if err == nil {
		err = p.Keep()
	}
	if err != nil {
		c.writeError(err)
		return
	}
	c.lastPrepared++
	c.prepared[c.lastPrepared] = &prepared{Prepared: p}
	columns := 0
	if p.Header != nil {
		columns = len(p.Header.Fields)
	}
	start := c.begin()
	c.out = binary.LittleEndian.AppendUint32(append(c.out, mysql.OKPacket), c.lastPrepared)
	c.out = binary.LittleEndian.AppendUint16(c.out, uint16(columns))
	c.out = append(binary.LittleEndian.AppendUint16(c.out, uint16(p.Params)), 0, 0, 0) // No warnings.
	c.end(start)
	if p.Params > 0 {
		fields := slices.Repeat([]column.Field{{Name: "?", Type: column.Of(column.String)}}, p.Params)
		c.writeDefinitions(&session.Header{Fields: fields, Origins: make([]session.Origin, p.Params)})
		c.endDefinitions()
	}
	if columns > 0 {
		c.writeDefinitions(p.Header)
		c.endDefinitions()
	}
}

func (c *connection) takeLongData(d *decoder) {
	p, index := c.prepared[uint32(d.number(4))], int(d.number(2))
	switch {
	case p == nil:
	case index >= p.Params:
		p.fault = errMalformed
	case c.longData+len(d.rest) > sql.MaxLength:
		p.fault = errTooLarge
	default:
		if p.long == nil {
			p.long = map[int][]byte{}
		}
		p.long[index] = append(p.long[index], d.rest...)
		c.longData += len(d.rest)
	}
}

func (c *connection) resetPrepared(id uint32) error {
	p := c.prepared[id]
	if p == nil {
		return errNoStatement
	}
	for _, data := range p.long {
		c.longData -= len(data)
	}
	p.long, p.fault = nil, nil
	return nil
}

func (c *connection) closePrepared(id uint32) {
	if c.resetPrepared(id) == nil { // The protocol has no reply to give an error in.
		c.prepared[id].Close()
		delete(c.prepared, id)
	}
}

// execute sends every row even if the client asked for a cursor, as the protocol lets a server do.
func (c *connection) execute(d *decoder) {
	id := uint32(d.number(4))
	p := c.prepared[id]
	if p == nil {
		c.writeError(errNoStatement)
		return
	}
	d.bytes(5) // The kind of cursor, and a count that is always 1.
	args, err := p.arguments(d)
	if err = errors.Join(err, c.resetPrepared(id)); err != nil {
		c.writeError(err)
		return
	}
	result, err := p.Execute(c.ctx, args, c.results.reset(p))
	c.results.finish(result, err, false)
}

func (p *prepared) arguments(d *decoder) (args []*expr.Expr, err error) {
	if p.Params == 0 {
		return nil, p.fault
	}
	nulls := d.bytes(uint64(p.Params+7) / 8)
	if d.number(1) != 0 {
		p.types = append(p.types[:0], d.bytes(2*uint64(p.Params))...)
	}
	if p.fault != nil { // Only now, since the client will not send these types again.
		return nil, p.fault
	}
	if d.short || len(p.types) == 0 {
		return nil, errMalformed
	}
	args = make([]*expr.Expr, p.Params)
	for i := range args {
		if data, sent := p.long[i]; sent {
			args[i] = textOrBytes(data)
		} else if nulls[i/8]>>(i%8)&1 != 0 {
			args[i] = expr.Null(column.Type{})
		} else if args[i], err = d.argument(p.types[2*i], p.types[2*i+1]); err != nil {
			return nil, fmt.Errorf("parameter %d: %w", i+1, err)
		}
	}
	if d.short {
		return nil, errMalformed
	}
	return args, nil
}
