package backend

import (
	"fmt"
	"strings"
	"sync"

	"myhub/internal/sqltext"
	"myhub/internal/wire"
)

// Info is what a server said of itself when it was first reached.
type Info struct {
	// Greeting is the version string of its handshake.
	Greeting string
	// Version is a number such as 80402.
	Version uint32
	MariaDB bool
	SQLMode string
	// Isolation is the default level, such as REPEATABLE-READ.
	Isolation string
	// FoldsNames is true where database and table names are compared without case.
	FoldsNames       bool
	MaxAllowedPacket int
	MaxSortLength    int
	// DefaultCollation is the number of collation_server.
	DefaultCollation uint16

	serverID string
	// identity differs between two servers, and is the same for two addresses of one.
	identity   string
	collations map[uint16]Collation
	byCharset  map[string]Collation
	logins     sync.Map // Collation to *Settings
}

// String is the product and its version.
func (i *Info) String() string {
	product := "MySQL"
	if i.MariaDB {
		product = "MariaDB"
	}
	return fmt.Sprintf("%s %d.%d.%d", product, i.Version/10000, i.Version/100%100, i.Version%100)
}

// A Collation is a collation's name and its character set.
type Collation struct{ Name, Charset string }

// Login gives the settings of a new session whose client named a collation by number. If the
// server does not know it, the character set's default stands in.
func (i *Info) Login(collationID uint16, charset string) *Settings {
	collation, known := i.collations[collationID]
	if _, usable := sqltext.CharsetNamed(collation.Charset); !known || !usable {
		if collation, known = i.byCharset[charset]; !known {
			collation = i.byCharset["utf8mb4"]
		}
	}
	settings, ok := i.logins.Load(collation)
	if !ok {
		settings, _ = i.logins.LoadOrStore(collation, loginSettings(collation, i.SQLMode))
	}
	return settings.(*Settings)
}

// An unsupportedError says why the hub cannot serve from a server, in words that tenants may see.
type unsupportedError string

func (e unsupportedError) Error() string { return string(e) }

// setVersion leaves Version 0 for a text without a number.
func (i *Info) setVersion(greeting string) {
	var major, minor, patch uint32
	_, _ = fmt.Sscanf(strings.TrimPrefix(greeting, "5.5.5-"), "%d.%d.%d", &major, &minor, &patch)
	i.Greeting, i.MariaDB, i.Version = greeting, strings.Contains(greeting, "MariaDB"), major*10000+minor*100+patch
}

func readInfo(c *Conn, greeting string) (*Info, error) {
	info := &Info{}
	if info.setVersion(greeting); info.MariaDB && info.Version < 101100 || !info.MariaDB && (info.Version < 80000 || info.Version >= 100000) {
		return nil, unsupportedError("its version, " + greeting + ", is not supported: use MySQL 8.0 to 9.x, or MariaDB 10.11 or later")
	}
	isolation := "transaction_isolation"
	if info.MariaDB {
		isolation = "tx_isolation"
	}
	globals, err := c.Query("SELECT @@global.sql_mode, @@global." + isolation + ", @@lower_case_table_names, @@max_allowed_packet, @@global.collation_server," +
		" @@server_id, CONCAT_WS(' ', @@server_id, @@hostname, @@port, @@datadir), @@global.max_sort_length")
	if err != nil {
		return nil, err
	}
	row := globals.Rows[0]
	info.SQLMode, info.Isolation, info.FoldsNames = string(row[0]), string(row[1]), string(row[2]) != "0"
	info.serverID, info.identity = string(row[5]), string(row[6])
	info.MaxAllowedPacket, info.MaxSortLength = wire.Number[int](row[3]), wire.Number[int](row[7])
	if sqltext.ParseMode(info.SQLMode).Has(sqltext.ForeignGrammar) {
		return nil, unsupportedError("its sql_mode, " + info.SQLMode + ", is not supported: remove ORACLE, MSSQL and EMPTY_STRING_IS_NULL")
	}
	return info, info.readCollations(c, string(row[4]))
}

func (i *Info) readCollations(c *Conn, serverDefault string) error {
	result, err := c.Query("SELECT id, collation_name, character_set_name, is_default FROM information_schema.collations WHERE id < 256")
	if err != nil {
		return err
	}
	const utf8mb4GeneralCI = 45
	i.collations, i.byCharset, i.DefaultCollation = map[uint16]Collation{}, map[string]Collation{}, utf8mb4GeneralCI
	for _, row := range result.Rows {
		id := wire.Number[uint16](row[0])
		collation := Collation{Name: string(row[1]), Charset: string(row[2])}
		i.collations[id] = collation
		if string(row[3]) == "Yes" {
			i.byCharset[collation.Charset] = collation
		}
		if collation.Name == serverDefault {
			i.DefaultCollation = id
		}
	}
	if _, ok := i.byCharset["utf8mb4"]; !ok { // its default has no one-byte number
		i.byCharset["utf8mb4"] = i.collations[utf8mb4GeneralCI]
	}
	return nil
}
