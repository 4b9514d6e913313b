package wire

import (
	"bytes"

	"github.com/go-mysql-org/go-mysql/mysql"
)

// BinaryCharset is the character set number of bytes, numbers and times.
const BinaryCharset = 63

// A Column describes one column of a result.
type Column struct {
	Schema, Table, OrgTable, Name, OrgName []byte

	Length         uint32
	Charset, Flags uint16
	Type, Decimals uint8
}

// ParseColumn reads a column definition. The names point into packet.
func ParseColumn(packet []byte) (Column, error) {
	d := decoder{rest: packet}
	d.text() // catalog
	c := Column{Schema: d.text(), Table: d.text(), OrgTable: d.text(), Name: d.text(), OrgName: d.text()}
	fixed := d.text()
	if len(fixed) < 10 {
		return c, ErrMalformed
	}
	c.Charset, c.Length = little.Uint16(fixed), little.Uint32(fixed[2:])
	c.Type, c.Flags, c.Decimals = fixed[6], little.Uint16(fixed[7:]), fixed[9]
	return c, nil
}

// Append writes the column definition.
func (c *Column) Append(b []byte) []byte {
	b = appendText(append(b, 3, 'd', 'e', 'f'), c.Schema)
	b = appendText(appendText(b, c.Table), c.OrgTable)
	b = appendText(appendText(b, c.Name), c.OrgName)
	b = little.AppendUint32(little.AppendUint16(append(b, 12), c.Charset), c.Length)
	return append(little.AppendUint16(append(b, c.Type), c.Flags), c.Decimals, 0, 0)
}

// Unsigned reports whether an integer column is unsigned.
func (c *Column) Unsigned() bool { return c.Flags&mysql.UNSIGNED_FLAG != 0 }

// IsInteger reports whether the column is of one of the five integer types.
func (c *Column) IsInteger() bool { return isInteger(c.Type) }

func isInteger(fieldType uint8) bool {
	switch fieldType {
	case mysql.MYSQL_TYPE_TINY, mysql.MYSQL_TYPE_SHORT, mysql.MYSQL_TYPE_INT24, mysql.MYSQL_TYPE_LONG, mysql.MYSQL_TYPE_LONGLONG:
		return true
	}
	return false
}

// CloneColumns copies columns so that they outlive the packets they were read from.
func CloneColumns(columns []Column) []Column {
	clones := make([]Column, len(columns))
	for i, c := range columns {
		c.Schema, c.Table, c.OrgTable = bytes.Clone(c.Schema), bytes.Clone(c.Table), bytes.Clone(c.OrgTable)
		c.Name, c.OrgName = bytes.Clone(c.Name), bytes.Clone(c.OrgName)
		clones[i] = c
	}
	return clones
}

// TextColumn describes text that the hub itself produces.
func TextColumn(name string) Column {
	const utf8mb4GeneralCI = 45
	return Column{Name: []byte(name), Type: mysql.MYSQL_TYPE_VAR_STRING, Charset: utf8mb4GeneralCI, Length: 2048}
}

// CountColumn describes an unsigned number that the hub itself produces.
func CountColumn(name string) Column {
	return Column{
		Name: []byte(name), Type: mysql.MYSQL_TYPE_LONGLONG, Charset: BinaryCharset, Length: 21,
		Flags: mysql.NOT_NULL_FLAG | mysql.UNSIGNED_FLAG | mysql.BINARY_FLAG,
	}
}
