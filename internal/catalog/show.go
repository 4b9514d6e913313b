package catalog

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"

	"myhub/internal/backend"
	"myhub/internal/exec"
	"myhub/internal/wire"
)

// Show is a SHOW statement whose rows the hub makes or changes.
type Show struct {
	Source Source
	Like   *Like
	// Select reads the rows as a derived table. It applies WHERE, if the statement is Conditional,
	// and otherwise serves only to have a server convert text to the client's character set.
	Select      exec.Statement
	Conditional bool
}

// Like is a LIKE clause.
type Like struct {
	Pattern exec.Operand
	Column  int
	// Exact is true for names of databases and tables, whose case counts unless the servers fold it.
	Exact bool
	// Titles is true if the column's heading shows the pattern.
	Titles bool
}

// Run implements exec.Operator.
func (s *Show) Run(c *exec.Call, out exec.Sink) error {
	r := &Reader{Call: c}
	result, err := s.rows(r)
	if err != nil {
		return err
	}
	if s.Conditional || !r.sendable(result.Rows) {
		return r.withDerived([]*backend.Result{result}, func() error { return s.Select.Run(c, out) })
	}
	return c.SendRows(out, result.Columns, result.Rows)
}

// Describe implements exec.Statement.
func (s *Show) Describe(c *exec.Call) ([]wire.Column, error) {
	if s.Conditional {
		return (&Query{Sources: []Source{s.Source}, Statement: s.Select}).Describe(c)
	}
	result, err := s.rows(&Reader{Call: c, describing: true})
	if err != nil {
		return nil, err
	}
	return result.Columns, nil
}

// Explain implements exec.Operator.
func (s *Show) Explain(c *exec.Call) exec.Step { return s.Select.Explain(c) }

func (s *Show) rows(r *Reader) (*backend.Result, error) {
	result, err := s.Source(r)
	if err != nil || s.Like == nil {
		return result, err
	}
	pattern := r.Value(s.Like.Pattern).Text
	if !r.readable(pattern) {
		return nil, wire.Unsupported("a SHOW pattern outside ASCII in this character set", "use SET NAMES utf8mb4")
	}
	matcher, err := likeMatcher(string(pattern), s.Like.Exact && !r.Cluster.Info().FoldsNames)
	if err != nil {
		return nil, errLongPattern
	}
	if len(pattern) > 0 || !r.Dialect.MariaDB { // which takes an empty pattern for none
		result.Rows = slices.DeleteFunc(result.Rows, func(row []wire.Cell) bool { return !matcher.Match(row[s.Like.Column]) })
	}
	if s.Like.Titles {
		result.Columns[0].Name = slices.Concat(result.Columns[0].Name, []byte(" ("), pattern, []byte(")"))
	}
	return result, nil
}

var errLongPattern = wire.Unsupported("so long a pattern", "shorten it")

var patternPieces = regexp.MustCompile(`(?s)\\.|.`)

func likeMatcher(pattern string, exact bool) (*regexp.Regexp, error) {
	flags := "(?is)"
	if exact {
		flags = "(?s)"
	}
	return regexp.Compile(flags + "^" + patternPieces.ReplaceAllStringFunc(strings.ToValidUTF8(pattern, "?"), func(piece string) string {
		switch {
		case piece == "%":
			return ".*"
		case piece == "_":
			return "."
		case len(piece) > 1:
			piece = strings.TrimPrefix(piece, `\`)
		}
		return regexp.QuoteMeta(piece)
	}) + "$")
}

// onlyName is the one name that a pattern matches, or "".
func (r *Reader) onlyName(like *Like) string {
	if like == nil {
		return ""
	}
	matcher, err := likeMatcher(r.value(&Name{Operand: like.Pattern}), true)
	if err != nil {
		return ""
	}
	if name, whole := matcher.LiteralPrefix(); whole {
		return name
	}
	return ""
}

func (r *Reader) takesAnyBytes() bool {
	charset := r.Settings.Text("character_set_results")
	return charset == "binary" || charset == "NULL"
}

func (r *Reader) sendable(rows [][]wire.Cell) bool {
	return r.takesAnyBytes() || r.Settings.Text("character_set_results") == "utf8mb4" || !slices.ContainsFunc(rows, func(row []wire.Cell) bool {
		return slices.ContainsFunc(row, func(cell wire.Cell) bool { return !isASCII(cell) })
	})
}

// Asked is the Source of a statement that a server answers for the session.
func Asked(route *exec.Route) Source {
	return func(r *Reader) (*backend.Result, error) { return r.collect(route) }
}

func (r *Reader) collect(route *exec.Route) (*backend.Result, error) {
	return r.collectIn("utf8mb4", route)
}

func (r *Reader) collectIn(charset string, route *exec.Route) (*backend.Result, error) {
	var all collector
	return &all.Result, r.RunAsText(charset, route, &all)
}

type collector struct{ backend.Result }

func (c *collector) Columns(columns []wire.Column) error {
	c.Result.Columns = wire.CloneColumns(columns)
	return nil
}

func (c *collector) Row(row []byte) error {
	cells, err := wire.Text.SplitRow(c.Result.Columns, bytes.Clone(row), nil)
	c.Rows = append(c.Rows, cells)
	return err
}

// ColumnsLike keeps the columns whose names match a pattern, or all if it is empty.
func ColumnsLike(columns []wire.Column, pattern string) ([]wire.Column, error) {
	matcher, err := likeMatcher(cmp.Or(pattern, "%"), false)
	if err != nil {
		return nil, errLongPattern
	}
	return slices.DeleteFunc(columns, func(c wire.Column) bool { return !matcher.Match(c.Name) }), nil
}
