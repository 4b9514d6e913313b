package xa

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"strconv"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/conf"
	"myhub/internal/backend"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
)

const (
	ledgerTable   = conf.ReservedPrefix + "commits"
	ledgerFormat  = 1
	ledgerComment = "myhub format %d id %s"
	createTimeout = 10 * time.Second
	// errLockedNoWait is MySQL's answer to NOWAIT; MariaDB's is a lock timeout.
	errLockedNoWait = 3572
)

// An outcome is a transaction's decision. The first two are stored.
type outcome uint8

const (
	aborted outcome = iota
	committed
	undecided
)

// A ledger is a node's table of decisions.
type ledger struct {
	node *backend.Node
	// id tells this table from those of other clusters, from a copy in another database, and from
	// one that was made afresh and so lacks decisions.
	id           uint64
	table        string
	openSnapshot string
}

type ledgerPlace struct{ server, database string }

func placeOf(node *backend.Node) ledgerPlace { return ledgerPlace{node.Server.Name, node.Database} }

func (top *topology) knownLedger(node *backend.Node) *ledger {
	if l, ok := top.ledgers.Load(placeOf(node)); ok {
		return l.(*ledger)
	}
	return nil
}

func (top *topology) ledgerByID(id uint64) *ledger {
	for _, node := range top.nodes {
		if l := top.knownLedger(node); l != nil && l.id == id {
			return l
		}
	}
	return nil
}

// ensureLedger creates the table if need be, on a reserved connection and so outside any transaction.
func (top *topology) ensureLedger(ctx context.Context, node *backend.Node) (*ledger, error) {
	if l := top.knownLedger(node); l != nil {
		return l, nil
	}
	ctx, cancel := context.WithTimeout(ctx, createTimeout)
	defer cancel()
	if l, err := top.findLedger(ctx, node); l != nil || err != nil {
		return l, err
	}
	_, err := node.Server.Query(ctx, "CREATE TABLE IF NOT EXISTS "+node.Table(ledgerTable)+
		" (began BIGINT UNSIGNED NOT NULL, hub BIGINT UNSIGNED NOT NULL, committed TINYINT NOT NULL, servers INT UNSIGNED NOT NULL, PRIMARY KEY (began, hub))"+
		" ENGINE=InnoDB COMMENT="+sqltext.QuoteString(fmt.Sprintf(ledgerComment, ledgerFormat, rand.Text())))
	if err != nil {
		return nil, errNoLedger(node, "cannot be created (error "+strconv.Itoa(int(wire.Code(err)))+")")
	}
	if l, err := top.findLedger(ctx, node); l != nil || err != nil {
		return l, err
	}
	return nil, errNoLedger(node, "is missing")
}

// findLedger returns nil if the node has no such table.
func (top *topology) findLedger(ctx context.Context, node *backend.Node) (*ledger, error) {
	if l := top.knownLedger(node); l != nil {
		return l, nil
	}
	found, err := node.Server.Query(ctx, "SELECT table_comment, engine FROM information_schema.tables WHERE table_schema = "+
		sqltext.QuoteString(node.Database)+" AND table_name = '"+ledgerTable+"'")
	if err != nil || len(found.Rows) == 0 {
		return nil, err
	}
	var format int
	var token string
	_, err = fmt.Sscanf(string(found.Rows[0][0]), ledgerComment, &format, &token)
	switch {
	case format > ledgerFormat:
		return nil, errNoLedger(node, fmt.Sprintf("has format %d, which needs a newer MyHub", format))
	case err != nil || string(found.Rows[0][1]) != "InnoDB":
		return nil, errNoLedger(node, "is not as MyHub created it")
	}
	sum := sha256.Sum256([]byte(token + node.Database))
	l := &ledger{node: node, id: binary.BigEndian.Uint64(sum[:]), table: node.Table(ledgerTable)}
	// XA refuses WITH CONSISTENT SNAPSHOT, but any read of an InnoDB table opens one. The LIMIT
	// outranks sql_select_limit, and MariaDB's query cache must not answer.
	l.openSnapshot = "SELECT /*M! SQL_NO_CACHE */ 1 FROM " + l.table + " WHERE began=0 AND hub=0 LIMIT 1"
	top.ledgers.Store(placeOf(node), l)
	return l, nil
}

// ledgerFailed forgets a table that was dropped, and keeps its physical name from the client.
func (top *topology) ledgerFailed(node *backend.Node, err error) error {
	switch wire.Code(err) {
	case mysql.ER_NO_SUCH_TABLE, mysql.ER_BAD_DB_ERROR:
		top.ledgers.Delete(placeOf(node))
		return errNoLedger(node, "is missing")
	case mysql.ER_DUP_ENTRY:
		return wire.Errorf(mysql.ER_XA_RBTIMEOUT, "the commit stalled, and another hub ended it")
	}
	return err
}

func errNoLedger(node *backend.Node, problem string) error {
	return wire.Errorf(mysql.ER_XAER_RMERR, "The table of commit decisions on server '%s' %s", node.Server.Name, problem)
}

func (l *ledger) insert(tx txID, o outcome, servers uint32) string {
	return fmt.Sprintf("INSERT INTO %s VALUES (%d,%d,%d,%d)", l.table, tx.began, tx.hub, o, servers)
}

// txIDOf reads a row that starts with began and hub.
func txIDOf(row []wire.Cell) txID {
	return txID{began: wire.Number[uint64](row[0]), hub: wire.Number[uint64](row[1])}
}

// lookUp reads the stored decision, in a transaction of its own.
func (l *ledger) lookUp(ctx context.Context, tx txID, locking string) (o outcome, err error) {
	o = undecided
	err = l.node.Server.Control(ctx, func(conn *backend.Conn) error {
		// A server whose default is READ UNCOMMITTED would show a decision that is not yet made.
		conn.Precede(RepeatableRead.forNextTransaction())
		found, err := conn.Query(fmt.Sprintf("SELECT committed FROM %s WHERE began=%d AND hub=%d %s", l.table, tx.began, tx.hub, locking))
		switch {
		case err != nil || len(found.Rows) == 0:
		case string(found.Rows[0][0]) == "0":
			o = aborted
		default:
			o = committed
		}
		return err
	})
	return o, err
}

// force returns the decision, storing "aborted" if there is none. If the anchor's connection still
// holds an uncommitted one, it is ended.
func (l *ledger) force(ctx context.Context, tx txID, anchor uint32) (outcome, error) {
	o, err := l.lookUp(ctx, tx, "")
	if o != undecided || err != nil {
		return o, err
	}
	_, err = l.lookUp(ctx, tx, "FOR UPDATE NOWAIT")
	if code := wire.Code(err); code == errLockedNoWait || code == mysql.ER_LOCK_WAIT_TIMEOUT {
		if err := kill(ctx, l.node.Server, anchor); err != nil {
			return undecided, err
		}
	}
	switch _, err = l.node.Server.Query(ctx, l.insert(tx, aborted, 0)); {
	case err == nil:
		return aborted, nil
	case wire.Code(err) == mysql.ER_DUP_ENTRY:
		return l.lookUp(ctx, tx, "LOCK IN SHARE MODE")
	}
	return undecided, err
}
