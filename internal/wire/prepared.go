package wire

import "github.com/go-mysql-org/go-mysql/mysql"

const unsignedParam = 0x80

// A Param is one bound parameter as the client sent it.
type Param struct {
	Type     uint8
	Unsigned bool
	Value    Cell
	// Long marks a value that arrived through COM_STMT_SEND_LONG_DATA.
	Long bool
}

// Column describes the parameter's type, for AppendAsText.
func (p *Param) Column() Column {
	if p.Unsigned {
		return Column{Type: p.Type, Flags: mysql.UNSIGNED_FLAG}
	}
	return Column{Type: p.Type}
}

// Family is equal for parameters that a server types alike, and 0 for NULL.
func (p *Param) Family() uint16 {
	const typed, unsigned = 1 << 8, 1 << 9
	switch {
	case p.Value == nil:
		return 0
	case !isInteger(p.Type):
		return typed | uint16(p.Type)
	case p.Unsigned:
		return typed | unsigned | uint16(mysql.MYSQL_TYPE_LONGLONG)
	}
	return typed | uint16(mysql.MYSQL_TYPE_LONGLONG)
}

// StatementID reads the id that starts the body of every COM_STMT command but PREPARE.
func StatementID(body []byte) (id uint32, rest []byte, err error) {
	d := decoder{rest: body}
	id = uint32(d.fixed(4))
	return id, d.rest, d.err()
}

// ParseExecute binds the values that follow the statement id of COM_STMT_EXECUTE. Types carry over
// from the previous execution unless the client sends them again. Values point into body.
func ParseExecute(body []byte, params []Param, typed bool) (cursor bool, err error) {
	d := decoder{rest: body}
	cursor = uint8(d.fixed(1))&mysql.CURSOR_TYPE_READ_ONLY != 0
	d.fixed(4) // iteration count
	if len(params) == 0 {
		return cursor, d.err()
	}
	nulls := d.take(uint64(len(params)+7) / 8)
	retyped := d.fixed(1) != 0
	for i := range params {
		if retyped {
			params[i].Type, params[i].Unsigned = uint8(d.fixed(1)), d.fixed(1)&unsignedParam != 0
		} else if !typed { // some clients send no types while every value is NULL
			params[i].Type = mysql.MYSQL_TYPE_NULL
		}
	}
	if d.short {
		return false, ErrMalformed
	}
	for i := range params {
		switch p := &params[i]; {
		case p.Long:
			if !isString(p.Type) {
				p.Type = mysql.MYSQL_TYPE_STRING
			}
		case nulls[i/8]&(1<<(i%8)) != 0 || p.Type == mysql.MYSQL_TYPE_NULL && retyped:
			p.Value = nil
		case p.Type == mysql.MYSQL_TYPE_NULL:
			return false, ErrMalformed
		default:
			p.Value = d.binaryValue(p.Type)
		}
	}
	return cursor, d.err()
}

// AppendExecute writes a COM_STMT_EXECUTE that opens no cursor.
func AppendExecute(b []byte, id uint32, params []Param) []byte {
	b = append(little.AppendUint32(append(b, mysql.COM_STMT_EXECUTE), id), 0, 1, 0, 0, 0)
	if len(params) == 0 {
		return b
	}
	nulls := len(b)
	b = append(append(b, make([]byte, (len(params)+7)/8)...), 1)
	for _, p := range params {
		if b = append(b, p.Type, 0); p.Unsigned {
			b[len(b)-1] = unsignedParam
		}
	}
	for i, p := range params {
		if p.Value == nil {
			b[nulls+i/8] |= 1 << (i % 8)
		} else {
			b = appendBinaryValue(b, p.Type, p.Value)
		}
	}
	return b
}

// Prepared is the first packet of the reply to COM_STMT_PREPARE.
type Prepared struct {
	ID              uint32
	Columns, Params uint16
}

// ParsePrepared reads that packet.
func ParsePrepared(packet []byte) (Prepared, error) {
	d := decoder{rest: packet}
	d.fixed(1)
	p := Prepared{ID: uint32(d.fixed(4)), Columns: uint16(d.fixed(2)), Params: uint16(d.fixed(2))}
	return p, d.err()
}

// ColumnCount reads the packet that starts a result.
func ColumnCount(packet []byte) (int, error) {
	d := decoder{rest: packet}
	n := d.length()
	if d.short || n > 1<<16 || packet[0] == nullMarker {
		return 0, ErrMalformed
	}
	return int(n), nil
}
