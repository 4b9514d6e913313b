package blacklist

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"myhub/internal/sqltext"
)

// verbs are the words with which a statement can start.
var verbs = strings.Fields(`( admin alter analyze begin call check checksum commit create deallocate delete desc describe do drop
	execute explain flush get grant handler insert kill load lock optimize prepare release rename repair replace reset revoke
	rollback savepoint select set show start table truncate unlock update use values with xa`)

// mistakeIn finds what would keep an entry from refusing the statement that was meant. The cause is empty if there is none.
func mistakeIn(e *sqltext.Source) (token int, cause string) {
	for i := range e.Tokens {
		switch text := e.Text(i); {
		case !utf8.ValidString(text):
			return i, "a name is not in UTF-8; save the file as that"
		case e.Kind(i) == sqltext.Word && strings.ContainsFunc(text, isTypographic):
			return i, "a word has a curly quote, or a space that SQL does not take for one"
		}
	}
	if len(e.Tokens) > 0 && !e.Is(0, verbs...) {
		return 0, "an entry does not start as a statement does"
	}
	if !e.Is(0, "SELECT", "INSERT", "REPLACE", "UPDATE", "DELETE", "DROP", "TRUNCATE") {
		return 0, ""
	}
	rest := sqltext.Span{From: 1, To: len(e.Tokens)}
	if second := e.Find(rest, func(i int) bool { return startsAnother(e, i) }); e.Kind(second) == sqltext.Word {
		return second, "a ; is missing before a statement"
	}
	return 0, ""
}

func isTypographic(r rune) bool { return unicode.In(r, unicode.Zs, unicode.Cf, unicode.Pi, unicode.Pf) }

// startsAnother reports a verb that cannot stand outside parentheses in a query, a write, DROP or TRUNCATE.
func startsAnother(e *sqltext.Source, i int) bool {
	switch {
	case e.IsKeyword(i, "SELECT"):
		return !e.Is(0, "INSERT", "REPLACE") && !e.Is(i-1, "UNION", "EXCEPT", "INTERSECT", "ALL", "DISTINCT")
	case e.IsKeyword(i, "UPDATE"):
		return !e.Is(i-1, "FOR", "KEY")
	case e.IsKeyword(i, "INSERT", "REPLACE"):
		return !e.Is(i+1, "(")
	case e.IsKeyword(i, "TRUNCATE"): // which is not reserved
		return e.Is(i+1, "TABLE") || e.Is(0, "TRUNCATE") && !e.Is(i-1, "TRUNCATE", "TABLE")
	}
	return e.IsKeyword(i, "DELETE", "DROP", "ALTER", "CREATE", "SHOW")
}
