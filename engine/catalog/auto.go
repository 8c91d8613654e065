package catalog

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/doric-db/doric/column"
)

// Cover makes the automatic partitions that some rows need.
type Cover struct {
	// Columns holds the partition columns of a batch, and Rows those of its rows to cover.
	Columns []*column.Vector
	Rows    []uint32
}

func (c Cover) apply(a *alteration) error {
	listed := map[string]bool{}
	var key []byte
	for _, row := range c.Rows {
		var p *Partition
		var err error
		key = column.AppendRowKey(key[:0], c.Columns, int(row))
		switch {
		case listed[string(key)] || a.partitionOf(key) >= 0:
			continue
		case a.Partitioning.Kind == ByRange:
			p, err = a.autoRange(c.Columns[0].Value(int(row)), key)
		default:
			listed[string(key)] = true
			p, err = a.autoList(c.Columns, int(row))
		}
		if err != nil {
			return err
		}
		for base, n := p.Name, 2; a.named(p.Name); n++ {
			p.Name = fmt.Sprintf("%s_%d", base, n)
		}
		if err := a.insert(p); err != nil {
			return err
		}
	}
	return nil
}

// autoRange returns the period around x, less what its neighbours hold already.
func (t *Table) autoRange(x column.Value, key []byte) (*Partition, error) {
	u := unit(t.Partitioning.Unit)
	start := u.floor(timeOf(t.partitionType(0), x))
	p, err := t.timePartition("p"+start.Format("20060102150405"), start, u.add(start, 1))
	if err != nil {
		return nil, err
	}
	at := t.rangeAbove(key)
	if at > 0 && bytes.Compare(t.Partitions[at-1].high, p.low) > 0 {
		p.Low = t.Partitions[at-1].High
	}
	if at < len(t.Partitions) && bytes.Compare(t.Partitions[at].low, p.high) < 0 {
		p.High = t.Partitions[at].Low
	}
	return t.parsePartition(p.PartitionSpec)
}

// autoList returns a partition for one tuple, named after it.
func (t *Table) autoList(columns []*column.Vector, row int) (*Partition, error) {
	const longestName = 50
	var name strings.Builder
	var tuple []Literal
	for _, v := range columns {
		if v.IsNull(row) {
			tuple = append(tuple, Literal{Null: true})
			name.WriteByte('X')
			continue
		}
		text := string(column.AppendText(nil, v, row))
		tuple = append(tuple, Literal{Text: text})
		for _, r := range text {
			if r >= '0' && r <= '9' || r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' {
				name.WriteRune(r)
			} else {
				fmt.Fprintf(&name, "%x", r)
			}
		}
		fmt.Fprint(&name, len(text))
	}
	return t.parsePartition(PartitionSpec{Name: "p" + name.String()[:min(name.Len(), longestName)], Values: [][]Literal{tuple}})
}
