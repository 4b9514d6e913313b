package idgen

import (
	"context"
	"fmt"
	"slices"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/backend"
	"myhub/internal/wire"
)

// ShareKeeper reports whether hubs that have these two sets of sub-tables exclude each other's ids.
func ShareKeeper(a, b []Part) bool {
	others := ledger{&Column{Parts: b}}.keepers()
	return slices.ContainsFunc(ledger{&Column{Parts: a}}.keepers(), func(n *backend.Node) bool { return slices.Contains(others, n) })
}

// Carry makes the ids that a table gets on new sub-tables start above all that were claimed on its
// old ones, which covers deleted rows too. It can safely run again.
func Carry(ctx context.Context, schema, table string, from, to []Part) error {
	for kind := range Kind(len(kindNames)) {
		column := Column{Schema: schema, Table: table, Kind: kind, Parts: from}
		reserved, err := ledger{&column}.furthest(ctx)
		if column.Parts = to; err == nil && reserved > 0 {
			err = ledger{&column}.raise(ctx, reserved)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// furthest is the end of the latest claim. Unlike read, it makes no entry.
func (l ledger) furthest(ctx context.Context) (reserved uint64, err error) {
	for _, node := range l.keepers() {
		err := promptly(ctx, node.Server, func(c *backend.Conn) error {
			number, err := queryNumber(c, "SELECT MAX(reserved) FROM "+node.Table(ledgerTable)+" "+l.where())
			reserved = max(reserved, number)
			return err
		})
		if err != nil && wire.Code(err) != mysql.ER_NO_SUCH_TABLE {
			return 0, err
		}
	}
	return reserved, nil
}

func (l ledger) raise(ctx context.Context, reserved uint64) error {
	if _, err := l.read(ctx); err != nil {
		return err
	}
	for _, node := range l.keepers() {
		err := promptly(ctx, node.Server, func(c *backend.Conn) error {
			return c.Exec(fmt.Sprintf("UPDATE %s SET reserved = %d, token = 0 %s AND reserved < %[2]d", node.Table(ledgerTable), reserved, l.where()))
		})
		if err != nil {
			return err
		}
	}
	return nil
}
