package test

import (
	"bytes"
	"crypto/md5"
	"encoding/binary"
	"fmt"
	"math"
	"testing"

	"github.com/go-mysql-org/go-mysql/client"
	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/hubtest"
	"myhub/internal/sandbox"
	"myhub/internal/sandbox/sandboxtest"
)

// preparedOnBoth is one statement, prepared on the hub and on the reference.
type preparedOnBoth struct {
	t              *testing.T
	text           string
	hub, reference *client.Stmt
}

func prepareOnBoth(t *testing.T, pair *hubtest.Pair, text string) preparedOnBoth {
	t.Helper()
	hub, hubErr := pair.Hub.Prepare(text)
	reference, referenceErr := pair.Reference.Prepare(text)
	if hubErr != nil || referenceErr != nil {
		t.Fatalf("%s: hub: %v; reference: %v", text, hubErr, referenceErr)
	}
	if hub.ParamNum() != reference.ParamNum() || hub.ColumnNum() != reference.ColumnNum() {
		t.Errorf("%s: %d parameters and %d columns, want %d and %d", text, hub.ParamNum(), hub.ColumnNum(), reference.ParamNum(), reference.ColumnNum())
	}
	return preparedOnBoth{t, text, hub, reference}
}

func (p preparedOnBoth) compare(args ...any) {
	p.t.Helper()
	if diff := hubtest.Execute(p.hub, args...).Diff(hubtest.Execute(p.reference, args...), hubtest.Strictness{}); diff != "" {
		p.t.Errorf("%s with %v\n%s", p.text, args, diff)
	}
}

// dateIn2024 takes the fields of a binary date that follow the year.
func dateIn2024(fieldType byte, rest ...byte) mysql.TypedBytes {
	return mysql.TypedBytes{Type: fieldType, Bytes: append(binary.LittleEndian.AppendUint16(nil, 2024), rest...)}
}

func TestPreparedKeysOfEveryType(t *testing.T) {
	hubtest.Each(t, func(t *testing.T, hub *hubtest.Hub) {
		pair := hub.Pair(t)
		for _, key := range []any{
			int8(-8), uint8(248), int16(-8), uint16(7), int32(-8), uint32(6), int64(-8), uint64(5), uint64(math.MaxUint64 - 7), true, nil,
			float32(2), 4.0, 4.5, "6", []byte("7"), mysql.TypedBytes{Type: mysql.MYSQL_TYPE_NEWDECIMAL, Bytes: []byte("-8.00")},
			mysql.TypedBytes{Type: mysql.MYSQL_TYPE_BLOB, Bytes: []byte("5")},
		} {
			pair.ComparePrepared("SELECT * FROM samples WHERE id = ?", key)
			pair.ComparePrepared("SELECT id FROM invoices WHERE id <= ?", key)
		}
		for _, key := range []any{
			dateIn2024(mysql.MYSQL_TYPE_DATE, 7, 1),
			dateIn2024(mysql.MYSQL_TYPE_DATETIME, 7, 1),
			dateIn2024(mysql.MYSQL_TYPE_DATETIME, 6, 30, 23, 59, 59),
			dateIn2024(mysql.MYSQL_TYPE_TIMESTAMP, 6, 30, 23, 59, 59, 1, 0, 0, 0),
		} {
			pair.ComparePrepared("SELECT id FROM events WHERE at = ?", key)
			pair.ComparePrepared("SELECT id FROM events WHERE at >= ?", key)
		}
	})
}

// Clients share the statements that the hub has prepared on a server, but not their parameters' types.
func TestParameterTypesDoNotCarryOverBetweenClients(t *testing.T) {
	hubtest.EachOwn(t, hubtest.Config{Fixture: []string{"users"}, NodeAttributes: `maxOpenConns="1"`}, func(t *testing.T, hub *hubtest.Hub) {
		for _, name := range []any{nil, 0, "ann", 0.5, nil, "Bob", 0} {
			hub.Pair(t).ComparePrepared("SELECT id FROM users WHERE name = ?", name)
		}
	})
}

func TestPreparedStatementIsReused(t *testing.T) {
	hubtest.Each(t, func(t *testing.T, hub *hubtest.Hub) {
		pair := hub.Pair(t)
		lookup := prepareOnBoth(t, pair, "SELECT name, ? + age FROM users WHERE id = ?")
		list := prepareOnBoth(t, pair, "SELECT id FROM invoices WHERE id IN (?, ?) AND amount > ?")
		for id := range 9 {
			lookup.compare(1, id)
			list.compare(id*50, 399-id*50, id)
		}
		lookup.compare(1, "7")
		lookup.compare(1, nil)
		lookup.compare(1, 7)

		pair.Hub = hub.ConnectAs(t, "root", "shop")
		lookup = prepareOnBoth(t, pair, lookup.text)
		pair.Must("USE other") // it keeps the database that it was prepared in
		lookup.compare(2, 3)
	})
}

func TestPrepareReportsFaults(t *testing.T) {
	hubtest.Each(t, func(t *testing.T, hub *hubtest.Hub) {
		pair := hub.Pair(t)
		for _, text := range []string{"SELECT FROM users", "SELECT missing FROM users WHERE id = ?", "SELECT * FROM nowhere", "SELECT 1; SELECT 2"} {
			_, got := pair.Hub.Prepare(text)
			if _, want := pair.Reference.Prepare(text); want == nil || hubtest.Code(got) != hubtest.Code(want) {
				t.Errorf("%s: got %v, want %v", text, got, want)
			}
		}
		closed := prepareOnBoth(t, pair, "SELECT id FROM users WHERE id = ?")
		closed.hub.Close()
		closed.reference.Close()
		closed.compare(1)
		pair.Compare("SELECT id FROM users WHERE id = ?")
	})
}

func TestPreparedStatementFollowsDDL(t *testing.T) {
	config := hubtest.Config{Fixture: []string{"users", "products"}}
	hubtest.EachOwn(t, config, func(t *testing.T, hub *hubtest.Hub) {
		pair := hub.Pair(t)
		for _, table := range []string{"products", "users"} {
			all := prepareOnBoth(t, pair, "SELECT * FROM "+table+" WHERE id IN (?, ?)")
			one := prepareOnBoth(t, pair, "SELECT * FROM "+table+" WHERE id = ?")
			for _, change := range []string{"COMMENT 'unchanged'", "ADD extra INT DEFAULT 7 FIRST", "MODIFY extra VARCHAR(5)", "DROP extra"} {
				hub.Pair(t).Must("ALTER TABLE " + table + " " + change)
				all.compare(1, 2)
				one.compare(3)
			}
		}
	})
}

func sendStatementCommand(t *testing.T, c *hubtest.Conn, command byte, statement *client.Stmt, body ...byte) {
	t.Helper()
	c.ResetSequence()
	if err := c.WritePacket(append(binary.LittleEndian.AppendUint32([]byte{0, 0, 0, 0, command}, statement.ID), body...)); err != nil {
		t.Fatal(err)
	}
}

func TestLongData(t *testing.T) {
	hubtest.EachOwn(t, hubtest.Config{Fixture: []string{"tags"}}, func(t *testing.T, hub *hubtest.Hub) {
		c := hub.Connect(t)
		insert, err := c.Prepare("INSERT INTO tags VALUES (?, 77)")
		if err != nil {
			t.Fatal(err)
		}
		sendPiece := func(parameter byte, piece string) {
			sendStatementCommand(t, c, mysql.COM_STMT_SEND_LONG_DATA, insert, append([]byte{parameter, 0}, piece...)...)
		}
		execute := func() error {
			sendStatementCommand(t, c, mysql.COM_STMT_EXECUTE, insert, 0, 1, 0, 0, 0, 0, 1, mysql.MYSQL_TYPE_STRING, 0)
			_, err := c.ReadOKPacket()
			return err
		}

		sendPiece(0, "forgotten")
		sendStatementCommand(t, c, mysql.COM_STMT_RESET, insert)
		if _, err := c.ReadOKPacket(); err != nil {
			t.Fatal(err)
		}
		sendPiece(0, "in ")
		sendPiece(0, "pieces")
		if err := execute(); err != nil {
			t.Fatal(err)
		}
		c.Refused(mysql.ER_DUP_ENTRY, "INSERT INTO tags VALUES ('in pieces', 0)") // so it was placed by the whole key

		sendPiece(0, "x")
		sendPiece(5, "no such parameter")
		if err := execute(); hubtest.Code(err) != mysql.ER_WRONG_ARGUMENTS {
			t.Errorf("long data for a sixth parameter: %v", err)
		}
		if got := hubtest.Execute(insert, "whole"); got.Err != nil {
			t.Fatal(got)
		}
		c.Expect("SELECT label FROM tags WHERE uses = 77 ORDER BY label", "in pieces; whole")
	})
}

// The protocol cuts packets at 16 MB, and follows one of exactly that size with an empty one.
func TestValuesAroundSixteenMegabytes(t *testing.T) {
	const chunk = 1<<24 - 1
	config := hubtest.Config{Tables: hubtest.Table("files", "id", "hash4", "id INT PRIMARY KEY, content LONGBLOB")}
	eachWithLargePackets(t, config, func(t *testing.T, hub *hubtest.Hub) {
		c := hub.Connect(t)
		const textHead, textTail = "REPLACE INTO files VALUES (2, '", "')"
		for _, size := range []int{chunk - 4, chunk - 1 - len(textHead+textTail), chunk + 10} { // a full row, a full query, and more
			content := bytes.Repeat([]byte("0123456789abcdefg"), size/17+1)[:size]
			c.Must(textHead + string(content) + textTail)
			if got := c.Prepared("REPLACE INTO files VALUES (?, ?)", 1, content); got.Err != nil {
				t.Fatal(got)
			}
			sum := fmt.Sprintf("%x", md5.Sum(content))
			c.Expect("SELECT MD5(content) FROM files", sum+"; "+sum)
			for _, got := range []*hubtest.Result{c.Query("SELECT content FROM files"), c.Prepared("SELECT content FROM files WHERE id = ?", 2)} {
				if got.Err != nil || len(got.Rows) == 0 || got.Rows[len(got.Rows)-1][0] != string(content) {
					t.Errorf("%d bytes came back as %.100s", size, got)
				}
			}
		}
		c.Must("DELETE FROM files")
	})
}

// eachWithLargePackets is EachOwn on nodes that accept 64 MB, which is not MariaDB's default.
func eachWithLargePackets(t *testing.T, config hubtest.Config, test func(t *testing.T, hub *hubtest.Hub)) {
	sandboxtest.Each(t, func(t *testing.T, flavor sandbox.Flavor) {
		for _, node := range hubtest.Nodes(t, flavor) {
			c := hubtest.Direct(t, node, "")
			defer c.Must("SET GLOBAL max_allowed_packet = " + c.Must("SELECT @@GLOBAL.max_allowed_packet").String())
			c.Must("SET GLOBAL max_allowed_packet = 64 * 1024 * 1024")
		}
		test(t, hubtest.Start(t, flavor, config))
	})
}
