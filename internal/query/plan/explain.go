package plan

import (
	"fmt"
	"strings"

	"github.com/doric-db/doric/internal/query/expr"
)

// Explain returns a plan as lines of text, each node above its inputs. If
// annotate is not nil, the lines that it returns for a node are added under it.
func Explain(root Node, annotate func(Node) []string) []string {
	var lines []string
	var visit func(n Node, indent string)
	visit = func(n Node, indent string) {
		title, details := n.describe()
		if annotate != nil {
			details = append(details, annotate(n)...)
		}
		lines = append(lines, indent+title)
		for _, detail := range details {
			lines = append(lines, indent+"  | "+detail)
		}
		for _, input := range n.Inputs() {
			visit(input, indent+"  ")
		}
	}
	visit(root, "")
	return lines
}

func commaList[T fmt.Stringer](items []T) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = item.String()
	}
	return strings.Join(texts, ", ")
}

// labelledList returns one line of detail, or none if there is no item.
func labelledList[T fmt.Stringer](label string, items []T) []string {
	if len(items) == 0 {
		return nil
	}
	return []string{label + ": " + commaList(items)}
}

func conjunctLines(conjuncts []*expr.Expr) (lines []string) {
	for _, c := range conjuncts {
		lines = append(lines, "where: "+c.String())
	}
	return lines
}

func (k SortKey) String() string {
	text := k.Expr.String()
	if k.Descending {
		text += " DESC"
	}
	switch {
	case k.NullsLast == k.Descending:
		return text
	case k.NullsLast:
		return text + " NULLS LAST"
	default:
		return text + " NULLS FIRST"
	}
}

func (k JoinKind) String() string {
	return [...]string{"inner", "left", "right", "full", "semi", "anti", "right semi", "right anti", "not in", "mark"}[k]
}

func (n *Scan) describe() (string, []string) {
	names := make([]string, len(n.Columns))
	for c := range names {
		names[c] = n.ColumnName(c)
	}
	return fmt.Sprintf("Scan %s (%s)", n.Relation.Name(), strings.Join(names, ", ")), conjunctLines(n.Conjuncts)
}

func (n *Limit) describe() (string, []string) {
	title := "Limit"
	if n.Count != NoLimit {
		title += fmt.Sprint(" ", n.Count)
	}
	if n.Offset > 0 {
		title += fmt.Sprint(" offset ", n.Offset)
	}
	return title, nil
}

func (n *Join) describe() (string, []string) {
	var details []string
	for i, left := range n.LeftKeys {
		details = append(details, fmt.Sprintf("on: %s = %s", left, n.RightKeys[i]))
	}
	return "Join " + n.Kind.String(), append(details, conjunctLines(n.Residual)...)
}

func (n *Aggregate) describe() (string, []string) {
	return strings.TrimSpace("Aggregate " + commaList(n.Calls)), labelledList("group by", n.Keys)
}

func (n *Window) describe() (string, []string) {
	return "Window " + commaList(n.Calls), append(labelledList("partition by", n.Partition), labelledList("order by", n.Order)...)
}

func (n *Values) describe() (string, []string)  { return fmt.Sprintf("Values (%d)", n.Rows.Rows), nil }
func (n *Filter) describe() (string, []string)  { return "Filter", conjunctLines(n.Conjuncts) }
func (n *Project) describe() (string, []string) { return "Project " + commaList(n.Exprs), nil }
func (n *Sort) describe() (string, []string)    { return "Sort " + commaList(n.Keys), nil }
func (*SingleRow) describe() (string, []string) { return "Single row", nil }
func (*Union) describe() (string, []string)     { return "Union", nil }
