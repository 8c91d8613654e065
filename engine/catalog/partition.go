package catalog

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"sort"
	"strconv"
	"strings"
	"time"

	"github.com/doric-db/doric/column"
)

// maxKey stands for MAXVALUE: the key of every value starts with a lesser byte.
const maxKey = 0xff

// listEntry is one tuple of a list partition.
type listEntry struct {
	key       []byte
	partition int
}

func (t *Table) partitionType(i int) column.Type {
	return t.Schema.Columns[t.partitionColumns[i]].Type
}

// canonical returns the form in which partition names are compared. Letter case
// matters only in automatic lists, whose names spell values that may differ in nothing else.
func (t *Table) canonical(name string) string {
	if t.Partitioning.Auto && t.Partitioning.Kind == ByList {
		return name
	}
	return strings.ToLower(name)
}

// partitionIndex returns the position of the partition with the given name.
func (t *Table) partitionIndex(name string) (int, error) {
	wanted := t.canonical(name)
	at := slices.IndexFunc(t.Partitions, func(p *Partition) bool { return t.canonical(p.Name) == wanted })
	if at < 0 {
		return 0, fmt.Errorf("unknown partition %s in table %s", name, t.Name)
	}
	return at, nil
}

// parsePartition reads a spec's values. It does not compare them with other partitions'.
func (t *Table) parsePartition(spec PartitionSpec) (*Partition, error) {
	p := &Partition{PartitionSpec: spec}
	tuples := spec.Values
	switch kind := t.Partitioning.Kind; {
	case kind == ByRange && (len(spec.High) == 0 || len(spec.Values) > 0):
		return nil, fmt.Errorf("partition %s: a range partition takes VALUES LESS THAN or VALUES [low, high)", spec.Name)
	case kind == ByList && (len(spec.High)+len(spec.Low) > 0 || len(spec.Values) == 0):
		return nil, fmt.Errorf("partition %s: a list partition takes VALUES IN", spec.Name)
	case kind == ByRange:
		tuples = [][]Literal{spec.Low, spec.High}
	}
	for _, tuple := range tuples {
		values, key, err := t.parseTuple(tuple)
		if err != nil {
			return nil, fmt.Errorf("partition %s: %w", spec.Name, err)
		}
		p.tuples, p.keys = append(p.tuples, values), append(p.keys, key)
	}
	if t.Partitioning.Kind == ByRange {
		p.low, p.high, p.keys = p.keys[0], p.keys[1], nil
	}
	return p, nil
}

// parseTuple returns the values before any MAXVALUE, and the key of the whole.
func (t *Table) parseTuple(tuple []Literal) (values []column.Value, key []byte, err error) {
	list := t.Partitioning.Kind == ByList
	if n := len(t.partitionColumns); len(tuple) > n || list && len(tuple) < n {
		return nil, nil, fmt.Errorf("%d values for %d partition columns", len(tuple), n)
	}
	for i, literal := range tuple {
		v := column.VectorOf(t.partitionType(i), column.Value{Null: true})
		switch {
		case literal.Max && list:
			return nil, nil, errors.New("MAXVALUE cannot be listed")
		case literal.Max:
			return values, append(key, maxKey), nil
		case !literal.Null:
			if v, err = parse(v.Type, literal.Text); err != nil {
				return nil, nil, err
			}
		}
		values, key = append(values, v.Value(0).Clone()), column.AppendKey(key, v, 0, column.Order{})
	}
	return values, key, nil
}

// rangeAbove returns the position of the first range that ends after key.
func (t *Table) rangeAbove(key []byte) int {
	return sort.Search(len(t.Partitions), func(i int) bool { return bytes.Compare(t.Partitions[i].high, key) > 0 })
}

func (t *Table) overlapping(p *Partition) *Partition {
	if at := t.rangeAbove(p.low); at < len(t.Partitions) && bytes.Compare(t.Partitions[at].low, p.high) < 0 {
		return t.Partitions[at]
	}
	return nil
}

// indexLists sorts the tuples of all list partitions, and checks that none is in two.
func (t *Table) indexLists() error {
	t.listed = nil
	for i, p := range t.Partitions {
		for _, key := range p.keys {
			t.listed = append(t.listed, listEntry{key, i})
		}
	}
	slices.SortFunc(t.listed, func(a, b listEntry) int { return bytes.Compare(a.key, b.key) })
	for i := 1; i < len(t.listed); i++ {
		if a, b := t.listed[i-1], t.listed[i]; bytes.Equal(a.key, b.key) {
			return fmt.Errorf("partitions %s and %s list the same value", t.Partitions[a.partition].Name, t.Partitions[b.partition].Name)
		}
	}
	return nil
}

func (a *alteration) named(name string) bool {
	if a.names == nil {
		a.names = make(map[string]bool, len(a.Partitions))
		for _, p := range a.Partitions {
			a.names[a.canonical(p.Name)] = true
		}
	}
	return a.names[a.canonical(name)]
}

// insert gives p its IDs and its place.
func (a *alteration) insert(p *Partition) (err error) {
	if p.Buckets == 0 {
		p.Buckets = a.Distribution.Buckets
	}
	if err := errors.Join(CheckName("partition", p.Name), checkBuckets(p.Buckets)); err != nil {
		return err
	}
	if a.named(p.Name) {
		return fmt.Errorf("duplicate partition name %s", p.Name)
	}
	if len(a.Partitions) >= MaxPartitions {
		return fmt.Errorf("table %s would have more than %d partitions", a.Name, MaxPartitions)
	}
	at := len(a.Partitions)
	if a.Partitioning.Kind == ByRange {
		if bytes.Compare(p.low, p.high) >= 0 {
			return fmt.Errorf("partition %s: the range is empty", p.Name)
		}
		if other := a.overlapping(p); other != nil {
			return fmt.Errorf("partition %s overlaps partition %s", p.Name, other.Name)
		}
		at = a.rangeAbove(p.low)
	}
	if p.ID, err = a.env.IDs(1 + p.Buckets); err != nil {
		return err
	}
	a.Partitions, a.names[a.canonical(p.Name)] = slices.Insert(a.Partitions, at, p), true
	return nil
}

func (a *alteration) needPartitions() error {
	if a.Partitioning.Kind == Unpartitioned {
		return fmt.Errorf("table %s is not partitioned", a.Name)
	}
	return nil
}

func (c AddPartition) apply(a *alteration) error {
	if err := a.needPartitions(); err != nil || c.IfNotExists && a.named(c.Spec.Name) {
		return err
	}
	p, err := a.parsePartition(c.Spec)
	if err != nil {
		return err
	}
	if c.Spec.Interval != 0 {
		return a.addSeries(p)
	}
	if a.Partitioning.Kind == ByRange && len(p.Low) == 0 {
		if at := a.rangeAbove(p.high); at > 0 && !bytes.Equal(a.Partitions[at-1].high, p.high) {
			below := a.Partitions[at-1]
			p.Low, p.low, p.tuples[0] = below.High, below.high, below.tuples[1]
		}
	}
	return a.insert(p)
}

// addSeries cuts the range of whole into steps.
func (a *alteration) addSeries(whole *Partition) error {
	typ, step := a.partitionType(0), whole.Interval
	if a.Partitioning.Kind != ByRange || len(a.partitionColumns) != 1 || !typ.Kind.IsTime() && !typ.Kind.IsInteger() || typ.Kind == column.LargeInt {
		return errors.New("FROM .. TO .. INTERVAL needs a range on one date column, or an integer one up to BIGINT")
	}
	ends := slices.Concat(whole.tuples...)
	if len(ends) != 2 || ends[0].Null || ends[1].Null || ends[0].Int >= ends[1].Int || step < 0 {
		return errors.New("FROM must be below TO, and INTERVAL above 0")
	}
	if typ.Kind.IsTime() {
		return a.addTimeSeries(timeOf(typ, ends[0]), timeOf(typ, ends[1]), whole)
	}
	if whole.Unit != "" {
		return errors.New("the INTERVAL of an integer column has no unit")
	}
	for low, end := ends[0].Int, ends[1].Int; low < end; {
		high := low + int64(min(uint64(step), uint64(end-low)))
		from, to := strconv.FormatInt(low, 10), strconv.FormatInt(high, 10)
		spec := PartitionSpec{Name: "p_" + from + "_" + to, Low: []Literal{{Text: from}}, High: []Literal{{Text: to}}, Buckets: whole.Buckets}
		if err := (AddPartition{Spec: spec}).apply(a); err != nil {
			return err
		}
		low = high
	}
	return nil
}

func (a *alteration) addTimeSeries(from, end time.Time, whole *Partition) error {
	u := day
	if whole.Unit != "" {
		u = unit(strings.ToLower(whole.Unit))
	}
	if err := u.check(a.partitionType(0)); err != nil {
		return err
	}
	step := int(min(whole.Interval, -farPast))
	for low := from; low.Before(end); {
		high := u.add(u.floor(low), step)
		if high.After(end) {
			high = end
		}
		p, err := a.timePartition("p_"+u.label(low), low, high)
		if err != nil {
			return err
		}
		p.Buckets, low = whole.Buckets, high
		if err := a.insert(p); err != nil {
			return err
		}
	}
	return nil
}

func (c DropPartition) apply(a *alteration) error {
	if err := a.needPartitions(); err != nil {
		return err
	}
	at, err := a.partitionIndex(c.Name)
	if err == nil {
		a.Partitions, a.names = slices.Delete(a.Partitions, at, at+1), nil
	} else if !c.IfExists {
		return err
	}
	return nil
}

// Truncation puts a new, empty partition in the place of each old one.
func (c Truncate) apply(a *alteration) error {
	chosen, err := a.Choose(c.Partitions)
	if err != nil {
		return err
	}
	for i, old := range a.Partitions {
		if chosen != nil && !chosen[old.ID] {
			continue
		}
		p := *old
		if p.ID, err = a.env.IDs(1 + p.Buckets); err != nil {
			return err
		}
		a.Partitions[i] = &p
	}
	return nil
}

// Choose returns the IDs of the named partitions, or nil, meaning all, if none is named.
func (t *Table) Choose(names []string) (map[uint64]bool, error) {
	if len(names) == 0 {
		return nil, nil
	}
	chosen := make(map[uint64]bool, len(names))
	for _, name := range names {
		at, err := t.partitionIndex(name)
		if err != nil {
			return nil, err
		}
		chosen[t.Partitions[at].ID] = true
	}
	return chosen, nil
}
