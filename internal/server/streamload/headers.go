package streamload

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/format/input"
	"github.com/doric-db/doric/internal/load"
	"github.com/doric-db/doric/internal/query/expr"
	"github.com/doric-db/doric/internal/query/sql"
)

const maxTimeoutSeconds = 259200

// unsupported lists the headers of Doris that would change a load in a way that Doric does not offer.
var unsupported = []string{"temporary_partitions", "negative", "empty_field_as_null"}

// request is what the headers of a load ask for.
type request struct {
	load        load.Spec
	input       input.Spec
	comment     string
	groupCommit bool
}

// properties looks headers up by their names in lower case, which is how they are spelled everywhere else.
func properties(header http.Header) input.Properties {
	lower := make(map[string]string, len(header))
	for name, values := range header {
		lower[strings.ToLower(name)] = values[0]
	}
	lower["compress_type"] = cmp.Or(lower["compress_type"], lower["content-encoding"])
	return func(name string) string { return lower[name] }
}

// parseRequest fills in the label, the comment and the kind of commit even if it fails, since the reply repeats them.
func parseRequest(header http.Header) (*request, error) {
	p := properties(header)
	r := &request{comment: p("comment"), load: load.Spec{Label: p("label"), ID: uuid.NewString(), Streaming: true}}
	var err error
	r.input, err = input.ParseSpec(p)
	for _, parse := range []func(*request, input.Properties) error{
		(*request).parseTransaction, (*request).parseQuality, (*request).parseMapping, (*request).parseUpdate,
	} {
		err = cmp.Or(err, parse(r, p))
	}
	for _, name := range unsupported {
		if value := p(name); value != "" && !strings.EqualFold(value, "false") {
			err = cmp.Or(err, fmt.Errorf("the header %s is not supported", name))
		}
	}
	return r, err
}

func (r *request) parseTransaction(p input.Properties) (err error) {
	spec := &r.load
	if spec.TwoPhase, err = p.Bool("two_phase_commit"); err != nil {
		return err
	}
	switch mode := p("group_commit"); strings.ToLower(mode) {
	case "", "off_mode":
	case "sync_mode", "async_mode":
		// All commits share their syncs, and none is acknowledged before it is visible.
		if r.groupCommit = !spec.TwoPhase && spec.Label == ""; r.groupCommit {
			spec.ID = "group_commit_" + spec.ID
		}
	default:
		return fmt.Errorf("group_commit must be off_mode, sync_mode or async_mode, not %q", mode)
	}
	if text := p("timeout"); text != "" {
		seconds, err := strconv.Atoi(text)
		if err != nil || seconds < 1 || seconds > maxTimeoutSeconds {
			return fmt.Errorf("timeout must be from 1 to %d seconds, not %q", maxTimeoutSeconds, text)
		}
		spec.Timeout = time.Duration(seconds) * time.Second
	}
	return nil
}

func (r *request) parseQuality(p input.Properties) (err error) {
	spec := &r.load
	if spec.MustExist, err = p.Bool("strict_mode"); err != nil {
		return err
	}
	spec.Lenient = !spec.MustExist && p("strict_mode") != ""
	switch behaviour := p("partial_update_new_key_behavior"); strings.ToUpper(behaviour) {
	case "":
	case "APPEND", "ERROR":
		spec.MustExist = strings.EqualFold(behaviour, "ERROR")
	default:
		return fmt.Errorf("partial_update_new_key_behavior must be APPEND or ERROR, not %q", behaviour)
	}
	if text := p("max_filter_ratio"); text != "" {
		if spec.MaxFilterRatio, err = strconv.ParseFloat(text, 64); err != nil {
			return fmt.Errorf("max_filter_ratio must be from 0 to 1, not %q", text)
		}
	}
	return nil
}

func (r *request) parseMapping(p input.Properties) (err error) {
	spec := &r.load
	spec.Env = &expr.Env{Zone: time.UTC, Now: time.Now()}
	if name := p("timezone"); name != "" {
		if spec.Env.Zone, err = column.ParseZone(name); err != nil {
			return fmt.Errorf("timezone: %w", err)
		}
	}
	if text := p("columns"); text != "" {
		if spec.Columns, err = sql.ParseColumns(text); err != nil {
			return fmt.Errorf("columns: %w", err)
		}
	}
	spec.Hidden, spec.Partitions = names(p("hidden_columns")), names(p("partitions"))
	spec.Where, err = condition(p, "where")
	return err
}

func (r *request) parseUpdate(p input.Properties) (err error) {
	spec := &r.load
	spec.Sequence = strings.Trim(p("function_column.sequence_col"), "`")
	if spec.Partial, err = p.Bool("partial_columns"); err != nil {
		return err
	}
	switch mode := p("unique_key_update_mode"); strings.ToUpper(mode) {
	case "", "UPSERT":
	case "UPDATE_FIXED_COLUMNS":
		spec.Partial = true
	case "UPDATE_FLEXIBLE_COLUMNS":
		return errors.New("UPDATE_FLEXIBLE_COLUMNS is not supported; send one load with UPDATE_FIXED_COLUMNS for each set of columns")
	default:
		return fmt.Errorf("unique_key_update_mode must be UPSERT or UPDATE_FIXED_COLUMNS, not %q", mode)
	}
	switch merge := p("merge_type"); strings.ToUpper(merge) {
	case "", "APPEND":
	case "DELETE":
		spec.Merge = load.DeleteAll
	case "MERGE":
		spec.Merge = load.MergeByCondition
	default:
		return fmt.Errorf("merge_type must be APPEND, DELETE or MERGE, not %q", merge)
	}
	spec.Delete, err = condition(p, "delete")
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
