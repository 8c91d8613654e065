package mysqld

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"unicode/utf8"

	"github.com/dolthub/vitess/go/mysql"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/query/expr"
)

var errMalformed = errors.New("malformed packet")

// argument reads the value of one parameter.
func (d *decoder) argument(code, flags byte) (*expr.Expr, error) {
	unsigned := flags&0x80 != 0
	switch code {
	case mysql.TypeNull:
		return expr.Null(column.Type{}), nil
	case mysql.TypeTiny:
		return d.integer(1, unsigned)
	case mysql.TypeShort, mysql.TypeYear:
		return d.integer(2, unsigned)
	case mysql.TypeLong, mysql.TypeInt24:
		return d.integer(4, unsigned)
	case mysql.TypeLongLong:
		return d.integer(8, unsigned)
	case mysql.TypeFloat:
		return expr.Literal(column.Of(column.Float), column.Value{Float: float64(math.Float32frombits(uint32(d.number(4))))}), nil
	case mysql.TypeDouble:
		return expr.Literal(column.Of(column.Double), column.Value{Float: math.Float64frombits(d.number(8))}), nil
	case mysql.TypeDecimal, mysql.TypeNewDecimal:
		return expr.Number(string(d.counted()))
	case mysql.TypeDate, mysql.TypeDateTime, mysql.TypeTimestamp:
		return moment(&decoder{rest: d.counted()}, code == mysql.TypeDate)
	case mysql.TypeTime:
		return timeOfDay(&decoder{rest: d.counted()}), nil
	default:
		return textOrBytes(d.counted()), nil
	}
}

func (d *decoder) integer(size uint64, unsigned bool) (*expr.Expr, error) {
	n, spare := d.number(size), 64-8*size
	if unsigned {
		return expr.Number(strconv.FormatUint(n, 10))
	}
	return expr.Int(int64(n<<spare) >> spare), nil
}

// textOrBytes goes by the bytes, since drivers give strings and blobs the same type.
func textOrBytes(data []byte) *expr.Expr {
	kind := column.Varbinary
	if utf8.Valid(data) {
		kind = column.String
	}
	return expr.Literal(column.Of(kind), column.Value{Bytes: data})
}

// moment reads a date and time, whose last parts are left out if they are zero.
func moment(d *decoder, dateOnly bool) (*expr.Expr, error) {
	t, text := column.Of(column.Date), fmt.Appendf(nil, "%04d-%02d-%02d", d.number(2), d.number(1), d.number(1))
	if !dateOnly {
		t, text = column.DateTimeOf(0), fmt.Appendf(text, " %02d:%02d:%02d", d.number(1), d.number(1), d.number(1))
		if micros := d.number(4); micros != 0 {
			t, text = column.DateTimeOf(column.MaxTimeScale), fmt.Appendf(text, ".%06d", micros)
		}
	}
	value, err := column.ParseValue(t, text, column.ConvertOptions{})
	if err != nil {
		return nil, err
	}
	return expr.Constant(value), nil
}

// timeOfDay gives text, since Doric has no TIME.
func timeOfDay(d *decoder) *expr.Expr {
	sign := "-"[:d.number(1)&1]
	text := fmt.Sprintf("%s%02d:%02d:%02d", sign, 24*d.number(4)+d.number(1), d.number(1), d.number(1))
	if micros := d.number(4); micros != 0 {
		text += fmt.Sprintf(".%06d", micros)
	}
	return expr.Text(text)
}
