package schema

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"

	"myhub/conf"
	"myhub/internal/backend"
	"myhub/internal/sqltext"
	"myhub/internal/wire"
)

const (
	layoutTable = conf.ReservedPrefix + "layout"
	// layoutFormat is the first column of every row, whatever else a later format changes.
	layoutFormat = 1
	// wholeTable stands for the keys of a global table's copy.
	wholeTable = "all"

	recordsPerInsert = 500
	deadlockRetries  = 5
)

const layoutColumns = ` (
  format INT UNSIGNED NOT NULL,
  address VARBINARY(300) NOT NULL,
  database_name VARBINARY(256) NOT NULL,
  table_name VARBINARY(256) NOT NULL,
  node BLOB NOT NULL,
  logical_schema VARBINARY(256) NOT NULL,
  logical_table VARBINARY(256) NOT NULL,
  key_span VARBINARY(256) NOT NULL,
  rule_key VARBINARY(256) NOT NULL,
  placement VARBINARY(256) NOT NULL,
  retired BOOL NOT NULL,
  revision BIGINT NOT NULL,
  here BOOL NOT NULL,
  PRIMARY KEY (address, database_name, table_name)
) ENGINE=InnoDB ROW_FORMAT=DYNAMIC`

// A location is a real database. Names in the file can change, and so say nothing about where data is.
type location struct{ address, database string }

// A place is a physical table, or with no name its database.
type place struct {
	location
	name string
}

func (p place) quoted() string {
	return sqltext.QuoteName(p.database) + "." + sqltext.QuoteName(p.name)
}

func (p place) String() string { return p.database + "." + p.name + " on " + p.address }

// A logicalName is a table as clients see it.
type logicalName struct{ schema, table string }

// A record says that a place has existed, and which rows belong there.
type record struct {
	place
	node                     string
	owner                    logicalName
	keys, ruleKey, placement string
	// retired is set once no rule uses the place. The record stays, to keep it hidden and to outrank older copies.
	retired  bool
	revision int64
}

func (t *Table) logicalName() logicalName { return logicalName{schema: t.Schema.Name, table: t.Name} }

func (t *Table) place(part int) place {
	return place{location: t.node(part).location, name: t.Parts[part].Name}
}

// record describes a part as the configuration has it.
func (t *Table) record(part int, placement string) record {
	r := record{place: t.place(part), node: t.Parts[part].Node.Name, owner: t.logicalName(), keys: wholeTable}
	if t.Rule != nil {
		r.keys, r.ruleKey, r.placement = t.Rule.PartSignature(part), strings.ToLower(t.Config.RuleKey), placement
	}
	return r
}

// admits reports whether every row that belonged under old belongs under r. A placement that is not known yet agrees with any.
func (r record) admits(old record) bool {
	samePlacement := r.placement == old.placement || r.placement == "" || old.placement == ""
	return r.ruleKey == old.ruleKey && samePlacement && spanCovers(r.keys, old.keys)
}

// spanCovers compares two signatures of parts, which read "kind:low-high".
func spanCovers(outer, inner string) bool {
	parse := func(span string) (kind string, low, high uint64) {
		kind, bounds, _ := strings.Cut(span, ":")
		lowText, highText, _ := strings.Cut(bounds, "-")
		low, _ = strconv.ParseUint(lowText, 10, 64)
		high, _ = strconv.ParseUint(highText, 10, 64)
		return kind, low, high
	}
	outerKind, outerLow, outerHigh := parse(outer)
	innerKind, innerLow, innerHigh := parse(inner)
	return outerKind == innerKind && outerLow <= innerLow && innerHigh <= outerHigh
}

func compareRecords(a, b record) int {
	return cmp.Or(strings.Compare(a.address, b.address), strings.Compare(a.database, b.database), strings.Compare(a.name, b.name))
}

// A ledger holds the latest record of each place.
type ledger map[place]record

// merge takes in a copy that some node has kept.
func (l ledger) merge(r record) {
	if r.revision > l[r.place].revision {
		l[r.place] = r
	}
}

// put makes r the latest record of its place, unless that would change nothing.
func (l ledger) put(r record) {
	old := l[r.place]
	if r.revision = old.revision; r != old {
		r.revision = max(old.revision+1, time.Now().UnixMicro())
		l[r.place] = r
	}
}

func (l ledger) byLocation() map[location][]record {
	grouped := map[location][]record{}
	for at, r := range l {
		grouped[at.location] = append(grouped[at.location], r)
	}
	return grouped
}

func (l ledger) latestRevision() (revision int64) {
	for _, r := range l {
		revision = max(revision, r.revision)
	}
	return revision
}

func (l ledger) inUse(p place) bool {
	r, known := l[p]
	return known && !r.retired
}

// A keptRecord is a record as one database stores it.
type keptRecord struct {
	record
	// here is set in the database that holds the table. It stays true when that database changes its address.
	here bool
}

type newerFormatError struct {
	table         string
	format, known int
}

func (e newerFormatError) Error() string {
	return fmt.Sprintf("its table %s has format %d, and this hub knows only up to %d; upgrade the hub", e.table, e.format, e.known)
}

// readRecords finds none in a database that the hub has not met, or that does not exist.
func readRecords(conn *backend.Conn, n *node, condition string) ([]keptRecord, error) {
	result, err := conn.Query("SELECT * FROM " + n.Table(layoutTable) + " WHERE " + condition)
	if isAbsent(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	records := make([]keptRecord, len(result.Rows))
	for i, row := range result.Rows {
		if format := wire.Number[int](row[0]); format > layoutFormat {
			return nil, newerFormatError{table: layoutTable, format: format, known: layoutFormat}
		}
		r := &records[i]
		texts := r.texts()
		if len(row) < len(texts)+4 {
			return nil, fmt.Errorf("its table %s was not made by a hub", layoutTable)
		}
		for j, text := range texts {
			*text = string(row[1+j])
		}
		numbers := row[1+len(texts):]
		r.retired, r.here = string(numbers[0]) != "0", string(numbers[2]) != "0"
		r.revision = wire.Number[int64](numbers[1])
	}
	return records, nil
}

// texts lists the fields that are stored as text, in the order of their columns.
func (r *record) texts() []*string {
	return []*string{&r.address, &r.database, &r.name, &r.node, &r.owner.schema, &r.owner.table, &r.keys, &r.ruleKey, &r.placement}
}

// writeRecords never replaces a record by an older one, so hubs may write at the same time.
func writeRecords(conn *backend.Conn, n *node, records []record) error {
	if err := conn.Exec("CREATE TABLE IF NOT EXISTS " + n.Table(layoutTable) + layoutColumns); err != nil {
		return err
	}
	slices.SortFunc(records, compareRecords)
	for batch := range slices.Chunk(records, recordsPerInsert) {
		statement := insertRecords(n, batch)
		err := conn.Exec(statement)
		for try := 0; try < deadlockRetries && wire.Code(err) == mysql.ER_LOCK_DEADLOCK; try++ {
			err = conn.Exec(statement)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func insertRecords(n *node, records []record) string {
	sql := []byte("INSERT INTO " + n.Table(layoutTable) + " VALUES ")
	for i, r := range records {
		if i > 0 {
			sql = append(sql, ',')
		}
		sql = fmt.Appendf(sql, "(%d", layoutFormat)
		for _, text := range r.texts() {
			sql = sqltext.AppendEscaped(append(sql, ','), []byte(*text))
		}
		sql = fmt.Appendf(sql, ",%t,%d,%t)", r.retired, r.revision, r.location == n.location)
	}
	sql = append(sql, " ON DUPLICATE KEY UPDATE here = here OR VALUES(here)"...)
	// Assignments run in order, so revision comes last.
	for _, column := range []string{"node", "logical_schema", "logical_table", "key_span", "rule_key", "placement", "retired", "revision"} {
		sql = fmt.Appendf(sql, ", %s = IF(VALUES(revision) > revision, VALUES(%[1]s), %[1]s)", column)
	}
	return string(sql)
}
