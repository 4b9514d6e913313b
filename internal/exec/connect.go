package exec

import (
	"fmt"
	"slices"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/backend"
	"myhub/internal/wire"
	"myhub/xa"
)

// neutralDatabase is a default database through which no tenant's table can be reached.
const neutralDatabase = "information_schema"

// connect appends a connection for each node, which must be in Server.Order: the transaction's
// if there is one. Pass them to release.
func (c *Call) connect(nodes []*backend.Node, access xa.Access, conns []*backend.Conn) (_ []*backend.Conn, err error) {
	if c.transactional() {
		conns, err = c.join(nodes, access, conns)
	} else {
		conns, err = c.borrow(nodes, access, conns)
	}
	if access == xa.Write || c.MayWrite {
		for _, conn := range conns {
			conn.MayWrite()
		}
	}
	return conns, err
}

func (c *Call) borrow(nodes []*backend.Node, access xa.Access, conns []*backend.Conn) ([]*backend.Conn, error) {
	for _, node := range nodes {
		need := backend.Need{Settings: c.settings, Database: c.defaultDatabase(node), Together: len(nodes) > 1}
		if access == xa.Write {
			need.Counts = c.Counts
		}
		conn, err := c.Borrower.Borrow(node, need)
		if err != nil {
			c.release(conns)
			return nil, err
		}
		conns = append(conns, conn)
	}
	return conns, nil
}

func (c *Call) join(nodes []*backend.Node, access xa.Access, conns []*backend.Conn) ([]*backend.Conn, error) {
	need := backend.Need{Settings: c.settings}
	if c.scope.Tableless {
		access = xa.Lock // it must not fix the transaction's snapshot
	} else if c.scope.Access == xa.Lock && len(c.scope.Tables) > 1 { // its subqueries may be plain reads
		if _, err := c.Tx.Join(nodes, c.scope.Nodes, need, nil, xa.Read, nil); err != nil {
			return nil, err
		}
	}
	conns, err := c.Tx.Join(nodes, c.scope.Nodes, need, nil, access, conns)
	for i := 0; err == nil && c.scope.NeedsDatabase && i < len(conns); i++ {
		err = conns[i].Meet(backend.Need{Settings: c.settings, Database: c.defaultDatabase(nodes[i]), Manual: true})
	}
	return conns, err
}

// transactional is false for a statement without tables that comes before any other, since that
// does not start a transaction. After one, it stays on the connections that the session holds,
// unless those are to replicas and cannot serve it.
func (c *Call) transactional() bool {
	if c.Tx == nil || !c.scope.Tableless {
		return c.Tx != nil
	}
	return c.Tx.Started() && (!c.Tx.OnReplica() || c.Borrower.Offloading() && c.Tx.Holds(c.scope.Nodes[0]))
}

func (c *Call) connectOne(node *backend.Node, access xa.Access) (*backend.Conn, error) {
	nodes := [1]*backend.Node{node}
	conns, err := c.connect(nodes[:], access, c.conns[:0])
	if err != nil {
		return nil, err
	}
	if c.conns = conns; access == xa.Write && slices.ContainsFunc(c.scope.Tables, func(t Table) bool { return t.Logical == nil }) {
		conns[0].MayRunPrograms()
	}
	return conns[0], nil
}

// release stops whatever the connections still run, and returns those that no transaction holds.
func (c *Call) release(conns []*backend.Conn) {
	for _, conn := range conns {
		c.releaseOne(conn)
	}
}

func (c *Call) releaseOne(conn *backend.Conn) {
	if !c.transactional() {
		c.Borrower.Return(conn)
	} else if wire.Code(conn.Abandon()) == mysql.ER_LOCK_DEADLOCK {
		conn.Close() // the transaction is gone there, and must not commit elsewhere
	}
}

func (c *Call) defaultDatabase(node *backend.Node) string {
	switch home := c.scope.Home; {
	case !c.scope.NeedsDatabase:
		return ""
	case home != nil && home.Server == node.Server.Primary():
		return home.Database
	case c.scope.DeletesByAlias: // MariaDB looks the alias up there, and refuses the neutral one
		return node.Database
	}
	return neutralDatabase
}

// atomically runs work, which sends several writes, as one statement.
func (c *Call) atomically(work func() error) error {
	if c.Tx != nil {
		return c.Tx.Atomically(work)
	}
	return c.implicitly(xa.Options{Isolation: c.Isolation(), Counts: c.Counts}, work)
}

// consistently runs work, which sends several reads, on one snapshot.
func (c *Call) consistently(access xa.Access, work func() error) error {
	plain := access == xa.Read
	switch {
	case c.Tx == nil && !plain:
		return c.atomically(work)
	case c.Tx != nil && (!plain || c.Tx.Options().Isolation != xa.ReadCommitted || c.Tx.Wrote() || c.Borrower.HasPins()):
		return work()
	}
	// At READ COMMITTED each read has a snapshot of its own. A transaction without writes sees
	// the same from outside, where one snapshot can serve all the reads.
	options := xa.Options{Isolation: xa.RepeatableRead, Override: c.Isolation() != xa.RepeatableRead, ReadOnly: c.Borrower.Offloading()}
	return c.implicitly(options, work)
}

func (c *Call) implicitly(options xa.Options, work func() error) error {
	options.Implicit = true
	outer, tx := c.Tx, c.Coordinator.Begin(c.Borrower, options)
	c.Tx = tx
	defer func() { c.Tx = outer }()
	if err := work(); err != nil {
		err = tx.Failed(err)
		tx.Rollback()
		return err
	}
	return tx.Commit()
}

// Isolation is the session's level for new transactions.
func (c *Call) Isolation() xa.Isolation {
	level := c.Settings.Text(IsolationVariable(c.Dialect.MariaDB))
	if level == "" {
		level = c.Cluster.Info().Isolation
	}
	return xa.ParseIsolation(level)
}

// IsolationVariable is the name that every supported version of a server has for it.
func IsolationVariable(mariaDB bool) string {
	if mariaDB {
		return "tx_isolation"
	}
	return "transaction_isolation"
}

// ReadOnlyVariable is the name that every supported version of a server has for it.
func ReadOnlyVariable(mariaDB bool) string {
	if mariaDB {
		return "tx_read_only"
	}
	return "transaction_read_only"
}

// spreadSettings are those for the parts of a statement that runs in several. The hub applies
// sql_select_limit to the whole.
func (c *Call) spreadSettings() *backend.Settings {
	settings := c.settings.With("sql_select_limit", "")
	for _, hinted := range slices.Backward(c.scope.Hinted) { // the first for a variable counts
		settings = settings.With(hinted[0], hinted[1])
	}
	if c.scope.UsesClock && settings.Get("timestamp") == "" {
		now := time.Now()
		settings = settings.With("timestamp", fmt.Sprintf("%d.%06d", now.Unix(), now.Nanosecond()/1000))
	}
	return settings
}
