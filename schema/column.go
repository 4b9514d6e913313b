package schema

import (
	"math"
	"strings"
)

// A Column is one column of a live table.
type Column struct {
	// Type is as SHOW COLUMNS prints it, such as "bigint(20) unsigned".
	Name, Type, Collation          string
	Nullable, Generated, Invisible bool
	AutoIncrement                  bool
	Default                        string
	DefaultKind                    DefaultKind
	// Generates marks a column from which another is generated.
	Generates bool
	// OnUpdate is set by ON UPDATE CURRENT_TIMESTAMP.
	OnUpdate bool
	// HoldsJSON marks the check by which MariaDB tells JSON from other text.
	HoldsJSON bool

	// These mark a Type and a Default that the server prints wrongly.
	mendedType, mendedDefault bool
}

// DefaultKind says how to read Column.Default.
type DefaultKind uint8

// The kinds of default.
const (
	None DefaultKind = iota
	Null
	// Literal is a value in UTF-8, without quotes.
	Literal
	// Expression is SQL.
	Expression
)

// A Class is a family of types that are stored and compared alike.
type Class uint8

// The classes of column.
const (
	Other Class = iota // UUID, INET6, VECTOR and whatever comes next
	Integer
	Decimal
	Float
	Double
	Bit
	Year
	Date
	DateTime
	Timestamp
	Time
	Text      // CHAR and VARCHAR
	LongText  // the TEXT types
	Bytes     // BINARY and VARBINARY
	LongBytes // the BLOB types
	Enum
	Set
	JSON
	Geometry
)

var integerBits = map[string]int{"tinyint": 8, "smallint": 16, "mediumint": 24, "int": 32, "bigint": 64}

var classes = map[string]Class{
	"decimal": Decimal, "float": Float, "double": Double, "bit": Bit,
	"year": Year, "date": Date, "datetime": DateTime, "timestamp": Timestamp, "time": Time,
	"char": Text, "varchar": Text, "binary": Bytes, "varbinary": Bytes,
	"tinytext": LongText, "text": LongText, "mediumtext": LongText, "longtext": LongText,
	"tinyblob": LongBytes, "blob": LongBytes, "mediumblob": LongBytes, "longblob": LongBytes,
	"enum": Enum, "set": Set, "json": JSON,
	"geometry": Geometry, "point": Geometry, "linestring": Geometry, "polygon": Geometry,
	"multipoint": Geometry, "multilinestring": Geometry, "multipolygon": Geometry,
	"geometrycollection": Geometry, "geomcollection": Geometry,
}

func (c *Column) typeName() string {
	if end := strings.IndexAny(c.Type, "( "); end >= 0 {
		return c.Type[:end]
	}
	return c.Type
}

// Class is LongText for MariaDB's JSON, which is only another name for it.
func (c *Column) Class() Class {
	if integerBits[c.typeName()] > 0 {
		return Integer
	}
	return classes[c.typeName()]
}

// Unsigned reports whether a number was declared UNSIGNED.
func (c *Column) Unsigned() bool {
	afterMembers := c.Type[strings.LastIndexByte(c.Type, ')')+1:] // an ENUM's may be any text
	return strings.Contains(afterMembers, " unsigned")
}

// MaxInteger is the largest value of an Integer column, and 0 for any other.
func (c *Column) MaxInteger() uint64 {
	largest := uint64(math.MaxUint64) >> (64 - integerBits[c.typeName()])
	if c.Unsigned() {
		return largest
	}
	return largest >> 1
}
