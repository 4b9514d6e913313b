package unique

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/conf"
	"myhub/internal/backend"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
	"myhub/schema"
)

// suspectsPerBatch keeps ProbeSQL cheap, whose cost grows with the square of its values.
const suspectsPerBatch = 200

// Auditable lists the unique keys on whole, stored columns, local ones too, without touching a server.
// The error is the one that writes get if some other key would need claims.
func Auditable(table *schema.Table, d *schema.Definition) (keys []*Key, err error) {
	for _, index := range d.Indexes {
		k := &Key{Name: index.Name, Node: table.Keeper(), table: table, definition: d}
		k.Local = table.Rule != nil && d.Placement.GroupsEqualValues() && slices.Contains(index.Parts, schema.IndexPart{Column: d.Key})
		if index.Unique && k.describe(index) {
			keys = append(keys, k)
		}
	}
	_, err = keysOf(table, d)
	return keys, err
}

// A Listing is a table that has a key's columns, with something to say of each value.
type Listing struct {
	Node   *backend.Node
	quoted string
	index  string
	column func(i int) string
	tag    string
}

// In is a physical table as a listing. Tag is an expression over its columns.
func (k *Key) In(part schema.Part, tag string) Listing {
	return Listing{part.Node, part.Quoted, k.Name, k.columnName, tag}
}

// Claims lists the holder of each value. It is nil unless every row should have a claim by now.
func (k *Key) Claims(ctx context.Context) (*Listing, error) {
	rows, err := query(ctx, k.Node, "SELECT 1 FROM "+k.Node.Table(listTable)+" WHERE filled = 1 AND claims = "+sqltext.QuoteBytes([]byte(k.claims)))
	if wire.Code(err) == mysql.ER_NO_SUCH_TABLE {
		return nil, nil
	} else if err != nil || len(rows) == 0 {
		return nil, err
	}
	return &Listing{k.Node, k.quoted(), "PRIMARY", claimColumn, "part"}, nil
}

// RestateSQL makes the claims true, whatever other parts may hold: a value that was claimed by
// none of the former holders is left to several.
func (k *Key) RestateSQL(values []Value, part int, former ...int) string {
	claims, holders := make([]Claim, len(values)), k.partName(part)
	for i, v := range values {
		claims[i] = Claim{v, part}
	}
	for _, other := range former {
		holders += "," + k.partName(other)
	}
	return k.insertSQL(claims, "part = IF(part IN ("+holders+"), "+k.partName(part)+", '')")
}

// Page reads the values that follow one, or the first ones. Each has its tag as a further cell.
func (k *Key) Page(ctx context.Context, l Listing, after Value) (rows [][]wire.Cell, more bool, err error) {
	rows, err = query(ctx, l.Node, k.pageSQL(l.indexed(), l.column, ", "+l.tag, after))
	return rows, len(rows) == pageRows, err
}

func (l Listing) indexed() string {
	return l.quoted + " FORCE INDEX (" + sqltext.QuoteName(l.index) + ")"
}

// ProbeSQL selects, for each of the values that a listing has, its index among them and its tag.
// A server does the matching, since equal values may be spelled differently.
func (k *Key) ProbeSQL(l Listing, values []Value) string {
	var sql strings.Builder
	sql.WriteString("SELECT CASE")
	for i, v := range values {
		fmt.Fprintf(&sql, " WHEN %s THEN %d", k.among(l.column, v), i)
	}
	return sql.String() + " END, " + l.tag + " FROM " + l.indexed() + " WHERE " + k.among(l.column, values...)
}

// A Merge goes through several listings in the key's order, without locks. Only a server can
// compare the values, so a temporary table holds the current page of each.
type Merge struct {
	*Key
	Conn     *backend.Conn
	Listings []Listing
	// Suspect is a test of one value's entries, in aggregates of listing (a number) and tag.
	Suspect string
	// Found takes suspects, and the numbers of the listings that had any of them.
	Found func(values []Value, listings []int) error
	// Read is told of each page's size.
	Read func(listing, rows int)

	window string
	// reached has the last value that was read from each listing.
	reached []Value
	// settled is the value up to which all entries have been judged.
	settled Value
}

// Run needs memory, and space on the server, for one page of each listing.
func (m *Merge) Run(ctx context.Context) error {
	m.window, m.reached = m.Node.Table(conf.ReservedPrefix+"window"), make([]Value, len(m.Listings))
	columns := m.list(func(i int) string {
		return claimColumn(i) + " " + m.definition.Columns[m.Columns[i]].TypeSQL() + " NULL"
	})
	if err := m.Conn.Meet(backend.Need{Settings: schema.LoadSettings.With("group_concat_max_len", "65536")}); err != nil {
		return err
	}
	err := m.Conn.Exec("DROP TEMPORARY TABLE IF EXISTS "+m.window,
		"CREATE TEMPORARY TABLE "+m.window+" (n BIGINT AUTO_INCREMENT PRIMARY KEY, "+columns+
			", tag VARBINARY(256), listing INT, ends_page BOOL, KEY value ("+m.list(claimColumn)+")) ENGINE=InnoDB ROW_FORMAT=DYNAMIC")
	for i := 0; i < len(m.Listings) && err == nil; i++ {
		err = m.load(ctx, i)
	}
	for more := true; more && err == nil; {
		more, err = m.advance(ctx)
	}
	return err
}

func (m *Merge) load(ctx context.Context, listing int) error {
	rows, more, err := m.Page(ctx, m.Listings[listing], m.reached[listing])
	if err != nil || len(rows) == 0 {
		return err
	}
	m.Read(listing, len(rows))
	width := len(m.Columns)
	m.reached[listing] = rows[len(rows)-1][:width]
	sql := []byte("INSERT INTO " + m.window + " VALUES ")
	for n, row := range rows {
		sql = append(sql, "(NULL,"...)
		for i := range width {
			sql = append(m.transfers[i].AppendValue(sql, row[i]), ',')
		}
		sql = fmt.Appendf(sqltext.AppendEscaped(sql, row[width]), ",%d,%t),", listing, more && n == len(rows)-1)
	}
	return m.Conn.Exec(string(sql[:len(sql)-1]))
}

// advance judges the values up to the earliest end of a page, of which no listing can have more.
func (m *Merge) advance(ctx context.Context) (more bool, err error) {
	ends, err := m.Conn.Query("SELECT listing" + m.between(m.settled, nil) + " AND ends_page ORDER BY " + m.list(claimColumn) + " LIMIT 1")
	if err != nil {
		return false, err
	}
	if len(ends.Rows) == 0 {
		return false, m.judge(nil)
	}
	end := m.reached[wire.Number[int](ends.Rows[0][0])]
	if err := m.judge(end); err != nil {
		return false, err
	}
	if ends, err = m.Conn.Query("SELECT listing" + m.between(m.settled, end) + " AND ends_page"); err != nil {
		return false, err
	} else if len(ends.Rows) == 0 {
		return false, fmt.Errorf("the server does not find the value %q of key %s, which it has just stored", end.Text(), m.Name)
	}
	err = m.Conn.Exec("DELETE " + m.window + m.between(m.settled, end))
	for _, row := range ends.Rows {
		if err == nil {
			err = m.load(ctx, wire.Number[int](row[0]))
		}
	}
	m.settled = end
	return true, err
}

// between is the entries after one value and up to another. Either may be nil.
func (m *Merge) between(after, end Value) string {
	sql := " FROM " + m.window + " FORCE INDEX (value) WHERE TRUE"
	if after != nil {
		sql += " AND " + m.beyond(claimColumn, after)
	}
	if end != nil {
		sql += " AND NOT " + m.beyond(claimColumn, end)
	}
	return sql
}

func (m *Merge) judge(end Value) error {
	width, reads := len(m.Columns), m.list(func(i int) string { return m.transfers[i].ReadOf(claimColumn(i)) + " AS _myhub_" + strconv.Itoa(i) })
	for after := m.settled; ; {
		result, err := m.Conn.Query(fmt.Sprintf("SELECT %s, GROUP_CONCAT(listing)%s GROUP BY %s HAVING %s ORDER BY %[3]s LIMIT %[5]d",
			reads, m.between(after, end), m.list(claimColumn), m.Suspect, suspectsPerBatch))
		if err != nil || len(result.Rows) == 0 {
			return err
		}
		var values []Value
		var listings []int
		for _, row := range result.Rows {
			values, after = append(values, row[:width]), row[:width]
			for listing := range strings.SplitSeq(string(row[width]), ",") {
				listings = append(listings, wire.Number[int]([]byte(listing)))
			}
		}
		slices.Sort(listings)
		if err := m.Found(values, slices.Compact(listings)); err != nil || len(values) < suspectsPerBatch {
			return err
		}
	}
}
