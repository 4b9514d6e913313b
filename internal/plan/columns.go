package plan

import (
	"slices"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/sqltext"
	"myhub/internal/wire"
)

// qualifiedNames lists every column and * that a table's name comes before.
// Each span ends with that table's name.
func (q *query) qualifiedNames() (names []sqltext.Span) {
	for _, r := range q.references {
		if r.qualified() {
			names = append(names, sqltext.Span{From: r.From, To: r.To - 2})
		}
	}
	for _, b := range q.blocks {
		for _, f := range b.fields {
			if f.node.WildCard != nil && f.node.WildCard.Table.O != "" {
				names = append(names, sqltext.Span{From: f.expression.From, To: f.expression.To - 2})
			}
		}
	}
	return names
}

// bindQualifiers accounts for the dots in columns' names. A database before one must be that of a
// table in the statement.
func (c *collector) bindQualifiers() error {
	for _, target := range c.targets {
		if c.Is(target.table+1, ".") && c.Is(target.table+2, "*") {
			c.claimed[target.table+1] = true
		}
		c.claim(target.span())
		if c.qualifiedSource(target.span()) == nil {
			return wire.Errorf(mysql.ER_UNKNOWN_TABLE, "Unknown table '%s' in MULTI DELETE", c.Name(target.table))
		}
	}
	for _, name := range c.qualifiedNames() {
		c.claim(sqltext.Span{From: name.From, To: name.To + 2})
		if name.To-name.From > 1 && c.qualifiedSource(name) == nil {
			return wire.Errorf(mysql.ER_BAD_FIELD_ERROR, "Unknown column '%s.%s.%s' in 'field list'", c.Name(name.From), c.Name(name.To-1), c.Name(name.To+1))
		}
	}
	return nil
}

// qualifiedSource is the source that "table" or "database.table" means where it stands, or nil.
func (q *query) qualifiedSource(name sqltext.Span) *source {
	for _, sources := range q.visible(name.From) {
		for _, s := range sources {
			if q.qualifies(name, s) || q.sameTableName(q.Name(s.aliasToken), q.Name(name.To-1)) &&
				(name.To-name.From == 1 || s.table >= 0 && q.sameTableName(q.tableOf(s).Schema.Name, q.Name(name.From))) {
				return s
			}
		}
	}
	return nil
}

// visible lists the sources that a name at the token can mean, a block at a time from the innermost.
func (q *query) visible(token int) (levels [][]*source) {
	for b := q.blockAt(token); b != nil; b = b.parent {
		sources := b.sources
		if b.tables.Holds(token) {
			if i := slices.IndexFunc(b.joins, func(j *join) bool { return j.on.Holds(token) }); i >= 0 {
				sources = slices.Concat(b.joins[i].left, b.joins[i].right)
			} else if q.blockAt(token) != b && !q.lateral(b, token) {
				continue
			}
		}
		levels = append(levels, sources)
	}
	return levels
}

// lateral reports whether the token is in a LATERAL derived table of the block.
func (q *query) lateral(b *block, token int) bool {
	for i := b.tables.From; i < token; i++ {
		if q.IsKeyword(i, "LATERAL") && q.Is(i+1, "(") && q.Closing(i+1) > token {
			return true
		}
	}
	return false
}

// resolveColumns ties each reference to a column where that is certain, and marks as used every
// column that one might mean.
func (q *query) resolveColumns() {
	if !q.plan.Writes {
		q.describeDerived()
	}
	for _, r := range q.references {
		q.resolve(r)
	}
	for _, s := range q.sources {
		if s.block.natural || q.Is(s.name.span().From-1, "TABLE") {
			s.useAll()
		}
	}
	for _, b := range q.blocks {
		for _, f := range b.fields {
			for _, s := range q.starred(b, f) {
				if !q.IsKeyword(b.All.From-2, "EXISTS") {
					s.useAll()
				}
			}
		}
	}
	for _, a := range q.aggregates {
		b := q.blockAt(a.From)
		q.irregular = q.irregular || b == nil ||
			len(q.visible(a.From)) > 1 && slices.ContainsFunc(q.referencesIn(a.Span), func(r *reference) bool { return !q.ownedBy(b, r) })
	}
}

// ownedBy reports whether a reference surely means something within the block.
func (q *query) ownedBy(b *block, r *reference) bool {
	return r.source != nil && b.All.Holds(r.source.aliasToken)
}

// starred lists the sources that a field stands for, if it is a *.
func (q *query) starred(b *block, f field) []*source {
	switch star := f.node.WildCard; {
	case star == nil:
		return nil
	case star.Table.O == "":
		return b.sources
	}
	if s := q.qualifiedSource(sqltext.Span{From: f.expression.From, To: f.expression.To - 2}); s != nil {
		return []*source{s}
	}
	return nil
}

func (s *source) useAll() {
	for i := range s.used {
		s.used[i] = s.used[i] || !s.definition.Columns[i].Invisible
	}
}

// use marks a column by its name, and returns it or -1.
func (s *source) use(name string) int {
	if s.definition == nil {
		return -1
	}
	column := s.definition.Column(name)
	if column >= 0 {
		s.used[column] = true
	}
	return column
}

func (q *query) resolve(r *reference) {
	name := q.Name(r.To - 1)
	if r.qualified() {
		if s := q.qualifiedSource(sqltext.Span{From: r.From, To: r.To - 2}); s != nil {
			if r.column = s.use(name); r.column >= 0 {
				r.source = s
			}
			return
		}
	} else if q.resolveBare(r, name) {
		return
	}
	for _, s := range q.sources { // an alias, a mistake, or a place whose rules the hub does not follow
		s.use(name)
	}
}

// resolveBare reports whether it found the block whose tables have the name.
func (q *query) resolveBare(r *reference, name string) bool {
	certain := true
	for level, sources := range q.visible(r.From) {
		var having []*source
		derived := false
		for _, s := range sources {
			if derived = derived || s.table < 0; s.use(name) >= 0 {
				having = append(having, s)
			}
		}
		if len(sources) == 0 {
			certain = certain && !q.hasAlias(q.blockAt(r.From), name)
			continue
		}
		b := sources[0].block
		if len(having) == 0 {
			certain = certain && !derived && !q.hasAlias(b, name)
			continue
		}
		// A column that USING merges is the left table's, unless a RIGHT JOIN turns that around.
		single := len(having) == 1 && (!b.shared || !derived) || b.shared && !b.flipped && !derived && b.merges(name, len(having))
		if certain && single && (level == 0 || !q.hasAlias(b, name)) {
			r.source, r.column = having[0], having[0].use(name)
		}
		return true
	}
	return false
}

// merges reports whether USING makes one column of that many.
func (b *block) merges(name string, columns int) bool {
	for _, j := range b.joins {
		if slices.ContainsFunc(j.using, func(using string) bool { return strings.EqualFold(using, name) }) {
			columns--
		}
	}
	return columns == 1
}

func (q *query) hasAlias(b *block, name string) bool {
	return slices.ContainsFunc(b.fields, func(f field) bool { return f.alias >= 0 && strings.EqualFold(q.aliasOf(f), name) })
}

func (q *query) aliasOf(f field) string {
	if q.Kind(f.alias) == sqltext.Literal {
		return q.pinned(f.alias)
	}
	return q.Name(f.alias)
}
