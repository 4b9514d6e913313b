package conf

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

var (
	ruleAttribute = regexp.MustCompile(`\brule\s*=\s*(?:"([^"]*)"|'([^']*)')`)
	lineEnd       = regexp.MustCompile(`\r\n?|\n`)
)

// SetRule changes the value of one table's rule attribute, and no other byte of the file. It
// reports whether there was anything to change.
func SetRule(path, schema, table, rule string) (changed bool, err error) {
	old, err := os.ReadFile(path)
	if err != nil {
		return false, err
	}
	read := func(data []byte) (field, error) { return (&document{path: path}).ruleOf(data, schema, table) }
	attribute, err := read(old)
	if err != nil || attribute.raw == rule {
		return false, err
	}
	codec := wideEncoding(old)
	text, err := codec.NewDecoder().String(string(old))
	if err != nil {
		return false, err
	}
	// The line may also have a comment, or another table. Parsing the outcome tells which match it is.
	from := 0
	if attribute.Line > 1 {
		from = lineEnd.FindAllStringIndex(text, attribute.Line-1)[attribute.Line-2][1]
	}
	for _, match := range ruleAttribute.FindAllStringSubmatchIndex(text[from:], -1) {
		start, end := from+max(match[2], match[4]), from+max(match[3], match[5])
		for _, value := range spellings(rule) {
			edited, err := codec.NewEncoder().String(text[:start] + value + text[end:])
			if now, unread := read([]byte(edited)); err == nil && unread == nil && now.raw == rule {
				space, _ := codec.NewEncoder().String(" ")
				return true, overwrite(path, old, []byte(edited), space)
			}
		}
	}
	return false, attribute.Errorf("the attribute cannot be rewritten")
}

// ruleOf prefers names in their exact case.
func (d *document) ruleOf(data []byte, schema, table string) (field, error) {
	root, err := d.parse(data)
	if err != nil {
		return field{}, err
	}
	for _, same := range []func(a, b string) bool{func(a, b string) bool { return a == b }, strings.EqualFold} {
		for _, s := range root.all("schema", "dataBase") {
			for _, t := range s.all("table") {
				if same(strings.TrimSpace(s.attribute("name").raw), schema) && same(strings.TrimSpace(t.attribute("name").raw), table) {
					return t.attribute("rule"), nil
				}
			}
		}
	}
	return field{}, fmt.Errorf("%s has no table %s.%s", d.path, schema, table)
}

// wideEncoding is that of a file in UTF-16. In any other, the markup is ASCII as it stands.
func wideEncoding(data []byte) encoding.Encoding {
	switch {
	case bytes.HasPrefix(data, []byte{0xFF, 0xFE}):
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case bytes.HasPrefix(data, []byte{0xFE, 0xFF}):
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	return encoding.Nop
}

// spellings gives an attribute's value in UTF-8, and then in ASCII for a file in another encoding.
func spellings(value string) []string {
	var escaped, ascii strings.Builder
	_ = xml.EscapeText(&escaped, []byte(value)) // a Builder takes everything
	for _, r := range escaped.String() {
		if r < 0x80 {
			ascii.WriteRune(r)
		} else {
			fmt.Fprintf(&ascii, "&#x%X;", r)
		}
	}
	return []string{escaped.String(), ascii.String()}
}

// overwrite works in place, which keeps the file's owner, mode, ACL, links and mounts. It grows the
// file first and shrinks it last, with spaces at the end, so that each step leaves valid XML.
func overwrite(path string, old, edited []byte, space string) (err error) {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	padding := func(length int) []byte { return bytes.Repeat([]byte(space), max(length, 0)/len(space)) }
	if _, err := file.WriteAt(padding(len(edited)-len(old)), int64(len(old))); err != nil {
		return err
	}
	if _, err := file.WriteAt(slices.Concat(edited, padding(len(old)-len(edited))), 0); err != nil {
		return err
	}
	return errors.Join(file.Truncate(int64(len(edited))), file.Sync())
}
