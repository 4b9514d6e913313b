package xa

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"strconv"
	"sync/atomic"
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
	// ledgerTrust is how long a table is taken to be the one that was last seen. Another hub, or a
	// restore, can put a new one in its place, and branches that named the old one would never be settled.
	ledgerTrust = time.Second
)

// A ledger is a node's table of decisions.
type ledger struct {
	node *backend.Node
	// id tells this table from those of other clusters, from a copy in another database, and from
	// one that was made afresh and so lacks decisions.
	id           uint64
	table        string
	openSnapshot string
	checked      atomic.Pointer[time.Time]
}

type ledgerPlace struct{ server, database string }

func placeOf(node *backend.Node) ledgerPlace { return ledgerPlace{node.Server.Name, node.Database} }

func (top *topology) knownLedger(node *backend.Node) *ledger {
	if l, ok := top.ledgers.Load(placeOf(node)); ok {
		return l.(*ledger)
	}
	return nil
}

// trustedLedger is knownLedger, but gives nil to the one caller who is to look at the table again.
func (top *topology) trustedLedger(node *backend.Node) *ledger {
	l := top.knownLedger(node)
	if l == nil {
		return nil
	}
	if last := l.checked.Load(); time.Since(*last) >= top.trust && l.checked.CompareAndSwap(last, new(time.Now())) {
		return nil
	}
	return l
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
	if l := top.trustedLedger(node); l != nil {
		return l, nil
	}
	ctx, cancel := context.WithTimeout(ctx, createTimeout)
	defer cancel()
	if l, err := top.readLedger(ctx, node); l != nil || err != nil {
		return l, err
	}
	_, err := node.Server.Query(ctx, "CREATE TABLE IF NOT EXISTS "+node.Table(ledgerTable)+
		" (began BIGINT UNSIGNED NOT NULL, hub BIGINT UNSIGNED NOT NULL, committed TINYINT NOT NULL, servers INT UNSIGNED NOT NULL, PRIMARY KEY (began, hub))"+
		" ENGINE=InnoDB COMMENT="+sqltext.QuoteString(fmt.Sprintf(ledgerComment, ledgerFormat, rand.Text())))
	if wire.Code(err) == mysql.ER_BAD_DB_ERROR {
		return nil, node.Server.MissingDatabase(node.Database)
	} else if err != nil {
		return nil, errNoLedger(node, "cannot be created (error "+strconv.Itoa(int(wire.Code(err)))+")")
	}
	if l, err := top.readLedger(ctx, node); l != nil || err != nil {
		return l, err
	}
	return nil, errNoLedger(node, "is missing")
}

// findLedger returns nil if the node has no such table.
func (top *topology) findLedger(ctx context.Context, node *backend.Node) (*ledger, error) {
	if l := top.trustedLedger(node); l != nil {
		return l, nil
	}
	return top.readLedger(ctx, node)
}

// readLedger keeps to what is known if the server does not answer.
func (top *topology) readLedger(ctx context.Context, node *backend.Node) (*ledger, error) {
	found, err := node.Server.Query(ctx, "SELECT table_comment, engine FROM information_schema.tables WHERE table_schema = "+
		sqltext.QuoteString(node.Database)+" AND table_name = '"+ledgerTable+"'")
	if err != nil {
		if l := top.knownLedger(node); l != nil {
			return l, nil
		}
		return nil, err
	}
	var l *ledger
	if len(found.Rows) > 0 {
		l, err = newLedger(node, string(found.Rows[0][0]), string(found.Rows[0][1]))
	}
	if l == nil {
		top.ledgers.Delete(placeOf(node))
	} else {
		top.ledgers.Store(placeOf(node), l)
	}
	return l, err
}

func newLedger(node *backend.Node, comment, engine string) (*ledger, error) {
	var format int
	var token string
	_, err := fmt.Sscanf(comment, ledgerComment, &format, &token)
	switch {
	case format > ledgerFormat:
		return nil, errNoLedger(node, fmt.Sprintf("has format %d, which needs a newer MyHub", format))
	case err != nil || engine != "InnoDB":
		return nil, errNoLedger(node, "is not as MyHub created it")
	}
	sum := sha256.Sum256([]byte(token + node.Database))
	l := &ledger{node: node, id: binary.BigEndian.Uint64(sum[:]), table: node.Table(ledgerTable)}
	// XA refuses WITH CONSISTENT SNAPSHOT, but any read of an InnoDB table opens one. The LIMIT
	// outranks sql_select_limit, and MariaDB's query cache must not answer.
	l.openSnapshot = "SELECT /*M! SQL_NO_CACHE */ 1 FROM " + l.table + " WHERE began=0 AND hub=0 LIMIT 1"
	l.checked.Store(new(time.Now()))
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
