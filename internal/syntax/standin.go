package syntax

import (
	"strings"

	"myhub/internal/sqltext"
)

const anyName = "n_"

var anyLiteral = [...]string{
	sqltext.IntegerHole: "1", sqltext.DecimalHole: "1.0", sqltext.FloatHole: "1e0",
	sqltext.StringHole: "'1'", sqltext.BitsHole: "0x01", sqltext.ParamHole: "?",
}

// standIn is what the parser reads in place of a token.
func standIn(s *sqltext.Source, i int) string {
	switch text := s.Text(i); {
	case s.Kind(i) == sqltext.Symbol:
		return text
	case namesCharset(s, i): // the parser knows only a few
		return "binary"
	case s.Kind(i) == sqltext.Literal:
		return anyLiteral[s.HoleKind(i)]
	case s.Kind(i) == sqltext.Variable:
		return text[:len(text)-len(strings.TrimLeft(text, "@"))] + "v "
	case text[0] == '_' && (s.HoleKind(i+1) == sqltext.StringHole || s.HoleKind(i+1) == sqltext.BitsHole):
		return "_binary"
	case s.Kind(i) == sqltext.QuotedName, s.Dotted(i), text[0] <= '9', !isASCII(text),
		s.Is(i, "ilike", "tablesample", "stats_extended", "tidb_current_tso"), s.Is(i, "array") && !s.Is(i+1, ")"):
		return anyName
	case s.Is(i, "VALUE") && s.Is(i+1, "(") && s.Is(i-1, "=", "+", "-", "(", ","): // MariaDB's VALUES()
		return "VALUES"
	case s.Is(i, "NCHAR", "VARCHAR") && s.Is(i-1, "AS"):
		return "CHAR"
	default:
		return text
	}
}

func namesCharset(s *sqltext.Source, i int) bool {
	return s.IsKeyword(i-1, "COLLATE") || s.Is(0, "LOAD") && s.Is(i-1, "SET") && s.Is(i-2, "CHARACTER") || s.Is(i+1, ")", "COLLATE") &&
		(s.IsKeyword(i-1, "USING") || s.Is(i-1, "SET") && s.Is(i-2, "CHARACTER", "CHAR") || s.Is(i-1, "CHARSET") && s.Is(i-2, "CHAR", ")") && s.Is(i-3, "AS") == s.Is(i-2, "CHAR"))
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r > 0x7f })
}
