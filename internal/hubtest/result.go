package hubtest

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"
)

// Null stands for SQL's NULL in Result.Rows. No column of the fixture holds these bytes.
const Null = "\x00NULL"

// A Result is a statement's reply.
type Result struct {
	Err      error
	Columns  []*mysql.Field
	Rows     [][]string // a text reply's values exactly as sent; a binary reply's, decoded
	Packets  []string   // each row as sent
	Affected uint64
	InsertID uint64
	Warnings uint16
	Status   uint16
	Info     string // such as "Rows matched: 1  Changed: 1  Warnings: 0"
}

func newResult(reply *mysql.Result, err error, binary bool) *Result {
	if err != nil {
		return &Result{Err: err}
	}
	r := &Result{
		Affected: reply.AffectedRows, InsertID: reply.InsertId, Warnings: reply.Warnings, Status: reply.Status,
		Info: strings.Clone(reply.StatusMessage),
	}
	if reply.Resultset == nil {
		return r
	}
	r.Columns = reply.Fields
	for i, packet := range reply.RowDatas {
		r.Packets = append(r.Packets, string(packet))
		if binary {
			r.Rows = append(r.Rows, decodedRow(reply.Values[i]))
		} else {
			r.Rows = append(r.Rows, textRow(packet))
		}
	}
	return r
}

func textRow(packet []byte) (row []string) {
	for len(packet) > 0 {
		value, null, size, _ := mysql.LengthEncodedString(packet) // the library has already parsed it
		if packet = packet[size:]; null {
			value = []byte(Null)
		}
		row = append(row, string(value))
	}
	return row
}

func decodedRow(values []mysql.FieldValue) (row []string) {
	for _, field := range values {
		switch value := field.Value().(type) {
		case nil:
			row = append(row, Null)
		case []byte:
			row = append(row, string(value))
		default:
			row = append(row, fmt.Sprint(value))
		}
	}
	return row
}

// Code is the error number of a failed statement: 0 for success, and 2013 for a broken connection.
func (r *Result) Code() uint16 { return Code(r.Err) }

// Code is Result.Code for an error of Dial or of the client library.
func Code(err error) uint16 {
	if refusal, ok := errors.AsType[*mysql.MyError](err); ok {
		return refusal.Code
	}
	if err != nil {
		return 2013
	}
	return 0
}

// Column returns one column's values.
func (r *Result) Column(index int) (values []string) {
	for _, row := range r.Rows {
		values = append(values, row[index])
	}
	return values
}

// String gives the error, or the rows as in "1,ann; 2,NULL".
func (r *Result) String() string {
	if r.Err != nil {
		return r.Err.Error()
	}
	rows := make([]string, len(r.Rows))
	for i, row := range r.Rows {
		rows[i] = strings.ReplaceAll(strings.Join(row, ","), Null, "NULL")
	}
	return strings.Join(rows, "; ")
}

// Strictness says what two results must share. Its zero value asks for the same error number,
// column names, kinds of column, affected rows, and rows in any order.
type Strictness struct {
	Ordered bool
	Untyped bool // kinds of column may differ
	Exact   bool // also all column metadata, the rows' bytes, the warning count and Info
	Outcome bool // only success, or the error number
}

// Diff describes the first difference from the reference's result, or returns "".
func (r *Result) Diff(want *Result, s Strictness) string {
	switch {
	case r.Code() != want.Code():
		return fmt.Sprintf(" got %.500s\nwant %.500s", r.outcome(), want.outcome())
	case r.Err != nil || s.Outcome:
		return ""
	case r.Affected != want.Affected:
		return fmt.Sprintf("%d rows affected, want %d", r.Affected, want.Affected)
	case s.Exact && (r.Warnings != want.Warnings || r.Info != want.Info):
		return fmt.Sprintf("%d warnings and %q, want %d and %q", r.Warnings, r.Info, want.Warnings, want.Info)
	}
	if diff := firstDifference("column", r.describeColumns(s), want.describeColumns(s)); diff != "" {
		return diff
	}
	return firstDifference("row", r.describeRows(s), want.describeRows(s))
}

func (r *Result) outcome() string {
	if r.Err != nil {
		return r.Err.Error()
	}
	return "success: " + r.String()
}

func (r *Result) describeColumns(s Strictness) (columns []string) {
	for _, c := range r.Columns {
		text := fmt.Sprintf("%q", c.Name)
		if s.Exact {
			text += fmt.Sprintf(" of %q (%s.%s.%s) type %d(%d,%d) charset %d flags %#x",
				c.Table, c.Schema, c.OrgTable, c.OrgName, c.Type, c.ColumnLength, c.Decimal, c.Charset, c.Flag)
		} else if !s.Untyped {
			text += " " + kindOf(c)
		}
		columns = append(columns, text)
	}
	return columns
}

func (r *Result) describeRows(s Strictness) (rows []string) {
	for i, row := range r.Rows {
		text := fmt.Sprintf("%q", row)
		if s.Exact {
			text += fmt.Sprintf(" sent as %x", r.Packets[i])
		}
		rows = append(rows, text)
	}
	if !s.Ordered {
		slices.Sort(rows)
	}
	return rows
}

func firstDifference(what string, got, want []string) string {
	at := func(list []string, i int) string {
		if i < len(list) {
			return list[i]
		}
		return "none"
	}
	for i := range max(len(got), len(want)) {
		if at(got, i) != at(want, i) {
			return fmt.Sprintf("%s %d differs (got %d, want %d)\n got %.700s\nwant %.700s", what, i+1, len(got), len(want), at(got, i), at(want, i))
		}
	}
	return ""
}

// kindOf groups the types that a driver returns alike. Within a kind, a server's own choice depends
// on whether its plan used a temporary table.
func kindOf(c *mysql.Field) string {
	const binaryCharset = 63
	switch c.Type {
	case mysql.MYSQL_TYPE_TINY, mysql.MYSQL_TYPE_SHORT, mysql.MYSQL_TYPE_INT24, mysql.MYSQL_TYPE_LONG, mysql.MYSQL_TYPE_LONGLONG:
		return "integer"
	case mysql.MYSQL_TYPE_DECIMAL, mysql.MYSQL_TYPE_NEWDECIMAL:
		return "decimal"
	case mysql.MYSQL_TYPE_VARCHAR, mysql.MYSQL_TYPE_VAR_STRING, mysql.MYSQL_TYPE_STRING, mysql.MYSQL_TYPE_ENUM, mysql.MYSQL_TYPE_SET,
		mysql.MYSQL_TYPE_TINY_BLOB, mysql.MYSQL_TYPE_BLOB, mysql.MYSQL_TYPE_MEDIUM_BLOB, mysql.MYSQL_TYPE_LONG_BLOB:
		if c.Charset == binaryCharset {
			return "bytes"
		}
		return "text"
	}
	return fmt.Sprintf("type %d", c.Type)
}
