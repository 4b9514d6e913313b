package backend

// scratch is the hub's empty temporary tables that stay on a spare connection.
type scratch struct {
	asked bool
	// tables has the bytes that each has been given so far. It is nil where none may stay.
	tables map[string]int64
}

// Scratch lists the connection's empty temporary tables, for the caller to keep up to date. It is
// nil if the server logs them, since a replica that restarts would miss them.
func (c *Conn) Scratch() map[string]int64 {
	if !c.scratch.asked {
		result, err := c.Query("SELECT NOT @@log_bin OR @@binlog_format='ROW'")
		if c.scratch.asked = true; err == nil && len(result.Rows) == 1 && string(result.Rows[0][0]) == "1" {
			c.scratch.tables = map[string]int64{}
		}
	}
	return c.scratch.tables
}
