package rules

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"myhub/conf"
	"myhub/internal/sqltext"
)

// A Column is the live definition of a rule key.
type Column struct {
	Type      string // as SHOW COLUMNS prints it, such as "bigint(20) unsigned" or "datetime(3)"
	Collation string
	Nullable  bool
}

// A keyReader knows how the servers store and compare one family of column types.
// Its methods are never given NULL.
type keyReader interface {
	stored(v sqltext.Value, env Env) (key Key, exact bool)
	// compared is told by mixed that the predicate has both exact numbers and other kinds of operand.
	compared(v sqltext.Value, env Env, mixed bool) (c comparand, known bool)
	storedSQL(column string) string
	fromStored(text []byte) (Key, bool)
	traits() traits
}

// A comparand bounds the keys of the stored values that may compare with one operand in each way.
type comparand struct {
	low, high    Key // of the values equal to it
	highestBelow Key // of the values less than it
	lowestAbove  Key // of the values greater than it
}

// somewhereIn is the comparand of an operand whose place is known only to lie within two keys.
func somewhereIn(low, high Key) comparand {
	return comparand{low: low, high: high, highestBelow: high, lowestAbove: low}
}

type traits struct {
	// signature names the way that values become keys.
	signature string
	// ordered is set when keys ascend with the column's values.
	ordered bool
	// grouped is set when equal values have equal keys.
	grouped bool
	// joinClass is shared by the columns whose equal values have equal keys. Empty joins with none.
	joinClass string
}

// A columnType is Column.Type taken apart.
type columnType struct {
	name        string
	size, scale int
	unsigned    bool
}

func parseColumnType(text string) columnType {
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return strings.ContainsRune("(,) ", r) })
	words = append(words, "", "", "")
	// A word that is no number leaves 0, which is right for a type written without one.
	size, _ := strconv.Atoi(words[1])
	scale, _ := strconv.Atoi(words[2])
	return columnType{name: words[0], size: size, scale: scale, unsigned: strings.Contains(strings.ToLower(text), " unsigned")}
}

func newKeyReader(r *Rule, keyType conf.KeyType, c Column) (keyReader, error) {
	t := parseColumnType(c.Type)
	text, isText := newTextColumn(t, c.Collation)
	integer, isInteger := newIntegerColumn(t)
	date, isDate := newDateColumn(t, r)
	hash := r.Type == conf.RuleHash
	switch {
	case keyType == conf.KeyCollated && (!hash || !isText):
		return nil, errors.New(`keyType="collated" needs a hash rule and a CHAR or VARCHAR column`)
	case keyType == conf.KeyCollated:
		return newCollatedColumn(text)
	case isText && hash && (keyType == conf.KeyAuto || keyType == conf.KeyString):
		return text.hashed(), nil
	case isText && r.Type == conf.RuleDate:
		return text.spelling("date text", keyOfDateText), nil
	case isText:
		return text.spelling("digits", keyOfDigits), nil
	case hash && keyType == conf.KeyString:
		return nil, fmt.Errorf(`keyType="string" needs a string column, not %s`, c.Type)
	case r.Type == conf.RuleDate && isDate:
		return date, nil
	case r.Type == conf.RuleDate:
		return nil, fmt.Errorf("a date rule needs a DATE, DATETIME or TIMESTAMP column, not %s", c.Type)
	case isInteger:
		return integer, nil
	}
	return nil, fmt.Errorf("a %s rule needs an integer, DECIMAL(n,0) or string column, not %s", r.Type, c.Type)
}

// utf8BytesSQL gives a value's text as bytes, which no result character set converts.
func utf8BytesSQL(expr string) string {
	return "CAST(CONVERT(" + expr + " USING utf8mb4) AS BINARY)"
}
