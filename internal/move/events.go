package move

import (
	"slices"
	"strings"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"
	"github.com/go-mysql-org/go-mysql/replication"
)

// mariaDBPreparedXA is the flag of a GTID event that begins an XA transaction.
const mariaDBPreparedXA = 64

// A transaction is the one that a feed is reading.
type transaction struct {
	// addTo puts its GTID into a set.
	addTo func(mysql.GTIDSet)
	// open is set if it ends with a commit, and not with its first statement.
	open bool
	// branch collects the changes of an XA transaction, which count only once it is committed.
	branch *changeSet
	xid    xid
}

// handle returns why the feed must halt, if it must.
func (f *feed) handle(e *replication.BinlogEvent) error {
	switch event := e.Event.(type) {
	case *replication.GTIDEvent:
		return f.beginMySQL(event)
	case *replication.GtidTaggedLogEvent:
		return f.beginMySQL(&event.GTIDEvent)
	case *replication.MariadbGTIDEvent:
		f.begin(func(set mysql.GTIDSet) { set.(*mysql.MariadbGTIDSet).Sets[event.GTID.DomainID] = event.GTID.Clone() })
		if f.transaction.open = !event.IsStandalone(); event.Flags&mariaDBPreparedXA != 0 {
			f.transaction.branch = &changeSet{}
		}
	case *replication.FormatDescriptionEvent:
		if f.checksumSize = 0; event.ChecksumAlgorithm == replication.BINLOG_CHECKSUM_ALG_CRC32 {
			f.checksumSize = replication.BinlogChecksumLength
		}
	case *replication.TableMapEvent:
		return f.mendTypes(e, event)
	case *replication.RowsEvent:
		return f.handleRows(event)
	case *replication.XIDEvent:
		f.end(e)
	case *replication.QueryEvent:
		return f.handleQuery(e, event)
	case *replication.ExecuteLoadQueryEvent: // its text is not decoded
		return f.judgeText(string(e.RawData))
	case *replication.GenericEvent:
		switch e.Header.EventType {
		case replication.XA_PREPARE_LOG_EVENT:
			f.prepare(onePhase(event))
			f.end(e)
		case replication.INCIDENT_EVENT:
			return stalef("host %q reports an incident: changes are missing from its binlog", f.server.Name)
		}
	}
	return nil
}

func onePhase(prepare *replication.GenericEvent) bool {
	return len(prepare.Data) > 0 && prepare.Data[0] != 0
}

func (f *feed) beginMySQL(e *replication.GTIDEvent) error {
	if e.GNO == 0 {
		return stalef("host %q has logged a transaction without a GTID", f.server.Name)
	}
	f.begin(func(set mysql.GTIDSet) { set.(*mysql.MysqlGTIDSet).AddGTIDWithTag([16]byte(e.SID), e.Tag, e.GNO) })
	return nil
}

func (f *feed) begin(addTo func(mysql.GTIDSet)) {
	if previous := f.transaction.addTo; previous != nil { // it ended with an event that says nothing here
		previous(f.position)
	}
	f.transaction = transaction{addTo: addTo}
	addTo(f.seen)
}

func (f *feed) end(last *replication.BinlogEvent) {
	if f.transaction.addTo != nil {
		f.transaction.addTo(f.position)
		f.loggedAt = time.Unix(int64(last.Header.Timestamp), 0)
	}
	f.transaction = transaction{}
	signal(f.moved)
}

func (f *feed) handleQuery(e *replication.BinlogEvent, q *replication.QueryEvent) error {
	// The server writes these itself, so their spelling is fixed.
	verb, name, _ := strings.Cut(strings.ToLower(string(q.Query[:min(len(q.Query), 400)])), " x'")
	x, t := xid("x'"+name), &f.transaction
	switch verb {
	case "begin":
		t.open = true
	case "commit", "rollback": // what a rollback leaves is found by reading the rows again
		t.open = false
	case "xa start":
		t.open, t.branch = true, &changeSet{}
	case "xa end":
		t.xid = x
	case "xa commit":
		f.commit(x)
		t.open = false
	case "xa rollback":
		delete(f.prepared, x)
		t.open = false
	default:
		if err := f.judge(q); err != nil {
			return err
		}
	}
	if !t.open {
		f.end(e)
	}
	return nil
}

func (f *feed) prepare(committed bool) {
	t := &f.transaction
	delete(f.prepared, t.xid)
	kept := 0
	for _, set := range f.prepared {
		kept += set.size
	}
	if t.branch != nil && kept+t.branch.size < preparedBytes {
		f.prepared[t.xid] = t.branch
	}
	if committed {
		f.commit(t.xid)
	}
}

func (f *feed) commit(x xid) {
	set := f.prepared[x]
	delete(f.prepared, x)
	if set == nil || set.size > 0 {
		f.committed = append(f.committed, x)
	}
	if set == nil {
		f.unknown = true
		return
	}
	for c := range set.changes {
		f.pending.add(c)
	}
}

func (f *feed) nameOf(table *replication.TableMapEvent) tableName {
	return tableName{foldName(f.info, string(table.Schema)), foldName(f.info, string(table.Table))}
}

// decodeRows passes over the rows of other tables.
func (f *feed) decodeRows(e *replication.RowsEvent, data []byte) error {
	start, err := e.DecodeHeader(data)
	if err != nil {
		return err
	}
	name := f.nameOf(e.Table)
	if _, ours := f.tables[name]; !ours && f.cascades[name] == nil {
		return nil
	}
	for i, kind := range e.Table.ColumnType {
		// A document is framed as a BLOB is, and need not be read. Only a partial update counts them.
		if kind == mysql.MYSQL_TYPE_JSON && e.Type() != replication.EnumRowsEventTypeUnknown {
			e.Table.ColumnType[i] = mysql.MYSQL_TYPE_BLOB
		}
	}
	if err := e.DecodeData(start, data); err != nil { // an error returned from here would lose its type
		f.undecoded = stalef("cannot read the changes to %s.%s in the binlog of host %q: %v", name.database, name.table, f.server.Name, err)
	}
	return nil
}

// plainTypes are framed as MariaDB's COMPRESSED types are, which the library does not know.
var plainTypes = map[byte]byte{140: mysql.MYSQL_TYPE_BLOB, 141: mysql.MYSQL_TYPE_VARCHAR}

// mendTypes changes the types within the event's own bytes, and has it decoded again.
func (f *feed) mendTypes(e *replication.BinlogEvent, table *replication.TableMapEvent) error {
	mended := false
	for i, kind := range table.ColumnType {
		if plain, compressed := plainTypes[kind]; compressed {
			table.ColumnType[i], mended = plain, true
		}
	}
	if mended && table.Decode(e.RawData[replication.EventHeaderSize:len(e.RawData)-f.checksumSize]) != nil {
		return stalef("cannot read the columns of %s.%s in the binlog of host %q", table.Schema, table.Table, f.server.Name)
	}
	return nil
}

func (f *feed) handleRows(e *replication.RowsEvent) error {
	if f.undecoded != nil {
		return f.undecoded
	}
	name := f.nameOf(e.Table)
	if c := f.cascades[name]; c != nil && c.firedBy(e) {
		return stalef("a change to %s.%s may have cascaded through the foreign key %s, and the binlog does not record such changes", name.database, name.table, c.constraint)
	}
	source, ours := f.tables[name]
	if !ours {
		return nil
	}
	if int(e.ColumnCount) < f.layout.width {
		return stalef("the binlog has rows of %s.%s from before its columns changed", name.database, name.table)
	}
	into := f.transaction.branch
	if into == nil {
		into = &f.pending
	}
	for n := range e.Rows {
		id, err := f.identify(e, n)
		if err != nil {
			return err
		}
		if into.size < preparedBytes || into == &f.pending {
			into.add(change{source, id})
		}
	}
	return nil
}

func isUpdate(e *replication.RowsEvent) bool { return e.ColumnBitmap2 != nil }

// identify reads the n-th row image. One that follows an update may leave out what has not changed.
func (f *feed) identify(e *replication.RowsEvent, n int) (identity, error) {
	var id []byte
	for i, s := range f.layout.from {
		ordinal, image := f.layout.columns[i].ordinal, n
		if isUpdate(e) && n%2 == 1 && slices.Contains(e.SkippedColumns[n], ordinal) {
			image--
		}
		if slices.Contains(e.SkippedColumns[image], ordinal) {
			return "", stalef("a session has changed %s.%s without logging column %s; it needs binlog_row_image=FULL", e.Table.Schema, e.Table.Table, s.quoted)
		}
		cell, err := s.fromEvent(e.Rows[image][ordinal])
		if err != nil {
			return "", err
		}
		id = appendCells(id, cell)
	}
	return identity(id), nil
}
