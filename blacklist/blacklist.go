// Package blacklist recognises statements by their shape: what is left without spacing, case,
// quoting, comments, schema qualifiers, literals and the lengths of lists.
package blacklist

import (
	"bytes"
	"errors"
	"math"
	"strings"

	"myhub/conf"
	"myhub/internal/sqltext"
)

// Lists are the global blacklist and those of the schemas. They do not change.
type Lists struct {
	// schemas has the names of all schemas, in lower case.
	schemas map[string]bool
	entries map[entry]bool
	// longest is the number of words in the longest entry.
	longest int
}

// An entry without a schema is global.
type entry struct{ schema, shape string }

// Compile reads the lists of a configuration. The error has every fault, as FILE:LINE: cause.
func Compile(cfg *conf.Config) (*Lists, error) {
	l := &Lists{schemas: map[string]bool{}, entries: map[entry]bool{}}
	for _, schema := range cfg.Schemas {
		l.schemas[strings.ToLower(schema.Name)] = true
	}
	faults := l.add("", cfg.Blacklist, cfg.BlacklistPos)
	for _, schema := range cfg.Schemas {
		faults = append(faults, l.add(schema.Name, schema.Blacklist, schema.Pos)...)
	}
	return l, errors.Join(faults...)
}

func (l *Lists) add(schema, list string, pos conf.Pos) (faults []error) {
	fail := func(near []byte, cause string) {
		near, _, _ = bytes.Cut(bytes.TrimSpace(near), []byte("\n"))
		faults = append(faults, pos.Errorf("blacklistSql: %s: %.60q", cause, near))
	}
	for rest := []byte(list); len(rest) > 0; {
		var statement sqltext.Statement
		var err error
		rest, err = statement.Scan(rest, sqltext.Dialect{Version: 80400})
		if unended, ok := errors.AsType[*sqltext.SyntaxError](err); ok {
			cause := "a quote or comment does not end"
			if bytes.IndexByte(unended.Near, 0) >= 0 {
				cause = "there is a NUL byte; save the file as UTF-8"
			}
			fail(unended.Near, cause)
			break
		}
		source := statement.Tokenize()
		if token, cause := mistakeIn(source); cause != "" {
			fail([]byte(source.Text(token)), cause)
		} else if !statement.Empty {
			words := l.shape(source, math.MaxInt)
			l.entries[entry{schema, strings.Join(words, " ")}], l.longest = true, max(l.longest, len(words))
		}
	}
	return faults
}

// Refuses reports whether the global list, or that of one of the schemas, has the statement's shape.
// Nil lists refuse nothing.
func (l *Lists) Refuses(statement *sqltext.Source, schemas ...string) bool {
	if l == nil || len(l.entries) == 0 {
		return false
	}
	shape := strings.Join(l.shape(statement, l.longest), " ")
	for _, schema := range schemas {
		if l.entries[entry{schema, shape}] {
			return true
		}
	}
	return l.entries[entry{"", shape}]
}
