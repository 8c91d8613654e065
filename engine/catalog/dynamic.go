package catalog

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/doric-db/doric/column"
)

// dynamicRule holds the dynamic_partition properties. Offsets count periods from the current one.
type dynamicRule struct {
	enabled, history    bool
	unit                unit
	start, end          int
	historyCount        int
	prefix              string
	buckets             int
	zone                *time.Location
	weekDay, dayOfMonth int // On which a period starts, from 1.
}

const (
	unset = math.MinInt32
	// farPast is an offset that keeps everything, in any unit.
	farPast = -100_000_000
)

func newDynamicRule() *dynamicRule {
	return &dynamicRule{enabled: true, start: unset, end: unset, historyCount: -1, zone: time.UTC, weekDay: 1, dayOfMonth: 1}
}

func (r *dynamicRule) set(option, value string) (err error) {
	switch option {
	case "enable":
		r.enabled, err = parseBool(value)
	case "create_history_partition":
		r.history, err = parseBool(value)
	case "time_unit":
		r.unit = unit(strings.ToLower(value))
	case "start":
		r.start, err = parseInt(value, unset, 0)
	case "end":
		r.end, err = parseInt(value, 0, MaxPartitions-1)
	case "history_partition_num":
		r.historyCount, err = parseInt(value, -1, MaxPartitions)
	case "prefix":
		r.prefix = value
	case "buckets":
		r.buckets, err = parseInt(value, 1, MaxBuckets)
	case "time_zone":
		r.zone, err = column.ParseZone(value)
	case "start_day_of_week":
		r.weekDay, err = parseInt(value, 1, 7)
	case "start_day_of_month":
		r.dayOfMonth, err = parseInt(value, 1, 28)
	case "reserved_history_periods", "storage_policy":
		if value != "" && !strings.EqualFold(value, "null") {
			return errUnknownProperty
		}
	default:
		return errUnknownProperty
	}
	return err
}

func (r *dynamicRule) check(t *Table) error {
	switch {
	case t.Partitioning.Kind != ByRange || len(t.partitionColumns) != 1 || !t.partitionType(0).Kind.IsTime():
		return errors.New("the table must be partitioned by RANGE on one DATE or DATETIME column")
	case r.unit == "" || r.end == unset || r.prefix == "":
		return errors.New("time_unit, end and prefix are required")
	case r.end-r.first() >= MaxPartitions:
		return fmt.Errorf("more than %d partitions would be made; raise start or set history_partition_num", MaxPartitions)
	}
	return r.unit.check(t.partitionType(0))
}

// first returns the offset of the oldest partition to make.
func (r *dynamicRule) first() int {
	switch {
	case !r.history:
		return 0
	case r.historyCount >= 0:
		return max(r.start, -r.historyCount)
	default:
		return r.start
	}
}

// current returns the start of the period that holds now.
func (r *dynamicRule) current(now time.Time) time.Time {
	shift := 0
	switch r.unit {
	case week:
		shift = r.weekDay - 1
	case month:
		shift = r.dayOfMonth - 1
	}
	clock := time.UnixMicro(column.InZone(now.UnixMicro(), r.zone)).UTC()
	return r.unit.floor(clock.AddDate(0, 0, -shift)).AddDate(0, 0, shift)
}

// Scheduled reports whether time alone adds or drops partitions of t.
func (t *Table) Scheduled() bool { return t.Settings.dynamic != nil || t.Settings.retention > 0 }

// Schedule makes the partitions that are due and drops those that have expired.
type Schedule struct{}

func (Schedule) apply(a *alteration) error {
	a.schedule = true
	return nil
}

func (a *alteration) applySchedule() error {
	if keep := a.Settings.retention; keep > 0 {
		a.dropOldest(a.endedBy(a.env.Now.UTC()) - keep)
	}
	r := a.Settings.dynamic
	if r == nil {
		return nil
	}
	current := r.current(a.env.Now)
	if r.start > farPast {
		a.dropOldest(a.endedBy(r.unit.add(current, r.start)))
	}
	for offset := r.first(); offset <= r.end; offset++ {
		start := r.unit.add(current, offset)
		p, err := a.timePartition(r.prefix+r.unit.label(start), start, r.unit.add(start, 1))
		if err != nil {
			return err
		}
		p.Buckets = r.buckets
		if a.overlapping(p) == nil && !a.named(p.Name) {
			if err := a.insert(p); err != nil {
				return err
			}
		}
	}
	return nil
}

// endedBy counts the ranges that hold nothing from at on.
func (a *alteration) endedBy(at time.Time) int {
	n := slices.IndexFunc(a.Partitions, func(p *Partition) bool {
		high := p.tuples[1]
		return len(high) == 0 || timeOf(a.partitionType(0), high[0]).After(at)
	})
	if n < 0 {
		return len(a.Partitions)
	}
	return n
}

// dropOldest drops those of the first n partitions that no prepared load has rows for.
func (a *alteration) dropOldest(n int) {
	if n <= 0 {
		return
	}
	kept := slices.DeleteFunc(slices.Clone(a.Partitions[:n]), func(p *Partition) bool {
		for bucket := range p.Buckets {
			if a.env.Promised[p.Tablet(bucket)] {
				return false
			}
		}
		return true
	})
	a.Partitions, a.names = append(kept, a.Partitions[n:]...), nil
}

func (t *Table) timePartition(name string, low, high time.Time) (*Partition, error) {
	typ := t.partitionType(0)
	return t.parsePartition(PartitionSpec{Name: name, Low: timeBound(typ, low), High: timeBound(typ, high)})
}
