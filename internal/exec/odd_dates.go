package exec

import (
	"strings"
	"time"

	"myhub/internal/wire"
	"myhub/schema"
)

// isOddDate reports whether a column's value, as its Transfer reads it, is a day that no calendar has.
// Whether a literal of it is a date at all depends on the sql_mode.
func isOddDate(column *schema.Column, value wire.Cell) bool {
	if class := column.Class(); class != schema.Date && class != schema.DateTime || len(value) < len(time.DateOnly) {
		return false
	}
	return !isTime(value[:len(time.DateOnly)], time.DateOnly)
}

// admitsDate reports whether a literal of an odd date is stored as it is under a sql_mode.
func admitsDate(mode string, value wire.Cell) bool {
	switch day := string(value[:len(time.DateOnly)]); {
	case day == "0000-00-00": // it is stored, or the statement fails
		return true
	case strings.Contains(day, "-00"):
		return !strings.Contains(mode, "NO_ZERO_IN_DATE")
	default:
		return strings.Contains(mode, "ALLOW_INVALID_DATES") || isTime([]byte("0001"+day[4:]), time.DateOnly)
	}
}
