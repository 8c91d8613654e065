package mysqld

import (
	"cmp"
	"encoding/binary"

	"github.com/dolthub/vitess/go/mysql"
	querypb "github.com/dolthub/vitess/go/vt/proto/query"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/session"
	"github.com/doric-db/doric/internal/session/system"
)

const (
	// floatingScale says that a number has no fixed count of fraction digits.
	floatingScale = 31
	// bytesPerCharacter is what clients divide a text column's width by.
	bytesPerCharacter = 4
)

// wireType returns MySQL's type for t, and the width of its longest text.
func wireType(t column.Type) (code byte, width int) {
	switch t.Kind {
	case column.Null:
		return mysql.TypeNull, 0
	case column.Boolean:
		return mysql.TypeTiny, 1
	case column.TinyInt:
		return mysql.TypeTiny, 4
	case column.SmallInt:
		return mysql.TypeShort, 6
	case column.Int:
		return mysql.TypeLong, 11
	case column.BigInt:
		return mysql.TypeLongLong, 20
	case column.LargeInt:
		return mysql.TypeNewDecimal, 40
	case column.Float:
		return mysql.TypeFloat, 12
	case column.Double:
		return mysql.TypeDouble, 22
	case column.Decimal:
		return mysql.TypeNewDecimal, int(t.Precision + 1 + min(t.Scale, 1))
	case column.Date:
		return mysql.TypeDate, 10
	case column.DateTime:
		return mysql.TypeDateTime, int(19 + min(t.Scale, 1) + t.Scale)
	case column.Char:
		return mysql.TypeString, t.MaxBytes() * bytesPerCharacter
	case column.Varbinary:
		return mysql.TypeVarString, t.MaxBytes()
	case column.JSON:
		return mysql.TypeJSON, t.MaxBytes()
	default: // Some clients allocate the width for every row, so unlimited text claims a VARCHAR's.
		return mysql.TypeVarString, cmp.Or(int(t.Length), column.MaxVarcharLength) * bytesPerCharacter
	}
}

func appendDefinition(dst []byte, field column.Field, origin session.Origin) []byte {
	for _, name := range [...]string{"def", origin.Database, origin.Table, origin.Table, field.Name, origin.Column} {
		dst = appendCounted(dst, name)
	}
	kind, scale := field.Type.Kind, field.Type.Scale
	collation, flags := uint16(mysql.CharacterSetBinary), querypb.MySqlFlag_BINARY_FLAG
	if kind.IsText() || kind.IsNested() || kind == column.JSON {
		collation, flags = system.CollationID, 0
	}
	if kind.IsNumber() || kind == column.Boolean {
		flags = querypb.MySqlFlag_NUM_FLAG
	}
	if kind.IsFloat() {
		scale = floatingScale
	}
	if origin.NotNull {
		flags |= querypb.MySqlFlag_NOT_NULL_FLAG
	}
	if origin.Key {
		flags |= querypb.MySqlFlag_PRI_KEY_FLAG | querypb.MySqlFlag_PART_KEY_FLAG
	}
	const fixedPartSize = 12
	code, width := wireType(field.Type)
	dst = binary.LittleEndian.AppendUint16(append(dst, fixedPartSize), collation)
	dst = append(binary.LittleEndian.AppendUint32(dst, uint32(width)), code)
	return append(binary.LittleEndian.AppendUint16(dst, uint16(flags)), scale, 0, 0)
}

func (c *connection) writeDefinitions(header *session.Header) {
	for i, field := range header.Fields {
		start := c.begin()
		c.out = appendDefinition(c.out, field, header.Origins[i])
		c.end(start)
	}
}

func (c *connection) endDefinitions() {
	if c.usesEOF() {
		c.writeEnd(c.status())
	}
}
