package schema

import (
	"cmp"
	"context"
	"crypto/sha256"
	"regexp"
	"slices"
	"strings"
	"time"

	"myhub/internal/backend"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
)

// A reading is the definition of one physical table, without its rule.
type reading struct {
	definition *Definition
	server     *server
	quoted     string
	digest     digest
	// began keeps a slow reading from replacing one that was taken after later DDL.
	began time.Time
}

// A digest stands for the reply to SHOW CREATE TABLE, so that a change is seen in one cheap statement.
type digest [sha256.Size]byte

var counterOption = regexp.MustCompile(`(?m)^(\) ENGINE=\w+) AUTO_INCREMENT=\d+`)

// A creation is the reply to SHOW CREATE TABLE.
type creation struct {
	text string
	view bool
}

func (c creation) digest() digest {
	return sha256.Sum256([]byte(counterOption.ReplaceAllString(c.text, "$1")))
}

func showCreate(quotedTable string) string { return "SHOW CREATE TABLE " + quotedTable }

func creationFrom(result *backend.Result, err error) (creation, error) {
	if err != nil {
		return creation{}, err
	}
	if len(result.Rows) == 0 {
		return creation{}, wire.ErrMalformed
	}
	return creation{text: string(result.Rows[0][1]), view: len(result.Columns) > 2}, nil
}

func (s *server) readTable(ctx context.Context, quoted string) (*reading, error) {
	r, _, err := s.readWithText(ctx, quoted)
	return r, err
}

func (s *server) readWithText(ctx context.Context, quoted string) (r *reading, created creation, err error) {
	r = &reading{server: s, quoted: quoted, began: time.Now()}
	err = s.read(ctx, func(conn *backend.Conn) error {
		r.definition, created, err = readDefinition(conn, quoted)
		return err
	})
	r.digest = created.digest()
	return r, created, err
}

// readDefinition reads the text first. If DDL slips in between, the digest is the stale part, and the table is read again.
func readDefinition(conn *backend.Conn, quoted string) (*Definition, creation, error) {
	created, err := creationFrom(conn.Query(showCreate(quoted)))
	if err != nil {
		return nil, created, err
	}
	d := &Definition{View: created.view, Key: -1}
	if d.Columns, err = readColumns(conn, quoted, func() (creation, error) { return created, nil }); err != nil {
		return nil, created, err
	}
	d.AutoIncrement = slices.IndexFunc(d.Columns, func(c Column) bool { return c.AutoIncrement })
	markGenerating(created.text, d.Columns)
	if !d.View {
		err = cmp.Or(mendMisprints(conn, quoted, d.Columns), d.readIndexes(conn, quoted))
	}
	return d, created, err
}

// markGenerating relies on a server's printing each column on a line, with names quoted.
func markGenerating(text string, columns []Column) {
	for line := range strings.Lines(text) {
		_, expression, generated := strings.Cut(line, " GENERATED ALWAYS AS (")
		for i := 0; generated && i < len(columns); i++ {
			columns[i].Generates = columns[i].Generates || strings.Contains(expression, sqltext.QuoteName(columns[i].Name))
		}
	}
}

// ReadTemporary is the definition of a temporary table on a connection under OwnSettings. It is nil
// if the name means no table there, or a lasting one.
func ReadTemporary(conn *backend.Conn, quotedTable string) (*Definition, error) {
	definition, created, err := readDefinition(conn, quotedTable)
	if isAbsent(err) || created.text != "" && !strings.HasPrefix(created.text, "CREATE TEMPORARY") {
		return nil, nil
	}
	return definition, err
}

// ReadColumns also serves for temporary tables. Names and defaults arrive in the connection's
// character_set_results, and a TIMESTAMP's default in its time zone.
func ReadColumns(conn *backend.Conn, quotedTable string) ([]Column, error) {
	return readColumns(conn, quotedTable, func() (creation, error) { return creationFrom(conn.Query(showCreate(quotedTable))) })
}

func readColumns(conn *backend.Conn, quoted string, readCreation func() (creation, error)) ([]Column, error) {
	result, err := conn.Query("SHOW FULL COLUMNS FROM " + quoted)
	if err != nil {
		return nil, err
	}
	columns := make([]Column, len(result.Rows))
	for i, row := range result.Rows {
		columns[i] = columnFrom(row)
	}
	if !slices.ContainsFunc(columns, func(c Column) bool { return c.hasValueDefault() || c.Type == "longtext" }) {
		return columns, nil
	}
	created, err := readCreation()
	if err != nil || created.view {
		return columns, err
	}
	readDefaults(created.text, ownDialect(conn.Server.Info()), columns)
	for i := range columns {
		columns[i].HoldsJSON = strings.Contains(created.text, " CHECK (json_valid("+sqltext.QuoteName(columns[i].Name)+"))")
	}
	return columns, nil
}

func columnFrom(row []wire.Cell) Column {
	const field, fieldType, collation, null, defaultValue, extraField = 0, 1, 2, 3, 5, 6
	extra := strings.ToUpper(string(row[extraField]))
	c := Column{
		Name: string(row[field]), Type: string(row[fieldType]), Collation: string(row[collation]),
		Nullable:      string(row[null]) == "YES",
		Generated:     strings.Contains(extra, "VIRTUAL GENERATED") || strings.Contains(extra, "STORED GENERATED"),
		Invisible:     strings.Contains(extra, "INVISIBLE"),
		AutoIncrement: strings.Contains(extra, "AUTO_INCREMENT"),
		OnUpdate:      strings.Contains(extra, "ON UPDATE"),
	}
	switch {
	case row[defaultValue] != nil:
		c.Default, c.DefaultKind = string(row[defaultValue]), Literal
		if strings.Contains(extra, "DEFAULT_GENERATED") {
			c.DefaultKind = Expression
		}
	case c.Nullable && !c.Generated:
		c.DefaultKind = Null
	}
	return c
}

func (d *Definition) readIndexes(conn *backend.Conn, quoted string) error {
	result, err := conn.Query("SHOW INDEX FROM " + quoted)
	if err != nil {
		return err
	}
	const nonUnique, keyName, columnName, subPart, indexType = 1, 2, 4, 7, 10
	for _, row := range result.Rows {
		name := string(row[keyName])
		if len(d.Indexes) == 0 || d.Indexes[len(d.Indexes)-1].Name != name {
			d.Indexes = append(d.Indexes, Index{
				Name: name, Unique: string(row[nonUnique]) == "0", Primary: name == "PRIMARY", Plain: string(row[indexType]) == "BTREE",
			})
		}
		index := &d.Indexes[len(d.Indexes)-1]
		prefix := wire.Number[int](row[subPart])
		index.Parts = append(index.Parts, IndexPart{Column: d.Column(string(row[columnName])), Prefix: prefix})
	}
	return nil
}
