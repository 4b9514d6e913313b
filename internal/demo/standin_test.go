package demo

import (
	"database/sql"
	"encoding/xml"
	"fmt"
	"io"
	"net"
	"os"
	"testing"

	"myhub/internal/sandbox"
)

// standIn plays the hub with what the hub imitates: one server that holds every table whole.
type standIn struct {
	t       *testing.T
	config  standInConfig
	running bool
}

type standInConfig struct {
	Listen string `xml:"serveListen"`
	Users  []struct {
		Name     string `xml:"name,attr"`
		Password string `xml:"password,attr"`
		Schema   string `xml:"db,attr"`
	} `xml:"users>user"`
	Hosts []struct {
		Address string `xml:"address,attr"`
	} `xml:"node>hosts>host"`
	Schemas []struct {
		Name   string `xml:"name,attr"`
		Tables []struct {
			CreateSQL string `xml:"createSql,attr"`
		} `xml:"table"`
	} `xml:"schema>dataBase"`
}

func (s *standIn) start(configPath string) (stop func(), err error) {
	text, err := os.ReadFile(configPath)
	if err != nil {
		return nil, err
	}
	if err := xml.Unmarshal(text, &s.config); err != nil {
		return nil, err
	}
	server := s.config.Hosts[0].Address
	admin := openDB(s.t, fmt.Sprintf("%s:%s@tcp(%s)/?multiStatements=true", sandbox.User, sandbox.Password, server))
	if _, err := admin.Exec(s.config.setUpSQL()); err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", s.config.Listen)
	if err != nil {
		return nil, err
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go relay(client, server)
		}
	}()
	s.running = true
	return func() {
		s.running = false
		listener.Close()
	}, nil
}

func (c *standInConfig) setUpSQL() (script string) {
	for _, schema := range c.Schemas {
		script += fmt.Sprintf("CREATE DATABASE %[1]s; USE %[1]s;", schema.Name)
		for _, table := range schema.Tables {
			script += table.CreateSQL + ";"
		}
	}
	for _, user := range c.Users {
		script += fmt.Sprintf("CREATE USER %[1]s IDENTIFIED BY '%s'; GRANT ALL ON %s.* TO %[1]s;", user.Name, user.Password, user.Schema)
	}
	return script
}

func relay(client net.Conn, serverAddr string) {
	defer client.Close()
	server, err := net.Dial("tcp", serverAddr)
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(server, client)
		server.Close()
	}()
	_, _ = io.Copy(client, server)
}

func openDB(t *testing.T, dsn string) *sql.DB {
	t.Helper()
	db, err := sql.Open("mysql", dsn)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	return db
}
