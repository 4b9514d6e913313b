package exec

import (
	"slices"
	"strconv"

	"myhub/internal/backend"
)

// FOUND_ROWS() counts the rows that an OFFSET skips. A result without rows does not tell how many there were.

// notePage counts them in a merge, given its window before and after.
func (c *Call) notePage(before, after window) {
	if before.skip > 0 && after.take == before.take && (before.take > 0 || !c.Dialect.MariaDB) {
		c.Assigned = map[string]string{FoundRowsVariable: strconv.FormatUint(before.skip-after.skip, 10)}
	}
}

// passPage is passReply. It adds FOUND_ROWS() to the variables to read back, if only the server knows it.
func (c *Call) passPage(conn *backend.Conn, request backend.Request, assigns []string, out Sink) ([]string, error) {
	if c.Skipped == 0 || slices.Contains(assigns, FoundRowsVariable) {
		return assigns, c.passReply(conn, request, out)
	}
	p := &page{Sink: out}
	if err := c.passReply(conn, request, p); err != nil || p.filled {
		return assigns, err
	}
	return append(slices.Clip(assigns), FoundRowsVariable), nil
}

type page struct {
	Sink
	filled bool
}

func (p *page) Row(row []byte) error {
	p.filled = true
	return p.Sink.Row(row)
}
