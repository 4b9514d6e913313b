package test

import (
	"testing"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/hubtest"
	"myhub/internal/sandbox"
)

func TestIgnoredRowThatFailsACheckAlone(t *testing.T) {
	config := hubtest.Config{Tables: hubtest.Table("checked", "id", "hash4", "id INT PRIMARY KEY, k INT CHECK (k > 0)")}
	hubtest.EachOwn(t, config, func(t *testing.T, hub *hubtest.Hub) {
		const insert = "INSERT IGNORE INTO checked VALUES (1, 1), (2, 0), (3, 1)"
		c, want := hub.Connect(t), "1; 3"
		if hub.Flavor == sandbox.MariaDB {
			c.Refused(mysql.ER_NOT_SUPPORTED_YET, insert)
			want = ""
		} else {
			c.Must(insert)
		}
		c.Expect("SELECT id FROM checked ORDER BY id", want)
	})
}
