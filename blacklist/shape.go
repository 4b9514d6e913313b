package blacklist

import (
	"slices"
	"strings"

	"myhub/internal/sqltext"
)

// value stands for any literal or parameter. No name can be taken for it, since names are quoted.
const value = "?"

// shape is what statements that the blacklist calls alike have in common. It gives up, with nil, on
// one that is sure to have more than most words.
func (l *Lists) shape(source *sqltext.Source, most int) (words []string) {
	var opens []int
	for i := executed(source); i < len(source.Tokens); i++ {
		switch {
		case isValue(source, i):
			words = appendValue(words)
		case source.IsName(i) && source.Is(i+1, ".") && l.schemas[strings.ToLower(source.Name(i))]:
			i++
		case source.IsName(i):
			words = append(words, name(source.Name(i)))
		case source.Is(i, "("):
			opens, words = append(opens, len(words)), append(words, "(")
		case source.Is(i, ")") && len(opens) > 0:
			words, opens = dropRepeats(append(words, ")"), opens[len(opens)-1]), opens[:len(opens)-1]
			if len(words)/2 > most { // what is dropped later repeats something that stays
				return nil
			}
		default:
			words = append(words, strings.ToLower(source.Text(i)))
		}
	}
	return words
}

func name(text string) string { return sqltext.QuoteName(strings.ToLower(text)) }

func among(word string, names ...string) bool {
	return slices.ContainsFunc(names, func(n string) bool { return word == name(n) })
}

// executed is where the statement starts after a prefix that still runs it.
func executed(source *sqltext.Source) int {
	start := 0
	if source.Is(0, "EXPLAIN", "DESCRIBE", "DESC") {
		start++
	}
	if !source.Is(start, "ANALYZE") || source.Is(start+1, "TABLE", "TABLES", "LOCAL", "NO_WRITE_TO_BINLOG") {
		return 0
	}
	if source.Is(start+1, "FORMAT") {
		start += 3
	}
	return start + 1
}

func isValue(source *sqltext.Source, i int) bool {
	tested := source.Is(i-1, "IS") || source.Is(i-1, "NOT") && source.Is(i-2, "IS")
	return source.Kind(i) == sqltext.Literal || source.IsKeyword(i, "NULL", "TRUE", "FALSE") && !tested
}

// appendValue lets a value take in what is part of it: an introducer, a string before it, its signs.
func appendValue(words []string) []string {
	for n := len(words); n > 1; n = len(words) {
		last := words[n-1]
		signs := (last == "-" || last == "+") && expectsOperand(words[n-2])
		if !signs && last != value && !isIntroducer(last) {
			break
		}
		words = words[:n-1]
	}
	return append(words, value)
}

func isIntroducer(word string) bool {
	return strings.HasPrefix(word, "`_") || among(word, "n", "date", "time", "timestamp")
}

func expectsOperand(before string) bool {
	if before[0] == '`' {
		return among(before, "select", "where", "having", "on", "and", "or", "xor", "not", "between", "case", "when", "then", "else", "interval", "div", "mod", "like")
	}
	return before != ")" && before != value && before[0] != '@'
}

// dropRepeats shortens the list that has just been closed: (?, ?) to (?), and (?), (?) to (?). After
// VALUES, rows of any kind repeat. The arguments of a function keep their number.
func dropRepeats(words []string, open int) []string {
	if open < 1 {
		return words
	}
	row := words[open:]
	plain := row[1] == value && !slices.ContainsFunc(row[1:len(row)-1], func(word string) bool { return word != value && word != "," })
	if plain && among(words[open-1], "in") {
		return append(words[:open+2], ")")
	}
	before := open - 1 - len(row)
	if before > 0 && words[open-1] == "," && (plain || among(words[before-1], "values", "value")) && slices.Equal(words[before:open-1], row) {
		return words[:open-1]
	}
	return words
}
