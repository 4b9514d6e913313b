package hubtest

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/go-mysql-org/go-mysql/mysql"
)

type testCase struct {
	steps    []step
	flavor   string // empty for both
	textOnly bool
}

type step struct {
	place      string // FILE:LINE
	sql        string
	strictness Strictness
	refusal    uint16
}

var (
	option     = regexp.MustCompile(`^\[([a-z]+) ?(\d*)\]\s*`)
	parameter  = regexp.MustCompile(`\?\{('(?:[^']|'')*'|[^}]*)\}`)
	preparable = regexp.MustCompile(`(?i)^(\(|(SELECT|WITH|INSERT|REPLACE|UPDATE|DELETE)\b)|\?\{`)
	writing    = regexp.MustCompile(`(?i)\b(INSERT|REPLACE|UPDATE|DELETE|TRUNCATE|LOAD|CALL|ALTER|DROP|EXECUTE)\b`)
)

// RunCases runs a case file, as the package comment describes.
func (h *Hub) RunCases(t *testing.T, path string) {
	cases, err := readCases(path)
	if err != nil {
		t.Fatal(err)
	}
	admin := h.adminPair(t)
	for _, c := range cases {
		if c.flavor != "" && !strings.EqualFold(c.flavor, string(h.Flavor)) {
			continue
		}
		h.runCase(t, admin, c, false)
		if !c.textOnly && c.mentions(preparable) {
			h.runCase(t, admin, c, true)
		}
	}
}

func (h *Hub) runCase(t *testing.T, admin *Pair, c *testCase, prepared bool) {
	pair := h.Pair(t)
	for _, s := range c.steps {
		label := fmt.Sprintf("%s (prepared: %t): %s", s.place, prepared, s.sql)
		got := s.run(pair.Hub, prepared)
		if s.refusal == 0 {
			pair.check(label, got, s.run(pair.Reference, prepared), s.strictness)
		} else if got.Code() != s.refusal {
			t.Errorf("%s\n got %.500s\nwant error %d", label, got.outcome(), s.refusal)
		}
	}
	pair.Close()
	if c.mentions(writing) {
		h.restore(admin, fmt.Sprintf("after %s (prepared: %t)", c.steps[0].place, prepared))
	}
}

func (c *testCase) mentions(words *regexp.Regexp) bool {
	return slices.ContainsFunc(c.steps, func(s step) bool { return words.MatchString(s.sql) })
}

func (s step) run(c *Conn, prepared bool) *Result {
	if !prepared || !preparable.MatchString(s.sql) {
		return c.Query(parameter.ReplaceAllString(s.sql, "$1"))
	}
	var args []any
	for _, match := range parameter.FindAllStringSubmatch(s.sql, -1) {
		args = append(args, argument(match[1]))
	}
	return c.Prepared(parameter.ReplaceAllString(s.sql, "?"), args...)
}

// argument gives a parameter the type that its literal has in SQL.
func argument(literal string) any {
	if strings.HasPrefix(literal, "'") {
		return strings.ReplaceAll(literal[1:len(literal)-1], "''", "'")
	}
	if strings.EqualFold(literal, "NULL") {
		return nil
	}
	if n, err := strconv.ParseInt(literal, 10, 64); err == nil {
		return n
	}
	if n, err := strconv.ParseUint(literal, 10, 64); err == nil {
		return n
	}
	if n, err := strconv.ParseFloat(literal, 64); err == nil && strings.ContainsAny(literal, "eE") {
		return n
	}
	return mysql.TypedBytes{Type: mysql.MYSQL_TYPE_NEWDECIMAL, Bytes: []byte(literal)}
}

func readCases(path string) (cases []*testCase, err error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	for i, line := range strings.Split(string(content), "\n") {
		text := strings.TrimSpace(line)
		if text == "" || strings.HasPrefix(text, "--") {
			continue
		}
		if strings.HasPrefix(line, text) || len(cases) == 0 {
			cases = append(cases, &testCase{})
		}
		place := fmt.Sprintf("%s:%d", path, i+1)
		if err := cases[len(cases)-1].add(place, text); err != nil {
			return nil, fmt.Errorf("%s: %w", place, err)
		}
	}
	if len(cases) == 0 {
		return nil, fmt.Errorf("%s has no cases", path)
	}
	return cases, nil
}

func (c *testCase) add(place, text string) error {
	s := step{place: place, strictness: Strictness{Ordered: IsOrdered(text)}}
	for match := option.FindStringSubmatch(text); match != nil; match = option.FindStringSubmatch(text) {
		text = text[len(match[0]):]
		switch match[1] {
		case "mariadb", "mysql":
			c.flavor = match[1]
		case "text":
			c.textOnly = true
		case "unordered":
			s.strictness.Ordered = false
		case "untyped":
			s.strictness.Untyped = true
		case "exact":
			s.strictness.Exact = true
		case "outcome":
			s.strictness.Outcome = true
		case "error":
			code, err := strconv.ParseUint(match[2], 10, 16)
			if err != nil {
				return fmt.Errorf("[error N] needs an error number: %w", err)
			}
			s.refusal = uint16(code)
		default:
			return fmt.Errorf("unknown option [%s]", match[1])
		}
	}
	s.sql = text
	c.steps = append(c.steps, s)
	return nil
}

// Step runs a statement as a case file would, with its ?{literal} marks as text or as parameters.
func (c *Conn) Step(statement string, prepared bool) *Result {
	return step{sql: statement}.run(c, prepared)
}
