package move

import (
	"encoding/binary"
	"errors"
	"strings"

	"github.com/go-mysql-org/go-mysql/replication"

	"myhub/internal/sqltext"
	"myhub/schema"
)

var errTruncated = errors.New("the source was truncated")

// A statement is one that the binlog has as text.
type statement struct {
	*sqltext.Source
	feed     *feed
	database string
}

// judge returns why a statement halts the feed, or nil if it cannot have changed a source.
func (f *feed) judge(q *replication.QueryEvent) error {
	var scanned sqltext.Statement
	if _, err := scanned.Scan(q.Query, sqltext.Dialect{Version: f.info.Version, MariaDB: f.info.MariaDB, Mode: modeOf(q)}); err != nil {
		return f.judgeText(string(q.Query))
	}
	s := statement{Source: scanned.Tokenize(), feed: f, database: string(q.Schema)}
	if s.Is(0, "SET") && s.Is(1, "STATEMENT") {
		s.Source = s.Part(sqltext.Span{From: min(s.FindKeyword(s.All(), "FOR")+1, s.All().To), To: s.All().To})
	}
	return s.judge(scanned.Redacted())
}

// judgeText is for a statement that cannot be read.
func (f *feed) judgeText(text string) error {
	text = strings.ToLower(text)
	for name := range f.tables {
		if strings.Contains(text, strings.ToLower(name.table)) {
			return f.errTextual("a statement that names " + name.table)
		}
	}
	return nil
}

func (f *feed) errTextual(what string) error {
	return stalef("host %q has logged %s as text, so the rows that it changed are not known. "+
		"Sessions keep the binlog_format that they began with: set it to ROW, and have them connect again", f.server.Name, what)
}

// modeOf reads sql_mode, which follows the flags at the start of the event's variables.
func modeOf(q *replication.QueryEvent) (mode sqltext.Mode) {
	const flagsSize, modeCode, ansiQuotes, noBackslashEscapes = 5, 1, 1 << 2, 1 << 20
	if v := q.StatusVars; len(v) >= flagsSize+9 && v[0] == 0 && v[flagsSize] == modeCode {
		bits := binary.LittleEndian.Uint64(v[flagsSize+1:])
		if bits&ansiQuotes != 0 {
			mode |= sqltext.ANSIQuotes
		}
		if bits&noBackslashEscapes != 0 {
			mode |= sqltext.NoBackslashEscapes
		}
	}
	return mode
}

func (s statement) judge(text string) error {
	kind := 1
	for s.Is(kind, "OR", "REPLACE", "ONLINE", "IGNORE", "UNIQUE", "FULLTEXT", "SPATIAL") {
		kind++
	}
	replaces := s.Is(0, "DROP") || s.Is(0, "CREATE") && s.Is(2, "REPLACE")
	object := s.skipCondition(kind + 1)
	altered := stalef("the source was altered, by: %s. Make the same change to the target if it needs one", text)
	switch {
	case s.Is(0, "INSERT", "REPLACE", "UPDATE", "DELETE", "LOAD", "SELECT", "DO", "CALL", "WITH", "("), s.Is(0, "ANALYZE") && !s.Is(1, "TABLE", "TABLES"):
		if s.feed.indirect || s.anyToken(s.isWatched) {
			return s.feed.errTextual(`"` + text + `"`)
		}
	case s.Is(0, "TRUNCATE"):
		if s.isSource(1) || s.IsKeyword(1, "TABLE") && s.isSource(2) {
			return errTruncated
		}
	case s.Is(kind, "DATABASE", "SCHEMA"):
		for name := range s.feed.tables {
			if replaces && name.database == foldName(s.feed.info, s.Name(object)) {
				return gonef("the source's database was dropped, by: %s", text)
			}
		}
	case s.Is(kind, "INDEX"):
		if s.isSource(s.FindKeyword(s.All(), "ON") + 1) {
			return altered
		}
	case !s.Is(kind, "TABLE", "TABLES"):
		// A trigger, routine or view lets a statement change a table that it does not name.
		s.feed.indirect = s.feed.indirect || s.Is(0, "CREATE", "ALTER") && !s.Is(kind, "TEMPORARY") && s.anyToken(s.mentionsSource)
	case s.Is(0, "RENAME"):
		// The RENAME by which a reshard stops writes is undone, or ends the move.
		isFence := s.anyToken(func(i int) bool { return s.IsName(i) && strings.HasPrefix(s.Name(i), schema.RetiredPrefix) })
		if !isFence && s.anyToken(s.isSource) {
			return gonef("the source was renamed, by: %s", text)
		}
	case replaces:
		if s.isSource(object) || s.Is(0, "DROP") && s.anyToken(s.isSource) {
			return gonef("the source was dropped, by: %s", text)
		}
	case s.Is(0, "ALTER"):
		renames := s.anyToken(func(i int) bool { return s.IsKeyword(i, "RENAME") && !s.Is(i+1, "COLUMN", "INDEX", "KEY") })
		if renames && s.isSource(object) {
			return gonef("the source was renamed, by: %s", text)
		}
		// A partition can be exchanged with a second table.
		if s.isWatched(object) || s.anyToken(func(i int) bool { return s.IsKeyword(i, "TABLE") && s.isSource(i+1) }) {
			return altered
		}
	}
	return nil
}

func (s statement) skipCondition(i int) int {
	for s.IsKeyword(i, "IF", "NOT", "EXISTS") {
		i++
	}
	return i
}

func (s statement) anyToken(match func(int) bool) bool {
	for i := range s.All().To {
		if match(i) {
			return true
		}
	}
	return false
}

// tableAt is the table that a name which starts at the token would mean.
func (s statement) tableAt(i int) tableName {
	switch info := s.feed.info; {
	case !s.IsName(i) || s.Is(i-1, "."):
		return tableName{}
	case s.Is(i+1, "."):
		return tableName{foldName(info, s.Name(i)), foldName(info, s.Name(i+2))}
	default:
		return tableName{foldName(info, s.database), foldName(info, s.Name(i))}
	}
}

func (s statement) isSource(i int) bool {
	_, ours := s.feed.tables[s.tableAt(i)]
	return ours
}

func (s statement) isWatched(i int) bool {
	return s.isSource(i) || s.feed.cascades[s.tableAt(i)] != nil
}

// mentionsSource allows for a program's body, whose default database is its own.
func (s statement) mentionsSource(i int) bool {
	for name := range s.feed.tables {
		if s.IsName(i) && name.table == foldName(s.feed.info, s.Name(i)) {
			return true
		}
	}
	return false
}
