package catalog

import (
	"cmp"
	"strconv"
	"strings"

	"myhub/internal/backend"
	"myhub/internal/exec"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
)

const showSessionVariables = "SHOW SESSION VARIABLES"

// variableTables are in information_schema on MariaDB, and in performance_schema on MySQL.
var variableTables = map[string]string{
	"SESSION_VARIABLES": showSessionVariables, "GLOBAL_VARIABLES": "SHOW GLOBAL VARIABLES",
	"SESSION_STATUS": "SHOW SESSION STATUS", "GLOBAL_STATUS": "SHOW GLOBAL STATUS",
}

// SessionVariables is the Source of a SHOW VARIABLES, whose pooled connection lacks what the hub keeps.
func SessionVariables(show *exec.Route) Source {
	return func(r *Reader) (*backend.Result, error) {
		result, err := r.collect(show)
		if err != nil {
			return nil, err
		}
		kept := r.keptVariables()
		for _, row := range result.Rows {
			if value, found := kept[string(row[0])]; found {
				row[1] = []byte(value)
			}
		}
		return result, nil
	}
}

func (r *Reader) keptVariables() map[string]string {
	count := func(n uint64) string { return strconv.FormatUint(n, 10) }
	kept := map[string]string{
		"autocommit": "OFF", "in_transaction": "0", "pseudo_thread_id": count(uint64(r.ConnectionID)),
		"last_insert_id": count(r.LastInsertID), "identity": count(r.LastInsertID),
		"warning_count": count(r.WarningCount), "error_count": count(r.ErrorCount),
		"character_set_results": strings.TrimPrefix(r.Settings.Text("character_set_results"), "NULL"),
		"net_write_timeout":     cmp.Or(r.Settings.Text("net_write_timeout"), "60"),
	}
	if limit := r.Settings.Text("sql_select_limit"); limit != "" {
		kept["sql_select_limit"] = limit
	}
	if r.Autocommit {
		kept["autocommit"] = "ON"
	}
	if r.Tx != nil && (r.Autocommit || r.Tx.Started()) {
		kept["in_transaction"] = "1"
	}
	return kept
}

func (r *Reader) variableRows(show string, columns []wire.Column) (*backend.Result, error) {
	node := r.AnyNode(r.Database)
	if node == nil {
		return nil, wire.ErrNoServer
	}
	route := &exec.Route{Scope: exec.Scope{Nodes: []*backend.Node{node}, Tableless: true}, Direct: sqltext.Text(show)}
	source := Asked(route)
	if show == showSessionVariables {
		source = SessionVariables(route)
	}
	if strings.HasSuffix(show, "VARIABLES") {
		source = WithHubVariables(source, show != showSessionVariables)
	}
	result, err := source(r)
	if err != nil {
		return nil, err
	}
	if result.Columns = columns; r.Dialect.MariaDB {
		for _, row := range result.Rows {
			row[0] = []byte(strings.ToUpper(string(row[0])))
		}
	}
	return result, nil
}
