package sql

import (
	"strings"

	"github.com/doric-db/doric/column"
)

var typeKinds = map[string]column.Kind{
	"boolean": column.Boolean, "bool": column.Boolean, "tinyint": column.TinyInt, "smallint": column.SmallInt,
	"int": column.Int, "integer": column.Int, "bigint": column.BigInt, "largeint": column.LargeInt,
	"float": column.Float, "double": column.Double, "real": column.Double,
	"decimal": column.Decimal, "decimalv2": column.Decimal, "decimalv3": column.Decimal, "numeric": column.Decimal,
	"date": column.Date, "datev1": column.Date, "datev2": column.Date,
	"datetime": column.DateTime, "datetimev1": column.DateTime, "datetimev2": column.DateTime, "timestamp": column.DateTime,
	"char": column.Char, "character": column.Char, "varchar": column.Varchar, "string": column.String, "text": column.String,
	"varbinary": column.Varbinary, "binary": column.Varbinary, "blob": column.Varbinary,
	"json": column.JSON, "jsonb": column.JSON, "variant": column.JSON,
	"array": column.Array, "map": column.Map, "struct": column.Struct,
}

var unsupportedTypes = words("agg_state bitmap hll ipv4 ipv6 quantile_state time")

// bareDecimalScale is the scale of DECIMAL with no parameters.
const bareDecimalScale = 9

func (p *parser) castType() column.Type {
	var t column.Type
	switch {
	case p.acceptAny("SIGNED INTEGER", "SIGNED INT", "SIGNED") != "":
		return column.Of(column.BigInt)
	case p.acceptAny("UNSIGNED INTEGER", "UNSIGNED INT", "UNSIGNED") != "":
		return column.Of(column.LargeInt)
	case (p.at("CHAR") || p.at("VARCHAR")) && !p.peek().is("("):
		p.next()
		t = column.Of(column.String)
	default:
		t = p.dataType()
	}
	if p.acceptAny("CHARACTER SET", "CHARSET") != "" {
		p.charset()
	}
	return t
}

// charset parses the name of a character set, which must be a kind of UTF-8.
func (p *parser) charset() string {
	if !strings.Contains(strings.ToLower(p.tok.text), "utf8") && !p.at("DEFAULT") {
		p.unsupported("a character set other than UTF-8")
	}
	return p.word("a character set")
}

func (p *parser) dataType() column.Type {
	pos := p.tok.pos
	t := p.uncheckedType()
	if err := t.Check(); err != nil {
		p.fail(pos, "%w", err)
	}
	return t
}

func (p *parser) uncheckedType() column.Type {
	kind, known := typeKinds[strings.ToLower(p.tok.text)]
	if unsupportedTypes.has(p.tok) {
		p.unsupported("type " + strings.ToUpper(p.tok.text))
	} else if !known {
		p.expected("a type")
	}
	p.next()
	t := column.Of(kind)
	switch {
	case kind.IsNested():
		return p.nestedType(kind)
	case kind.IsInteger():
		p.parameter(0, 255, 0) // A display width means nothing.
		p.refuse("UNSIGNED")
	case kind == column.Double:
		p.accept("PRECISION")
	case kind == column.Decimal:
		precision, scale := column.MaxPrecision, bareDecimalScale
		if p.accept("(") {
			precision, scale = p.integer(1, column.MaxPrecision), 0
			if p.accept(",") {
				scale = p.integer(0, precision)
			}
			p.closeList(")")
		}
		return column.DecimalOf(precision, scale)
	case kind == column.DateTime:
		return column.DateTimeOf(p.parameter(0, column.MaxTimeScale, 0))
	case kind == column.Char:
		t.Length = int32(p.parameter(1, column.MaxCharLength, 1))
	case kind == column.Varchar:
		p.accept("( * )")
		t.Length = int32(p.parameter(1, column.MaxValueBytes, column.MaxVarcharLength))
	case kind == column.Varbinary:
		t.Length = int32(p.parameter(1, column.MaxValueBytes, 0))
	}
	return t
}

// parameter parses a number in parentheses, or returns otherwise.
func (p *parser) parameter(low, high, otherwise int) int {
	if !p.accept("(") {
		return otherwise
	}
	n := p.integer(low, high)
	p.expect(")")
	return n
}

func (p *parser) nestedType(kind column.Kind) (t column.Type) {
	defer p.ascend(p.descend())
	p.expect("<")
	switch kind {
	case column.Array:
		t = column.ArrayOf(p.uncheckedType())
	case column.Map:
		key := p.uncheckedType()
		p.expect(",")
		t = column.MapOf(key, p.uncheckedType())
	default:
		seen := map[string]bool{}
		t = column.StructOf(shortList(p, func() column.Field {
			pos, name := p.tok.pos, p.anyName()
			if seen[strings.ToLower(name)] {
				p.fail(pos, "field %q is given twice", name)
			}
			seen[strings.ToLower(name)] = true
			p.accept(":")
			field := column.Field{Name: name, Type: p.uncheckedType()}
			p.optionalComment()
			return field
		})...)
	}
	p.expect(">")
	return t
}
