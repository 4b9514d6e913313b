package rules

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"myhub/internal/sqltext"
)

// weighableCharsets are those whose collations are known to give equal strings equal weights.
var weighableCharsets = []string{"utf8", "utf8mb3", "utf8mb4", "ascii", "latin1", "gbk"}

// A collatedColumn is keyed by the CRC-32 of its WEIGHT_STRING, less the weights of trailing spaces.
// Only a server can compute that.
type collatedColumn struct {
	collation, charset string
	fixed              bool
}

func newCollatedColumn(text textColumn) (keyReader, error) {
	if text.binary || text.opaque {
		return nil, errors.New(`keyType="collated" needs a CHAR or VARCHAR column; use keyType="string"`)
	}
	if !slices.Contains(weighableCharsets, text.charset) || !hasOneLevel(text.collation) && !isNoPad(text.collation) {
		return nil, fmt.Errorf(`keyType="collated" cannot hash equal values alike under collation %s; use one such as utf8mb4_general_ci`, text.collation)
	}
	return &collatedColumn{collation: text.collation, charset: text.charset, fixed: text.fixed}, nil
}

// hasOneLevel reports whether the weights of trailing spaces all lie at the end of a weight string.
// Collations that tell accents or case apart may add a run of them for each.
func hasOneLevel(collation string) bool {
	return strings.HasSuffix(collation, "_bin") || strings.HasSuffix(collation, "_ci") && !strings.Contains(collation, "_as_")
}

func (c *collatedColumn) traits() traits {
	signature := "collated " + c.collation
	return traits{signature: signature, grouped: true, joinClass: signature}
}

func (c *collatedColumn) stored(sqltext.Value, Env) (Key, bool) { return Key{}, false }

func (c *collatedColumn) compared(sqltext.Value, Env, bool) (comparand, bool) {
	return comparand{}, false
}

func (c *collatedColumn) storedSQL(column string) string {
	if c.fixed {
		column = "RTRIM(" + column + ")" // undoes PAD_CHAR_TO_FULL_LENGTH
	}
	return c.weightSQL(column)
}

func (c *collatedColumn) weightSQL(operand string) string {
	weigh := func(expr string) string {
		return "WEIGHT_STRING(CONVERT(" + expr + " USING " + c.charset + ") COLLATE " + c.collation + ")"
	}
	return markedSQL("TRIM(TRAILING " + weigh("x'20'") + " FROM " + weigh(operand) + ")")
}

func (c *collatedColumn) fromStored(text []byte) (Key, bool) {
	weights, marked := bytes.CutPrefix(text, []byte(presentMark))
	return checksum(crc32.ChecksumIEEE(weights)), marked
}
