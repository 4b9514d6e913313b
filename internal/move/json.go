package move

import (
	"bytes"
	"hash/crc32"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"myhub/internal/backend"
	"myhub/internal/wire"
	"myhub/schema"
)

// MySQL's JSON has more types than its text shows, so a Transfer reads them with the document.
// MySQL 5.7 cannot list them, and is asked for each value whose text leaves its type open.

const (
	pathsPerQuery = 1000
	invalidPath   = 3143
)

// openLeaf leaves out times of 32 hours or more, which MySQL prints wrongly. As strings they keep that text.
var openLeaf = regexp.MustCompile(`^("(\d{4}-\d\d-\d\d|(\d{4}-\d\d-\d\d |-?)([0-2]\d|3[01]):\d\d:\d\d\.\d{6})"$|"base64:type|-?\d+[.e]|-?\d{10})`)

// readyDocuments leaves the types only on those documents of the chunk whose text would not store
// them again. The rows are still in the source's form.
func (w *worker) readyDocuments(from Source) error {
	l := w.layout
	for _, i := range l.documents {
		if !l.typedJSON {
			if err := w.addTypes(from, i); err != nil {
				return err
			}
		}
		for _, row := range w.chunk.rows {
			if row[i] == nil {
				continue
			}
			if text, plain := schema.JSONText(row[i]); plain {
				row[i] = text
			} else if err := l.columns[i].to.Check(row[i]); err != nil {
				return Pausef("column %s of the row with %s cannot be moved: %s", l.columns[i].from.quoted, describe(l.from, row), wire.AsError(err).Message)
			}
		}
	}
	return nil
}

// isPlain reports whether the text of the row's cells stores them again, after readyDocuments.
func (l *layout) isPlain(row []wire.Cell) bool {
	return !slices.ContainsFunc(l.documents, func(i int) bool { return bytes.IndexByte(row[i], 0) >= 0 })
}

type document struct {
	row []wire.Cell
	// kinds has one for each leaf, which stays "" if the row has changed meanwhile.
	kinds []string
	// open are the numbers of the leaves to ask for, and paths lead to them.
	open  []int
	paths []string
}

func (w *worker) addTypes(from Source, column int) error {
	alike := map[string][]document{}
	for _, row := range w.chunk.rows {
		leaves := schema.JSONLeaves(row[column])
		d := document{row: row, kinds: make([]string, len(leaves))}
		for n, leaf := range leaves {
			if openLeaf.MatchString(leaf.Text) {
				d.open, d.paths = append(d.open, n), append(d.paths, leaf.Path)
			}
		}
		if paths := strings.Join(d.paths, ""); paths != "" {
			alike[paths] = append(alike[paths], d)
		}
	}
	for _, documents := range alike {
		for some := range slices.Chunk(documents, keysPerStatement) {
			if err := w.askKinds(from, column, some); err != nil {
				return err
			}
		}
		for _, d := range documents {
			d.row[column] = schema.TypedJSON(d.row[column], d.kinds)
		}
	}
	return nil
}

// askKinds fills in the types of documents that have their open leaves at the same paths.
func (w *worker) askKinds(from Source, column int, documents []document) error {
	conn, err := w.inspector(from.Server)
	if err != nil {
		return err
	}
	l, name, paths := w.layout, w.layout.columns[column].from.quoted, documents[0].paths
	byRow, rows := map[string]document{}, make([][]wire.Cell, len(documents))
	for n, d := range documents {
		sum := strconv.AppendUint(nil, uint64(crc32.ChecksumIEEE(d.row[column])), 10)
		byRow[string(appendCells(appendCells(nil, sum), d.row[:len(l.from)]...))], rows[n] = d, d.row
	}
	for first := 0; first < len(paths); first += pathsPerQuery {
		sql := []byte("SELECT CONCAT_WS(','")
		for _, path := range paths[first:min(first+pathsPerQuery, len(paths))] {
			sql = append(sql, ",IFNULL(JSON_TYPE(JSON_EXTRACT("+name+","+path+")),'')"...)
		}
		sql = append(sql, "),CRC32("+name+"),"+readsOf(l.from)+" FROM "+from.quoted()+" WHERE "+matching(l.from, rows)...)
		result, err := conn.Query(string(sql))
		if wire.Code(err) == invalidPath { // it cannot name an empty key
			continue
		} else if err != nil {
			return err
		}
		for _, row := range result.Rows {
			if d, unchanged := byRow[string(appendCells(nil, row[1:]...))]; unchanged {
				for n, kind := range strings.Split(string(row[0]), ",") {
					d.kinds[d.open[first+n]] = kind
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
