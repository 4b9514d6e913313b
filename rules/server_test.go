package rules

import (
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"

	"myhub/internal/sandbox"
	"myhub/internal/sandbox/sandboxtest"
	"myhub/internal/sqltext"
)

var predicatesPerCase = flag.Int("predicates", 150, "how many predicates TestAgainstServers tries on each column")

// TestAgainstServers stores awkward literals in real columns. Stored must predict what is stored
// whenever it claims to, and Narrow must keep the part of every row that a predicate matches.
func TestAgainstServers(t *testing.T) {
	t.Setenv("TZ", serverZone)
	sandboxtest.Each(t, func(t *testing.T, flavor sandbox.Flavor) {
		db := sandboxtest.Open(t, sandboxtest.Start(t, flavor), "placement")
		db.SetMaxOpenConns(1) // keeps the session's settings and its temporary table
		for i, c := range serverCases(flavor) {
			t.Run(fmt.Sprint(c.rule[:4], " ", c.column, " ", c.keyType), func(t *testing.T) {
				k := keyTable{T: t, serverCase: c, db: db, random: rand.New(rand.NewPCG(3, uint64(i)))}
				k.placement = mustPlace(t, c.rule, c.column, c.keyType)
				k.env = Env{UTF8: true, DefaultTimeZone: true, MariaDB: flavor == sandbox.MariaDB, RoundsFractions: flavor == sandbox.MySQL}
				k.check()
			})
		}
	})
}

type keyTable struct {
	*testing.T
	serverCase
	db        *sql.DB
	random    *rand.Rand
	placement *Placement
	env       Env
	keys      map[int]Key // by row number
	lastRow   int
}

func (k *keyTable) check() {
	k.exec("SET sql_mode = '', time_zone = DEFAULT")
	k.exec("DROP TEMPORARY TABLE IF EXISTS t")
	k.exec("CREATE TEMPORARY TABLE t (n INT PRIMARY KEY, k " + k.column + " NULL, KEY by_key (k))")
	k.checkStored()
	if strings.Contains(k.column, "time") {
		k.exec("SET sql_mode = '" + map[bool]string{true: "TIME_ROUND_FRACTIONAL", false: "TIME_TRUNCATE_FRACTIONAL"}[k.env.MariaDB] + "'")
		k.env.RoundsFractions = !k.env.RoundsFractions
		k.checkStored()
	}
	k.checkNarrow()
	k.checkWeights()
	k.checkEqualValuesShareKeys()

	before := k.keys
	k.exec("SET time_zone = '+13:00', sql_mode = 'PAD_CHAR_TO_FULL_LENGTH', character_set_results = utf16, character_set_connection = utf16")
	k.readKeys()
	k.exec("SET NAMES utf8mb4, sql_mode = DEFAULT")
	for n, key := range k.keys {
		if key != before[n] {
			k.Errorf("other session settings change the key %v to %v", before[n], key)
		}
	}
	k.env.DefaultTimeZone, k.env.RoundsFractions = false, !k.env.MariaDB
	k.checkNarrow()
}

func (k *keyTable) exec(query string) {
	k.Helper()
	if _, err := k.db.ExecContext(k.Context(), query); err != nil {
		k.Fatalf("%s: %v", query, err)
	}
}

// query returns the second column by the first, or false if the server refuses an operand.
func (k *keyTable) query(query string, args ...any) (map[int][]byte, bool) {
	k.Helper()
	values, err := k.scan(query, args)
	const syntaxError = 1064
	if refusal, ok := errors.AsType[*mysql.MySQLError](err); err != nil && (!ok || refusal.Number == syntaxError) {
		k.Fatalf("%s %v: %v", query, args, err)
	}
	return values, err == nil
}

func (k *keyTable) scan(query string, args []any) (map[int][]byte, error) {
	rows, err := k.db.QueryContext(k.Context(), query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	values := map[int][]byte{}
	for rows.Next() {
		var n int
		var value []byte
		if err := rows.Scan(&n, &value); err != nil {
			return nil, err
		}
		values[n] = value
	}
	return values, rows.Err()
}

func (k *keyTable) readKeys() {
	values, err := k.scan("SELECT CAST(CONVERT(n USING ascii) AS BINARY), "+k.placement.StoredSQL("k")+" FROM t", nil)
	if err != nil || len(values) == 0 {
		k.Fatalf("%d keys: %v", len(values), err)
	}
	k.keys = map[int]Key{}
	for n, text := range values {
		var ok bool
		if k.keys[n], ok = k.placement.FromStored(text); !ok {
			k.Fatalf("FromStored cannot read %q", text)
		}
	}
}

// bind turns the literals that the driver can send unchanged into parameters.
func bind(literals ...string) (operands []string, args []any) {
	for _, sql := range literals {
		if arg := parameter(literal(sql)); arg != nil {
			sql, args = "?", append(args, arg)
		}
		operands = append(operands, sql)
	}
	return operands, args
}

func parameter(v sqltext.Value) any {
	text := string(v.Text)
	if v.Kind == sqltext.String {
		return text
	}
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return n
	}
	if n, err := strconv.ParseUint(text, 10, 64); err == nil {
		return n
	}
	if n, err := strconv.ParseFloat(text, 64); err == nil && v.Kind == sqltext.Float {
		return n
	}
	return nil
}

func (k *keyTable) checkStored() {
	written := map[int]string{}
	insert := func(value, operand string, args ...any) {
		k.lastRow++
		if _, stored := k.query(fmt.Sprintf("INSERT IGNORE INTO t VALUES (%d, %s)", k.lastRow, operand), args...); stored {
			written[k.lastRow] = value
		}
	}
	for _, value := range k.literals {
		operands, args := bind(value)
		insert(value, value)
		insert(value, operands[0], args...)
	}
	k.readKeys()
	for n, value := range written {
		if key, exact := k.placement.Stored(literal(value), k.env); exact && key != k.keys[n] {
			k.Errorf("row %d: %s is stored as %v, not %v", n, value, k.keys[n], key)
		}
	}
}

func (k *keyTable) checkNarrow() {
	operators := []string{"=", "=", "<", "<=", ">", ">=", "BETWEEN", "BETWEEN", "IN", "IN"}
	pick := func(from []string) string { return from[k.random.IntN(len(from))] }
	for range *predicatesPerCase {
		operator, literals := pick(operators), []string{pick(k.literals), pick(k.literals)}
		form := map[string]string{"BETWEEN": "%s AND %s", "IN": "(%s, %s)"}[operator]
		if form == "" {
			form, literals = "%[1]s", literals[:1]
		}
		kept := narrowed(k.placement, k.env, operator, literals...)
		if kept.Count() == len(k.placement.Rule().Parts()) {
			continue
		}
		operands, args := literals, []any(nil)
		if k.random.IntN(2) == 0 {
			operands, args = bind(literals...)
		}
		query := "SELECT n, k FROM t " + pick([]string{"FORCE", "IGNORE"}) + " INDEX (by_key) WHERE k " + operator + " " +
			fmt.Sprintf(form, operands[0], operands[len(operands)-1])
		matches, _ := k.query(query, args...)
		for n, value := range matches {
			if part, ok := k.placement.Locate(k.keys[n]); ok && !kept.Has(part) {
				k.Errorf("%s %#v matches %q, whose part was pruned", query, args, value)
				break
			}
		}
	}
}

func (k *keyTable) checkWeights() {
	for _, value := range k.literals {
		weight, ok := k.placement.WeightSQL(value)
		if !ok || literal(value).Kind != sqltext.String {
			continue
		}
		matches, answered := k.query("SELECT n, " + weight + " FROM t WHERE k = " + value)
		if value == "'a'" && (!answered || len(matches) == 0) {
			k.Errorf("%s finds no row", weight)
		}
		for n, text := range matches {
			if key, _ := k.placement.FromStored(text); key != k.keys[n] {
				k.Errorf("%s weighs %x, and matches row %d, which has another key", value, text, n)
			}
		}
	}
}

func (k *keyTable) checkEqualValuesShareKeys() {
	if !k.placement.GroupsEqualValues() {
		return
	}
	groups, err := k.scan("SELECT MIN(n), GROUP_CONCAT(n) FROM t GROUP BY k", nil)
	if err != nil {
		k.Fatal(err)
	}
	for _, members := range groups {
		parts := map[int]bool{}
		for member := range strings.SplitSeq(string(members), ",") {
			n, _ := strconv.Atoi(member)
			if part, ok := k.placement.Locate(k.keys[n]); ok {
				parts[part] = true
			}
		}
		if len(parts) > 1 {
			k.Errorf("rows %s are equal, but lie in %d parts", members, len(parts))
		}
	}
}
