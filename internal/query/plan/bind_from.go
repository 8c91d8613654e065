package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/doric-db/doric/internal/query/expr"
	"github.com/doric-db/doric/internal/query/sql"
)

// source is a bound FROM clause, or part of one.
type source struct {
	rows    operator
	columns []namedColumn
	tables  []string
}

func (b *binder) from(from sql.TableExpr, around surroundings) (source, error) {
	switch t := from.(type) {
	case nil:
		return source{rows: oneRow{}}, nil
	case *sql.Table:
		for with := around.with; with != nil && t.Database == ""; with = with.with {
			if strings.EqualFold(with.Name, t.Name) {
				return b.derived(with.Pos, with.Query, cmp.Or(t.Alias, t.Name), with.Columns, with.surroundings)
			}
		}
		relation, err := b.catalog.Table(t)
		if err != nil {
			return source{}, err
		}
		return b.scan(t.Pos, relation, t.Database, cmp.Or(t.Alias, t.Name))
	case *sql.TableFunction:
		relation, err := b.catalog.TableFunction(t)
		if err != nil {
			return source{}, err
		}
		return b.scan(t.Pos, relation, "", t.Alias)
	case *sql.DerivedTable:
		return b.derived(t.Pos, t.Query, t.Alias, t.Columns, around)
	default:
		return b.join(from.(*sql.Join), around)
	}
}

func (b *binder) scan(pos sql.Pos, relation Relation, database, name string) (source, error) {
	s := &scan{relation: relation, first: len(b.columns)}
	if b.scans = append(b.scans, s); len(b.scans) > maxTables {
		return source{}, sql.Errorf(pos, "the query reads more than the limit of %d tables, counting each use of a WITH item", maxTables)
	}
	columns := b.number(relation.Fields(), database, name)
	b.numberParts(s, len(columns))
	if partly, ok := relation.(PartlyHidden); ok {
		for i := partly.VisibleFields(); i < len(columns); i++ {
			columns[i].hidden = true
		}
	}
	return source{rows: s, columns: columns, tables: []string{database + "." + name}}, nil
}

func (b *binder) derived(pos sql.Pos, q *sql.Query, name string, renamed []string, around surroundings) (source, error) {
	r, err := b.query(q, around)
	if err != nil {
		return source{}, err
	}
	if len(renamed) > 0 {
		if len(renamed) != len(r.names) {
			return source{}, sql.Errorf(pos, "%s names %d columns, but its query has %d", name, len(renamed), len(r.names))
		}
		r.names = renamed
	}
	r = b.computed(r)
	return source{rows: r.rows, columns: r.columns(name), tables: []string{"." + name}}, nil
}

func (b *binder) join(j *sql.Join, around surroundings) (source, error) {
	left, err := b.from(j.Left, around)
	if err != nil {
		return source{}, err
	}
	right, err := b.from(j.Right, around)
	if err != nil {
		return source{}, err
	}
	both := source{columns: slices.Concat(left.columns, right.columns), tables: slices.Concat(left.tables, right.tables)}
	for _, table := range right.tables {
		if _, name, _ := strings.Cut(table, "."); name != "" && slices.Contains(left.tables, table) {
			return source{}, sql.Errorf(j.Right.Position(), "table or alias %s appears twice: give one another alias", name)
		}
	}
	if len(both.tables) > maxJoinedTables {
		return source{}, sql.Errorf(j.Pos, "more than the limit of %d tables are joined", maxJoinedTables)
	}
	// What is called right is from here on called left.
	kept, other := left, right
	if j.Kind == sql.RightJoin || j.Kind == sql.RightSemiJoin || j.Kind == sql.RightAntiJoin {
		kept, other = right, left
	}
	joined := &joining{left: kept.rows, right: other.rows, kind: [...]JoinKind{
		sql.InnerJoin: InnerJoin, sql.LeftJoin: LeftJoin, sql.RightJoin: LeftJoin, sql.FullJoin: FullJoin,
		sql.LeftSemiJoin: SemiJoin, sql.RightSemiJoin: SemiJoin, sql.LeftAntiJoin: AntiJoin, sql.RightAntiJoin: AntiJoin,
	}[j.Kind]}
	both.rows, b.hasOuterJoin = joined, b.hasOuterJoin || joined.kind == LeftJoin || joined.kind == FullJoin
	c := &clause{binder: b, name: "ON", names: &scope{columns: both.columns, outer: around.outer}, with: around.with}
	switch {
	case j.On != nil && joined.kind == InnerJoin:
		c.rows = &both.rows
		c.filter(j.On)
	case j.On != nil:
		c.rows, c.otherSide = &joined.right, &joined.left
		joined.conditions = expr.Conjuncts(c.condition(j.On))
	case len(j.Using) > 0:
		c.using(j, joined, &both, len(left.columns))
	}
	if joined.kind == SemiJoin || joined.kind == AntiJoin {
		both.rows, both.columns = joined, kept.columns
	}
	return both, c.err
}

// using joins on the named columns, and puts one column for each pair before all the others.
func (c *clause) using(j *sql.Join, joined *joining, both *source, leftColumns int) {
	merged := result{rows: joined, names: j.Using}
	for _, name := range j.Using {
		var pair [2]*expr.Expr
		for side, columns := range [][]namedColumn{both.columns[:leftColumns], both.columns[leftColumns:]} {
			found, _, err := (&scope{columns: columns}).find(&sql.Name{Pos: j.Pos, Parts: []string{name}})
			if c.keep(j.Pos, nil, err); found == nil {
				c.fail(j.Pos, "%w %s in USING", ErrUnknownColumn, name)
				return
			}
			pair[side], found.merged = found.value, true
		}
		joined.conditions = append(joined.conditions, c.call(j.Pos, "=", pair[:]...))
		switch j.Kind {
		case sql.FullJoin:
			pair[0] = c.call(j.Pos, "coalesce", pair[:]...)
		case sql.RightJoin:
			pair[0] = pair[1]
		}
		merged.exprs = append(merged.exprs, pair[0])
	}
	merged = c.computed(merged)
	both.rows, both.columns = merged.rows, append(merged.columns(""), both.columns...)
}
