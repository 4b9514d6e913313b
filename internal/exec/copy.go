package exec

import (
	"fmt"
	"strings"

	"myhub/internal/sqltext"
	"myhub/internal/wire"
	"myhub/schema"
	"myhub/xa"
)

// JoinAlias names a copy that holds the joined rows of several tables.
const JoinAlias = "_myhub_join"

// A Copy is rows that are brought from the parts of a unit into one temporary table.
type Copy struct {
	Unit Unit
	// Alias is the name under which the finishing statement uses the copy.
	Alias   string
	Columns []CopyColumn
	Keys    []CopyKey
	// SafeKeys are added under sql_safe_updates, which asks whether a write uses one of the table's keys.
	SafeKeys []CopyKey

	// From starts with its keyword. Where has none, and may be nil.
	From, Where sqltext.Template
	// Retested is true if the finishing statement tests Where again.
	Retested bool
	// Tail is GROUP BY for partial aggregates, or the ORDER BY that goes with Limit.
	Tail    sqltext.Template
	Grouped bool
	Limit   *Limit
	// Lock is the locking clause, if any.
	Lock sqltext.Template

	// Links are equalities with other copies. Only rows that match one of theirs matter.
	Links []Link

	types memo[[]*schema.Column]
}

// A CopyColumn is one column of a copy.
type CopyColumn struct {
	Name string
	SQL  sqltext.Template
	// Definition is nil for a partial aggregate, whose type a server is asked for.
	Definition *schema.Column
	// Sum marks a partial sum, and Computed a partial aggregate of an expression.
	Sum, Computed bool
	// Attributes end its definition, in a copy that is written to.
	Attributes string
	// Table and TableAlias say whose column it is.
	Table      int
	TableAlias string
}

// A CopyKey is an index of a copy.
type CopyKey struct {
	Columns         []int
	Unique, Primary bool
}

// A Link says that Column equals a column of another copy.
type Link struct {
	Column             int
	Other, OtherColumn int
	// RuleKey is true if Column is the rule key of the unit's first table.
	RuleKey bool
}

// Narrow adds a condition to Where.
func (cp *Copy) Narrow(also sqltext.Template) { cp.Where = cp.whereAnd(also) }

func (cp *Copy) whereAnd(also sqltext.Template) sqltext.Template {
	if cp.Where == nil || also == nil {
		return sqltext.Join(cp.Where, also)
	}
	return sqltext.Format("(%s) AND %s", cp.Where, also)
}

// source is FROM and WHERE, with a further condition that may be nil.
func (cp *Copy) source(also sqltext.Template) sqltext.Template {
	if where := cp.whereAnd(also); len(where) > 0 {
		return sqltext.Format("%s WHERE %s", cp.From, where)
	}
	return cp.From
}

func (cp *Copy) columnList() string {
	names := make([]string, len(cp.Columns))
	for i, column := range cp.Columns {
		names[i] = sqltext.QuoteName(column.Name)
	}
	return strings.Join(names, ",")
}

func (cp *Copy) access() xa.Access {
	if cp.Lock != nil {
		return xa.Lock
	}
	return xa.Read
}

func (cp *Copy) fragment(types []*schema.Column, also sqltext.Template, rows window) sqltext.Template {
	fields := make([]sqltext.Template, len(cp.Columns))
	for i, column := range cp.Columns {
		fields[i] = sqltext.Join(wrap(types[i].Transfer().Read, column.SQL), sqltext.Text(fmt.Sprint(" AS _myhub_", i)))
	}
	return sqltext.Format("SELECT %s %s%s%s%s", sqltext.List(", ", fields), cp.source(also), cp.Tail, rows.clause(), cp.Lock)
}

// columnTypes probes by the statement's values too, since they decide lengths and scales.
func (cp *Copy) columnTypes(c *Call) ([]*schema.Column, error) {
	types := make([]*schema.Column, len(cp.Columns))
	var unknown []sqltext.Template
	for i, column := range cp.Columns {
		if types[i] = column.Definition; types[i] == nil {
			unknown = append(unknown, column.SQL)
		}
	}
	if unknown == nil {
		return types, nil
	}
	c.bindFirst(cp.Unit, c.targets(cp.Unit))
	values := c.request(sqltext.List(",", unknown))
	return cp.types.get(fmt.Sprint(c.Settings.Key(), string(values.SQL), values.Params), func() ([]*schema.Column, error) {
		probed, err := c.probeTypes(cp.Unit, cp.From, unknown)
		for i := 0; err == nil && i < len(types); i++ {
			if types[i] == nil {
				types[i], probed = &probed[0], probed[1:]
				types[i].Nullable = true
				err = cp.Columns[i].checkPartial(types[i])
			}
		}
		return types, err
	})
}

// checkPartial has the fallback take over if a column of that type would not keep the partial aggregate.
// A computed value may have more digits than its type, and its collation ranks otherwise than a column's.
func (column *CopyColumn) checkPartial(probed *schema.Column) error {
	class := probed.Class()
	cuts := class == schema.Text || class == schema.Bytes || class == schema.Float ||
		probed.Length() > 0 && (class == schema.Double || class == schema.Time || class == schema.DateTime)
	if class == schema.JSON || column.Computed && cuts {
		return wire.Unsupported("this aggregate across sub-tables", "aggregate a stored column")
	}
	return nil
}

// definition is the body of the copy's CREATE TABLE.
func (cp *Copy) definition(types []*schema.Column, keys []CopyKey, keepUnique bool) string {
	var lines []string
	for i, column := range cp.Columns {
		lines = append(lines, columnDefinition(column.Name, types[i], column.Attributes))
	}
	for _, key := range keys {
		var names []string
		unique := key.Unique && keepUnique
		for _, i := range key.Columns {
			names = append(names, sqltext.QuoteName(cp.Columns[i].Name)+keyPrefix(types[i], unique))
		}
		kind := "KEY"
		if unique && key.Primary {
			kind = "PRIMARY KEY"
		} else if unique {
			kind = "UNIQUE KEY"
		}
		lines = append(lines, kind+" ("+strings.Join(names, ",")+")")
	}
	return "(" + strings.Join(lines, ", ") + ")"
}

func columnDefinition(name string, column *schema.Column, attributes string) string {
	definition := sqltext.QuoteName(name) + " " + column.TypeSQL()
	if column.Nullable || column.Invisible {
		definition += " NULL"
	} else {
		definition += " NOT NULL"
	}
	if column.Invisible {
		definition += " INVISIBLE"
	}
	if definition += attributes; column.HoldsJSON {
		definition += " CHECK (json_valid(" + sqltext.QuoteName(name) + "))"
	}
	return definition
}

// keyPrefix keeps an index that only serves to find rows within the servers' limit on its size.
func keyPrefix(column *schema.Column, unique bool) string {
	const most = 100
	var length int
	switch column.Class() {
	case schema.Text, schema.Bytes:
		length = column.Length()
	case schema.LongText, schema.LongBytes:
		length = most + 1
	}
	if unique || length <= most {
		return ""
	}
	return "(50)"
}
