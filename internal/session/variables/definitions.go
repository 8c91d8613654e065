package variables

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/query/sql"
)

// ServerVersion is the MySQL version that Doris claims, and that drivers choose their queries by.
const ServerVersion = "5.7.99"

const maxValueLength = 4096

type definition struct {
	initial string
	integer bool
	// parse checks a value, stores what it means and returns its usual spelling. It is nil if the variable is read-only.
	parse func(s *Settings, value string) (string, error)
}

var oldNames = map[string]string{"tx_isolation": "transaction_isolation", "tx_read_only": "transaction_read_only"}

var definitions = map[string]definition{
	// Honoured.
	"autocommit":                       flag("1", func(s *Settings, on bool) { s.Autocommit = on }),
	"enable_insert_strict":             flag("1", func(s *Settings, on bool) { s.StrictInsert = on }),
	"enable_unique_key_partial_update": flag("0", func(s *Settings, on bool) { s.PartialUpdate = on }),
	"transaction_read_only":            flag("0", func(s *Settings, on bool) { s.ReadOnly = on }),
	"insert_max_filter_ratio":          {initial: "1", parse: parseFilterRatio},
	"insert_timeout":                   duration("14400", time.Second, func(s *Settings, d time.Duration) { s.InsertTimeout = d }),
	"max_execution_time":               duration("0", time.Millisecond, func(s *Settings, d time.Duration) { s.MaxExecutionTime = d }),
	"net_read_timeout":                 duration("600", time.Second, func(s *Settings, d time.Duration) { s.ReadTimeout = d }),
	"net_write_timeout":                duration("600", time.Second, func(s *Settings, d time.Duration) { s.WriteTimeout = d }),
	"query_timeout":                    duration("900", time.Second, func(s *Settings, d time.Duration) { s.QueryTimeout = d }),
	"wait_timeout":                     duration("28800", time.Second, func(s *Settings, d time.Duration) { s.IdleTimeout = d }),
	"sql_select_limit":                 {initial: strconv.Itoa(math.MaxInt64), integer: true, parse: parseSelectLimit},
	"time_zone":                        {initial: "UTC", parse: parseZone},

	// Limited to what Doric does.
	"character_set_client":     oneOf("utf8mb4", "utf8", "utf8mb3"),
	"character_set_connection": oneOf("utf8mb4", "utf8", "utf8mb3"),
	"character_set_results":    oneOf("utf8mb4", "utf8", "utf8mb3", "binary", ""),
	"group_commit":             oneOf("off_mode", "sync_mode", "async_mode"),
	"sql_mode":                 {initial: "STRICT_TRANS_TABLES", parse: parseMode},
	"transaction_isolation":    oneOf("READ-COMMITTED", "READ-UNCOMMITTED", "REPEATABLE-READ"),
	"div_precision_increment":  fixed("4"),
	"enable_decimal256":        fixed("0"),
	"show_hidden_columns":      fixed("0"),
	"sql_auto_is_null":         fixed("0"),
	"sql_quote_show_create":    fixed("1"),
	"sql_safe_updates":         fixed("0"),

	// Read-only.
	"auto_increment_increment": {initial: "1", integer: true},
	"character_set_database":   {initial: "utf8mb4"},
	"character_set_server":     {initial: "utf8mb4"},
	"character_set_system":     {initial: "utf8"},
	"collation_database":       {initial: "utf8mb4_bin"},
	"collation_server":         {initial: "utf8mb4_bin"},
	"default_storage_engine":   {initial: "OLAP"},
	"have_query_cache":         {initial: "NO"},
	"init_connect":             {},
	"language":                 {initial: "english"},
	"license":                  {initial: "Apache License, Version 2.0"},
	"lower_case_table_names":   {initial: "0", integer: true},
	"max_allowed_packet":       {initial: strconv.Itoa(sql.MaxLength), integer: true},
	"net_buffer_length":        {initial: "16384", integer: true},
	"performance_schema":       {initial: "0", integer: true},
	"query_cache_size":         {initial: "0", integer: true},
	"socket":                   {},
	"system_time_zone":         {initial: "UTC"},
	"version":                  {initial: ServerVersion},
	"version_comment":          {initial: "Doris version doric-"},

	// Echoed.
	"batch_size":                          echoed("8192"),
	"collation_connection":                echoed("utf8mb4_bin"),
	"enable_fallback_to_original_planner": echoed("false"),
	"enable_nereids_planner":              echoed("true"),
	"enable_pipeline_engine":              echoed("true"),
	"enable_profile":                      echoed("false"),
	"enable_spill":                        echoed("true"),
	"enable_sql_cache":                    echoed("false"),
	"enable_vectorized_engine":            echoed("true"),
	"exec_mem_limit":                      echoed("0"),
	"foreign_key_checks":                  echoed("0"),
	"interactive_timeout":                 echoed("28800"),
	"parallel_fragment_exec_instance_num": echoed("0"),
	"parallel_pipeline_task_num":          echoed("0"),
	"query_cache_type":                    echoed("OFF"),
	"session_track_schema":                echoed("OFF"),
	"session_track_system_variables":      echoed(""),
	"sql_notes":                           echoed("1"),
	"unique_checks":                       echoed("1"),
}

func echoed(initial string) definition {
	return definition{initial: initial, parse: func(_ *Settings, value string) (string, error) { return value, nil }}
}

func oneOf(choices ...string) definition {
	return definition{initial: choices[0], parse: func(_ *Settings, value string) (string, error) {
		i := slices.IndexFunc(choices, func(c string) bool { return strings.EqualFold(c, value) })
		if i < 0 {
			return "", errors.New("want one of " + strings.Join(choices, ", "))
		}
		return choices[i], nil
	}}
}

var truthDigits = map[string]string{"0": "0", "off": "0", "false": "0", "1": "1", "on": "1", "true": "1"}

func fixed(only string) definition {
	return definition{only, true, func(_ *Settings, value string) (string, error) {
		if value != only && truthDigits[strings.ToLower(value)] != only {
			return "", errors.New("only " + only + " is supported")
		}
		return only, nil
	}}
}

func flag(initial string, store func(*Settings, bool)) definition {
	return definition{initial, true, func(s *Settings, value string) (string, error) {
		digit, ok := truthDigits[strings.ToLower(value)]
		if !ok {
			return "", errors.New("want ON or OFF")
		}
		store(s, digit == "1")
		return digit, nil
	}}
}

func duration(initial string, unit time.Duration, store func(*Settings, time.Duration)) definition {
	return definition{initial, true, func(s *Settings, value string) (string, error) {
		n, err := strconv.ParseUint(value, 10, 32)
		if err != nil {
			return "", errors.New("want a whole number, or 0 for no limit")
		}
		store(s, time.Duration(n)*unit)
		return value, nil
	}}
}

func parseFilterRatio(s *Settings, value string) (_ string, err error) {
	s.InsertMaxFilterRatio, err = strconv.ParseFloat(value, 64)
	if ratio := s.InsertMaxFilterRatio; err == nil && ratio >= 0 && ratio <= 1 {
		return value, nil
	}
	return "", errors.New("want a number from 0 to 1")
}

func parseSelectLimit(s *Settings, value string) (string, error) {
	n, err := strconv.ParseUint(value, 10, 64)
	if err != nil {
		return "", errors.New("want a number of rows")
	}
	if s.SelectLimit = int64(n); n >= math.MaxInt64 {
		s.SelectLimit, value = -1, strconv.Itoa(math.MaxInt64)
	}
	return value, nil
}

func parseZone(s *Settings, value string) (_ string, err error) {
	if strings.EqualFold(value, "SYSTEM") {
		value = "UTC"
	}
	s.Zone, err = column.ParseZone(value)
	return value, err
}

// parseMode refuses the modes that change how a statement is read.
func parseMode(_ *Settings, value string) (string, error) {
	value = strings.Trim(strings.ToUpper(value), ",")
	for mode := range strings.SplitSeq(value, ",") {
		switch mode = strings.TrimSpace(mode); mode {
		case "ANSI", "ANSI_QUOTES", "HIGH_NOT_PRECEDENCE", "NO_BACKSLASH_ESCAPES", "PIPES_AS_CONCAT", "ORACLE", "POSTGRESQL", "MSSQL", "DB2":
			return "", errors.New("mode " + mode + " is not supported")
		}
	}
	return value, nil
}
