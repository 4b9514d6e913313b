package conf

import (
	"slices"
	"strings"
)

// clientCharsets are the character sets that MySQL lets a client use.
var clientCharsets = strings.Fields(`utf8mb4 utf8mb3 utf8 armscii8 ascii big5 binary cp1250 cp1251 cp1256 cp1257
	cp850 cp852 cp866 cp932 dec8 eucjpms euckr gb18030 gb2312 gbk geostd8 greek hebrew hp8 keybcs2 koi8r koi8u
	latin1 latin2 latin5 latin7 macce macroman sjis swe7 tis620 ujis`)

func readUser(e *element) User {
	user := User{
		Pos:            e.Pos,
		Name:           e.attribute("name").required(),
		Charset:        readCharset(e.attribute("charset")),
		Schemas:        splitList(e.attribute("db").ifAbsent("*").raw),
		IPs:            e.attribute("ip").ifAbsent("127.0.0.1").addresses(),
		ReadOnly:       e.attribute("readOnly").boolean(false),
		Admin:          e.attribute("admin").boolean(false),
		RequireTLS:     e.attribute("requireTls").boolean(false),
		MaxConnections: e.attribute("maxConnections").count(0),
		MaxQPS:         e.attribute("maxQps").count(0),
		MaxQueryTime:   e.attribute("maxQueryTime").milliseconds(),
	}
	var given bool
	// Existing files spell it passwrod.
	if user.Password, given = e.password("password", "passwrod"); !given {
		e.doc.failf(e.Pos, `user %q needs password or passwordFile; write password="" for none`, user.Name)
	}
	return user
}

func readCharset(f field) string {
	name := strings.ToLower(f.text())
	if name == "" || name == "utf-8" {
		return "utf8mb4"
	}
	if !slices.Contains(clientCharsets, name) {
		f.failf("%q is not one that a client can use%s", f.text(), suggest(name, clientCharsets))
	}
	return name
}
