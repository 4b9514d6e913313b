package catalog

import (
	"bytes"
	"regexp"
	"strings"

	"myhub/internal/backend"
	"myhub/internal/wire"
	"myhub/schema"
)

// A renamer puts logical names in what a server says about one object.
type renamer struct {
	*Reader
	schema   *schema.Schema
	node     *backend.Node
	physical string
	// table is nil unless the object is part of a sharded or global table.
	table *schema.Table
	// wholeDatabase is true if the object is the node database itself.
	wholeDatabase bool
}

func (n renamer) owner() string {
	if n.table != nil {
		return n.table.Name
	}
	return n.physical
}

// row goes by the columns' names, which follow one convention in all of information_schema.
func (n renamer) row(table *Table, columns []wire.Column, cells []wire.Cell) {
	for i, cell := range cells {
		switch name := string(columns[i].Name); {
		case cell == nil:
		case name == table.TableColumn:
			cells[i] = []byte(n.owner())
		case name == "SCHEMA_NAME", strings.HasSuffix(name, "_SCHEMA"):
			cells[i] = nil
			if logical, known := n.database(string(cell)); known {
				cells[i] = []byte(logical)
			}
		case name == "CONSTRAINT_NAME", name == "INDEX_NAME":
			cells[i] = []byte(n.constraint(string(cell)))
		case name == "DEFINER":
			cells[i] = []byte(n.User + "@" + n.Host)
		case name == "ACTION_STATEMENT", strings.HasSuffix(name, "_DEFINITION"), name == "COLUMN_DEFAULT" && bytes.Contains(cell, []byte("val(`")):
			cells[i] = n.definition(cell)
		case name == "TABLE_COMMENT": // a broken view has its error here
			cells[i] = bytes.ReplaceAll(cell, []byte("'"+n.node.Database+"."), []byte("'"+n.schema.Name+"."))
		}
	}
}

// database finds the schema that a database on the object's server stands for.
func (n renamer) database(physical string) (logical string, known bool) {
	if physical == n.node.Database {
		return n.schema.Name, true
	}
	for _, s := range n.Catalog.Schemas {
		if s.Home != nil && s.Home.Server == n.node.Server && s.Home.Database == physical && n.Viewer.MayUse(s.Name) {
			return s.Name, true
		}
	}
	return "", false
}

var generatedName = regexp.MustCompile(`^(ibfk|chk)_[0-9]+$`)

// constraint takes off the sub-table's name, with which a name that is unique in its database starts.
func (n renamer) constraint(name string) string {
	rest, prefixed := strings.CutPrefix(name, n.physical+"_")
	if !prefixed || n.table == nil {
		return name
	}
	if whole := n.table.Name + "_" + rest; generatedName.MatchString(rest) || strings.Contains(n.table.Config.CreateSQL, whole) {
		return whole
	}
	return rest
}

// pieces are the strings, names and comments of a definition that a server printed.
var pieces = regexp.MustCompile("(?s)DEFINER=(?:" + identifier + ")(?:@(?:" + identifier + ")?)?|'(?:[^'\\\\]|\\\\.)*'|/\\*[^!M].*?\\*/|(?:#|-- )[^\\n]*|(?:" + identifier + ")\\.?")

const identifier = "(?:`[^`]*`)+|(?:\"[^\"]*\")+|[\\w$\\x{80}-\\x{10FFFF}]+"

// definition renames within SQL, leaving its strings and its layout as they are.
func (n renamer) definition(sql []byte) []byte {
	var previous string
	return pieces.ReplaceAllFunc(sql, func(match []byte) []byte {
		piece, after := string(match), previous
		previous = piece
		if account, isDefiner := strings.CutPrefix(piece, "DEFINER="); isDefiner {
			return []byte("DEFINER=" + quoteLike(account, n.User) + "@" + quoteLike(account, n.Host))
		}
		quoted, qualifies := strings.CutSuffix(piece, ".")
		name := unquote(quoted)
		logical := name
		switch {
		case qualifies && !strings.HasSuffix(after, "."), n.wholeDatabase && (after == "DATABASE" || after == "EXISTS"):
			if database, known := n.database(name); known {
				logical = database
			}
		case n.table == nil:
		case after == "TABLE" && name == n.physical:
			logical = n.table.Name
		case after == "CONSTRAINT" || after == "KEY":
			logical = n.constraint(name)
		}
		if logical == name {
			return match
		}
		return []byte(quoteLike(quoted, logical) + piece[len(quoted):])
	})
}

func unquote(name string) string {
	if quote := name[:1]; quote == "`" || quote == `"` {
		return strings.ReplaceAll(name[1:len(name)-1], quote+quote, quote)
	}
	return name
}

// quoteLike uses the quotes that the server chose for another name.
func quoteLike(model, name string) string {
	quote := "`"
	if model[0] == '"' {
		quote = `"`
	}
	return quote + strings.ReplaceAll(name, quote, quote+quote) + quote
}
