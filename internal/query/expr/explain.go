package expr

import (
	"strconv"
	"strings"

	"github.com/doric-db/doric/column"
)

// String returns e as SQL, for EXPLAIN and error messages.
func (e *Expr) String() string {
	switch {
	case e.Form == ConstantForm:
		return constantText(e.Value)
	case e.Form == CallForm:
		return e.callText()
	case e.Name == "":
		return "#" + strconv.Itoa(e.Column)
	default:
		return e.Name
	}
}

func constantText(v *column.Vector) string {
	if v.IsNull(0) {
		return "NULL"
	}
	printed := string(column.AppendText(nil, v, 0))
	switch kind := v.Type.Kind; {
	case kind == column.Boolean:
		return strings.ToUpper(strconv.FormatBool(v.Ints[0] != 0))
	case kind.IsNumber() || kind.IsNested():
		return printed
	default:
		return "'" + strings.NewReplacer(`'`, `''`, `\`, `\\`, "\n", `\n`).Replace(printed) + "'"
	}
}

func (e *Expr) callText() string {
	args := make([]string, len(e.Args))
	for i, arg := range e.Args {
		args[i] = arg.String()
		if e.isOperator() && arg.isOperator() && (arg.IsCall("or") || arg.IsCall("and") || !e.IsCall("and") && !e.IsCall("or")) {
			args[i] = "(" + args[i] + ")"
		}
	}
	keyword := strings.ToUpper(e.Name)
	switch e.Name {
	case "cast", "try_cast":
		return keyword + "(" + args[0] + " AS " + e.Type.String() + ")"
	case "is null", "is not null":
		return args[0] + " " + keyword
	case "in", "not in":
		return args[0] + " " + keyword + " (" + strings.Join(args[1:], ", ") + ")"
	case "not":
		return "NOT " + args[0]
	case "case":
		var b strings.Builder
		for ; len(args) > 1; args = args[2:] {
			b.WriteString(" WHEN " + args[0] + " THEN " + args[1])
		}
		return "CASE" + b.String() + " ELSE " + args[0] + " END"
	}
	if e.isOperator() {
		return strings.Join(args, " "+keyword+" ")
	}
	return e.Name + "(" + strings.Join(args, ", ") + ")"
}

func (e *Expr) isOperator() bool {
	if e.Form != CallForm {
		return false
	}
	switch strings.TrimPrefix(e.Name, "not ") {
	case "and", "or", "xor", "not", "in", "is null", "is not null", "regexp", "div", "is distinct from":
		return true
	case "like":
		return len(e.Args) == 2
	default:
		return e.Name[0] < 'a' || e.Name[0] > 'z'
	}
}
