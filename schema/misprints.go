package schema

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/backend"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
)

// misprintedString is a default that is one string as an expression, with a character of four bytes
// as MySQL prints it there.
var misprintedString = regexp.MustCompile(`^\(_utf8mb4'[^']*\?{4}[^']*'\)$`)

// mendMisprints recovers what servers print wrongly in a definition: bytes and characters of four
// bytes, which become question marks, and all but six digits of a FLOAT.
func mendMisprints(conn *backend.Conn, quoted string, columns []Column) (err error) {
	for i := 0; err == nil && i < len(columns); i++ {
		c := &columns[i]
		switch class := c.Class(); {
		case (class == Enum || class == Set) && (strings.Contains(c.Type, "?") || c.isBinary()):
			err = c.withScratch(conn, quoted, c.askMembers)
		case class == Text && c.DefaultKind == Literal && conn.Server.Info().MariaDB && c.isUTF8() && strings.Contains(c.Default, "?"):
			err = c.withScratch(conn, quoted, c.askDefault)
		case class == Float && c.DefaultKind == Literal && c.Length() == 0 && c.Default != "0":
			err = c.askFloatDefault(conn, quoted)
		case (class == Text || class == LongText) && c.isUTF8() && c.DefaultKind == Expression && misprintedString.MatchString(c.Default):
			err = c.withScratch(conn, quoted, c.askDefault)
			if c.DefaultKind == Literal { // MySQL allows a TEXT no other kind
				c.Default, c.DefaultKind = "("+sqltext.QuoteString(c.Default)+")", Expression
			}
		}
	}
	return err
}

func (c *Column) isBinary() bool { return c.Collation == "" || c.Collation == "binary" }

// A scratchColumn is an empty temporary table with a copy of one column.
type scratchColumn struct {
	conn          *backend.Conn
	table, column string
}

func (c *Column) withScratch(conn *backend.Conn, quoted string, use func(scratchColumn) error) error {
	s := scratchColumn{conn, sqltext.QuoteName(scratchName()), sqltext.QuoteName(c.Name)}
	if database, _, qualified := strings.Cut(quoted, "`.`"); qualified {
		s.table = database + "`." + s.table
	}
	defer dropScratch(conn, "DROP TEMPORARY TABLE IF EXISTS "+s.table)
	if err := conn.Exec("CREATE TEMPORARY TABLE " + s.table + " SELECT " + s.column + " FROM " + quoted + " LIMIT 0"); err != nil {
		return err
	}
	return use(s)
}

// askDefault stores a row of defaults, since DEFAULT() would need a row to read.
func (c *Column) askDefault(s scratchColumn) error {
	if err := s.conn.Exec("DELETE FROM "+s.table, "INSERT INTO "+s.table+" () VALUES ()"); err != nil {
		return err
	}
	result, err := s.conn.Query("SELECT " + s.column + " FROM " + s.table)
	if err != nil || len(result.Rows) != 1 || result.Rows[0][0] == nil {
		return err
	}
	if c.Default, c.DefaultKind, c.mendedDefault = string(result.Rows[0][0]), Literal, true; !utf8.ValidString(c.Default) {
		c.Default, c.DefaultKind = sqltext.QuoteBytes([]byte(c.Default)), Expression
	}
	return nil
}

// askFloatDefault gives DEFAULT() a row from an outer join. A scratch table would have lost the digits.
// A NOT NULL column gives NULL in that row, so it is asked by JSON_TABLE, which is read before the join.
func (c *Column) askFloatDefault(conn *backend.Conn, quoted string) error {
	value, from := "DEFAULT(t."+sqltext.QuoteName(c.Name)+")*1e0", " FROM (SELECT 1) one LEFT JOIN "+quoted+" t ON 0"
	if !c.Nullable {
		value, from = "j.v", from+", JSON_TABLE(JSON_ARRAY("+value+"), '$[0]' COLUMNS (v DOUBLE PATH '$')) j"
	}
	result, err := conn.Query("SELECT " + value + from)
	if wire.Code(err) == mysql.ER_PARSE_ERROR { // an import's source may be MySQL 5.7
		return nil
	}
	if err != nil || len(result.Rows) != 1 || result.Rows[0][0] == nil {
		return err
	}
	stored, _ := strconv.ParseFloat(string(result.Rows[0][0]), 32)
	if printed, _ := strconv.ParseFloat(c.Default, 32); printed != stored {
		c.Default, c.mendedDefault = string(result.Rows[0][0]), true
	}
	return nil
}

// askMembers stores each member by its number, and reads it back.
func (c *Column) askMembers(s scratchColumn) error {
	var rows []string
	for i := range strings.Count(c.Type, ",") + 1 { // a number too many is stored as 0
		if c.Class() == Enum {
			rows = append(rows, fmt.Sprintf("(%d)", i+1))
		} else if i < 64 {
			rows = append(rows, fmt.Sprintf("(%d)", uint64(1)<<i))
		}
	}
	if err := s.conn.Exec("INSERT IGNORE INTO " + s.table + " (" + s.column + ") VALUES " + strings.Join(rows, ",")); err != nil {
		return err
	}
	result, err := s.conn.Query(fmt.Sprintf("SELECT %s FROM %s WHERE %[1]s+0 <> 0 ORDER BY CAST(%[1]s AS UNSIGNED)", s.column, s.table))
	if err != nil || !c.isBinary() && !slices.ContainsFunc(result.Rows, func(row []wire.Cell) bool { return hasWideCharacters(string(row[0])) }) {
		return err
	}
	members := make([]string, len(result.Rows))
	for i, row := range result.Rows {
		if members[i] = string(sqltext.AppendEscaped(nil, row[0])); c.isBinary() {
			members[i], c.Collation = sqltext.QuoteBytes(row[0]), "binary"
		}
	}
	if c.Type, c.mendedType = c.typeName()+"("+strings.Join(members, ",")+")", true; !c.hasValueDefault() {
		return nil
	}
	return c.askDefault(s)
}

// mendedText is the edits that put into a statement what its server misprinted of a column.
func (c *Column) mendedText(statement *createStatement, index int) (edits []sqltext.Edit) {
	if c.mendedType && index < len(statement.items) {
		from := statement.items[index].From + 1
		edits = append(edits, sqltext.Edit{Span: sqltext.Span{From: from, To: statement.Closing(from+1) + 1}, With: sqltext.Text(c.Type)})
	}
	if value, found := statement.defaultOf(index); found && c.hasValueDefault() && (c.mendedDefault || c.DefaultKind == Literal && hasWideCharacters(c.Default)) {
		text := c.Default
		if c.DefaultKind == Literal {
			text = c.QuotedDefault()
		}
		edits = append(edits, sqltext.Edit{Span: value, With: sqltext.Text(text)})
	}
	return edits
}

// hasWideCharacters reports characters that servers print as question marks in a definition.
func hasWideCharacters(text string) bool {
	return strings.ContainsFunc(text, func(r rune) bool { return utf8.RuneLen(r) == utf8.UTFMax })
}
