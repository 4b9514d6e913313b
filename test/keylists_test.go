package test

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"myhub/internal/hubtest"
)

// Each sub-table is sent its own keys of a long prepared list, in statements of few lengths.
func TestPreparedListsAreSplit(t *testing.T) {
	hubtest.EachOwn(t, hubtest.Config{Fixture: []string{"users"}, Settings: "<logSql>on</logSql>"}, func(t *testing.T, hub *hubtest.Hub) {
		pair, random := hub.Pair(t), rand.New(rand.NewPCG(1, 2))
		list := func(length int) string { return "id IN (?" + strings.Repeat(",?", length-1) + ")" }
		for range 40 {
			keys := make([]any, 1+random.IntN(80))
			for i := range keys {
				keys[i] = random.IntN(60) - 5
			}
			if odd := []any{nil, "7", 2.5, 3}; random.IntN(3) == 0 {
				keys[0] = odd[random.IntN(len(odd))]
			}
			pair.ComparePrepared("SELECT id, name FROM users WHERE "+list(len(keys)), keys...)
			pair.ComparePrepared("UPDATE users SET age = age + 1 WHERE "+list(len(keys)), keys...)
		}
		pair.Compare("SELECT * FROM users")

		keys := make([]any, 100)
		for i := range keys {
			keys[i] = i
		}
		pair.ComparePrepared("SELECT age FROM users WHERE "+list(len(keys)), keys...)
		hub.Stop() // so that the log is complete
		log, err := os.ReadFile(filepath.Join(hub.Folder, "sql.log"))
		if _, last, _ := strings.Cut(string(log), "SELECT age FROM"); err != nil || strings.Count(last, list(32)+")") != 4 {
			t.Errorf("four sub-tables with 25 keys each were sent:\n%s %v", last, err)
		}
	})
}
