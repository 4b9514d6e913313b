package schema

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"myhub/internal/backend"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
)

// mendMisprints recovers the bytes and the characters of four bytes that servers print as question
// marks in a definition.
func mendMisprints(conn *backend.Conn, quoted string, columns []Column) (err error) {
	for i := 0; err == nil && i < len(columns); i++ {
		c := &columns[i]
		switch class := c.Class(); {
		case (class == Enum || class == Set) && (strings.Contains(c.Type, "?") || c.isBinary()):
			err = c.withScratch(conn, quoted, c.askMembers)
		case class == Text && c.DefaultKind == Literal && conn.Server.Info().MariaDB && c.isUTF8() && strings.Contains(c.Default, "?"):
			err = c.withScratch(conn, quoted, c.askDefault)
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
	if err != nil || len(result.Rows) != 1 {
		return err
	}
	if c.Default, c.DefaultKind = string(result.Rows[0][0]), Literal; !utf8.ValidString(c.Default) {
		c.Default, c.DefaultKind = sqltext.QuoteBytes([]byte(c.Default)), Expression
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
	if value, found := statement.defaultOf(index); found && c.hasValueDefault() && (c.mendedType || c.DefaultKind == Literal && hasWideCharacters(c.Default)) {
		text := c.Default
		if c.DefaultKind == Literal {
			text = sqltext.QuoteString(text)
		}
		edits = append(edits, sqltext.Edit{Span: value, With: sqltext.Text(text)})
	}
	return edits
}

// hasWideCharacters reports characters that servers print as question marks in a definition.
func hasWideCharacters(text string) bool {
	return strings.ContainsFunc(text, func(r rune) bool { return utf8.RuneLen(r) == utf8.UTFMax })
}
