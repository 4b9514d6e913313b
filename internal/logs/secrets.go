package logs

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"myhub/internal/sqltext"
)

// A statement may hold a password if one of its runs of letters contains a secretPart, is a
// secretWord, or ends a secretPhrase. Strings and comments count, since PREPARE and stored programs
// carry SQL in them. The phrases catch a statement in which IDENTIFIED or PASSWORD is mistyped.
var (
	secretParts   = [][]byte{[]byte("passw"), []byte("pwd"), []byte("passphrase"), []byte("identified"), []byte("secret"), []byte("encrypt"), []byte("decrypt"), []byte("credential")}
	secretWords   = []string{"pass", "pw", "md", "sha", "encode", "decode", "grant", "authentication"}
	secretPhrases = map[string][]string{
		"user": {"create", "alter", "replace"}, "server": {"create", "alter", "replace", "admin"}, "node": {"admin"},
		"master": {"change"}, "replication": {"change", "group"}, "slave": {"start"}, "replica": {"start"},
	}
)

// NamesSecret reports whether a column of that name may hold passwords.
func NamesSecret(column string) bool { return secretAt([]byte(column)) >= 0 }

// secretAt is the end of the first sign that text holds a password, or -1.
func secretAt(text []byte) int {
	const longestPart = 10
	var memory [2][64]byte
	word, before := memory[0][:0], memory[1][:0]
	for i := 0; i <= len(text); i++ {
		if i == len(text) || text[i]|0x20 < 'a' || text[i]|0x20 > 'z' {
			if len(word) > 1 && (isSecret(before, word) || hasLogin(text[i:])) {
				return i
			}
			if len(word) > 0 {
				word, before = before[:0], word
			}
			continue
		}
		if len(word) == cap(word) {
			if isSecret(before, word) {
				return i
			}
			word = append(word[:0], word[len(word)-longestPart:]...)
		}
		word = append(word, text[i]|0x20)
	}
	return -1
}

func isSecret(before, word []byte) bool {
	return slices.Contains(secretWords, string(word)) || slices.Contains(secretPhrases[string(word)], string(before)) ||
		slices.ContainsFunc(secretParts, func(part []byte) bool { return len(word) >= len(part) && bytes.Contains(word, part) })
}

// hasLogin reports whether text is the rest of a URL, after its scheme, that has a user and a password.
func hasLogin(text []byte) bool {
	rest, isURL := bytes.CutPrefix(text[:min(len(text), 512)], []byte("://"))
	if !isURL {
		return false
	}
	if end := bytes.IndexAny(rest, "/ "); end >= 0 && !bytes.Contains(rest[:end], []byte(":")) {
		return false
	}
	login, _, found := bytes.Cut(rest, []byte("@"))
	return found && bytes.Contains(login, []byte(":"))
}

// withoutValues has a ? for each literal, and no comments. If the statement is misread, a password
// may be standing there without quotes, so it ends at the first sign of one.
func withoutValues(text []byte, dialect sqltext.Dialect, misread bool) string {
	end := min(len(text), maxText)
	if at := secretAt(text[:end]); misread && at >= 0 {
		end = at
	}
	var statement sqltext.Statement
	rest, err := statement.Scan(text[:end], dialect)
	if unfinished, ok := errors.AsType[*sqltext.SyntaxError](err); ok {
		end -= len(unfinished.Near)
		rest, _ = statement.Scan(text[:end], dialect)
	}
	redacted := statement.Redacted()
	clipped := len(redacted)+2*len(statement.Holes) < len(statement.Shape)
	if redacted = strings.TrimSpace(redacted); clipped || end < len(text) || len(rest) > 0 {
		return redacted + " …"
	}
	return redacted
}

// harmless is a statement as it is or, if it may hold a password, up to the first sign of one and without values.
func harmless(statement string) string {
	if text := []byte(statement); secretAt(text) >= 0 {
		return withoutValues(text, sqltext.Dialect{}, true)
	}
	return statement
}
