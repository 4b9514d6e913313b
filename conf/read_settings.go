package conf

import (
	"cmp"
	"log/slog"
	"time"
)

const (
	megabyte = 1 << 20
	// largestStatementMB is the most that max_allowed_packet can be.
	largestStatementMB = 1024
)

var logLevels = map[string]slog.Level{
	"debug": slog.LevelDebug, "info": slog.LevelInfo, "warn": slog.LevelWarn, "error": slog.LevelError,
}

func readConfig(e *element) *Config {
	blacklist, allowIPs := e.setting("blacklistSql"), e.setting("allowIPs")
	allowIPs.raw = allowIPs.or("*")
	config := &Config{
		Listen:         cmp.Or(e.setting("serveListen").endpoint(""), "0.0.0.0:8520"),
		Workers:        e.setting("workerProcesses").count(0),
		MaxConnections: e.setting("maxConnections").positive(2048),

		LogPath:     e.setting("logPath").or("logs"),
		LogLevel:    choose(e.setting("logLevel"), logLevels, slog.LevelError),
		LogSQL:      e.setting("logSql").boolean(false),
		SlowLogTime: e.setting("slowLogTime").milliseconds(),

		IdleTransactionTimeout: e.setting("idleTransactionTimeout").seconds(300 * time.Second),
		PoolWaitTimeout:        e.setting("poolWaitTimeout").positiveSeconds(10 * time.Second),
		DrainTimeout:           e.setting("drainTimeout").seconds(10 * time.Second),

		Blacklist:      blacklist.sql(),
		BlacklistPos:   blacklist.Pos,
		AllowIPs:       allowIPs.addresses(),
		TrustedProxies: e.setting("trustedProxies").addresses(),

		WebListen:   e.setting("webListen").endpoint(""),
		WebUser:     e.setting("webUser").text(),
		WebPassword: e.setting("webPassword").text(),

		ReadPolicy: ReadPolicy(e.setting("readPolicy").oneOf(readPolicyNames)),
		AutoReload: e.setting("autoReload").boolean(false),

		MaxMoveBytes:      int64(e.setting("maxMoveSize").positive(4096)) * megabyte,
		MaxStatementBytes: readStatementSize(e.setting("maxStatementSize")),

		Users:   readEach(e.all("users", "user"), readUser),
		Hosts:   readEach(e.all("node", "hosts", "host"), readPrimary),
		Nodes:   readEach(e.all("node", "dataBases", "dataBase"), readNode),
		Schemas: readEach(e.all("schema", "dataBase"), readSchema),
		Rules:   readEach(e.all("rules", "rule"), readRule),
	}
	config.TLSCert, config.TLSKey = readKeyPair(e.setting("tlsCert"), e.setting("tlsKey"))
	config.root, config.settings = e.Pos, map[string]Pos{}
	for _, child := range e.children {
		config.settings[child.name] = child.Pos
	}
	return config
}

func readStatementSize(f field) int {
	size := f.positive(64)
	if size > largestStatementMB {
		f.failf("can be at most %d (MB), which is MySQL's own limit", largestStatementMB)
	}
	return min(size, largestStatementMB) * megabyte
}

func readKeyPair(cert, key field) (certPath, keyPath string) {
	if cert.empty() && !key.empty() {
		key.failf("needs %s as well", cert.name)
	}
	if key.empty() && !cert.empty() {
		cert.failf("needs %s as well", key.name)
	}
	return cert.path(), key.path()
}
