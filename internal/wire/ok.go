package wire

import "github.com/go-mysql-org/go-mysql/mysql"

// OK ends a statement that succeeded, with or without rows.
type OK struct {
	AffectedRows, InsertID uint64
	Status, Warnings       uint16
	Info                   []byte
}

// IsEndOfRows tells the packet that closes a result from a row that begins with the same byte.
func IsEndOfRows(packet []byte) bool { return packet[0] == mysql.EOF_HEADER && len(packet) < maxChunk }

// Parse reads an OK packet, or the one that ends rows under CLIENT_DEPRECATE_EOF. It reuses Info.
func (ok *OK) Parse(packet []byte) error {
	d := decoder{rest: packet[1:]}
	ok.AffectedRows, ok.InsertID = d.length(), d.length()
	ok.Status, ok.Warnings = uint16(d.fixed(2)), uint16(d.fixed(2))
	if ok.Info = ok.Info[:0]; len(d.rest) > 0 {
		ok.Info = append(ok.Info, d.text()...)
	}
	return d.err()
}

func (ok *OK) append(b []byte, header byte) []byte {
	b = appendLength(appendLength(append(b, header), ok.AffectedRows), ok.InsertID)
	b = little.AppendUint16(little.AppendUint16(b, ok.Status), ok.Warnings)
	if len(ok.Info) > 0 {
		b = appendText(b, ok.Info)
	}
	return b
}

// A Warning is one row of SHOW WARNINGS.
type Warning struct {
	Level   string
	Code    uint16
	Message string
}
