package unique

import (
	"strconv"
	"strings"

	"myhub/internal/sqltext"
)

// The SQL here means the same under any session's settings.

func (k *Key) createSQL() string {
	var columns strings.Builder
	for i, column := range k.Columns {
		columns.WriteString(claimColumn(i) + " " + k.definition.Columns[column].TypeSQL() + " NOT NULL, ")
	}
	return "CREATE TABLE IF NOT EXISTS " + k.quoted() + " (" + columns.String() +
		"part VARBINARY(256) NOT NULL, turn BOOL NOT NULL DEFAULT 0, PRIMARY KEY (" + k.list(claimColumn) + ")) ENGINE=InnoDB ROW_FORMAT=DYNAMIC"
}

func (k *Key) list(item func(i int) string) string {
	items := make([]string, len(k.Columns))
	for i := range items {
		items[i] = item(i)
	}
	return strings.Join(items, ",")
}

func (k *Key) literals(v Value) string {
	return k.list(func(i int) string { return k.transfers[i].Literal(v[i]) })
}

// among is a test that the named columns have one of the values.
func (k *Key) among(name func(i int) string, values ...Value) string {
	tests := make([]string, len(values))
	for n, v := range values {
		if tests[n] = k.literals(v); len(k.Columns) > 1 {
			equal := make([]string, len(v))
			for i := range v {
				equal[i] = name(i) + "=" + k.transfers[i].Literal(v[i])
			}
			tests[n] = strings.Join(equal, " AND ")
		}
	}
	if len(k.Columns) == 1 {
		return name(0) + " IN (" + strings.Join(tests, ",") + ")"
	}
	return "(" + strings.Join(tests, " OR ") + ")"
}

// Matching is a test for the rows of a sub-table that have one of the values.
func (k *Key) Matching(values ...Value) string { return k.among(k.columnName, values...) }

func (k *Key) partName(part int) string {
	if part == Several {
		return "''"
	}
	return sqltext.QuoteBytes([]byte(k.table.Parts[part].Name))
}

func (k *Key) insertSQL(claims []Claim, onDuplicate string) string {
	var sql strings.Builder
	sql.WriteString("INSERT IGNORE INTO " + k.quoted() + " (" + k.list(claimColumn) + ",part) VALUES ")
	for i, claim := range claims {
		if i > 0 {
			sql.WriteByte(',')
		}
		sql.WriteString("(" + k.literals(claim.Value) + "," + k.partName(claim.Part) + ")")
	}
	return sql.String() + " ON DUPLICATE KEY UPDATE " + onDuplicate
}

// ClaimSQL adds the claims that nobody has, and locks the others as they are. Each of those counts
// as two affected rows, since its turn changes.
func (k *Key) ClaimSQL(claims ...Claim) string { return k.insertSQL(claims, "turn = NOT turn") }

// TakeSQL gives a value to a part, whoever had claimed it.
func (k *Key) TakeSQL(claim Claim) string {
	return k.insertSQL([]Claim{claim}, "part = "+k.partName(claim.Part))
}

// HolderSQL selects the name of the part that has claimed a value, for PartNamed.
func (k *Key) HolderSQL(v Value) string {
	return "SELECT part FROM " + k.quoted() + " WHERE " + k.among(claimColumn, v) + " LIMIT 1"
}

// ForeignSQL selects a row if any of the values is claimed by another part than the one given.
func (k *Key) ForeignSQL(claims []Claim) string {
	byPart := map[int][]Value{}
	for _, claim := range claims {
		byPart[claim.Part] = append(byPart[claim.Part], claim.Value)
	}
	var tests []string
	for part, values := range byPart {
		tests = append(tests, k.among(claimColumn, values...)+" AND part <> "+k.partName(part))
	}
	return "SELECT 1 FROM " + k.quoted() + " FORCE INDEX (PRIMARY) WHERE " + strings.Join(tests, " OR ") + " LIMIT 1 FOR UPDATE"
}

// searchSQL selects the numbers of those of the parts that have any of the values.
func (k *Key) searchSQL(parts []int, values []Value) string {
	test, selects := k.Matching(values...), make([]string, len(parts))
	for i, part := range parts {
		selects[i] = "(SELECT " + strconv.Itoa(part) + " FROM " + k.table.Parts[part].Quoted + " WHERE " + test + " LIMIT 1)"
	}
	return strings.Join(selects, " UNION ALL ")
}

// pageSQL selects the next values in order, after the given one unless that is nil.
func (k *Key) pageSQL(table string, name func(i int) string, also string, after Value) string {
	where := "TRUE"
	for i := range k.Columns {
		where += " AND " + name(i) + " IS NOT NULL"
	}
	if after != nil {
		where += " AND " + k.beyond(name, after)
	}
	return "SELECT " + k.list(func(i int) string { return k.transfers[i].ReadOf(name(i)) + " AS _myhub_" + strconv.Itoa(i) }) + also +
		" FROM " + table + " WHERE " + where + " ORDER BY " + k.list(name) + " LIMIT " + strconv.Itoa(pageRows)
}

// beyond is a test that the named columns sort after the value.
func (k *Key) beyond(name func(i int) string, v Value) string {
	var later []string
	same := ""
	for i := range v {
		later = append(later, same+name(i)+">"+k.transfers[i].Literal(v[i]))
		same += name(i) + "=" + k.transfers[i].Literal(v[i]) + " AND "
	}
	return "(" + strings.Join(later, " OR ") + ")"
}
