package conf

import (
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"golang.org/x/text/encoding"
)

// path returns the place of the file that the field names, which must exist.
func (f field) path() string {
	if f.empty() {
		return ""
	}
	path := f.doc.resolve(f.text())
	f.doc.noteFile(path)
	if _, err := os.Stat(path); err != nil {
		f.failf("names a file that cannot be read: %v", err)
		return ""
	}
	return path
}

func (f field) fileText() string {
	path := f.path()
	if path == "" {
		return ""
	}
	data, err := os.ReadFile(path)
	var text string
	if err == nil {
		text, err = decodeText(data, encoding.Nop)
	}
	if err != nil {
		f.failf("names a file that cannot be read: %v", err)
	}
	return text
}

// sql returns the statements that the field holds, or those in the file that it names.
func (f field) sql() string {
	if _, err := os.Stat(f.doc.resolve(f.text())); err == nil || looksLikePath(f.text()) {
		return strings.TrimSpace(f.fileText())
	}
	return f.text()
}

// looksLikePath keeps the name of a missing file from passing as a statement.
func looksLikePath(text string) bool {
	oneWord := !strings.ContainsFunc(text, unicode.IsSpace) && !strings.Contains(text, ";")
	extension := strings.ToLower(filepath.Ext(text))
	return oneWord || extension == ".sql" || extension == ".txt"
}

// password reads whichever of passwordFile and the named attributes the element has.
func (e *element) password(names ...string) (password string, given bool) {
	var source string
	for _, name := range append(names, "passwordFile") {
		f := e.attribute(name)
		switch {
		case !f.present:
			continue
		case source != "":
			f.failf("cannot stand beside %s; keep one", source)
		case name == "passwordFile":
			f.required()
			// A file that is being written is empty for a moment, and must not open the account.
			faults := len(f.doc.faults)
			if password = strings.TrimRight(f.fileText(), "\n"); password == "" && !f.empty() && len(f.doc.faults) == faults {
				f.failf(`names an empty file; for no password, write password=""`)
			}
		default:
			password = f.raw
		}
		source = name
	}
	return password, source != ""
}
