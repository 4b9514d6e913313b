package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const checkedFile = `<myhub><webPassword>secret-web</webPassword>
<users><user name="app" password="secret-user" db="shop" readOnly="true"/></users>
<node><hosts><host type="write" name="a" address="127.0.0.1:3306" user="hub" password="secret-host"/></hosts>
<dataBases><dataBase name="one" host="a"/><dataBase name="two" host="a"/></dataBases></node>
<schema><dataBase name="shop" proxyDataBase="one">
<table name="orders" ruleKey="id" rule="wide"/><table name="lands" global="true"/>
</dataBase></schema>
<rules><rule name="wide" ruleType="hash" format="%04d">
<shard nodeDataBase="one" between="0-1021"/><shard nodeDataBase="two" between="1021-1024"/></rule></rules></myhub>`

const checkedReport = `FILE is valid. The hub listens on 0.0.0.0:8520.

Users
  app  may use shop; read-only

Nodes
  a at 127.0.0.1:3306
    one  database one, up to 16 connections
    two  database two, up to 16 connections

Schema shop
  unsharded tables: in one
  orders: by id, hash rule wide, 1024 sub-tables
    one.orders_0000  slot 0 of 1024
    one.orders_0001  slot 1 of 1024
    ...              1017 more
    one.orders_1019  slot 1019 of 1024
    one.orders_1020  slot 1020 of 1024
    two.orders_1021  slot 1021 of 1024
    two.orders_1022  slot 1022 of 1024
    two.orders_1023  slot 1023 of 1024
  lands: global, with a copy in one, two
`

func checkText(t *testing.T, text string) (string, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "myhub.xml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	err := check(&out, path, false)
	return strings.ReplaceAll(out.String(), path, "FILE"), err
}

func TestCheckExplainsAFileWithoutItsPasswords(t *testing.T) {
	if got, err := checkText(t, checkedFile); err != nil || got != checkedReport {
		t.Errorf("got %v and\n%s", err, got)
	}
}

func TestCheckNamesTheFaultyLine(t *testing.T) {
	got, err := checkText(t, strings.Replace(checkedFile, `rule="wide"`, `rule="wild"`, 1))
	if got != "" || err == nil || !strings.Contains(err.Error(), "myhub.xml:6:") {
		t.Errorf("got %v and\n%s", err, got)
	}
}

func TestCheckAcceptsTheShippedFile(t *testing.T) {
	var out strings.Builder
	if err := check(&out, "../../conf/myhub.xml", false); err != nil || !strings.Contains(out.String(), "date rule") {
		t.Errorf("got %v and\n%s", err, &out)
	}
}
