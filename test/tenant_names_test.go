package test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/hubtest"
)

func TestNamesOutsideTheUsersSchemasAreRefused(t *testing.T) {
	refusals := []uint16{
		mysql.ER_DBACCESS_DENIED_ERROR, mysql.ER_TABLEACCESS_DENIED_ERROR, mysql.ER_NO_SUCH_TABLE, mysql.ER_NOT_SUPPORTED_YET,
	}
	hubtest.Each(t, func(t *testing.T, hub *hubtest.Hub) {
		defer hub.Restore(t)
		for _, table := range []string{"other.secrets", "other.users"} { // so that their plans are cached
			hub.ConnectAs(t, "root", "shop").Must("SELECT * FROM " + table)
		}
		c := hub.Connect(t)
		for _, table := range []string{
			"other.secrets", "other.users", "`other` . /**/ `secrets`", "shop_spare.secrets", "shop_n1.users_0", "shop_main.products",
			"mysql.user", "_myhub_layout", "shop._myhub_layout", "/*! other.*/ secrets",
		} {
			for _, format := range []string{
				"SELECT * FROM %s",
				"SELECT (SELECT COUNT(*) FROM %s)",
				"SELECT 1 FROM products JOIN %s t",
				"SELECT id FROM users WHERE id = 1 AND EXISTS (SELECT 1 FROM %s)",
				"SELECT 1 UNION SELECT 1 FROM %s",
				"SELECT id FROM products ORDER BY (SELECT COUNT(*) FROM %s)",
				"WITH t AS (SELECT 1 FROM %s) SELECT * FROM t",
				"INSERT INTO notes (body) SELECT 'x' FROM %s",
				"INSERT INTO addresses VALUES (90, 1, (SELECT COUNT(*) FROM %s))",
				"INSERT INTO %s (id) VALUES (90)",
				"UPDATE products SET price = (SELECT COUNT(*) FROM %s)",
				"UPDATE %s SET id = 90",
				"DELETE FROM %s",
				"SET @n = (SELECT COUNT(*) FROM %s)",
				"DO (SELECT COUNT(*) FROM %s)",
				"EXPLAIN SELECT * FROM %s",
				"EXPLAIN ROUTE SELECT * FROM %s",
			} {
				statement := fmt.Sprintf(format, table)
				for _, got := range []*hubtest.Result{c.Query(statement), c.Prepared(statement)} {
					if !slices.Contains(refusals, got.Code()) {
						t.Errorf("%s: got %.200q", statement, got)
					}
				}
			}
		}
		c.Refused(mysql.ER_DBACCESS_DENIED_ERROR, "USE other")
		if err := c.UseDB("shop_n1"); hubtest.Code(err) != mysql.ER_DBACCESS_DENIED_ERROR {
			t.Errorf("selecting a node database: %v", err)
		}
		c.Expect("SELECT name, DATABASE() FROM users WHERE id = 1", "ann,shop")
		hub.ConnectAs(t, "neighbor", "other").Expect("SELECT name, DATABASE() FROM users WHERE id = 1", "neighbor 1,other")
	})
}

func TestErrorsHaveLogicalNames(t *testing.T) {
	hubtest.Each(t, func(t *testing.T, hub *hubtest.Hub) {
		pair := hub.Pair(t)
		for _, statement := range []string{
			"INSERT INTO addresses VALUES (2, 1, 'taken')",
			"INSERT INTO addresses VALUES (2, 'x', 'not a number')",
			"INSERT INTO products VALUES (1, 'taken', 1, NULL)",
			"SELECT users.missing FROM users WHERE id = 1",
			"SELECT * FROM nowhere",
			"SELECT no_such_function(id) FROM users WHERE id = 1",
		} {
			if got, want := pair.Hub.Query(statement), pair.Reference.Query(statement); got.Err == nil || got.String() != want.String() {
				t.Errorf("%s\n got %s\nwant %s", statement, got, want)
			}
		}
		if plan := pair.Hub.Must("EXPLAIN ROUTE SELECT * FROM users").String(); strings.Contains(plan, "users_") || strings.Contains(plan, "shop_") {
			t.Errorf("a tenant sees physical names: %s", plan)
		}
	})
}
