package exec

import (
	"cmp"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/conf"
	"myhub/internal/backend"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
	"myhub/xa"
)

// relay runs the statement on one server and passes its reply on.
func (c *Call) relay(node *backend.Node, sql sqltext.Template, assigns []string, out Sink) error {
	conn, err := c.connectOne(node, c.scope.Access)
	if err != nil {
		return err
	}
	defer c.releaseOne(conn)
	return c.relayOn(conn, c.requestWatching(sql, c.comparands()), assigns, out)
}

func (c *Call) relayOn(conn *backend.Conn, request backend.Request, assigns []string, out Sink) error {
	assigns, err := c.passPage(conn, request, assigns, out)
	err = c.logicalError(err)
	if len(assigns) > 0 && !conn.Closed() { // a statement that fails may have set some of them
		_ = conn.Abandon()
		err = cmp.Or(err, c.readBack(conn, assigns))
	}
	return err
}

func (c *Call) passReply(conn *backend.Conn, request backend.Request, out Sink) error {
	if c.scope.LoadsFile {
		if request.Files = c.Files; c.Files == nil {
			return wire.Errorf(mysql.ER_NOT_ALLOWED_COMMAND, "Loading local data is disabled; this must be enabled on both the client and server sides")
		}
	}
	if err := conn.Send(request); err != nil {
		return err
	}
	columns, err := conn.Next()
	if err != nil {
		return err
	}
	if columns != nil {
		c.logicalColumns(columns)
		if err := out.Columns(columns); err != nil {
			return err
		}
		if err := eachRow(conn, out.Row); err != nil {
			return err
		}
	}
	c.OK.AffectedRows, c.OK.InsertID = conn.OK.AffectedRows, conn.OK.InsertID
	c.OK.Info = append(c.OK.Info[:0], conn.OK.Info...)
	return c.collect(conn)
}

func eachRow(conn *backend.Conn, take func(row []byte) error) error {
	for {
		row, err := conn.Row()
		if row == nil {
			return err
		}
		if err := take(row); err != nil {
			return err
		}
	}
}

// describe has the node's server check a statement, which touches no rows and so, like one without
// tables, does not start a transaction.
func (c *Call) describe(node *backend.Node, sql sqltext.Template) ([]wire.Column, error) {
	scope, actual := *c.scope, c.scope
	scope.Tableless, c.scope = true, &scope
	defer func() { c.scope = actual }()
	conn, err := c.connectOne(node, xa.Read)
	if backend.IsUnreachable(err) && scope.Access == xa.Read && c.Tx == nil && !c.Borrower.Offloading() { // a replica may be able to run it
		c.Fence()
		c.Borrower.Offload(conf.ReadRandom)
		defer c.Borrower.Withdraw()
		if c.Borrower.Place(node, false) != node {
			conn, err = c.connectOne(node, xa.Read)
		}
	}
	if err != nil {
		return nil, err
	}
	defer c.releaseOne(conn)
	return c.describeOn(conn, sql)
}

func (c *Call) describeOn(conn *backend.Conn, sql sqltext.Template) ([]wire.Column, error) {
	columns, err := conn.Describe(c.request(sql).SQL)
	if err != nil {
		return nil, c.logicalError(err)
	}
	c.logicalColumns(columns)
	return wire.CloneColumns(columns), nil
}

// Discard is a Sink for a statement that has no rows worth keeping.
type Discard struct{}

// Columns implements Sink.
func (Discard) Columns([]wire.Column) error { return nil }

// Row implements Sink.
func (Discard) Row([]byte) error { return nil }
