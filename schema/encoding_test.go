package schema

import (
	"strings"
	"testing"

	"myhub/conf"
)

func TestCreateSQLMustBeUTF8(t *testing.T) {
	check := func(column string) error {
		return checkCreateSQL(conf.Schema{}, conf.Table{Name: "t", RuleKey: "id", CreateSQL: "CREATE TABLE t (id INT, " + column + ")"})
	}
	for _, column := range []string{"city ENUM('K\xf6ln')", "gr\xf6\xdfe INT", "`gr\xf6\xdfe` INT", "a INT COMMENT 'caf\xe9'"} {
		if err := check(column); err == nil || !strings.Contains(err.Error(), "not in UTF-8") {
			t.Errorf("%q gave %v", column, err)
		}
	}
	for _, column := range []string{"größe ENUM('Köln')", "a INT /* caf\xe9 */", "a BINARY(1) DEFAULT _binary '\xff'"} {
		if err := check(column); err != nil {
			t.Errorf("%q gave %v", column, err)
		}
	}
}
