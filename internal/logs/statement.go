package logs

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/sqltext"
	"myhub/internal/wire"
)

// Bounds on one record, in bytes before escaping: on a text, and on each parameter.
const (
	maxText  = 16 << 10
	maxValue = 1 << 10
)

// maxSent bounds the records of what the nodes received for one statement.
const maxSent = 256

// SQL is a statement's text with its parameters, ready for a log.
type SQL struct {
	text   []byte
	length int
	values string
	secret bool
}

// NewSQL copies as much as a record holds.
func NewSQL(text []byte, params []wire.Param) SQL {
	values := formatValues(params)
	return SQL{text: slices.Clone(text[:min(len(text), maxText)]), length: len(text), values: values, secret: secretAt(text) >= 0 || secretAt([]byte(values)) >= 0}
}

func formatValues(params []wire.Param) string {
	var list, value []byte
	for i, param := range params {
		if i > 0 {
			list = append(list, ", "...)
		}
		if len(list) > maxText {
			return fmt.Sprintf("%s… (%d values)", list, len(params))
		}
		column := param.Column()
		value = wire.Binary.AppendAsText(value[:0], &column, param.Value[:min(len(param.Value), maxValue)])
		switch {
		case param.Value == nil:
			list = append(list, "NULL"...)
		case column.IsInteger() || param.Type == mysql.MYSQL_TYPE_FLOAT || param.Type == mysql.MYSQL_TYPE_DOUBLE:
			list = append(list, value...)
		default:
			if list = sqltext.AppendEscaped(list, value); len(param.Value) > maxValue {
				list = append(list, omission(len(param.Value))...)
			}
		}
	}
	return string(list)
}

func omission(length int) string { return "… (" + strconv.Itoa(length) + " bytes)" }

func clip(text string, most int) string {
	if len(text) > most {
		return text[:most] + omission(len(text))
	}
	return text
}

// A Statement is one that a client sent, and how it went.
type Statement struct {
	Started                 time.Time
	Took                    time.Duration
	Connection              uint32
	User, Address, Database string
	Dialect                 sqltext.Dialect
	SQL                     SQL
	// Inner is the statement that EXECUTE or SET STATEMENT ran, if any.
	Inner SQL
	// Nodes are the servers that it reached.
	Nodes     []string
	SubTables int
	Rows      uint64
	// Error is nil if it succeeded.
	Error *wire.Error
	// Misread marks text that could not be understood.
	Misread bool
	// Secret marks one that may hold a password, though its text has no sign of that.
	Secret bool

	sent   []sent
	unsent int
}

type sent struct {
	node string
	sql  SQL
}

// AddSent notes what a node received.
func (s *Statement) AddSent(node string, text []byte, params []wire.Param) {
	if len(s.sent) == maxSent {
		s.unsent++
		return
	}
	s.sent = append(s.sent, sent{node, NewSQL(text, params)})
}

// secret is true if any of its forms may hold a password. None then shows a value.
func (s *Statement) secret() bool {
	return s.Secret || s.SQL.secret || s.Inner.secret || slices.ContainsFunc(s.sent, func(n sent) bool { return n.sql.secret }) ||
		s.Error != nil && secretAt([]byte(s.Error.Message)) >= 0
}

func (s *Statement) text(key string, sql SQL, secret bool) []slog.Attr {
	switch {
	case secret:
		return []slog.Attr{slog.String(key, withoutValues(sql.text, s.Dialect, s.Misread))}
	case sql.length > len(sql.text):
		sql.text = append(slices.Clip(sql.text), omission(sql.length)...)
	}
	attrs := []slog.Attr{slog.String(key, string(sql.text))}
	if sql.values != "" {
		attrs = append(attrs, slog.String("values", sql.values))
	}
	return attrs
}

func (s *Statement) record(message string, secret bool) slog.Record {
	r := slog.NewRecord(s.Started, slog.LevelInfo, message, 0)
	r.AddAttrs(
		slog.Uint64("connection", uint64(s.Connection)), slog.String("user", s.User), slog.String("address", s.Address),
		slog.String("database", s.Database), slog.String("ms", strconv.FormatFloat(s.Took.Seconds()*1000, 'f', 3, 64)),
		slog.Uint64("rows", s.Rows), slog.String("nodes", strings.Join(s.Nodes, ",")), slog.Int("subTables", s.SubTables),
	)
	if s.Error != nil {
		if r.AddAttrs(slog.Int("error", int(s.Error.Code))); !secret {
			r.AddAttrs(slog.String("cause", clip(s.Error.Message, maxValue)))
		}
	}
	if r.AddAttrs(s.text("sql", s.SQL, secret)...); s.Inner.length > 0 {
		r.AddAttrs(s.text("ran", s.Inner, secret)...)
	}
	return r
}

// WantsFailures reports whether failed statements belong in the error log.
func (l *Logs) WantsFailures() bool { return l.level.Level() <= slog.LevelInfo }

// Record writes a statement to the SQL log, the slow log or both, and to the error log if that wants it.
func (l *Logs) Record(s *Statement, toSQL, toSlow bool) {
	ctx, secret := context.Background(), s.secret()
	if toSlow {
		_ = l.slow.Handle(ctx, s.record("slow", secret)) // a queue never fails
	}
	if s.Error != nil && l.WantsFailures() {
		_ = l.Errors.Handler().Handle(ctx, s.record("a statement failed", secret))
	}
	if !toSQL {
		return
	}
	r := s.record("statement", secret)
	if s.unsent > 0 {
		r.AddAttrs(slog.Int("notShown", s.unsent))
	}
	_ = l.sql.Handle(ctx, r)
	for _, to := range s.sent {
		r := slog.NewRecord(s.Started, slog.LevelInfo, "sent", 0)
		r.AddAttrs(slog.Uint64("connection", uint64(s.Connection)), slog.String("node", to.node))
		r.AddAttrs(s.text("sql", to.sql, secret)...)
		_ = l.sql.Handle(ctx, r)
	}
}
