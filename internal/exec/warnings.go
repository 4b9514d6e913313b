package exec

import (
	"math"
	"slices"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/backend"
	"myhub/internal/wire"
)

// maxWarnings is the servers' default for max_error_count.
const maxWarnings = 1024

// aboutText are the warnings that a server gives for a statement's text, and so once for each
// part that is sent it. The others are about rows.
var aboutText = []uint16{
	mysql.ER_WARN_DEPRECATED_SYNTAX, mysql.ER_WARN_DEPRECATED_SYNTAX_NO_REPLACEMENT, mysql.ER_PARSE_ERROR, mysql.ER_NON_UNIQ_ERROR,
	3719, 3720, 3778, // utf8 and NATIONAL as names of utf8mb3, and its collations
}

// collect adds the warnings of the statement that just ended on conn.
func (c *Call) collect(conn *backend.Conn) error {
	count := int(conn.OK.Warnings)
	if count == 0 {
		return nil
	}
	var warnings []wire.Warning
	var err error
	if len(c.Warnings) < maxWarnings {
		warnings, err = conn.Warnings()
	}
	earlier := c.Warnings
	for _, w := range warnings {
		if w.Message = c.logicalMessage(w.Code, w.Message); slices.Contains(aboutText, w.Code) && slices.Contains(earlier, w) {
			count--
		} else if len(c.Warnings) < maxWarnings {
			c.Warnings = append(c.Warnings, w)
		}
	}
	c.OK.Warnings = uint16(min(int(c.OK.Warnings)+count, math.MaxUint16))
	return err
}
