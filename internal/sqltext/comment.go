package sqltext

import "bytes"

var commentEnd = []byte("*/")

func (l *lexer) lineComment() bool {
	comment, _, terminated := bytes.Cut(l.text[l.pos:], []byte("\n"))
	l.pos += len(comment)
	if bytes.IndexByte(comment, 0) >= 0 { // a server ends the comment there
		return false
	}
	if !terminated { // nothing may be spliced after it
		return l.drop()
	}
	l.pos++
	return l.hole(CommentHole)
}

func (l *lexer) blockComment() bool {
	l.pos += 2
	switch {
	case l.at(l.pos) == '!':
		return l.executableComment(1, false)
	case l.at(l.pos) == 'M' && l.at(l.pos+1) == '!' && l.Dialect.MariaDB:
		return l.executableComment(2, true)
	}
	body, _, closed := bytes.Cut(l.text[l.pos:], commentEnd)
	l.pos += len(body) + len(commentEnd)
	switch {
	case !closed:
		return false
	case bytes.HasPrefix(body, []byte("M!")): // in case it reaches a MariaDB after all
		return l.drop()
	case bytes.HasPrefix(body, []byte("+")):
		// An optimizer hint changes the plan, so it stays in the shape. Servers differ on where a
		// hint with an open quote ends.
		if l.source != nil {
			l.source.Hinted = true
		}
		return bytes.IndexByte(body, marker) < 0 && l.quotesPair(body)
	}
	return l.hole(CommentHole)
}

func (l *lexer) quotesPair(hint []byte) bool {
	var open byte
	for i := 0; i < len(hint); i += l.Dialect.Charset.width(hint[i:]) {
		if c := hint[i]; c == open {
			open = 0
		} else if open == 0 && (c == '\'' || c == '"' || c == '`') {
			open = c
		}
	}
	return open == 0
}

// executableComment drops the comment's opening if the server would run its body, and otherwise
// all of it.
func (l *lexer) executableComment(prefix int, onlyMariaDB bool) bool {
	l.pos += prefix
	if version := l.commentVersion(); version <= l.Dialect.Version &&
		(!l.Dialect.MariaDB || onlyMariaDB || version < 50700 || version > 99999) {
		l.executable = true
		return l.drop()
	}
	// A comment that is skipped may hold one level of comments.
	for nested := false; l.pos < len(l.text); l.pos++ {
		switch pair := string(l.text[l.pos:min(l.pos+2, len(l.text))]); {
		case pair == "/*" && !nested:
			l.pos, nested = l.pos+1, true
		case pair == "*/" && nested:
			l.pos, nested = l.pos+1, false
		case pair == "*/":
			l.pos += 2
			return l.drop()
		}
	}
	return false
}

// commentVersion reads five digits, or six where the server does. With fewer the version is 0.
func (l *lexer) commentVersion() (version uint32) {
	digits := 0
	for digits < 6 && classes[l.at(l.pos+digits)] == digit {
		digits++
	}
	if digits == 6 && !l.Dialect.MariaDB && (l.Dialect.Version < 80034 || classes[l.at(l.pos+6)] != space) {
		digits = 5
	}
	if digits < 5 {
		return 0
	}
	for _, c := range l.text[l.pos : l.pos+digits] {
		version = version*10 + uint32(c-'0')
	}
	l.pos += digits
	return version
}

// drop leaves the current text out of the shape, keeping its neighbours apart.
func (l *lexer) drop() bool {
	l.copyTo(l.start)
	l.copied = l.pos
	switch n := len(l.Shape); {
	case n > 1 && l.Shape[n-1] == '-' && l.Shape[n-2] == '-': // a space would start a comment
		l.Shape = append(l.Shape, "/**/"...)
	case n > 0 && classes[l.Shape[n-1]] != space && classes[l.at(l.pos)] != space:
		l.Shape = append(l.Shape, ' ')
	}
	return true
}
