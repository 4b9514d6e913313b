package move

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"myhub/internal/backend"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
)

// MySQL's JSON has more types than its text shows: a DECIMAL 1.50 would come back as the DOUBLE 1.5,
// and a DATE as a string. So the source is asked for the types of such values, and they are put back by SQL.

const (
	// expressionMark starts a JSON cell that is SQL, and no document.
	expressionMark = 0
	pathsPerQuery  = 1000
	// exactDigits is how long a number may be for MySQL's JSON parser to read it without error.
	exactDigits = 15
	invalidPath = 3143
)

func isExpression(cell wire.Cell) bool { return len(cell) > 0 && cell[0] == expressionMark }

// A leaf is a value in a document whose text leaves its type open.
type leaf struct {
	path, text string
	// kind is what JSON_TYPE says, or "" if the row has changed meanwhile.
	kind string
}

type document struct {
	row    []wire.Cell
	leaves []leaf
}

// temporalText leaves out times of 32 hours or more, which MySQL prints wrongly. As strings they keep that text.
var temporalText = regexp.MustCompile(`^"(\d{4}-\d\d-\d\d|(\d{4}-\d\d-\d\d |-?)([0-2]\d|3[01]):\d\d:\d\d\.\d{6})"$`)

// openLeaves reads a document as MySQL prints it.
func openLeaves(text []byte) (leaves []leaf) {
	type step struct {
		key   []byte
		index int // or -1 in an object
	}
	var steps []step
	for at := 0; at < len(text); {
		start, open := at, false
		switch c := text[at]; {
		case c == '"':
			for at++; at < len(text) && text[at] != '"'; at++ {
				if text[at] == '\\' {
					at++
				}
			}
			if at = min(at+1, len(text)); at < len(text) && text[at] == ':' {
				steps[len(steps)-1].key = text[start:at]
			} else {
				open = at-start >= len(`"2000-01-01"`) && text[start+1] <= '9' && temporalText.Match(text[start:at])
			}
		case c == '-' || c >= '0' && c <= '9':
			for at < len(text) && strings.IndexByte("0123456789+-.e", text[at]) >= 0 {
				at++
			}
			open = at-start > 18 || bytes.ContainsAny(text[start:at], ".e")
		default:
			switch at++; c {
			case '{':
				steps = append(steps, step{index: -1})
			case '[':
				steps = append(steps, step{})
			case '}', ']':
				steps = steps[:len(steps)-1]
			case ',':
				if last := &steps[len(steps)-1]; last.index >= 0 {
					last.index++
				}
			}
		}
		if open {
			path := []byte("$")
			for _, s := range steps {
				if s.index < 0 {
					path = append(append(path, '.'), s.key...)
				} else {
					path = fmt.Appendf(path, "[%d]", s.index)
				}
			}
			leaves = append(leaves, leaf{path: sqltext.QuoteString(string(path)), text: string(text[start:at])})
		}
	}
	return leaves
}

// sql is the leaf's value with its type, or "" if its text will do.
func (l leaf) sql() string {
	text := strings.ReplaceAll(l.text, `"`, "'")
	switch l.kind {
	case "DATE":
		return "CAST(" + text + " AS DATE)"
	case "TIME":
		return "CAST(" + text + " AS TIME(6))"
	case "DATETIME", "TIMESTAMP":
		return "CAST(" + text + " AS DATETIME(6))"
	case "DECIMAL":
		_, fraction, _ := strings.Cut(text, ".")
		return "CAST(" + text + " AS DECIMAL(65," + strconv.Itoa(len(fraction)) + "))"
	case "", "DOUBLE":
		switch {
		case text[0] == '\'':
		case strings.Contains(text, "e"):
			return text
		case l.kind == "": // a literal keeps the text, which is all that is known
			return text
		case len(text) > exactDigits:
			return text + "e0"
		}
	}
	return ""
}

// restoreJSON replaces the documents of the chunk whose text would not store them again. The rows are
// still in the source's form.
func (w *worker) restoreJSON(from Source) error {
	for _, i := range w.layout.documents {
		alike := map[string][]document{}
		for _, row := range w.chunk.rows {
			if leaves := openLeaves(row[i]); leaves != nil {
				var paths strings.Builder
				for _, l := range leaves {
					paths.WriteString(l.path)
				}
				alike[paths.String()] = append(alike[paths.String()], document{row, leaves})
			}
		}
		for _, documents := range alike {
			for some := range slices.Chunk(documents, keysPerStatement) {
				if err := w.askKinds(from, i, some); err != nil {
					return err
				}
			}
			for _, d := range documents {
				d.row[i] = d.cell(d.row[i])
			}
		}
	}
	return nil
}

func (d document) cell(text wire.Cell) wire.Cell {
	var replacements []byte
	for _, l := range d.leaves {
		if value := l.sql(); value != "" {
			replacements = append(replacements, ","+l.path+","+value...)
		}
	}
	if replacements == nil {
		return text
	}
	sql := sqltext.AppendEscaped(append([]byte{expressionMark}, "JSON_REPLACE(_utf8mb4"...), text)
	return append(append(sql, replacements...), ')')
}

// askKinds fills in the types of documents that have their open leaves at the same paths.
func (w *worker) askKinds(from Source, column int, documents []document) error {
	conn, err := w.inspector(from.Server)
	if err != nil {
		return err
	}
	l, name := w.layout, w.layout.columns[column].from.quoted
	byRow, rows := map[string]document{}, make([][]wire.Cell, len(documents))
	for n, d := range documents {
		sum := strconv.AppendUint(nil, uint64(crc32.ChecksumIEEE(d.row[column])), 10)
		byRow[string(appendCells(appendCells(nil, sum), d.row[:len(l.from)]...))], rows[n] = d, d.row
	}
	for first := 0; first < len(documents[0].leaves); first += pathsPerQuery {
		sql := []byte("SELECT CONCAT_WS(','")
		for _, leaf := range documents[0].leaves[first:min(first+pathsPerQuery, len(documents[0].leaves))] {
			sql = append(sql, ",JSON_TYPE(JSON_EXTRACT("+name+","+leaf.path+"))"...)
		}
		sql = append(sql, "),CRC32("+name+"),"+readsOf(l.from)+" FROM "+from.quoted()+" WHERE "+matching(l.from, rows)...)
		result, err := conn.Query(string(sql))
		if wire.Code(err) == invalidPath { // MySQL 5.7 cannot name an empty key
			continue
		} else if err != nil {
			return err
		}
		for _, row := range result.Rows {
			if d, unchanged := byRow[string(appendCells(nil, row[1:]...))]; unchanged {
				for n, kind := range strings.Split(string(row[0]), ",") {
					d.leaves[first+n].kind = kind
				}
			}
		}
	}
	return nil
}

// inspector is a second connection to a source, as the first may be in the middle of its rows.
func (w *worker) inspector(server *backend.Server) (conn *backend.Conn, err error) {
	if conn = w.inspectors[server]; conn == nil {
		if conn, err = connect(w.ctx, server); err == nil {
			w.inspectors[server] = conn
		}
	}
	return conn, err
}
