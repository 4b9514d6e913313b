package catalog

import (
	"maps"
	"slices"
	"strings"

	"myhub/internal/backend"
	"myhub/internal/wire"
)

// A Table is one that the hub serves of information_schema. Any other is refused.
type Table struct {
	Name string
	// Public is true if it holds nothing of any tenant, so that a server can answer for it.
	Public bool
	// SchemaColumns all name the schema that a row belongs to, and TableColumn its table, if it has one.
	SchemaColumns []string
	TableColumn   string

	// nameColumn names the routine or event that a row belongs to.
	nameColumn string
	// identity is the columns by which rows of sub-tables are summed. Nil takes the first sub-table's.
	identity []string
	// rows makes the rows of a table that no server has. Without it or SchemaColumns, the table is empty.
	rows func(r *Reader, columns []wire.Column) (*backend.Result, error)
}

var tables = map[string]*Table{}

func init() {
	add := func(model Table, names string) {
		for name := range strings.FieldsSeq(names) {
			table := model
			table.Name, tables[name] = name, &table
		}
	}
	ofTable := func(schemaColumns ...string) Table {
		return Table{SchemaColumns: schemaColumns, TableColumn: "TABLE_NAME"}
	}
	summed := func(identity ...string) Table {
		table := ofTable("TABLE_SCHEMA")
		table.identity = append([]string{"TABLE_NAME"}, identity...)
		return table
	}
	add(Table{Public: true}, `ALL_PLUGINS CHARACTER_SETS COLLATIONS COLLATION_CHARACTER_SET_APPLICABILITY ENGINES KEYWORDS PLUGINS
		SPATIAL_REF_SYS SQL_FUNCTIONS ST_SPATIAL_REFERENCE_SYSTEMS ST_UNITS_OF_MEASURE`)
	add(Table{}, `ADMINISTRABLE_ROLE_AUTHORIZATIONS APPLICABLE_ROLES COLUMN_PRIVILEGES ENABLED_ROLES FILES OPTIMIZER_TRACE
		RESOURCE_GROUPS ROLE_COLUMN_GRANTS ROLE_ROUTINE_GRANTS ROLE_TABLE_GRANTS TABLESPACES TABLE_PRIVILEGES USER_ATTRIBUTES`)
	add(Table{SchemaColumns: []string{"SCHEMA_NAME"}}, "SCHEMATA SCHEMATA_EXTENSIONS")
	add(summed(), "TABLES")
	add(summed("INDEX_NAME", "SEQ_IN_INDEX"), "STATISTICS")
	add(summed("PARTITION_NAME", "SUBPARTITION_NAME"), "PARTITIONS")
	add(ofTable("TABLE_SCHEMA"), "COLUMNS COLUMNS_EXTENSIONS ST_GEOMETRY_COLUMNS TABLES_EXTENSIONS VIEWS VIEW_ROUTINE_USAGE")
	add(ofTable("TABLE_SCHEMA", "CONSTRAINT_SCHEMA"), "KEY_COLUMN_USAGE TABLE_CONSTRAINTS")
	add(ofTable("CONSTRAINT_SCHEMA"), "CHECK_CONSTRAINTS REFERENTIAL_CONSTRAINTS TABLE_CONSTRAINTS_EXTENSIONS")
	add(ofTable("SCHEMA_NAME"), "COLUMN_STATISTICS")
	add(Table{SchemaColumns: []string{"VIEW_SCHEMA"}, TableColumn: "VIEW_NAME"}, "VIEW_TABLE_USAGE")
	add(Table{SchemaColumns: []string{"EVENT_OBJECT_SCHEMA", "TRIGGER_SCHEMA"}, TableColumn: "EVENT_OBJECT_TABLE"}, "TRIGGERS")
	add(Table{SchemaColumns: []string{"ROUTINE_SCHEMA"}, nameColumn: "ROUTINE_NAME"}, "ROUTINES")
	add(Table{SchemaColumns: []string{"SPECIFIC_SCHEMA"}, nameColumn: "SPECIFIC_NAME"}, "PARAMETERS")
	add(Table{SchemaColumns: []string{"EVENT_SCHEMA"}, nameColumn: "EVENT_NAME"}, "EVENTS")
	add(Table{rows: processRows}, "PROCESSLIST")
	add(Table{rows: profilingRows}, "PROFILING")
	add(Table{rows: userPrivilegeRows}, "USER_PRIVILEGES")
	add(Table{rows: schemaPrivilegeRows}, "SCHEMA_PRIVILEGES")
	for name, show := range variableTables {
		add(Table{rows: func(r *Reader, columns []wire.Column) (*backend.Result, error) { return r.variableRows(show, columns) }}, name)
	}
}

// Find returns a table of information_schema, or nil if the hub does not serve it.
func Find(name string) *Table { return tables[strings.ToUpper(name)] }

// FindPerformance returns a table of MySQL's performance_schema that every account may read, or nil.
func FindPerformance(name string) *Table {
	if _, found := variableTables[strings.ToUpper(name)]; !found && !strings.EqualFold(name, "processlist") {
		return nil
	}
	return Find(name)
}

func servedNames() []string { return slices.Sorted(maps.Keys(tables)) }

// NamesItsTable is false where the server's rows lack the TableColumn, and the hub joins to find it.
func (t *Table) NamesItsTable(mariaDB bool) bool { return mariaDB || t.Name != "CHECK_CONSTRAINTS" }

// from is the table on a server, with its TableColumn.
func (t *Table) from(mariaDB bool) string {
	if t.NamesItsTable(mariaDB) {
		return InformationSchema + "." + t.Name
	}
	return `(SELECT c.*, t.TABLE_NAME FROM information_schema.CHECK_CONSTRAINTS c JOIN information_schema.TABLE_CONSTRAINTS t
		USING (CONSTRAINT_SCHEMA, CONSTRAINT_NAME) WHERE t.CONSTRAINT_TYPE = 'CHECK') AS checks`
}
