package conf

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var (
	declaredEncoding = regexp.MustCompile(`^\s*<\?xml[^>]*\sencoding\s*=\s*["']([^"']+)`)
	commentOrCDATA   = regexp.MustCompile(`(?s)<!--.*?-->|<!\[CDATA\[.*?\]\]>`)
	attributeText    = regexp.MustCompile(`[^\s=]+\s*=\s*("[^"]*"|'[^']*')`)
	lineEnds         = strings.NewReplacer("\r\n", "\n", "\r", "\n")
)

// parse returns the <myhub> element.
func (d *document) parse(data []byte) (*element, error) {
	text, err := decodeXML(data)
	if err != nil {
		return nil, d.line(1).Errorf("%w", err)
	}
	top, err := d.parseElements(withoutComments(text))
	switch {
	case err != nil:
		return nil, err
	case len(top) == 0:
		return nil, d.line(1).Errorf("the file has no <myhub> element")
	case top[0].name != "myhub":
		return nil, top[0].Errorf("the outermost element must be <myhub>, not <%s>", top[0].name)
	case len(top) > 1:
		return nil, top[1].Errorf("<%s> stands after the end of <myhub>", top[1].name)
	}
	return top[0], nil
}

func (d *document) line(n int) Pos { return Pos{File: d.path, Line: n} }

func decodeXML(data []byte) (string, error) {
	declared := encoding.Nop
	// A declaration that reads as ASCII is not in UTF-16, and the XML decoder itself checks UTF-8.
	if match := declaredEncoding.FindSubmatch(data); match != nil && !strings.EqualFold(string(match[1][:min(3, len(match[1]))]), "utf") {
		var err error
		if declared, err = htmlindex.Get(string(match[1])); err != nil {
			return "", fmt.Errorf("unknown encoding %q; save the file as UTF-8", match[1])
		}
	}
	return decodeText(data, declared)
}

// decodeText gives UTF-8 with LF line ends. A byte order mark outranks the given encoding.
func decodeText(data []byte, from encoding.Encoding) (string, error) {
	decoded, _, err := transform.Bytes(unicode.BOMOverride(from.NewDecoder()), data)
	return lineEnds.Replace(string(decoded)), err
}

// withoutComments keeps only the line ends of comments. Existing files have comments that hold --,
// which XML forbids.
func withoutComments(text string) string {
	return commentOrCDATA.ReplaceAllStringFunc(text, func(match string) string {
		if !strings.HasPrefix(match, "<!--") {
			return match
		}
		return strings.Repeat("\n", strings.Count(match, "\n"))
	})
}

func (d *document) parseElements(text string) ([]*element, error) {
	decoder := xml.NewDecoder(strings.NewReader(text))
	decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	open := []*element{{}}
	for {
		line, _ := decoder.InputPos()
		start := decoder.InputOffset()
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return open[0].children, nil
		} else if err != nil {
			return nil, d.malformed(err, line, text[start:])
		}
		parent := open[len(open)-1]
		switch token := token.(type) {
		case xml.StartElement:
			child := d.newElement(token, line, text[start:decoder.InputOffset()])
			parent.children, open = append(parent.children, child), append(open, child)
		case xml.EndElement:
			open = open[:len(open)-1]
		case xml.CharData:
			parent.addText(string(token), line)
		}
	}
}

func (d *document) newElement(token xml.StartElement, line int, source string) *element {
	e := &element{Pos: d.line(line), doc: d, name: token.Name.Local}
	spans := attributeText.FindAllStringIndex(source, -1)
	for i, attr := range token.Attr {
		if attr.Name.Space != "" || attr.Name.Local == "xmlns" {
			continue // editors add these to find a schema
		}
		at := d.line(line + strings.Count(source[:spans[i][0]], "\n"))
		e.attributes = append(e.attributes, field{Pos: at, doc: d, name: attr.Name.Local, raw: attr.Value, present: true})
	}
	return e
}

// malformed explains an error met in the token that starts rest, on the given line.
func (d *document) malformed(err error, line int, rest string) error {
	if strings.HasPrefix(rest, "<!--") {
		return d.line(line).Errorf("the comment is never closed with -->")
	}
	cause := err.Error()
	if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
		cause, line = syntax.Msg, syntax.Line
	}
	switch {
	case strings.Contains(cause, "unescaped <"), strings.Contains(cause, "entity"):
		cause += "; in a value, write < as &lt; and & as &amp;"
	case strings.Contains(cause, "UTF-8"):
		cause += `; save the file as UTF-8, or name its encoding in <?xml encoding="..."?>`
	}
	return d.line(line).Errorf("malformed XML: %s", cause)
}
