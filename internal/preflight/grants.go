package preflight

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// A scope is what a privilege is on. An empty name stands for all.
type scope struct{ database, table string }

// A grant is one line of SHOW GRANTS.
type grant struct {
	scope
	privileges []string
	// grantee is the account or one of its roles.
	grantee string
	// revoked marks a database that MySQL excepts from a global grant.
	revoked bool
}

const quotedName = "`(?:[^`]|``)*`"

var grantLine = regexp.MustCompile(`^(GRANT|REVOKE) (.+?) ON (\*|` + quotedName + `)\.(\*|` + quotedName + `) (?:TO|FROM) (` + quotedName + `@?|\w+)`)

// A holding is all that an account has been granted.
type holding struct {
	grants []grant
	// literal is set where a grant's database is a name and no pattern, as under partial_revokes.
	literal bool
}

// add passes over the lines about roles, proxies and routines.
func (h *holding) add(line string) {
	match := grantLine.FindStringSubmatch(line)
	if match == nil {
		return
	}
	g := grant{scope: scope{unquote(match[3]), unquote(match[4])}, grantee: match[5], revoked: match[1] == "REVOKE"}
	for privilege := range strings.SplitSeq(match[2], ",") {
		g.privileges = append(g.privileges, strings.TrimSpace(privilege))
	}
	h.grants = append(h.grants, g)
}

func unquote(name string) string {
	if name == "*" {
		return ""
	}
	return strings.ReplaceAll(name[1:len(name)-1], "``", "`")
}

func (g grant) has(privilege string) bool {
	return slices.Contains(g.privileges, privilege) || slices.Contains(g.privileges, "ALL PRIVILEGES")
}

func (h *holding) has(privilege string, on scope) bool {
	var global, revoked, table bool
	byGrantee := map[string]map[string]bool{} // of each matching pattern, whether it has the privilege
	for _, g := range h.grants {
		switch {
		case g.revoked:
			revoked = revoked || g.database == on.database && g.has(privilege)
		case g.database == "":
			global = global || g.has(privilege)
		case g.table != "":
			table = table || g.scope == on && g.has(privilege)
		case on.database != "" && h.matches(g.database, on.database):
			if byGrantee[g.grantee] == nil {
				byGrantee[g.grantee] = map[string]bool{}
			}
			byGrantee[g.grantee][g.database] = byGrantee[g.grantee][g.database] || g.has(privilege)
		}
	}
	// A server heeds only one of a grantee's patterns: the exact name, or else one of its own choice.
	for _, patterns := range byGrantee {
		if held, exact := patterns[h.pattern(on.database)]; held || !exact && !slices.Contains(slices.Collect(maps.Values(patterns)), false) {
			return true
		}
	}
	return table || global && !revoked
}

var patternPiece = regexp.MustCompile(`(?s)\\.|.`)

func (h *holding) matches(pattern, database string) bool {
	if h.literal {
		return pattern == database
	}
	wildcards := map[string]string{"%": ".*", "_": "."}
	expression := patternPiece.ReplaceAllStringFunc(pattern, func(piece string) string {
		return cmp.Or(wildcards[piece], regexp.QuoteMeta(strings.TrimPrefix(piece, `\`)))
	})
	return regexp.MustCompile("(?s)^" + expression + "$").MatchString(database)
}

// pattern matches the database and no other.
func (h *holding) pattern(database string) string {
	if h.literal {
		return database
	}
	return strings.NewReplacer(`\`, `\\`, "_", `\_`, "%", `\%`).Replace(database)
}
