package flight

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	arrowgo "github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/flight/flightsql/schema_ref"
	pb "github.com/apache/arrow-go/v18/arrow/flight/gen/flight"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"google.golang.org/protobuf/proto"

	"github.com/doric-db/doric/engine"
	"github.com/doric-db/doric/internal/format/arrow"
	"github.com/doric-db/doric/internal/query/expr"
	"github.com/doric-db/doric/internal/query/sql"
	"github.com/doric-db/doric/internal/session"
)

// catalogName is the one catalog, as in Doris. Its schemas are the databases.
const catalogName = "internal"

// catalogSchema returns the schema that Flight SQL prescribes for the answer to a catalog call, or nil for any other command.
func catalogSchema(command proto.Message) *arrowgo.Schema {
	switch m := command.(type) {
	case *pb.CommandGetCatalogs:
		return schema_ref.Catalogs
	case *pb.CommandGetDbSchemas:
		return schema_ref.DBSchemas
	case *pb.CommandGetTables:
		if m.IncludeSchema {
			return schema_ref.TablesWithIncludedSchema
		}
		return schema_ref.Tables
	case *pb.CommandGetTableTypes:
		return schema_ref.TableTypes
	case *pb.CommandGetPrimaryKeys:
		return schema_ref.PrimaryKeys
	case *pb.CommandGetImportedKeys, *pb.CommandGetExportedKeys, *pb.CommandGetCrossReference:
		return schema_ref.CrossReference
	case *pb.CommandGetSqlInfo:
		return schema_ref.SqlInfo
	case *pb.CommandGetXdbcTypeInfo:
		return schema_ref.XdbcTypeInfo
	default:
		return nil
	}
}

// row is a row of such an answer by the names of its fields, as the Arrow library builds any type from JSON.
type row map[string]any

func (s *Server) sendCatalog(ctx context.Context, c *client, command proto.Message, q *queue) error {
	schema := catalogSchema(command)
	if schema == nil {
		return unsupported(command)
	}
	var rows []row
	if err := c.inTurn(ctx, func() (err error) {
		rows, err = s.catalogRows(ctx, c.session, command)
		return err
	}); err != nil {
		return err
	}
	if err := q.pushSchema(schema); err != nil || len(rows) == 0 {
		return err
	}
	text, err := json.Marshal(rows)
	if err != nil {
		return err
	}
	record, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, bytes.NewReader(text))
	if err != nil {
		return err
	}
	defer record.Release()
	return q.pushRecord(record)
}

func (s *Server) catalogRows(ctx context.Context, in *session.Session, command proto.Message) ([]row, error) {
	fields := command.ProtoReflect()
	if f := fields.Descriptor().Fields().ByName("catalog"); f != nil && fields.Has(f) && fields.Get(f).String() != catalogName {
		return nil, nil // An empty name asks for what has no catalog.
	}
	switch m := command.(type) {
	case *pb.CommandGetCatalogs:
		return []row{{"catalog_name": catalogName}}, nil
	case *pb.CommandGetTableTypes:
		return []row{{"table_type": "SYSTEM TABLE"}, {"table_type": "TABLE"}}, nil
	case *pb.CommandGetDbSchemas:
		return selectRows(ctx, in, `SELECT catalog_name AS catalog_name, schema_name AS db_schema_name
			FROM information_schema.schemata WHERE schema_name LIKE ? ORDER BY 2`, m.DbSchemaFilterPattern)
	case *pb.CommandGetTables:
		return tables(ctx, in, m)
	case *pb.CommandGetPrimaryKeys:
		return primaryKeys(ctx, in, sql.TableName{Database: m.GetDbSchema(), Name: m.Table})
	case *pb.CommandGetSqlInfo:
		return s.sqlInfo(m.Info), nil
	case *pb.CommandGetXdbcTypeInfo:
		return typeInfo(m.DataType), nil
	default: // There are no foreign keys.
		return nil, nil
	}
}

// selectRows runs a query for text whose parameters are patterns. A nil pattern matches everything.
func selectRows(ctx context.Context, in *session.Session, query string, patterns ...*string) ([]row, error) {
	prepared, err := in.Prepare(ctx, query)
	if err != nil {
		return nil, err
	}
	var args []*expr.Expr
	for _, pattern := range patterns {
		args = append(args, expr.Text(*cmp.Or(pattern, new("%"))))
	}
	var found session.Rows
	if _, err := prepared.Execute(ctx, args, &found); err != nil {
		return nil, err
	}
	rows := make([]row, found.Batch.Rows)
	for i := range rows {
		rows[i] = row{}
		for c, f := range found.Header.Fields {
			rows[i][f.Name] = string(found.Batch.Columns[c].Bytes(i))
		}
	}
	return rows, nil
}

func tables(ctx context.Context, in *session.Session, m *pb.CommandGetTables) (rows []row, _ error) {
	all, err := selectRows(ctx, in, `SELECT table_catalog AS catalog_name, table_schema AS db_schema_name, table_name AS table_name,
		CASE table_type WHEN 'BASE TABLE' THEN 'TABLE' ELSE 'SYSTEM TABLE' END AS table_type
		FROM information_schema.tables WHERE table_schema LIKE ? AND table_name LIKE ? ORDER BY 2, 3`,
		m.DbSchemaFilterPattern, m.TableNameFilterPattern)
	for _, r := range all {
		if len(m.TableTypes) > 0 && !slices.Contains(m.TableTypes, r["table_type"].(string)) {
			continue
		}
		if m.IncludeSchema {
			header, err := describe(ctx, in, sql.TableName{Database: r["db_schema_name"].(string), Name: r["table_name"].(string)})
			if err != nil {
				return nil, err
			} else if header == nil {
				continue
			}
			r["table_schema"] = serialize(tableSchema(header))
		}
		rows = append(rows, r)
	}
	return rows, err
}

// describe returns nil if there is no such table.
func describe(ctx context.Context, in *session.Session, table sql.TableName) (*session.Header, error) {
	prepared, err := in.Prepare(ctx, selectAll(table))
	if errors.Is(err, engine.ErrNoTable) || errors.Is(err, engine.ErrNoDatabase) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return prepared.Header, nil
}

func tableSchema(header *session.Header) *arrowgo.Schema {
	fields := arrow.Schema(header.Fields).Fields()
	for i := range fields {
		fields[i].Nullable = !header.Origins[i].NotNull
		fields[i].Metadata = arrowgo.NewMetadata([]string{"ARROW:FLIGHT:SQL:TYPE_NAME"}, []string{header.Fields[i].Type.String()})
	}
	return arrowgo.NewSchema(fields, nil)
}

func primaryKeys(ctx context.Context, in *session.Session, table sql.TableName) (rows []row, _ error) {
	header, err := describe(ctx, in, table)
	if header == nil {
		return nil, err
	}
	for _, origin := range header.Origins {
		if origin.Key {
			rows = append(rows, row{
				"catalog_name": catalogName, "db_schema_name": origin.Database, "table_name": origin.Table,
				"column_name": origin.Column, "key_sequence": len(rows) + 1, "key_name": "PRIMARY",
			})
		}
	}
	return rows, nil
}
