package rules

import (
	"fmt"
	"strings"

	"myhub/conf"
	"myhub/internal/sandbox"
)

// serverZone skips from 23:00 on 9 March 2025 to midnight, and repeats the last hour of 1 November.
const serverZone = "AAA3BBB,M3.2.0/23,M11.1.0/0"

// A serverCase is a key column, and the literals to store in it and compare with it.
type serverCase struct {
	rule, column string
	keyType      conf.KeyType
	literals     []string
}

func numberLiterals() []string {
	literals := strings.Fields(`NULL 0x11 1e0 2.5e0 3.5e0 -2.5e0 1.26e1 1e19 -1e30 9007199254740992e0 9223372036854775807e0
		'' '18x' '1e1' '007' '+7' '.5' '5.' 010 0.49999999999999999999 '4.99999999999999999999'`)
	for digits := range strings.FieldsSeq(`0 1 5 9.5 10 10.0 19.4 127 127.5 128 255 256 999 999.5 1007.6 2147483648
		9007199254740991 9007199254740992 9007199254740993 9223372036854775806 9223372036854775807 9223372036854775808
		18446744073709551614 18446744073709551615 18446744073709551616`) {
		literals = append(literals, digits, "-"+digits, "'"+digits+"'", "'-"+digits+"'")
	}
	return literals
}

func dateLiterals() []string {
	literals := []string{"NULL", "0", "250310", "20250310.5", "'0000-00-00'", "'2025-02-30'", "'2025-03-00'", "'2025-3-9 1:2:3'", "'25-03-10'",
		"'2025/03/10'", "'2025-03-09T23:59'", "'2025-03-10 00:30:00+05:00'", "'2025-03-09 24:00:00'", "'1960-01-01'", "'2100-01-01'", "'soon'"}
	for day := range strings.FieldsSeq("2025-02-28 2025-03-09 2025-03-10 2025-11-01 2025-11-02") {
		digits := strings.ReplaceAll(day, "-", "")
		literals = append(literals, "'"+day+"'", digits, "'"+digits+"'", digits+"235959", "TIMESTAMP'"+day+" 23:59:59.7'")
		for clock := range strings.FieldsSeq("00:00:00.2 00:30:00 12:00:00 23:30:00 23:59:59 23:59:59.4 23:59:59.5 23:59:59.9995 23:59:59.4999996") {
			literals = append(literals, fmt.Sprintf("'%s %s'", day, clock))
		}
	}
	return literals
}

var textLiterals = []string{"NULL", "7", "007", "-7", "0", "7.0", "0x61", `''`, `' '`, `'a'`, `'A'`, `'a '`, `'a   '`, `'a\t'`, `'a\0'`, `'á'`, "'a\u00a0'",
	`'7'`, `'007'`, `'7 '`, `'７'`, `'12'`, `'abcd'`, `'abcde'`, `'abcd  '`, `'ß'`, `'ss'`, `'ßßßß'`, `'张三'`, `'😀'`, `'o''x'`, `'a\\b'`}

func serverCases(flavor sandbox.Flavor) []serverCase {
	const hashed, ranged, daily = "hash maxLen=97 a:0-97", "range a:0-30/10 a:30-31/9007199254740692 a:31-40/1 a:40-41/9214364837600034000 a:41-2000/1",
		"date format=ymd a:20250101-20260101"
	var cases []serverCase
	add := func(rule string, keyType conf.KeyType, literals []string, columns ...string) {
		for _, column := range columns {
			cases = append(cases, serverCase{rule: rule, column: column, keyType: keyType, literals: literals})
		}
	}
	for _, rule := range []string{hashed, ranged} {
		add(rule, conf.KeyAuto, numberLiterals(), "tinyint", "int(5) unsigned zerofill", "bigint", "bigint unsigned", "decimal(3,0)", "decimal(19,0)")
	}
	add(daily, conf.KeyAuto, dateLiterals(), "date", "datetime", "datetime(3)", "timestamp", "timestamp(3)", "varchar(30) COLLATE utf8mb4_general_ci")
	add("date format=ymdh a:2025030900-2025031100", conf.KeyAuto, dateLiterals(), "date", "datetime", "timestamp")

	collations := []string{"utf8mb4_bin", "utf8mb4_general_ci", "utf8mb4_unicode_ci", "utf8mb3_bin", "latin1_german2_ci", "gbk_chinese_ci"}
	if flavor == sandbox.MySQL {
		collations = append(collations, "utf8mb4_0900_bin", "utf8mb4_0900_ai_ci", "utf8mb4_0900_as_cs")
	} else {
		collations = append(collations, "utf8mb4_nopad_bin", "utf8mb4_general_nopad_ci", "utf8mb4_uca1400_ai_ci", "utf8mb4_uca1400_nopad_as_cs")
	}
	for _, collation := range collations {
		for _, keyType := range []conf.KeyType{conf.KeyAuto, conf.KeyCollated} {
			add(hashed, keyType, textLiterals, "char(4) COLLATE "+collation, "varchar(4) COLLATE "+collation)
		}
	}
	add(hashed, conf.KeyAuto, textLiterals, "binary(4)", "varbinary(4)", "char(4) COLLATE utf16_bin", "enum('a','7') COLLATE utf8mb4_bin")
	add(ranged, conf.KeyAuto, textLiterals, "varchar(4) COLLATE utf8mb4_unicode_ci")
	return cases
}
