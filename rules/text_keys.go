package rules

import "hash/crc32"

// escapes holds the second character of each byte's backslash escape.
var escapes = [256]byte{0: '0', '\'': '\'', '"': '"', '\b': 'b', '\n': 'n', '\r': 'r', '\t': 't', 0x1A: 'Z', '\\': '\\'}

// keyOfQuoted is the CRC-32 of the text written as a single-quoted SQL literal, which is where
// existing installations keep their rows.
func keyOfQuoted(text []byte) Key {
	sum := addToChecksum(0, '\'')
	for _, b := range text {
		if escape := escapes[b]; escape != 0 {
			sum, b = addToChecksum(sum, '\\'), escape
		}
		sum = addToChecksum(sum, b)
	}
	return checksum(addToChecksum(sum, '\''))
}

// addToChecksum is crc32.Update for one byte, without a slice that would escape to the heap.
func addToChecksum(sum uint32, b byte) uint32 {
	return ^(crc32.IEEETable[byte(^sum)^b] ^ ^sum>>8)
}

func checksum(sum uint32) Key { return Key{kind: checksumKey, magnitude: uint64(sum)} }

func keyOfDigits(text []byte) Key {
	digits, rest := cutDigits(text)
	value, overflows := digitsValue(digits)
	if len(digits) == 0 || len(rest) > 0 || overflows {
		return Key{kind: illegibleKey}
	}
	return IntegerKey(value)
}

func keyOfDateText(text []byte) Key {
	if d, ok := parseDatetime(text); ok && d.real() {
		return packedKey(d.packed)
	}
	return Key{kind: illegibleKey}
}
