package meter

import (
	"regexp"
	"strings"
)

// maxShapeText is less than an outline holds, so that a list cut short there is not told apart by where it ends.
const maxShapeText = 1000

// A list of values, or of rows of them, may run to the end of an outline that was cut short.
var (
	valueList = regexp.MustCompile(`(?i)\b(IN) ?\( ?-?\?(?: ?, ?-?\?)*(?: ?\)|[ ,-]*$)`)
	rowList   = regexp.MustCompile(`(?i)\b(VALUES?|IN ?\() ?(?:` + row + `[ ,]*)*(?:` + row + `|\([^)]*$|$)`)
)

const row = `\((?:[^()]|\([^()]*\))*\)`

// generalize gives one text to statements that differ only in the length of a list.
func generalize(outline string) string {
	text := strings.ToValidUTF8(strings.TrimSpace(outline[:min(len(outline), 2*maxShapeText)]), "\uFFFD")
	text = valueList.ReplaceAllString(text, "$1 (…)")
	text = rowList.ReplaceAllStringFunc(text, func(list string) string {
		if !strings.Contains(list, "?") { // such as the function VALUES(column)
			return list
		}
		return rowList.FindStringSubmatch(list)[1] + " (…)"
	})
	if len(text) > maxShapeText {
		return strings.ToValidUTF8(text[:maxShapeText], "") + "…"
	}
	return strings.Clone(text)
}
