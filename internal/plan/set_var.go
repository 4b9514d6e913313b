package plan

import (
	"regexp"
	"slices"
	"strings"

	"myhub/internal/wire"
	"myhub/schema"
)

// MySQL's optimizer hints can set variables for one statement, of which a fragment carries no trace.

var (
	optimizerHint = regexp.MustCompile(`(?s)/\*\+.*?\*/`)
	settingHint   = regexp.MustCompile("(?i)SET_VAR\\s*\\(\\s*`?(\\w+)`?\\s*=\\s*([^)]*?)\\s*\\)|(MAX_EXECUTION_TIME)\\s*\\(\\s*(\\d+)\\s*\\)")
	smallNumber   = regexp.MustCompile(`^\d{1,18}$`)

	// Only servers read passedVariables. The hub itself reads placingVariables to place a row, and
	// combiningVariables to put rows together.
	passedVariables    = strings.Fields("group_concat_max_len div_precision_increment max_execution_time foreign_key_checks unique_checks")
	placingVariables   = strings.Fields("sql_mode time_zone timestamp auto_increment_increment auto_increment_offset")
	combiningVariables = strings.Fields("max_sort_length sql_select_limit sql_auto_is_null sql_safe_updates")
)

// readHints gives the scope the variables that hints set, or notes one that needs the statement whole.
func (q *query) readHints() error {
	if !q.Hinted || q.Dialect.MariaDB {
		return nil
	}
	for _, hint := range optimizerHint.FindAllString(string(q.Statement.Shape), -1) {
		for _, match := range settingHint.FindAllStringSubmatch(hint, -1) {
			name, value := strings.ToLower(match[1]+match[3]), match[2]+match[4]
			if value = strings.NewReplacer("ON", "1", "OFF", "0").Replace(strings.ToUpper(value)); name == "max_execution_time" && q.plan.Writes {
				continue
			}
			refusal := wire.Unsupported("the hint SET_VAR("+name+") across sub-tables", "SET the variable for the session")
			switch passed, placing := slices.Contains(passedVariables, name), slices.Contains(placingVariables, name); {
			case passed && smallNumber.MatchString(value):
				q.scope.Hinted = append(q.scope.Hinted, [2]string{name, value})
			case placing && (q.plan.Writes || name == "time_zone" && slices.ContainsFunc(q.sources, q.placedByTimestamp)):
				return refusal
			case passed, placing, slices.Contains(combiningVariables, name):
				q.undivided = refusal
			}
		}
	}
	return nil
}

func (q *query) placedByTimestamp(s *source) bool {
	return q.sharded(s) && s.definition.Columns[s.definition.Key].Class() == schema.Timestamp
}
