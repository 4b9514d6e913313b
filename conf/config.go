// Package conf reads and validates myhub.xml.
package conf

import (
	"cmp"
	"fmt"
	"log/slog"
	"net/netip"
	"slices"
	"time"
)

const (
	// ReservedPrefix starts the names of the hub's own tables in the node databases.
	ReservedPrefix = "_myhub_"
	// MaxNameLength is the most characters that MySQL allows in the name of a database or table.
	MaxNameLength = 64
	// DefaultMaxLen is the number of slots in a hash rule that does not give one.
	DefaultMaxLen = 1024
)

// Pos is the place in the file where an element starts.
type Pos struct {
	File string
	Line int
}

// Errorf returns an error that reads "FILE:LINE: cause".
func (p Pos) Errorf(format string, args ...any) error {
	return &Error{Pos: p, Cause: fmt.Errorf(format, args...)}
}

// An Error is one fault in the file.
type Error struct {
	Pos
	Cause error
}

func (e *Error) Error() string { return fmt.Sprintf("%s:%d: %v", e.File, e.Line, e.Cause) }

func (e *Error) Unwrap() error { return e.Cause }

// Config is the whole file, with defaults applied. It does not change after Load.
type Config struct {
	Path string
	// Files lists Path and every file that it names, for watching them.
	Files []string

	Listen         string
	Workers        int // 0 is one for each CPU
	MaxConnections int

	LogPath     string
	LogLevel    slog.Level
	LogSQL      bool
	SlowLogTime time.Duration // 0 is off

	IdleTransactionTimeout time.Duration // 0 is off
	PoolWaitTimeout        time.Duration
	DrainTimeout           time.Duration

	Blacklist      string // the statements, not the file's name
	BlacklistPos   Pos
	AllowIPs       AddressList
	TrustedProxies AddressList

	// TLSCert and TLSKey are paths. Both are set or neither is.
	TLSCert, TLSKey string

	WebListen            string // empty is off
	WebUser, WebPassword string

	ReadPolicy ReadPolicy
	AutoReload bool

	// MaxMoveBytes is the most that one statement may copy between servers or sort on disk.
	MaxMoveBytes      int64
	MaxStatementBytes int

	Users   []User
	Hosts   []Host
	Nodes   []Node
	Schemas []Schema
	Rules   []Rule

	root     Pos
	settings map[string]Pos
}

// At is the place of a setting, such as "logPath", or that of <myhub> if the file lacks it.
func (c *Config) At(setting string) Pos { return cmp.Or(c.settings[setting], c.root) }

// UserFrom returns nil unless there is such a user, who may connect from the address.
func (c *Config) UserFrom(name string, address netip.Addr) *User {
	i := slices.IndexFunc(c.Users, func(u User) bool { return u.Name == name })
	if i < 0 || !c.Users[i].IPs.Contains(address) || !c.AllowIPs.Contains(address) {
		return nil
	}
	return &c.Users[i]
}

// A User is an account that clients log in with. A limit of 0 is no limit.
type User struct {
	Pos
	Name, Password string
	Charset        string // as MySQL spells it
	Schemas        []string
	IPs            AddressList

	ReadOnly, Admin, RequireTLS bool
	MaxConnections, MaxQPS      int
	MaxQueryTime                time.Duration
}

// MayUse reports whether the user's db list covers the schema.
func (u *User) MayUse(schema string) bool {
	return slices.Contains(u.Schemas, schema) || slices.Contains(u.Schemas, "*")
}

// A Host is a MySQL server: a primary, or one of its replicas.
type Host struct {
	Pos
	Name, Address  string
	User, Password string
	TLS            bool
	TLSCA          string // a path; empty trusts the system's authorities
	DownAfter      time.Duration
	MaxLag         time.Duration // replicas only
	Weight         int           // replicas only
	Replicas       []Host
}

// A Node is a real database on a primary.
type Node struct {
	Pos
	Name, Database, Host       string
	MaxOpenConns, MaxIdleConns int
	MaxIdleTime                time.Duration
}

// A Schema is a database as clients see it.
type Schema struct {
	Pos
	Name      string
	ProxyNode string // holds the unsharded tables; may be empty
	Blacklist string // the statements, not the file's name
	Tables    []Table
}

// A Table is a sharded or global table.
type Table struct {
	Pos
	Name            string
	RuleKey, Rule   string // empty for a global table
	CreateSQL       string // the statement, not the file's name; may be empty
	KeyType         KeyType
	IDType          IDType
	LocalUniqueKeys bool
	Global          bool
}

// A Rule is a sharding rule as written. Package rules checks it and gives it meaning.
type Rule struct {
	Pos
	Name   string
	Type   RuleType
	Format string
	MaxLen int // hash rules only
	Retain string
	Shards []Shard
}

// A Shard is the run of a rule's sub-tables that one node database holds.
type Shard struct {
	Pos
	Node, RowLimit, Between string
}
