package wire

import "github.com/go-mysql-org/go-mysql/mysql"

// WriteEndOfResult is WriteEndOfRows with the outcome's text, where the client's protocol has room for it.
func (r Replier) WriteEndOfResult(outcome *OK) error {
	if !r.DeprecateEOF {
		return r.WriteEndOfRows(outcome.Status, outcome.Warnings)
	}
	ok := OK{Status: outcome.Status, Warnings: outcome.Warnings, Info: outcome.Info}
	return r.End(ok.append(r.Begin(), mysql.EOF_HEADER))
}
