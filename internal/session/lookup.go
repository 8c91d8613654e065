package session

import (
	"slices"
	"strings"
	"sync/atomic"

	"github.com/maypok86/otter/v2"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/engine/catalog"
	"github.com/doric-db/doric/internal/query/expr"
	"github.com/doric-db/doric/internal/query/plan"
	"github.com/doric-db/doric/internal/query/sql"
)

// lookUp answers SELECT columns FROM t WHERE key = value on a unique table
// without planning it, and reports whether it did. It leaves every fault in a
// query for the planner to explain.
func (x *statement) lookUp(q *sql.Query) (done bool, _ error) {
	s, from := lookupShape(q)
	if s == nil {
		return false, nil
	}
	table, err := x.storedTable(from.TableName)
	if err != nil || table.Definition().Schema.Model != column.UniqueKeys {
		return false, nil
	}
	snapshot, err := table.Snapshot()
	if err != nil {
		return true, err
	}
	defer snapshot.Release()
	key := x.fullKey(snapshot.Definition().Schema, from, s.Where)
	if key == nil {
		return false, nil
	}
	p := x.session.service.lookups.get(snapshot.Definition(), from, s.Items)
	if p == nil {
		return false, nil
	}
	if x.Engine.HasResources() { // Only a lookup that may wait for S3 is worth a timer.
		x.limitQueryTime()
	}
	row := x.session.found.emptyFor(p)
	if _, err := snapshot.Get(x.ctx, key, p.columns, row); err != nil {
		return true, err
	}
	if err := x.begin(&p.header); err != nil {
		return true, err
	}
	return true, x.write(row)
}

// lookupShape returns the parts of a query that only picks and filters one table's rows, or nil.
func lookupShape(q *sql.Query) (*sql.Select, *sql.Table) {
	s, ok := q.Body.(*sql.Select)
	if !ok || q.With != nil || q.OrderBy != nil || q.Offset != nil || q.Outfile != nil ||
		s.Where == nil || s.GroupBy != nil || s.Having != nil || s.Qualify != nil {
		return nil, nil
	}
	if limit, ok := q.Limit.(*sql.Literal); q.Limit != nil && (!ok || limit.Text[0] == '0' || len(limit.Text) > 9) {
		return nil, nil
	}
	from, ok := s.From.(*sql.Table)
	if !ok || from.Partitions != nil || from.Tablets != nil {
		return nil, nil
	}
	return s, from
}

func qualifierOf(t *sql.Table) string {
	if t.Alias != "" {
		return t.Alias
	}
	return t.Name
}

// fullKey returns the key, if a condition is nothing but one value for each key
// column. The binder reads the condition, so it means what it does in a scan.
func (x *statement) fullKey(schema *column.Schema, from *sql.Table, where sql.Expr) []column.Value {
	row := plan.Row{Table: qualifierOf(from), Fields: fieldsOf(schema.Columns[:schema.Keys]), Env: &x.env, Session: x}
	condition, err := row.BindCondition(where)
	if err != nil {
		return nil
	}
	conjuncts := expr.Conjuncts(condition)
	if len(conjuncts) != schema.Keys {
		return nil
	}
	key := slices.Repeat([]column.Value{{Null: true}}, schema.Keys)
	for _, conjunct := range conjuncts {
		p, ok := expr.Predicate(conjunct)
		points, listed := p.Points()
		if !ok || !listed || len(points) != 1 || p.Nulls || p.Low.Open || p.High.Open || !key[p.Column].Null {
			return nil
		}
		key[p.Column] = points[0]
	}
	return key
}

// projection is a select list resolved against one version of a schema.
type projection struct {
	columns []int
	header  Header
}

type projectionKey struct {
	table     uint64
	version   uint32
	name      string // A table keeps its ID and version when it is renamed.
	qualifier string
	items     string
}

// lookupCache keeps projections, so that a wide table costs no more to look up in than its values do.
type lookupCache struct {
	capacity     func() int
	projections  *otter.Cache[projectionKey, *projection]
	hits, misses atomic.Int64
}

func (c *lookupCache) init(capacity func() int) {
	c.capacity = capacity
	c.projections = otter.Must(&otter.Options[projectionKey, *projection]{
		MaximumSize: max(capacity(), 1), Executor: func(work func()) { work() },
	})
}

func (c *lookupCache) size() int64 { return int64(c.projections.EstimatedSize()) }

// get returns nil unless the items are all plain columns of t.
func (c *lookupCache) get(t *catalog.Table, from *sql.Table, items []sql.SelectItem) *projection {
	key := projectionKey{t.ID, t.Schema.Version, t.Name, qualifierOf(from), spell(items)}
	capacity := c.capacity()
	if p, ok := c.projections.GetIfPresent(key); ok && capacity > 0 {
		c.hits.Add(1)
		return p
	}
	p := project(t, key.qualifier, items)
	if p != nil {
		c.misses.Add(1)
		c.projections.SetMaximum(uint64(capacity))
		c.projections.Set(key, p)
	}
	return p
}

// spell returns text that differs for different select lists.
func spell(items []sql.SelectItem) string {
	var b strings.Builder
	for _, item := range items {
		b.WriteString(item.Text)
		b.WriteByte(0) // No name holds one.
		b.WriteString(item.Alias)
		b.WriteByte(0)
	}
	return b.String()
}

func project(t *catalog.Table, qualifier string, items []sql.SelectItem) *projection {
	p := &projection{}
	add := func(position int, name string) {
		p.columns = append(p.columns, position)
		p.header.Fields = append(p.header.Fields, column.Field{Name: name, Type: t.Schema.Columns[position].Type})
		p.header.Origins = append(p.header.Origins, originOf(t, position))
	}
	isOurs := func(parts []string) bool { return len(parts) == 0 || len(parts) == 1 && parts[0] == qualifier }
	for _, item := range items {
		switch e := item.Expr.(type) {
		case *sql.Star:
			if !isOurs(e.Qualifier) || e.Except != nil || len(p.columns) > column.MaxColumns {
				return nil
			}
			for i, c := range t.Schema.Visible() {
				add(i, c.Name)
			}
		case *sql.Name:
			last := len(e.Parts) - 1
			position := t.Schema.Index(e.Parts[last])
			if !isOurs(e.Parts[:last]) || position < 0 || len(p.columns) > column.MaxColumns {
				return nil
			}
			add(position, item.Name())
		default:
			return nil
		}
	}
	return p
}

// foundRow is the batch of a session's last lookup, kept for the next.
type foundRow struct {
	projection *projection
	batch      *column.Batch
}

func (f *foundRow) emptyFor(p *projection) *column.Batch {
	if f.projection != p {
		f.projection, f.batch = p, newBatch(p.header.Fields)
	}
	f.batch.Reset()
	return f.batch
}
