package move

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"myhub/internal/backend"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
	"myhub/schema"
)

// A layout is how a source's row becomes the target's.
type layout struct {
	// columns start with those of the identity.
	columns []*column
	// from and to are the two sides of the identity, and the first keyParts of them are the key.
	from, to []*side
	keyParts int
	index    string
	// ruleKey is an index into columns, or -1.
	ruleKey int
	// written are the columns that the target does not generate, and converted those that change on the way.
	written, converted []int
	// documents are the JSON columns, of MySQL on both sides.
	documents []int
	// typedJSON is set if they are read with their types.
	typedJSON bool
	floats    []int
	// fromReads and toReads select the columns, and names lists the written ones.
	fromReads, toReads, names string
	loadClause                string
	// width counts the source's columns, and shape stands for them.
	width int
	shape string
}

// newLayout lists every reason why the target cannot take the source's rows unchanged.
func newLayout(source *schema.Definition, key *schema.Index, info *backend.Info, plan *Plan) (*layout, error) {
	target := plan.Definition
	l := &layout{keyParts: len(key.Parts), index: sqltext.QuoteName(key.Name), ruleKey: -1, width: len(source.Columns), shape: shapeOf(source, key)}
	l.typedJSON = info.Version >= 80000
	var order []int
	for _, part := range key.Parts {
		order = append(order, part.Column)
	}
	var faults []error
	if target.Placement != nil {
		name := target.Columns[target.Key].Name
		if ordinal := source.Column(name); ordinal < 0 {
			faults = append(faults, fmt.Errorf("the source has no column %s, which is the target's ruleKey", sqltext.QuoteName(name)))
		} else if l.ruleKey = slices.Index(order, ordinal); l.ruleKey < 0 {
			l.ruleKey, order = len(order), append(order, ordinal)
		}
	}
	identitySize := len(order)
	for ordinal, c := range source.Columns {
		match := target.Column(c.Name) // values that the target may generate otherwise are read, to be compared
		if derived := c.Generated && (match < 0 || target.Columns[match].Generated && !target.GeneratesByZone()); !derived && !slices.Contains(order, ordinal) {
			order = append(order, ordinal)
		}
	}
	for _, ordinal := range order {
		faults = append(faults, l.add(&source.Columns[ordinal], ordinal, plan))
	}
	faults = append(faults, checkTarget(source, key, plan)...)
	if err := errors.Join(faults...); err != nil {
		return nil, err
	}
	var fromReads, toReads, names []string
	for i, c := range l.columns {
		if c.to.class == schema.JSON && l.typedJSON {
			c.from.read, c.to.read = c.from.ReadOf(c.from.quoted), c.to.ReadOf(c.to.quoted)
		}
		if fromReads, toReads = append(fromReads, c.from.read), append(toReads, c.to.read); i < identitySize {
			l.from, l.to = append(l.from, &c.from), append(l.to, &c.to)
		}
		if !c.to.Generated {
			l.written, names = append(l.written, i), append(names, c.to.quoted)
		}
		if c.to.class == schema.JSON && !c.to.Generated {
			l.documents = append(l.documents, i)
		}
		if c.to.class == schema.Float || c.to.class == schema.Double {
			l.floats = append(l.floats, i)
		}
		if c.convert != nil {
			l.converted = append(l.converted, i)
		}
	}
	l.fromReads, l.toReads, l.names = strings.Join(fromReads, ","), strings.Join(toReads, ","), strings.Join(names, ",")
	l.loadClause = loadClause(l)
	return l, nil
}

func (l *layout) add(from *schema.Column, ordinal int, plan *Plan) error {
	match := plan.Definition.Column(from.Name)
	if match < 0 {
		return fmt.Errorf("the target has no column %s", sqltext.QuoteName(from.Name))
	}
	reverse := slices.ContainsFunc(plan.Reverse, func(name string) bool { return strings.EqualFold(name, from.Name) })
	c, err := newColumn(from, &plan.Definition.Columns[match], ordinal, reverse)
	l.columns = append(l.columns, c)
	return err
}

func checkTarget(source *schema.Definition, key *schema.Index, plan *Plan) (faults []error) {
	target := plan.Definition
	for _, name := range plan.Reverse {
		if source.Column(name) < 0 {
			faults = append(faults, fmt.Errorf("the source has no column %s to mirror", sqltext.QuoteName(name)))
		}
	}
	for _, c := range target.Columns {
		constant := c.DefaultKind == schema.Null || c.DefaultKind == schema.Literal
		if source.Column(c.Name) < 0 && !c.Generated && !constant {
			faults = append(faults, fmt.Errorf("the source has no column %s, and the target has no constant default for it", sqltext.QuoteName(c.Name)))
		}
	}
	// covers reports whether the target's index has all the columns of the source's.
	covers := func(index, other schema.Index) bool {
		return !slices.ContainsFunc(other.Parts, func(part schema.IndexPart) bool {
			if part.Column >= 0 {
				part.Column = target.Column(source.Columns[part.Column].Name)
			}
			return !slices.Contains(index.Parts, part)
		})
	}
	keyed := false
	for _, index := range target.Indexes {
		if !index.Unique {
			continue
		}
		keyed = keyed || index.Plain && covers(index, *key)
		if !slices.ContainsFunc(source.Indexes, func(other schema.Index) bool { return other.Unique && covers(index, other) }) {
			faults = append(faults, fmt.Errorf("the target has the unique key %s, and the source has none that ensures it", sqltext.QuoteName(index.Name)))
		}
	}
	if !keyed {
		faults = append(faults, fmt.Errorf("the target needs a primary or unique key with the columns of the source's key %s", sqltext.QuoteName(key.Name)))
	}
	return faults
}

// shapeOf changes with all that the reading of row events and the stored keys depend on.
func shapeOf(d *schema.Definition, key *schema.Index) string {
	sum := sha256.New()
	for i := range d.Columns {
		s := sideOf(&d.Columns[i])
		fmt.Fprintln(sum, strings.ToLower(s.Name), s.class, s.MaxInteger(), s.charset(), s.isFixed())
	}
	fmt.Fprintln(sum, key.Parts)
	return fmt.Sprintf("%x", sum.Sum(nil)[:12])
}

// convert turns the source's cells, or the first of them, into the target's.
func (l *layout) convert(cells []wire.Cell) (err error) {
	for _, i := range l.converted {
		if i < len(cells) && cells[i] != nil && err == nil {
			cells[i], err = l.columns[i].convert(cells[i])
		}
	}
	return err
}

// identify gives the identity of a row in the target's form.
func (l *layout) identify(row []wire.Cell) (identity, error) {
	var id []byte
	for i, cell := range row[:len(l.to)] {
		if revert := l.columns[i].revert; revert != nil && cell != nil {
			var err error
			if cell, err = revert(cell); err != nil {
				return "", err
			}
		}
		id = appendCells(id, cell)
	}
	return identity(id), nil
}

// describe names a row by its first cells.
func describe(sides []*side, row []wire.Cell) string {
	values := make([]string, len(sides))
	for i, s := range sides {
		values[i] = s.Name + "=" + s.show(row[i])
	}
	return strings.Join(values, ", ")
}
