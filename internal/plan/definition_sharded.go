package plan

import (
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/exec"
	"myhub/internal/sqltext"
	"myhub/internal/syntax"
	"myhub/internal/wire"
	"myhub/schema"
)

// logicalNamed returns a sharded or global table, even one that was dropped, and otherwise nil.
func (p *planner) logicalNamed(name tableName) *schema.Table {
	if s, err := p.schemaOf(name.database); err == nil {
		return s.Table(p.Name(name.table))
	}
	return nil
}

func (p *planner) newDefine(t *schema.Table, action func(*schema.Table, schema.Change) error) *exec.Define {
	d := &exec.Define{Action: action, Scope: p.newScope([]exec.Table{{Schema: t.Schema, Name: t.Name, Logical: t, Parts: t.Parts}})}
	d.Scope.UsesClock = true
	return d
}

// sharded plans DDL whose subject is a sharded or global table.
func (d *definer) sharded(t *schema.Table) (exec.Statement, error) {
	d.noteUse(t.Schema, d.names[0].table)
	define := d.newDefine(t, (*schema.Table).Alter)
	switch {
	case d.Is(0, "RENAME"):
		return nil, errRename
	case d.query < len(d.Tokens):
		return nil, wire.Unsupported("CREATE TABLE ... SELECT that makes a sharded table", "create the table, then INSERT ... SELECT")
	case d.creates:
		define.Action = func(t *schema.Table, change schema.Change) error { return t.Create(change, d.Is(1, "OR")) }
		if d.conditional {
			define.Excused = mysql.ER_TABLE_EXISTS_ERROR
		}
	case d.Is(0, "TRUNCATE"):
		define.Action = (*schema.Table).Truncate
	case d.Is(d.body, "DISABLE", "ENABLE") && d.Is(d.body+1, "KEYS") && d.body+2 == len(d.Tokens):
		define.Action = (*schema.Table).Repeat
	case d.Is(0, "ALTER"):
		if err := d.checkAlterations(t); err != nil {
			return nil, err
		}
		if d.conditional {
			define.Excused = mysql.ER_NO_SUCH_TABLE
		}
	}
	edits, err := d.otherTables(t)
	if err != nil {
		return nil, err
	}
	for i := range d.Tokens {
		if d.namesSharedConstraint(i, t) {
			edits = append(edits, sqltext.Edit{Span: one(i), With: slot(exec.KeySlot, len(define.Constraints))})
			define.Constraints = append(define.Constraints, d.Name(i))
		}
	}
	define.SQL = d.Template(d.All(), append(edits, sqltext.Edit{Span: d.names[0].span(), With: slot(exec.TableSlot, 0)})...)
	return define, nil
}

var errRename = wire.Unsupported("renaming a sharded or global table", "add the new table to myhub.xml, then INSERT ... SELECT")

// otherTables allows only parents of which each part has a copy beside it, and the model of LIKE.
func (d *definer) otherTables(t *schema.Table) (edits []sqltext.Edit, err error) {
	for _, name := range d.names[1:] {
		other, err := d.table(name)
		switch before := name.span().From - 1; {
		case d.Is(before, "REFERENCES") && d.logicalNamed(name) != nil && d.logicalNamed(name).Rule == nil && d.logicalNamed(name).Schema == t.Schema:
			parent := sqltext.Text(sqltext.QuoteName(d.logicalNamed(name).Name))
			edits = append(edits, sqltext.Edit{Span: name.span(), With: parent})
		case d.Is(before, "RENAME", "TO", "AS", "="):
			return nil, errRename
		case err != nil:
			return nil, err
		case d.Is(before, "REFERENCES"):
			return nil, errForeignKey
		case d.Is(before, "LIKE") && other.Logical != nil:
			edit, err := d.spellOut(other.Logical)
			return []sqltext.Edit{edit}, err
		default:
			return nil, wire.Unsupported("DDL on a sharded table that names another table", "write the definition out")
		}
	}
	return edits, nil
}

var errForeignKey = wire.Unsupported("a foreign key across sub-tables", `remove it, or make the parent global="true"`)

// spellOut puts a definition in place of LIKE, since the model may have no part on that server.
func (d *definer) spellOut(model *schema.Table) (sqltext.Edit, error) {
	end := d.names[1].table + 1
	if d.Is(d.body, "(") && d.Is(end, ")") {
		end++
	}
	if end != len(d.Tokens) {
		return sqltext.Edit{}, syntax.ErrRejected
	}
	body, err := model.Body(d.Context)
	if err == nil && (d.Dialect.Charset != sqltext.UTF8 && !isASCII(body) || d.Dialect.Mode.Has(sqltext.NoBackslashEscapes) && strings.Contains(body, `\`)) {
		err = wire.Unsupported("LIKE of this table in this session", "use SET NAMES utf8mb4, without NO_BACKSLASH_ESCAPES")
	}
	return sqltext.Edit{Span: sqltext.Span{From: d.body, To: end}, With: sqltext.Text(" " + body)}, err
}

// checkAlterations refuses what a trial on one part cannot show to be wrong.
func (d *definer) checkAlterations(t *schema.Table) error {
	if d.Is(1, "IGNORE") || d.Is(2, "IGNORE") {
		return wire.Unsupported("ALTER IGNORE of a sharded or global table", "delete the rows in the way, then ALTER")
	}
	for _, clause := range d.Split(sqltext.Span{From: d.body, To: len(d.Tokens)}) {
		c := cursor{planner: d.planner, at: clause.From}
		if c.Is(c.at, "ANALYZE", "CHECK", "OPTIMIZE", "REPAIR") && c.Is(c.at+1, "PARTITION") {
			return wire.Unsupported("maintaining one partition of a sharded table", "maintain the whole table")
		}
		for i := clause.From; i < clause.To && t.Rule == nil && c.Is(c.at, "ADD") && d.FindKeyword(clause, "CHECK") == clause.To; i++ {
			if d.Is(i+1, "(") && d.IsName(i) && syntax.EffectAt(d.Source, i) == syntax.Volatile {
				return wire.Unsupported("a new column of a global table whose default differs in each copy", "add the column, then set its default")
			}
		}
		if !c.take("DROP") && !c.take("CHANGE") && !c.take("RENAME") {
			continue
		}
		c.take("COLUMN")
		c.take("IF", "EXISTS")
		isKey := func(token int) bool { return t.Rule != nil && strings.EqualFold(c.Name(token), t.Config.RuleKey) }
		if isKey(c.at) && (!c.Is(clause.From, "CHANGE") || !isKey(c.at+1)) {
			return wire.Unsupported("dropping or renaming the rule key", "move the rows to another table")
		}
	}
	return nil
}

// namesSharedConstraint finds the names that must be unique in a whole database.
func (d *definer) namesSharedConstraint(i int, t *schema.Table) bool {
	before := i - 1
	if d.Is(before, "EXISTS") {
		if before -= 2; d.Is(before, "IF") {
			before--
		}
	}
	switch {
	case !d.IsName(i) || d.Is(i, "IF", "FOREIGN", "CHECK"):
		return false
	case d.Is(before, "CONSTRAINT") && (d.Is(i+1, "FOREIGN") || d.Is(i+1, "CHECK") && !d.Dialect.MariaDB):
		return true
	case d.Is(before, "CONSTRAINT", "CHECK") && d.Is(before-1, "DROP", "ALTER"), d.Is(before, "KEY") && d.Is(before-1, "FOREIGN") && d.Is(before-2, "DROP"):
		return t.Prefixes(d.Context, "CONSTRAINT", d.Name(i))
	case d.Is(before, "INDEX", "KEY") && d.Is(before-1, "DROP", "ALTER", "RENAME"):
		return t.Rule != nil && t.Prefixes(d.Context, "KEY", d.Name(i))
	}
	return false
}

// dropTables drops the unsharded tables in one statement, and then each of the others.
func (d *definer) dropTables() (exec.Statement, error) {
	var steps exec.Steps
	var plain []exec.Table
	var names []sqltext.Template
	for _, name := range d.names {
		table, err := d.table(name)
		switch {
		case wire.Code(err) == mysql.ER_NO_SUCH_TABLE, err == nil && table.Schema.View(table.Name) != nil:
			s, _ := d.schemaOf(name.database)
			unknown := wire.Errorf(mysql.ER_BAD_TABLE_ERROR, "Unknown table '%s.%s'", s.Name, d.Name(name.table))
			if err == nil && d.Dialect.MariaDB {
				const itIsAView = 1965
				unknown.Code, unknown.Message = itIsAView, "'"+s.Name+"."+table.Name+"' is a view"
			}
			if !d.conditional {
				return nil, unknown
			}
			steps = append(steps, noting(unknown))
		case err != nil:
			return nil, err
		case table.Logical != nil:
			define := d.newDefine(table.Logical, (*schema.Table).Drop)
			if define.SQL = sqltext.Format("DROP TABLE IF EXISTS %s", slot(exec.TableSlot, 0)); d.conditional {
				define.Excused = mysql.ER_BAD_TABLE_ERROR
			}
			steps = append(steps, define.Run)
		default:
			names, plain = append(names, slot(exec.TableSlot, len(plain))), append(plain, table)
		}
	}
	if plain == nil {
		return steps, nil
	}
	route := d.definingRoute(plain, sqltext.Format("%s %s", d.Template(sqltext.Span{To: d.names[0].span().From}), sqltext.List(",", names)))
	if steps == nil {
		return route, nil
	}
	return append(exec.Steps{route.Run}, steps...), nil
}

func noting(err error) func(*exec.Call, exec.Sink) error {
	return func(c *exec.Call, _ exec.Sink) error {
		c.Note(err)
		return nil
	}
}
