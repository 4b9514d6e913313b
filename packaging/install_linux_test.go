package packaging

import (
	"cmp"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"myhub/conf"
	"myhub/internal/hubtest"
	"myhub/internal/sandbox"
	"myhub/internal/sandbox/sandboxtest"
)

const hubAddress = "127.0.0.1:8520"

// A manager is a package manager's command lines. In them, %s is the folder of a release.
type manager struct{ install, upgrade, remove, purge string }

var managers = map[string]manager{
	"rpm": {install: "rpm -ivh %s/*.rpm", upgrade: "rpm -Uvh %s/*.rpm", remove: "rpm -e myhub"},
	"deb": {install: "dpkg -i %s/*.deb", upgrade: "dpkg -i %s/*.deb", remove: "dpkg -r myhub", purge: "dpkg -P myhub"},
}

func TestInstalled(t *testing.T) {
	var folder string
	if !isThrowaway() {
		folder = newShared(t)
		must(t, "VERSION= DIST="+folder+"/old ../build_linux.sh")
		must(t, "VERSION=999.0.0 DIST="+folder+"/new ../build_linux.sh")
		expect(t, "ldd "+folder+"/old/myhub", 1, "not a dynamic executable")
	}
	for name, m := range managers {
		t.Run(name, func(t *testing.T) { inThrowawayRoot(t, folder, m.testLife) })
	}
	t.Run("unpackaged", func(t *testing.T) { inThrowawayRoot(t, folder, testServiceCommands) })
}

func (m manager) testLife(t *testing.T) {
	expect(t, fmt.Sprintf(m.install, shared+"/old"), 0, "service myhub start")
	password := testAsInstalled(t)
	testRefusedStart(t)

	server := sandboxtest.Start(t, sandbox.MariaDB, "--sync-binlog=1")
	edit(t, "    <!--\n", "", "    -->\n", "", "<logLevel>", "<drainTimeout>60</drainTimeout><logLevel>",
		`"127.0.0.1:3306" user="myhub" password=""`, fmt.Sprintf("%q user=%q password=%q", server.Addr(), sandbox.User, sandbox.Password))
	expect(t, "myhub check -connect", 0, "create the database shop_2")
	must(t, "service myhub start")
	connect := func() *hubtest.Conn {
		client, err := hubtest.Dial(t, hubAddress, "app", password, "shop")
		if err != nil {
			t.Fatal(err)
		}
		return client
	}
	connect().Must("INSERT INTO customers VALUES (1, 'Ann'), (2, 'Bob'), (3, 'Cy'), (4, 'Dee')")
	hubtest.Direct(t, server, "shop_2").Expect("SELECT name FROM customers_3", "Cy")

	edit(t, "<users>", "<users>\n<usr/>")
	expectCause(t, "service myhub reload", `"user"`)
	edit(t, "\n<usr/>", "", password, "changed")
	must(t, "service myhub reload")
	password = "changed"
	connect().Expect("SELECT GROUP_CONCAT(name ORDER BY id) FROM customers", "Ann,Bob,Cy,Dee")

	// The service can still read the file that root's reshard has rewritten.
	edit(t, "<rules>", `<rules><rule name="whole" ruleType="hash" maxLen="1" format="w%d"><shard nodeDataBase="shop_1" between="0-1"/></rule>`)
	must(t, "myhub reload && myhub reshard shop.customers whole && myhub reload")
	expect(t, "stat -c '%U:%G %a' "+Installed.File+" && grep -q 'rule=\"whole\"' "+Installed.File, 0, "root:myhub 640")

	// An open transaction outlasts the command's first steps, and still commits.
	graceful := func(line, name string) {
		t.Helper()
		client, ended := connect(), make(chan string, 1)
		client.Must("BEGIN", "INSERT INTO customers (name) VALUES ('"+name+"')")
		go func() {
			output, status := shell(t, line)
			ended <- fmt.Sprintf("exit status %d\n%s", status, output)
		}()
		hubtest.Await(t, line+" closes the port", func() bool { return sandbox.PortIsFree(8520) || len(ended) > 0 })
		if len(ended) > 0 {
			t.Fatalf("%s did not wait for the transaction: %s", line, <-ended)
		}
		client.Must("COMMIT")
		if outcome := <-ended; !strings.HasPrefix(outcome, "exit status 0") {
			t.Fatalf("%s: %s", line, outcome)
		}
	}
	graceful("service myhub restart", "Eli")
	edited := must(t, "cat "+Installed.File)
	graceful(fmt.Sprintf(m.upgrade, shared+"/new"), "Fay")
	expect(t, "/proc/"+hubProcess(t)+"/exe version", 0, "myhub 999.0.0")
	connect().Expect("SELECT COUNT(*) FROM customers", "6")

	graceful(m.remove, "Gus")
	expect(t, "pidof myhub", 1, "")
	if left := must(t, "find /etc /usr/bin /usr/share/myhub /usr/lib/systemd /run -name '*myhub*' 2>&- || true"); left != "" {
		t.Errorf("the removal left:\n%s", left)
	}
	must(t, "test -d /usr/local/myhub/logs && test -e /usr/local/myhub/logs/myhub.log")

	must(t, fmt.Sprintf(m.install, shared+"/new"))
	expect(t, "cat "+Installed.File, 0, edited)
	expect(t, "service myhub status", 3, "")
	must(t, "systemctl is-enabled myhub && service myhub start")
	connect().Expect("SELECT COUNT(*) FROM customers", "7")
	m.testUpgradeOverFaultyFile(t)
	connect().Expect("SELECT COUNT(*) FROM customers", "7")

	if m.purge != "" {
		must(t, m.purge+" && test ! -e /usr/local/myhub")
	}
}

// testAsInstalled returns the password of the user app.
func testAsInstalled(t *testing.T) string {
	if version := must(t, "myhub version"); !regexp.MustCompile(`^myhub (v\d+\.\d+\.\d+|\(devel\))`).MatchString(version) {
		t.Errorf("the version is %q", version)
	}
	if complaints := must(t, "systemd-analyze verify myhub.service"); strings.Contains(complaints, "myhub") {
		t.Errorf("systemd-analyze: %s", complaints)
	}
	must(t, "systemctl is-enabled myhub && test -x /etc/rc2.d/S*myhub")
	expect(t, "runuser -u nobody cat "+Installed.File, 1, "Permission denied")
	expect(t, "cd /usr/local/myhub/conf && runuser -u myhub -- sh -c 'test -r myhub.xml && ! test -w myhub.xml && ! test -w .'", 0, "")
	cfg, err := conf.Load(Installed.File)
	if err != nil || len(cfg.Users) != 1 || !regexp.MustCompile(`^[0-9a-f]{32}$`).MatchString(cfg.Users[0].Password) {
		t.Fatalf("%v: %+v", err, cfg)
	}

	expect(t, "service myhub status", 3, "")
	must(t, "service myhub start && service myhub start")
	expect(t, "service myhub status", 0, "running")
	must(t, "service myhub reload && cd / && myhub reload && myhub status")
	hub := "/proc/" + hubProcess(t)
	expect(t, "stat -c %U:%G "+hub, 0, "myhub:myhub")
	expect(t, "tr '\\0' ' ' <"+hub+"/environ", 0, "TMPDIR=/var/tmp")
	// Go keeps the soft limit one under the hard one, and a container may not allow all that is asked.
	allowed, _ := strconv.Atoi(must(t, "ulimit -n 65536 2>&-; awk '/open files/ { print $5 }' /proc/self/limits"))
	if files, _ := strconv.Atoi(must(t, "awk '/open files/ { print $4 }' "+hub+"/limits")); files < cmp.Or(allowed, 65536)-1 {
		t.Errorf("the hub may open only %d files", files)
	}

	must(t, "kill -9 "+hubProcess(t))
	if *systemd {
		hubtest.Await(t, "systemd starts the hub again", func() bool { _, status := shell(t, "myhub status"); return status == 0 })
	} else {
		hubtest.Await(t, "the hub is known to have died", func() bool { _, status := shell(t, "service myhub status"); return status == 1 })
		must(t, "echo 1 >/run/myhub.pid && service myhub start") // as if another process had its number
		expect(t, "runuser -u nobody service myhub status", 0, "running")
		expect(t, "runuser -u nobody service myhub stop", 4, "only root")
		expect(t, "runuser -u nobody service myhub reload", 4, "only root")
		expect(t, "service myhub frobnicate", 2, "usage")
	}
	must(t, "service myhub stop && service myhub stop && service myhub try-restart")
	expect(t, "service myhub status", 3, "")
	if !*systemd {
		expect(t, "service myhub reload", 7, "not running")
	}
	return cfg.Users[0].Password
}

func testRefusedStart(t *testing.T) {
	edit(t, "<logLevel>warn", "<logLevel>loud")
	expectCause(t, "service myhub start", "myhub.xml:11:")
	expect(t, "service myhub status", 3, "")
	edit(t, "<logLevel>loud", "<logLevel>info")
}

// A restart would leave no hub at all.
func (m manager) testUpgradeOverFaultyFile(t *testing.T) {
	before := hubProcess(t)
	edit(t, "<logLevel>info", "<logLevel>loud")
	expect(t, strings.Replace(fmt.Sprintf(m.upgrade, shared+"/new"), "-Uvh", "-Uvh --force", 1), 0, "still running")
	if hubProcess(t) != before {
		t.Error("the hub was restarted")
	}
}

func testServiceCommands(t *testing.T) {
	const myhub = "cd '/opt/my hub' && ./myhub "
	must(t, "mkdir -p '/opt/my hub/conf' && cd '/opt/my hub' && cp "+shared+"/old/myhub . && echo '<myhub><logLevel>loud</logLevel></myhub>' >conf/myhub.xml")
	expect(t, myhub+"service install", 1, "myhub.xml:1:")
	must(t, "echo '<myhub><serveListen>"+hubAddress+"</serveListen><logLevel>info</logLevel></myhub>' >'/opt/my hub/conf/myhub.xml'")
	expect(t, myhub+"service install", 1, "useradd")
	must(t, "useradd --system proxy-user && cd '/opt/my hub' && mkdir logs && chown -R proxy-user conf logs && chmod 750 conf logs")
	expect(t, myhub+"service install -user proxy-user", 0, "/opt/my hub/conf/myhub.xml")
	expect(t, myhub+"service install -user proxy-user", 1, "already exists")

	must(t, myhub+"service start && service myhub reload")
	first := hubProcess(t)
	expect(t, "stat -c %U /proc/"+first+" && test -e '/opt/my hub/logs/myhub.log'", 0, "proxy-user")
	if must(t, myhub+"service restart"); hubProcess(t) == first {
		t.Error("the hub was not restarted")
	}
	must(t, myhub+"service stop")
	expect(t, "service myhub status", 3, "")
	must(t, myhub+"service start && ./myhub service uninstall")
	expect(t, "pidof myhub", 1, "")
	if left := must(t, "find /etc -name '*myhub*'"); left != "" {
		t.Errorf("uninstall left:\n%s", left)
	}
}

// expectCause runs a command that must fail. Under systemd, the cause goes to the journal.
func expectCause(t *testing.T, line, cause string) {
	t.Helper()
	if !*systemd {
		expect(t, line, 1, cause)
		return
	}
	expect(t, line, 1, "")
	hubtest.Await(t, "the status has the cause", func() bool {
		status, _ := shell(t, "systemctl --full status myhub")
		return strings.Contains(status, cause)
	})
}

func hubProcess(t *testing.T) string {
	t.Helper()
	return must(t, "pidof myhub")
}

// edit replaces texts of the installed file, given in pairs of old and new.
func edit(t *testing.T, pairs ...string) {
	t.Helper()
	text, err := os.ReadFile(Installed.File)
	if err == nil {
		err = os.WriteFile(Installed.File, []byte(strings.NewReplacer(pairs...).Replace(string(text))), 0)
	}
	if err != nil {
		t.Fatal(err)
	}
}
