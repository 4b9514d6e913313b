package xa

import (
	"bytes"
	"context"
	"fmt"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/conf"
	"myhub/internal/backend"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
)

// A hub posts a notice on a server while one of its transactions there waits for a lock or is slow
// to commit. From it other hubs learn which connections belong together, and that the hub is alive.
const (
	noticeTable   = conf.ReservedPrefix + "waits"
	noticeFormat  = 1
	noticeComment = "myhub format %d"
	// noticeMicroseconds is how long a notice counts, by the server's clock.
	noticeMicroseconds = 1_500_000
)

// notices maps a server's connection ids to their transactions.
type notices map[uint32]txID

// knowsNotices is false for a table that a newer hub has made, which is then left alone.
func (c *Coordinator) knowsNotices(ctx context.Context, node *backend.Node) (bool, error) {
	top := c.topology.Load()
	if known, checked := top.notices.Load(placeOf(node)); checked {
		return known.(bool), nil
	}
	found, err := node.Server.Query(ctx, "SELECT table_comment FROM information_schema.tables WHERE table_schema = "+
		sqltext.QuoteString(node.Database)+" AND table_name = '"+noticeTable+"'")
	if err != nil || len(found.Rows) == 0 {
		return err == nil, err
	}
	var format int
	_, _ = fmt.Sscanf(string(found.Rows[0][0]), noticeComment, &format) // any other comment is no newer format
	if format > noticeFormat {
		c.warnOnce(node.Server, fmt.Sprintf("%s has format %d, which needs a newer MyHub", noticeTable, format))
	}
	top.notices.Store(placeOf(node), format <= noticeFormat)
	return format <= noticeFormat, nil
}

func (c *Coordinator) postNotices(ctx context.Context, node *backend.Node, own notices) error {
	if known, err := c.knowsNotices(ctx, node); !known {
		return err
	}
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
			" ENGINE=InnoDB COMMENT="+sqltext.QuoteString(fmt.Sprintf(noticeComment, noticeFormat)), post)
	})
}

// readNotices returns the current notices of other hubs.
func (c *Coordinator) readNotices(ctx context.Context, node *backend.Node) (notices, error) {
	if known, err := c.knowsNotices(ctx, node); !known {
		return nil, err
	}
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
		for entry := range bytes.FieldsSeq(row[1]) {
			connection, began, _ := bytes.Cut(entry, []byte(":"))
			found[wire.Number[uint32](connection)] = txIDOf([]wire.Cell{began, row[0]})
		}
	}
	return found, nil
}
