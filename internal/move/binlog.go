package move

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/replication"

	"myhub/internal/backend"
	"myhub/internal/wire"
)

const (
	heartbeat = time.Second
	// silenceLimit allows for a server that searches a large binlog file before it sends anything.
	silenceLimit = 30 * time.Second
	pollTime     = time.Millisecond
)

func flavorOf(info *backend.Info) string {
	if info.MariaDB {
		return mysql.MariaDBFlavor
	}
	return mysql.MySQLFlavor
}

// openBinlog asks for the transactions that are not in the position. The stream ends with ctx, after
// which the syncer must be closed. Config gives the server id and the handlers.
func openBinlog(ctx context.Context, server *backend.Server, config replication.BinlogSyncerConfig, position mysql.GTIDSet) (
	syncer *replication.BinlogSyncer, stream *replication.BinlogStreamer, err error) {
	host := server.Host()
	if config.TLSConfig, err = backend.TLSConfig(host); err != nil {
		return nil, nil, err
	}
	config.Host, config.User, config.Password = host.Address, host.User, host.Password
	config.HeartbeatPeriod, config.ReadTimeout, config.DisableRetrySync = heartbeat, silenceLimit, true
	config.TimestampStringLocation, config.VerifyChecksum, config.DiscardGTIDSet = time.UTC, true, true
	config.EventCacheCount, config.PayloadDecoderConcurrency, config.Logger = 1, 1, slog.New(slog.DiscardHandler)
	// Close would connect again to kill the stream by its id, which a restarted server may have given to a client.
	var dialed atomic.Bool
	config.Dialer = func(dialCtx context.Context, _, address string) (net.Conn, error) {
		if dialed.Swap(true) {
			return nil, net.ErrClosed
		}
		socket, err := new(net.Dialer).DialContext(dialCtx, "tcp", address)
		if err == nil {
			context.AfterFunc(ctx, func() { _ = socket.Close() })
		}
		return socket, err
	}
	syncer = replication.NewBinlogSyncer(config)
	defer func() {
		if cause := recover(); cause != nil { // the library panics on a truncated greeting
			err = fmt.Errorf("host %q does not speak the MySQL protocol: %v", server.Name, cause)
		}
		if err != nil {
			syncer.Close()
		}
	}()
	stream, err = syncer.StartSyncGTID(position.Clone())
	return syncer, stream, err
}

// streamError tells a binlog that lacks the position from a connection that can be opened again.
func streamError(host string, err error) error {
	if p, ok := errors.AsType[*pause](err); ok {
		return p
	}
	if wire.Code(err) == mysql.ER_MASTER_FATAL_ERROR_READING_BINLOG && !strings.Contains(err.Error(), "same server_") {
		return stalef("the binlog of host %q no longer has the move's position; it was purged or reset. The server says: %s", host, wire.AsError(err).Message)
	}
	return fmt.Errorf("lost the binlog of host %q: %w", host, err)
}

// horizon has every transaction that was committed before the call, and the server's clock.
func horizon(conn *backend.Conn) (mysql.GTIDSet, time.Time, error) {
	variable := "@@global.gtid_executed"
	if conn.Server.Info().MariaDB {
		variable = "@@global.gtid_binlog_pos"
	}
	result, err := conn.Query("SELECT " + variable + ", UNIX_TIMESTAMP()")
	if err != nil {
		return nil, time.Time{}, err
	}
	set, err := parsePosition(conn.Server.Info(), string(result.Rows[0][0]))
	return set, time.Unix(wire.Number[int64](result.Rows[0][1]), 0), err
}

func parsePosition(info *backend.Info, text string) (mysql.GTIDSet, error) {
	return mysql.ParseGTIDSet(flavorOf(info), strings.Join(strings.Fields(text), ""))
}

var ownerMark = regexp.MustCompile(`#\d+|\s`)

// outerHorizon has every transaction that a snapshot opened before the call can see. MySQL counts one
// as executed only a moment after it shows.
func outerHorizon(conn *backend.Conn) (mysql.GTIDSet, error) {
	owned := ""
	if !conn.Server.Info().MariaDB {
		result, err := conn.Query("SELECT @@global.gtid_owned")
		if err != nil {
			return nil, err
		}
		owned = ownerMark.ReplaceAllString(string(result.Rows[0][0]), "")
	}
	set, _, err := horizon(conn)
	if err == nil && owned != "" {
		err = set.Update(owned)
	}
	return set, err
}

func binlogStatus(conn *backend.Conn) (*backend.Result, error) {
	if info := conn.Server.Info(); !info.MariaDB && info.Version >= 80200 {
		return conn.Query("SHOW BINARY LOG STATUS")
	}
	return conn.Query("SHOW MASTER STATUS")
}

// awaitVisible returns once reads see the transactions. A server sends them before it commits them.
func awaitVisible(ctx context.Context, conn *backend.Conn, logged mysql.GTIDSet) error {
	if !conn.Server.Info().MariaDB {
		return poll(ctx, func() (bool, error) {
			executed, _, err := horizon(conn)
			return err == nil && executed.Contain(logged), err
		})
	}
	end, err := binlogStatus(conn)
	if err != nil {
		return err
	} else if len(end.Rows) == 0 {
		return stalef("host %q no longer keeps a binlog", conn.Server.Name)
	}
	written := mysql.Position{Name: string(end.Rows[0][0])}
	return poll(ctx, func() (bool, error) {
		result, err := conn.Query(`SHOW STATUS LIKE 'Binlog\_snapshot\_%'`)
		if err != nil {
			return false, err
		}
		// A file can pass the 4 GB that a Position holds.
		file := mysql.Position{Name: string(result.Rows[0][1])}.Compare(written)
		return file > 0 || file == 0 && wire.Number[int64](result.Rows[1][1]) >= wire.Number[int64](end.Rows[0][1]), nil
	})
}

// poll asks quickly at first, and then less often.
func poll(ctx context.Context, ready func() (bool, error)) error {
	for wait := pollTime; ; wait = min(2*wait, 50*pollTime) {
		if ok, err := ready(); ok || err != nil {
			return err
		}
		if err := nap(ctx, wait); err != nil {
			return err
		}
	}
}

// An xid names an XA transaction as the binlog does, in lower case.
type xid string

// preparedXIDs lists the XA transactions that are prepared, or not yet quite committed.
func preparedXIDs(conn *backend.Conn) (map[xid]bool, error) {
	result, err := conn.Query("XA RECOVER")
	if err != nil {
		return nil, err
	}
	xids := map[xid]bool{}
	for _, row := range result.Rows {
		split := min(int(wire.Number[int64](row[1])), len(row[3]))
		xids[xid(fmt.Sprintf("x'%x',x'%x',%s", row[3][:split], row[3][split:], row[0]))] = true
	}
	return xids, nil
}
