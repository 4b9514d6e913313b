package schema

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"myhub/internal/sqltext"
)

// keepDecimals wraps the literal of one of MySQL's JSON documents so that it keeps its decimals.
// The server reads a number in JSON text as a double, which would make 1.5 of 1.50, and drop digits.
func keepDecimals(b []byte, start int, document []byte) []byte {
	if !mayHoldDecimal(document) {
		return b
	}
	decoder := json.NewDecoder(bytes.NewReader(document))
	decoder.UseNumber()
	var root any
	if decoder.Decode(&root) != nil {
		return b
	}
	changes := appendDecimals(nil, "$", root)
	if changes == nil {
		return b
	}
	return append(append(slices.Insert(b, start, []byte("JSON_REPLACE(")...), changes...), ')')
}

// mayHoldDecimal also looks into strings, which is quicker than telling them apart.
func mayHoldDecimal(document []byte) bool {
	for word := range bytes.FieldsFuncSeq(document, func(r rune) bool { return (r < '0' || r > '9') && r != '.' && r != '-' && r != 'e' }) {
		if last := word[len(word)-1]; '0' <= last && last <= '9' && onlyDecimal(string(word)) {
			return true
		}
	}
	return false
}

// onlyDecimal reports whether a number would be printed otherwise as an integer or a double.
func onlyDecimal(number string) bool {
	const surelyInteger, mostPlaces = 18, 30 // digits
	whole, fraction, pointed := strings.Cut(number, ".")
	if !pointed && len(whole) <= surelyInteger || len(fraction) > mostPlaces || strings.Contains(number, "e") {
		return false
	}
	x, err := strconv.ParseFloat(number, 64)
	if err != nil {
		return false
	}
	if !pointed {
		_, signed := strconv.ParseInt(number, 10, 64)
		_, unsigned := strconv.ParseUint(number, 10, 64)
		return signed != nil && unsigned != nil
	}
	size := math.Abs(x) // a double of extreme size gets an exponent
	return strconv.FormatFloat(x, 'f', -1, 64) != strings.TrimSuffix(number, ".0") || size >= 1e15 || size > 0 && size < 1e-14
}

// appendDecimals writes ",path,number" for each decimal in a value of encoding/json.
func appendDecimals(b []byte, path string, value any) []byte {
	switch value := value.(type) {
	case json.Number:
		if onlyDecimal(string(value)) {
			b = fmt.Appendf(b, ",%s,%s", sqltext.QuoteString(path), value)
		}
	case []any:
		for i, element := range value {
			b = appendDecimals(b, fmt.Sprintf("%s[%d]", path, i), element)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			quoted, _ := json.Marshal(key) // a string cannot fail
			b = appendDecimals(b, path+"."+string(quoted), value[key])
		}
	}
	return b
}
