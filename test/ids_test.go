package test

import (
	"fmt"
	"strconv"
	"sync"
	"testing"

	"myhub/internal/hubtest"
)

// A sequence on the only hub counts as a server does, so the reference can judge it.
func TestSequencesMatchAServer(t *testing.T) {
	hubtest.EachOwn(t, hubtest.Config{Fixture: []string{"tickets", "notes", "users"}}, func(t *testing.T, hub *hubtest.Hub) {
		for table, column := range map[string]string{"tickets": "subject", "notes": "body"} { // sharded and not
			pair := hub.Pair(t)
			for _, format := range []string{
				"INSERT INTO %s (%s) VALUES ('absent')",
				"INSERT INTO %s (id, %s) VALUES (NULL, 'null'), (DEFAULT, 'default'), (0, 'zero'), ('0', 'quoted')",
				"INSERT INTO %s SET %s = 'set'",
				"INSERT INTO %s (id, %s) VALUES (50, 'explicit')",
				"INSERT INTO %s (id, %s) VALUES (41, 'lower'), (42, 'and last')",
				"REPLACE INTO %s (%s) VALUES ('after')",
				"INSERT INTO %s (id, %s) VALUES (50, 'x') ON DUPLICATE KEY UPDATE %[2]s = 'changed'",
				"INSERT INTO %s (id, %s) VALUES (50, 'x') ON DUPLICATE KEY UPDATE %[2]s = 'changed'",
				"INSERT INTO %s (id, %s) VALUES (41, 'x') ON DUPLICATE KEY UPDATE id = LAST_INSERT_ID(id)",
				"INSERT IGNORE INTO %s (id, %s) VALUES (50, 'ignored')",
				"INSERT INTO %s (id, %s) VALUES (50, 'duplicate')",
				"UPDATE %s SET %s = 'updated' WHERE id = LAST_INSERT_ID()",
				"UPDATE %s SET %s = LAST_INSERT_ID(1234) WHERE id = 2",
				"INSERT INTO %s (%s) VALUES (LAST_INSERT_ID())",
				"SET sql_mode = 'NO_AUTO_VALUE_ON_ZERO' /* %s %s */",
				"INSERT INTO %s (id, %s) VALUES (0, 'really zero')",
				"SET auto_increment_increment = 10, auto_increment_offset = 3 /* %s %s */",
				"INSERT INTO %s (%s) VALUES ('by'), ('tens')",
			} {
				statement := fmt.Sprintf(format, table, column)
				got, want := pair.Hub.Query(statement), pair.Reference.Query(statement)
				if diff := got.Diff(want, hubtest.Strictness{}); diff != "" || got.InsertID != want.InsertID {
					t.Errorf("%s: insert id %d, want %d\n%s", statement, got.InsertID, want.InsertID, diff)
				}
				pair.Compare("SELECT LAST_INSERT_ID(), @@last_insert_id /* after " + fmt.Sprintf("%q", format[:20]) + " */")
			}
			pair.ComparePrepared("SELECT id, LAST_INSERT_ID() FROM users WHERE id IN (1, 2)")
			pair.Compare("SELECT * FROM " + table)
			hub.Connect(t).Expect("SELECT LAST_INSERT_ID()", "0")
		}
	})
}

func TestSnowflakeIDs(t *testing.T) {
	config := hubtest.Config{Tables: hubtest.Table("posts", "id", "hash4", "id BIGINT AUTO_INCREMENT PRIMARY KEY, n INT") +
		hubtest.Table("likes", "user_id", "hash4", "id BIGINT AUTO_INCREMENT PRIMARY KEY, user_id INT, n INT, UNIQUE (user_id)")}
	hubtest.EachOwn(t, config, func(t *testing.T, hub *hubtest.Hub) {
		c := hub.Connect(t)
		inserted := c.Prepared("INSERT INTO posts VALUES (?, 1), (?, 2), (NULL, ?)", nil, 0, 3)
		first := inserted.InsertID
		if inserted.Err != nil || first < 1<<53 {
			t.Fatalf("the first id is %d: %v", first, inserted.Err)
		}
		c.Expect("SELECT LAST_INSERT_ID()", strconv.FormatUint(first, 10))
		c.Expect("SELECT id - LAST_INSERT_ID(), n FROM posts ORDER BY n", "0,1; 1,2; 2,3")
		c.Expect(fmt.Sprint("SELECT n FROM posts WHERE id = ", first+2), "3")

		// An upsert that finds its row reports that row's id, not the one made for it.
		like := c.Must("INSERT INTO likes (user_id, n) VALUES (7, 1)").InsertID
		c.Must("INSERT INTO posts (n) VALUES (4)")
		post := c.Must("SELECT LAST_INSERT_ID()").String()
		if got := c.Must("INSERT INTO likes (user_id, n) VALUES (7, 1) ON DUPLICATE KEY UPDATE n = n + 1"); got.InsertID != like || got.Affected != 2 {
			t.Errorf("the upsert gave id %d and %d rows, want %d and 2", got.InsertID, got.Affected, like)
		}
		if got := c.Must("INSERT IGNORE INTO likes (user_id) VALUES (7)"); got.InsertID != 0 {
			t.Errorf("an ignored row gave id %d", got.InsertID)
		}
		c.Expect("SELECT LAST_INSERT_ID()", post)
	})
}

func TestTwoHubsNeverRepeatAnID(t *testing.T) {
	config := hubtest.Config{Fixture: []string{"tickets"}, Tables: hubtest.Table("posts", "id", "hash4", "id BIGINT AUTO_INCREMENT PRIMARY KEY, subject TEXT")}
	hubtest.EachOwn(t, config, func(t *testing.T, hub *hubtest.Hub) {
		twin := hub.Twin(t, config)
		var writers sync.WaitGroup
		for _, c := range []*hubtest.Conn{hub.Connect(t), hub.Connect(t), twin.Connect(t), twin.Connect(t)} {
			writers.Go(func() {
				for i := range 40 {
					table := []string{"tickets", "posts"}[i%2]
					subject := fmt.Sprintf("%p %d", c, i)
					inserted := c.Prepared("INSERT INTO "+table+" (subject) VALUES (?)", subject)
					if got := c.Prepared("SELECT subject FROM "+table+" WHERE id = ?", inserted.InsertID); inserted.Err != nil || got.String() != subject {
						t.Errorf("id %d of %s holds %q, want %q: %v", inserted.InsertID, table, got, subject, inserted.Err)
					}
				}
			})
		}
		writers.Wait()
		hub.Connect(t).Expect("SELECT COUNT(DISTINCT id) FROM tickets", "86")
		hub.Connect(t).Expect("SELECT COUNT(DISTINCT id), COUNT(DISTINCT id % 4) FROM posts", "80,4")
	})
}
