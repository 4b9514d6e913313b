package test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/hubtest"
	"myhub/internal/sandbox"
)

func testAdminNode(t *testing.T, r *replication) {
	h := r.start(t, hubtest.Config{})
	c, admin := h.Connect(t), h.ConnectAs(t, "root", "")
	statement := func(action, host, kind, address string) string {
		return fmt.Sprintf("admin node(opt,node,k,v) values('%s','%s','%s','%s')", action, host, kind, address)
	}
	change := func(action, host, kind, address, says string) {
		t.Helper()
		if got := admin.Must(statement(action, host, kind, address)).Info; !strings.Contains(got, says) {
			t.Errorf("%s %s says %q", action, address, got)
		}
	}
	change("down", "h1", "slave", h.b.Addr(), "outlives a reload")
	c.Refused(mysql.ER_SPECIFIC_ACCESS_DENIED_ERROR, statement("up", "h1", "slave", h.b.Addr()))
	h.expect(c, fromP1, h.a)
	change("del", "h1", "slave", "a", "until the next reload")
	h.expect(c, fromP1, h.p1)
	change("add", "h1", "slave", h.a.Addr(), "until the next reload")
	h.await(c, fromP1, h.a)
	succeed(t, h.Reload(t, h.config))
	h.awaitState(h.a.Addr(), "absent")
	h.awaitState("b", "disabled")
	change("up", "h1", "slave", "b", "outlives a reload")
	h.await(c, fromP1, h.a, h.b)

	open := h.Connect(t)
	open.Must("BEGIN", "UPDATE items SET v = 1 WHERE id = 2")
	change("down", "h2", "master", h.p2.Addr(), "outlives a reload")
	if got := c.Refused(mysql.ER_CONNECT_TO_FOREIGN_DATA_SOURCE, "DELETE FROM items WHERE id = 3"); !strings.Contains(got, "'h2'") {
		t.Error(got)
	}
	open.Must("COMMIT")
	h.await(open, fromP2, h.c)
	change("up", "h2", "master", h.p2.Addr(), "outlives a reload")
	c.Must("DELETE FROM items WHERE id = 3")

	for _, bad := range [][4]string{
		{"add", "h1", "master", h.c.Addr()}, {"del", "h1", "master", h.p1.Addr()}, {"down", "h1", "master", h.p2.Addr()}, {"down", "n1", "slave", "b"},
		{"down", "h2", "slave", "b"}, {"add", "h1", "slave", h.b.Addr()}, {"add", "h1", "slave", h.p1.Addr()}, {"add", "h1", "slave", "no port"},
	} {
		admin.Refused(mysql.ER_WRONG_ARGUMENTS, statement(bad[0], bad[1], bad[2], bad[3]))
	}
}

func TestAdminShowsConfiguration(t *testing.T) {
	config := hubtest.Config{
		Tables: hubtest.Table("items", "id", "hash4", "id INT PRIMARY KEY"), Settings: "<webPassword>hush</webPassword>",
		Users: `<user name="watcher" password="watcher" admin="true" readOnly="true"/><user name="quiet" password="hush"/>`,
		Hosts: `<host type="write" name="outside" address="127.0.0.1:1" user="someone" password="hush"/>`,
	}
	hub := hubtest.Start(t, sandbox.MariaDB, config)
	admin, watcher := hub.ConnectAs(t, "root", ""), hub.ConnectAs(t, "watcher", "")
	for subject, want := range map[string]string{
		"proxy":  "serveListen," + hub.Addr,
		"node":   "outside,outside,127.0.0.1:1,master,unused",
		"schema": hub.Schema + ",items,hash,id,hash4,n1,n2,4",
	} {
		statement := "ADMIN server(k, opt, v) VALUES ('" + subject + "', 'SHOW', 'config')"
		if got := watcher.Must(statement).String(); !strings.Contains(got, want) || strings.Contains(got, "hush") {
			t.Errorf("%s: %s", statement, got)
		}
		hub.Connect(t).Refused(mysql.ER_SPECIFIC_ACCESS_DENIED_ERROR, statement)
	}
	if got := admin.Prepared("admin server(opt,k,v) values('show',?,'config')", "node").String(); !strings.Contains(got, "h2,h2,"+hub.Nodes[1].Addr()) {
		t.Errorf("prepared: %s", got)
	}
	watcher.Refused(mysql.ER_OPTION_PREVENTS_STATEMENT, "admin node(opt,node,k,v) values('down','h1','master','h1')")
	watcher.Refused(mysql.ER_SPECIFIC_ACCESS_DENIED_ERROR, "SET GLOBAL read_write_splitting_policy = 'disable'")
	watcher.Refused(mysql.ER_OPTION_PREVENTS_STATEMENT, "/*n1*/ DELETE FROM items_0")
	for _, statement := range []string{
		"admin", "admin help", "admin server(", "admin server() values()", "admin server(opt,k) values('show','node','config')", "admin server(opt,k,v) values('show','users','config')",
		"admin server(opt,k,v) values('show','node',1)", "admin node(opt,node,k,v) values('stop','h1','master','h1')", "admin node(opt,opt,k,v) values('up','h1','master','h1')",
	} {
		admin.Refused(mysql.ER_PARSE_ERROR, statement)
		hub.Connect(t).Refused(mysql.ER_SPECIFIC_ACCESS_DENIED_ERROR, statement)
	}
}

func TestNodeHints(t *testing.T) {
	hubtest.EachOwn(t, hubtest.Config{Tables: hubtest.Table("items", "id", "hash4", "id INT PRIMARY KEY")}, func(t *testing.T, hub *hubtest.Hub) {
		c, admin := hub.Connect(t), hub.ConnectAs(t, "root", hub.Schema)
		admin.Expect("/*n2*/ SHOW TABLES LIKE 'items%'", "items_2; items_3")
		admin.Expect(" /*n1*/SELECT DATABASE()", hub.Schema+"_n1")
		c.Expect("/*n2*/ SHOW TABLES", "items")
		c.Expect("/*nowhere*/ SELECT 1", "1")
		admin.Refused(mysql.ER_BAD_DB_ERROR, "/*nowhere*/ SELECT 1")
		for _, comment := range []string{"/* n2 */", "/*master*/", "/*two words*/", "/**/", "/*vt+ ROLE=PRIMARY*/"} {
			admin.Expect(comment+" SHOW TABLES", "items")
		}

		admin.Must("BEGIN", "INSERT INTO items VALUES (1)", "/*n2*/ INSERT INTO items_2 VALUES (2)")
		admin.Expect("/*n1*/ SELECT * FROM items_1", "1")
		admin.Must("ROLLBACK")
		if got := admin.Prepared("/*n2*/ INSERT INTO items_3 VALUES (?)", 3); got.Affected != 1 {
			t.Errorf("prepared: %s", got)
		}
		c.Expect("SELECT * FROM items", "3")

		admin.Must("/*main*/ CREATE TABLE plain (id INT)", "/*main*/ INSERT INTO plain VALUES (3)")
		c.Expect("SELECT * FROM items JOIN plain USING (id)", "3")
		admin.Must("/*main*/ ALTER TABLE plain ADD v INT DEFAULT 4", "/*main*/ SELECT @left := 1")
		c.Expect("SELECT * FROM items JOIN plain USING (id)", "3,4")
		c.Expect("SELECT @left FROM plain", "NULL")
		for _, statement := range []string{"BEGIN", "USE mysql", "SET autocommit = 0", "LOCK TABLES plain READ", "CREATE TEMPORARY TABLE t (n INT)"} {
			admin.Refused(mysql.ER_NOT_SUPPORTED_YET, "/*main*/ "+statement)
		}
	})
}
