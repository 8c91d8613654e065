package flight

import (
	"slices"

	arrowgo "github.com/apache/arrow-go/v18/arrow"
	pb "github.com/apache/arrow-go/v18/arrow/flight/gen/flight"

	"github.com/doric-db/doric/column"
)

// sqlInfo returns the facts that are wanted, or all of them if none is named.
func (s *Server) sqlInfo(wanted []uint32) (rows []row) {
	const text, flag, bitmask = 0, 1, 3 // Members of the value's union.
	add := func(fact pb.SqlInfo, member int, value any) {
		if len(wanted) == 0 || slices.Contains(wanted, uint32(fact)) {
			rows = append(rows, row{"info_name": fact, "value": []any{member, value}})
		}
	}
	add(pb.SqlInfo_FLIGHT_SQL_SERVER_NAME, text, "Doric")
	add(pb.SqlInfo_FLIGHT_SQL_SERVER_VERSION, text, s.options.Version)
	add(pb.SqlInfo_FLIGHT_SQL_SERVER_ARROW_VERSION, text, arrowgo.PkgVersion)
	add(pb.SqlInfo_FLIGHT_SQL_SERVER_READ_ONLY, flag, false)
	add(pb.SqlInfo_FLIGHT_SQL_SERVER_SQL, flag, true)
	add(pb.SqlInfo_FLIGHT_SQL_SERVER_SUBSTRAIT, flag, false)
	add(pb.SqlInfo_FLIGHT_SQL_SERVER_TRANSACTION, bitmask, pb.SqlSupportedTransaction_SQL_SUPPORTED_TRANSACTION_NONE)
	add(pb.SqlInfo_FLIGHT_SQL_SERVER_CANCEL, flag, true)
	add(pb.SqlInfo_FLIGHT_SQL_SERVER_BULK_INGESTION, flag, true)
	add(pb.SqlInfo_FLIGHT_SQL_SERVER_INGEST_TRANSACTIONS_SUPPORTED, flag, false)
	add(pb.SqlInfo_SQL_DDL_CATALOG, flag, false)
	add(pb.SqlInfo_SQL_DDL_SCHEMA, flag, true)
	add(pb.SqlInfo_SQL_DDL_TABLE, flag, true)
	add(pb.SqlInfo_SQL_IDENTIFIER_QUOTE_CHAR, text, "`")
	add(pb.SqlInfo_SQL_ALL_TABLES_ARE_SELECTABLE, flag, true)
	add(pb.SqlInfo_SQL_SEARCH_STRING_ESCAPE, text, `\`)
	add(pb.SqlInfo_SQL_NULL_PLUS_NULL_IS_NULL, flag, true)
	return rows
}

// xdbcTypes lists the types that are not nested, in the order of their java.sql.Types.
var xdbcTypes = []struct {
	kind       column.Kind
	code, size int32
	parameters []string
}{
	{column.Boolean, -7, 1, nil},
	{column.TinyInt, -6, 3, nil},
	{column.BigInt, -5, 19, nil},
	{column.Varbinary, -3, column.MaxValueBytes, nil},
	{column.JSON, -1, column.MaxValueBytes, nil},
	{column.String, -1, column.MaxValueBytes, nil},
	{column.Char, 1, column.MaxCharLength, []string{"length"}},
	{column.LargeInt, 2, 39, nil},
	{column.Decimal, 3, column.MaxPrecision, []string{"precision", "scale"}},
	{column.Int, 4, 10, nil},
	{column.SmallInt, 5, 5, nil},
	{column.Float, 7, 7, nil},
	{column.Double, 8, 15, nil},
	{column.Varchar, 12, column.MaxVarcharLength, []string{"length"}},
	{column.Date, 91, 10, nil},
	{column.DateTime, 93, 26, []string{"scale"}},
}

// typeInfo describes the types that have a code, or all if that is nil.
func typeInfo(code *int32) (rows []row) {
	for _, t := range xdbcTypes {
		if code != nil && *code != t.code {
			continue
		}
		r := row{
			"type_name": t.kind.String(), "data_type": t.code, "sql_data_type": t.code, "column_size": t.size, "create_params": t.parameters,
			"nullable": pb.Nullable_NULLABILITY_NULLABLE, "searchable": pb.Searchable_SEARCHABLE_FULL,
			"case_sensitive": t.kind.IsText(), "fixed_prec_scale": false,
		}
		if t.kind.IsNumber() {
			r["unsigned_attribute"], r["num_prec_radix"] = false, 10
		} else if t.kind != column.Boolean {
			r["literal_prefix"], r["literal_suffix"] = "'", "'"
		}
		rows = append(rows, r)
	}
	return rows
}
