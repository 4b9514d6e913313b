package rules

import (
	"strings"
	"testing"

	"myhub/conf"
)

const (
	byTen   = "range a:0-4/10"
	byEight = "hash maxLen=8 a:0-8"
	byMonth = "date format=ym a:202501-202505"
	inexact = "inexact"
)

func TestStored(t *testing.T) {
	for _, c := range []struct {
		rule, column string
		env          Env
		keys         map[string]string
	}{
		{byEight, "bigint(20)", session, map[string]string{
			"1007.6": "1008", "-0.5": "-1", "-0.4": "0", "'007'": "7", "'+18.5'": "19", "1.26e1": "13",
			"-9223372036854775808": "-9223372036854775808", "'9223372036854775807'": "9223372036854775807",
			"9223372036854775808": inexact, "2.5e0": inexact, "1e17": inexact, "'18x'": inexact, "''": inexact, "0x12": inexact, "NULL": inexact,
		}},
		{byEight, "bigint unsigned", session, map[string]string{
			"18446744073709551615": "18446744073709551615", "18446744073709551615.5": inexact, "18446744073709551616": inexact, "-0.4": inexact,
		}},
		{byEight, "decimal(3,0)", session, map[string]string{"-999": "-999", "999.5": inexact}},
		{byTen, "varchar(4)", session, map[string]string{"'007'": "7", "12": "12", "'00012'": inexact, "'x'": "(text that the rule cannot read)"}},
		{byMonth, "datetime", session, map[string]string{
			"'2018-5-7 1:2:3'": "2018-05-07 01:02:03", "20251201": "2025-12-01 00:00:00", "'2025-01-31T23:59:59.5'": "2025-02-01 00:00:00",
			"'0000-00-00'": inexact, "'2025-02-29'": inexact, "'25-01-01'": inexact, "'2025-01-01 00:00:00+01:00'": inexact,
			"'2025-01-31 23:59:59.4999995'": inexact, "'9999-12-31 23:59:59.5'": inexact,
		}},
		{byMonth, "datetime", Env{}, map[string]string{"'2025-01-31 23:59:59.9'": "2025-01-31 23:59:59"}},
		{byMonth, "datetime(3)", session, map[string]string{
			"'2025-01-31 23:59:59.9989'": "2025-01-31 23:59:59", "'2025-01-31 23:59:59.9995'": "2025-02-01 00:00:00",
		}},
		{byMonth, "date", session, map[string]string{"'2025-01-31 23:59:59'": "2025-01-31 00:00:00", "'2025-01-31 23:59:59.7'": inexact}},
		{byMonth, "timestamp", session, map[string]string{"'2025-02-01'": "2025-02-01 00:00:00", "'2025-01-31 23:00'": inexact, "'2040-01-01'": inexact}},
		{byMonth, "timestamp", Env{DefaultTimeZone: true, SteadyTimeZone: true}, map[string]string{"'2025-01-31 23:00'": "2025-01-31 23:00:00"}},
		{byMonth, "timestamp", Env{}, map[string]string{"'2025-02-15'": inexact}},
		{byEight, "char(3) COLLATE latin1_bin", session, map[string]string{
			"'abc  '": keyOfQuoted([]byte("abc")).String(), "'abcd'": inexact, "'é'": inexact, "007": inexact,
		}},
		{byEight, "varchar(3) COLLATE utf8mb4_bin", Env{}, map[string]string{"'é'": inexact, "'abc '": inexact}},
	} {
		p := mustPlace(t, c.rule, c.column, conf.KeyAuto)
		for value, want := range c.keys {
			got := inexact
			if key, exact := p.Stored(literal(value), c.env); exact {
				got = key.String()
			}
			if got != want {
				t.Errorf("%s stores %s as %s, want %s", c.column, value, got, want)
			}
		}
	}
}

func TestNullHasNoPart(t *testing.T) {
	p, err := NewPlacement(mustCompile(t, byEight), conf.KeyAuto, Column{Type: "int", Nullable: true})
	if err != nil {
		t.Fatal(err)
	}
	key, exact := p.Stored(literal("NULL"), session)
	read, ok := p.FromStored(nil)
	if _, found := p.Locate(key); found || !exact || !ok || read != key || key.String() != "NULL" {
		t.Errorf("NULL is stored as %v (exact: %v), read as %v (%v), and has a part: %v", key, exact, read, ok, found)
	}
}

func TestNarrow(t *testing.T) {
	const all = "all"
	for _, c := range []struct {
		rule, column string
		parts        map[string]string
	}{
		{byTen, "int", map[string]string{
			"=|10": "1", "=|'10'": "1", "=|40": "", "=|-1": "", "=|NULL": "", "=|'10x'": all, "=|0x0A": all,
			"<|10": "0", "<=|10": "0 1", "<|0": "", ">|29": "3", ">=|29": "2 3", ">|-5": all, "<|10.5": "0 1", "<|-1e30": "",
			"BETWEEN|10|29": "1 2", "BETWEEN|15|12": "", "BETWEEN|NULL|12": "", "BETWEEN|10|0x0A": all, "IN|1|NULL|'35'": "0 3",
		}},
		{byEight, "bigint", map[string]string{
			"=|-1": "7", "=|9007199254740993": "1", "=|'9007199254740993'": all, "IN|9007199254740993|'2'": all, ">|3": all,
			"BETWEEN|6|9": "0 1 6 7", "BETWEEN|-1|1": "0 1 7", "BETWEEN|1|9": all, "IN|0.5|18446744073709551615": all,
		}},
		{byMonth, "datetime", map[string]string{
			"<|'2025-02-01'": "202501", "<=|'2025-02-01'": "202501 202502", ">=|20250401": "202504", "=|'2025-02-30'": all,
			"<|'2025-02-01 00:00:00.1'": "202501 202502", "=|'2025-01-31 23:59:59.7'": "202501 202502",
			"BETWEEN|'2025-02-01'|'2025-02-28 23:59:59'": "202502", "BETWEEN|20250201|'2025-02-28'": all,
		}},
		{byMonth, "timestamp", map[string]string{"=|'2025-02-15'": "202502", "=|'2025-02-01'": "202501 202502"}},
		{byEight, "char(9) COLLATE utf8mb4_bin", map[string]string{"=|'abc '": "6", "=|7": all, "<|'abc'": all, "BETWEEN|'a'|'a'": all}},
		{byEight, "varchar(9) COLLATE utf8mb4_0900_bin", map[string]string{"=|'abc'": "6"}},
		{byEight, "varchar(9) COLLATE utf8mb4_bin", map[string]string{"=|'abc'": all}},
		{byEight, "char(9) COLLATE utf8mb4_general_ci", map[string]string{"=|'abc'": all}},
		{byTen, "varchar(9) COLLATE utf8mb4_general_ci", map[string]string{"=|'12'": "1", "=|'12 '": all, "<|'12'": all}},
	} {
		p := mustPlace(t, c.rule, c.column, conf.KeyAuto)
		for predicate, want := range c.parts {
			words := strings.Split(predicate, "|")
			var parts []Part
			for i := range narrowed(p, session, words[0], words[1:]...).All() {
				parts = append(parts, p.Rule().Parts()[i])
			}
			if want == all {
				want = suffixes(p.Rule().Parts())
			}
			if got := suffixes(parts); got != want {
				t.Errorf("%s %v reads %q, want %q", c.column, words, got, want)
			}
		}
	}
}

func TestUnfitColumns(t *testing.T) {
	for _, c := range []struct {
		rule, column string
		keyType      conf.KeyType
	}{
		{byTen, "decimal(9,2)", conf.KeyAuto},
		{byEight, "double", conf.KeyAuto},
		{byEight, "datetime", conf.KeyDate},
		{byEight, "int", conf.KeyString},
		{byMonth, "bigint", conf.KeyAuto},
		{byTen, "char(9) COLLATE utf8mb4_general_ci", conf.KeyCollated},
		{byEight, "varbinary(9)", conf.KeyCollated},
		{byEight, "char(9) COLLATE utf8mb4_uca1400_as_ci", conf.KeyCollated},
		{byEight, "char(9) COLLATE latin2_czech_cs", conf.KeyCollated},
	} {
		if _, err := NewPlacement(mustCompile(t, c.rule), c.keyType, parseColumn(c.column)); err == nil {
			t.Errorf("%+v was accepted", c)
		}
	}
}

func TestColocated(t *testing.T) {
	const caseless, bytewise = "char(9) COLLATE utf8mb4_general_ci", "char(9) COLLATE utf8mb4_bin"
	for _, c := range []struct {
		rule, a, b string
		keyType    conf.KeyType
		want       bool
	}{
		{byEight, "int", "bigint unsigned", conf.KeyAuto, true},
		{byEight, "int", caseless, conf.KeyNumber, false},
		{byEight, bytewise, bytewise, conf.KeyAuto, true},
		{byEight, caseless, caseless, conf.KeyAuto, false},
		{byEight, caseless, caseless, conf.KeyCollated, true},
		{byEight, caseless, bytewise, conf.KeyCollated, false},
		{byMonth, "date", "datetime(6)", conf.KeyAuto, true},
		{byMonth, "datetime", "timestamp", conf.KeyAuto, false},
	} {
		if mustPlace(t, c.rule, c.a, c.keyType).Colocated(mustPlace(t, c.rule, c.b, c.keyType)) != c.want {
			t.Errorf("%+v", c)
		}
	}
	if mustPlace(t, byEight, "int", conf.KeyAuto).Colocated(mustPlace(t, byTen, "int", conf.KeyAuto)) {
		t.Error("different rules are co-located")
	}
}

func TestRoutingDoesNotAllocate(t *testing.T) {
	for _, c := range [][3]string{
		{byEight, "bigint", "7234567890123456789"},
		{byTen, "int", "'12'"},
		{byMonth, "timestamp", "'2025-02-03 04:05:06.7'"},
		{byEight, "char(9) COLLATE utf8mb4_bin", "'o''é '"},
	} {
		p, v := mustPlace(t, c[0], c[1], conf.KeyAuto), literal(c[2])
		var set Set
		allocations := testing.AllocsPerRun(10, func() {
			key, _ := p.Stored(v, session)
			part, _ := p.Locate(key)
			set.Reset(len(p.Rule().Parts()))
			p.Narrow(Equal, v, session, &set)
			if set.First() != part {
				t.Errorf("%v is stored in part %d and sought in %d", c, part, set.First())
			}
			p.NarrowBetween(v, v, session, &set)
		})
		if allocations > 0 {
			t.Errorf("%v: %v allocations", c, allocations)
		}
	}
}
