// Package querygen makes random queries, and the tables that they read, for comparison with one
// server. Each query has one right answer, apart from the choice among strings that compare equal.
package querygen

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// A kind is a type together with the values that the tables hold of it.
type kind struct {
	sqlType string
	values  []string
	// loose kinds have values that compare equal and still differ.
	loose bool
}

func values(list string) []string { return strings.Split(list, "|") }

// Doubles are multiples of a quarter, so that their sums do not depend on the order of the rows.
var (
	integer  = &kind{sqlType: "INT", values: values("0|1|2|3|4|5|7|11|-1|-6")}
	decimal  = &kind{sqlType: "DECIMAL(12,3)", values: values("0.000|0.001|1.500|-1.500|2.000|19.990|-0.333|999999999.999|7.125")}
	double   = &kind{sqlType: "DOUBLE", values: values("0e0|0.25e0|-0.5e0|1e0|3e0|1024.75e0|-1e6")}
	text     = &kind{"VARCHAR(20) COLLATE utf8mb4_general_ci", values("'ant'|'Ant'|'ant '|'bee'|'BÉE'|'cat'|''|'dog'|'Zebra'|'it''s'|'a\\tb'|'a b'|'a'"), true}
	moment   = &kind{sqlType: "DATETIME(3)", values: values("'2024-01-01 00:00:00'|'2024-01-31 23:59:59.999'|'2024-02-29 12:00:00.5'|'2024-03-10 08:15:00'|'2024-04-30 01:02:03'")}
	single   = &kind{sqlType: "FLOAT", values: values("0.1|0.5|-2.7|16777216|1.2345678|1.2345679")}
	huge     = &kind{sqlType: "BIGINT UNSIGNED", values: values("0|5|9223372036854775807|9223372036854775808|18446744073709551615")}
	day      = &kind{sqlType: "DATE", values: values("'1000-01-01'|'1969-12-31'|'2024-01-01'|'2024-02-29'|'9999-12-31'")}
	instant  = &kind{sqlType: "TIMESTAMP(2)", values: values("'1971-01-01 00:00:00'|'2024-01-01 00:00:00.25'|'2024-01-01 00:00:00'|'2037-06-01 10:00:00'")}
	lapse    = &kind{sqlType: "TIME(1)", values: values("'-100:00:00'|'-00:00:00.5'|'00:00:00'|'09:30:00'|'23:59:59.9'|'800:00:00'")}
	year     = &kind{sqlType: "YEAR", values: values("1901|1999|2024|2155")}
	choice   = &kind{sqlType: "ENUM('small','big','huge','average')", values: values("'small'|'big'|'huge'|'average'")}
	choices  = &kind{sqlType: "SET('x','b','m')", values: values("''|'x'|'b'|'x,m'|'b,m'")}
	bits     = &kind{sqlType: "BIT(10)", values: values("0|1|49|255|256|1023")}
	raw      = &kind{sqlType: "VARBINARY(8)", values: values("X''|X'00'|X'0000'|X'61'|X'6120'|X'41'|X'FF5C27'")}
	exact    = &kind{"VARCHAR(10) COLLATE utf8mb4_bin", values("'a'|'A'|'a '|'B'|'é'|'😀'|''"), true}
	unicode  = &kind{"CHAR(10) COLLATE utf8mb4_unicode_ci", values("'bee'|'Bée'|'_x'|'1'|'Zoo'|'zoo'|'Ω'"), true}
	western  = &kind{"VARCHAR(10) COLLATE latin1_swedish_ci", values("'a'|'A'|'å'|'z'|'é'|'E'|'ö'"), true}
	standard = &kind{"VARCHAR(10)", values("'ab'|'AB'|'ab '|'a-b'|'é'|'f'|''"), true}
	prose    = &kind{"TEXT COLLATE utf8mb4_general_ci", values("'one'|'ONE'|'two'|'three'|''"), true}
)

type column struct {
	name string
	kind *kind
}

// A Table is one of those that the queries read.
type Table struct {
	Name string
	// Placement is its attributes in myhub.xml, or "" for an unsharded table. The rules are in Rules.
	Placement string

	key     string // the column that may not be NULL, beside id
	indexes string
	rows    int
	own     []column
}

// Rules has a %[1]s and a %[2]s for node databases on two servers.
const Rules = `
<rule name="hashed" ruleType="hash" maxLen="4"><shard nodeDataBase="%[1]s" between="0-2"/><shard nodeDataBase="%[2]s" between="2-4"/></rule>
<rule name="ranged" ruleType="range"><shard nodeDataBase="%[2]s" rowLimit="10" between="0-2"/><shard nodeDataBase="%[1]s" rowLimit="10" between="2-4"/></rule>
<rule name="monthly" ruleType="date" format="ym"><shard nodeDataBase="%[1]s" between="202401-202403"/><shard nodeDataBase="%[2]s" between="202403-202405"/></rule>`

// Tables all have the columns id, k, n and s, by which they are joined.
var Tables = []*Table{
	{"people", `rule="hashed" ruleKey="id"`, "id", ", PRIMARY KEY (id)", 20, []column{{"size", choice}, {"born", day}, {"score", double}, {"code", exact}, {"marks", choices}}},
	{"sales", `rule="hashed" ruleKey="k"`, "k", ", PRIMARY KEY (k, id)", 36, []column{{"price", decimal}, {"sold", moment}, {"ratio", single}, {"remark", prose}, {"serial_no", huge}}},
	{"moves", `rule="ranged" ruleKey="id"`, "id", ", PRIMARY KEY (id), KEY (k)", 25, []column{{"took", lapse}, {"mask", bits}, {"digest", raw}, {"made", year}, {"town", western}}},
	{"visits", `rule="monthly" ruleKey="began"`, "began", "", 18, []column{{"began", moment}, {"seen", instant}, {"word", unicode}, {"fee", decimal}}},
	{"tags", `rule="hashed" ruleKey="s" keyType="collated"`, "s", ", KEY (s)", 15, []column{{"title", standard}}},
	{"labels", `rule="hashed" ruleKey="s" keyType="string"`, "s", "", 15, []column{{"weight", double}}},
	{"kinds", `global="true"`, "id", ", PRIMARY KEY (id)", 8, []column{{"rate", decimal}}},
	{"memos", "", "id", ", PRIMARY KEY (id)", 10, []column{{"due", day}}},
}

func (t *Table) columns() []column {
	return append([]column{{"id", integer}, {"k", integer}, {"n", integer}, {"s", text}}, t.own...)
}

func (t *Table) required(c column) bool { return c.name == "id" || c.name == t.key }

// Create is the table's CREATE TABLE.
func (t *Table) Create() string {
	var lines []string
	for _, c := range t.columns() {
		null := " NULL"
		if t.required(c) {
			null = " NOT NULL"
		}
		lines = append(lines, c.name+" "+c.kind.sqlType+null)
	}
	return fmt.Sprintf("CREATE TABLE %s (%s%s) DEFAULT CHARSET=utf8mb4", t.Name, strings.Join(lines, ", "), t.indexes)
}

// Insert is the statement that fills the table, always with the same rows.
func (t *Table) Insert() string {
	random := rand.New(rand.NewPCG(uint64(t.rows), uint64(t.Name[0])))
	rows := make([]string, t.rows)
	for id := range rows {
		var cells []string
		for _, c := range t.columns() {
			cell := c.kind.values[random.IntN(len(c.kind.values))]
			switch {
			case c.name == "id":
				cell = fmt.Sprint(id)
			case !t.required(c) && random.IntN(6) == 0:
				cell = "NULL"
			case c.name == "k":
				cell = fmt.Sprint(random.IntN(24))
			}
			cells = append(cells, cell)
		}
		rows[id] = "(" + strings.Join(cells, ",") + ")"
	}
	return "INSERT INTO " + t.Name + " VALUES " + strings.Join(rows, ",")
}
