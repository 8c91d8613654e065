package upgrade

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/engine/catalog"
	"github.com/doric-db/doric/rowset"
	"github.com/doric-db/doric/rowset/alpha"
)

// tablet is an old tablet, and then the plan for it.
type tablet struct {
	root *root
	tabletKey
	dir  string // From the root; empty if it has none.
	name TableName
	err  error

	// Needed only while planning.
	header *header
	files  map[string]bool

	schema           *column.Schema
	lastColumn       column.ID // The greatest ever used.
	created          int64
	visible, pending []*oldRowset
	retired          []string // The stems of every file that the header names.
	// rewrite says that the rows must be folded now, under Doris's rule for MIN.
	rewrite bool
	report  TabletReport
}

// plan verifies the tablet and works out its rowsets. It changes no file.
func (t *tablet) plan(ctx context.Context) (err error) {
	defer func() {
		t.header, t.files = nil, nil
		for _, r := range slices.Concat(t.visible, t.pending) {
			r.Close()
		}
	}()
	if t.err != nil {
		return fmt.Errorf("its header: %w", t.err)
	}
	if err = t.listFiles(); err == nil && t.header == nil {
		t.header, err = t.readHeaderFile()
	}
	if err != nil {
		return err
	}
	if t.schema, err = t.header.schema(); err != nil {
		return err
	}
	t.created, t.lastColumn = t.header.Created, alpha.ColumnID(min(max(t.header.NextColumn, 0), math.MaxInt32)-1)
	for _, c := range t.schema.Columns {
		t.lastColumn = max(t.lastColumn, c.ID)
	}
	for _, step := range []func(context.Context) error{t.examineDeltas, t.examinePending, t.checkDefinition, t.applyConditions, t.settleKeys} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	t.summarize()
	return nil
}

func (t *tablet) examineDeltas(ctx context.Context) error {
	deltas := t.header.deltas()
	path, err := versionPath(deltas)
	if err != nil {
		return err
	}
	for _, d := range path {
		r, err := t.examine(ctx, d.prefix(t.id), d.Groups)
		if err != nil {
			return err
		}
		r.first, r.last = d.Start, d.End
		t.visible = append(t.visible, r)
	}
	for _, d := range deltas {
		t.retire(d.prefix(t.id), d.Groups)
	}
	for _, d := range t.header.Incremental {
		t.retire(incrementalDir+"/"+d.prefix(t.id), d.Groups)
	}
	return nil
}

func (t *tablet) examinePending(ctx context.Context) error {
	for _, p := range t.header.Pending {
		if p.Condition != nil {
			return fmt.Errorf("transaction %d is a DELETE that is not published yet; let Doris publish or abort it first", p.Txn)
		}
		r, err := t.examine(ctx, p.prefix(), p.groups())
		if err != nil {
			return err
		}
		r.txn = p.Txn
		t.pending = append(t.pending, r)
		t.retire(p.prefix(), p.groups())
	}
	return nil
}

// checkDefinition finds out now whether the catalog will take the table.
func (t *tablet) checkDefinition(context.Context) error {
	_, err := t.define(catalog.Env{IDs: func(int) (uint64, error) { return 1, nil }})
	return err
}

func (t *tablet) addDeletes(deletes []rowset.Deletes) {
	for i, rows := range deletes {
		t.visible[i].deletes = t.visible[i].deletes.Union(rows)
	}
}

// settleKeys makes the rows that share a key read as they did in Doris.
func (t *tablet) settleKeys(ctx context.Context) error {
	if t.schema.Model == column.UniqueKeys {
		superseded, err := rowset.Superseded(ctx, t.schema, views(t.visible))
		t.addDeletes(superseded)
		return err
	}
	// The two rules for MIN differ on a key that has both a NULL and a value, and then in how many NULLs they give.
	var mins []int
	for i, c := range t.schema.Columns {
		if c.Aggregation == column.Min && c.Nullable {
			mins = append(mins, i)
		}
	}
	if mins == nil {
		return nil
	}
	var nulls [2]int
	for i, schema := range []*column.Schema{t.schema, withLegacyMin(t.schema)} {
		err := eachBlock(ctx, rowset.Scan{Schema: schema, Columns: mins}, views(t.visible), func(block column.Block) error {
			for col := range mins {
				v, err := block.Read(col, nil)
				if err != nil {
					return err
				}
				nulls[i] += column.ComputeStats(v).Nulls
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	t.rewrite = nulls[0] != nulls[1]
	return nil
}

func withLegacyMin(schema *column.Schema) *column.Schema {
	legacy := *schema
	legacy.Columns = slices.Clone(schema.Columns)
	for i := range legacy.Columns {
		if c := &legacy.Columns[i]; c.Aggregation == column.Min {
			c.Aggregation = rowset.LegacyMin
		}
	}
	return &legacy
}

// label names the prepared transaction that a pending delta becomes.
func (t *tablet) label(r *oldRowset) string {
	return fmt.Sprintf("doris_%d_%d_%d", r.txn, t.id, t.hash)
}

func (t *tablet) summarize() {
	report := &t.report
	*report = TabletReport{ID: t.id, Name: t.name, Version: t.visible[len(t.visible)-1].last, Rowsets: len(t.visible), Rewritten: t.rewrite}
	for _, r := range t.visible {
		report.Rows, report.Deleted = report.Rows+r.meta.Rows(), report.Deleted+r.deletes.Union(r.meta.Markers).Count()
	}
	for _, r := range slices.Concat(t.visible, t.pending) {
		report.Files, report.Bytes = report.Files+len(r.stems), report.Bytes+r.meta.Bytes()
	}
	for _, r := range t.pending {
		report.Prepared = append(report.Prepared, t.label(r))
	}
	declared, _ := t.header.schema() // It has succeeded once.
	for i, c := range t.schema.Columns {
		if old := declared.Columns[i]; !old.Type.Equal(c.Type) || old.Nullable != c.Nullable {
			report.Widened = append(report.Widened, c)
		}
	}
}
