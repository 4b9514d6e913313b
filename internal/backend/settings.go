package backend

import (
	"maps"
	"slices"
	"strings"

	"myhub/internal/sqltext"
)

// Settings are a session's variables, each as an SQL literal. They do not change, so sessions and
// connections share them. A name is a system variable in lower case, or @ and a quoted name.
type Settings struct {
	values map[string]string
	key    string
}

// OwnSettings are those under which the hub runs its own statements.
var OwnSettings = loginSettings(Collation{"utf8mb4_general_ci", "utf8mb4"}, "STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION").
	With("time_zone", "'+00:00'")

// baseline replaces server defaults on every connection. While the hub relays one server's rows
// the others wait, for as long as the client takes.
var baseline = map[string]string{"net_write_timeout": "86400", "last_insert_id": "0"}

// loginSettings names everything that decides how text is read, so that no server's default can
// make it read a statement differently from the hub.
func loginSettings(collation Collation, sqlMode string) *Settings {
	charset := sqltext.QuoteString(collation.Charset)
	return newSettings(map[string]string{
		"character_set_client": charset, "character_set_results": charset,
		"collation_connection": sqltext.QuoteString(collation.Name), "sql_mode": sqltext.QuoteString(sqlMode),
	})
}

func newSettings(values map[string]string) *Settings {
	s := &Settings{values: values}
	s.key = strings.Join(s.changesFrom(&Settings{}), ",")
	return s
}

// Key is equal for equal settings.
func (s *Settings) Key() string { return s.key }

// Get returns a variable's literal, or "" if it has the server's default.
func (s *Settings) Get(name string) string { return s.values[name] }

// Text is Get without the quotes, for variables whose values are plain words.
func (s *Settings) Text(name string) string { return strings.Trim(s.values[name], "'") }

// With returns settings in which name has the literal value, or its default if that is "".
func (s *Settings) With(name, literal string) *Settings {
	if s.values[name] == literal {
		return s
	}
	values := maps.Clone(s.values)
	if values[name] = literal; literal == "" {
		delete(values, name)
	}
	return newSettings(values)
}

// changesFrom lists the assignments that turn the other settings into these.
func (s *Settings) changesFrom(old *Settings) (assignments []string) {
	for _, name := range slices.Sorted(maps.Keys(old.values)) {
		if _, kept := s.values[name]; !kept {
			assignments = append(assignments, name+"="+defaultOf(name))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.values)) {
		overwritten := name == "sql_big_selects" && s.values["max_join_size"] != old.values["max_join_size"]
		if overwritten || s.values[name] != old.values[name] {
			assignments = append(assignments, name+"="+s.values[name])
		}
	}
	return assignments
}

func defaultOf(name string) string {
	if literal, ok := baseline[name]; ok {
		return literal
	}
	if name[0] == '@' {
		return "X''," + name + "=NULL" // NULL alone would leave it its type
	}
	if name == "timestamp" { // it has no global value
		return "DEFAULT"
	}
	return "@@global." + name // for some, such as foreign_key_checks, MySQL's DEFAULT is not that
}
