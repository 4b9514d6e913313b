package conf

import (
	"log/slog"
	"net/netip"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"
)

const small = `<myhub>
<users><user name="app" passwrod="app"/></users>
<node><hosts><host type="write" name="a" address="127.0.0.1:3306" user="hub" password="hub"/></hosts>
<dataBases><dataBase name="one" host="a"/>
<dataBase name="two" host="a"/></dataBases></node>
<schema><dataBase name="shop" proxyDataBase="one">
<table name="orders" ruleKey="id" rule="halves"/>
</dataBase></schema>
<rules><rule name="halves" ruleType="hash">
<shard nodeDataBase="two" rowLimit="512" between="0-1024"/></rule></rules>
</myhub>`

type folder map[string]string

func (f folder) load(t *testing.T) (*Config, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	if err := os.Mkdir("etc", 0o700); err != nil {
		t.Fatal(err)
	}
	for name, text := range f {
		if err := os.WriteFile(filepath.Join("etc", name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return Load(filepath.Join("etc", "myhub.xml"))
}

func (f folder) mustLoad(t *testing.T) *Config {
	t.Helper()
	config, err := f.load(t)
	if err != nil {
		t.Fatal(err)
	}
	return config
}

func onLine(line int) Pos { return Pos{File: filepath.Join("etc", "myhub.xml"), Line: line} }

func addresses(t *testing.T, text string) AddressList {
	t.Helper()
	list, err := ParseAddressList(text)
	if err != nil {
		t.Fatal(err)
	}
	return list
}

func expectConfig(t *testing.T, got, want *Config) {
	t.Helper()
	gotValue, wantValue := reflect.ValueOf(*got), reflect.ValueOf(*want)
	for i := range gotValue.NumField() {
		if !gotValue.Type().Field(i).IsExported() {
			continue
		}
		if a, b := gotValue.Field(i).Interface(), wantValue.Field(i).Interface(); !reflect.DeepEqual(a, b) {
			t.Errorf("%s is\n%+v, want\n%+v", gotValue.Type().Field(i).Name, a, b)
		}
	}
}

func TestSampleLoads(t *testing.T) {
	config, err := Load("myhub.xml")
	if err != nil {
		t.Fatal(err)
	}
	if config.Listen != "127.0.0.1:8520" {
		t.Errorf("the sample listens on %s", config.Listen)
	}
	for _, table := range config.Schemas[0].Tables {
		if !strings.HasPrefix(table.CreateSQL, "CREATE TABLE "+table.Name+" ") {
			t.Errorf("%s is created by %q", table.Name, table.CreateSQL)
		}
	}
}

func TestPlacesOfSettings(t *testing.T) {
	config := folder{"myhub.xml": strings.Replace(small, "<users>", "<logPath>out</logPath><users>", 1)}.mustLoad(t)
	if given, absent := config.At("logPath"), config.At("serveListen"); given != onLine(2) || absent != onLine(1) {
		t.Errorf("logPath is at %v, and the absent serveListen at %v", given, absent)
	}
}

func TestDefaults(t *testing.T) {
	path := onLine(1).File
	expectConfig(t, folder{"myhub.xml": small}.mustLoad(t), &Config{
		Path: path, Files: []string{path}, Listen: "0.0.0.0:8520", MaxConnections: 2048,
		LogPath: "logs", LogLevel: slog.LevelError,
		IdleTransactionTimeout: 300 * time.Second, PoolWaitTimeout: 10 * time.Second, DrainTimeout: 10 * time.Second,
		BlacklistPos: onLine(1), AllowIPs: addresses(t, "*"), MaxMoveBytes: 4 << 30, MaxStatementBytes: 64 << 20,
		Users: []User{{Pos: onLine(2), Name: "app", Password: "app", Charset: "utf8mb4", Schemas: []string{"*"}, IPs: addresses(t, "127.0.0.1")}},
		Hosts: []Host{{Pos: onLine(3), Name: "a", Address: "127.0.0.1:3306", User: "hub", Password: "hub",
			DownAfter: 5 * time.Second, MaxLag: 10 * time.Second, Weight: 1}},
		Nodes: []Node{
			{Pos: onLine(4), Name: "one", Database: "one", Host: "a", MaxOpenConns: 16, MaxIdleConns: 4, MaxIdleTime: time.Minute},
			{Pos: onLine(5), Name: "two", Database: "two", Host: "a", MaxOpenConns: 16, MaxIdleConns: 4, MaxIdleTime: time.Minute},
		},
		Schemas: []Schema{{Pos: onLine(6), Name: "shop", ProxyNode: "one", Tables: []Table{{Pos: onLine(7), Name: "orders", RuleKey: "id", Rule: "halves"}}}},
		Rules: []Rule{{Pos: onLine(9), Name: "halves", Type: RuleHash, MaxLen: 1024,
			Shards: []Shard{{Pos: onLine(10), Node: "two", RowLimit: "512", Between: "0-1024"}}}},
	})
}

const everything = `<myhub><serveListen>[::1]:1</serveListen><workerProcesses>2</workerProcesses><maxConnections>3</maxConnections>
<logPath>out</logPath><logLevel>INFO</logLevel><logSql>on</logSql><slowLogTime>4</slowLogTime>
<blacklistSql><![CDATA[delete from t where a < 1 <!-- b -->]]></blacklistSql><allowIPs>127.0.0.0/8</allowIPs><trustedProxies>::1</trustedProxies>
<idleTransactionTimeout>0</idleTransactionTimeout><poolWaitTimeout>0.5</poolWaitTimeout><drainTimeout>6</drainTimeout>
<webListen>127.0.0.1:7</webListen><webUser>w</webUser><webPassword>x</webPassword><tlsCert>pem</tlsCert><tlsKey>pem</tlsKey>
<readPolicy>least_rt</readPolicy><autoReload>true</autoReload><maxMoveSize>8</maxMoveSize><maxStatementSize>9</maxStatementSize>
<users><user name="u" passwordFile="secret" charset="GBK" db=" a , b," ip="" readOnly="true" admin="true" requireTls="true"
  maxConnections="10" maxQps="11" maxQueryTime="12"/></users>
<node><hosts><host name="p" address="localhost" user="hub" password=" s " tls="true" tlsCa="pem" downAfter="13">
<host type="read" address="::1" weight="14" maxLag="15"/>
<host type="read" name="r" address="127.0.0.1:16" user="other" tls="false"/></host></hosts>
<dataBases><dataBase name="n" database="real" host="p" maxOpenConns="2" maxIdleConns="17" maxIdleTime="18"/></dataBases></node>
<schema><dataBase name="a" blacklistSql="no such thing;">
<table name="t" ruleKey="k" rule="d" createSql="t 1.ddl" keyType="VARCHAR" idType="bit-reversed" uniqueKeys="local"/>
<table name="g" global="true" createSql="CREATE TABLE g (k INT)"/></dataBase></schema>
<rules><rule name="d" ruleType="date" format="ym" retain="24m"><shard nodeDataBase="n" between="202401-"/></rule></rules></myhub>`

func TestEverySetting(t *testing.T) {
	path, pem := onLine(1).File, filepath.Join("etc", "pem")
	got := folder{"myhub.xml": everything, "pem": "", "secret": "\ufeffpass word \r\n", "t 1.ddl": "\ufeffCREATE TABLE t\r\n(k DATE)\r\n"}.mustLoad(t)
	slices.Sort(got.Files)
	expectConfig(t, got, &Config{
		Path: path, Files: []string{path, pem, filepath.Join("etc", "secret"), filepath.Join("etc", "t 1.ddl")},
		Listen: "[::1]:1", Workers: 2, MaxConnections: 3, LogPath: "out", LogLevel: slog.LevelInfo, LogSQL: true, SlowLogTime: 4 * time.Millisecond,
		PoolWaitTimeout: 500 * time.Millisecond, DrainTimeout: 6 * time.Second,
		Blacklist: "delete from t where a < 1 <!-- b -->", BlacklistPos: onLine(3), AllowIPs: addresses(t, "127.0.0.0/8"), TrustedProxies: addresses(t, "::1"),
		TLSCert: pem, TLSKey: pem, WebListen: "127.0.0.1:7", WebUser: "w", WebPassword: "x",
		ReadPolicy: ReadLeastResponseTime, AutoReload: true, MaxMoveBytes: 8 << 20, MaxStatementBytes: 9 << 20,
		Users: []User{{Pos: onLine(7), Name: "u", Password: "pass word ", Charset: "gbk", Schemas: []string{"a", "b"},
			ReadOnly: true, Admin: true, RequireTLS: true, MaxConnections: 10, MaxQPS: 11, MaxQueryTime: 12 * time.Millisecond}},
		Hosts: []Host{{Pos: onLine(9), Name: "p", Address: "localhost:3306", User: "hub", Password: " s ", TLS: true, TLSCA: pem,
			DownAfter: 13 * time.Second, MaxLag: 10 * time.Second, Weight: 1, Replicas: []Host{
				{Pos: onLine(10), Name: "[::1]:3306", Address: "[::1]:3306", User: "hub", Password: " s ", TLS: true, TLSCA: pem,
					DownAfter: 13 * time.Second, MaxLag: 15 * time.Second, Weight: 14},
				{Pos: onLine(11), Name: "r", Address: "127.0.0.1:16", User: "other", TLSCA: pem,
					DownAfter: 13 * time.Second, MaxLag: 10 * time.Second, Weight: 1},
			}}},
		Nodes: []Node{{Pos: onLine(12), Name: "n", Database: "real", Host: "p", MaxOpenConns: 2, MaxIdleConns: 2, MaxIdleTime: 18 * time.Second}},
		Schemas: []Schema{{Pos: onLine(13), Name: "a", Blacklist: "no such thing;", Tables: []Table{
			{Pos: onLine(14), Name: "t", RuleKey: "k", Rule: "d", CreateSQL: "CREATE TABLE t\n(k DATE)", KeyType: KeyString, IDType: IDBitReversed, LocalUniqueKeys: true},
			{Pos: onLine(15), Name: "g", CreateSQL: "CREATE TABLE g (k INT)", Global: true},
		}}},
		Rules: []Rule{{Pos: onLine(16), Name: "d", Type: RuleDate, Format: "ym", Retain: "24m", Shards: []Shard{{Pos: onLine(16), Node: "n", Between: "202401-"}}}},
	})
	if user := got.Users[0]; !user.MayUse("b") || user.MayUse("B") || user.IPs.Contains(netip.MustParseAddr("127.0.0.1")) {
		t.Errorf("wrong access for %+v", user)
	}
}

func TestSpellingsOfOneFile(t *testing.T) {
	plain := strings.Replace(small, `passwrod="app"`, `passwrod="密码"`, 1)
	encode := func(name string, to encoding.Encoding) string {
		text, err := to.NewEncoder().String(`<?xml version="1.0" encoding="` + name + `"?>` + plain)
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	want := folder{"myhub.xml": plain}.mustLoad(t)
	for name, text := range map[string]string{
		"BOM":              "\ufeff" + plain,
		"CRLF":             strings.ReplaceAll(plain, "\n", "\r\n"),
		"CR":               strings.ReplaceAll(plain, "\n", "\r"),
		"dashes":           strings.Replace(plain, "\n", "<!--- a -- \xff <b>\n--->", 1),
		"spaces":           strings.ReplaceAll(plain, `="`, ` = "`),
		"padded names":     strings.ReplaceAll(plain, `name="`, `name=" `),
		"empty settings":   strings.Replace(plain, "<myhub>", "<myhub><blacklistSql></blacklistSql><allowIPs/><logLevel> </logLevel>", 1),
		"zero for default": strings.ReplaceAll(plain, `host="a"`, `host="a" maxOpenConns="0"`),
		"namespace":        strings.Replace(plain, "<myhub>", `<myhub xmlns="urn:a" xmlns:b="urn:b" b:c="d">`, 1),
		"GBK":              encode("GBK", simplifiedchinese.GBK),
		"UTF-16":           encode("UTF-16", unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)),
	} {
		t.Run(name, func(t *testing.T) { expectConfig(t, folder{"myhub.xml": text}.mustLoad(t), want) })
	}
}
