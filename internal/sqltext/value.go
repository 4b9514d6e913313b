package sqltext

// ValueKind is the type that the server gives a literal or a bound parameter.
type ValueKind uint8

const (
	// Unknown is a value that only a server can interpret, such as a hex literal.
	Unknown ValueKind = iota
	Null
	// Integer is digits with an optional minus sign. It may exceed 64 bits.
	Integer
	// Decimal is an exact number with a point.
	Decimal
	// Float is a double, written so that strconv.ParseFloat reads it.
	Float
	// String is unescaped text in the client's character set.
	String
	// Temporal is a DATE or DATETIME parameter, as YYYY-MM-DD[ hh:mm:ss[.ffffff]].
	Temporal
)

// A Value is a literal or a bound parameter, decoded far enough to route by.
// Text may point into the client's packet, so it lives only as long as the statement.
type Value struct {
	Kind ValueKind
	Text []byte
}
