package wire

import "github.com/go-mysql-org/go-mysql/mysql"

// A Replier writes replies in the form that one client negotiated.
type Replier struct {
	*Conn
	DeprecateEOF bool
}

// WriteOK ends a statement that has no rows.
func (r Replier) WriteOK(ok *OK) error { return r.End(ok.append(r.Begin(), mysql.OK_HEADER)) }

// WriteError ends a statement, also in the middle of its rows.
func (r Replier) WriteError(e *Error) error { return r.End(AppendError(r.Begin(), e)) }

// WriteColumns starts a result.
func (r Replier) WriteColumns(columns []Column, status uint16) error {
	if err := r.End(appendLength(r.Begin(), uint64(len(columns)))); err != nil {
		return err
	}
	return r.writeDefinitions(columns, status)
}

// WriteEndOfRows ends a result.
func (r Replier) WriteEndOfRows(status, warnings uint16) error {
	if r.DeprecateEOF {
		ok := OK{Status: status, Warnings: warnings}
		return r.End(ok.append(r.Begin(), mysql.EOF_HEADER))
	}
	return r.End(little.AppendUint16(little.AppendUint16(append(r.Begin(), mysql.EOF_HEADER), warnings), status))
}

// WritePrepared answers COM_STMT_PREPARE.
func (r Replier) WritePrepared(id uint32, params int, columns []Column, status uint16) error {
	b := little.AppendUint32(append(r.Begin(), mysql.OK_HEADER), id)
	b = little.AppendUint16(little.AppendUint16(b, uint16(len(columns))), uint16(params))
	if err := r.End(append(b, 0, 0, 0)); err != nil {
		return err
	}
	markers := make([]Column, params)
	for i := range markers {
		markers[i] = Column{Name: []byte("?"), Type: mysql.MYSQL_TYPE_VAR_STRING, Charset: BinaryCharset, Flags: mysql.BINARY_FLAG}
	}
	if err := r.writeDefinitions(markers, status); err != nil {
		return err
	}
	return r.writeDefinitions(columns, status)
}

// WriteFieldList answers COM_FIELD_LIST, with no default values.
func (r Replier) WriteFieldList(columns []Column, status uint16) error {
	for i := range columns {
		if err := r.End(append(columns[i].Append(r.Begin()), nullMarker)); err != nil {
			return err
		}
	}
	return r.WriteEndOfRows(status, 0)
}

func (r Replier) writeDefinitions(columns []Column, status uint16) error {
	for i := range columns {
		if err := r.End(columns[i].Append(r.Begin())); err != nil {
			return err
		}
	}
	if r.DeprecateEOF || len(columns) == 0 {
		return nil
	}
	return r.WriteEndOfRows(status, 0)
}
