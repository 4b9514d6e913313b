package backend

import (
	"cmp"
	"errors"
	"strconv"
	"strings"

	"github.com/go-mysql-org/go-mysql/mysql"
)

// A position is how much of a primary's binary log a server has: its GTIDs, or without those a
// place in the primary's files.
type position struct {
	gtids        mysql.GTIDSet
	file, offset uint64
}

var errNoBinlog = errors.New("its primary has no binary log")

func gtidPosition(info *Info, text []byte) (p position, err error) {
	if info.MariaDB {
		p.gtids, err = mysql.ParseMariadbGTIDSet(string(text))
	} else {
		p.gtids, err = mysql.ParseMysqlGTIDSet(strings.ReplaceAll(string(text), "\n", ""))
	}
	return p, err
}

func filePosition(name, offset string) (p position) {
	p.file, _ = strconv.ParseUint(name[strings.LastIndexByte(name, '.')+1:], 10, 64)
	p.offset, _ = strconv.ParseUint(offset, 10, 64)
	return p
}

func (p position) contains(other position) bool {
	if p.gtids == nil || other.gtids == nil {
		return p.gtids == nil && other.gtids == nil && cmp.Or(cmp.Compare(p.file, other.file), cmp.Compare(p.offset, other.offset)) >= 0
	}
	return p.gtids.Contain(other.gtids)
}

// outruns reports whether p has transactions that none of the primary's later positions has. It
// matters on MariaDB, whose GTIDs are mere counters: a replica of another primary, or of one that
// lost its last commits, would seem to have every new write.
func (p position) outruns(primary ...position) bool {
	ours, isMariaDB := p.gtids.(*mysql.MariadbGTIDSet)
	if !isMariaDB {
		return false
	}
	for domain, applied := range ours.Sets {
		shared, covered := false, false
		for _, other := range primary {
			if theirs, ok := other.gtids.(*mysql.MariadbGTIDSet); ok && theirs.Sets[domain] != nil {
				last := theirs.Sets[domain]
				shared, covered = true, covered || last.SequenceNumber > applied.SequenceNumber || *last == *applied
			}
		}
		if shared && !covered {
			return true
		}
	}
	return false
}

// readWritten finds a position that has every commit that the primary has acknowledged. Received
// also counts what MariaDB got while it was itself a replica.
func readWritten(c *Conn) (written, received position, err error) {
	info := c.Server.Info()
	query := "SELECT @@log_bin, @@global.gtid_mode = 'ON', @@global.gtid_executed, ''"
	if info.MariaDB {
		query = "SELECT @@log_bin, 1, @@gtid_binlog_pos, @@gtid_current_pos"
	}
	result, err := c.Query(query)
	if err != nil {
		return written, received, err
	}
	switch row := result.Rows[0]; {
	case string(row[0]) == "0":
		return written, received, errNoBinlog
	case string(row[1]) == "1":
		if written, err = gtidPosition(info, row[2]); err == nil {
			received, err = gtidPosition(info, row[3])
		}
		return written, received, err
	}
	if query = "SHOW BINARY LOG STATUS"; info.Version < 80200 {
		query = "SHOW MASTER STATUS"
	}
	if result, err = c.Query(query); err != nil || len(result.Rows) == 0 {
		return written, received, cmp.Or(err, errNoBinlog)
	}
	return filePosition(string(result.Rows[0][0]), string(result.Rows[0][1])), received, nil
}

// readApplied finds the GTIDs whose changes a replica shows.
func readApplied(c *Conn) (position, error) {
	info, query := c.Server.Info(), "SELECT @@global.gtid_executed"
	if info.MariaDB {
		query = "SELECT @@gtid_slave_pos"
	}
	result, err := c.Query(query)
	if err != nil {
		return position{}, err
	}
	return gtidPosition(info, result.Rows[0][0])
}
