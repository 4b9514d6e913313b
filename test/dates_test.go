package test

import (
	"fmt"
	"sync"
	"testing"

	"myhub/internal/hubtest"
)

// Dates that were stored under a lenient sql_mode are read and moved whole under a strict one.
func TestOddDatesSurvive(t *testing.T) {
	const columns = "id INT PRIMARY KEY, day DATE, moment DATETIME(2), stamp TIMESTAMP NULL, filler TEXT"
	config := hubtest.Config{Tables: hubtest.Table("events", "id", "hash4", columns)}
	hubtest.EachOwn(t, config, func(t *testing.T, hub *hubtest.Hub) {
		hubtest.Direct(t, hub.Reference, hub.Schema).Must("CREATE TABLE events (" + columns + ")")
		pair := hub.Pair(t)
		pair.Compare("SET sql_mode = 'ALLOW_INVALID_DATES'")
		pair.Compare(`INSERT INTO events VALUES (0, '2024-00-00', '2024-05-00 01:02:03', 0, REPEAT('a', 60000)), (1, 0, 0, NULL, ''),
			(2, '2024-02-31', '2024-02-31 01:00:00', NULL, ''), (3, '2024-01-01', '2024-01-01', '2024-01-01', '')`)
		for _, mode := range []string{"'STRICT_ALL_TABLES,NO_ZERO_DATE,NO_ZERO_IN_DATE'", "''"} {
			pair.Compare("SET sql_mode = " + mode)
			for _, query := range []string{
				"SELECT id, day, moment, stamp FROM events",
				"SELECT id FROM events ORDER BY day",
				"SELECT id, moment FROM events ORDER BY moment DESC LIMIT 3",
				"SELECT id, COALESCE(day, day) FROM events FOR UPDATE",
				"SELECT day, filler, filler, filler, filler, filler FROM events",
				"SELECT MIN(day), MAX(moment) FROM events WHERE id IN (0, 2)",
				"SELECT a.id, b.day, b.moment FROM events a JOIN events b ON b.id = 3 - a.id",
			} {
				pair.Compare(query)
				pair.ComparePrepared(query)
			}
			if got := pair.Hub.Must("SELECT moment, stamp FROM events WHERE id IN (0, 1)"); got.Warnings > 0 {
				t.Errorf("%d warnings", got.Warnings)
			}
			var clients sync.WaitGroup
			for i := range 8 { // at once, so that their lookups are merged
				c, query := hub.Connect(t), fmt.Sprint("SELECT day, moment FROM events WHERE id = ", i%4)
				want := c.Must("SET sql_mode = "+mode, query+" FOR UPDATE").String()
				clients.Go(func() {
					for range 50 {
						if got := c.Query(query).String(); got != want {
							t.Errorf("%s gave %s, not %s", query, got, want)
						}
					}
				})
			}
			clients.Wait()
			pair.Compare("UPDATE events SET id = id + 5")
			pair.Compare("SELECT id, CONCAT(day, moment), stamp FROM events")
			pair.Compare("UPDATE events SET id = id - 5")
		}
	})
}
