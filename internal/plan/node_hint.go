package plan

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/backend"
	"myhub/internal/exec"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
	"myhub/xa"
)

var hintWord = regexp.MustCompile(`^[\pL\pN_$.-]+$`)

// OnNode plans an admin's statement that starts with /*node*/, and returns nil for any other.
// The plan is that admin's alone.
func OnNode(r *Request) (*Plan, error) {
	s := r.Statement
	if !r.Admin || s.Empty || len(s.Holes) == 0 || s.Holes[0].Kind != sqltext.CommentHole || len(bytes.TrimSpace(s.Text[:s.Holes[0].Start])) > 0 {
		return nil, nil
	}
	comment, isBlock := strings.CutPrefix(string(s.HoleText(0)), "/*")
	name := strings.TrimSuffix(comment, "*/")
	node := r.Engine.Cluster.Node(name)
	switch {
	case !isBlock || strings.EqualFold(name, "master"):
		return nil, nil
	case node != nil:
		return (&planner{Request: r, Source: s.Tokenize(), plan: &Plan{Database: r.Database}}).onNode(node)
	case hintWord.MatchString(name):
		return nil, wire.Errorf(mysql.ER_BAD_DB_ERROR, "Unknown node database '%s' in the hint; for a plain comment, put spaces inside it", name)
	}
	return nil, nil
}

func (p *planner) onNode(node *backend.Node) (*Plan, error) {
	if p.changesSession() {
		return nil, wire.Unsupported("a node hint on a statement about the session or its transaction", "send it without the hint")
	}
	queries := p.Is(0, "SELECT", "TABLE", "VALUES", "(", "SHOW", "EXPLAIN", "DESCRIBE", "DESC", "CHECKSUM")
	root := &exec.OnNode{SQL: p.Template(p.All()), Calls: p.Is(0, "CALL", "BEGIN")}
	root.Defines = !queries && !p.startsData(0) && !p.Is(0, "DO", "LOAD")
	if root.Defines && len(p.Temporaries) > 0 {
		return nil, wire.Unsupported("a node hint on this statement in a session with temporary tables", "use another session")
	}
	// Even a query may call a function that writes.
	root.Scope = exec.Scope{Nodes: []*backend.Node{node}, Home: node, NeedsDatabase: true, Access: xa.Write, LoadsFile: p.Is(0, "LOAD") && p.FindKeyword(p.All(), "LOCAL") < len(p.Tokens)}
	p.plan.Root, p.plan.Defines, p.plan.Writes, p.plan.UsesTables = root, root.Defines, !queries, true
	p.plan.Nature, p.plan.Outline, p.plan.Blacklisted = OnOneNode, p.outline(), p.Blacklist.Refuses(p.Source)
	return p.plan, nil
}

// changesSession finds the statements whose effect would end with the borrowed connection.
func (p *planner) changesSession() bool {
	switch {
	case p.Is(0, "SET"):
		return !p.Is(1, "GLOBAL", "PERSIST", "PERSIST_ONLY", "PASSWORD") && !strings.HasPrefix(strings.ToLower(p.Text(1)), "@@global.")
	case p.Is(0, "BEGIN"):
		return !p.Is(1, "NOT")
	case p.Is(0, "CREATE"):
		return p.Is(1, "TEMPORARY") || p.Is(1, "OR") && p.Is(3, "TEMPORARY")
	}
	return p.Is(0, "START") && p.Is(1, "TRANSACTION") ||
		p.Is(0, "COMMIT", "ROLLBACK", "SAVEPOINT", "RELEASE", "USE", "LOCK", "UNLOCK", "PREPARE", "EXECUTE", "DEALLOCATE", "HANDLER") ||
		p.Is(0, "XA") && p.Is(1, "START", "BEGIN", "END", "PREPARE")
}
