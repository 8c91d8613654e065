package system

import (
	"fmt"
	"slices"
	"strings"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/engine"
	"github.com/doric-db/doric/engine/catalog"
	"github.com/doric-db/doric/internal/session/listing"
)

type systemTable struct{ database, name, columns string }

// systemTables has the columns of MySQL 5.7. The tables of things that Doric
// lacks, such as views, are there and empty, since tools query them all.
var systemTables = []systemTable{
	{InformationSchema, "character_sets", "CHARACTER_SET_NAME DEFAULT_COLLATE_NAME DESCRIPTION MAXLEN:int"},
	{InformationSchema, "collations", "COLLATION_NAME CHARACTER_SET_NAME ID:int IS_DEFAULT IS_COMPILED SORTLEN:int"},
	{InformationSchema, "column_privileges", "GRANTEE TABLE_CATALOG TABLE_SCHEMA TABLE_NAME COLUMN_NAME PRIVILEGE_TYPE IS_GRANTABLE"},
	{InformationSchema, "columns", `TABLE_CATALOG TABLE_SCHEMA TABLE_NAME COLUMN_NAME ORDINAL_POSITION:int COLUMN_DEFAULT
		IS_NULLABLE DATA_TYPE CHARACTER_MAXIMUM_LENGTH:int CHARACTER_OCTET_LENGTH:int NUMERIC_PRECISION:int NUMERIC_SCALE:int
		DATETIME_PRECISION:int CHARACTER_SET_NAME COLLATION_NAME COLUMN_TYPE COLUMN_KEY EXTRA PRIVILEGES COLUMN_COMMENT
		GENERATION_EXPRESSION`},
	{InformationSchema, "engines", "ENGINE SUPPORT COMMENT TRANSACTIONS XA SAVEPOINTS"},
	{InformationSchema, "events", "EVENT_CATALOG EVENT_SCHEMA EVENT_NAME DEFINER EVENT_DEFINITION EVENT_TYPE STATUS EVENT_COMMENT"},
	{InformationSchema, "global_variables", "VARIABLE_NAME VARIABLE_VALUE"},
	{InformationSchema, "key_column_usage", `CONSTRAINT_CATALOG CONSTRAINT_SCHEMA CONSTRAINT_NAME TABLE_CATALOG TABLE_SCHEMA
		TABLE_NAME COLUMN_NAME ORDINAL_POSITION:int POSITION_IN_UNIQUE_CONSTRAINT:int REFERENCED_TABLE_SCHEMA
		REFERENCED_TABLE_NAME REFERENCED_COLUMN_NAME`},
	{InformationSchema, "parameters", `SPECIFIC_CATALOG SPECIFIC_SCHEMA SPECIFIC_NAME ORDINAL_POSITION:int PARAMETER_MODE
		PARAMETER_NAME DATA_TYPE CHARACTER_MAXIMUM_LENGTH:int CHARACTER_OCTET_LENGTH:int NUMERIC_PRECISION:int NUMERIC_SCALE:int
		DATETIME_PRECISION:int CHARACTER_SET_NAME COLLATION_NAME DTD_IDENTIFIER ROUTINE_TYPE`},
	{InformationSchema, "partitions", `TABLE_CATALOG TABLE_SCHEMA TABLE_NAME PARTITION_NAME SUBPARTITION_NAME
		PARTITION_ORDINAL_POSITION:int SUBPARTITION_ORDINAL_POSITION:int PARTITION_METHOD SUBPARTITION_METHOD
		PARTITION_EXPRESSION SUBPARTITION_EXPRESSION PARTITION_DESCRIPTION TABLE_ROWS:int AVG_ROW_LENGTH:int DATA_LENGTH:int`},
	{InformationSchema, "processlist", "ID:int USER HOST DB COMMAND TIME:int STATE INFO QUERY_ID"},
	{InformationSchema, "referential_constraints", `CONSTRAINT_CATALOG CONSTRAINT_SCHEMA CONSTRAINT_NAME UNIQUE_CONSTRAINT_CATALOG
		UNIQUE_CONSTRAINT_SCHEMA UNIQUE_CONSTRAINT_NAME MATCH_OPTION UPDATE_RULE DELETE_RULE TABLE_NAME REFERENCED_TABLE_NAME`},
	{InformationSchema, "routines", `SPECIFIC_NAME ROUTINE_CATALOG ROUTINE_SCHEMA ROUTINE_NAME ROUTINE_TYPE DATA_TYPE
		DTD_IDENTIFIER ROUTINE_BODY ROUTINE_DEFINITION CREATED:time LAST_ALTERED:time ROUTINE_COMMENT DEFINER`},
	{InformationSchema, "schema_privileges", "GRANTEE TABLE_CATALOG TABLE_SCHEMA PRIVILEGE_TYPE IS_GRANTABLE"},
	{InformationSchema, "schemata", "CATALOG_NAME SCHEMA_NAME DEFAULT_CHARACTER_SET_NAME DEFAULT_COLLATION_NAME SQL_PATH"},
	{InformationSchema, "session_variables", "VARIABLE_NAME VARIABLE_VALUE"},
	{InformationSchema, "statistics", `TABLE_CATALOG TABLE_SCHEMA TABLE_NAME NON_UNIQUE:int INDEX_SCHEMA INDEX_NAME
		SEQ_IN_INDEX:int COLUMN_NAME COLLATION CARDINALITY:int SUB_PART:int PACKED NULLABLE INDEX_TYPE COMMENT INDEX_COMMENT`},
	{InformationSchema, "table_constraints", "CONSTRAINT_CATALOG CONSTRAINT_SCHEMA CONSTRAINT_NAME TABLE_SCHEMA TABLE_NAME CONSTRAINT_TYPE"},
	{InformationSchema, "table_privileges", "GRANTEE TABLE_CATALOG TABLE_SCHEMA TABLE_NAME PRIVILEGE_TYPE IS_GRANTABLE"},
	{InformationSchema, "tables", `TABLE_CATALOG TABLE_SCHEMA TABLE_NAME TABLE_TYPE ENGINE VERSION:int ROW_FORMAT TABLE_ROWS:int
		AVG_ROW_LENGTH:int DATA_LENGTH:int MAX_DATA_LENGTH:int INDEX_LENGTH:int DATA_FREE:int AUTO_INCREMENT:int CREATE_TIME:time
		UPDATE_TIME:time CHECK_TIME:time TABLE_COLLATION CHECKSUM:int CREATE_OPTIONS TABLE_COMMENT`},
	{InformationSchema, "triggers", `TRIGGER_CATALOG TRIGGER_SCHEMA TRIGGER_NAME EVENT_MANIPULATION EVENT_OBJECT_CATALOG
		EVENT_OBJECT_SCHEMA EVENT_OBJECT_TABLE ACTION_ORDER:int ACTION_STATEMENT ACTION_TIMING CREATED:time DEFINER`},
	{InformationSchema, "user_privileges", "GRANTEE TABLE_CATALOG PRIVILEGE_TYPE IS_GRANTABLE"},
	{InformationSchema, "views", `TABLE_CATALOG TABLE_SCHEMA TABLE_NAME VIEW_DEFINITION CHECK_OPTION IS_UPDATABLE DEFINER
		SECURITY_TYPE CHARACTER_SET_CLIENT COLLATION_CONNECTION`},
	{MySQL, "user", "host user role plugin has_password"},
}

func findSystemTable(database, name string) (systemTable, error) {
	i := slices.IndexFunc(systemTables, func(s systemTable) bool {
		return s.database == Database(database) && strings.EqualFold(s.name, name)
	})
	if i < 0 {
		return systemTable{}, fmt.Errorf("%w %s.%s", engine.ErrNoTable, database, name)
	}
	return systemTables[i], nil
}

func (s systemTable) empty() *listing.Listing { return listing.New(s.database+"."+s.name, s.columns) }

func (s systemTable) definition() *catalog.Table {
	t := &catalog.Table{Database: s.database, Name: s.name, Schema: &column.Schema{}}
	for _, f := range s.empty().Fields() {
		t.Schema.Columns = append(t.Schema.Columns, column.Column{Name: f.Name, Type: f.Type, Nullable: true})
	}
	return t
}

// Table returns a table of a system database.
func (v *View) Table(database, name string) (*listing.Listing, error) {
	s, err := findSystemTable(database, name)
	if err != nil {
		return nil, err
	}
	l := s.empty()
	each := func(add func(*listing.Listing, table)) error { return v.eachTable(func(t table) { add(l, t) }) }
	switch s.name {
	case "character_sets":
		l.Add(text(charset), text(collation), text(charsetDescription), listing.Int(4))
	case "collations":
		addCollations(l)
	case "columns":
		err = each(addColumns)
	case "engines":
		addEngines(l)
	case "global_variables":
		addVariables(l, v.Global)
	case "key_column_usage":
		err = each(addKeyColumns)
	case "partitions":
		err = each(addPartitions)
	case "processlist":
		v.addProcesses(l)
	case "schemata":
		for _, database := range v.databases() {
			l.AddText(catalogName, database, charset, collation)
		}
	case "session_variables":
		addVariables(l, v.Session)
	case "statistics":
		err = each(addStatistics)
	case "table_constraints":
		err = each(addConstraints)
	case "tables":
		err = each(func(l *listing.Listing, t table) {
			l.Add(append([]column.Value{text(catalogName), text(t.Database), text(t.Name), text(t.kind())}, v.status(t)...)...)
		})
	case "user":
		for _, user := range v.visibleUsers() {
			l.Add(text("%"), text(user.Name), text(user.Role.String()), text("mysql_native_password"), listing.Choose(user.HasPassword(), "Y", "N"))
		}
	case "user_privileges":
		for _, user := range v.visibleUsers() {
			l.AddText(identity(user), catalogName, user.Role.String(), "NO")
		}
	}
	return l, err
}
