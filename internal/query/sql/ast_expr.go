package sql

import "github.com/doric-db/doric/column"

// Expr is an expression: a pointer to one of the types in this file.
//
// Special syntax for what is only a function arrives as a Call:
//
//	[a, b]  {k: v}  {a, b}         array(a, b)  map(k, v)  struct(a, b)
//	a [NOT] LIKE b [ESCAPE c]      like(a, b[, c]), under Not if negated
//	a [NOT] REGEXP b, RLIKE        regexp(a, b)
//	a[i]                           element_at(a, i)
//	f(x).name                      struct_element(f(x), 'name')
//	a -> p, a ->> p                json_extract(a, p), json_extract_string(a, p)
//	EXTRACT(unit FROM x)           year(x), month(x), ... dayofweek(x), dayofyear(x)
//	SUBSTRING(s FROM a FOR b)      substring(s, a, b)
//	POSITION(a IN b)               locate(a, b)
//	TRIM(LEADING c FROM s)         ltrim(s, c); likewise rtrim and trim
//	TIMESTAMPDIFF(unit, a, b)      timestampdiff('unit', a, b)
//	TIMESTAMPADD(unit, n, x)       date_add(x, INTERVAL n unit)
//	CURRENT_DATE and the like      current_date()
//	GROUP_CONCAT(x SEPARATOR s)    group_concat(x, s)
//
// DATE 's' and TIMESTAMP 's' arrive as a Cast of a string. Parentheses, unary
// plus and COLLATE leave no node.
type Expr interface {
	Position() Pos
	expr()
}

// LiteralKind says how a literal was written.
type LiteralKind uint8

// The kinds of literal.
const (
	NullLiteral    LiteralKind = iota
	BoolLiteral                // Text is "1" or "0".
	IntegerLiteral             // Digits, as many as were written, perhaps after "-".
	DecimalLiteral             // With a point.
	FloatLiteral               // With an exponent.
	StringLiteral              // Text has its escapes resolved.
	BinaryLiteral              // x'00ff', 0x00ff, _binary'..', or a string that is not UTF-8: Text is the bytes.
)

// Literal is a constant. A minus sign before a number is part of it.
type Literal struct {
	Pos
	Kind LiteralKind
	Text string
}

// Name is a column, perhaps after its table and database, perhaps before struct fields.
type Name struct {
	Pos
	Parts []string
}

// Star is * or t.* in a select list. COUNT(*) is a Call with Star set instead.
type Star struct {
	Pos
	Qualifier []string
	Except    []string
}

// Param is a "?". They are numbered from 0 in the order written.
type Param struct {
	Pos
	Index int
}

// Scope says whose variable is meant.
type Scope uint8

// The scopes.
const (
	SessionScope Scope = iota // @@name, @@session.name
	GlobalScope               // @@global.name
	UserScope                 // @name
)

// Variable is a system or user variable. Name is in lower case.
type Variable struct {
	Pos
	Scope Scope
	Name  string
}

// Op is an operator, spelt as in SQL.
type Op string

// The operators. "!=" is NotEqual, "&&" And, "||" Or, "!" Not and MOD Modulo.
const (
	Not           Op = "NOT"
	BitNot        Op = "~"
	And           Op = "AND"
	Or            Op = "OR"
	Xor           Op = "XOR"
	Equal         Op = "="
	NullSafeEqual Op = "<=>"
	NotEqual      Op = "<>"
	Less          Op = "<"
	LessEqual     Op = "<="
	Greater       Op = ">"
	GreaterEqual  Op = ">="
	Plus          Op = "+"
	Minus         Op = "-"
	Times         Op = "*"
	Divide        Op = "/"
	IntDivide     Op = "DIV"
	Modulo        Op = "%"
	BitAnd        Op = "&"
	BitOr         Op = "|"
	BitXor        Op = "^"
	ShiftLeft     Op = "<<"
	ShiftRight    Op = ">>"
)

// Unary is Not, Minus or BitNot applied to X.
type Unary struct {
	Pos
	Op Op
	X  Expr
}

// Binary is a comparison, arithmetic or Xor. IS [NOT] DISTINCT FROM, IS [NOT] TRUE
// and IS [NOT] FALSE arrive in terms of NullSafeEqual.
type Binary struct {
	Pos
	Op          Op
	Left, Right Expr
}

// Logical is two or more terms joined by And, or by Or.
type Logical struct {
	Pos
	Op    Op
	Terms []Expr
}

// IsNull is X IS [NOT] NULL.
type IsNull struct {
	Pos
	X   Expr
	Not bool
}

// Between is X [NOT] BETWEEN Low AND High.
type Between struct {
	Pos
	X, Low, High Expr
	Not          bool
}

// In is X [NOT] IN (List), or (Query) if that is not nil.
type In struct {
	Pos
	X     Expr
	List  []Expr
	Query *Query
	Not   bool
}

// Exists is EXISTS (Query).
type Exists struct {
	Pos
	Query *Query
}

// Subquery is a query used as one value.
type Subquery struct {
	Pos
	Query *Query
}

// Tuple is two or more expressions in parentheses.
type Tuple struct {
	Pos
	Items []Expr
}

// Case is CASE [Operand] WHEN .. THEN .. [ELSE ..] END.
type Case struct {
	Pos
	Operand Expr // May be nil.
	Whens   []When
	Else    Expr // May be nil.
}

// When is one arm of a Case.
type When struct{ Condition, Result Expr }

// Cast is CAST(X AS Type), CONVERT(X, Type) or TRY_CAST. CHAR and VARCHAR
// with no length are STRING here; SIGNED is BIGINT and UNSIGNED is LARGEINT.
type Cast struct {
	Pos
	X    Expr
	Type column.Type
	Try  bool
}

// Interval is INTERVAL Value Unit: an operand of Plus or Minus, or an argument.
type Interval struct {
	Pos
	Value Expr
	Unit  string // year, quarter, month, week, day, hour, minute, second, millisecond or microsecond.
}

// Call is a scalar, aggregate or window function. Name is in lower case.
type Call struct {
	Pos
	Name     string
	Args     []Expr
	Star     bool        // COUNT(*).
	Distinct bool        // f(DISTINCT ..).
	OrderBy  []OrderItem // f(.. ORDER BY ..).
	Over     *Window     // A named window is already looked up.
}

// Window is the OVER clause of a Call.
type Window struct {
	PartitionBy []Expr
	OrderBy     []OrderItem
	Frame       *Frame // May be nil.
}

// Frame is ROWS or RANGE BETWEEN Start AND End.
type Frame struct {
	Rows       bool
	Start, End FrameBound
}

// BoundKind is where a frame starts or ends. The kinds are in the order of the rows.
type BoundKind uint8

// The kinds of bound.
const (
	UnboundedPreceding BoundKind = iota
	Preceding
	CurrentRow
	Following
	UnboundedFollowing
)

// FrameBound is one end of a Frame.
type FrameBound struct {
	Kind   BoundKind
	Offset Expr // For Preceding and Following.
}

// Default is the word DEFAULT as a value of INSERT or SET.
type Default struct{ Pos }

func (*Literal) expr()  {}
func (*Name) expr()     {}
func (*Star) expr()     {}
func (*Param) expr()    {}
func (*Variable) expr() {}
func (*Unary) expr()    {}
func (*Binary) expr()   {}
func (*Logical) expr()  {}
func (*IsNull) expr()   {}
func (*Between) expr()  {}
func (*In) expr()       {}
func (*Exists) expr()   {}
func (*Subquery) expr() {}
func (*Tuple) expr()    {}
func (*Case) expr()     {}
func (*Cast) expr()     {}
func (*Interval) expr() {}
func (*Call) expr()     {}
func (*Default) expr()  {}
