package console

import (
	"context"
	"fmt"
	"time"

	"myhub/internal/clock"
	"myhub/internal/exec"
	"myhub/internal/logs"
)

// nearlyFull is the part of a rule or of a column's ids at which the hub warns.
const nearlyFull = 0.8

// Usage is how much a table has used of its rule's keys, or of its generated ids.
type Usage struct {
	Schema, Table string
	// What is "rule" or "ids".
	What string
	Used float64
}

func (u Usage) String() string {
	return fmt.Sprintf("%s.%s has used %d%% of its %s", u.Schema, u.Table, int(u.Used*100), u.What)
}

func usageOf(engine *exec.Engine) (usage []Usage) {
	for _, u := range engine.Catalog.Usage() {
		usage = append(usage, Usage{u.Schema, u.Table, "rule", u.Used})
	}
	for _, u := range engine.IDs.Usage() {
		usage = append(usage, Usage{u.Schema, u.Table, "ids", u.Used})
	}
	return usage
}

// warnOfUsage logs each that is nearly full once a day, until ctx ends.
func (c *Console) warnOfUsage(ctx context.Context) {
	const every, remindAfter = 2 * time.Second, 24 * time.Hour
	for warned := map[Usage]time.Time{}; clock.Sleep(ctx, every); {
		for _, u := range usageOf(c.hub.Snapshot().Engine) {
			if which := (Usage{Schema: u.Schema, Table: u.Table, What: u.What}); u.Used >= nearlyFull && time.Since(warned[which]) > remindAfter {
				warned[which] = time.Now()
				logs.Notice(c.hub.Log, "a table has used 80% of its "+u.What, "table", u.Schema+"."+u.Table, "percent", int(u.Used*100))
			}
		}
	}
}
