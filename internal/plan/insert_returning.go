package plan

import (
	"myhub/internal/exec"
	"myhub/internal/sqltext"
	"myhub/internal/syntax"
	"myhub/internal/wire"
)

var errReturning = wire.Unsupported("RETURNING with IGNORE, a SELECT, assignments or computed unique keys across sub-tables", "insert the rows, then select them")

// returningAt is where MariaDB's RETURNING starts in an INSERT or REPLACE, or else the end.
func (p *planner) returningAt() int {
	if !p.Dialect.MariaDB || !p.Is(0, "INSERT", "REPLACE") {
		return len(p.Tokens)
	}
	return p.FindKeyword(p.All(), "RETURNING")
}

// insertReturning plans what ORMs send to MariaDB for every insert, to learn its generated values.
func (p *planner) insertReturning() (exec.Statement, error) {
	q, err := p.analyze(sqltext.Span{To: p.returningAt()})
	if err != nil {
		return nil, err
	}
	clause, plain := q.returning(q.blocks[0].sources[0])
	if !plain {
		return nil, syntax.ErrRejected
	}
	root, err := q.build()
	if err != nil {
		return nil, err
	}
	switch root := root.(type) {
	case *exec.Insert:
		if !root.Ignore && !root.SetsInsertID && len(root.Scope.Assigns) == 0 {
			root.Tail, root.Returns, root.Staged = sqltext.Join(root.Tail, clause), true, exec.Refusal{Err: errReturning}
			return root, nil
		}
	case *exec.Route:
		if root.Direct != nil {
			root.Direct = sqltext.Join(root.Direct, clause)
			root.Sample, root.Spread = root.Direct, exec.Refusal{Err: errReturning}
			root.InsertIDs = &exec.InsertIDs{} // a reply with rows carries no id
			return root, nil
		}
	}
	return nil, errReturning
}

// returning renders the clause if it lists only columns, without the qualifiers that a sub-table lacks.
func (q *query) returning(target *source) (clause sqltext.Template, plain bool) {
	var fields []sqltext.Template
	for _, field := range q.Split(sqltext.Span{From: q.span.To + 1, To: len(q.Tokens)}) {
		if q.Is(field.From+1, ".") && q.IsName(field.From) && q.sameTableName(q.Name(field.From), q.Name(target.name.table)) {
			field.From += 2
		}
		size := field.To - field.From
		column := q.Kind(field.From) == sqltext.QuotedName || q.Kind(field.From) == sqltext.Word && target.definition == nil && !q.Is(field.From, "CURRENT_USER", "CURRENT_ROLE") ||
			q.IsName(field.From) && target.definition != nil && target.definition.Column(q.Name(field.From)) >= 0
		aliased := size == 3 && q.Is(field.From+1, "AS") && q.IsName(field.From+2)
		if star := size == 1 && q.Is(field.From, "*"); !star && (!column || size != 1 && !aliased) {
			return nil, false
		}
		fields = append(fields, q.Template(field))
	}
	return sqltext.Format(" RETURNING %s", sqltext.List(", ", fields)), fields != nil && !q.Is(len(q.Tokens)-1, ",")
}
