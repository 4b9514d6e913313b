package schema

import (
	"strings"
	"testing"
	"time"
)

func loadEdited(t *testing.T, edits ...string) error {
	t.Helper()
	_, err := Load(writeFile(t, edited(t, append(edits, "{a}", "127.0.0.1:3306", "{b}", "127.0.0.1:3307", "{n}", "")...)), time.Now())
	return err
}

func TestCreateSQLIsCheckedOffline(t *testing.T) {
	for statement, cause := range map[string]string{
		"CREATE TABLE orders (other INT, KEY id (other))":                  `no column "id"`,
		"CREATE TABLE orders (id INT) ENGINE = 'MyISAM'":                   "use ENGINE=InnoDB",
		"CREATE TABLE orders (id INT, FOREIGN KEY (id) REFERENCES p (id))": "foreign key to p",
		"CREATE TABLE orders LIKE other":                                   "name (columns)",
		"CREATE TABLE orders (id INT":                                      "name (columns)",
		"CREATE TABLE orders (id INT) SELECT 1":                            "must not copy",
		"CREATE TEMPORARY TABLE orders (id INT)":                           "only CREATE TABLE",
		"CREATE TABLE orders (id INT); INSERT INTO orders VALUES (1)":      `not "INSERT INTO orders"`,
		"CREATE TABLE a (id INT); CREATE TABLE b (id INT)":                 "one CREATE TABLE for `orders`",
		"CREATE TABLE orders (id INT COMMENT 'open)":                       "syntax error",
	} {
		expectError(t, loadEdited(t, ordersSQL, statement), ordersLine, cause)
	}
	if err := loadEdited(t, ordersSQL, "CREATE TABLE a (x INT); create or replace table orders (`ID` INT) engine innodb;"); err != nil {
		t.Error(err)
	}
}

func TestAllFaultsComeAtOnceInOrder(t *testing.T) {
	err := loadEdited(t, `"2-4"`, `"1-4"`, `ruleKey="id"`, `ruleKey="none"`, `name="app"`, `name="app" unknown="x"`)
	if err == nil {
		t.Fatal("the file was accepted")
	}
	lines := strings.Split(err.Error(), "\n")
	if len(lines) != 3 || !strings.Contains(lines[0], ":2:") || !strings.Contains(lines[1], ":11:") || !strings.Contains(lines[2], ":13:") {
		t.Errorf("got\n%v", err)
	}
}
