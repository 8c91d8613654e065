package ddl

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/engine/catalog"
	"github.com/doric-db/doric/internal/query/sql"
)

func join[T any](items []T, separator string, format func(T) string) string {
	parts := make([]string, len(items))
	for i, item := range items {
		parts[i] = format(item)
	}
	return strings.Join(parts, separator)
}

func formatNames(names []string) string { return "(" + join(names, ", ", sql.QuoteName) + ")" }

// Format returns the statement that creates t, laid out as Doris does.
func Format(t *catalog.Table) string {
	elements := []string{join(t.Schema.Visible(), ",\n  ", formatColumn)}
	for _, index := range t.Indexes {
		elements = append(elements, formatIndex(index))
	}
	lines := []string{"CREATE TABLE " + sql.QuoteName(t.Name) + " (", "  " + strings.Join(elements, ",\n  "), ") ENGINE=OLAP"}
	if keys := t.Schema.Columns[:t.Schema.Keys]; len(keys) > 0 {
		names := join(keys, ", ", func(c column.Column) string { return sql.QuoteName(c.Name) })
		lines = append(lines, sql.ModelWords[t.Schema.Model]+" KEY("+names+")")
	}
	if t.Comment != "" {
		lines = append(lines, "COMMENT "+sql.QuoteString(t.Comment))
	}
	if t.Partitioning.Kind != catalog.Unpartitioned {
		lines = append(lines, formatPartitioning(t.Partitioning), "("+join(t.Partitions, ",\n", func(p *catalog.Partition) string {
			return formatPartition(p, t.Distribution.Buckets)
		})+")")
	}
	lines = append(lines, formatDistribution(t.Distribution))
	if len(t.Properties) > 0 {
		lines = append(lines, "PROPERTIES (", formatProperties(t.Properties, ",\n"), ")")
	}
	return strings.Join(lines, "\n") + ";"
}

func formatColumn(c column.Column) string {
	text := sql.QuoteName(c.Name) + " " + c.Type.String()
	if c.Aggregation != column.NoAggregation {
		text += " " + c.Aggregation.String()
	}
	if !c.Nullable {
		text += " NOT"
	}
	text += " NULL"
	if value, ok := Default(c); c.DefaultNow {
		text += " DEFAULT " + value
	} else if ok {
		text += " DEFAULT " + sql.QuoteString(value)
	}
	return text + formatComment(c.Comment)
}

// Default returns a column's default as DESCRIBE shows it, if it has one.
func Default(c column.Column) (string, bool) {
	switch {
	case c.DefaultNow && c.Type.Kind == column.Date:
		return "CURRENT_DATE", true
	case c.DefaultNow && c.Type.Scale > 0:
		return fmt.Sprintf("CURRENT_TIMESTAMP(%d)", c.Type.Scale), true
	case c.DefaultNow:
		return "CURRENT_TIMESTAMP", true
	case c.Default != nil:
		return *c.Default, true
	default:
		return "", false
	}
}

func formatComment(comment string) string {
	if comment == "" {
		return ""
	}
	return " COMMENT " + sql.QuoteString(comment)
}

func formatIndex(index catalog.Index) string {
	text := "INDEX " + sql.QuoteName(index.Name) + " " + formatNames(index.Columns) + " USING " + index.Using
	if len(index.Properties) > 0 {
		text += " PROPERTIES(" + formatProperties(index.Properties, ", ") + ")"
	}
	return text + formatComment(index.Comment)
}

func formatProperties(properties map[string]string, separator string) string {
	return join(slices.Sorted(maps.Keys(properties)), separator, func(key string) string {
		return sql.DoubleQuote(key) + " = " + sql.DoubleQuote(properties[key])
	})
}

func formatPartitioning(p catalog.Partitioning) string {
	switch {
	case p.Auto && p.Kind == catalog.ByRange:
		return fmt.Sprintf("AUTO PARTITION BY RANGE (date_trunc(%s, '%s'))", sql.QuoteName(p.Columns[0]), p.Unit)
	case p.Auto:
		return "AUTO PARTITION BY LIST " + formatNames(p.Columns)
	case p.Kind == catalog.ByRange:
		return "PARTITION BY RANGE" + formatNames(p.Columns)
	default:
		return "PARTITION BY LIST" + formatNames(p.Columns)
	}
}

func formatPartition(p *catalog.Partition, usualBuckets int) string {
	text := "PARTITION " + sql.QuoteName(p.Name) + " VALUES " + Values(p)
	if usualBuckets != 0 && p.Buckets != usualBuckets {
		text += " BUCKETS " + strconv.Itoa(p.Buckets)
	}
	return text
}

// Values returns what follows VALUES in a partition's definition; nothing if the table is not partitioned.
func Values(p *catalog.Partition) string {
	switch {
	case len(p.Values) > 0:
		return "IN (" + join(p.Values, ", ", func(tuple []catalog.Literal) string {
			if len(tuple) == 1 {
				return formatLiteral(tuple[0])
			}
			return formatTuple(tuple)
		}) + ")"
	case len(p.Low) > 0:
		return "[" + formatTuple(p.Low) + ", " + formatTuple(p.High) + ")"
	case len(p.High) > 0:
		return "LESS THAN " + formatTuple(p.High)
	default:
		return ""
	}
}

func formatTuple(tuple []catalog.Literal) string { return "(" + join(tuple, ", ", formatLiteral) + ")" }

func formatLiteral(l catalog.Literal) string {
	switch {
	case l.Max:
		return "MAXVALUE"
	case l.Null:
		return "NULL"
	default:
		return sql.QuoteString(l.Text)
	}
}

func formatDistribution(d catalog.Distribution) string {
	by, buckets := "RANDOM", "AUTO"
	if len(d.Columns) > 0 {
		by = "HASH" + formatNames(d.Columns)
	}
	if d.Buckets > 0 {
		buckets = strconv.Itoa(d.Buckets)
	}
	return "DISTRIBUTED BY " + by + " BUCKETS " + buckets
}
