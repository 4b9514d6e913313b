package backend

// CloseStatements has the server free all that the connection has prepared.
func (c *Conn) CloseStatements() {
	for c.evictStatement(c.statements.clock + 1) {
		continue
	}
}
