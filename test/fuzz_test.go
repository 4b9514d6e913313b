package test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"myhub/internal/hubtest"
	"myhub/internal/sandbox"
)

var (
	parameterMark = regexp.MustCompile(`\?\{[^}]*\}`)
	roughToken    = regexp.MustCompile(`\w+|\S`)
)

// sampleStatements takes every nth line of the case files.
func sampleStatements(t testing.TB, nth int) (statements []string) {
	files, _ := filepath.Glob("cases/*.sql")
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for i, line := range strings.Split(string(text), "\n") {
			if line = strings.TrimSpace(line); i%nth == 0 && line != "" && line[0] != '[' && line[0] != '-' {
				statements = append(statements, parameterMark.ReplaceAllString(line, "?"))
			}
		}
	}
	if len(statements) == 0 {
		t.Fatal("there are no case files")
	}
	return statements
}

// expectWholeSession plans a text without executing it. A panic would end the session.
func expectWholeSession(t *testing.T, app *hubtest.Conn, sql string) {
	if prepared, err := app.Prepare(sql); err == nil {
		_ = prepared.Close() // the ping tells of a failure
	}
	app.Query("EXPLAIN ROUTE " + strings.ReplaceAll(sql, "?", "1"))
	if err := app.Ping(); err != nil {
		t.Fatalf("%q ended the session: %v", sql, err)
	}
}

func TestStatementsThatEndTooSoon(t *testing.T) {
	app := hubtest.Shared(t, sandbox.MariaDB).Connect(t)
	app.Refused(1064, "SHOW")
	for _, sql := range sampleStatements(t, 16) {
		for _, token := range roughToken.FindAllStringIndex(sql, 40) {
			expectWholeSession(t, app, sql[:token[1]])
		}
	}
}

func FuzzPlanning(f *testing.F) {
	for _, sql := range append(sampleStatements(f, 8), "SHOW", "TABLE a.") {
		f.Add(sql)
	}
	app := hubtest.Shared(f, sandbox.MariaDB).Connect(f)
	f.Fuzz(func(t *testing.T, sql string) { expectWholeSession(t, app, sql) })
}
