package system

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/doric-db/doric/column"
	"github.com/doric-db/doric/internal/query/sql"
	"github.com/doric-db/doric/internal/session/ddl"
	"github.com/doric-db/doric/internal/session/listing"
)

// ErrNoDatabaseSelected means that a statement needs a database and neither it nor USE named one.
var ErrNoDatabaseSelected = errors.New("no database selected: run USE db, or write db.table")

// emptyTopics lists things that never exist. ALTER leaves no job, and no statement warns.
var emptyTopics = map[sql.Topic]string{
	sql.ShowAlterTable: "JobId:int TableName CreateTime:time FinishTime:time IndexName State Msg Progress",
	sql.ShowEvents:     "Db Name Definer Type Status",
	sql.ShowPlugins:    "Name Status Type Library License",
	sql.ShowRoutines:   "Db Name Type Definer Modified:time Created:time Security_type Comment",
	sql.ShowTriggers:   "Trigger Event Table Statement Timing Created:time",
	sql.ShowWarnings:   "Level Code:int Message",
}

// Show returns the rows of a SHOW statement, before its LIKE, WHERE, ORDER BY and LIMIT.
func (v *View) Show(s *sql.Show, currentDatabase string) (*listing.Listing, error) {
	if l := v.showNode(s); l != nil {
		return l, nil
	}
	database := cmp.Or(s.Of.Database, currentDatabase)
	if s.Topic == sql.ShowCreateDatabase {
		database = s.Of.Name
	}
	if database == "" {
		return nil, ErrNoDatabaseSelected
	}
	switch s.Topic {
	case sql.ShowTables, sql.ShowTableStatus, sql.ShowData, sql.ShowCreateDatabase:
		tables, err := v.tables(database)
		if err != nil {
			return nil, err
		}
		return v.showDatabase(s, database, tables), nil
	case sql.ShowColumns, sql.ShowDescription, sql.ShowCreateTable, sql.ShowIndex, sql.ShowPartitions, sql.ShowTablets:
		t, err := v.table(database, s.Of.Name)
		if err != nil {
			return nil, err
		}
		return showTable(s, t), nil
	case sql.ShowTransaction:
		return v.showTransactions(database, labelPrefix(s.Where))
	default:
		return nil, fmt.Errorf("SHOW %s is %w", s.Topic, sql.ErrUnsupported)
	}
}

// showNode returns nil for a topic that is about a database.
func (v *View) showNode(s *sql.Show) (l *listing.Listing) {
	name := strings.ToLower(string(s.Topic))
	switch s.Topic {
	case sql.ShowDatabases:
		l = listing.New(name, "Database")
		for _, database := range v.databases() {
			l.AddText(database)
		}
	case sql.ShowVariables:
		if l = listing.New(name, "Variable_name Value"); s.Global {
			addVariables(l, v.Global)
		} else {
			addVariables(l, v.Session)
		}
	case sql.ShowProcesslist:
		l = listing.New(name, "Id:int User Host Db Command Time:int State Info QueryId")
		v.addProcesses(l)
	case sql.ShowCatalogs:
		l = listing.New(name, "CatalogId:int CatalogName Type IsCurrent")
		l.Add(listing.Int(0), text(catalogName), text(catalogName), text("Yes"))
	case sql.ShowCharset:
		l = listing.New(name, "Charset Description")
		l.AddColumn("Default collation", column.String)
		l.AddColumn("Maxlen", column.BigInt)
		l.Add(text(charset), text(charsetDescription), text(collation), listing.Int(4))
	case sql.ShowCollation:
		l = listing.New(name, "Collation Charset Id:int Default Compiled Sortlen:int")
		addCollations(l)
	case sql.ShowEngines:
		l = listing.New(name, "Engine Support Comment Transactions XA Savepoints")
		addEngines(l)
	case sql.ShowGrants:
		return v.showGrants(s)
	case sql.ShowStatus:
		return v.showStatus()
	case sql.ShowFrontends:
		return v.showFrontends()
	case sql.ShowBackends:
		return v.showBackends()
	default:
		if columns, ok := emptyTopics[s.Topic]; ok {
			return listing.New(name, columns)
		}
	}
	return l
}

func (v *View) showDatabase(s *sql.Show, database string, tables []table) (l *listing.Listing) {
	switch s.Topic {
	case sql.ShowCreateDatabase:
		l = listing.New(database, "Database")
		l.AddColumn("Create Database", column.String)
		l.AddText(database, "CREATE DATABASE "+sql.QuoteName(database))
	case sql.ShowTableStatus:
		l = listing.New(database, `Name Engine Version:int Row_format Rows:int Avg_row_length:int Data_length:int Max_data_length:int
			Index_length:int Data_free:int Auto_increment:int Create_time:time Update_time:time Check_time:time Collation
			Checksum:int Create_options Comment`)
		for _, t := range tables {
			l.Add(append([]column.Value{text(t.Name)}, v.status(t)...)...)
		}
	case sql.ShowData:
		l = listing.New(database, "TableName Size RowCount:int Bytes:int")
		for _, t := range tables {
			if s.Of.Name == "" || s.Of.Name == t.Name {
				size := t.size()
				l.Add(text(t.Name), byteSize(size.bytes), listing.Int(size.rows), listing.Int(size.bytes))
			}
		}
	default:
		l = listing.New(database, "")
		if l.AddColumn("Tables_in_"+database, column.String); s.Full {
			l.AddColumn("Table_type", column.String)
		}
		for _, t := range tables {
			l.AddText([]string{t.Name, t.kind()}[:len(l.Fields())]...)
		}
	}
	return l
}

func showTable(s *sql.Show, t table) (l *listing.Listing) {
	switch s.Topic {
	case sql.ShowCreateTable:
		l = listing.New(t.Name, "Table")
		l.AddColumn("Create Table", column.String)
		l.AddText(t.Name, ddl.Format(t.Table))
	case sql.ShowIndex:
		l = listing.New(t.Name, `Table Non_unique:int Key_name Seq_in_index:int Column_name Collation Cardinality:int Sub_part:int
			Packed Null Index_type Comment Index_comment`)
		for _, row := range t.indexRows() {
			l.Add(append([]column.Value{text(t.Name)}, row...)...)
		}
	case sql.ShowPartitions:
		l = listing.New(t.Name, "PartitionId:int PartitionName State PartitionKey Range DistributionKey Buckets:int DataSize RowCount:int")
		sizes := t.partitionSizes()
		for _, p := range t.Partitions {
			l.Add(listing.Int(p.ID), text(p.Name), text("NORMAL"), text(strings.Join(t.Partitioning.Columns, ", ")), text(ddl.Values(p)),
				text(cmp.Or(strings.Join(t.Distribution.Columns, ", "), "RANDOM")), listing.Int(p.Buckets),
				byteSize(sizes[p.ID].bytes), listing.Int(sizes[p.ID].rows))
		}
	case sql.ShowTablets:
		l = listing.New(t.Name, "TabletId:int PartitionName Bucket:int Version:int LocalDataSize:int RowCount:int State VersionCount:int")
		for _, tablet := range t.tablets() {
			l.Add(listing.Int(tablet.ID), text(tablet.Partition), listing.Int(tablet.Bucket), listing.Int(tablet.Version),
				listing.Int(tablet.Bytes), listing.Int(tablet.Rows), text("NORMAL"), listing.Int(len(tablet.Rowsets)))
		}
	default:
		return showColumns(s, t)
	}
	return l
}

// showColumns keeps Doris's two spellings of the truth values.
func showColumns(s *sql.Show, t table) *listing.Listing {
	l, columns := listing.New(t.Name, "Field Type Null Key Default Extra"), t.Schema.Visible()
	if s.Full {
		l = listing.New(t.Name, "Field Type Collation Null Key Default Extra Privileges Comment")
	}
	if s.All {
		columns = t.Schema.Columns
	}
	for i, c := range columns {
		nullable, key := listing.Choose(c.Nullable, "YES", "NO"), listing.Choose(i < t.Schema.Keys, "YES", "NO")
		if s.Topic == sql.ShowDescription {
			nullable, key = listing.Choose(c.Nullable, "Yes", "No"), listing.Choose(i < t.Schema.Keys, "true", "false")
		}
		name, dataType, extra := text(c.Name), text(c.Type.String()), text(c.Aggregation.String())
		if s.Full {
			l.Add(name, dataType, collationOf(c.Type), nullable, key, defaultOf(c), extra, text(""), text(c.Comment))
		} else {
			l.Add(name, dataType, nullable, key, defaultOf(c), extra)
		}
	}
	return l
}

func (v *View) showTransactions(database, prefix string) (*listing.Listing, error) {
	txns, err := v.Engine.Txns(database, prefix)
	l, zone := listing.New(database, `TransactionId:int Label TransactionStatus PrepareTime:time PreCommitTime:time
		FinishTime:time Reason TimeoutMs:int Id:int Status`), v.Session.Zone
	for _, x := range txns {
		id, state := listing.Int(x.ID), text(string(x.State)) // Doris's WHERE calls them Id and Status.
		l.Add(id, text(x.Label), state, listing.Time(x.Began, zone), listing.Time(x.Prepared, zone),
			listing.Time(x.Ended, zone), text(x.Reason), listing.Int(x.Timeout.Milliseconds()), id, state)
	}
	return l, err
}

// labelPrefix returns what every label that meets a condition starts with, since a database may keep millions.
func labelPrefix(where sql.Expr) string {
	var operands []sql.Expr
	if b, ok := where.(*sql.Binary); ok && b.Op == sql.Equal {
		operands = []sql.Expr{b.Left, b.Right}
	} else if c, ok := where.(*sql.Call); ok && c.Name == "like" && len(c.Args) == 2 {
		operands = c.Args
	} else {
		return ""
	}
	name, isName := operands[0].(*sql.Name)
	pattern, isLiteral := operands[1].(*sql.Literal)
	if !isName || !isLiteral || pattern.Kind != sql.StringLiteral || !strings.EqualFold(name.Parts[0], "label") {
		return ""
	}
	return pattern.Text[:strings.IndexAny(pattern.Text+"%", `%_\`)]
}

func byteSize(n int64) column.Value { return text(ByteSize(n, 3)) }

// ByteSize prints a size as Doris does, with some digits after the point.
func ByteSize(n int64, digits int) string {
	size, units := float64(n), []string{"B", "KB", "MB", "GB", "TB"}
	for ; size >= 1024 && len(units) > 1; units = units[1:] {
		size /= 1024
	}
	return fmt.Sprintf("%.*f %s", digits, size, units[0])
}
