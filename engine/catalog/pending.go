package catalog

type (
	listEntry   struct{}
	dynamicRule struct{}
	alteration  struct{}
)

// Definition returns what would create a table like t, for CREATE TABLE LIKE and SHOW CREATE TABLE.
func (t *Table) Definition() Definition { panic("pending") }

func (AddColumn) apply(*alteration) error     { return nil }
func (DropColumn) apply(*alteration) error    { return nil }
func (RenameColumn) apply(*alteration) error  { return nil }
func (ModifyColumn) apply(*alteration) error  { return nil }
func (CommentColumn) apply(*alteration) error { return nil }
func (CommentTable) apply(*alteration) error  { return nil }
func (RenameTable) apply(*alteration) error   { return nil }
func (SetProperties) apply(*alteration) error { return nil }
func (AddIndex) apply(*alteration) error      { return nil }
func (DropIndex) apply(*alteration) error     { return nil }
func (AddPartition) apply(*alteration) error  { return nil }
func (DropPartition) apply(*alteration) error { return nil }
func (Truncate) apply(*alteration) error      { return nil }
