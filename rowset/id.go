package rowset

import (
	"crypto/rand"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"sync"
)

// ID names a rowset for good. It is laid out as in Doris, big-endian:
//
//	0         1         8                          24
//	+---------+---------+--------------------------+
//	| 2       | counter | the generator's identity |
//	+---------+---------+--------------------------+
type ID [24]byte

const idVersion = 2

// String returns the ID as 48 hex digits.
func (id ID) String() string { return hex.EncodeToString(id[:]) }

// ParseID is the inverse of String.
func ParseID(text string) (ID, error) {
	var id ID
	b, err := hex.DecodeString(text)
	copy(id[:], b)
	if err != nil || id[0] != idVersion || id.String() != text {
		return ID{}, fmt.Errorf("%q is not a rowset ID", text)
	}
	return id, nil
}

// MarshalText implements encoding.TextMarshaler.
func (id ID) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, id[:]), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (id *ID) UnmarshalText(text []byte) (err error) {
	*id, err = ParseID(string(text))
	return err
}

// Generator hands out IDs. Each has a random identity of 128 bits, so no ID is
// ever reused, on any node and after any crash, though nothing is stored.
type Generator struct {
	identity [16]byte

	mu      sync.Mutex
	counter uint64
	inUse   map[uint64]struct{}
}

// NewGenerator returns a generator with a fresh identity.
func NewGenerator() *Generator {
	g := &Generator{inUse: map[uint64]struct{}{}}
	rand.Read(g.identity[:])
	return g
}

// Next returns a new ID, which is in use until Release.
func (g *Generator) Next() ID {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.counter++
	word := idVersion<<56 | g.counter
	g.inUse[word] = struct{}{}
	return ID(append(binary.BigEndian.AppendUint64(make([]byte, 0, len(ID{})), word), g.identity[:]...))
}

// Release ends the use of an ID. It ignores those of other generators.
func (g *Generator) Release(id ID) {
	if [16]byte(id[8:]) == g.identity {
		g.mu.Lock()
		defer g.mu.Unlock()
		delete(g.inUse, binary.BigEndian.Uint64(id[:]))
	}
}

// InUse reports whether g made id and it has not been released.
func (g *Generator) InUse(id ID) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	_, used := g.inUse[binary.BigEndian.Uint64(id[:])]
	return used && [16]byte(id[8:]) == g.identity
}

// Count returns the number of IDs in use.
func (g *Generator) Count() int {
	g.mu.Lock()
	defer g.mu.Unlock()
	return len(g.inUse)
}
