package mysqld

import (
	"bytes"
	"encoding/binary"

	"github.com/dolthub/vitess/go/mysql"
)

// MariaDB extends the protocol with capabilities in four bytes that MySQL leaves zero, and which
// count when CLIENT_LONG_PASSWORD is not set. Doris does not set it either. Vitess knows none of this.

// cachesDefinitions is MARIADB_CLIENT_CACHE_METADATA: the client keeps a prepared
// statement's column definitions, which can take it longer to read than the rows.
const cachesDefinitions = 1 << 4

// offerExtensions returns the server's first message with cachesDefinitions added.
func offerExtensions(greeting []byte) []byte {
	const capabilitiesAt, extensionsAt = 13, 27 // From the end of the version.
	greeting = bytes.Clone(greeting)
	_, rest, _ := bytes.Cut(greeting, []byte{0})
	rest[capabilitiesAt] &^= mysql.CapabilityClientLongPassword
	binary.LittleEndian.PutUint32(rest[extensionsAt:], cachesDefinitions)
	return greeting
}

// answerStart is how a client's first packet begins, be it the login or a request for TLS.
type answerStart [headerSize + 32]byte

func (a *answerStart) extensions() uint32 {
	if a[headerSize]&mysql.CapabilityClientLongPassword != 0 {
		return 0
	}
	return binary.LittleEndian.Uint32(a[len(a)-4:])
}
