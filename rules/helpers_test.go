package rules

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"myhub/conf"
	"myhub/internal/sqltext"
)

var (
	today   = time.Date(2026, time.March, 31, 12, 0, 0, 0, time.UTC)
	session = Env{UTF8: true, DefaultTimeZone: true, RoundsFractions: true}
)

// parseRule reads "TYPE [ATTRIBUTE=VALUE]... [NODE:BETWEEN[/ROWLIMIT]]...".
// The rule is on line 1, and its shards on the lines after.
func parseRule(text string) conf.Rule {
	words := strings.Fields(text)
	types := map[string]conf.RuleType{"range": conf.RuleRange, "hash": conf.RuleHash, "date": conf.RuleDate}
	rule := conf.Rule{Pos: conf.Pos{File: "f", Line: 1}, Name: "r", Type: types[words[0]]}
	for _, word := range words[1:] {
		switch name, value, _ := strings.Cut(word, "="); name {
		case "format":
			rule.Format = value
		case "retain":
			rule.Retain = value
		case "maxLen":
			rule.MaxLen, _ = strconv.Atoi(value)
		default:
			shard := conf.Shard{Pos: conf.Pos{File: "f", Line: len(rule.Shards) + 2}}
			shard.Node, word, _ = strings.Cut(word, ":")
			shard.Between, shard.RowLimit, _ = strings.Cut(word, "/")
			rule.Shards = append(rule.Shards, shard)
		}
	}
	return rule
}

func mustCompile(t testing.TB, text string) *Rule {
	t.Helper()
	compiled, err := Compile([]conf.Rule{parseRule(text)}, today)
	if err != nil {
		t.Fatal(err)
	}
	return compiled["r"]
}

// parseColumn reads "TYPE [COLLATE NAME]".
func parseColumn(text string) Column {
	columnType, collation, _ := strings.Cut(text, " COLLATE ")
	return Column{Type: columnType, Collation: collation}
}

func mustPlace(t testing.TB, rule, column string, keyType conf.KeyType) *Placement {
	t.Helper()
	p, err := NewPlacement(mustCompile(t, rule), keyType, parseColumn(column))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

var unescaper = strings.NewReplacer(`''`, `'`, `\'`, `'`, `\\`, `\`, `\n`, "\n", `\r`, "\r", `\t`, "\t", `\0`, "\x00", `\Z`, "\x1a", `\b`, "\b")

// literal reads an SQL literal.
func literal(sql string) sqltext.Value {
	kind, text := sqltext.Integer, sql
	switch {
	case sql == "NULL":
		kind = sqltext.Null
	case sql[0] == '\'' || sql[0] == '"':
		kind, text = sqltext.String, unescaper.Replace(sql[1:len(sql)-1])
	case strings.HasPrefix(sql, "TIMESTAMP'"):
		kind, text = sqltext.Temporal, strings.Split(sql, "'")[1]
	case strings.HasPrefix(sql, "0x"):
		kind = sqltext.Unknown
	case strings.Contains(sql, "e"):
		kind = sqltext.Float
	case strings.Contains(sql, "."):
		kind = sqltext.Decimal
	}
	return sqltext.Value{Kind: kind, Text: []byte(text)}
}

var comparisons = map[string]Op{"=": Equal, "<": Less, "<=": LessOrEqual, ">": Greater, ">=": GreaterOrEqual}

// narrowed applies a comparison, BETWEEN or IN to SQL literals.
func narrowed(p *Placement, env Env, operator string, operands ...string) *Set {
	var values []sqltext.Value
	for _, operand := range operands {
		values = append(values, literal(operand))
	}
	set := new(Set)
	set.Reset(len(p.Rule().Parts()))
	switch operator {
	case "BETWEEN":
		p.NarrowBetween(values[0], values[1], env, set)
	case "IN":
		p.NarrowIn(values, env, set)
	default:
		p.Narrow(comparisons[operator], values[0], env, set)
	}
	return set
}

func suffixes(parts []Part) string {
	var names []string
	for _, part := range parts {
		names = append(names, part.Suffix)
	}
	return strings.Join(names, " ")
}
