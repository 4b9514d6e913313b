package exec

import (
	"errors"
	"sync"
	"sync/atomic"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/sqltext"
	"myhub/internal/wire"
)

// errAltered says that values are not encoded as their columns were described.
var errAltered = wire.Errorf(mysql.ER_TABLE_DEF_CHANGED, "The definitions of the table's sub-tables differ, or are being changed")

// plainColumns remembers the columns of a fragment as a plain SELECT describes them. A union's
// own name no table and have no key flags, which tools need in order to edit rows.
type plainColumns struct {
	byCharset sync.Map // character_set_results to []wire.Column, which is nil where a union is unfit
	// bulky says that the last execution had many rows for each part. A server copies each row of a
	// union once more, which then costs more than a statement for each part does.
	bulky atomic.Bool
	// loose is Merge.Loose, and hidden counts the columns that follow those of the select list.
	loose  []bool
	hidden int
}

const bulkyRowsPerPart = 2000

// gather is g.run with the columns and values of one plain SELECT, and one call of g.columns.
// The fragment without rows is given in empty.
func (p *plainColumns) gather(c *Call, g gather, empty sqltext.Template) error {
	charset := c.settings.Get("character_set_results")
	cached, known := p.byCharset.Load(charset)
	if !known {
		described, err := describeFragment(c, &g, empty)
		if err != nil {
			return err
		}
		if !survivesUnion(described) || p.outgrown(described) {
			described = nil
		}
		cached, _ = p.byCharset.LoadOrStore(charset, described)
	}
	plain := cached.([]wire.Column)
	if c.Tx == nil && p.bulky.Load() {
		plain = nil
	}
	rows := 0
	g.count = &rows
	defer func() {
		if bulky := rows > bulkyRowsPerPart*partsIn(g.targets); bulky != p.bulky.Load() {
			p.bulky.Store(bulky)
		}
	}()
	before := len(c.Warnings)
	announced, err := gatherAs(c, g, plain)
	if errors.Is(err, errAltered) && !announced && plain != nil {
		p.byCharset.Store(charset, []wire.Column(nil))
		_, err = gatherAs(c, g, nil)
	}
	if err != nil || len(c.Warnings) == before {
		return err
	}
	return c.dropRepeats(before, g.unit, g.targets, g.sql, g.access)
}

func gatherAs(c *Call, g gather, plain []wire.Column) (announced bool, err error) {
	var result []wire.Column
	pass, unseen := g.columns, g.ahead()
	announce := func() error {
		announced = true
		return pass(result)
	}
	g.separate, g.preview = g.separate || plain == nil, true
	held := joinsDates(&g, plain)
	g.columns = func(got []wire.Column) error {
		if result == nil {
			result = restore(c, plain, got)
		}
		if !sameEncodings(result, got) {
			return errAltered
		}
		if unseen--; unseen != 0 || held {
			return nil
		}
		return announce()
	}
	if held {
		err = gatherHeld(c, g, plain, announce)
	} else {
		err = g.run(c)
	}
	return announced, err
}

func describeFragment(c *Call, g *gather, empty sqltext.Template) ([]wire.Column, error) {
	node := c.bindFirst(g.unit, g.targets)
	if err := c.usable(g.unit.Tables[0]); err != nil {
		return nil, err
	}
	conn, err := c.connectOne(node, g.access)
	if err != nil {
		return nil, err
	}
	defer c.releaseOne(conn)
	if err := conn.Send(c.request(empty)); err != nil {
		return nil, err
	}
	result, err := conn.Result(c.Format)
	if err != nil {
		return nil, err
	}
	c.logicalColumns(result.Columns)
	return result.Columns, nil
}

// survivesUnion is false for ZEROFILL, which a union drops, for a BIT expression, which it turns
// from digits into bytes, and for MySQL's YEAR(), which it holds to the range of the type YEAR.
func survivesUnion(columns []wire.Column) bool {
	for i := range columns {
		column := &columns[i]
		if column.Flags&mysql.ZEROFILL_FLAG != 0 && column.Type != mysql.MYSQL_TYPE_YEAR ||
			(column.Type == mysql.MYSQL_TYPE_BIT || column.Type == mysql.MYSQL_TYPE_YEAR) && len(column.OrgTable) == 0 {
			return false
		}
	}
	return true
}

// outgrown reports whether a union may cut or round a loose column to its type.
func (p *plainColumns) outgrown(columns []wire.Column) bool {
	const unfixed = 31 // decimals
	for i := 0; p.loose != nil && i < len(columns)-p.hidden; i++ {
		if !p.loose[min(i, len(p.loose)-1)] {
			continue
		}
		switch column := &columns[i]; column.Type {
		case mysql.MYSQL_TYPE_VAR_STRING, mysql.MYSQL_TYPE_STRING, mysql.MYSQL_TYPE_FLOAT:
			return true
		case mysql.MYSQL_TYPE_DOUBLE:
			if column.Decimals < unfixed {
				return true
			}
		case mysql.MYSQL_TYPE_TIME, mysql.MYSQL_TYPE_DATETIME, mysql.MYSQL_TYPE_TIMESTAMP:
			if column.Decimals > 0 {
				return true
			}
		}
	}
	return false
}

// restore describes table columns as they were in plain. The names and types of expressions
// follow the statement's literals, so they are taken as they come.
func restore(c *Call, plain, got []wire.Column) []wire.Column {
	if plain != nil && len(plain) != len(got) {
		return plain
	}
	result := wire.CloneColumns(got)
	if plain == nil {
		c.logicalColumns(result)
		return result
	}
	for i := range result {
		if name := result[i].Name; len(plain[i].OrgTable) > 0 || plain[i].Type == mysql.MYSQL_TYPE_NULL {
			result[i] = plain[i]
			result[i].Name = name
		}
	}
	return result
}

func sameEncodings(want, got []wire.Column) bool {
	for i := range want {
		if i >= len(got) || !wire.SameEncoding(&want[i], &got[i]) {
			return false
		}
	}
	return len(want) == len(got)
}
