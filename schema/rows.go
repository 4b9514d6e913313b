package schema

import (
	"slices"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/backend"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
)

const copyBatchBytes = 256 << 10

// ErrValueTooLarge ends rows in which a server has put NULL for a value.
var ErrValueTooLarge = wire.Errorf(mysql.ER_NET_PACKET_TOO_LARGE, "A stored value is larger than the server's max_allowed_packet")

// EachRow passes on the undecoded rows of a query that has been sent. They may be relied on only
// if it returns nil: a Transfer reads a value that is too large as NULL, and only a warning tells.
func EachRow(conn *backend.Conn, visit func(columns []wire.Column, packet []byte) error) error {
	columns, err := conn.Next()
	for err == nil {
		var packet []byte
		if packet, err = conn.Row(); packet == nil {
			break
		}
		err = visit(columns, packet)
	}
	if err != nil || conn.OK.Warnings == 0 {
		return err
	}
	warnings, err := conn.Warnings()
	if slices.ContainsFunc(warnings, func(w wire.Warning) bool { return w.Code == mysql.ER_WARN_ALLOWED_PACKET_OVERFLOWED }) {
		return ErrValueTooLarge
	}
	return err
}

// copyRows selects the stored columns from what follows FROM, and makes INSERTs of the rows.
func copyRows(source *backend.Conn, columns []Column, from string, to place, insert func(string) error) error {
	var names, reads []string
	var transfers []Transfer
	for _, c := range columns {
		if name, transfer := sqltext.QuoteName(c.Name), c.Transfer(); !c.Generated {
			names, reads, transfers = append(names, name), append(reads, transfer.ReadOf(name)), append(transfers, transfer)
		}
	}
	if err := source.Post("SELECT " + strings.Join(reads, ",") + " FROM " + from); err != nil {
		return err
	}
	var batch []byte
	flush := func() error {
		rows := string(batch[:len(batch)-1])
		batch = batch[:0]
		return insert("INSERT INTO " + to.quoted() + " (" + strings.Join(names, ",") + ") VALUES " + rows)
	}
	err := EachRow(source, func(columns []wire.Column, packet []byte) error {
		cells, err := wire.Text.SplitRow(columns, packet, nil)
		if err == nil {
			batch, err = appendRow(batch, transfers, cells)
		}
		if batch = append(batch, ','); err != nil || len(batch) < copyBatchBytes {
			return err
		}
		return flush()
	})
	if err != nil || len(batch) == 0 {
		return err
	}
	return flush()
}

// appendRow writes a row of an INSERT, or fails if one of its values would not arrive unchanged.
func appendRow(b []byte, transfers []Transfer, cells []wire.Cell) ([]byte, error) {
	separator := byte('(')
	for i := range transfers {
		if err := transfers[i].Check(cells[i]); err != nil {
			return b, err
		}
		b, separator = transfers[i].AppendValue(append(b, separator), cells[i]), ','
	}
	return append(b, ')'), nil
}
