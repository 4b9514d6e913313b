package meter

import (
	"regexp"
	"strings"
)

const maxShapeText = 1000

// A list may run to the end of an outline that was cut short.
const (
	values = `-?\?(?: ?, ?-?\?)*`
	cells  = `(?:[^()]|\([^()]*\))*`
)

var (
	inList  = regexp.MustCompile(`(?i)\b(IN) ?\( ?(?:` + values + `|\(` + values + `\)(?: ?, ?\(` + values + `\))*)(?: ?\)|[ ,?(-]*$)`)
	rowList = regexp.MustCompile(`(?i)\b(VALUES?) ?\([^()?]*\?` + cells + `\)(?: ?, ?\(` + cells + `\))*(?: ?,(?: ?\(` + cells + `(?:\([^()]*)?)?$)?`)
)

// generalize gives one text to statements that differ only in the length of a list.
func generalize(outline string) string {
	text := strings.ToValidUTF8(strings.TrimSpace(outline[:min(len(outline), 2*maxShapeText)]), "\uFFFD")
	if strings.Contains(text, "(") {
		text = rowList.ReplaceAllString(inList.ReplaceAllString(text, "$1 (…)"), "$1 (…)")
	}
	if len(text) > maxShapeText {
		return strings.ToValidUTF8(text[:maxShapeText], "") + "…"
	}
	return text
}
