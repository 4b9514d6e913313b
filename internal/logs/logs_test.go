package logs

import (
	"bytes"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/conf"
	"myhub/internal/wire"
)

func open(t *testing.T, cfg *conf.Config) *Logs {
	t.Helper()
	l, err := Open(cfg)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = l.Close() })
	return l
}

func read(t *testing.T, folder, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(folder, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// logged is the SQL log after some statements.
func logged(t *testing.T, statements ...*Statement) string {
	t.Helper()
	cfg := &conf.Config{LogPath: t.TempDir(), LogSQL: true}
	l := open(t, cfg)
	for _, s := range statements {
		l.Record(s, true, false)
	}
	if err := l.Close(); err != nil {
		t.Fatal(err)
	}
	return read(t, cfg.LogPath, "sql.log")
}

func await(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting for", what)
		}
	}
}

func TestAnyTextIsOneLineAndReadsBack(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	pieces := []string{"\n", "\r", "\x00", "\x1b[2J", "\xff", "\u2028", "\u0085", "\u202e", `"`, `\`, " ", "=", "é", "'", "x", " user=root "}
	var statements []*Statement
	for range 300 {
		text := " "
		for range random.IntN(12) {
			text += pieces[random.IntN(len(pieces))]
		}
		statements = append(statements, &Statement{User: text, Database: text, SQL: NewSQL([]byte(text), nil), Error: wire.Errorf(1, "%s", text)})
	}
	lines := strings.Split(strings.TrimSuffix(logged(t, statements...), "\n"), "\n")
	if len(lines) != len(statements) {
		t.Fatalf("%d lines for %d statements", len(lines), len(statements))
	}
	for i, line := range lines {
		_, quoted, _ := strings.Cut(line, " sql=")
		if text, err := strconv.Unquote(quoted); err != nil || text != statements[i].User || !utf8.ValidString(line) || strings.ContainsFunc(line, func(r rune) bool { return !unicode.IsPrint(r) }) {
			t.Errorf("%q is logged as %s", statements[i].User, line)
		}
	}
}

func TestAHugeStatementIsCutShort(t *testing.T) {
	text := append([]byte("SELECT '"), bytes.Repeat([]byte("\n"), 16<<20)...)
	params := make([]wire.Param, 60000)
	for i := range params {
		params[i] = wire.Param{Type: mysql.MYSQL_TYPE_BLOB, Value: text}
	}
	s := &Statement{SQL: NewSQL(text, params)}
	for range maxSent + 5 {
		s.AddSent("h1", []byte("DO 1"), nil)
	}
	log := logged(t, s)
	first, _, _ := strings.Cut(log, "\n")
	if len(first) > 5*maxText || strings.Count(log, "\n") != 1+maxSent {
		t.Errorf("the record has %d bytes, and the log %d lines", len(first), strings.Count(log, "\n"))
	}
	for _, want := range []string{"… (16777224 bytes)", "… (60000 values)", "notShown=5"} {
		if !strings.Contains(first, want) {
			t.Errorf("the record lacks %q", want)
		}
	}
}

func TestNoPasswordIsLogged(t *testing.T) {
	understood := []string{
		"UPDATE users SET password = 'hunter2' WHERE id = 3", "INSERT INTO users (name, user_pwd) VALUES ('ann', \"hunter2\")",
		"SELECT PASSWORD('hunter2')", "SELECT old_password /* hunter2 */ ('hunter2') -- hunter2", "SELECT 1 FROM u WHERE h = SHA2('hunter2', 256)",
		"SELECT MD5('hunter2')", "SELECT AES_ENCRYPT(a, 'hunter2')", "SET @passwd = 'hunter2'", "UPDATE u SET passwordHash = 0x68756e74657232",
		"PREPARE p FROM 'CREATE USER a IDENTIFIED BY ''hunter2'''", "CREATE TABLE t (a INT) CONNECTION='mysql://ann:hunter2@127.0.0.1/d/t'",
		"INSERT INTO t VALUES ('{\"password\": \"hunter2\"}')", "SELECT 'hunter2', " + strings.Repeat("1, ", maxText) + "2 AS password",
		"/* tool */ admin node(opt,node,k,v) values('add','h1','slave','ann:hunter2@127.0.0.1:3306')", "DO 1 /*!99999 IDENTIFIED BY 'hunter2' */",
		"UPDATE u SET userPwd = 'hunter2'", "SELECT 'hunter2' AS " + strings.Repeat("x", 60) + "password",
	}
	misread := []string{
		"CREATE USER a IDENTIFIED BY 'hunter2'", "create user a identified by hunter2", "CREATE USER a IDENTIFED BY `hunter2`", "ALTER USER 'a IDENTIFIED BY 'hunter2'",
		"GRANT ALL ON *.* TO a IDENTIFIED BY 'hunter2", "SET PASSWORD = 'hunter2' REPLACE 'hunter2'", "SET\nPASSWORD FOR a = PASSWORD(\"hunter2\")",
		"CHANGE MASTER TO MASTER_PASSWORD='hunter2'", "CHANGE REPLICATION SOURCE TO SOURCE_PASWORD='hunter2'", "START REPLICA USER='a' PASSWORD='hunter2'",
		"CREATE SERVER s FOREIGN DATA WRAPPER mysql OPTIONS (PASSWORD 'hunter2')", "/*!50000 CREATE USER a IDENTIFIED BY 'hunter2' */",
		"SELECT 'hunter2'; SET PASSWORD = 'hunter2'", "CLONE INSTANCE FROM a@h:3306 IDENTIFIED BY 'hunter2'", "UPDATE u SET password = hunter2",
	}
	for i, text := range append(understood, misread...) {
		s := &Statement{
			SQL:   NewSQL([]byte(text), []wire.Param{{Type: mysql.MYSQL_TYPE_STRING, Value: []byte("hunter2")}}),
			Error: wire.Syntax([]byte("hunter2")), Misread: i >= len(understood),
		}
		s.AddSent("h1", []byte("SELECT 'hunter2'"), nil)
		var general bytes.Buffer
		slog.New(newHandler(&general, nil)).Error("met DDL", "statement", text)
		log := logged(t, s) + general.String()
		if strings.Contains(log, "hunter2") || strings.Contains(log, "68756e") || !strings.Contains(log, "error=1064") {
			t.Errorf("%.100s is logged as %.400s", text, log)
		}
	}
}

func TestOnlyWhatMayBeSecretIsHidden(t *testing.T) {
	for text, want := range map[string]string{
		"SELECT passenger, shape FROM users WHERE url = 'https://example.com/a:b@c'": "",
		"UPDATE users SET password = 'x' WHERE id = 3":                               "UPDATE users SET password = ? WHERE id = ?",
	} {
		if want == "" {
			want = text
		}
		if log := logged(t, &Statement{SQL: NewSQL([]byte(text), nil)}); !strings.HasSuffix(log, " sql="+strconv.Quote(want)+"\n") {
			t.Errorf("%s is logged as %s", text, log)
		}
	}
}

func TestAReloadAppliesWhollyOrNotAtAll(t *testing.T) {
	first, second := t.TempDir(), t.TempDir()
	l := open(t, &conf.Config{LogPath: first, LogLevel: slog.LevelError})
	held := l.Errors.With("part", "held")

	if err := os.Mkdir(filepath.Join(second, "sql.log"), 0o700); err != nil {
		t.Fatal(err)
	}
	if _, err := l.Prepare(&conf.Config{LogPath: second, LogSQL: true}); err == nil || !strings.Contains(err.Error(), "sql.log") {
		t.Fatal("a log that cannot be written gives", err)
	}
	commit, err := l.Prepare(&conf.Config{LogPath: second, LogLevel: slog.LevelInfo})
	if err != nil {
		t.Fatal(err)
	}
	held.Info("too early")
	Notice(held, "before")
	await(t, "the first record", func() bool { return read(t, first, "myhub.log") != "" })
	commit()
	held.Info("after")
	await(t, "the second record", func() bool { return read(t, second, "myhub.log") != "" })
	if a, b := read(t, first, "myhub.log"), read(t, second, "myhub.log"); !strings.HasSuffix(a, "level=NOTICE msg=before part=held\n") || strings.Contains(a, "early") || !strings.HasSuffix(b, "msg=after part=held\n") {
		t.Errorf("the logs are %q and %q", a, b)
	}

	if err := os.Rename(filepath.Join(second, "myhub.log"), filepath.Join(second, "moved")); err != nil {
		t.Fatal(err)
	}
	if commit, err = l.Prepare(&conf.Config{LogPath: second}); err != nil {
		t.Fatal(err)
	}
	commit()
	held.Error("anew")
	await(t, "a record in place of the moved file", func() bool { return strings.Contains(read(t, second, "myhub.log"), "anew") })
}

func TestRotationKeepsTenOlderFiles(t *testing.T) {
	folder := t.TempDir()
	for day := 10; day < 25; day++ {
		if err := os.WriteFile(filepath.Join(folder, fmt.Sprintf("myhub-2020-01-%dT00-00-00.000.log", day)), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	current := filepath.Join(folder, "myhub.log")
	if err := errors.Join(touch(current), os.Truncate(current, fileMB<<20)); err != nil {
		t.Fatal(err)
	}
	open(t, &conf.Config{LogPath: folder}).Errors.Error("first of a new file")
	await(t, "rotation", func() bool {
		files, _ := os.ReadDir(folder)
		info, err := os.Stat(current)
		return len(files) == 1+olderFiles && err == nil && info.Size() > 0 && info.Size() < 100
	})
}

// A disk hangs while its lock is held, and is full once it has no room.
type disk struct {
	sync.Mutex
	text []byte
	room int
}

func (d *disk) Write(p []byte) (int, error) {
	d.Lock()
	defer d.Unlock()
	n := min(len(p), d.room-len(d.text))
	if d.text = append(d.text, p[:n]...); n < len(p) {
		return n, errors.New("no space left")
	}
	return n, nil
}

func (d *disk) Close() error { return nil }

var droppedNotice = regexp.MustCompile(`(?m)^time=\S+ level=NOTICE msg="dropped log records" count=(\d+) cause="(.*)"$`)

func reportedDrops(text []byte) (count int) {
	for _, match := range droppedNotice.FindAllSubmatch(text, -1) {
		n, _ := strconv.Atoi(string(match[1]))
		count += n
	}
	return count
}

func TestAHangingDiskStopsNobodyAndLossesAreCounted(t *testing.T) {
	d, q := &disk{room: 1 << 30}, &queue{}
	d.Lock()
	q.sendTo(d)
	record := append(bytes.Repeat([]byte("x"), 1<<16), '\n')
	const records = 3 * maxQueued >> 16
	for range records {
		_, _ = q.Write(record)
	}
	d.Unlock()
	<-q.close()
	if dropped, kept := int(q.dropped.Load()), bytes.Count(d.text, []byte("x\n")); dropped == 0 || dropped+kept != records || reportedDrops(d.text) != dropped || q.problem != "" {
		t.Errorf("of %d records, %d were kept, %d dropped and %d reported", records, kept, dropped, reportedDrops(d.text))
	}
}

func TestAHangingDiskCanBeLeftForAnother(t *testing.T) {
	hanging, other, q := &disk{}, &disk{room: 100}, &queue{}
	hanging.Lock()
	defer hanging.Unlock()
	q.sendTo(hanging)
	q.sendTo(other)
	_, _ = q.Write([]byte("record\n"))
	if <-q.close(); string(other.text) != "record\n" {
		t.Errorf("the other disk has %q", other.text)
	}
}

func TestAFullDiskIsReportedOnceItHasRoom(t *testing.T) {
	d, q := &disk{room: len("whole\nto")}, &queue{name: "a test's log"}
	q.sendTo(d)
	for _, record := range []string{"whole\n", "torn\n"} {
		_, _ = q.Write([]byte(record))
	}
	await(t, "the loss", func() bool { return q.dropped.Load() == 1 })
	d.Lock()
	d.room = 1 << 20
	d.Unlock()
	_, _ = q.Write([]byte("later\n"))
	if <-q.close(); !bytes.HasPrefix(d.text, []byte("whole\nto\n")) || !bytes.Contains(d.text, []byte("\nlater\n")) || reportedDrops(d.text) != 1 || !bytes.Contains(d.text, []byte("no space left")) {
		t.Errorf("the log is %q", d.text)
	}
}
