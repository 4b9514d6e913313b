package backend

import (
	"encoding/binary"
	"hash/maphash"
	"slices"
	"strconv"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/internal/sqltext"
	"myhub/internal/wire"
)

// A read in text that a connection sees again and again with other integers is promoted to a
// prepared statement, which spares its server a fifth of the work. Its rows are turned back into text.
const (
	// A read is frequent once a connection has seen it so often within so many sends.
	promoteAfter, promoteWithin = 8, 1024
	maxSighted                  = 512
	// barredFor is the sends for which a read stays text after its promotion has failed.
	barredFor = 1 << 20

	maxPromotedBytes, maxPromotedIntegers = 4 << 10, 256
	// Promotion takes only spare room among prepared statements, or that of a far rarer one.
	spareOnConn, spareOnServer = 48, 2000
)

// A sighting counts a read from a time on the statement cache's clock. One that is barred has a time to come.
type sighting struct {
	since uint64
	count int
}

var sightingSeed = maphash.MakeSeed()

// promotion is a connection's state for it.
type promotion struct {
	sightings map[uint64]sighting // by the hash of the SQL with its markers

	// While the pending request is promoted: the text that it stands for, and its hash.
	original []byte
	hash     uint64

	sql, values, row []byte
	params           []wire.Param
	transcoder       wire.Transcoder
}

// promote returns the request to send in place of r, and prepares it. It is r itself unless that pays.
func (c *Conn) promote(r Request) (Request, error) {
	p := &c.promotion
	if len(r.SQL) > maxPromotedBytes || len(r.Integers) > maxPromotedIntegers || !p.markIntegers(r.SQL, r.Integers) {
		return r, nil
	}
	seen := c.sight()
	if seen.count < promoteAfter {
		return r, nil
	}
	id, known := c.knownStatement(p.sql, p.params)
	if !known {
		spare := len(c.statements.byKey) < spareOnConn && c.Server.prepared.Load() < spareOnServer
		if !spare && !c.evictStatement(seen.since) {
			delete(p.sightings, p.hash)
			return r, nil
		}
		var err error
		if id, err = c.addStatement(p.sql, p.params); onlyWhenPrepared(err) {
			c.barPromotion()
			return r, nil
		} else if err != nil {
			return r, err
		}
	}
	c.ids = append(c.ids[:0], id)
	return Request{SQL: p.sql, Params: p.params, Format: wire.Binary}, nil
}

// markIntegers writes the SQL with a parameter for each integer, and reports whether all fit one.
func (p *promotion) markIntegers(sql []byte, integers []sqltext.Span) bool {
	p.sql, p.params, p.values = p.sql[:0], p.params[:0], slices.Grow(p.values[:0], 8*len(integers))
	at := 0
	for _, integer := range integers {
		n, err := strconv.ParseUint(string(sql[integer.From:integer.To]), 10, 63)
		if err != nil {
			return false
		}
		p.values = binary.LittleEndian.AppendUint64(p.values, n)
		p.params = append(p.params, wire.Param{Type: mysql.MYSQL_TYPE_LONGLONG, Value: p.values[len(p.values)-8:]})
		p.sql, at = append(append(p.sql, sql[at:integer.From]...), '?'), integer.To
	}
	p.sql = append(p.sql, sql[at:]...)
	return true
}

// sight counts the promotion's SQL under the connection's settings.
func (c *Conn) sight() sighting {
	p, now := &c.promotion, c.statements.clock
	p.hash = maphash.Bytes(sightingSeed, p.sql) ^ maphash.String(sightingSeed, c.settings.key)
	seen := p.sightings[p.hash]
	if seen.count >= promoteAfter || seen.since > now {
		return seen
	}
	if seen.count == 0 || now-seen.since > promoteWithin {
		seen = sighting{since: now}
	}
	if p.sightings == nil || len(p.sightings) >= maxSighted {
		p.sightings = map[uint64]sighting{}
	}
	seen.count++
	p.sightings[p.hash] = seen
	return seen
}

func (c *Conn) barPromotion() {
	c.promotion.sightings[c.promotion.hash] = sighting{since: c.statements.clock + barredFor}
}

// onlyWhenPrepared is true of the errors that the same statement may not have as text. To
// ONLY_FULL_GROUP_BY, a parameter does not fix a column as a literal does.
func onlyWhenPrepared(err error) bool {
	switch wire.Code(err) {
	case mysql.ER_MAX_PREPARED_STMT_COUNT_REACHED, mysql.ER_NEED_REPREPARE, mysql.ER_UNKNOWN_STMT_HANDLER, mysql.ER_UNSUPPORTED_PS,
		mysql.ER_WRONG_FIELD_WITH_GROUP, mysql.ER_MIX_OF_GROUP_FUNC_AND_FIELDS:
		return true
	}
	return false
}

// nextPromoted is Next for a promoted read. It goes again as text if its answer could differ.
func (c *Conn) nextPromoted() ([]wire.Column, error) {
	p := &c.promotion
	columns, err := c.next()
	if !onlyWhenPrepared(err) && !slices.ContainsFunc(columns, func(c wire.Column) bool { return !c.TextFollowsFromBinary() }) {
		return columns, err
	}
	original := p.original
	c.barPromotion()
	if err := c.Drain(); err != nil {
		return nil, err
	}
	if err := c.Send(Request{SQL: original}); err != nil {
		return nil, err
	}
	return c.next()
}

func (c *Conn) asText(row []byte) (_ []byte, err error) {
	p := &c.promotion
	if p.row, err = p.transcoder.AppendTextRow(p.row[:0], c.columns, row); err != nil {
		return nil, c.lost(err)
	}
	return p.row, nil
}

// trim lets go of the last request, and of the memory that a long row took.
func (p *promotion) trim() {
	if p.original = nil; cap(p.row) > maxPromotedBytes {
		p.row, p.transcoder = nil, wire.Transcoder{}
	}
}
