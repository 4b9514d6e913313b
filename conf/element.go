package conf

import (
	"slices"
	"strings"
	"unicode"
)

// An element remembers which names its reader asked for. Those are the valid names,
// so the readers are the only list of them.
type element struct {
	Pos
	doc        *document
	name       string
	attributes []field
	children   []*element
	text       string
	textLine   int // 0 while the text is blank

	validAttributes, validChildren []string
	textValid                      bool
}

func (e *element) addText(text string, line int) {
	if start := strings.IndexFunc(text, func(r rune) bool { return !unicode.IsSpace(r) }); start >= 0 && e.textLine == 0 {
		e.textLine = line + strings.Count(text[:start], "\n")
	}
	e.text += text
}

func (e *element) attribute(name string) field {
	e.validAttributes = append(e.validAttributes, name)
	return e.only(name, e.attributes)
}

// setting returns the text of a child element that may occur once.
func (e *element) setting(name string) field {
	var settings []field
	for _, child := range e.all(name) {
		child.textValid = true
		settings = append(settings, field{Pos: child.Pos, doc: e.doc, name: name, raw: strings.TrimSpace(child.text), present: true})
	}
	return e.only(name, settings)
}

func (e *element) only(name string, fields []field) field {
	found := field{Pos: e.Pos, doc: e.doc, name: name}
	for _, f := range fields {
		switch {
		case f.name != name:
		case found.present:
			f.failf("is already set on line %d", found.Line)
		default:
			found = f
		}
	}
	found.owner = e.name
	return found
}

// all returns the elements reached by following the names downwards.
func (e *element) all(names ...string) []*element {
	if len(names) == 0 {
		return []*element{e}
	}
	e.validChildren = append(e.validChildren, names[0])
	var found []*element
	for _, child := range e.children {
		if child.name == names[0] {
			found = append(found, child.all(names[1:]...)...)
		}
	}
	return found
}

func readEach[T any](elements []*element, read func(*element) T) []T {
	var values []T
	for _, e := range elements {
		values = append(values, read(e))
	}
	return values
}

// reportUnread reports all that no reader asked for, in the element and below it.
func (e *element) reportUnread() {
	for _, attribute := range e.attributes {
		if !slices.Contains(e.validAttributes, attribute.name) {
			e.doc.failf(attribute.Pos, "unknown attribute %q in <%s>%s", attribute.name, e.name, suggest(attribute.name, e.validAttributes))
		}
	}
	if e.textLine > 0 && !e.textValid {
		// The text is not quoted, since it may be a password that slipped out of its tag.
		e.doc.failf(e.doc.line(e.textLine), "stray text in <%s>", e.name)
	}
	for _, child := range e.children {
		switch {
		case slices.Contains(e.validChildren, child.name):
			child.reportUnread()
		case slices.Contains(e.validAttributes, child.name):
			e.doc.failf(child.Pos, "%s is an attribute of <%s>, not an element", child.name, e.name)
		default:
			e.doc.failf(child.Pos, "unknown element <%s> in <%s>%s", child.name, e.name, suggest(child.name, e.validChildren))
		}
	}
}
