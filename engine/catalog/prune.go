package catalog

import (
	"slices"

	"github.com/doric-db/doric/column"
)

// maxHashes bounds the tuples that bucket pruning works out; more would leave few buckets unread.
const maxHashes = 4096

// Pruner says which tablets may hold rows that satisfy some predicates.
type Pruner struct {
	table  *Table
	tests  [][]*column.Predicate // For each partition column.
	hashes []uint64
	hashed bool // Whether hashes lists all that can match.
}

// Prune takes predicates on the columns at the listed positions of the schema.
func (t *Table) Prune(columns []int, predicates []column.ColumnPredicate) Pruner {
	on := func(position int) (found []*column.Predicate) {
		for i := range predicates {
			if columns[predicates[i].Column] == position {
				found = append(found, &predicates[i].Predicate)
			}
		}
		return found
	}
	p := Pruner{table: t, hashes: []uint64{0}, hashed: len(t.bucketColumns) > 0}
	for _, position := range t.partitionColumns {
		p.tests = append(p.tests, on(position))
	}
	for _, position := range t.bucketColumns {
		values, ok := fewestPoints(on(position))
		if p.hashed = ok && len(values)*len(p.hashes) <= maxHashes; !p.hashed {
			break
		}
		var longer []uint64
		for _, x := range values {
			hash := x.Hash(t.Schema.Columns[position].Type.Layout())
			for _, first := range p.hashes {
				longer = append(longer, column.CombineHashes(first, hash))
			}
		}
		p.hashes = longer
	}
	return p
}

func fewestPoints(predicates []*column.Predicate) (fewest []column.Value, found bool) {
	for _, p := range predicates {
		values, ok := p.Points()
		if p.Nulls {
			values = append(slices.Clip(values), column.Value{Null: true})
		}
		if ok && (!found || len(values) < len(fewest)) {
			fewest, found = values, true
		}
	}
	return fewest, found
}

// AppendBuckets appends the buckets of a partition that may hold a match, in order.
func (p *Pruner) AppendBuckets(dst []int, partition *Partition) []int {
	if !p.mayMatch(partition) {
		return dst
	}
	if !p.hashed {
		for bucket := range partition.Buckets {
			dst = append(dst, bucket)
		}
		return dst
	}
	start := len(dst)
	for _, hash := range p.hashes {
		dst = append(dst, partition.Bucket(hash))
	}
	slices.Sort(dst[start:])
	return dst[:start+len(slices.Compact(dst[start:]))]
}

func (p *Pruner) mayMatch(partition *Partition) bool {
	switch p.table.Partitioning.Kind {
	case ByList:
		return slices.ContainsFunc(partition.tuples, p.matches)
	case ByRange:
		return !slices.ContainsFunc(p.tests[0], func(test *column.Predicate) bool { return !p.reaches(test, partition) })
	default:
		return true
	}
}

func (p *Pruner) matches(tuple []column.Value) bool {
	for i, x := range tuple {
		for _, test := range p.tests[i] {
			if !test.Matches(x) {
				return false
			}
		}
	}
	return true
}

// reaches reports whether a test of the first partition column may hold within a range.
func (p *Pruner) reaches(test *column.Predicate, partition *Partition) bool {
	low, high := partition.tuples[0], partition.tuples[1]
	if test.Nulls && (len(low) == 0 || low[0].Null) {
		return true
	}
	// With more columns, rows may equal the high bound in the first.
	inside := column.Predicate{}
	if len(low) > 0 && !low[0].Null {
		inside.Low = column.Bound{Value: low[0], Set: true}
	}
	if len(high) > 0 {
		inside.High = column.Bound{Value: high[0], Set: true, Open: len(partition.High) == 1}
	}
	if values, ok := test.Points(); ok {
		return slices.ContainsFunc(values, inside.Matches)
	}
	return test.Negate || !apart(test.High, inside.Low) && !apart(inside.High, test.Low)
}

// apart reports whether no value is both under high and over low.
func apart(high, low column.Bound) bool {
	if !high.Set || !low.Set {
		return false
	}
	c := high.Value.Compare(low.Value)
	return c < 0 || c == 0 && (high.Open || low.Open)
}
