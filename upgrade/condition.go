package upgrade

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/rowset"
	"github.com/doric-db/doric/rowset/alpha"
)

var termPattern = regexp.MustCompile(`(?s)^(\w+)(?:\s*(=|!=|<<|>>|<=|>=|\*=)\s*(.*)|\s+(?i:IS\s+(NOT\s+)?NULL)\s*)$`)

// parseTerm reads one term of a delete condition, such as "k1<<5". The predicate
// is in the type in which the files hold the column.
func parseTerm(schema *column.Schema, term string) (p column.ColumnPredicate, err error) {
	parts := termPattern.FindStringSubmatch(term)
	if parts == nil {
		return p, fmt.Errorf("cannot read the delete condition %q", term)
	}
	operator, text := parts[2], parts[3]
	if p.Column = schema.Index(parts[1]); p.Column < 0 {
		return p, fmt.Errorf("the delete condition %q names no column", term)
	}
	if operator == "" {
		p.Negate, p.Nulls = parts[4] == "", parts[4] == ""
		return p, nil
	}
	v, err := column.ParseValue(schema.Columns[p.Column].Type, []byte(text), column.ConvertOptions{})
	if err != nil {
		return p, fmt.Errorf("delete condition %q: %w", term, err)
	}
	bound := column.Bound{Value: v.Value(0), Set: true, Open: operator == "<<" || operator == ">>"}
	if !strings.HasPrefix(operator, "<") {
		p.Low = bound
	}
	if !strings.HasPrefix(operator, ">") {
		p.High = bound
	}
	p.Negate = operator == "!="
	return p, nil
}

// asStored returns the tablet's schema with the types that its files have, which admit any value of a condition.
func (t *tablet) asStored() *column.Schema {
	stored := &column.Schema{Keys: t.schema.Keys, Columns: append([]column.Column{}, t.schema.Columns...)}
	for i, old := range t.header.Columns {
		stored.Columns[i].Type, _ = alpha.TypeOf(old.Type)
		stored.Columns[i].Aggregation = column.NoAggregation
	}
	return stored
}

// applyConditions deletes the rows that the header's conditions match. One covers the deltas that end by its version.
func (t *tablet) applyConditions(ctx context.Context) error {
	schema := t.asStored()
	for _, c := range t.header.Conditions {
		covered := 0
		for covered < len(t.visible) && t.visible[covered].last <= c.Version {
			covered++
		}
		if covered == 0 || len(c.Terms) == 0 || c.Version > t.visible[len(t.visible)-1].last {
			continue
		}
		scan := rowset.Scan{Schema: schema}
		for i, term := range c.Terms {
			p, err := parseTerm(schema, term)
			if err != nil {
				return err
			}
			scan.Columns, p.Column = append(scan.Columns, p.Column), i
			scan.Hints = append(scan.Hints, p)
		}
		matched := make([]rowset.Deletes, covered)
		err := eachBlock(ctx, scan, views(t.visible[:covered]), func(block column.Block) error {
			mask, place := column.Mask(nil).Fill(block.Rows()), rowset.Locate(block)
			for i := range scan.Hints {
				if err := block.Filter(i, &scan.Hints[i].Predicate, mask); err != nil {
					return err
				}
			}
			rows := mask.AppendRows(nil)
			for i := range rows {
				rows[i] += place.FirstRow
			}
			matched[place.View].Add(place.Segment, rows...)
			return nil
		})
		if err != nil {
			return err
		}
		t.addDeletes(matched)
	}
	return nil
}

func eachBlock(ctx context.Context, scan rowset.Scan, views []rowset.View, f func(column.Block) error) error {
	source, err := rowset.NewSource(scan, [][]rowset.View{views})
	if err != nil {
		return err
	}
	return column.EachBlock(ctx, source, 0, source.Morsels(), f)
}
