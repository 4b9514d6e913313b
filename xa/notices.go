package xa

import (
	"context"
	"fmt"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/conf"
	"myhub/internal/backend"
	"myhub/internal/wire"
)

// A hub posts a notice on a server while one of its transactions there waits for a lock or is slow
// to commit. From it other hubs learn which connections belong together, and that the hub is alive.
const (
	noticeTable = conf.ReservedPrefix + "waits"
	// noticeMicroseconds is how long a notice counts, by the server's clock.
	noticeMicroseconds = 1_500_000
)

// notices maps a server's connection ids to their transactions.
type notices map[uint32]txID

func (c *Coordinator) postNotices(ctx context.Context, node *backend.Node, own notices) error {
	table := node.Table(noticeTable)
	var list []string
	for connection, tx := range own {
		list = append(list, fmt.Sprint(connection, ":", tx.began))
	}
	post := fmt.Sprintf("REPLACE INTO %s VALUES (%d, NOW(6), '%s')", table, c.hub, strings.Join(list, " "))
	if len(own) == 0 {
		post = fmt.Sprintf("DELETE FROM %s WHERE hub = %d OR posted < NOW() - INTERVAL 1 DAY", table, c.hub)
	}
	return node.Server.Control(ctx, func(conn *backend.Conn) error {
		if err := conn.Exec(post); wire.Code(err) != mysql.ER_NO_SUCH_TABLE {
			return err
		}
		return conn.Exec("CREATE TABLE IF NOT EXISTS "+table+
			" (hub BIGINT UNSIGNED NOT NULL PRIMARY KEY, posted DATETIME(6) NOT NULL, connections MEDIUMBLOB NOT NULL)"+
			" ENGINE=InnoDB COMMENT='myhub format 1'", post)
	})
}

// readNotices returns the current notices of other hubs.
func (c *Coordinator) readNotices(ctx context.Context, node *backend.Node) (notices, error) {
	result, err := node.Server.Query(ctx, fmt.Sprintf("SELECT hub, connections FROM %s WHERE hub <> %d AND posted > NOW(6) - INTERVAL %d MICROSECOND",
		node.Table(noticeTable), c.hub, noticeMicroseconds))
	if wire.Code(err) == mysql.ER_NO_SUCH_TABLE {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	found := notices{}
	for _, row := range result.Rows {
		for entry := range strings.FieldsSeq(string(row[1])) {
			connection, began, _ := strings.Cut(entry, ":")
			found[uint32(number([]byte(connection)))] = txID{began: number([]byte(began)), hub: number(row[0])}
		}
	}
	return found, nil
}
