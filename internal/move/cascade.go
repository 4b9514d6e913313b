package move

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/go-mysql-org/go-mysql/replication"

	"myhub/internal/backend"
	"myhub/internal/sqltext"
	"myhub/schema"
)

// A cascade is a table whose changes a foreign key can pass on to a source, unseen in the binlog.
type cascade struct {
	constraint string
	onDelete   bool
	// onUpdate are the ordinals of the columns whose changes are passed on.
	onUpdate []int
}

const quotedName = "`((?:[^`]|``)+)`"

var (
	foreignKey  = regexp.MustCompile("(?m)^  CONSTRAINT (" + quotedName + ") FOREIGN KEY \\(.*?\\) REFERENCES (?:" + quotedName + "\\.)?" + quotedName + " \\((.*)\\)(.*)$")
	nameInList  = regexp.MustCompile(quotedName)
	deleteRule  = regexp.MustCompile(`ON DELETE (CASCADE|SET)`)
	updateRule  = regexp.MustCompile(`ON UPDATE (CASCADE|SET)`)
	unquoteName = strings.NewReplacer("``", "`").Replace
)

// addCascades adds the parents of a table, and theirs, given its CREATE statement.
func addCascades(conn *backend.Conn, child tableName, created string, cascades map[tableName]*cascade) error {
	for _, match := range foreignKey.FindAllStringSubmatch(created, -1) {
		onDelete, onUpdate := deleteRule.MatchString(match[6]), updateRule.MatchString(match[6])
		if !onDelete && !onUpdate {
			continue
		}
		info, database := conn.Server.Info(), child.database
		if match[3] != "" {
			database = unquoteName(match[3])
		}
		name := tableName{foldName(info, database), foldName(info, unquoteName(match[4]))}
		parent, text, err := schema.ReadOutside(conn, sqltext.QuoteName(name.database)+"."+sqltext.QuoteName(name.table))
		if isMissing(err) {
			continue
		} else if err != nil {
			return err
		}
		c, known := cascades[name]
		if !known {
			c = &cascade{constraint: match[1]}
			cascades[name] = c
		}
		c.onDelete = c.onDelete || onDelete
		for _, column := range nameInList.FindAllStringSubmatch(match[5], -1) {
			if ordinal := parent.Column(unquoteName(column[1])); onUpdate && !slices.Contains(c.onUpdate, ordinal) {
				c.onUpdate = append(c.onUpdate, ordinal)
			}
		}
		if !known {
			if err := addCascades(conn, name, text, cascades); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *cascade) firedBy(e *replication.RowsEvent) bool {
	if e.Flags&replication.NO_FOREIGN_KEY_CHECKS_F != 0 {
		return false
	}
	if !isUpdate(e) {
		return c.onDelete && e.Type() == replication.EnumRowsEventTypeDelete
	}
	for n := 0; n+1 < len(e.Rows); n += 2 {
		changed := func(ordinal int) bool {
			if ordinal < 0 || ordinal >= len(e.Rows[n]) {
				return true
			}
			// A minimal image has the new value only if it was assigned, and may lack the old one.
			return !slices.Contains(e.SkippedColumns[n+1], ordinal) &&
				(slices.Contains(e.SkippedColumns[n], ordinal) || !reflect.DeepEqual(e.Rows[n][ordinal], e.Rows[n+1][ordinal]))
		}
		if slices.ContainsFunc(c.onUpdate, changed) {
			return true
		}
	}
	return false
}

// isMentioned reports whether a trigger, routine or view that the account can see mentions the table.
func isMentioned(conn *backend.Conn, table string) (bool, error) {
	for _, kind := range []struct{ list, text, database string }{
		{"triggers", "action_statement", "trigger_schema"}, {"routines", "routine_definition", "routine_schema"}, {"views", "view_definition", "table_schema"},
	} {
		result, err := conn.Query(fmt.Sprintf("SELECT 1 FROM information_schema.%s WHERE INSTR(CAST(LOWER(%s) AS BINARY), %s) AND %s NOT IN ('sys', 'mysql') LIMIT 1",
			kind.list, kind.text, bytesLiteral(strings.ToLower(table)), kind.database))
		if err != nil || len(result.Rows) > 0 {
			return err == nil, err
		}
	}
	return false, nil
}
