package exec

import (
	"bytes"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/backend"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
	"myhub/xa"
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

func countWarnings(warnings []wire.Warning) map[wire.Warning]int {
	if len(warnings) == 0 {
		return nil
	}
	counts := map[wire.Warning]int{}
	for _, w := range warnings {
		counts[w]++
	}
	return counts
}

// dropWarnings removes that many of each from c.Warnings[from:], the last ones first.
func (c *Call) dropWarnings(from int, surplus map[wire.Warning]int) {
	for i := len(c.Warnings) - 1; i >= from; i-- {
		if w := c.Warnings[i]; surplus[w] > 0 {
			surplus[w]--
			c.Warnings, c.OK.Warnings = slices.Delete(c.Warnings, i, i+1), c.OK.Warnings-1
		}
	}
}

// dropRepeats leaves one part's share of the warnings in c.Warnings[from:] that every part gave
// before it read a row, as for a bad constant. EXPLAIN gives those.
func (c *Call) dropRepeats(from int, unit Unit, targets []target, sql sqltext.Template, access xa.Access) error {
	seen, parts := countWarnings(c.Warnings[from:]), partsIn(targets)
	if parts == 1 || len(seen) == len(c.Warnings)-from {
		return nil
	}
	conn, err := c.connectOne(c.bindFirst(unit, targets), access)
	if err != nil {
		return err
	}
	defer c.releaseOne(conn)
	if err := conn.Send(c.request(sqltext.Format("EXPLAIN %s", sql))); err != nil {
		return err
	}
	if err := conn.Drain(); err != nil {
		if isStatementError(err) && wire.Code(err) != mysql.ER_LOCK_DEADLOCK {
			return nil // the statement itself has succeeded
		}
		return err
	}
	early, err := conn.Warnings()
	for i, w := range early {
		early[i].Message = c.logicalMessage(w.Code, w.Message)
	}
	surplus, each := map[wire.Warning]int{}, countWarnings(early)
	for w, count := range seen {
		surplus[w] = min((parts-1)*each[w], count-each[w])
		if late := count - parts*each[w]; late > 1 && late <= parts && c.quotesComparand(w) {
			surplus[w] += late - 1
		}
	}
	c.dropWarnings(from, surplus)
	return err
}

// quotesComparand reports whether a warning is about a value that the statement compares with. A
// server may convert that once, when it meets the first row.
func (c *Call) quotesComparand(w wire.Warning) bool {
	for i, hole := range c.Statement.Holes {
		before := bytes.TrimRight(c.Statement.Text[:hole.Start], " \t\r\n")
		if w.Code != mysql.ER_TRUNCATED_WRONG_VALUE || len(before) == 0 || !strings.ContainsRune("=<>", rune(before[len(before)-1])) {
			continue
		}
		if v := c.Value(Operand{Kind: Hole, Hole: int32(i)}); v.Kind == sqltext.String && strings.HasSuffix(w.Message, "'"+string(v.Text)+"'") {
			return true
		}
	}
	return false
}

// recountInfo puts the statement's own count into a text such as "Rows matched: 2  Changed: 1  Warnings: 0".
func (c *Call) recountInfo() {
	const label = "Warnings: "
	if at := bytes.LastIndex(c.OK.Info, []byte(label)); at >= 0 {
		c.OK.Info = strconv.AppendUint(c.OK.Info[:at+len(label)], uint64(c.OK.Warnings), 10)
	}
}
