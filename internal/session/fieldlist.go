package session

import (
	"bytes"

	"myhub/internal/catalog"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
)

// fieldList answers COM_FIELD_LIST by preparing a query, so that the same guards apply.
func (s *Session) fieldList(body []byte) error {
	table, pattern, _ := bytes.Cut(body, []byte{0})
	if err := s.ensureSettings(); err != nil {
		return err
	}
	if s.Dialect.Charset != sqltext.UTF8 && bytes.ContainsFunc(table, func(r rune) bool { return r > '~' }) {
		return wire.Unsupported("table names outside ASCII in this character set", "use SET NAMES utf8mb4")
	}
	columns, err := s.describe(&preparedStatement{text: []byte("SELECT * FROM " + sqltext.QuoteName(string(table))), database: s.Database})
	if err != nil {
		return err
	}
	if columns, err = catalog.ColumnsLike(columns, string(bytes.TrimRight(pattern, "\x00"))); err != nil {
		return err
	}
	return s.reply.WriteFieldList(columns, s.status())
}
