package catalog

import (
	"strconv"
	"strings"

	"myhub/schema"
)

// viewRows describes the views that the hub keeps, of which no server knows.
func (g *gathering) viewRows(s *schema.Schema, only string) (rows []ownedRow) {
	for _, view := range s.Views() {
		if only != "" && s.View(only) != view {
			continue
		}
		for _, values := range g.aboutView(view) {
			values["TABLE_CATALOG"], values["TABLE_SCHEMA"], values["TABLE_NAME"] = "def", s.Name, view.Name
			rows = append(rows, ownedRow{view.Name, record(g.columns, values)})
		}
	}
	return rows
}

func (g *gathering) aboutView(view *schema.View) (all []map[string]string) {
	switch g.table.Name {
	case "TABLES":
		return []map[string]string{{"TABLE_TYPE": "VIEW", "TABLE_COMMENT": "VIEW"}}
	case "VIEWS":
		return []map[string]string{{
			"VIEW_DEFINITION": view.Query, "CHECK_OPTION": "NONE", "IS_UPDATABLE": "NO", "DEFINER": g.User + "@" + g.Host, "ALGORITHM": "UNDEFINED",
			"SECURITY_TYPE": "INVOKER", "CHARACTER_SET_CLIENT": "utf8mb4", "COLLATION_CONNECTION": "utf8mb4_general_ci",
		}}
	case "COLUMNS":
		for i, column := range view.Columns {
			all = append(all, g.aboutColumn(column, i+1))
		}
	}
	return all
}

func (g *gathering) aboutColumn(column schema.ViewColumn, position int) map[string]string {
	kind := strings.FieldsFunc(column.Type, func(r rune) bool { return strings.ContainsRune("(,) ", r) })
	values := map[string]string{
		"COLUMN_NAME": column.Name, "ORDINAL_POSITION": strconv.Itoa(position), "IS_NULLABLE": column.Null(), "DATA_TYPE": kind[0],
		"COLUMN_TYPE": column.Type, "COLUMN_KEY": "", "EXTRA": "", "PRIVILEGES": "select", "COLUMN_COMMENT": "", "IS_GENERATED": "NEVER",
	}
	if column.Default != nil {
		if values["COLUMN_DEFAULT"] = *column.Default; g.Dialect.MariaDB && column.Collation != "" { // it shows a default as SQL
			values["COLUMN_DEFAULT"] = "'" + strings.ReplaceAll(*column.Default, "'", "''") + "'"
		}
	}
	if column.Collation != "" {
		values["COLLATION_NAME"] = column.Collation
		values["CHARACTER_SET_NAME"], _, _ = strings.Cut(column.Collation, "_")
	}
	switch {
	case kind[0] == "decimal" && len(kind) > 2:
		values["NUMERIC_PRECISION"], values["NUMERIC_SCALE"] = kind[1], kind[2]
	case (strings.HasSuffix(kind[0], "char") || strings.HasSuffix(kind[0], "binary")) && len(kind) > 1:
		values["CHARACTER_MAXIMUM_LENGTH"] = kind[1]
	}
	return values
}
