package conf

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"
)

// In it, @ stands for the value that is to change.
const rewritten = `<myhub><!-- 订单 -- <table name="orders" rule="four"/> --->
<schema><dataBase name="other"><table name="orders" rule="four"/></dataBase>
<dataBase name="shop">
	<table name="carts" rule="four"/><!-- rule="four" --><table createSql='CREATE TABLE t (rule INT COMMENT "rule=""four""")' name="orders" rule
		= '@' ruleKey="id"/>
</dataBase></schema></myhub>`

func TestSetRuleChangesNothingElse(t *testing.T) {
	for name, c := range map[string]struct {
		head, lineEnd string
		encoding      encoding.Encoding
		rule, written string
	}{
		"shorter":         {"", "\n", encoding.Nop, "a", "a"},
		"BOM and CRLF":    {"\uFEFF", "\r\n", encoding.Nop, "六'&", "六&#39;&amp;"},
		"CR":              {"", "\r", encoding.Nop, "sixteen", "sixteen"},
		"one line":        {"", " ", encoding.Nop, "six", "six"},
		"UTF-16":          {"\uFEFF", "\r\n", unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), "六", "六"},
		"big-endian":      {"\uFEFF", "\n", unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), "sixteen", "sixteen"},
		"declared as GBK": {`<?xml version="1.0" encoding="GBK"?>`, "\n", simplifiedchinese.GBK, "六", "&#x516D;"},
	} {
		t.Run(name, func(t *testing.T) {
			with := func(value string) string {
				text, err := c.encoding.NewEncoder().String(c.head + strings.NewReplacer("@", value, "\n", c.lineEnd).Replace(rewritten))
				if err != nil {
					t.Fatal(err)
				}
				return text
			}
			folder := t.TempDir()
			file, link := filepath.Join(folder, "real.xml"), filepath.Join(folder, "myhub.xml")
			if err := errors.Join(os.WriteFile(file, []byte(with("four")), 0o600), os.Symlink(file, link)); err != nil {
				t.Fatal(err)
			}
			before, _ := os.Stat(file)
			for _, want := range []bool{true, false} {
				if changed, err := SetRule(link, "shop", "orders", c.rule); err != nil || changed != want {
					t.Fatalf("changed is %t, with error %v", changed, err)
				}
			}
			if got, _ := os.ReadFile(file); string(got) != with(c.written) {
				t.Errorf("got  %q\nwant %q", got, with(c.written))
			}
			if after, _ := os.Stat(link); !os.SameFile(before, after) {
				t.Error("it is another file now")
			}
			if _, err := SetRule(link, "shop", "gone", c.rule); err == nil {
				t.Error("a table that the file lacks gave no error")
			}
		})
	}
}
