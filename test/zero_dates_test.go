package test

import (
	"testing"

	"myhub/internal/hubtest"
)

// Dates that were stored under a lax sql_mode read back as they are under the default one.
func TestInvalidDatesSurviveAScatter(t *testing.T) {
	const columns = "id INT PRIMARY KEY, d DATE, dt DATETIME(3)"
	hubtest.EachOwn(t, hubtest.Config{Tables: hubtest.Table("dated", "id", "hash4", columns)}, func(t *testing.T, hub *hubtest.Hub) {
		pair := hub.Pair(t)
		pair.Reference.Must("CREATE TABLE dated (" + columns + ")")
		pair.Must("SET sql_mode = 'ALLOW_INVALID_DATES'", "INSERT INTO dated VALUES (0, '2024-01-02', '2024-01-02 03:04:05'), (1, '2024-00-00', '2024-01-00 01:02:03'),"+
			" (2, '2024-02-31', '2024-02-00 01:00:00'), (3, '0000-00-00', 0), (5, '2024-05-06', NULL)", "SET sql_mode = DEFAULT")
		for _, query := range []string{
			"SELECT * FROM dated WHERE id IN (0, 5)", "SELECT * FROM dated", "SELECT d FROM dated ORDER BY d DESC LIMIT 3", "SELECT id FROM dated ORDER BY dt",
			"SELECT x.d, y.dt FROM dated x JOIN dated y ON y.id = x.id + 1", "SELECT d, REPEAT('x', 600000) FROM dated WHERE id IN (0, 5)",
		} {
			pair.Compare(query)
			pair.ComparePrepared(query)
		}
		if got := pair.Hub.Must("SELECT dt FROM dated"); got.Warnings > 0 {
			t.Errorf("%d warnings", got.Warnings)
		}
	})
}
