package exec

import (
	"errors"
	"regexp"
	"strings"
	"unsafe"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/wire"
)

// copyName is a temporary table that stands in for rows of the statement's tables.
type copyName struct {
	name string
	copy *Copy
}

// logicalColumns puts the names that the client knows in place of physical ones.
func (c *Call) logicalColumns(columns []wire.Column) {
	for i := range columns {
		if column := &columns[i]; len(column.Schema)+len(column.OrgTable) > 0 && !c.nameCopiedColumn(column) {
			c.nameColumn(column)
		}
	}
}

func (c *Call) nameColumn(column *wire.Column) {
	owner := -1
	for i := range c.scope.Tables {
		part := c.bound[i]
		// Through a derived table that it has stored, MariaDB names the table and not its database.
		if part == nil || len(column.Schema) > 0 && part.Node.Database != string(column.Schema) {
			continue
		}
		if part.Name == string(column.OrgTable) {
			owner, column.OrgTable = i, readOnlyBytes(c.scope.Tables[i].Name)
			break
		}
		if owner < 0 { // a view or a derived table over it
			owner = i
		}
	}
	if owner < 0 && len(c.copies) > 0 { // a derived table over copies
		owner = 0
	}
	if owner >= 0 && len(column.Schema) > 0 {
		column.Schema = readOnlyBytes(c.scope.Tables[owner].Schema.Name)
	}
}

func (c *Call) nameCopiedColumn(column *wire.Column) bool {
	for _, named := range c.copies {
		if string(column.OrgTable) == JoinAlias { // MySQL, through a derived table
			column.OrgTable = column.Table
		}
		if named.name != string(column.OrgTable) {
			continue
		}
		column.Schema, column.OrgTable = nil, nil
		for _, copied := range named.copy.Columns {
			if copied.Name == string(column.OrgName) && copied.Definition != nil {
				table := &c.scope.Tables[copied.Table]
				column.Schema, column.OrgTable, column.OrgName = []byte(table.Schema.Name), []byte(table.Name), []byte(copied.Definition.Name)
				if string(column.Table) == named.copy.Alias {
					column.Table = []byte(copied.TableAlias)
				}
			}
		}
		return true
	}
	return false
}

func readOnlyBytes(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

// logicalError puts logical names in a server's error.
func (c *Call) logicalError(err error) error {
	if e, ok := errors.AsType[*wire.Error](err); ok {
		return &wire.Error{Code: e.Code, State: e.State, Message: c.logicalMessage(e.Code, e.Message)}
	}
	return err
}

var ownName = regexp.MustCompile(`( AS )?_myhub\w*`)

func (c *Call) logicalMessage(code uint16, message string) string {
	var value string // the user's own data stays as it is
	if i := strings.LastIndex(message, "' for key "); i >= 0 && code == mysql.ER_DUP_ENTRY {
		value, message = message[:i], message[i:]
	}
	if code == mysql.ER_PARSE_ERROR { // it quotes the text that the server was sent
		return ownName.ReplaceAllString(c.logicalText(message), "")
	}
	return value + c.logicalText(message)
}

func (c *Call) logicalText(text string) string {
	tables, databases := map[string]string{}, map[string]string{}
	for i := len(c.scope.Tables) - 1; i >= 0; i-- {
		table := &c.scope.Tables[i]
		for _, part := range table.Parts {
			if databases[part.Node.Database] = table.Schema.Name; table.Logical != nil && strings.Contains(text, part.Name) {
				tables[part.Name] = table.Name
			}
		}
	}
	for _, node := range c.scope.Nodes {
		if _, named := databases[node.Database]; !named {
			databases[node.Database] = c.Database
		}
	}
	for _, named := range c.copies {
		tables[named.name] = c.scope.Tables[named.copy.Unit.Tables[0]].Name
		tables[JoinAlias], text = tables[named.name], c.logicalCopyColumns(text, named.copy)
	}
	for physical, logical := range tables {
		text = replaceName(text, physical, logical, "")
	}
	for physical, logical := range databases {
		for _, dot := range []string{".", "`.", "'.", `".`, "/"} {
			text = replaceName(text, physical, logical, dot)
		}
	}
	return text
}

// logicalCopyColumns puts what they hold in place of the columns that the hub named.
func (c *Call) logicalCopyColumns(text string, cp *Copy) string {
	for _, column := range cp.Columns {
		if column.TableAlias == "" && column.SQL != nil {
			text = replaceName(text, column.Name, c.text(column.SQL), "")
			continue
		}
		for _, dot := range []string{".", "`.`"} {
			text = replaceName(text, JoinAlias+dot+column.Name, column.TableAlias+dot+column.Definition.Name, "")
		}
		text = replaceName(text, column.Name, column.Definition.Name, "")
	}
	return text
}

// replaceName replaces a whole name where the given text follows it.
func replaceName(text, old, name, follows string) string {
	for from := 0; old != name; {
		i := strings.Index(text[from:], old+follows)
		if i < 0 {
			break
		}
		start, end := from+i, from+i+len(old)
		if from = end; (start == 0 || !inName(text[start-1])) && (end == len(text) || !inName(text[end])) {
			text, from = text[:start]+name+text[end:], start+len(name)
		}
	}
	return text
}

func inName(c byte) bool {
	return c == '_' || c == '$' || c >= 0x80 || c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z'
}
