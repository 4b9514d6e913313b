package plan

import (
	"strings"

	"myhub/internal/exec"
	"myhub/internal/sqltext"
	"myhub/internal/syntax"
)

// SetHubVariables is a SET that names variables that only the hub has.
type SetHubVariables struct {
	Items []HubAssignment
	// Others are the assignments that a server evaluates, or nil.
	Others sqltext.Template
}

func (SetHubVariables) control() {}

// A HubAssignment has a Word, in lower case, or else an expression as its Value.
type HubAssignment struct {
	Variable exec.HubVariable
	Global   bool
	Word     string
	Value    sqltext.Template
}

// setHubVariables returns nil for any other statement.
func (p *planner) setHubVariables() (Control, error) {
	if !p.Is(0, "SET") || p.Is(1, "STATEMENT") && !p.Is(2, "=", ":") {
		return nil, nil
	}
	var set SetHubVariables
	var others []sqltext.Template
	var refusal error
	scope := "SESSION" // a keyword holds for the assignments after it too
	for _, item := range p.Split(sqltext.Span{From: 1, To: len(p.Tokens)}) {
		target := item.From
		if p.Is(target, "GLOBAL", "PERSIST", "PERSIST_ONLY", "SESSION", "LOCAL") && !p.Is(target+1, "=", ":") {
			scope, target = strings.ToUpper(p.Text(target)), target+1
		}
		name, global, persists := strings.ToLower(p.Name(target)), scope != "SESSION" && scope != "LOCAL", strings.HasPrefix(scope, "PERSIST")
		if p.Kind(target) == sqltext.Variable {
			name, global = p.variable(target)
			persists = strings.HasPrefix(strings.ToLower(p.Text(target)), "@@persist")
		}
		variable, own := exec.HubVariableNamed(name)
		value := sqltext.Span{From: p.FindKeyword(item, "=") + 1, To: item.To}
		switch {
		case persists || global && !own:
			refusal = p.forAdmins("SET PERSIST, or SET GLOBAL of a server's variable")
		case !own:
			others = append(others, p.Template(item))
		case !p.Is(target+1, "=", ":") || value.Empty():
			return nil, syntax.ErrRejected
		case value == one(value.From) && p.IsName(value.From):
			set.Items = append(set.Items, HubAssignment{Variable: variable, Global: global, Word: strings.ToLower(p.Name(value.From))})
		default:
			set.Items = append(set.Items, HubAssignment{Variable: variable, Global: global, Value: p.Template(value)})
		}
	}
	if set.Items == nil {
		return nil, nil
	}
	set.Others = sqltext.List(",", others)
	return set, refusal
}
