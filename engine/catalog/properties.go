package catalog

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/doric-db/doric/column"
)

const (
	sequenceColumn = "function_column.sequence_col"
	sequenceType   = "function_column.sequence_type"
	bloomColumns   = "bloom_filter_columns"
	dynamicPrefix  = "dynamic_partition."
)

// hints are the properties that change neither results nor durability. They are stored and echoed.
var hints = []string{
	"bloom_filter_fpp", "colocate_with", "compaction_policy", "enable_duplicate_without_keys_by_default",
	"enable_mow_light_delete", "enable_single_replica_compaction", "enable_unique_key_merge_on_write",
	"estimate_partition_size", "file_cache_ttl_seconds", "group_commit_data_bytes", "group_commit_interval_ms",
	"in_memory", "inverted_index_storage_format", "is_being_synced", "light_schema_change", "row_store_columns",
	"row_store_page_size", "skip_write_index_on_load", "storage_cooldown_time", "storage_dict_page_size",
	"storage_format", "storage_medium", "storage_page_size",
	"time_series_compaction_empty_rowsets_threshold", "time_series_compaction_file_count_threshold",
	"time_series_compaction_goal_size_mbytes", "time_series_compaction_level_threshold",
	"time_series_compaction_time_threshold_seconds", dynamicPrefix + "storage_medium", dynamicPrefix + "hot_partition_num",
}

// deriveSettings honours or refuses each property. It sets Bloom in t.Schema, which must not be shared yet.
func (t *Table) deriveSettings() error {
	t.Settings = Settings{}
	for i := range t.Schema.Columns {
		t.Schema.Columns[i].Bloom = false
	}
	for _, name := range slices.Sorted(maps.Keys(t.Properties)) {
		if slices.Contains(hints, name) {
			continue
		}
		if err := t.honour(name, strings.TrimSpace(t.Properties[name])); err != nil {
			return fmt.Errorf("property %q = %s: %w", name, column.Quote([]byte(t.Properties[name])), err)
		}
	}
	if rule := t.Settings.dynamic; rule != nil {
		if !rule.enabled {
			t.Settings.dynamic = nil
		} else if err := rule.check(t); err != nil {
			return fmt.Errorf("dynamic partitions: %w", err)
		}
	}
	return nil
}

func (t *Table) honour(name, value string) (err error) {
	s := &t.Settings
	switch name {
	case "replication_num", "default.replication_num", "min_load_replica_num", dynamicPrefix + "replication_num",
		"replication_allocation", "default.replication_allocation", dynamicPrefix + "replication_allocation":
		return checkReplicas(value)
	case sequenceColumn, sequenceType:
		if t.Schema.Model != column.UniqueKeys {
			return errors.New("only a unique table has a sequence column")
		}
	case bloomColumns:
		return t.markBloom(value)
	case "compression":
		switch strings.ToLower(value) {
		case "zstd", "zlib", "lz4hc":
			s.Zstd = true
		case "lz4", "lz4f", "snappy", "no_compression", "default_compression":
		default:
			return errors.New("want zstd, zlib, lz4, lz4f, lz4hc, snappy or no_compression")
		}
	case "store_row_column":
		s.RowStore, err = parseBool(value)
	case "disable_auto_compaction":
		s.DisableAutoCompaction, err = parseBool(value)
	case "storage_policy":
		s.StoragePolicy = value
	case "partition.retention_count":
		if !t.Partitioning.Auto || t.Partitioning.Kind != ByRange {
			return errors.New("it needs AUTO PARTITION BY RANGE")
		}
		s.retention, err = parseInt(value, 1, MaxPartitions)
	case "binlog.enable", "enable_unique_key_skip_bitmap_column", "variant_enable_flatten_nested":
		if on, err := parseBool(value); on || err != nil {
			return errors.New("only false is supported")
		}
	default:
		option, ok := strings.CutPrefix(name, dynamicPrefix)
		if !ok {
			return errUnknownProperty
		}
		if s.dynamic == nil {
			s.dynamic = newDynamicRule()
		}
		return s.dynamic.set(option, value)
	}
	return err
}

var errUnknownProperty = errors.New("unknown or unsupported table property")

// checkReplicas reads a count, or a list of them such as "tag.location.default: 1".
func checkReplicas(value string) error {
	total := 0
	for item := range strings.SplitSeq(value, ",") {
		n, err := parseInt(strings.TrimSpace(item[strings.LastIndex(item, ":")+1:]), -1, 1<<15)
		if err != nil {
			return err
		}
		total += n
	}
	if total > 1 || total == 0 {
		return errors.New("Doric is one node and keeps one copy of each table, so the replication number must be 1") //nolint:staticcheck // It starts with a name.
	}
	return nil
}

func (t *Table) markBloom(list string) error {
	for _, name := range splitNames(list) {
		at := t.Schema.Index(name)
		if at < 0 {
			return fmt.Errorf("column %s does not exist", name)
		}
		c := &t.Schema.Columns[at]
		if !comparableKind(c.Type.Kind) {
			return fmt.Errorf("column %s: %s cannot have a bloom filter", name, c.Type)
		}
		c.Bloom = true
	}
	return nil
}

func splitNames(list string) []string {
	var names []string
	for name := range strings.SplitSeq(list, ",") {
		if name = strings.TrimSpace(name); name != "" {
			names = append(names, name)
		}
	}
	return names
}

func parseBool(value string) (bool, error) {
	on, err := strconv.ParseBool(strings.ToLower(value))
	if err != nil {
		return false, errors.New("want true or false")
	}
	return on, nil
}

func parseInt(value string, low, high int) (int, error) {
	n, err := strconv.Atoi(value)
	if err != nil || n < low || n > high {
		return 0, fmt.Errorf("want a whole number from %d to %d", low, high)
	}
	return n, nil
}
