package test

import (
	"testing"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/hubtest"
)

func TestFullTextMatchesButGivesNoScores(t *testing.T) {
	const columns = "id INT PRIMARY KEY, body TEXT, FULLTEXT (body)"
	hubtest.EachOwn(t, hubtest.Config{Tables: hubtest.Table("notes", "id", "hash4", columns)}, func(t *testing.T, hub *hubtest.Hub) {
		const match = "MATCH (body) AGAINST ('+apple -plum' IN BOOLEAN MODE)"
		pair := hub.Pair(t)
		pair.Reference.Must("CREATE TABLE notes (" + columns + ")")
		pair.Must("INSERT INTO notes VALUES (1, 'apple'), (2, 'apple apple pear'), (3, 'apple plum'), (4, 'pear'), (5, 'quince'), (6, 'apple'), (7, NULL)")
		for _, condition := range []string{match, "NOT (" + match + ")", "id > 1 AND (" + match + " OR id = 4)"} {
			pair.Compare("SELECT id FROM notes WHERE " + condition + " ORDER BY id")
			pair.ComparePrepared("SELECT COUNT(*) FROM notes WHERE " + condition)
		}
		for _, scored := range []string{
			"SELECT id, " + match + " FROM notes", "SELECT id FROM notes ORDER BY " + match, "SELECT SUM(" + match + ") FROM notes",
			"SELECT id FROM notes WHERE (" + match + ") > 1 ORDER BY id", "SELECT id FROM notes WHERE MATCH (body) AGAINST ('apple')",
			"DELETE FROM notes WHERE (" + match + ") < 0.1", "SELECT id, " + match + " FROM notes WHERE id = 2",
			"SELECT id FROM notes WHERE id = 4 AND MATCH (body) AGAINST ('apple' WITH QUERY EXPANSION)",
		} {
			pair.Hub.Refused(mysql.ER_NOT_SUPPORTED_YET, scored)
		}
		pair.Compare("SELECT id FROM notes WHERE id = 2 AND MATCH (body) AGAINST ('apple')")
		pair.Must("CREATE TABLE whole ("+columns+")", "INSERT INTO whole VALUES (1, 'apple')")
		pair.Compare("SELECT " + match + " FROM whole")
		pair.Compare("DELETE FROM notes WHERE " + match)
		pair.Compare("SELECT id FROM notes")
	})
}
