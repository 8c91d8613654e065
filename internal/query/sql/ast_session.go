package sql

// Empty is a statement of nothing but comments.
type Empty struct{}

// Use is USE.
type Use struct{ Database string }

// Set is SET. NAMES, CHARACTER SET and TRANSACTION arrive as the variables that they set.
type Set struct{ Items []SetItem }

// SetItem gives one variable a value. A bare word such as ON arrives as a string.
type SetItem struct {
	Variable Variable
	Value    Expr
}

// Transaction is BEGIN, COMMIT or ROLLBACK.
type Transaction uint8

// The transaction statements.
const (
	Begin Transaction = iota
	Commit
	Rollback
)

// Kill is KILL [CONNECTION] n, KILL QUERY n or KILL QUERY "query id".
type Kill struct {
	QueryOnly  bool
	Connection uint64
	QueryID    string
}

// SetUser is CREATE USER, ALTER USER, SET PASSWORD, or GRANT of a role.
type SetUser struct {
	Create   bool
	Optional bool   // IF [NOT] EXISTS.
	Name     string // Empty for the current user.
	Password *string
	Role     string // Empty if unsaid.
}

// Topic is what a Show lists, spelt as in SQL.
type Topic string

// The topics.
const (
	ShowAlterTable     Topic = "ALTER TABLE"
	ShowBackends       Topic = "BACKENDS"
	ShowBackup         Topic = "BACKUP"
	ShowCatalogs       Topic = "CATALOGS"
	ShowCharset        Topic = "CHARSET"
	ShowCollation      Topic = "COLLATION"
	ShowColumns        Topic = "COLUMNS"
	ShowCreateDatabase Topic = "CREATE DATABASE"
	ShowCreateTable    Topic = "CREATE TABLE"
	ShowData           Topic = "DATA"
	ShowDatabases      Topic = "DATABASES"
	ShowDescription    Topic = "DESCRIPTION" // DESCRIBE.
	ShowEngines        Topic = "ENGINES"
	ShowEvents         Topic = "EVENTS"
	ShowFile           Topic = "FILE"
	ShowFrontends      Topic = "FRONTENDS"
	ShowGrants         Topic = "GRANTS"
	ShowIndex          Topic = "INDEX"
	ShowLoad           Topic = "LOAD"
	ShowPartitions     Topic = "PARTITIONS"
	ShowPlugins        Topic = "PLUGINS"
	ShowPolicies       Topic = "STORAGE POLICY"
	ShowProcesslist    Topic = "PROCESSLIST"
	ShowRepositories   Topic = "REPOSITORIES"
	ShowResources      Topic = "RESOURCES"
	ShowRestore        Topic = "RESTORE"
	ShowRoutineLoad    Topic = "ROUTINE LOAD"
	ShowRoutines       Topic = "PROCEDURE STATUS"
	ShowSnapshot       Topic = "SNAPSHOT"
	ShowStatus         Topic = "STATUS"
	ShowTableStatus    Topic = "TABLE STATUS"
	ShowTables         Topic = "TABLES"
	ShowTablets        Topic = "TABLETS"
	ShowTransaction    Topic = "TRANSACTION"
	ShowTriggers       Topic = "TRIGGERS"
	ShowVariables      Topic = "VARIABLES"
	ShowWarnings       Topic = "WARNINGS"
)

// Show is SHOW, or DESCRIBE of a table.
type Show struct {
	Topic             Topic
	Full, All, Global bool
	// Of is the database, or the table, job, user or repository, that the topic is about.
	Of            TableName
	Like          *string
	Where         Expr
	OrderBy       []OrderItem
	Limit, Offset Expr
}

// DescribeFunction is DESC FUNCTION.
type DescribeFunction struct{ Function *TableFunction }

func (*Empty) statement()            {}
func (*Use) statement()              {}
func (*Set) statement()              {}
func (Transaction) statement()       {}
func (*Kill) statement()             {}
func (*SetUser) statement()          {}
func (*Show) statement()             {}
func (*DescribeFunction) statement() {}
