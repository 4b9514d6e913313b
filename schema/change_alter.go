package schema

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"myhub/internal/backend"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
)

// Alter changes the definition of every part. It tries the statement on an empty copy first, and
// on copies of the rows if they can make it fail. Parts that already have the outcome are left
// out, so a statement that stopped midway can be run again, or undone by its opposite.
func (t *Table) Alter(change Change) error {
	return t.change(change, func(c *changer) error {
		shapes, err := c.shapes()
		if err != nil {
			return err
		}
		last := len(t.Parts) - 1
		before, after, err := c.foresee(t.Parts[last])
		if err != nil && shapes[0] != shapes[last] {
			before, after, err = c.foresee(t.Parts[0])
		}
		if err != nil {
			return err
		}
		var due []Part
		for i, part := range t.Parts {
			if shapes[i] != after.shape || before.shape == after.shape {
				due = append(due, part)
			}
		}
		if err := c.judge(before, after); err != nil {
			return err
		}
		if err := c.rehearse(before, after, due); err != nil {
			return err
		}
		err = c.apply(due)
		return cmp.Or(err, t.reread(context.WithoutCancel(c.ctx)))
	})
}

func (c *changer) foresee(part Part) (before, after *specimen, err error) {
	if before, err = c.examine(part); err != nil {
		return nil, nil, err
	}
	err = c.withTrial(part.Node, func(trial Part) (err error) {
		if err = c.make(trial, liveTemplate(before.statement, before.Definition)); err == nil {
			after, err = c.try(trial)
		}
		return err
	})
	return before, after, err
}

// judge refuses an outcome that is right for each part, and wrong for the table.
func (c *changer) judge(before, after *specimen) error {
	if err := c.admit(after); err != nil {
		return err
	}
	if old, err := c.define(before.Definition); err == nil && c.Rule != nil {
		key := &old.Columns[old.Key]
		if old.placement() != after.placement() || !keepsValues(key, &after.Columns[after.Key]) || key.Generated && dependsOnRows(before, after) {
			return wire.Unsupported("a change of the rule key that could move rows", "dump the table, then DROP, CREATE and restore it")
		}
	}
	if after.AutoIncrement < 0 || before.AutoIncrement >= 0 && before.Column(after.Columns[after.AutoIncrement].Name) == before.AutoIncrement {
		return nil
	}
	condition := "TRUE"
	if name := after.Columns[after.AutoIncrement].Name; before.Column(name) >= 0 {
		condition = "COALESCE(" + sqltext.QuoteName(name) + ",0) = 0"
	} else if before.AutoIncrement >= 0 && len(before.Columns) == len(after.Columns) && before.AutoIncrement == after.AutoIncrement {
		condition = "COALESCE(" + sqltext.QuoteName(before.Columns[before.AutoIncrement].Name) + ",0) = 0" // it is renamed
	}
	return c.checkUnnumbered(condition)
}

// checkUnnumbered fails if there are rows that each part would number by itself.
func (c *changer) checkUnnumbered(condition string) error {
	for _, part := range c.Parts {
		rows, err := part.Node.Server.Query(c.ctx, "SELECT 1 FROM "+part.Quoted+" WHERE "+condition+" LIMIT 1")
		if err != nil {
			return err
		} else if len(rows.Rows) > 0 {
			return wire.Unsupported("numbering stored rows with a new AUTO_INCREMENT column", "add and fill the column first, then make it AUTO_INCREMENT")
		}
	}
	return nil
}

var typeLength = regexp.MustCompile(`\((\d+)\)`)

// keepsValues reports whether every value of the old column is the same value in the new one.
func keepsValues(old, now *Column) bool {
	length := func(c *Column) (n int) {
		if match := typeLength.FindStringSubmatch(c.Type); match != nil {
			n, _ = strconv.Atoi(match[1])
		}
		return n
	}
	charset := func(c *Column) string { return strings.Split(c.Collation, "_")[0] }
	switch {
	case old.Generated || now.Generated:
		return old.Generated == now.Generated && old.Type == now.Type
	case old.Class() == Integer:
		return now.MaxInteger() >= old.MaxInteger() && (old.Unsigned() || !now.Unsigned())
	case charset(old) != charset(now) && (charset(now) != "utf8mb4" || old.Collation == ""):
		return false
	}
	return old.Type == now.Type || old.typeName() == now.typeName() && old.typeName() != "binary" && length(now) > length(old)
}

// rehearse runs the statement on a copy of each part in turn, if stored rows can make it fail.
func (c *changer) rehearse(before, after *specimen, due []Part) error {
	risky := dependsOnRows(before, after)
	fresh := newUniqueKeys(before.Definition, after.Definition, risky)
	if len(fresh) == 0 && !risky {
		return nil
	}
	spanning := slices.DeleteFunc(fresh, func(index Index) bool { return !c.spansParts(after.Definition, index) })
	keys, err := c.makeKeyTables(after.Definition, spanning)
	if err != nil {
		return err
	}
	for _, part := range c.Parts {
		if slices.Contains(due, part) {
			err = c.withTrial(part.Node, func(trial Part) error { return c.rehearseOn(part, trial, keys) })
		} else {
			err = c.gatherKeys(part, keys)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Reading at this level locks none of the rows.
func unlocked(server *backend.Server) *backend.Settings {
	if server.Info().MariaDB {
		return fillSettings.With("tx_isolation", "'READ-COMMITTED'")
	}
	return fillSettings.With("transaction_isolation", "'READ-COMMITTED'")
}

func (c *changer) rehearseOn(part, trial Part, keys []keyTable) error {
	source, err := c.examine(part)
	if err != nil {
		return err
	}
	var names []string
	for _, column := range source.Columns {
		if !column.Generated {
			names = append(names, sqltext.QuoteName(column.Name))
		}
	}
	if err := c.make(trial, liveTemplate(source.statement, source.Definition)); err != nil {
		return err
	}
	fill := fmt.Sprintf("INSERT INTO %s (%s) SELECT %[2]s FROM %s", trial.Quoted, strings.Join(names, ","), part.Quoted)
	if err := c.on(part.Node, unlocked(part.Node.Server), func(conn *backend.Conn) error { return send(conn, fill) }); err != nil {
		return err
	}
	if _, err := c.try(trial); err != nil {
		return err
	}
	return c.gatherKeys(trial, keys)
}

var rowRule = regexp.MustCompile(`CHECK \(|FOREIGN KEY|PARTITION|GENERATED ALWAYS|SPATIAL KEY`)

// withoutZero are the classes whose implicit default a server may refuse to store.
var withoutZero = []Class{Date, DateTime, Timestamp, Geometry, LongText}

// dependsOnRows is false only for a change that no stored value can stand in the way of.
func dependsOnRows(before, after *specimen) bool {
	lost := slices.ContainsFunc(before.Columns, func(c Column) bool { return after.Column(c.Name) < 0 })
	for _, now := range after.Columns {
		i := before.Column(now.Name)
		if i < 0 && (lost || now.DefaultKind == Expression || now.DefaultKind == None && slices.Contains(withoutZero, now.Class())) {
			return true
		}
		if i >= 0 && (!keepsValues(&before.Columns[i], &now) || before.Columns[i].Nullable && !now.Nullable) {
			return true
		}
	}
	for line := range strings.Lines(after.shape) {
		if rowRule.MatchString(line) && !strings.Contains(before.shape, strings.TrimRight(line, ",\n")) {
			return true
		}
	}
	return false
}
