package blacklist_test

import (
	"strings"
	"testing"

	"myhub/blacklist"
	"myhub/conf"
	"myhub/internal/sqltext"
)

func refuses(t *testing.T, lists *blacklist.Lists, sql string, schemas ...string) bool {
	t.Helper()
	var statement sqltext.Statement
	if _, err := statement.Scan([]byte(sql), sqltext.Dialect{Version: 80402}); err != nil {
		t.Fatal(sql, err)
	}
	return lists.Refuses(statement.Tokenize(), schemas...)
}

func TestShapes(t *testing.T) {
	for _, c := range []struct {
		entry        string
		alike, other []string
	}{
		{
			"delete from bills where total > ?",
			[]string{
				"DELETE\n\tFROM `Bills` /* why */ WHERE total>5 -- because", "DELETE FROM till . bills WHERE `total` > -5.5e3",
				"DELETE /*+ NO_ICP(bills) */ FROM bills /*!50000 WHERE total > _utf8mb4 'a' 'b' */", "DELETE FROM bills WHERE total > NULL",
				"DELETE FROM bills WHERE total > DATE '2020-01-01'", "DELETE FROM bills WHERE total > 0x41", "ANALYZE DELETE FROM bills WHERE total > ?",
			},
			[]string{"DELETE FROM bills WHERE total >= 5", "DELETE FROM bills WHERE total > tax", "DELETE FROM bills WHERE total > 5 LIMIT 1", "DELETE FROM bills WHERE total > `?`"},
		},
		{"SELECT * FROM till.bills WHERE id IN (1, 2)", []string{"select*from bills where id in(7)", "SELECT * FROM bills WHERE id IN (-1, 'x', ?, NULL)"}, []string{"SELECT * FROM bills WHERE id IN (1, tax)"}},
		{"SELECT 1 FROM t WHERE (a, b) IN ((1, 2))", []string{"SELECT 2 FROM t WHERE (a, b) IN ((1, 2), (3, 4), (5, 6))"}, nil},
		{"INSERT INTO t VALUES (1, 'a')", []string{"INSERT INTO t VALUES (2, 'b'), (3, 'c')"}, []string{"INSERT INTO t VALUES (2)"}},
		{
			"INSERT INTO t VALUES (1, IF(2, NOW(), 3))", []string{"INSERT INTO t VALUES (2, IF(3, now(), 4))" + strings.Repeat(", (3, IF(4, NOW(), 5))", 50)},
			[]string{"INSERT INTO t VALUES (1, IF(2, NOW(), 3)), (1, UUID())"},
		},
		{"INSERT INTO t SELECT REPLACE(a, 1, 2), t.delete FROM t UNION ALL SELECT 1, 2 FOR UPDATE ON DUPLICATE KEY UPDATE a = 1", nil, []string{"SELECT 1"}},
		{"SELECT a - 1 FROM t WHERE b IS NULL", []string{"SELECT a - -2 FROM t WHERE b IS NULL"}, []string{"SELECT a + 1 FROM t WHERE b IS NULL", "SELECT a - 1 FROM t WHERE b IS TRUE"}},
	} {
		lists, err := blacklist.Compile(&conf.Config{Blacklist: "# a comment; with a semicolon\n" + c.entry + ";;", Schemas: []conf.Schema{{Name: "till"}}})
		if err != nil {
			t.Fatal(err)
		}
		for _, sql := range c.alike {
			if !refuses(t, lists, sql) {
				t.Errorf("%q lets through %q", c.entry, sql)
			}
		}
		for _, sql := range c.other {
			if refuses(t, lists, sql) {
				t.Errorf("%q refuses %q", c.entry, sql)
			}
		}
	}
}

func TestASchemasListHoldsOnlyThere(t *testing.T) {
	lists, err := blacklist.Compile(&conf.Config{Schemas: []conf.Schema{{Name: "till", Blacklist: "DELETE FROM t"}, {Name: "desk"}}})
	if err != nil || !refuses(t, lists, "DELETE FROM t", "desk", "till") || refuses(t, lists, "DELETE FROM t", "desk") {
		t.Fatal("the list does not follow its schema", err)
	}
}

// Each of these would otherwise be an entry that refuses nothing.
func TestMistakesAreRefused(t *testing.T) {
	for list, want := range map[string]string{
		"DELETE FROM a\nDELETE FROM b\n":       `a ; is missing before a statement: "DELETE"`,
		"TRUNCATE a\ntruncate b":               `a ; is missing before a statement: "truncate"`,
		"UPDATE a SET b = 1\nSELECT * FROM a;": `a ; is missing before a statement: "SELECT"`,
		"DELETE FROM\u00a0a":                   `a space that SQL does not take for one: "FROM\u00a0a"`,
		"DELETE FROM a WHERE b = ‘c’":          "curly quote",
		"D\x00E\x00L\x00":                      "a NUL byte",
		"DELETE FROM caf\xe9":                  "not in UTF-8",
	} {
		if _, err := blacklist.Compile(&conf.Config{Blacklist: list}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %s", list, err, want)
		}
	}
}

func TestFaultsNameTheirPlace(t *testing.T) {
	_, err := blacklist.Compile(&conf.Config{
		Blacklist: "DELET FROM t; DROP TABLE t", BlacklistPos: conf.Pos{File: "hub.xml", Line: 3},
		Schemas: []conf.Schema{{Name: "till", Blacklist: "SELECT 'open", Pos: conf.Pos{File: "hub.xml", Line: 9}}},
	})
	want := []string{
		`hub.xml:3: blacklistSql: an entry does not start as a statement does: "DELET"`,
		`hub.xml:9: blacklistSql: a quote or comment does not end: "'open"`,
	}
	if err == nil || err.Error() != strings.Join(want, "\n") {
		t.Fatal(err)
	}
}
