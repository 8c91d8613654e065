package column

import (
	"fmt"
	"slices"
	"strings"
)

// Kind is a SQL type without its parameters. The numbers are stored on disk.
type Kind uint8

// The kinds. Null is the type of a bare NULL literal and is never stored.
const (
	Null Kind = iota
	Boolean
	TinyInt
	SmallInt
	Int
	BigInt
	LargeInt
	Float
	Double
	Decimal
	Date
	DateTime
	Char
	Varchar
	String
	Varbinary
	JSON
	Array
	Map
	Struct
)

var kindNames = [...]string{
	"null", "boolean", "tinyint", "smallint", "int", "bigint", "largeint", "float", "double", "decimal",
	"date", "datetime", "char", "varchar", "text", "varbinary", "json", "array", "map", "struct",
}

func (k Kind) String() string {
	if int(k) < len(kindNames) {
		return kindNames[k]
	}
	return fmt.Sprintf("kind(%d)", k)
}

// IsInteger reports whether k is TINYINT to LARGEINT.
func (k Kind) IsInteger() bool { return k >= TinyInt && k <= LargeInt }

// IsFloat reports whether k is FLOAT or DOUBLE.
func (k Kind) IsFloat() bool { return k == Float || k == Double }

// IsNumber reports whether k is an integer, floating-point or decimal kind.
func (k Kind) IsNumber() bool { return k >= TinyInt && k <= Decimal }

// IsTime reports whether k is DATE or DATETIME.
func (k Kind) IsTime() bool { return k == Date || k == DateTime }

// IsText reports whether k is CHAR, VARCHAR or STRING.
func (k Kind) IsText() bool { return k >= Char && k <= String }

// IsNested reports whether k is ARRAY, MAP or STRUCT.
func (k Kind) IsNested() bool { return k >= Array && k <= Struct }

// Limits on types and values, all well above real use.
const (
	MaxPrecision       = 38
	MaxNarrowPrecision = 18 // The most decimal digits that always fit an int64.
	MaxTimeScale       = 6
	MaxCharLength      = 255
	MaxVarcharLength   = 65533
	MaxValueBytes      = 64 << 20
	MaxNesting         = 64
	MaxColumns         = 4096
)

// Type is a SQL type. It is never changed once built.
type Type struct {
	Kind      Kind  `json:"kind"`
	Precision uint8 `json:"precision,omitempty"` // Digits of a DECIMAL.
	Scale     uint8 `json:"scale,omitempty"`     // Fraction digits of a DECIMAL or DATETIME.
	Length    int32 `json:"length,omitempty"`    // Most bytes in a CHAR, VARCHAR or VARBINARY; 0 means MaxValueBytes.
	// Fields holds an array's element, a map's key and value, or a struct's fields.
	Fields []Field `json:"fields,omitempty"`
}

// Field is a named type: a part of a nested type, or a column of a file or result.
type Field struct {
	Name string `json:"name"`
	Type Type   `json:"type"`
}

// Of returns the type of a kind that needs no parameters.
func Of(k Kind) Type { return Type{Kind: k} }

// DecimalOf returns DECIMAL(precision, scale).
func DecimalOf(precision, scale int) Type {
	return Type{Kind: Decimal, Precision: uint8(precision), Scale: uint8(scale)}
}

// DateTimeOf returns DATETIME(scale).
func DateTimeOf(scale int) Type { return Type{Kind: DateTime, Scale: uint8(scale)} }

// VarcharOf returns VARCHAR(length).
func VarcharOf(length int) Type { return Type{Kind: Varchar, Length: int32(length)} }

// ArrayOf returns ARRAY<element>.
func ArrayOf(element Type) Type { return Type{Kind: Array, Fields: []Field{{"item", element}}} }

// MapOf returns MAP<key, value>.
func MapOf(key, value Type) Type {
	return Type{Kind: Map, Fields: []Field{{"key", key}, {"value", value}}}
}

// StructOf returns STRUCT<fields>.
func StructOf(fields ...Field) Type { return Type{Kind: Struct, Fields: fields} }

// Layout says which slices of a Vector hold a type's values.
type Layout uint8

// The layouts.
const (
	// IntLayout holds BOOLEAN (0 or 1), TINYINT to BIGINT, DATE (days since 1970),
	// DATETIME (microseconds since 1970, at every scale), and the unscaled value
	// of a DECIMAL of up to MaxNarrowPrecision digits.
	IntLayout Layout = iota
	// WideLayout holds LARGEINT and the longer DECIMALs.
	WideLayout
	// FloatLayout holds DOUBLE, and FLOAT widened exactly.
	FloatLayout
	// BytesLayout holds text (CHAR is never padded), VARBINARY, and JSON as compact text.
	BytesLayout
	// ListLayout holds ARRAY and MAP.
	ListLayout
	// StructLayout holds STRUCT.
	StructLayout
)

// Layout returns how values of t are held.
func (t Type) Layout() Layout {
	switch t.Kind {
	case LargeInt:
		return WideLayout
	case Decimal:
		if t.Precision > MaxNarrowPrecision {
			return WideLayout
		}
		return IntLayout
	case Float, Double:
		return FloatLayout
	case Char, Varchar, String, Varbinary, JSON:
		return BytesLayout
	case Array, Map:
		return ListLayout
	case Struct:
		return StructLayout
	default:
		return IntLayout
	}
}

// MaxBytes returns the longest value that a type of BytesLayout admits.
func (t Type) MaxBytes() int {
	if t.Length > 0 {
		return int(t.Length)
	}
	return MaxValueBytes
}

// Equal reports whether t and u are the same type.
func (t Type) Equal(u Type) bool {
	return t.Kind == u.Kind && t.Precision == u.Precision && t.Scale == u.Scale && t.Length == u.Length &&
		slices.EqualFunc(t.Fields, u.Fields, func(a, b Field) bool { return a.Name == b.Name && a.Type.Equal(b.Type) })
}

// String returns the type as DESCRIBE shows it.
func (t Type) String() string {
	switch {
	case t.Kind == Decimal:
		return fmt.Sprintf("decimal(%d,%d)", t.Precision, t.Scale)
	case t.Kind == DateTime && t.Scale > 0:
		return fmt.Sprintf("datetime(%d)", t.Scale)
	case t.Length > 0:
		return fmt.Sprintf("%s(%d)", t.Kind, t.Length)
	case t.Kind.IsNested():
		parts := make([]string, len(t.Fields))
		for i, f := range t.Fields {
			parts[i] = f.Type.String()
			if t.Kind == Struct {
				parts[i] = quoteFieldName(f.Name) + ":" + parts[i]
			}
		}
		return t.Kind.String() + "<" + strings.Join(parts, ",") + ">"
	default:
		return t.Kind.String()
	}
}

func quoteFieldName(name string) string {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
	if name != "" && strings.Contains(letters, name[:1]) && strings.Trim(name, letters+"0123456789") == "" {
		return name
	}
	return "`" + strings.ReplaceAll(name, "`", "``") + "`"
}

// Check returns an error if t's parameters are out of range.
func (t Type) Check() error { return t.check(1) }

func (t Type) check(depth int) error {
	switch {
	case t.Kind > Struct:
		return fmt.Errorf("unknown type %s", t.Kind)
	case depth > MaxNesting:
		return fmt.Errorf("type is nested more than %d deep", MaxNesting)
	case t.Kind == Decimal && (t.Precision < 1 || t.Precision > MaxPrecision || t.Scale > t.Precision):
		return fmt.Errorf("%s: precision must be 1 to %d, and scale at most the precision", t, MaxPrecision)
	case t.Kind == DateTime && t.Scale > MaxTimeScale:
		return fmt.Errorf("%s: scale must be 0 to %d", t, MaxTimeScale)
	case t.Kind == Char && t.Length > MaxCharLength:
		return fmt.Errorf("%s: length must be 1 to %d", t, MaxCharLength)
	case t.Kind == Varchar && t.Length > MaxVarcharLength:
		return fmt.Errorf("%s: length must be 1 to %d; use STRING for longer text", t, MaxVarcharLength)
	case t.Length < 0 || t.Length > MaxValueBytes:
		return fmt.Errorf("%s: length must be 1 to %d", t.Kind, MaxValueBytes)
	case t.Kind == Array && len(t.Fields) != 1, t.Kind == Map && len(t.Fields) != 2, t.Kind == Struct && len(t.Fields) == 0:
		return fmt.Errorf("%s has the wrong number of parts", t)
	}
	for _, f := range t.Fields {
		if err := f.Type.check(depth + 1); err != nil {
			return err
		}
	}
	return nil
}

// FieldIndex returns the position of the field with exactly the given name, or
// else of the first with that name in another letter case, or -1.
func FieldIndex(fields []Field, name string) int {
	if i := slices.IndexFunc(fields, func(f Field) bool { return f.Name == name }); i >= 0 {
		return i
	}
	return slices.IndexFunc(fields, func(f Field) bool { return strings.EqualFold(f.Name, name) })
}
