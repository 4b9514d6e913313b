package sqltext

import "strings"

// A Dialect is everything that changes how a server reads the text of a statement.
// It is comparable, and part of a plan's identity.
type Dialect struct {
	// Version is the server's, as in an executable comment: 80402 is 8.4.2.
	Version uint32
	MariaDB bool
	Charset Charset
	Mode    Mode
}

// Mode holds the parts of sql_mode that the hub has to know.
type Mode uint16

const (
	ANSIQuotes Mode = 1 << iota
	NoBackslashEscapes
	PipesAsConcat
	HighNotPrecedence
	IgnoreSpace
	NoAutoValueOnZero
	// OtherFractions is TIME_TRUNCATE_FRACTIONAL on MySQL and TIME_ROUND_FRACTIONAL on MariaDB.
	OtherFractions
	OnlyFullGroupBy
	// ForeignGrammar is a MariaDB mode under which the hub cannot read statements.
	ForeignGrammar
)

var modeNames = map[string]Mode{
	"ANSI_QUOTES": ANSIQuotes, "NO_BACKSLASH_ESCAPES": NoBackslashEscapes, "PIPES_AS_CONCAT": PipesAsConcat,
	"HIGH_NOT_PRECEDENCE": HighNotPrecedence, "IGNORE_SPACE": IgnoreSpace, "NO_AUTO_VALUE_ON_ZERO": NoAutoValueOnZero,
	"TIME_TRUNCATE_FRACTIONAL": OtherFractions, "TIME_ROUND_FRACTIONAL": OtherFractions, "ONLY_FULL_GROUP_BY": OnlyFullGroupBy,
	"ORACLE": ForeignGrammar, "MSSQL": ForeignGrammar, "EMPTY_STRING_IS_NULL": ForeignGrammar,
}

// ParseMode reads @@sql_mode as a server prints it.
func ParseMode(sqlMode string) (mode Mode) {
	for name := range strings.SplitSeq(sqlMode, ",") {
		mode |= modeNames[name]
	}
	return mode
}

// Has reports whether the flag is set.
func (m Mode) Has(flag Mode) bool { return m&flag != 0 }

// Charset is a family of client character sets that are scanned alike.
type Charset uint8

const (
	UTF8 Charset = iota
	// ASCIISafe sets never use an ASCII byte inside another character.
	ASCIISafe
	GBK
	GB18030
	Big5
	ShiftJIS
)

// CharsetNamed classifies a character set. It fails for those in which ASCII is not itself.
func CharsetNamed(name string) (Charset, bool) {
	switch name {
	case "utf8", "utf8mb3", "utf8mb4":
		return UTF8, true
	case "gbk":
		return GBK, true
	case "gb18030":
		return GB18030, true
	case "big5":
		return Big5, true
	case "sjis", "cp932":
		return ShiftJIS, true
	case "ucs2", "utf16", "utf16le", "utf32", "swe7", "filename":
		return 0, false
	}
	return ASCIISafe, true
}

// width is 2 where text starts with a two-byte character whose second byte may look like a
// backslash or a backtick, and otherwise 1.
func (c Charset) width(text []byte) int {
	if c < GBK || len(text) < 2 {
		return 1
	}
	lead, trail := text[0], text[1]
	var pair bool
	switch c {
	case Big5:
		pair = within(lead, 0xa1, 0xf9) && (within(trail, 0x40, 0x7e) || within(trail, 0xa1, 0xfe))
	case ShiftJIS:
		pair = (within(lead, 0x81, 0x9f) || within(lead, 0xe0, 0xfc)) && (within(trail, 0x40, 0x7e) || within(trail, 0x80, 0xfc))
	default: // the four-byte characters of GB18030 are two pairs that end in a digit
		pair = within(lead, 0x81, 0xfe) && (within(trail, 0x40, 0x7e) || within(trail, 0x80, 0xfe) ||
			c == GB18030 && within(trail, '0', '9'))
	}
	if pair {
		return 2
	}
	return 1
}

func within(b, low, high byte) bool { return b >= low && b <= high }
