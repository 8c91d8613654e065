package routine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/doric-db/doric/column"
)

// askTimeout bounds one question to Kafka.
const askTimeout = 10 * time.Second

// topic asks Kafka about one topic.
type topic struct {
	admin *kadm.Client
	name  string
	// readsOpen says that the job reads transactions before they commit.
	readsOpen bool
}

func (j Job) topic(client *kgo.Client) topic {
	return topic{kadm.NewClient(client), j.Kafka[topicKey], strings.EqualFold(j.client("isolation.level"), "read_uncommitted")}
}

// offsets returns an offset for each partition.
func (t topic) offsets(ctx context.Context, list func(context.Context, ...string) (kadm.ListedOffsets, error)) (map[int32]int64, error) {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	listed, err := list(ctx, t.name)
	if err = cmp.Or(err, listed.Error()); err == nil && len(listed[t.name]) == 0 {
		err = errors.New("it has no partition")
	}
	if err != nil {
		return nil, fmt.Errorf("Kafka topic %q: %w", t.name, err) //nolint:staticcheck // It starts with a name.
	}
	offsets := map[int32]int64{}
	for partition, o := range listed[t.name] {
		offsets[partition] = o.Offset
	}
	return offsets, nil
}

// extent is the offsets that each partition holds: from its start, and before its end.
type extent struct {
	topicID      string
	starts, ends map[int32]int64
}

// id returns what tells the topic from an earlier one of its name, or nothing before Kafka 2.8.
func (t topic) id(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	details, err := t.admin.ListTopics(ctx, t.name)
	if err = cmp.Or(err, details.Error()); err != nil || details[t.name].ID == (kadm.TopicID{}) {
		return "", err
	}
	return details[t.name].ID.String(), nil
}

func (t topic) extent(ctx context.Context) (e extent, err error) {
	if e.starts, err = t.offsets(ctx, t.admin.ListStartOffsets); err == nil {
		e.ends, err = t.offsets(ctx, t.admin.ListEndOffsets)
	}
	if err == nil {
		e.topicID, err = t.id(ctx)
	}
	return e, err
}

// check refuses offsets that the client would quietly replace by the nearest that exist.
func (e extent) check(next map[int32]int64) error {
	for _, partition := range slices.Sorted(maps.Keys(next)) {
		start, exists := e.starts[partition]
		if !exists {
			return fmt.Errorf("the topic has no partition %d", partition)
		}
		if err := checkOffset(partition, next[partition], start, e.ends[partition]); err != nil {
			return err
		}
	}
	return nil
}

func checkOffset(partition int32, offset, start, end int64) error {
	if offset < start || offset > end {
		return fmt.Errorf("offset %d is out of range: partition %d starts at %d and ends at %d", offset, partition, start, end)
	}
	return nil
}

// resolve returns where to start: at offsets in partitions, which are lists as FROM KAFKA writes them.
// Without offsets each starts at the default; without partitions, all of the topic's do.
func (t topic) resolve(ctx context.Context, partitions, offsets, otherwise string, zone *time.Location) (*Progress, error) {
	e, err := t.extent(ctx)
	if err != nil {
		return nil, err
	}
	var numbers []int32
	for _, text := range splitList(partitions) {
		n, err := strconv.ParseInt(text, 10, 32)
		if err != nil || slices.Contains(numbers, int32(n)) {
			return nil, fmt.Errorf("%s must list distinct numbers, not %q", partitionsKey, partitions)
		}
		numbers = append(numbers, int32(n))
	}
	positions := splitList(offsets)
	if len(positions) > 0 && len(positions) != len(numbers) {
		return nil, fmt.Errorf("%s needs one offset for each of %s", offsetsKey, partitionsKey)
	}
	if len(numbers) == 0 {
		numbers = slices.Collect(maps.Keys(e.starts))
	}
	next, named := map[int32]int64{}, map[string]map[int32]int64{"OFFSET_BEGINNING": e.starts, "OFFSET_END": e.ends}
	if !t.readsOpen { // The end is before any open transaction, so that none is loaded in part.
		if named["OFFSET_END"], err = t.offsets(ctx, t.admin.ListCommittedOffsets); err != nil {
			return nil, err
		}
		for partition, start := range e.starts { // Retention does not wait for a transaction.
			named["OFFSET_END"][partition] = max(start, min(named["OFFSET_END"][partition], e.ends[partition]))
		}
	}
	for i, partition := range numbers {
		position := cmp.Or(otherwise, "OFFSET_END")
		if len(positions) > 0 {
			position = positions[i]
		}
		if next[partition], err = strconv.ParseInt(position, 10, 64); err == nil {
			continue
		}
		if position = strings.ToUpper(position); named[position] == nil {
			if named[position], err = t.offsetsAt(ctx, position, zone); err != nil {
				return nil, err
			}
		}
		next[partition] = named[position][partition]
	}
	return &Progress{Next: next, TopicID: e.topicID}, e.check(next)
}

func (t topic) offsetsAt(ctx context.Context, moment string, zone *time.Location) (map[int32]int64, error) {
	local, err := column.ParseValue(column.DateTimeOf(3), []byte(moment), column.ConvertOptions{Zone: zone})
	if err != nil {
		return nil, fmt.Errorf("an offset must be a number, OFFSET_BEGINNING, OFFSET_END or a time, not %q", moment)
	}
	millis := max(0, column.FromZone(local.Ints[0], zone)/1000) // Negative times mean other things to Kafka.
	return t.offsets(ctx, func(ctx context.Context, topics ...string) (kadm.ListedOffsets, error) {
		return t.admin.ListOffsetsAfterMilli(ctx, millis, topics...)
	})
}
