package expr_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/column/columntest"
	"github.com/doric-db/doric/internal/query/expr"
	"github.com/doric-db/doric/internal/query/plan"
	"github.com/doric-db/doric/internal/query/sql"
)

// logLines returns a block of made-up log records.
func logLines(b *testing.B) (fields []column.Field, in *column.Batch) {
	r := rand.New(rand.NewPCG(1, 2))
	in = &column.Batch{Rows: column.BlockRows}
	add := func(name string, t column.Type, text func() any) {
		v := column.NewVector(t)
		for range in.Rows {
			one, err := column.ParseValue(t, fmt.Append(nil, text()), column.ConvertOptions{EmptyIsNull: true})
			if err != nil {
				b.Fatal(err)
			}
			v.AppendRow(one, 0)
		}
		fields, in.Columns = append(fields, column.Field{Name: name, Type: t}), append(in.Columns, v)
	}
	word := func() string {
		return []string{"cache", "miss", "timeout", "upstream", "ok", "retry", "served", "slow"}[r.IntN(8)]
	}
	add("i", column.Of(column.Int), func() any { return r.IntN(1000) })
	add("j", column.Of(column.BigInt), func() any { return r.IntN(1000) })
	add("n", column.Of(column.Int), func() any { return []any{"", r.IntN(1000)}[r.IntN(2)] })
	add("x", column.Of(column.Double), func() any { return r.Float64() * 100 })
	add("d", column.DecimalOf(15, 2), func() any { return r.Float64() * 100 })
	add("t", column.DateTimeOf(3), func() any { return string(column.AppendDateTime(nil, 1.7e15+r.Int64N(3e12), 3)) })
	add("s", column.Of(column.String), func() any { return fmt.Sprintf("%s %s shard=%d key=%x", word(), word(), r.IntN(99), r.Uint32()) })
	add("o", column.Of(column.String), func() any { return fmt.Sprintf(`{"level": %q, "took": %d, "tags": ["a", "b"]}`, word(), r.IntN(99)) })
	add("c", column.Of(column.String), func() any { return word() })
	in.Columns[len(fields)-1] = columntest.Coded(in.Columns[len(fields)-1])
	return fields, in
}

func BenchmarkEval(b *testing.B) {
	fields, in := logLines(b)
	for _, text := range []string{
		"i + j", "i + n", "j * 2 + i", "i % 7", "x * x", "i / j", "d * (1 - d)", "d * (1 - d) * (1 + d)", "d * (1 - d) - d * i", "d / 3", "round(d, 1)", "floor(x)", "sqrt(x)", "ln(x)",
		"i < j", "x < i", "i > 500", "i IN (1, 50, 700)", "i > 500 AND n < 100", "if(i > 990, 1, 0)", "if(i > 500, d * d, 0)", "coalesce(n, i)",
		"CASE WHEN i < 20 THEN 'a' WHEN i < 200 THEN 'b' ELSE c END", "CAST(i AS STRING)", "CAST(d AS DOUBLE)",
		"date(t)", "hour(t)", "year(t)", "date_trunc(t, 'hour')", "date_trunc(t, 'month')", "t + INTERVAL 90 SECOND", "date_format(t, '%Y-%m-%d')", "date_format(t, '%T')",
		"s LIKE '%absent%'", "s LIKE '%timeout%'", "s LIKE 'cache%'", "s LIKE '%miss%key=a%'", "c LIKE '%s%'", "s REGEXP 'shard=[0-9]+ key=a'", "regexp_extract(s, '=([0-9]+) ', 1)",
		"upper(s)", "upper(c)", "substr(s, 1, 6)", "char_length(s)", "concat(c, '/', s)", "replace(s, 'key=', '')", "split_part(s, ' ', 2)", "get_json_int(o, '$.took')",
	} {
		b.Run(text, func(b *testing.B) {
			parsed, err := sql.ParseExpr(text)
			if err != nil {
				b.Fatal(err)
			}
			e, err := plan.BindScalar(parsed, fields, &expr.Env{})
			if err != nil {
				b.Fatal(err)
			}
			ev := expr.NewEvaluator(e)
			for b.Loop() {
				if _, err := ev.Eval(in); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*in.Rows), "ns/row")
		})
	}
}
