package plan

import (
	"fmt"
	"unicode/utf8"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/exec"
	"myhub/internal/wire"
	"myhub/schema"
)

// viewColumn takes its type from the table's column, if it is plainly one.
func viewColumn(c *exec.Call, name string, column *wire.Column) schema.ViewColumn {
	described := schema.ViewColumn{Name: name, Nullable: column.Flags&mysql.NOT_NULL_FLAG == 0}
	if origin := originOf(c, column); origin != nil {
		described.Type, described.Collation = origin.Type, origin.Collation
		if origin.DefaultKind == schema.Literal {
			described.Default = &origin.Default
		}
	} else if described.Type = resultType(column); column.Charset != wire.BinaryCharset {
		described.Collation = c.Settings.Text("collation_connection")
	}
	return described
}

func originOf(c *exec.Call, column *wire.Column) *schema.Column {
	home, table := c.Catalog.Schema(string(column.Schema)), string(column.OrgTable)
	if home == nil || table == "" {
		return nil
	}
	var definition *schema.Definition
	var err error
	if logical := home.Table(table); logical != nil {
		definition, err = logical.Definition(c.Borrower.Context())
	} else {
		definition, err = home.Unsharded(c.Borrower.Context(), table)
	}
	if err != nil || definition.Column(string(column.OrgName)) < 0 {
		return nil
	}
	return &definition.Columns[definition.Column(string(column.OrgName))]
}

var plainTypes = map[byte]string{
	mysql.MYSQL_TYPE_TINY: "tinyint", mysql.MYSQL_TYPE_SHORT: "smallint", mysql.MYSQL_TYPE_INT24: "mediumint", mysql.MYSQL_TYPE_LONG: "int",
	mysql.MYSQL_TYPE_LONGLONG: "bigint", mysql.MYSQL_TYPE_FLOAT: "float", mysql.MYSQL_TYPE_DOUBLE: "double", mysql.MYSQL_TYPE_YEAR: "year",
	mysql.MYSQL_TYPE_DATE: "date", mysql.MYSQL_TYPE_TIME: "time", mysql.MYSQL_TYPE_DATETIME: "datetime", mysql.MYSQL_TYPE_TIMESTAMP: "timestamp",
	mysql.MYSQL_TYPE_JSON: "json", mysql.MYSQL_TYPE_GEOMETRY: "geometry", mysql.MYSQL_TYPE_BIT: "bit",
}

// resultType names the type of an expression.
func resultType(column *wire.Column) string {
	const longestVarchar = 65535
	switch name, binary := plainTypes[column.Type], column.Charset == wire.BinaryCharset; {
	case column.IsInteger() && column.Unsigned():
		return name + " unsigned"
	case name != "":
		return name
	case column.Type == mysql.MYSQL_TYPE_NEWDECIMAL: // its length counts the sign and the point
		return fmt.Sprintf("decimal(%d,%d)", min(65, max(1, int(column.Length)-1-min(int(column.Decimals), 1))), column.Decimals)
	case column.Length > longestVarchar && binary:
		return "longblob"
	case column.Length > longestVarchar:
		return "longtext"
	case binary:
		return fmt.Sprintf("varbinary(%d)", column.Length)
	}
	return fmt.Sprintf("varchar(%d)", column.Length/utf8.UTFMax)
}
