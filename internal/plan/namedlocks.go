package plan

import (
	"slices"
	"strings"

	"myhub/internal/backend"
	"myhub/internal/exec"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
)

// NamedLocks describes a statement that calls GET_LOCK or its kin. The locks are the server's own,
// so they hold across hubs, under names that are hashed with the schema's.
type NamedLocks struct {
	Node *backend.Node
	// Names gives one row with the server's names of the locks that the statement may take. It may be nil.
	Names exec.Statement
	// Untracked is true if it may also take locks whose names cannot be told beforehand.
	Untracked   bool
	ReleasesAll bool
	// AsksHolder is true for IS_USED_LOCK.
	AsksHolder bool
}

// bindLocks runs after all else is bound, since it has to know what the names are made of.
func (q *query) bindLocks() error {
	if len(q.lockCalls) == 0 {
		return nil
	}
	locks := &NamedLocks{Node: q.anyNode()}
	if locks.Node == nil {
		return wire.ErrNoServer
	}
	if q.spread || slices.ContainsFunc(q.scope.Tables, func(t exec.Table) bool { return t.Parts[0].Node.Server != locks.Node.Server }) {
		return wire.Unsupported("named locks in a statement on sharded tables, or on those of another schema", "take the lock in a statement of its own")
	}
	open, end := q.lockNaming()
	var names []sqltext.Template
	var edits []sqltext.Edit
	for _, call := range q.lockCalls {
		closing := q.Closing(call + 1)
		name := sqltext.Span{From: call + 2, To: q.FindKeyword(sqltext.Span{From: call + 2, To: closing}, ",")}
		if name.Empty() { // for any other function, the server will object
			locks.ReleasesAll = true
			continue
		}
		before, after := sqltext.Join(q.Template(sqltext.Span{From: call, To: name.From}), open), sqltext.Join(end, q.Template(one(name.To)))
		switch function := strings.ToLower(q.Name(call)); {
		case function == "is_used_lock":
			locks.AsksHolder = true
			before = sqltext.Format("(CASE COALESCE(%s", before)
			after = sqltext.Format("%s,0) WHEN 0 THEN NULL %s END|0)", after, slot(exec.FactSlot, int(exec.LockHoldersFact)))
		case function == "get_lock" && q.isSteady(name):
			names = append(names, sqltext.Join(open, q.Template(name, q.edits...), end))
		case function == "get_lock":
			locks.Untracked = true
		}
		edits = append(edits, sqltext.Edit{Span: sqltext.Span{From: call, To: name.From}, With: before}, sqltext.Edit{Span: one(name.To), With: after})
	}
	if names != nil {
		sql := sqltext.Format("SELECT %s LIMIT 1", sqltext.List(",", names))
		locks.Names = &exec.Route{Scope: q.newScope(nil), Direct: sql, Sample: sql}
	}
	q.edits, q.plan.Locks = append(q.edits, edits...), locks
	return nil
}

// lockNaming is the SQL that goes around a lock's name. Without a schema, locks are the user's own.
func (q *query) lockNaming() (open, end sqltext.Template) {
	scope := sqltext.Format("'user',HEX(%s)", slot(exec.FactSlot, int(exec.AccountFact)))
	if s := q.Engine.Catalog.Schema(q.Database); s != nil {
		scope = sqltext.Text("'schema',HEX(" + sqltext.QuoteBytes([]byte(s.Name)) + ")")
	}
	fold := "LOWER"
	if q.Dialect.MariaDB { // which tells names apart by case
		fold = ""
	}
	return sqltext.Format("CONVERT(CONCAT('myhub:',SHA2(CONCAT(CONVERT(CONCAT(%s,':') USING utf8mb4),"+fold+"(CONVERT((", scope),
		sqltext.Text(") USING utf8mb4))),224)) USING ascii)")
}

// isSteady reports whether an expression has the same value just before the statement as in it.
func (q *query) isSteady(span sqltext.Span) bool {
	return span.To-span.From == 1 && q.Kind(span.From) == sqltext.Literal ||
		len(q.referencesIn(span))+len(q.blocksIn(span))+len(q.assignments)+len(q.stored) == 0 &&
			!q.scope.UsesClock && !anyIn(span, q.volatile, q.lockCalls, q.windows) && len(q.aggregates) == 0
}
