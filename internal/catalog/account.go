package catalog

import (
	"fmt"
	"strconv"
	"strings"

	"myhub/internal/backend"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
)

var (
	readPrivileges = []string{"SELECT", "LOCK TABLES", "EXECUTE", "SHOW VIEW"}
	allPrivileges  = append([]string{
		"INSERT", "UPDATE", "DELETE", "CREATE", "DROP", "REFERENCES", "INDEX", "ALTER", "CREATE TEMPORARY TABLES",
		"CREATE VIEW", "CREATE ROUTINE", "ALTER ROUTINE", "EVENT", "TRIGGER",
	}, readPrivileges...)
)

// Grants is the Source of SHOW GRANTS: what the configuration allows, as a server would put it.
func Grants(r *Reader) (*backend.Result, error) {
	result := &backend.Result{Columns: textColumns("Grants for " + r.User + "@" + r.Host)}
	grant := func(privileges, on string) {
		line := fmt.Sprintf("GRANT %s ON %s.* TO %s@%s", privileges, on, sqltext.QuoteName(r.User), sqltext.QuoteName(r.Host))
		result.Rows = append(result.Rows, []wire.Cell{[]byte(line)})
	}
	grant(r.globalPrivilege(), "*")
	privileges := "ALL PRIVILEGES"
	if r.Viewer.ReadOnly() {
		privileges = strings.Join(readPrivileges, ", ")
	}
	for _, s := range r.schemas("") {
		grant(privileges, sqltext.QuoteName(s.Name))
	}
	return result, nil
}

func (r *Reader) globalPrivilege() string {
	if r.Admin {
		return "PROCESS"
	}
	return "USAGE"
}

func (r *Reader) privilegeRow(columns []wire.Column, schema, privilege string) []wire.Cell {
	return record(columns, map[string]string{
		"GRANTEE": "'" + r.User + "'@'" + r.Host + "'", "TABLE_CATALOG": "def", "TABLE_SCHEMA": schema, "PRIVILEGE_TYPE": privilege, "IS_GRANTABLE": "NO",
	})
}

func userPrivilegeRows(r *Reader, columns []wire.Column) (*backend.Result, error) {
	return &backend.Result{Columns: columns, Rows: [][]wire.Cell{r.privilegeRow(columns, "", r.globalPrivilege())}}, nil
}

func schemaPrivilegeRows(r *Reader, columns []wire.Column) (*backend.Result, error) {
	result, privileges := &backend.Result{Columns: columns}, allPrivileges
	if r.Viewer.ReadOnly() {
		privileges = readPrivileges
	}
	for _, s := range r.schemas("") {
		for _, privilege := range privileges {
			result.Rows = append(result.Rows, r.privilegeRow(columns, s.Name, privilege))
		}
	}
	return result, nil
}

// Processes is the Source of SHOW PROCESSLIST.
func Processes(full bool) Source {
	const briefInfo = 100
	return func(r *Reader) (*backend.Result, error) {
		shape, err := r.askAny("SELECT * FROM information_schema.PROCESSLIST LIMIT 0")
		if err != nil {
			return nil, err
		}
		var columns []wire.Column
		for _, name := range []string{"Id", "User", "Host", "db", "Command", "Time", "State", "Info", "Progress"} {
			if i := columnOf(shape.Columns, name); i >= 0 {
				column := shape.Columns[i]
				column.Schema, column.Table, column.OrgTable, column.OrgName, column.Name = nil, nil, nil, nil, []byte(name)
				columns = append(columns, column)
			}
		}
		result, err := processRows(r, columns)
		for _, row := range result.Rows {
			if info := &row[columnOf(columns, "Info")]; !full && len(*info) > briefInfo {
				*info = fmt.Appendf(nil, "%.*s", briefInfo, *info)
			}
		}
		return result, err
	}
}

func processRows(r *Reader, columns []wire.Column) (*backend.Result, error) {
	result := &backend.Result{Columns: columns}
	for _, p := range r.Viewer.Processes() {
		values := map[string]string{
			"ID": strconv.FormatUint(uint64(p.ID), 10), "USER": p.User, "HOST": p.Host, "COMMAND": "Sleep", "STATE": "",
			"TIME": strconv.Itoa(int(p.Age.Seconds())), "TIME_MS": fmt.Sprintf("%d.000", p.Age.Milliseconds()), "PROGRESS": "0.000",
		}
		if p.Database != "" {
			values["DB"] = p.Database
		}
		if p.Running {
			values["COMMAND"], values["STATE"] = "Query", "executing"
		}
		if p.ID == r.ConnectionID {
			p.Statement = string(r.Statement.Text)
		}
		if p.Statement != "" {
			values["INFO"] = strings.ToValidUTF8(p.Statement, "?")
		}
		row := record(columns, values)
		for i := range row {
			if row[i] == nil && columns[i].IsInteger() { // counters that only a server keeps
				row[i] = []byte("0")
			}
		}
		result.Rows = append(result.Rows, row)
	}
	return result, nil
}
