package routine

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/doric-db/doric/internal/format/input"
	"github.com/doric-db/doric/internal/load"
)

// settings is what a job's clauses and properties mean.
type settings struct {
	load  load.Spec
	input input.Spec
	// A batch ends at the first of these, if it has not caught up before.
	interval          time.Duration
	maxRows, maxBytes int64
	maxErrors         int64
	maxErrorRatio     float64
}

var knownProperties = []string{
	"enclose", "escape", "format", "json_root", "jsonpaths", "max_batch_interval", "max_batch_rows", "max_batch_size",
	"max_error_number", "max_filter_ratio", "partial_columns", "partial_update_new_key_behavior", "strict_mode",
	"strip_outer_array", "timezone", "trim_double_quotes", "unique_key_update_mode",
	// These change nothing.
	"desired_concurrent_number", "exec_mem_limit", "fuzzy_parse", "load_to_single_tablet", "num_as_string",
	"read_json_by_line", "send_batch_parallelism", "workload_group",
}

func (j Job) settings() (s settings, err error) {
	for _, name := range slices.Sorted(maps.Keys(j.Properties)) {
		if !slices.Contains(knownProperties, name) {
			return s, fmt.Errorf("unknown or unsupported routine load property %q", name)
		}
	}
	property := func(name string) string { return j.Properties[name] }
	if s.load, err = load.SpecFrom(j.Clauses, property); err != nil {
		return s, err
	}
	if s.input, err = input.ParseSpec(load.WithClauses(j.Clauses, property)); err != nil {
		return s, err
	}
	if s.input.Format != input.CSV && s.input.Format != input.JSON || s.input.CSV.HeaderRows > 0 {
		return s, errors.New("the format of a routine load must be csv or json")
	}
	s.input.JSON.ByLine, s.input.JSON.LineEnd = true, "\n"
	if s.maxErrorRatio = 1; property("max_filter_ratio") != "" {
		s.maxErrorRatio = s.load.MaxFilterRatio
	}
	s.load.MaxFilterRatio = 1 // The job judges the errors itself, over many batches.

	number := func(name string, otherwise, least int64) int64 {
		n, fault := strconv.ParseInt(cmp.Or(property(name), fmt.Sprint(otherwise)), 10, 64)
		if fault != nil || n < least {
			err = fmt.Errorf("%s must be a whole number of at least %d, not %q", name, least, property(name))
		}
		return min(n, math.MaxInt64/errorWindow)
	}
	s.interval = time.Duration(min(number("max_batch_interval", 60, 1), 3600)) * time.Second
	s.maxRows, s.maxBytes = number("max_batch_rows", 20_000_000, 1), number("max_batch_size", 1<<30, 1)
	s.maxErrors = number("max_error_number", 0, 0)
	return s, err
}

// errorWindow times max_batch_rows is the number of rows after which errors are forgotten.
const errorWindow = 10

// judge returns an error if p's window holds more errors than the job may drop.
func (s *settings) judge(p *Progress) error {
	limit := "max_error_number"
	if p.WindowErrors <= s.maxErrors {
		if limit = "max_filter_ratio"; float64(p.WindowErrors) <= s.maxErrorRatio*float64(p.WindowRows) {
			return nil
		}
	}
	return fmt.Errorf("%d of the last %d rows are bad, which is more than %s allows: %s", p.WindowErrors, p.WindowRows, limit, p.LastError)
}
