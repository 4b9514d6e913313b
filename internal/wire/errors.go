package wire

import (
	"errors"
	"fmt"

	"github.com/go-mysql-org/go-mysql/mysql"
)

// Error is an error as MySQL sends it. Any other error that reaches a client is the hub's fault.
type Error = mysql.MyError

// Errors that need no detail.
var (
	ErrMalformed   = Errorf(mysql.ER_MALFORMED_PACKET, "Malformed communication packet.")
	ErrInterrupted = Errorf(mysql.ER_QUERY_INTERRUPTED, "Query execution was interrupted")
	ErrNoDatabase  = Errorf(mysql.ER_NO_DB_ERROR, "No database selected")
	ErrNoServer    = Errorf(mysql.ER_CONNECT_TO_FOREIGN_DATA_SOURCE, "No server is available")
	ErrEmptyQuery  = Errorf(mysql.ER_EMPTY_QUERY, "Query was empty")
)

// Errorf makes an error with the SQLSTATE that belongs to its number.
func Errorf(code uint16, format string, args ...any) *Error {
	return mysql.NewError(code, fmt.Sprintf(format, args...))
}

// Unsupported refuses what the hub cannot answer exactly, and says what to write instead.
func Unsupported(what, instead string) *Error {
	return Errorf(mysql.ER_NOT_SUPPORTED_YET, "MyHub doesn't support %s; %s", what, instead)
}

// Denied refuses what no client of the hub may do, as a server refuses an ordinary account.
func Denied(privileges string) *Error {
	return Errorf(mysql.ER_SPECIFIC_ACCESS_DENIED_ERROR, "Access denied; you need (at least one of) the %s privilege(s) for this operation", privileges)
}

// Syntax is a syntax error at the given text.
func Syntax(near []byte) *Error {
	return Errorf(mysql.ER_PARSE_ERROR, "You have an error in your SQL syntax near '%s'", near[:min(len(near), 80)])
}

// NoSuchTable is also the answer for a table that exists but is hidden.
func NoSuchTable(schema, table string) *Error {
	return Errorf(mysql.ER_NO_SUCH_TABLE, "Table '%s.%s' doesn't exist", schema, table)
}

// Unreachable reports a server that cannot be reached or was lost. It is not one of the 2000s,
// which would make drivers take their own connection for broken.
func Unreachable(host string, cause string) *Error {
	return Errorf(mysql.ER_CONNECT_TO_FOREIGN_DATA_SOURCE, "Server '%s' is unavailable: %s", host, cause)
}

// Code is the MySQL number of err, or 0 if it has none.
func Code(err error) uint16 {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Code
	}
	return 0
}

// AsError gives any error the form that a client can be sent.
func AsError(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	}
	return Errorf(mysql.ER_UNKNOWN_ERROR, "%v", err)
}

// IsError reports whether a reply packet is an error.
func IsError(packet []byte) bool { return len(packet) > 0 && packet[0] == mysql.ERR_HEADER }

// ParseError reads an error packet.
func ParseError(packet []byte) *Error {
	d := decoder{rest: packet[1:]}
	e := &Error{Code: uint16(d.fixed(2)), State: mysql.DEFAULT_MYSQL_STATE}
	if len(d.rest) >= 6 && d.rest[0] == '#' {
		e.State = string(d.take(6)[1:])
	}
	e.Message = string(d.rest)
	return e
}

// AppendError writes an error packet's payload.
func AppendError(b []byte, e *Error) []byte {
	b = little.AppendUint16(append(b, mysql.ERR_HEADER), e.Code)
	return append(append(append(b, '#'), e.State...), e.Message...)
}
