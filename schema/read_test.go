package schema

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"myhub/internal/backend"
)

func TestDefaults(t *testing.T) {
	cases := []struct {
		column string
		kind   DefaultKind
		value  string // the literal, or what the expression gives
	}{
		{"INT NOT NULL", None, ""},
		{"INT", Null, ""},
		{"DECIMAL(4,2) NOT NULL DEFAULT -1.5 COMMENT 'DEFAULT 3'", Literal, "-1.50"},
		{`VARCHAR(30) DEFAULT 'it''s\\ é\n'`, Literal, "it's\\ é\n"},
		{"VARCHAR(30) NOT NULL DEFAULT '😀?'", Literal, "😀?"},
		{"VARCHAR(30) CHARSET latin1 DEFAULT 'é'", Literal, "é"},
		{"VARCHAR(30) DEFAULT 'NULL'", Literal, "NULL"},
		{"VARCHAR(30) DEFAULT ''", Literal, ""},
		{"VARCHAR(30) DEFAULT 'current_timestamp()'", Literal, "current_timestamp()"},
		{`VARCHAR(30) DEFAULT (CONCAT('a''b', 'é'))`, Expression, "a'bé"},
		{"INT DEFAULT (1 + 2) INVISIBLE", Expression, "3"},
		{"VARBINARY(5) DEFAULT X'ff0041'", Expression, "\xff\x00A"},
		{"BIT(8) DEFAULT b'1000001'", Expression, "A"},
	}
	eachLab(t, func(l *lab) {
		shop := l.start().Schema("shop")
		var columns []string
		for i, c := range cases {
			columns = append(columns, fmt.Sprintf("c%d %s", i, c.column))
		}
		l.exec(l.a, "CREATE TABLE {n}one.t ("+strings.Join(columns, ",")+") CHARSET utf8mb4")
		d, err := shop.Unsharded(l.Context(), "t")
		l.must(err)
		for i, c := range cases {
			got := d.Columns[i]
			if got.DefaultKind == Expression {
				got.Default = l.query(l.a, "SELECT "+got.Default)
			}
			if got.DefaultKind != c.kind || got.Default != c.value {
				l.Errorf("%s: got kind %d and %q", c.column, got.DefaultKind, d.Columns[i].Default)
			}
		}
	})
}

func TestColumnsAndIndexes(t *testing.T) {
	eachLab(t, func(l *lab) {
		shop := l.start().Schema("shop")
		l.exec(l.a, `CREATE TABLE {n}one.t (body TEXT, id INT UNSIGNED AUTO_INCREMENT PRIMARY KEY, name VARCHAR(9), twice INT AS (secret * 2),
			secret INT INVISIBLE, at TIMESTAMP(3) DEFAULT NOW(3) ON UPDATE NOW(3), UNIQUE pair (name(3), at), FULLTEXT words (body))`)
		d, err := shop.Unsharded(l.Context(), "t")
		l.must(err)
		l.equal(fmt.Sprint(d.Indexes), "[{PRIMARY true true [{1 0}] true} {pair true false [{2 3} {5 0}] true} {words false false [{0 0}] false}]")
		l.expect(d.AutoIncrement == 1 && d.Key == -1 && !d.View && d.Column("NAME") == 2 && d.Column("none") == -1, "columns are found")
		at := d.Columns[5]
		l.expect(d.Columns[3].Generated && d.Columns[4].Invisible && at.OnUpdate && !at.Generated && at.DefaultKind == Expression, "attributes are read")
		l.equal(strings.ToLower(at.Default), "current_timestamp(3)")
	})
}

func TestReadColumnsOfATemporaryTable(t *testing.T) {
	eachLab(t, func(l *lab) {
		home := l.start().Schema("shop").Home
		l.must(home.Server.Control(l.Context(), func(conn *backend.Conn) error {
			defer conn.Close()
			l.must(conn.Exec("SET character_set_results = gbk, sql_mode = 'ANSI_QUOTES'", "CREATE TEMPORARY TABLE "+home.Table("t")+" (a INT DEFAULT (1 + 2), b CHAR(3) DEFAULT 'x')"))
			columns, err := ReadColumns(conn, home.Table("t"))
			l.expect(len(columns) == 2 && columns[0].DefaultKind == Expression && columns[1].Default == "x", fmt.Sprint(columns, " has both defaults"))
			return err
		}))
	})
}

func TestClasses(t *testing.T) {
	for _, c := range []struct {
		text     string
		class    Class
		unsigned bool
		largest  uint64
	}{
		{"tinyint(1)", Integer, false, math.MaxInt8},
		{"mediumint unsigned", Integer, true, 1<<24 - 1},
		{"bigint(20) unsigned zerofill", Integer, true, math.MaxUint64},
		{"decimal(9,2) unsigned", Decimal, true, 0},
		{"enum('not unsigned')", Enum, false, 0},
		{"datetime(3) /* mariadb-5.3 */", DateTime, false, 0},
		{"mediumblob", LongBytes, false, 0},
		{"inet6", Other, false, 0},
	} {
		column := Column{Type: c.text}
		if column.Class() != c.class || column.Unsigned() != c.unsigned || column.MaxInteger() != c.largest {
			t.Errorf("%s: got %d, %t, %d", c.text, column.Class(), column.Unsigned(), column.MaxInteger())
		}
	}
}
