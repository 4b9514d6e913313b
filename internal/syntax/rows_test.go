package syntax

import (
	"strings"
	"testing"

	"myhub/internal/sqltext"
)

// A row that the parser is not shown goes to a server unedited, so it must need no edit.
func TestOnlyRowsThatStandAloneAreOmitted(t *testing.T) {
	const count = 200
	for value, omitted := range map[string]bool{
		"NULL": true, "NOW()": true, "UUID()": true, "CURRENT_TIMESTAMP": true, "ST_GeomFromText('POINT(1 2)', 4326)": true,
		"NOW() + INTERVAL 1 DAY": true, "CAST('1' AS INT)": true, "_utf8mb4 'a'": true, "DATE '2024-01-01'": true, "a + 1": true,

		"mine()": false, "shop.now()": false, "NOW ()": false, "`nextval`(s)": false, "NEXTVAL(s)": false, "NEXT VALUE FOR s": false,
		"(SELECT 1)": false, "t.a": false, "@a": false, "@@autocommit": false, "CURRENT_USER": false, "LAST_INSERT_ID()": false,
		"GET_LOCK('a', 1)": false, "LOAD_FILE('a')": false, "DEFAULT(a)": false,
	} {
		var statement sqltext.Statement
		text := "INSERT INTO t VALUES (0, 0)" + strings.Repeat(", (1, "+value+"), ('b', 2)", count) + " ON DUPLICATE KEY UPDATE a = 1"
		if _, err := statement.Scan([]byte(text), sqltext.Dialect{Version: 101111, MariaDB: true}); err != nil {
			t.Fatal(err)
		}
		size, _ := Measure(statement.Tokenize())
		if size.Omitted.Count >= 2*count-1 != omitted || size.Omitted.Count < count || size.Omitted.Shapes != 3 {
			t.Errorf("with %s, the omitted rows are %+v", value, size.Omitted)
		}
	}
}
