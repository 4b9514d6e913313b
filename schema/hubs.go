package schema

import (
	"context"
	"fmt"
	"time"

	"myhub/conf"
	"myhub/internal/backend"
	"myhub/internal/wire"
)

const (
	// hubsTable lists the hubs that follow a reshard, so that its switch can ask them to hold the
	// table. It only spares their clients an error: the fence does not depend on it.
	hubsTable = conf.ReservedPrefix + "hubs"
	// hubsFormat is the first column of every row, whatever else a later format changes.
	hubsFormat  = 1
	hubsColumns = ` (
  format INT UNSIGNED NOT NULL,
  move VARBINARY(16) NOT NULL,
  hub VARBINARY(300) NOT NULL,
  seen DATETIME(3) NOT NULL,
  attempt VARBINARY(16) NOT NULL,
  objection BLOB NOT NULL,
  PRIMARY KEY (move, hub)
) ENGINE=InnoDB`

	// ReportInterval is how often a hub must Report to be waited for.
	ReportInterval = time.Second
	reportLife     = 3 * ReportInterval
)

// A Report is where one hub stands in a reshard.
type Report struct {
	Hub string
	// Attempt is the latest that it has answered, and Objection is why it does not hold the table for that.
	Attempt, Objection string
}

func (t *Table) onDecider(ctx context.Context, m *move, work func(conn *backend.Conn, hubs string) error) error {
	if m == nil {
		return nil
	}
	decider, err := t.decider(m)
	if err != nil {
		return err
	}
	return decider.server.read(ctx, func(conn *backend.Conn) error { return work(conn, decider.Table(hubsTable)) })
}

// Report does nothing unless a reshard is under way.
func (t *Table) Report(ctx context.Context, r Report) error {
	m := t.history().Move
	return t.onDecider(ctx, m, func(conn *backend.Conn, hubs string) error {
		return conn.Exec(fmt.Sprintf("REPLACE INTO %s VALUES (%d, %s, %s, UTC_TIMESTAMP(3), %s, %s)",
			hubs, hubsFormat, literal(m.ID), literal(r.Hub), literal(r.Attempt), literal(r.Objection)))
	})
}

// Reports lists those of the other hubs that are alive.
func (t *Table) Reports(ctx context.Context, self string) (reports []Report, err error) {
	m := t.history().Move
	err = t.onDecider(ctx, m, func(conn *backend.Conn, hubs string) error {
		result, err := conn.Query(fmt.Sprintf("SELECT hub, attempt, objection, format FROM %s WHERE move = %s AND hub <> %s AND seen > UTC_TIMESTAMP(3) - INTERVAL %d MICROSECOND",
			hubs, literal(m.ID), literal(self), reportLife.Microseconds()))
		for i := 0; err == nil && i < len(result.Rows); i++ {
			row := result.Rows[i]
			if format := wire.Number[int](row[3]); format > hubsFormat {
				return newerFormatError{table: hubsTable, format: format, known: hubsFormat}
			}
			reports = append(reports, Report{Hub: string(row[0]), Attempt: string(row[1]), Objection: string(row[2])})
		}
		return err
	})
	return reports, err
}

func (t *Table) forgetHubs(ctx context.Context, m *move) error {
	return t.onDecider(ctx, m, func(conn *backend.Conn, hubs string) error {
		return conn.Exec("DELETE FROM " + hubs + " WHERE move = " + literal(m.ID))
	})
}
