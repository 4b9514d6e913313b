package schema

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"myhub/conf"
)

// Any file gives a configuration whose tables have rules, or faults that name the file.
func FuzzConfiguration(f *testing.F) {
	f.Add([]byte(`<?xml version="1.0" encoding="gbk"?><myhub><!-- a ---><serveListen>127.0.0.1:1</serveListen><blacklistSql>DELETE FROM t;</blacklistSql>
<users><user name="a" passwrod="b" ip="127.0.0.*,::1/128" maxQps="5"/></users><node><hosts><host type="write" name="h" address="127.0.0.1:2" user="u">
<host type="read" address="127.0.0.1:3" weight="2"/></host></hosts><dataBases><dataBase name="n" host="h" maxIdleTime="0.5"/></dataBases></node>
<schema><dataBase name="s" proxyDataBase="n"><table name="t" ruleKey="k" rule="d" createSql="CREATE TABLE t (k DATE) ENGINE=InnoDB"/>
<table name="u" ruleKey="k" rule="h"/><table name="g" global="true"/></dataBase></schema>
<rules><rule name="d" ruleType="date" format="ymd" retain="2m"><shard nodeDataBase="n" rowLimit="7d" between="20240101-"/></rule>
<rule name="h" ruleType="hash" maxLen="8" format="%04d"><shard nodeDataBase="n" rowLimit="2" between="0-8"/></rule>
<rule name="r" ruleType="range"><shard nodeDataBase="n" rowLimit="100" between="1-3"/></rule></rules></myhub>`))
	f.Add([]byte("\xff\xfe<\x00m\x00"))
	f.Add([]byte("<myhub>" + strings.Repeat("<a>", 300)))
	path := filepath.Join(f.TempDir(), "myhub.xml")
	f.Fuzz(func(t *testing.T, text []byte) {
		if bytes.Contains(text, []byte("/dev")) || bytes.Contains(text, []byte("/proc")) { // the files that it names are read
			return
		}
		if err := os.WriteFile(path, text, 0o600); err != nil {
			t.Fatal(err)
		}
		loaded, err := Load(path, time.Date(2025, 1, 31, 0, 0, 0, 0, time.UTC))
		if err != nil {
			if loaded != nil || !strings.HasPrefix(err.Error(), path+":") {
				t.Fatalf("the fault is not placed: %v", err)
			}
			return
		}
		for _, s := range loaded.Config.Schemas {
			for _, table := range s.Tables {
				if rule := loaded.Rules[table.Rule]; !table.Global && (rule == nil || len(rule.Parts()) == 0) || strings.HasPrefix(table.Name, conf.ReservedPrefix) {
					t.Fatalf("table %q was accepted", table.Name)
				}
			}
		}
	})
}
