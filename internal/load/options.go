package load

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/format/input"
	"github.com/doric-db/doric/internal/query/expr"
	"github.com/doric-db/doric/internal/query/sql"
)

// ParseOptions sets all of s but its transaction from options that have the names of Stream Load's headers.
func (s *Spec) ParseOptions(p input.Properties) error {
	return cmp.Or(s.parseQuality(p), s.parseMapping(p), s.parseUpdate(p))
}

// WithClauses returns p together with the clauses of LOAD LABEL or CREATE ROUTINE LOAD,
// as the options that mean the same. input.ParseSpec finds the separators there.
func WithClauses(c sql.LoadClauses, p input.Properties) input.Properties {
	clauses := map[string]string{
		"column_separator": c.ColumnSeparator, "line_delimiter": c.LineDelimiter, "merge_type": c.MergeType,
		"columns": c.Columns, "where": c.Where, "delete": c.DeleteOn, "function_column.sequence_col": c.Sequence,
	}
	return func(name string) string { return cmp.Or(clauses[name], p(name)) }
}

// SpecFrom returns the load that the clauses and properties of such a statement describe.
func SpecFrom(c sql.LoadClauses, p input.Properties) (s Spec, err error) {
	if err := s.ParseOptions(WithClauses(c, p)); err != nil {
		return s, err
	}
	if len(c.Partitions) > 0 {
		s.Partitions = c.Partitions
	}
	if c.Set != "" {
		set, err := sql.ParseColumns(c.Set)
		if err != nil {
			return s, err
		}
		s.Columns = append(s.Columns, set...)
	}
	if c.PrecedingFilter != "" {
		if s.Preceding, err = sql.ParseExpr(c.PrecedingFilter); err != nil {
			return s, err
		}
	}
	return s, s.check()
}

func (s *Spec) parseQuality(p input.Properties) (err error) {
	if s.MustExist, err = p.Bool("strict_mode"); err != nil {
		return err
	}
	s.Lenient = !s.MustExist && p("strict_mode") != ""
	switch behaviour := p("partial_update_new_key_behavior"); strings.ToUpper(behaviour) {
	case "":
	case "APPEND", "ERROR":
		s.MustExist = strings.EqualFold(behaviour, "ERROR")
	default:
		return fmt.Errorf("partial_update_new_key_behavior must be APPEND or ERROR, not %q", behaviour)
	}
	if text := p("max_filter_ratio"); text != "" {
		if s.MaxFilterRatio, err = strconv.ParseFloat(text, 64); err != nil {
			return fmt.Errorf("max_filter_ratio must be from 0 to 1, not %q", text)
		}
	}
	return nil
}

func (s *Spec) parseMapping(p input.Properties) (err error) {
	s.Env = &expr.Env{Zone: time.UTC, Now: time.Now()}
	if name := p("timezone"); name != "" {
		if s.Env.Zone, err = column.ParseZone(name); err != nil {
			return fmt.Errorf("timezone: %w", err)
		}
	}
	if text := p("columns"); text != "" {
		if s.Columns, err = sql.ParseColumns(text); err != nil {
			return fmt.Errorf("columns: %w", err)
		}
	}
	s.Hidden, s.Partitions = names(p("hidden_columns")), names(p("partitions"))
	s.Where, err = condition(p, "where")
	return err
}

func (s *Spec) parseUpdate(p input.Properties) (err error) {
	s.Sequence = strings.Trim(p("function_column.sequence_col"), "`")
	if s.Partial, err = p.Bool("partial_columns"); err != nil {
		return err
	}
	switch mode := p("unique_key_update_mode"); strings.ToUpper(mode) {
	case "", "UPSERT":
	case "UPDATE_FIXED_COLUMNS":
		s.Partial = true
	case "UPDATE_FLEXIBLE_COLUMNS":
		return errors.New("UPDATE_FLEXIBLE_COLUMNS is not supported; send one load with UPDATE_FIXED_COLUMNS for each set of columns")
	default:
		return fmt.Errorf("unique_key_update_mode must be UPSERT or UPDATE_FIXED_COLUMNS, not %q", mode)
	}
	switch merge := p("merge_type"); strings.ToUpper(merge) {
	case "", "APPEND":
	case "DELETE":
		s.Merge = DeleteAll
	case "MERGE":
		s.Merge = MergeByCondition
	default:
		return fmt.Errorf("merge_type must be APPEND, DELETE or MERGE, not %q", merge)
	}
	s.Delete, err = condition(p, "delete")
	return err
}

func condition(p input.Properties, name string) (e sql.Expr, err error) {
	if text := p(name); text != "" {
		if e, err = sql.ParseExpr(text); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	return e, nil
}

// names splits a list such as "p1, `p2`".
func names(list string) (names []string) {
	for name := range strings.SplitSeq(list, ",") {
		if name = strings.Trim(name, " `"); name != "" {
			names = append(names, name)
		}
	}
	return names
}
